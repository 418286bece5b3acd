package shim_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gemmtune/internal/backend/native/shim"
	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

func withIncX(p gemm.Problem, incx int64) gemm.Problem {
	p.TransB, p.LDB = gemm.Trans, incx
	return p
}

func calls(jobs []gemm.Job) (sum int64) {
	for _, j := range jobs {
		sum += j.Calls
	}
	return sum
}

func TestOtherRoutinesInAProgram(t *testing.T) {
	// The problems of routines.c.
	syrk, gemv := testenv.RoutineJob(gemm.SyrkUpper, gemm.F64, "N", 37, 70).Problem, testenv.RoutineJob(gemm.Gemv, gemm.F64, "N", 37, 70).Problem
	zgemm := testenv.Job(gemm.C64, "CN", 37, 37, 70).Problem
	paged := func(r gemm.Routine) gemm.Problem {
		p := syrk
		p.Routine, p.LDC = r, int64(2*os.Getpagesize()/8-1)
		return p.Normal()
	}
	problems := []gemm.Problem{syrk, gemv, zgemm, withIncX(gemv, 3), paged(gemm.SyrkLower), paged(gemm.SyrkUpper)}
	exact := build(t, shim.Table{}, problems...)
	// Regions around other sizes hold the same calls.
	var centres []gemm.Problem
	for _, p := range problems[:5] {
		centres = append(centres, p.WithSizes(gemm.Sizes{50, 50, 50}))
	}
	regions := buildRegions(t, centres...)
	program := compile(t, "routines.c")
	off := shim.OffName
	for _, tc := range []struct {
		name, mode, off string
		// untunable are the misses that are no problem.
		hits, misses, untunable int64
	}{
		{"every name", "names", "", 30, 0, 0},
		{"the other triangle is not written", "triangle", "", 2, 0, 0},
		{"any steps", "steps", "", 4, 0, 28},
		// Some of the names are in no BLAS, so these also reach the plain loop.
		{"all off", "names", strings.Join([]string{off(syrk), off(gemv), off(zgemm)}, ","), 0, 30, 0},
		{"one off", "names", off(gemv), 20, 10, 0},
		{"GEMMs of the same sizes off", "names", "nt_37x37x70,nn_37x1x70,tn_37x37x70", 30, 0, 0},
	} {
		for kind, library := range map[string]string{"entries": exact, "regions": regions} {
			t.Setenv(shim.OffVariable, tc.off)
			out, counts := counted(t, library, program, tc.mode)
			misses := counts.Calls["cpu"]
			got := []int64{calls(counts.Entries), calls(misses.Jobs), misses.Others["gemv is tuned only where incx is positive and incy is 1"]}
			if want := []int64{tc.hits, tc.misses, tc.untunable}; out != "wrong: 0\n" || !slices.Equal(got, want) {
				t.Errorf("%s, %s: the counts are %v, want %v; the program said %q", tc.name, kind, got, want, out)
			}
		}
	}
}

// withEachBeta pads the leading dimensions by one, as netlib's testers do.
func withEachBeta(p gemm.Problem) (all []gemm.Problem) {
	p.LDA, p.LDC, p.LDD = p.LDA+1, p.LDC+1, 0
	if p.Routine == gemm.GEMM {
		p.LDB++
	}
	for _, p.BetaClass = range []gemm.BetaClass{gemm.BetaZero, gemm.BetaOne, gemm.BetaOther} {
		all = append(all, p.Normal())
	}
	return all
}

// testerProblems are some of the calls that netlib's testers make of a function.
func testerProblems(function string, dtype gemm.DType) (all []gemm.Problem) {
	sizes := []int64{1, 3, 9}
	add := func(j gemm.Job) { all = append(all, withEachBeta(j.Problem)...) }
	switch function {
	case "gemm":
		for _, ops := range strings.Fields("NN NT NC TN TT TC CN CT CC") {
			for i := range 27 {
				add(testenv.Job(dtype, ops, sizes[i%3], sizes[i/3%3], sizes[i/9]))
			}
		}
	case "syrk":
		for _, r := range []gemm.Routine{gemm.SyrkLower, gemm.SyrkUpper} {
			for i := range 9 {
				add(testenv.RoutineJob(r, dtype, "N", sizes[i%3], sizes[i/3]))
				add(testenv.RoutineJob(r, dtype, "T", sizes[i%3], sizes[i/3]))
			}
		}
	case "gemv":
		for _, a := range [][2]int64{{1, 3}, {5, 3}, {4, 9}, {14, 9}} {
			jobs := []gemm.Job{testenv.RoutineJob(gemm.Gemv, dtype, "N", a[0], a[1]), testenv.RoutineJob(gemm.Gemv, dtype, "T", a[1], a[0])}
			if dtype.Complex() {
				jobs = append(jobs, testenv.RoutineJob(gemm.Gemv, dtype, "C", a[1], a[0]))
			}
			for _, j := range jobs {
				add(j)
				add(gemm.Job{Problem: withIncX(j.Problem, 2)})
			}
		}
	}
	return all
}

func TestNetlibTestersOnOtherRoutines(t *testing.T) {
	dir := netlibTesters(t)
	for _, tc := range []struct {
		function, level string
		types           []gemm.DType
	}{
		{"syrk", "3", []gemm.DType{gemm.F32, gemm.F64}},
		{"gemv", "2", []gemm.DType{gemm.F32, gemm.F64}},
		{"gemv", "2", []gemm.DType{gemm.C32, gemm.C64}},
		{"gemm", "3", []gemm.DType{gemm.C32, gemm.C64}},
	} {
		problems := slices.Concat(testerProblems(tc.function, tc.types[0]), testerProblems(tc.function, tc.types[1]))
		library := build(t, shim.Table{}, problems...)
		for _, dtype := range tc.types {
			x := dtype.Letter()
			fortran, cblas := strings.ToUpper(x+tc.function)+" PASSED THE ", "cblas_"+x+tc.function+" PASSED THE "
			runTester(t, library, dir, "xblat"+tc.level+x, x+"blat"+tc.level+".in", len(problems)/2,
				fortran+"TESTS OF ERROR-EXITS", fortran+"COMPUTATIONAL TESTS")
			passes := []string{cblas + "TESTS OF ERROR-EXITS", cblas + "COLUMN-MAJOR", cblas + "ROW-MAJOR"}
			if tc.level == "2" && dtype.Complex() { // These testers do not name the order.
				passes = []string{passes[0], "CALLS) " + cblas + "COMPUTATIONAL TESTS"}
			}
			runTester(t, library, dir, "x"+x+"cblat"+tc.level, x+"in"+tc.level, len(problems)/2, passes...)
		}
	}
}
