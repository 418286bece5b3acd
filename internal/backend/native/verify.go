package native

import (
	"context"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"gemmtune/internal/backend"
	"gemmtune/internal/gemm"
	"gemmtune/internal/tuning/search"
	"gemmtune/internal/tuning/tuner"
)

// testCandidate is an item of a back end's verify.yaml.
type testCandidate struct {
	Name      string           `yaml:"name"`
	Candidate search.Candidate `yaml:"candidate"`
}

// TestCandidates are the kernels that verify runs.
type TestCandidates []testCandidate

// ReadTestCandidates reads a list that is built into the program. What a candidate leaves out has its fallback.
func (c *Core[P]) ReadTestCandidates(text []byte) (all TestCandidates, err error) {
	err = yaml.Unmarshal(text, &all)
	for i := 0; err == nil && i < len(all); i++ {
		all[i].Candidate, err = c.ParseSpace.admit("the kernels to verify", 0, all[i].Candidate)
	}
	return all, err
}

// AccuracyMeter is a kernel that tells how near its result came to failing. Those of a back end's bench must be such.
type AccuracyMeter interface {
	Accuracy(context.Context) (backend.Accuracy, error)
}

// Check runs the named candidate once on the bench, or else the library.
func (all TestCandidates) Check(ctx context.Context, name string, bench tuner.Bench, library AccuracyMeter) (backend.Accuracy, error) {
	if name == backend.LibraryEntry || name == backend.LibraryOther {
		return library.Accuracy(ctx)
	}
	i := slices.IndexFunc(all, func(t testCandidate) bool { return t.Name == name })
	if i < 0 {
		return backend.Accuracy{}, fmt.Errorf("there is no kernel %s to verify", name)
	}
	kernel, err := bench.Prepare(ctx, all[i].Candidate)
	if err != nil {
		return backend.Accuracy{}, err
	}
	return kernel.(AccuracyMeter).Accuracy(ctx)
}

// TestKernelsOf gives the candidates of a list that have a kernel for a kind. tile is a plan's size along m, n and k.
func (c *Core[P]) TestKernelsOf(text []byte, kind gemm.Kind, tile func(gemm.Problem, P) [3]int64) (kernels []backend.TestKernel, err error) {
	all, err := c.ReadTestCandidates(text)
	if err != nil {
		return nil, err
	}
	for _, t := range all {
		serves := func(p gemm.Problem) bool {
			_, err := c.Hardware.Fit(gemm.Job{Problem: p}, t.Candidate)
			return err == nil
		}
		// A plan is cut down to a small problem, so its tile shows on the largest that it takes. Some take only aligned ones.
		for _, size := range []int64{1021, 31, 1024} {
			p := gemm.Problem{Kind: kind, M: size, N: size, K: size, Batch: 1, BetaClass: gemm.BetaZero}.Packed()
			if c.Hardware.Refuse(p) != "" {
				break
			}
			if plan, err := c.Hardware.Fit(gemm.Job{Problem: p}, t.Candidate); err == nil {
				kernels = append(kernels, backend.TestKernel{Name: t.Name, Tile: tile(p, plan), Serves: serves})
				break
			}
		}
	}
	return kernels, nil
}
