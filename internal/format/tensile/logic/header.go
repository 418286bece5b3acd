package logic

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/base/yamlfile"
)

// Package says whether logic is for an APU, a discrete GPU or both.
type Package string

// The values of IsAPU.
const (
	AnyPackage Package = ""
	APU        Package = "APU"
	Discrete   Package = "discrete"
)

// Target is the hardware that logic is for.
type Target struct {
	// Architecture is a gfx id, "fallback", or one of gemmtune's own, such as x86-64-avx2.
	Architecture string
	// CUCount is 0 in logic for any number of compute units.
	CUCount int
	Package Package
}

// String names the target for people: gfx942 (80 CUs, discrete).
func (t Target) String() string {
	var details []string
	if t.CUCount > 0 {
		details = append(details, count(t.CUCount, "CU"))
	}
	if t.Package != AnyPackage {
		details = append(details, string(t.Package))
	}
	if details == nil {
		return t.Architecture
	}
	return fmt.Sprintf("%s (%s)", t.Architecture, strings.Join(details, ", "))
}

// fallback is the architecture of the source kernels that serve every GPU.
const fallback = "fallback"

// byTensile tells Tensile's logic from that of gemmtune's own tuner, to which Tensile's defaults don't apply.
func (t Target) byTensile() bool {
	return t.Architecture == fallback || strings.HasPrefix(t.Architecture, "gfx")
}

// NeedsMassage reports whether the target is vega10 or vega20, whose old kernels assume ldc = ldd.
func (t Target) NeedsMassage() bool { return t.Architecture == "gfx900" || t.Architecture == "gfx906" }

// Identity is what decides whether two files are the same part of a library. It serves as a map key.
type Identity struct {
	Target
	Type ProblemType
	// Metric is DeviceEfficiency or CUEfficiency. Either may be in any Unit.
	Metric string
	// Matching is a distance, such as Euclidean or Equality, or DecisionTree.
	Matching string
	// AltImpl and AltImplRound say that the library offers the file only to calls that ask for these f16 modes.
	AltImpl, AltImplRound bool
}

// String names the identity for people.
func (id Identity) String() string {
	return fmt.Sprintf("%s, %s, %s, %s", id.Target, id.Type.Name, id.Metric, id.Matching)
}

// Header is what a file says about itself.
type Header struct {
	Identity
	Version  string
	Schedule string
	Devices  []string
}

// FileName is the name that Tensile gives such a file.
func (h Header) FileName() string {
	return strings.ReplaceAll(h.Schedule+"_"+h.Type.Name+".yaml", "/", "_")
}

func (src *source) header() (Header, error) {
	h := Header{Version: text(src.version), Schedule: text(src.schedule)}
	h.Architecture = text(src.architecture)
	h.Metric = cmp.Or(text(src.metric), "DeviceEfficiency")
	h.Matching = cmp.Or(text(src.matching), "Euclidean")
	h.AltImpl = text(src.alt) == "Fp16AltImpl" || src.dict && truthy(src.alt)
	h.AltImplRound = text(src.round) == "Fp16AltImplRound" || src.dict && truthy(src.round)
	if h.Architecture == "" {
		return h, src.Errorf(src.architecture, "the architecture is missing; write a name such as gfx90a")
	}
	if truthy(src.cus) {
		cus, ok := integer(src.cus)
		if !ok || cus < 0 {
			return h, src.Errorf(src.cus, "CUCount is %q; write a whole number", src.cus.Value)
		}
		h.CUCount = int(cus)
	}
	if truthy(src.apu) {
		h.Package = APU
	} else if text(src.apu) != "" {
		h.Package = Discrete
	}
	for _, device := range items(src.devices) {
		h.Devices = append(h.Devices, text(device))
	}
	if yamlfile.Resolve(src.problemType).Kind != yaml.MappingNode {
		return h, src.Errorf(src.problemType, "the problem type must be a mapping; restore the file or tune again")
	}
	var err error
	h.Type, err = readProblemType(src.File, yamlfile.Resolve(src.problemType), h.byTensile())
	if err == nil && !h.byTensile() && h.Type.Kind.AType == "" {
		return h, src.Errorf(src.problemType, "%s is no GEMM of data types that gemmtune knows; restore the file or tune again", h.Type.Name)
	}
	return h, err
}

// ReadHeader reads what a file says about itself. It does not parse or check the solutions and rows of a
// file in Tensile's usual layout, so a whole library can be searched in the time it takes to read it.
func ReadHeader(path string) (Header, error) {
	data, err := yamlfile.ReadBytes(path)
	if err != nil {
		return Header{}, err
	}
	if h, err := parseHeader(path, headerOnly(data)); err == nil {
		return h, nil
	}
	return parseHeader(path, data)
}

func parseHeader(path string, data []byte) (Header, error) {
	src, err := parseSource(path, data)
	if err != nil {
		return Header{}, err
	}
	return src.header()
}

// headerOnly replaces the solutions, index order, table and range logic of a list-form file with null. For
// another layout it returns text that does not parse as logic.
func headerOnly(data []byte) []byte {
	var out []byte
	element := -1
	for line := range bytes.Lines(bytes.TrimPrefix(data, byteOrderMark)) {
		starts := isDash(line, 0)
		if starts {
			element++
		} else if line[0] > ' ' && !bytes.ContainsRune([]byte("#%-."), rune(line[0])) {
			return nil // A key of the dict form, whose lists may have their dashes in the first column too.
		}
		if element < headElements || element >= listElements {
			out = append(out, line...)
		} else if starts {
			out = append(out, "- null\n"...)
		}
	}
	if element < listElements-1 {
		return nil
	}
	return out
}
