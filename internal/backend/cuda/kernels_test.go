package cuda

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gemmtune/internal/backend/cuda/cudatest"
	"gemmtune/internal/backend/cuda/kernel"
	"gemmtune/internal/backend/cuda/worker"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

var (
	kernelCount = flag.Int("kernels", 0, "how many random plans to check; by default 150 on a GPU and 14 on the stand-in")
	kernelSeed  = flag.Uint64("kernels.seed", 1, "the seed of those plans")
)

var activations = []string{"relu", "relu_bias", "gelu", "gelu_bias"}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomJob has sizes around the edges of tiles, and gaps that spoil each alignment in turn.
func randomJob(r *rand.Rand, types []gemm.DType, scale int64) gemm.Job {
	size := func(most int64) int64 {
		return pick(r, 1, 1+r.Int64N(most), 1+r.Int64N(most), 8+8*r.Int64N(most/8), 16+16*r.Int64N(most/16))
	}
	j := job(pick(r, types...), pick(r, "NN", "NT", "TN", "TT"), size(64*scale), size(48*scale), size(256*scale))
	if j.AType.Size() == 2 && r.IntN(4) == 0 {
		j.CType = gemm.F32
	}
	gap := func() int64 { return pick[int64](r, 0, 0, 0, 1, 2, 4, 8) }
	j.Batch, j.LDA, j.LDB, j.LDC = pick[int64](r, 1, 1, 3), j.LDA+gap(), j.LDB+gap(), j.LDC+gap()
	j.LDD = j.LDC + pick[int64](r, 0, 0, 0, 8)
	j.StrideA, j.StrideB = j.LDA*j.A().Cols+gap(), pick(r, 0, j.LDB*j.B().Cols+gap())
	j.StrideC, j.StrideD = j.LDC*j.N, j.LDD*j.N
	j.Alpha, j.Beta = pick[gemm.Scalar](r, 1, -1.5), pick[gemm.Scalar](r, 0, 1, -0.5)
	j.BetaClass, j.Epilogue = gemm.ClassOf(j.Beta, 0), pick(r, "", "", "", gemm.EpilogueBias, pick(r, activations...), pick(r, activations...))
	j.Pointers = j.Epilogue == "" && r.IntN(2) == 0
	j.Problem = j.Normal()
	return j
}

// randomPlan draws from the space that a new config has. It may find none, as where padded copies outgrow the workspace.
func randomPlan(t *testing.T, r *rand.Rand, b *Backend, p gemm.Problem, family kernel.Family) (_ kernel.Plan, found bool) {
	config, err := b.Config(p.Kind, nil)
	must(t, err)
	s, err := kernel.Parse("", config.Groups[0].Parameters())
	must(t, err)
	for range 20_000 {
		point := make(search.Point, len(s))
		for i, axis := range s {
			point[i] = r.IntN(len(axis.Values))
		}
		c := s.Candidate(point)
		c["Family"] = string(family)
		if plan, err := b.Fit(gemm.Job{Problem: p}, c); err == nil {
			return plan, true
		}
	}
	return kernel.Plan{}, false
}

// A draw gives a random job, and a family that has kernels for it on Hopper.
type draw func(r *rand.Rand, scale int64) (gemm.Job, kernel.Family)

func drawTiled(r *rand.Rand, scale int64) (gemm.Job, kernel.Family) {
	return randomJob(r, []gemm.DType{gemm.F32, gemm.F64, gemm.F16, gemm.BF16}, scale), pick(r, kernel.MMA, kernel.MMA, kernel.FMA)
}

// drawHopper doubles the sizes, since these tiles are larger.
func drawHopper(r *rand.Rand, scale int64) (gemm.Job, kernel.Family) {
	j := randomJob(r, []gemm.DType{gemm.F32, gemm.F16, gemm.BF16, gemm.F8}, 2*scale)
	j.Pointers = false
	if j.AType == gemm.F32 {
		return j, kernel.TF32x3
	}
	if j.AType == gemm.F8 {
		j = asFloat8(r, j)
	}
	return j, kernel.WGMMA
}

// asFloat8 keeps a job's scalars and epilogue, and gives it the layout that cuBLASLt asks of 8-bit floats.
func asFloat8(r *rand.Rand, like gemm.Job) gemm.Job {
	j := job(gemm.F8, "TN", (like.M+15)/16*16, like.N, (like.K+15)/16*16)
	types := pick(r, [2]gemm.DType{gemm.F8, gemm.F8}, [2]gemm.DType{gemm.F8, gemm.BF8}, [2]gemm.DType{gemm.BF8, gemm.F8})
	j.AType, j.BType, j.CType, j.ComputeType = types[0], types[1], pick(r, gemm.BF16, gemm.F16, gemm.F32), gemm.F32
	j.Options = pick(r, gemm.Options{}, gemm.Options{Scales: "ab"}, gemm.Options{Scales: "ab", RowScales: true})
	j.Alpha, j.Beta, j.BetaClass, j.FastAccumulation = like.Alpha, like.Beta, like.BetaClass, r.IntN(2) == 0
	if j.CType != gemm.F32 {
		j.Epilogue = like.Epilogue
	}
	return j
}

func randomCase(t *testing.T, r *rand.Rand, b *Backend, next draw, scale int64) (j gemm.Job, plan kernel.Plan) {
	for range 10 {
		j, family := next(r, scale)
		if !kernel.Offers(family, j.Problem, b.GPU) {
			family = kernel.FMA
		}
		if plan, found := randomPlan(t, r, b, j.Problem, family); found {
			return j, plan
		}
	}
	t.Fatal("ten jobs in a row have no plan")
	return j, plan
}

func checkRandomPlans(t *testing.T, b *Backend, s *worker.Session, next draw, count int, scale int64) {
	r := rand.New(rand.NewPCG(*kernelSeed, uint64(scale)))
	builds := newBuilds(t.Context(), s.Generator)
	defer builds.close()
	jobs, plans := make([]gemm.Job, count), make([]kernel.Plan, count)
	for i := range jobs {
		jobs[i], plans[i] = randomCase(t, r, b, next, scale)
		builds.start(s.Generator.Unit(jobs[i].Problem, plans[i]))
	}
	for i, j := range jobs {
		built := builds.start(s.Generator.Unit(j.Problem, plans[i]))
		<-built.done
		must(t, built.err)
		s.Use(j)
		if err := s.Plan(plans[i]).Check(t.Context()); err != nil {
			t.Errorf("%s, result %s, alpha %g, beta %g\n%s %v", j.ID(), j.CType, j.Alpha, j.Beta, plans[i], err)
		}
		if cudatest.Lack(t) == nil { // The stand-in's threads always run in one order.
			checkEqualBits(t, s, plans[i])
		}
		checkInRegion(t, r, b, s, j, plans[i])
	}
}

func checkEqualBits(t *testing.T, s *worker.Session, plan kernel.Plan) {
	first, errFirst := s.Plan(plan).ErrorNorm(t.Context())
	second, errSecond := s.Plan(plan).ErrorNorm(t.Context())
	if err := errors.Join(errFirst, errSecond); err != nil || first != second {
		t.Errorf("%s\n%s has the errors %g and %g in two runs: %v", s.Problem().ID(), plan, first, second, err)
	}
}

// checkInRegion runs a plan's kernel at the two ends of its widest region, and at a random place within it.
func checkInRegion(t *testing.T, r *rand.Rand, b *Backend, s *worker.Session, centre gemm.Job, plan kernel.Plan) {
	region := gemm.Region{Centre: centre.Problem, Bounds: plan.WidestBounds(centre.Problem, b.GPU)}
	var within gemm.Sizes
	for d := range within {
		within[d] = region.Low[d] + r.Int64N(region.High[d]-region.Low[d]+1)
	}
	for _, sizes := range []gemm.Sizes{region.Low, region.High, within} {
		j := centre
		j.Problem = region.At(sizes)
		s.UseOnce(j)
		if err := s.PlanFor(centre.Problem, plan).Check(t.Context()); err != nil || !region.Holds(j.Problem) {
			t.Errorf("%s, result %s, in the region %s around %s\n%s %v", j.ID(), j.CType, region.Bounds, centre.ID(), plan, err)
		}
	}
}

func TestRandomPlans(t *testing.T) {
	count, scale := 14, int64(1)
	if cudatest.Any(t) {
		count, scale = 150, 6
	}
	if *kernelCount > 0 {
		count = *kernelCount
	}
	b := open(t)
	checkRandomPlans(t, b, session(t, b), drawTiled, count, scale)
}

func TestRandomHopperPlans(t *testing.T) {
	count, scale := 8, int64(1)
	if cudatest.Any(t) {
		count, scale = 150, 8
	}
	b := open(t)
	if !hasWGMMA(b) {
		t.Skip("this needs a Hopper GPU")
	}
	checkRandomPlans(t, b, session(t, b), drawHopper, cmp.Or(*kernelCount, count), scale)
}

func hasWGMMA(b *Backend) bool {
	return kernel.Offers(kernel.WGMMA, job(gemm.BF16, "TN", 64, 64, 64).Problem, b.GPU)
}

func TestKernelsAreCleanUnderComputeSanitizer(t *testing.T) {
	cudatest.NeedGPU(t)
	testenv.Need(t, "compute-sanitizer")
	sanitizer, _ := exec.LookPath("compute-sanitizer")
	b := open(t)
	for _, tool := range []string{"memcheck", "racecheck", "synccheck"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			s := session(t, b)
			s.Grace = time.Minute
			log := filepath.Join(t.TempDir(), "log")
			s.Command = slices.Concat([]string{
				sanitizer, "--tool", tool, "--kernel-name", "kns=gemmtune_kernel", "--kernel-name", "kns=gemmtune_pad",
				"--report-api-errors", "no", "--error-exitcode", "9", "--log-file", log,
			}, s.Command)
			checkRandomPlans(t, b, s, drawTiled, cmp.Or(*kernelCount, 24), 1)
			if hasWGMMA(b) {
				checkRandomPlans(t, b, s, drawHopper, cmp.Or(*kernelCount, 24), 2)
			}
			err := s.Finish()
			said, _ := os.ReadFile(log)
			if t.Logf("%s", said); err != nil || !bytes.Contains(said, []byte("SUMMARY: 0")) {
				t.Errorf("%s is not content: %v", tool, err)
			}
		})
	}
}

// The check must accept what cuBLAS gives for every type, or it would turn good candidates away.
func TestTheCheckAcceptsCuBLAS(t *testing.T) {
	scale := int64(1)
	if cudatest.Any(t) {
		scale = 8
	}
	s, r := session(t, open(t)), rand.New(rand.NewPCG(*kernelSeed, 0))
	for _, dtype := range []gemm.DType{gemm.F32, gemm.F64, gemm.F16, gemm.BF16, gemm.C32, gemm.C64, gemm.I8} {
		for variant := range 3 {
			j := randomJob(r, []gemm.DType{dtype}, scale)
			switch j.Epilogue = ""; {
			case dtype == gemm.I8:
				j = job(dtype, "TN", 32*scale, 16, 64*scale)
				j.CType, j.ComputeType = gemm.I32, gemm.I32
			case variant == 0 && dtype.Complex():
				j = job(dtype, "CC", 33, 17, 40*scale)
			case variant == 0 && dtype == gemm.F16:
				j.CType, j.ComputeType = dtype, dtype
			case variant == 0 && dtype == gemm.F32:
				j.MathMode = gemm.MathXF32
			}
			s.Use(j)
			if err := s.Reference().Check(t.Context()); err != nil {
				t.Errorf("%s: %v", j.ID(), err)
			}
		}
	}
}

// With two blocks on a multiprocessor, a release takes long enough to find the block that it is for gone.
func TestClustersEndCleanlyUnderLoad(t *testing.T) {
	cudatest.NeedGPU(t)
	b := open(t)
	if !hasWGMMA(b) {
		t.Skip("this needs a Hopper GPU")
	}
	s, j := session(t, b), job(gemm.BF16, "TN", 4096, 16, 4096)
	plan := kernel.Plan{Family: kernel.WGMMA, Warpgroups: kernel.Warpgroups{
		Consumers: 2, RowBlocks: 1, Columns: 16, Stages: 6, ClusterRows: 2, ClusterColumns: 1, SplitK: 4, Resident: 2, Band: 1, Overlap: kernel.Early, Prefetch: 4,
	}}
	_, err := s.Generator.Build(t.Context(), s.Generator.Unit(j.Problem, plan))
	must(t, err)
	s.Use(j)
	for range 150 {
		_, err := s.Plan(plan).Hot(time.Millisecond)(t.Context())
		must(t, err)
	}
	must(t, s.Plan(plan).Check(t.Context()))
}
