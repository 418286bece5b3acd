// Package library keeps the CPU's winners as Tensile-style logic, and builds libgemmtune.so from them.
package library

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/fault"
	"gemmtune/internal/fileio"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tensile"
	"gemmtune/internal/tensile/logic"
	"gemmtune/internal/yamlfile"
)

// Schedule is the first word of a logic file's name.
const Schedule = "cpu"

// Architecture is what logic for an instruction set is labelled with, such as x86-64-avx2.
func Architecture(isa kernel.ISA) string {
	return strings.Replace(runtime.GOARCH, "amd64", "x86-64", 1) + "-" + isa.Name
}

// Target is what logic was tuned for.
type Target struct {
	ISA kernel.ISA
	// Conditions are the CPU, the threads and the reference. They stand where Tensile lists device names.
	Conditions []string
}

// Winner is a plan with its speed in tuning.
type Winner struct {
	Plan   kernel.Plan
	GFlops float64
}

// Logic is the winners of each kind, which has one file. A kind may have none.
type Logic map[gemm.Kind]map[gemm.Problem]Winner

// Add puts the winners of other in place of those that l has for their problems.
func (l Logic) Add(other Logic) {
	for kind, winners := range other {
		if l[kind] == nil {
			l[kind] = map[gemm.Problem]Winner{}
		}
		maps.Copy(l[kind], winners)
	}
}

func (l Logic) kinds() []gemm.Kind {
	return slices.SortedFunc(maps.Keys(l), func(a, b gemm.Kind) int { return cmp.Compare(a.Name(), b.Name()) })
}

// problems lists a kind's problems in the order of its rows and solutions.
func (l Logic) problems(kind gemm.Kind) []gemm.Problem {
	return slices.SortedFunc(maps.Keys(l[kind]), func(a, b gemm.Problem) int {
		if c := slices.Compare(tensile.Exact(a), tensile.Exact(b)); c != 0 {
			return c
		}
		return cmp.Compare(a.ID(), b.ID())
	})
}

// solution is an item of a file's list of solutions.
type solution struct {
	Index       int    `yaml:"SolutionIndex"`
	Name        string `yaml:"SolutionNameMin"`
	kernel.Plan `yaml:",inline"`
}

func solutionName(kind gemm.Kind, p kernel.Plan) string {
	return tensile.TypeTag(kind) + "_" + strings.ReplaceAll(p.String(), " ", "_")
}

// Write writes one file for each kind into a folder, and returns their paths.
func (l Logic) Write(dir string, target Target) ([]string, error) {
	var paths []string
	for _, kind := range l.kinds() {
		text, err := l.encode(kind, target)
		if err != nil {
			return nil, err
		}
		paths = append(paths, filepath.Join(dir, Schedule+"_"+tensile.TypeTag(kind)+".yaml"))
		if err := fileio.Write(paths[len(paths)-1], text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// encode gives Tensile's list form, whose elements differ in type.
func (l Logic) encode(kind gemm.Kind, target Target) ([]byte, error) {
	solutions, rows := []solution{}, []*yaml.Node{}
	for i, p := range l.problems(kind) {
		w := l[kind][p]
		row, err := tensile.Flow([]any{tensile.Exact(p), []any{i, math.Round(w.GFlops*1e3) / 1e3}, logic.RestOf(p)})
		if err != nil {
			return nil, err
		}
		solutions, rows = append(solutions, solution{i, solutionName(kind, w.Plan), w.Plan}), append(rows, row)
	}
	return yamlfile.Encode([]any{
		map[string]string{"MinimumRequiredVersion": tensile.Version}, Schedule, Architecture(target.ISA), target.Conditions,
		tensile.LogicTypeOf(kind), solutions, []int{2, 3, 0, 1}, rows, nil, nil, "DeviceEfficiency",
	})
}

// Read reads one logic file, with the conditions that it was tuned under.
func Read(path string, isa kernel.ISA) (Logic, []string, error) {
	f, err := logic.Read(path)
	if err != nil {
		return nil, nil, err
	}
	if f.Architecture != Architecture(isa) {
		return nil, nil, fault.Input("%s is logic for %s, and this run is for %s; leave it out, or tune its log here", path, f.Architecture, Architecture(isa))
	}
	kind, file := f.Type.Kind, yamlfile.File{Path: path}
	if reason := kernel.Unsupported(kind); reason != "" {
		return nil, nil, fault.Input("%s: %s; leave the file out", path, reason)
	}
	winners := map[gemm.Problem]Winner{}
	for _, row := range f.Rows {
		node := f.Solutions[row.Solution].Node
		var s solution
		if err := node.Decode(&s); err != nil {
			return nil, nil, file.Explain(err)
		}
		p, err := row.Problem(kind)
		if err == nil && p.Epilogue != "" {
			err = errors.New("the CPU's kernels have no epilogue")
		} else if err == nil {
			err = s.Check(p, isa)
		}
		if err != nil {
			return nil, nil, file.Errorf(node, "solution %d cannot serve the size %s: %w; remove that row, or tune it again", row.Solution, row.Size, err)
		}
		winners[p] = Winner{s.Plan, row.Speed}
	}
	return Logic{kind: winners}, f.Devices, nil
}
