package workload

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"gemmtune/internal/base/fault"
	"gemmtune/internal/gemm"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line overrides it
	os.Exit(m.Run())
}

var anyJob = rapid.Custom(func(t *rapid.T) gemm.Job {
	types := rapid.SampledFrom([][4]gemm.DType{
		{gemm.F32, gemm.F32, gemm.F32, gemm.F32}, {gemm.F64, gemm.F64, gemm.F64, gemm.F64}, {gemm.C32, gemm.C32, gemm.C32, gemm.C32},
		{gemm.F16, gemm.F16, gemm.F16, gemm.F16}, {gemm.BF16, gemm.BF16, gemm.F32, gemm.F32}, {gemm.I8, gemm.I8, gemm.I32, gemm.I32},
		{gemm.F8, gemm.BF8, gemm.F16, gemm.F32},
	}).Draw(t, "types")
	op := func() gemm.Op { return rapid.SampledFrom([]gemm.Op{"N", "T", "C"}).Draw(t, "op") }
	from := func(least int64) int64 { return rapid.Int64Range(least, 5000).Draw(t, "number") }
	scalar := func() gemm.Scalar { return rapid.SampledFrom([]gemm.Scalar{1, -1, 1e-7, 2.5e30}).Draw(t, "scalar") }
	j := gemm.Job{Alpha: scalar(), Beta: scalar() - 1, Calls: from(1), Problem: gemm.Problem{
		Kind: gemm.Kind{AType: types[0], BType: types[1], CType: types[2], ComputeType: types[3], TransA: op(), TransB: op(),
			Pointers: rapid.Bool().Draw(t, "pointers")},
		M: from(1), N: from(1), K: from(1), Batch: from(1), LDA: from(0), LDB: from(0), LDC: from(0), LDD: from(0),
		StrideA: from(-1), StrideB: from(-1), StrideC: from(-1), StrideD: from(-1)}}
	if j.AType.Complex() {
		j.AlphaImag, j.BetaImag = scalar(), scalar()-1
	} else if j.AType == gemm.F32 && rapid.Bool().Draw(t, "xf32") {
		j.MathMode = gemm.MathXF32
	}
	if j.AType == gemm.F16 {
		j.Flags = rapid.SampledFrom([]gemm.Flags{0, 2, 4, 20}).Draw(t, "flags")
	}
	j.Atomics = rapid.SampledFrom([]gemm.Atomics{"", gemm.AtomicsAllowed, gemm.AtomicsNotAllowed}).Draw(t, "atomics")
	j.Callers = gemm.ViaRocBLAS
	j.BetaClass = gemm.ClassOf(j.Beta, j.BetaImag)
	j.Problem = j.Normal()
	return j
})

func TestBenchYAMLReadsBackInAnyStyle(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		jobs := gemm.Sum(rapid.SliceOfN(anyJob, 1, 5).Draw(rt, "jobs"))
		flow := BenchYAML(jobs, "hpl")
		var entries []map[string]any
		if err := yaml.Unmarshal(flow, &entries); err != nil || entries[0]["initialization"] != map[bool]string{false: "hpl", true: "rand_int"}[jobs[0].AType == gemm.I8] {
			rt.Fatalf("%s: %v", flow, err)
		}
		block, _ := yaml.Marshal(entries)
		for _, text := range []string{string(flow), string(block), strings.ReplaceAll(string(flow), ", l", ",\n  l")} {
			if w := readText(t, text); !slices.Equal(w.Problems, jobs) || len(w.Skipped) > 0 {
				rt.Fatalf("%s\ngot %+v\nwant %+v", text, w, jobs)
			}
		}
	})
}

func TestScrapsNeverHarmAWholeLine(t *testing.T) {
	scrap := rapid.Custom(func(t *rapid.T) string {
		text := rapid.SampledFrom([]string{logged(64), profiled(64, 2), "\n- M: 4\n  rocblas_function: x\n", "\r\n\x1b[0m#'\"{}\\\n",
			"rocblas_internal,rocblas_sgemm,N,N,1,1,1,1", "${bench} -f gemm -n -f", "\n- {\n}\n-\n"}).Draw(t, "text")
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		return text[from:rapid.IntRange(from, len(text)).Draw(t, "to")] + rapid.SampledFrom([]string{"", " ", "\n"}).Draw(t, "gap")
	})
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOf(scrap).Draw(rt, "scraps"), "") + "\n\n" + logged(7777)
		w, err := Read(t.Context(), logFile(t, text), gemm.Filter{})
		if fault.ExitStatus(err) == fault.ExitInput && strings.Contains(err.Error(), "limit") {
			return
		}
		if err != nil || !strings.Contains(digest(w), "7777*1") {
			rt.Fatalf("%q: got %q, %v", text, digest(w), err)
		}
	})
}
