package cpu

import (
	"math/rand/v2"
	"testing"
	"time"

	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

// regionChecker runs plans on the sizes of their regions, with an unmapped page against each matrix.
type regionChecker struct {
	*testing.T
	generator kernel.Generator
	program   string
	random    *rand.Rand
}

func newRegionChecker(t *testing.T) regionChecker {
	isa, err := kernel.FindISA("")
	testenv.Must(t, err)
	generator := kernel.Generator{Compiler: testenv.Compiler(t), ISA: isa}
	program, err := worker.Build(t.Context(), generator.Compiler)
	testenv.Must(t, err)
	return regionChecker{t, generator, program, rand.New(rand.NewPCG(*kernelSeed, 13))}
}

func (c regionChecker) fit(centre gemm.Job, threads int, candidate search.Candidate) (kernel.Plan, error) {
	return kernel.Guide{Machine: kernel.Machine{ISA: c.generator.ISA, Threads: threads}, Problem: centre.Problem}.FitRegion(candidate)
}

func (c regionChecker) check(centre gemm.Job, plan kernel.Plan, threads int, sizes gemm.Sizes) {
	job := centre
	job.Problem = centre.WithSizes(sizes)
	code, shipped := c.generator.Generate(job.Problem, plan), c.generator.GenerateRegion(centre.Kind, plan)
	for slot, tile := range code.Tiles {
		if tile != "" && shipped.Tiles[slot] != tile {
			c.Fatalf("%s\n%s: the library would lack tile %d", job.ID(), plan, slot)
		}
	}
	testenv.Must(c, c.generator.Loadable(c.Context(), code.Units))
	session := worker.NewSession(worker.Setup{
		Command: []string{c.program}, Kernels: c.generator.Compiler.Dir, Threads: threads, Limit: 20 * time.Second,
		Placement: pick(c.random, worker.FenceAfter, worker.FenceBefore),
	}, job)
	defer session.Close()
	if err := session.Plan(code.Plan).Check(c.Context()); err != nil {
		c.Fatalf("%s\n%s: %v", job.ID(), plan, err)
	}
}

func TestRegionPlansOnAnySize(t *testing.T) {
	c, s := newRegionChecker(t), defaultSpace(t)
	r := c.random
	for done := 0; done < 12**kernelScale; {
		centre, point := randomJob(r, allTypes), make(search.Point, len(s))
		for i := range point {
			point[i] = r.IntN(len(s[i].Values))
		}
		threads := pick(r, 1, 2, 6)
		plan, err := c.fit(centre, threads, s.Candidate(point))
		region := gemm.Region{Centre: centre.Problem, Bounds: gemm.DefaultBounds(centre.Problem)}
		if err != nil || plan.CheckRegion(region, c.generator.ISA) != nil {
			continue
		}
		done++
		for range 4 {
			var sizes gemm.Sizes
			for d := range sizes {
				sizes[d] = pick(r, region.Low[d], region.High[d], region.Low[d]+r.Int64N(region.High[d]-region.Low[d]+1))
			}
			c.check(centre, plan, threads, sizes)
		}
	}
}

// Small products skip the blocks, and their tiles depend on m in another way.
func TestSmallRegionsOnEveryHeight(t *testing.T) {
	c, s := newRegionChecker(t), defaultSpace(t)
	baked := s.Candidate(s.Nearest(search.Candidate{"Form": "baked", "Swap": "false", "VectorBits": "512", "ThreadTile": "[2, 4]"}))
	for _, centre := range []gemm.Job{
		testenv.Job(gemm.F32, "NT", 36, 7, 9), testenv.Job(gemm.F32, "TN", 36, 7, 9),
		testenv.Job(gemm.F64, "NN", 18, 7, 9), testenv.Job(gemm.F64, "TT", 18, 7, 9),
		testenv.RoutineJob(gemm.SyrkLower, gemm.F32, "T", 20, 9), testenv.RoutineJob(gemm.SyrkUpper, gemm.F32, "N", 20, 9),
		testenv.RoutineJob(gemm.SyrkLower, gemm.F64, "N", 12, 9), testenv.RoutineJob(gemm.SyrkUpper, gemm.F64, "T", 12, 9),
	} {
		plan, err := c.fit(centre, 2, baked)
		testenv.Must(t, err)
		for m := range 2 * centre.M {
			centre.Beta = pick[gemm.Scalar](c.random, 0, 1, -0.5)
			centre.BetaClass = gemm.ClassOf(centre.Beta, 0)
			sizes := gemm.Sizes{m + 1, 1 + c.random.Int64N(14), 1 + c.random.Int64N(18)}
			if centre.Routine.Triangular() {
				sizes[1] = sizes[0]
			}
			c.check(centre, plan, 2, sizes)
		}
	}
}
