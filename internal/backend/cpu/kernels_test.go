package cpu

import (
	"flag"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"gemmtune/configs"
	"gemmtune/internal/backend/cpu/kernel"
	"gemmtune/internal/backend/cpu/worker"
	"gemmtune/internal/base/cc"
	"gemmtune/internal/base/yamlfile"
	"gemmtune/internal/format/tensile"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
	"gemmtune/internal/tuning/search"
)

var (
	kernelScale = flag.Int("kernels", 1, "check this many times as many random plans")
	kernelSeed  = flag.Uint64("kernels.seed", 1, "seed of the random plans")
)

func defaultSpace(t testing.TB) search.Space {
	t.Helper()
	f, err := yamlfile.Parse("", configs.CPUSpace)
	if err != nil {
		t.Fatal(err)
	}
	given, err := tensile.ParseParameters(f, f.Root)
	if err != nil {
		t.Fatal(err)
	}
	s, err := kernel.Parse("", given)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomJob crosses types, transpositions, padding, batches and beta, on sizes around the edges of tiles and vectors.
func randomJob(r *rand.Rand, types []gemm.DType) gemm.Job {
	size := func() int64 {
		return pick(r, 1+r.Int64N(9), 1+r.Int64N(40), 8*(1+r.Int64N(8))+r.Int64N(3)-1, 60+r.Int64N(200))
	}
	j := testenv.Job(pick(r, types...), pick(r, "NN", "NT", "TN", "TT"), size(), size(), size())
	if r.IntN(12) == 0 {
		*pick(r, &j.M, &j.N, &j.K) += 1100
	}
	if j.AType.Size() == 2 {
		j.CType, j.ComputeType = pick(r, j.AType, gemm.F32), gemm.F32
	}
	j.Batch, j.Beta = pick[int64](r, 1, 1, 3), pick[gemm.Scalar](r, 0, 1, -0.5)
	j.Problem = j.Packed()
	j.BetaClass = gemm.ClassOf(j.Beta, 0)
	j.LDA, j.LDB, j.LDC = j.LDA+pick[int64](r, 0, 0, 3), j.LDB+pick[int64](r, 0, 0, 5), j.LDC+pick[int64](r, 0, 0, 1)
	j.StrideA, j.StrideB, j.StrideC = pick[int64](r, gemm.Omitted, 0), gemm.Omitted, j.LDC*j.N+pick[int64](r, 0, 7)
	j.Problem = j.Normal()
	return j
}

// randomRoutineJob is randomJob for complex GEMM and the other routines.
func randomRoutineJob(r *rand.Rand) gemm.Job {
	routine := pick(r, gemm.GEMM, gemm.GEMM, gemm.SyrkLower, gemm.SyrkUpper, gemm.Gemv, gemm.Gemv, gemm.GemmBatch, gemm.GemmBatchStrided)
	if routine == gemm.GEMM {
		j := randomJob(r, []gemm.DType{gemm.C32, gemm.C64})
		for _, op := range []*gemm.Op{&j.TransA, &j.TransB} {
			if *op == gemm.Trans {
				*op = pick(r, gemm.Trans, gemm.ConjTrans)
			}
		}
		return j
	}
	j := randomJob(r, routine.Info().Types)
	kind := gemm.RoutineKind(routine, j.AType, j.TransA)
	if !routine.Triangular() {
		kind.TransB = j.TransB
	}
	if routine == gemm.Gemv && j.AType.Complex() && j.TransA == gemm.Trans {
		kind.TransA = pick(r, gemm.Trans, gemm.ConjTrans)
	}
	j.Kind = kind
	if !routine.IsBatch() {
		j.Batch = 1
	}
	j.Problem = j.Normal()
	return j
}

// checkPlans runs random plans of the default space on random problems, with an unmapped page on either side of
// every matrix. runner goes before the worker's path.
func checkPlans(t *testing.T, isa kernel.ISA, count int, types []gemm.DType, runner ...string) {
	checkPlansOn(t, isa, count, func(r *rand.Rand) gemm.Job { return randomJob(r, types) }, runner...)
}

func checkPlansOn(t *testing.T, isa kernel.ISA, count int, nextJob func(*rand.Rand) gemm.Job, runner ...string) {
	checkSpace(t, isa, defaultSpace(t), count, nextJob, runner...)
}

// checkForm checks one family alone, on bf16.
func checkForm(t *testing.T, isa kernel.ISA, form kernel.Form, count int) {
	s := defaultSpace(t)
	s[slices.IndexFunc(s, func(a search.Axis) bool { return a.Name == "Form" })].Values = []string{string(form)}
	checkSpace(t, isa, s, count, func(r *rand.Rand) gemm.Job { return randomJob(r, []gemm.DType{gemm.BF16}) })
}

func checkSpace(t *testing.T, isa kernel.ISA, s search.Space, count int, nextJob func(*rand.Rand) gemm.Job, runner ...string) {
	generator := kernel.Generator{Compiler: testenv.Compiler(t), ISA: isa}
	program, err := worker.Build(t.Context(), generator.Compiler)
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(*kernelSeed, uint64(isa.VectorBits)))
	for done := 0; done < count**kernelScale; {
		job, point := nextJob(r), make(search.Point, len(s))
		for i := range point {
			point[i] = r.IntN(len(s[i].Values))
		}
		candidate := s.Candidate(point)
		// Mostly what a search would use, which also lets cases share their kernels.
		if r.IntN(4) > 0 && *kernelScale == 1 {
			candidate["VectorBits"], candidate["PrefetchX"], candidate["PrefetchY"] = "512", "0", "0"
		}
		threads := pick(r, 1, 2, 6)
		plan, err := kernel.Guide{Machine: kernel.Machine{ISA: isa, Threads: threads}, Problem: job.Problem}.Fit(candidate)
		if err != nil {
			continue
		}
		done++
		if done%10 == 0 {
			plan = kernel.Default(isa, job.Kind, threads)
		}
		code := generator.Generate(job.Problem, plan)
		if err := generator.Loadable(t.Context(), code.Units); err != nil {
			t.Fatalf("%s\n%s: %v", job.ID(), plan, err)
		}
		for _, placement := range []worker.Placement{worker.FenceAfter, worker.FenceBefore} {
			session := worker.NewSession(worker.Setup{
				Command: append(slices.Clone(runner), program), Kernels: generator.Compiler.Dir, Threads: threads,
				Initialization: pick(r, "hpl", "hpl", "rand_int", "trig_float"), Placement: placement, Limit: 20 * time.Second,
			}, job)
			k := session.Plan(code.Plan)
			// The first call of a small plan runs on one thread, so warm the pool up before the second check.
			err := k.Check(t.Context())
			if err == nil {
				_, err = k.Hot(0)(t.Context())
			}
			if err == nil {
				err = k.Check(t.Context())
			}
			session.Close()
			if err != nil {
				t.Fatalf("%s\n%s: %v", job.ID(), plan, err)
			}
		}
	}
}

func namedISA(t *testing.T, name string) kernel.ISA {
	t.Helper()
	isas, err := kernel.ISAs()
	if err != nil {
		t.Fatal(err)
	}
	return isas[slices.IndexFunc(isas, func(isa kernel.ISA) bool { return isa.Name == name })]
}

var allTypes = []gemm.DType{gemm.F32, gemm.F64, gemm.F16, gemm.BF16}

func TestKernelsOnThisMachine(t *testing.T) {
	isa, err := kernel.FindISA("")
	if err != nil {
		t.Fatal(err)
	}
	checkPlans(t, isa, 70, allTypes)
}

func TestKernelsOfOtherRoutines(t *testing.T) {
	isa, err := kernel.FindISA("")
	if err != nil {
		t.Fatal(err)
	}
	checkPlansOn(t, isa, 50, randomRoutineJob)
	checkPlansOn(t, namedISA(t, "portable"), 8, randomRoutineJob)
}

func TestKernelsOfBF16Instructions(t *testing.T) {
	isa, err := kernel.FindISA("")
	testenv.Must(t, err)
	if len(isa.Forms) == 0 {
		t.Skip("the CPU has neither AVX-512 BF16 nor AMX")
	}
	for _, form := range isa.Forms {
		checkForm(t, isa, form, 9)
	}
}

// The tile instructions are replaced by C, and the real ones are at least assembled.
func TestAMXKernelsUnderEmulation(t *testing.T) {
	isa := namedISA(t, "avx512")
	if runtime.GOARCH != "amd64" {
		t.Skip("AMX is x86's")
	}
	isa.Forms = []kernel.Form{kernel.AMX}
	problem := testenv.Job(gemm.BF16, "TN", 64, 64, 64).Problem
	s, generator := defaultSpace(t), kernel.Generator{Compiler: testenv.Compiler(t), ISA: isa}
	guide := kernel.Guide{Machine: kernel.Machine{ISA: isa, Threads: 1}, Problem: problem}
	plan, err := guide.Fit(s.Candidate(s.Nearest(search.Candidate{"Form": "amx", "VectorBits": "512", "DepthU": "64"})))
	testenv.Must(t, err)
	testenv.Must(t, generator.Loadable(t.Context(), generator.Generate(problem, plan).Units))
	if !isa.Usable() {
		t.Skip("packing needs AVX-512")
	}
	emulation, err := os.ReadFile("testdata/amx.h")
	testenv.Must(t, err)
	templates := kernel.Templates
	defer func() { kernel.Templates = templates }()
	kernel.Templates = templates.With(cc.NewTree(map[string][]byte{"amx.h": emulation}))
	checkForm(t, isa, kernel.AMX, 19)
}

// Each type costs a driver to compile, so the lesser targets take some.
func TestPortableKernels(t *testing.T) {
	checkPlans(t, namedISA(t, "portable"), 8, []gemm.DType{gemm.F64, gemm.F16})
}

// Without AVX-512 the compiler makes each wide vector of two, which still tests every edge and offset.
func TestKernelsOfTheOtherX86Width(t *testing.T) {
	wide, narrow := namedISA(t, "avx512"), namedISA(t, "avx2")
	if wide.Usable() {
		checkPlans(t, narrow, 15, allTypes)
		checkPlansOn(t, narrow, 6, randomRoutineJob)
		return
	}
	if !narrow.Usable() {
		t.Skip("the CPU has no AVX2")
	}
	wide.Flags, wide.Assembly = narrow.Flags, ""
	checkPlans(t, wide, 10, allTypes)
	checkPlansOn(t, wide, 6, randomRoutineJob)
}

func TestKernelsCompileForAVX512(t *testing.T) {
	isa := namedISA(t, "avx512")
	if runtime.GOARCH != "amd64" || isa.Usable() {
		t.Skip("only for an x86 machine that cannot run them")
	}
	generator := kernel.Generator{Compiler: testenv.Compiler(t), ISA: isa}
	for _, dtype := range allTypes {
		for form, ops := range map[string]string{"outer": "NN", "dot": "TN", "baked": "TT"} {
			job := testenv.Job(dtype, ops, 64, 12, 40)
			guide := kernel.Guide{Machine: kernel.Machine{ISA: isa, Threads: 1}, Problem: job.Problem}
			s := defaultSpace(t)
			plan, err := guide.Fit(s.Candidate(s.Nearest(search.Candidate{"Form": form, "ThreadTile": "[4, 6]", "PackX": "fused", "DepthU": "64"})))
			if err != nil && form == "baked" && dtype.Size() == 2 {
				continue
			} else if err != nil {
				t.Fatal(err)
			}
			if err := generator.Loadable(t.Context(), generator.Generate(job.Problem, plan).Units); err != nil {
				t.Errorf("%s, %s: %v", job.Problem, plan, err)
			}
		}
	}
}

func TestNEONKernelsUnderEmulation(t *testing.T) {
	testenv.Need(t, "aarch64-linux-gnu-gcc", "qemu-aarch64")
	t.Setenv("CC", "aarch64-linux-gnu-gcc")
	checkPlans(t, namedISA(t, "neon"), 6, []gemm.DType{gemm.F64, gemm.F16}, "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
	checkPlansOn(t, namedISA(t, "neon"), 3, randomRoutineJob, "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
}

func TestKernelsBuiltByClang(t *testing.T) {
	testenv.Need(t, "clang")
	t.Setenv("CC", "clang")
	isa, err := kernel.FindISA("")
	if err != nil {
		t.Fatal(err)
	}
	checkPlans(t, isa, 8, []gemm.DType{gemm.F32, gemm.BF16})
	checkPlansOn(t, isa, 4, randomRoutineJob)
}
