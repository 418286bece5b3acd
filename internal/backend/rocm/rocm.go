// Package rocm is the back end for AMD's GPUs. It has two methods. With generate, Tensile searches for new kernels,
// and rocBLAS is both the reference and what gets the result. With select, rocBLAS and hipBLASLt are told which of their
// shipped kernels to run.
//
// This package joins the parts to the stages. Each part is a package below it.
package rocm

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gemmtune/internal/backend"
	"gemmtune/internal/backend/rocm/child"
	"gemmtune/internal/backend/rocm/flags"
	"gemmtune/internal/backend/rocm/gpu"
	"gemmtune/internal/backend/rocm/prerequisites"
	"gemmtune/internal/backend/rocm/rocblasbench"
	"gemmtune/internal/backend/rocm/selection"
	"gemmtune/internal/backend/rocm/space"
	"gemmtune/internal/base/shell"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
)

// Backend is the ROCm back end with --method generate.
type Backend struct {
	backend.Options
	gpu       gpu.Choice
	generator space.Generator
	hip       string
	bench     rocblasbench.Program
	// noBench says why there is no rocblas-bench, which only the stages after provision need.
	noBench error
	sources sources
}

// Open implements backend.Driver. With -d it first installs what is missing.
func (Driver) Open(ctx context.Context, options backend.Options) (backend.Backend, error) {
	method, err := chooseMethod(options)
	if err != nil {
		return nil, err
	}
	if err := refuseCPUOptions(options); err != nil {
		return nil, err
	}
	if method == flags.Select {
		return openSelector(ctx, options)
	}
	b, o := &Backend{Options: options}, options.ROCm
	if err := b.checkOptions(); err != nil {
		return nil, err
	}
	if err := b.locate(); err != nil {
		return nil, err
	}
	if o.Dependencies {
		var have []string
		if _, err := rocblasbench.Find(ctx, o.RocBLASBench, b.sources.rocBLAS); err == nil || o.RocBLASBench != "" {
			have = []string{"rocblas-bench"}
		}
		if err := prerequisites.Install(ctx, b.Log, b.DryRun, flags.Generate, have...); err != nil {
			return nil, err
		}
	}
	var probes sync.WaitGroup
	probes.Go(func() { b.bench, b.noBench = rocblasbench.Find(ctx, o.RocBLASBench, b.sources.rocBLAS) })
	probes.Go(func() { b.hip = hipVersion(ctx) })
	b.gpu, err = gpu.Pick(ctx, gpu.Request{Library: o.Library, Device: b.Device, CUs: o.CUCount, MHz: o.SCLK})
	probes.Wait()
	if err != nil {
		return nil, err
	}
	if err := b.followInstalled(); err != nil {
		return nil, err
	}
	b.generator = space.Generator{GPU: b.gpu.GPU, Source: strings.EqualFold(o.Library, gpu.Source), Replacement: o.RK, TileAware: o.TileAware}
	return b, ctx.Err()
}

func hipVersion(ctx context.Context) string {
	path := child.Find("hipconfig")
	if path == "" {
		return ""
	}
	out, err := child.Command{Args: []string{path, "--version"}, Limit: time.Minute}.Output(ctx)
	if words := strings.Fields(out); err == nil && len(words) > 0 {
		return words[len(words)-1] // Warnings may come first.
	}
	return ""
}

// tools are the facts that a search and its confirmation hold for.
func (b *Backend) tools() []backend.Fact {
	reference := strings.TrimSpace("rocBLAS " + b.bench.Version)
	if commit := b.bench.RocBLASCommit; commit != "" && !strings.Contains(reference, commit[:7]) {
		reference += fmt.Sprintf(" (%.12s)", commit)
	}
	tensile := ""
	if t := b.sources.tensile; t != nil {
		tensile = strings.TrimSpace(t.Version + " (source " + t.Digest + ")")
	}
	return []backend.Fact{
		{Name: "device", Value: b.gpu.String()}, {Name: "reference", Value: reference},
		{Name: "HIP", Value: b.hip}, {Name: "Tensile", Value: tensile},
	}
}

// Machine implements backend.Backend.
func (b *Backend) Machine() backend.Machine {
	tools := b.tools()
	facts := append(slices.Clone(tools[2:]), backend.Fact{Name: "Tensile commit", Value: b.sources.tensileCommit},
		backend.Fact{Name: "rocBLAS commit", Value: b.sources.rocBLASCommit})
	if b.gpu.MHz > 0 {
		facts = append(facts, backend.Fact{Name: "clock", Value: strconv.Itoa(b.gpu.MHz) + " MHz"})
	}
	return backend.Machine{
		Device: tools[0].Value, Reference: tools[1].Value,
		Facts: slices.DeleteFunc(facts, func(f backend.Fact) bool { return f.Value == "" }),
	}
}

// DefaultBudget implements backend.Backend.
func (*Backend) DefaultBudget() time.Duration { return 0 }

// float8Types are the types of input and output of the _ex3 functions, which compute in f32.
var float8Types = [][2]gemm.DType{
	{gemm.F8, gemm.F32}, {gemm.F8, gemm.F16}, {gemm.F8, gemm.F8}, {gemm.BF8, gemm.F32}, {gemm.BF8, gemm.F16}, {gemm.BF8, gemm.BF8},
}

// Refuse implements backend.Backend.
func (b *Backend) Refuse(p gemm.Problem) string {
	const useSelect = "; the call goes to hipBLASLt, which --method select tunes"
	float8 := p.ComputeType == gemm.F32 && slices.Contains(float8Types, [2]gemm.DType{p.AType, p.CType})
	switch {
	case selection.Refuse(p) != "":
		return selection.Refuse(p)
	case p.Epilogue != "":
		return "rocBLAS has no epilogues" + useSelect
	case p.Scales != "":
		return "rocBLAS has no scale factors" + useSelect
	case p.AType.Float8() && b.bench.Major() >= rocblasbench.MajorOfROCm7:
		return "rocBLAS has no 8-bit floats from ROCm 7 on" + useSelect
	case p.AType != p.BType:
		return "A and B are of different types, which Tensile's configs cannot state"
	case !float8 && !selection.IsRocBLASType(p.Kind):
		return fmt.Sprintf("rocBLAS has no GEMM from %s to %s in %s", p.AType, p.CType, p.ComputeType)
	case (float8 || p.MathMode != "") && (b.generator.Source || len(b.gpu.Instructions(p.Kind)) == 0):
		return fmt.Sprintf("%s has no instructions for %s", b.generator.Library(), p.Name())
	case p.Flags&gemm.FlagAltFP16 != 0 && b.gpu.GFX == "gfx90a":
		return "the alternative f16 has logic of its own, which gemmtune does not write"
	}
	return ""
}

// ConfigName implements backend.Backend.
func (b *Backend) ConfigName(k gemm.Kind) string { return b.generator.Name(k) }

// Config implements backend.Backend.
func (b *Backend) Config(k gemm.Kind, jobs []gemm.Job) (tensile.Config, error) {
	return b.generator.Config(k, jobs)
}

// Usage implements backend.Backend.
func (b *Backend) Usage() string {
	return strings.Join(tensileVariables(shell.Join(b.Work.Library())), " ") + " COMMAND"
}

// Close implements backend.Backend. No program outlives the call that started it.
func (*Backend) Close() error { return nil }
