package kernel

import (
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"gopkg.in/yaml.v3"

	"gemmtune/configs"
	"gemmtune/internal/base/fault"
)

// ISA is an instruction set. configs/cpu/isa.yaml explains the fields.
type ISA struct {
	Name       string   `yaml:"name"`
	Arch       string   `yaml:"arch"`
	Needs      []string `yaml:"needs"`
	Checks     []string `yaml:"checks"`
	Flags      []string `yaml:"flags"`
	VectorBits int      `yaml:"vector_bits"`
	Registers  int      `yaml:"registers"`
	Assembly   string   `yaml:"assembly"`
	// Extensions are the further features that some forms need. FindISA lists in Forms those that this machine has.
	Extensions map[Form][]string `yaml:"extensions"`
	Forms      []Form            `yaml:"-"`
}

// ISAs lists the instruction sets, best first.
func ISAs() ([]ISA, error) {
	var isas []ISA
	err := yaml.Unmarshal(configs.CPUInstructionSets, &isas)
	return isas, err
}

func cpuHas(features []string) bool {
	return !slices.ContainsFunc(features, func(name string) bool { return !cpuid.CPU.Supports(cpuid.ParseFeature(name)) })
}

// Usable reports whether this machine has the instruction set.
func (isa ISA) Usable() bool {
	return cpuHas(isa.Needs) && (isa.Arch == "" || isa.Arch == runtime.GOARCH)
}

func (isa ISA) usableForms() (forms []Form) {
	for form, features := range isa.Extensions {
		if cpuHas(features) && (form != AMX || kernelGrantsAMX()) {
			forms = append(forms, form)
		}
	}
	return forms
}

// FindISA gives the instruction set of that name, or for no name the best that this machine has.
func FindISA(name string) (ISA, error) {
	isas, err := ISAs()
	if err != nil {
		return ISA{}, err
	}
	var usable []string
	for _, isa := range isas {
		if !isa.Usable() {
			continue
		}
		if name == "" || strings.EqualFold(name, isa.Name) {
			isa.Forms = isa.usableForms()
			return isa, nil
		}
		usable = append(usable, isa.Name)
	}
	return ISA{}, fault.Input("--isa is %q; on this CPU use one of %s", name, strings.Join(usable, ", "))
}
