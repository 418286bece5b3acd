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

// One plan must be right on any size of its region, with an unmapped page against each matrix.
func TestRegionPlansOnAnySize(t *testing.T) {
	isa, err := kernel.FindISA("")
	testenv.Must(t, err)
	generator := kernel.Generator{Compiler: testenv.Compiler(t), ISA: isa}
	program, err := worker.Build(t.Context(), generator.Compiler)
	testenv.Must(t, err)
	s, r := defaultSpace(t), rand.New(rand.NewPCG(*kernelSeed, 13))
	for done := 0; done < 12**kernelScale; {
		centre, point := randomJob(r, allTypes), make(search.Point, len(s))
		for i := range point {
			point[i] = r.IntN(len(s[i].Values))
		}
		threads := pick(r, 1, 2, 6)
		plan, err := kernel.Guide{Machine: kernel.Machine{ISA: isa, Threads: threads}, Problem: centre.Problem}.FitRegion(s.Candidate(point))
		region := gemm.Region{Centre: centre.Problem, Bounds: gemm.DefaultBounds(centre.Problem)}
		if err != nil || plan.CheckRegion(region, isa) != nil {
			continue
		}
		done++
		shipped := generator.GenerateRegion(centre.Kind, plan)
		for range 4 {
			var sizes gemm.Sizes
			for d := range sizes {
				sizes[d] = pick(r, region.Low[d], region.High[d], region.Low[d]+r.Int64N(region.High[d]-region.Low[d]+1))
			}
			job := centre
			job.Problem = centre.WithSizes(sizes)
			code := generator.Generate(job.Problem, plan)
			for slot, tile := range code.Tiles {
				if tile != "" && shipped.Tiles[slot] != tile {
					t.Fatalf("%s\n%s: the library would lack tile %d", job.ID(), plan, slot)
				}
			}
			testenv.Must(t, generator.Loadable(t.Context(), code.Units))
			session := worker.NewSession(worker.Setup{
				Command: []string{program}, Kernels: generator.Compiler.Dir, Threads: threads, Limit: 20 * time.Second,
				Placement: pick(r, worker.FenceAfter, worker.FenceBefore),
			}, job)
			err := session.Plan(code.Plan).Check(t.Context())
			session.Close()
			if err != nil {
				t.Fatalf("%s\n%s: %v", job.ID(), plan, err)
			}
		}
	}
}
