package rocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/hipblasltbench"
	"gemmtune/internal/backend/rocm/override"
	"gemmtune/internal/backend/rocm/prerequisites"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/selection"
	"gemmtune/internal/base/fault"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// defaultWorkspaceMiB is what PyTorch gives hipBLASLt.
const defaultWorkspaceMiB = 76

// defaultChoiceVariables change what the libraries run without an override. The programs inherit them, as the user's does.
var defaultChoiceVariables = []string{"ROCBLAS_USE_HIPBLASLT", "TENSILE_SOLUTION_SELECTION_METHOD"}

// Selector is the ROCm back end with --method select.
type Selector struct {
	backend.Options
	gpu      gpu.Choice
	hip      string
	target   override.Target
	programs selection.Programs
	// entryOf gives each problem in the library that was last validated the first problem of its entry.
	entryOf map[gemm.Problem]gemm.Problem
}

func openSelector(ctx context.Context, options backend.Options) (backend.Backend, error) {
	s, o := &Selector{Options: options}, options.ROCm
	if o.Dependencies {
		if err := prerequisites.Install(ctx, s.Log, s.DryRun, flags.Select, s.givenPrograms()...); err != nil {
			return nil, err
		}
	}
	var rocBLAS rocblasbench.Program
	var hipBLASLt hipblasltbench.Program
	var errGPU error
	var probes sync.WaitGroup
	probes.Go(func() { rocBLAS, s.programs.NoRocBLASBench = rocblasbench.Find(ctx, o.RocBLASBench, "") })
	probes.Go(func() { hipBLASLt, s.programs.NoHipBLASLtBench = hipblasltbench.Find(ctx, o.HipBLASLtBench) })
	probes.Go(func() { s.hip = hipVersion(ctx) })
	probes.Go(func() {
		s.gpu, errGPU = gpu.Pick(ctx, gpu.Request{Library: o.Library, Device: s.Device, CUs: o.CUCount, MHz: o.SCLK})
	})
	probes.Wait()
	if err := cmp.Or(ctx.Err(), errGPU); err != nil {
		return nil, err
	}
	s.target = override.Target{GFX: s.gpu.GFX, CUs: s.gpu.CUs, RocBLAS: rocBLAS.Version, HipBLASLt: hipBLASLt.Build}
	if s.programs.NoHipBLASLtBench == nil && !hipBLASLt.Build.HasOverrides() {
		s.programs.NoHipBLASLtBench = fault.Input("hipBLASLt %s has no override file; that needs ROCm 6.4 or later", hipBLASLt.Build)
	}
	s.programs.GemmTune, s.programs.NoGemmTune = rocBLAS.FindGemmTune()
	s.programs.RocBLAS = newComparison(options, rocBLAS, s.gpu)
	s.programs.RocBLAS.AsShipped = true
	shared := s.programs.RocBLAS
	s.programs.HipBLASLt = hipblasltbench.Runner{
		Program: hipBLASLt, Target: s.target, WorkspaceMiB: cmp.Or(o.Workspace, defaultWorkspaceMiB),
		Initialization: shared.Initialization, Device: shared.Device, Limit: shared.Limit, Peak: shared.Peak,
	}
	return s, nil
}

// givenPrograms are those that flags name, and that -d therefore need not install.
func (s *Selector) givenPrograms() (programs []string) {
	if given := s.ROCm.RocBLASBench; given != "" {
		programs = append(programs, "rocblas-bench")
		if child.First(filepath.Join(filepath.Dir(given), rocblasbench.GemmTuneName)) != "" {
			programs = append(programs, rocblasbench.GemmTuneName)
		}
	}
	if s.ROCm.HipBLASLtBench != "" {
		programs = append(programs, "hipblaslt-bench")
	}
	return programs
}

// conditions are what results hold for besides the libraries' builds.
func (s *Selector) conditions() []backend.Fact {
	facts := []backend.Fact{{Name: "HIP", Value: s.hip}}
	for _, name := range defaultChoiceVariables {
		facts = append(facts, backend.Fact{Name: name, Value: os.Getenv(name)})
	}
	return facts
}

// Machine implements backend.Backend.
func (s *Selector) Machine() backend.Machine {
	var builds []string
	for _, l := range override.Libraries {
		if build := s.target.Build(l); build != "" {
			builds = append(builds, string(l)+" "+build)
		}
	}
	facts := append([]backend.Fact{{Name: "method", Value: flags.Select}}, s.conditions()...)
	if s.programs.NoGemmTune == nil {
		facts = append(facts, backend.Fact{Name: rocblasbench.GemmTuneName, Value: "installed"})
	}
	if s.programs.NoHipBLASLtBench == nil {
		facts = append(facts, backend.Fact{Name: "hipBLASLt workspace", Value: fmt.Sprint(s.programs.HipBLASLt.WorkspaceMiB, " MiB")})
	}
	if s.gpu.MHz > 0 {
		facts = append(facts, backend.Fact{Name: "clock", Value: fmt.Sprint(s.gpu.MHz, " MHz")})
	}
	return backend.Machine{
		Device: s.gpu.String(), Reference: cmp.Or(strings.Join(builds, " and "), "rocBLAS and hipBLASLt"),
		Facts: slices.DeleteFunc(facts, func(f backend.Fact) bool { return f.Value == "" }),
	}
}

// Check implements backend.Checker. One library's programs are enough, since a log may call only that one.
func (s *Selector) Check(_ context.Context, stage string) error {
	if stage != "tune" {
		return nil
	}
	p := s.programs
	noRocBLAS := cmp.Or(p.NoRocBLASBench, p.NoGemmTune)
	err := s.gpu.Absent
	switch {
	case noRocBLAS != nil && p.NoHipBLASLtBench != nil:
		err = errors.Join(err, noRocBLAS, p.NoHipBLASLtBench)
	case s.ROCm.RocBLASBench != "" && p.NoRocBLASBench != nil:
		err = errors.Join(err, p.NoRocBLASBench)
	case s.ROCm.HipBLASLtBench != "":
		err = errors.Join(err, p.NoHipBLASLtBench)
	}
	if err != nil && s.DryRun {
		s.Log.Warnf("a real run would stop before it tunes: %s", err)
		return nil
	}
	return err
}

// Inputs implements backend.Dependent.
func (s *Selector) Inputs(stage string) ([]backend.Fact, error) {
	switch stage {
	case "provision":
		return []backend.Fact{{Name: "--method", Value: flags.Select}}, nil
	case "tune":
		return []backend.Fact{loggedProblems(s.Work, func(j gemm.Job) string { return fmt.Sprint(j.ID(), j.Callers, j.Atomics) })}, nil
	case "analyze":
		return []backend.Fact{{Name: "the tables' name", Value: s.Name}}, nil
	}
	return nil, nil
}

// Advice implements backend.Advisor.
func (*Selector) Advice(jobs []gemm.Job) (notes []string) {
	if n := countCalling(jobs, gemm.ViaRocBLAS|gemm.ViaHipBLASLt); n > 0 {
		notes = append(notes, fmt.Sprintf("the log has %s for both rocBLAS and hipBLASLt, which are tuned and timed in hipBLASLt; "+
			"the calls to rocBLAS gain only where it passes them on", english.Plural(n, "problem", "")))
	}
	if slices.ContainsFunc(jobs, func(j gemm.Job) bool { return j.Callers == 0 }) {
		notes = append(notes, "the log does not say which of AMD's libraries the program calls, so rocBLAS is assumed where it has the problem; "+
			"for hipBLASLt set Library in the configs, or use `gemmtune record`")
	}
	return notes
}

// DefaultBudget implements backend.Backend.
func (*Selector) DefaultBudget() time.Duration { return 0 }

// Refuse implements backend.Backend.
func (*Selector) Refuse(p gemm.Problem) string { return selection.Refuse(p) }

// ConfigName implements backend.Backend.
func (*Selector) ConfigName(k gemm.Kind) string { return selection.ConfigName(k) }

// Config implements backend.Backend.
func (*Selector) Config(k gemm.Kind, jobs []gemm.Job) (tensile.Config, error) {
	return selection.Config(k, jobs), nil
}

// Close implements backend.Backend. No program outlives the call that started it.
func (*Selector) Close() error { return nil }
