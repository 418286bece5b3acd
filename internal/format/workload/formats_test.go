package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gemmtune/internal/gemm"
)

// sample is one job in the words of each format.
type sample struct {
	gemm.Job
	cuda, torch, compute string
}

// anySample is what every format can say: a strided batch with beta 0.
var anySample = rapid.Custom(func(t *rapid.T) sample {
	s := rapid.SampledFrom([]sample{
		{gemm.Job{Problem: gemm.Problem{Kind: gemm.Kind{AType: gemm.F32, ComputeType: gemm.F32}}}, "R_32F", "float", "32F"},
		{gemm.Job{Problem: gemm.Problem{Kind: gemm.Kind{AType: gemm.F64, ComputeType: gemm.F64}}}, "R_64F", "double", "64F"},
		{gemm.Job{Problem: gemm.Problem{Kind: gemm.Kind{AType: gemm.BF16, ComputeType: gemm.F32}}}, "R_16BF", "BFloat16", "32F"},
		{gemm.Job{Problem: gemm.Problem{Kind: gemm.Kind{AType: gemm.C32, ComputeType: gemm.C32}}}, "C_32F", "c10::complex<float>", "32F"},
	}).Draw(t, "type")
	other := anyJob.Draw(t, "job")
	s.BType, s.CType, s.TransA, s.TransB = s.AType, s.AType, other.TransA, other.TransB
	s.M, s.N, s.K, s.Batch = other.M, other.N, other.K, other.Batch
	s.Problem = s.Packed()
	s.LDA, s.LDB, s.LDC, s.LDD = s.LDA+other.LDA%3, s.LDB+other.LDB%3, s.LDC+other.LDC%3, 0
	s.StrideA, s.StrideB, s.StrideC, s.StrideD = gemm.Omitted, gemm.Omitted, gemm.Omitted, gemm.Omitted
	s.Problem, s.Alpha, s.Calls = s.Normal(), 1, 1
	s.BetaClass = gemm.BetaZero
	return s
})

// fill replaces {m} and its kin.
func (s sample) fill(text string) string {
	descriptor := func(x gemm.Matrix) string {
		return fmt.Sprintf("[type=%s rows=%d cols=%d ld=%d batchCount=%d stridedBatchOffset=%d]", s.cuda, x.Rows, x.Cols, x.LD, x.Batch, x.Stride)
	}
	pairs := []string{"{t}", string(s.AType), "{c}", string(s.ComputeType), "{ta}", string(s.TransA), "{tb}", string(s.TransB),
		"{cuda}", s.cuda, "{torch}", s.torch, "{compute}", s.compute, "{A}", descriptor(s.A()), "{B}", descriptor(s.B()), "{C}", descriptor(s.C()),
		"{ops}", strings.ToLower(string(s.TransA + s.TransB)), "{X}", strings.ToUpper(s.AType.Letter())}
	for name, n := range map[string]int64{"m": s.M, "n": s.N, "k": s.K, "b": s.Batch, "lda": s.LDA, "ldb": s.LDB, "ldc": s.LDC,
		"sa": s.StrideA, "sb": s.StrideB, "sc": s.StrideC} {
		pairs = append(pairs, "{"+name+"}", fmt.Sprint(n))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func cuBLASLines(function string, arguments ...string) string {
	text := "I! cuBLAS (v13.1.0) function cublasStatus_t " + function + "(cublasHandle_t) called:\n"
	for _, pair := range arguments {
		text += "i!  " + strings.Replace(pair, "=", ": type=int; val=", 1) + "\n"
	}
	return text + "i! Time: now\ni!Process=1; Thread=2; MathMode=CUBLAS_DEFAULT_MATH\ni! COMPILED WITH: gcc"
}

var templates = map[string]string{
	"trace": "rocblas_gemm_strided_batched_ex,{ta},{tb},{m},{n},{k},(1,0),0x1,{t},{lda},{sa},0x2,{t},{ldb},{sb},0,0x3,{t},{ldc},{sc}," +
		"0x3,{t},{ldc},{sc},{b},{c},0,0,none,atomics_allowed",
	"hipblaslt-bench": "hipblaslt-bench --api_method c -m {m} -n {n} -k {k} --lda {lda} --ldb {ldb} --ldc {ldc} --ldd {ldc}  --stride_a {sa} " +
		"--stride_b {sb} --stride_c {sc} --stride_d {sc}  --alpha 1.000000 --beta 0.000000 --transA {ta} --transB {tb} --batch_count {b} " +
		"--any_stride --a_type {t} --b_type {t} --c_type {t} --d_type {t} --compute_type {c} --solution_index -1 --activation_type none --iters 0",
	"hipBLASLt profile": "- { function: matmul, M: {m}, N: {n}, K: {k}, lda: {lda}, ldb: {ldb}, ldc: {ldc}, transA: {ta}, transB: {tb}, " +
		"batch_count: {b}, a_type: {t}, compute_type: c_{c}, bias_vector: false, call_count: 1 }",
	"cuBLASLt": "[2026-01-02 03:04:05][cublasLt][7][Trace][cublasLtTSTMatmul] A=0X1 Adesc={A} B=0X2 Bdesc={B} C=0X3 Cdesc={C} D=0X3 Ddesc={C} " +
		"computeDesc=[computeType=COMPUTE_{compute} transa=OP_{ta} transb=OP_{tb}] algo=[algoId=66] beta=0 outOfPlace=0",
	"cuBLAS": cuBLASLines("cublasGemmStridedBatchedEx", "transa=CUBLAS_OP_{ta}(1)", "transb=CUBLAS_OP_{tb}(0)", "m={m}", "n={n}", "k={k}",
		"alpha=POINTER (IN HEX:0x0x1)", "Atype=CUDA_{cuda}(0)", "lda={lda}", "strideA={sa}", "Btype=CUDA_{cuda}(0)", "ldb={ldb}", "strideB={sb}",
		"Ctype=CUDA_{cuda}(0)", "ldc={ldc}", "strideC={sc}", "batchCount={b}", "computeType=CUBLAS_COMPUTE_{compute}(68)"),
	"MKL":       "MKL_VERBOSE {X}GEMM_BATCH_STRIDED({ta},{tb},{m},{n},{k},0x1,0x2,{lda},{sa},0x3,{ldb},{sb},0x4,0x5,{ldc},{sc},{b}) 1.5us NThr:2",
	"TunableOp": "GemmStridedBatchedTunableOp_{torch}_{ta}{tb},{ops}_{m}_{n}_{k}_B_{b}_ld_{lda}_{ldb}_{ldc},Default,0.1,- { function: matmul, M: 1, N: 1, K: 1 }",
	"sheet":     "Layer;M;N;K;Batch size;Data type;Trans A;Trans B;LDA;LDB;LDC\nfc;{m};{n};{k};{b};{torch};{ta};{tb};{lda};{ldb};{ldc}",
}

func TestEveryFormatReadsBack(t *testing.T) {
	for name, template := range templates {
		t.Run(name, func(t *testing.T) {
			rapid.Check(t, func(rt *rapid.T) {
				var jobs []gemm.Job
				var text strings.Builder
				prefix := rapid.SampledFrom([]string{"", "[rank0]: ", "3: "}).Draw(rt, "prefix")
				end := rapid.SampledFrom([]string{"\n", "\r\n", "\n\nloss: 0.5!\n"}).Draw(rt, "end")
				for _, s := range rapid.SliceOfN(anySample, 1, 4).Draw(rt, "samples") {
					if name == "MKL" && s.AType == gemm.BF16 {
						continue
					}
					switch name {
					case "trace":
						s.Callers, s.Atomics = gemm.ViaRocBLAS, gemm.AtomicsAllowed
					case "hipblaslt-bench", "hipBLASLt profile":
						s.Callers = gemm.ViaHipBLASLt
					case "MKL":
						s.Routine = gemm.GemmBatchStrided
					}
					jobs = append(jobs, s.Job)
					for line := range strings.SplitSeq(s.fill(template), "\n") {
						text.WriteString(prefix + line + end)
					}
				}
				if w := readText(t, text.String()); !slices.Equal(w.Problems, gemm.Sum(jobs)) || len(w.Skipped) > 0 {
					rt.Fatalf("%s\ngot %#v\nwant %#v", &text, w, jobs)
				}
			})
		})
	}
}

func TestACutRecordIsNeverAnotherSize(t *testing.T) {
	for name, template := range templates {
		if name == "sheet" || name == "TunableOp" { // Both may end after any number.
			continue
		}
		rapid.Check(t, func(rt *rapid.T) {
			s := anySample.Draw(rt, "sample")
			text := s.fill(template)
			text = text[:rapid.IntRange(0, len(text)).Draw(rt, "cut")]
			for _, j := range readText(t, text).Problems {
				if j.M != s.M || j.N != s.N || j.K != s.K || j.Batch != s.Batch {
					rt.Fatalf("%s\ngave %s", text, j)
				}
			}
		})
	}
}

func TestBenchLineReadsBack(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		j := anyJob.Draw(rt, "job")
		j.Epilogue = rapid.SampledFrom(gemm.Epilogues()).Draw(rt, "epilogue").Name
		j.Scales = rapid.SampledFrom([]string{"", "ab", "bcd"}).Draw(rt, "scales")
		j.Callers = rapid.SampledFrom([]gemm.Callers{gemm.ViaRocBLAS, gemm.ViaHipBLASLt}).Draw(rt, "callers")
		if j.Epilogue == gemm.EpilogueBias && j.CType != gemm.F32 {
			j.BiasType = gemm.F32
		}
		if w := readText(t, BenchLine(j)+"\n"); !slices.Equal(w.Problems, []gemm.Job{j}) {
			rt.Fatalf("%s\ngot %#v\nwant %#v", BenchLine(j), w, j)
		}
	})
}

func TestParticulars(t *testing.T) {
	const lt = "[t][cublasLt][7][Trace][cublasLtMatmul] Adesc=[type=R_32F rows=4 cols=2 ld=5 ORDER] Bdesc=[type=R_32F rows=2 cols=3 ld=6 ORDER] " +
		"Cdesc=[type=R_32F rows=4 cols=3 ld=7 ORDER] computeDesc=[computeType=COMPUTE_32F] beta=1"
	sgemm := func(m string) string {
		return cuBLASLines("cublasSgemm_v2", "transa=CUBLAS_OP_N(0)", "transb=CUBLAS_OP_N(0)", "m="+m, "n=3", "k=2", "lda=9", "ldb=2", "ldc=9")
	}
	var ranks string
	for i, line := range strings.Split(sgemm("4"), "\n") {
		ranks += "[0] " + line + "\n[1] " + strings.Split(sgemm("5"), "\n")[i] + "\n"
	}
	for _, tc := range []struct{ name, text, want string }{
		{"row order", strings.ReplaceAll(lt, "ORDER", "order=ORDER_ROW"), "sgemm_nn 3x4x2 ld 6 5 7 7 stride 0 0 0 0 beta 1 *1"},
		{"one operand in row order", strings.Replace(lt, "ORDER", "order=ORDER_ROW", 1), "sgemm_tn 4x3x2 ld 5 6 7 7 stride 0 0 0 0 beta 1 *1"},
		{"TF32 and a bias", strings.Replace(lt, "32F]", "32F_FAST_TF32 epilogue=EPILOGUE_BIAS]", 1), "sgemm_nn_xf32 4x3x2 ld 5 6 7 7 stride 0 0 0 0 beta 1 bias*1"},
		{"TF32 by the handle", strings.Replace(sgemm("4"), "DEFAULT_MATH", "TF32_TENSOR_OP_MATH", 1), "sgemm_nn_xf32 4x3x2 ld 9 2 9 9 stride 0 0 0 0 beta 0 *1"},
		{"ranks that take turns", ranks, "sgemm_nn 5x3x2 ld 9 2 9 9 stride 0 0 0 0 beta 0 *1 sgemm_nn 4x3x2 ld 9 2 9 9 stride 0 0 0 0 beta 0 *1"},
		{"complex scalars", "rocblas_zgemm,C,N,4,3,2,(1,0),0x1,2,0x2,2,(0,1),0x3,4,atomics_allowed", "zgemm_cn 4x3x2 ld 2 2 4 4 stride 0 0 0 0 beta other *1"},
		{"hipBLASLt's defaults", "hipblaslt-bench -m 4 -n 3 -k 2 --bias_vector -i 7", "hhs_gemm_nn 4x3x2 ld 4 2 4 4 stride 0 0 0 0 beta 0 bias*7"},
		{"MKL in lower case", "MKL_VERBOSE oneMKL 2024.0 Product\nMKL_VERBOSE DGEMM_64(t,n,4,3,2,0x1,0x2,2,0x3,2,0x4,0x5,4) 1us", "dgemm_tn 4x3x2 ld 2 2 4 4 stride 0 0 0 0 beta 0 *1"},
		{"an old TunableOp row", "Validator,PT_VERSION,2.2\nGemmAndBiasTunableOp_tf32_TN,tn_4_3_2,17,0.1", "sgemm_tn_xf32 4x3x2 ld 2 2 4 4 stride 0 0 0 0 beta 0 bias*1"},
		{"a scaled row", "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2fnuz_Half_TN,tn_4_3_2_ld_2_2_4_rw_0_bias_None", "f8b8hs_gemm_tn 4x3x2 ld 2 2 4 4 stride 0 0 0 0 beta 0  scales=ab*1"},
	} {
		w := readText(t, tc.text+"\n")
		var got []string
		for _, j := range w.Problems {
			got = append(got, fmt.Sprintf("%s*%d", j.ID(), j.Calls))
		}
		if strings.Join(got, " ") != tc.want || len(w.Skipped) > 0 {
			t.Errorf("%s: got %q, skipped %v; want %q", tc.name, got, w.Skipped, tc.want)
		}
	}
}

func TestSheets(t *testing.T) {
	for _, tc := range []textCase{
		{"a title, blank rows and a total", "Shapes,,,\n\nK,N,M,calls\n,,,\n2,3,4,5\nTotal,,,5", "4*5"},
		{"a total of every column", lines("layer,m,n,k", "fc,４,3,2", "Total,4,3,2"), "4*1"},
		{"thousands", lines("m,n,k,count", `"1,024",3,2,"2,000"`, "8.0,3,2,1 000"), "1024*2000 8*1000"},
		{"a decimal comma", lines("sep=;", "m;n;k;beta", "1.024;3;2;0,5"), "1024*1"},
		{"decimals or thousands", lines("m;n;k", "1.000;3;2"), "!2"},
		{"thousands with no quotes", lines("m,n,k", "1,024,3,2"), "!2"},
		{"a rounded number", lines("m,n,k", "1.02E+03,3,2"), "!2"},
		{"a missing size", lines("m,n,k", "4,,2"), "!2"},
		{"a note over two lines", lines("note,m,n,k", `"first`, `second",4,3,2`, `5" wide,8,3,2`), "4*1 8*1"},
		{"blanks and remarks", lines("# M  N  K", "4  3  2", "M (rows)\tN\tK", "8\t3\t2"), "4*1 8*1"},
		{"an error in the first cell", lines("m,n,k", "#REF!,3,2", "# 4,3,2"), "!2"},
		{"no header", lines("4,3,2"), "!1"},
		{"a column twice", lines("m,n,k,M", "4,3,2,8"), "!2"},
	} {
		w, _ := Read(t.Context(), folder(t, map[string]string{"sizes.csv": tc.text}), gemm.Filter{})
		if digest(w) != tc.want {
			t.Errorf("%s: got %q, want %q; skipped %v", tc.name, digest(w), tc.want, w.Skipped)
		}
	}
	checkTexts(t, []textCase{
		{"a table that the program printed", lines("M,N,K,us", "4,3,2,9", logged(8), "M,N,K,us", "8,32,16,9"), "8*1"},
		{"a sentence", lines("sizes are given as m n k in the next line", "1 2 3 4 5 6 7 8"), ""},
	})
}

func TestNVIDIALogsOfOneRunAgree(t *testing.T) {
	lt, err := Read(t.Context(), sharedFiles(t, "data/nvidia/cublaslt_level2.log")[0], gemm.Filter{})
	if err != nil || len(lt.Problems) != 35 {
		t.Fatalf("%d problems, %v", len(lt.Problems), err)
	}
	for name, want := range map[string]int{"cublaslt_level5.log": 35, "cublas_loginfo.log": 27, "tunableop_results.csv": 35, "tunableop_untuned.csv": 35} {
		w, err := Read(t.Context(), sharedFiles(t, "data/nvidia/"+name)[0], gemm.Filter{})
		if err != nil || len(w.Problems) != want || len(w.Skipped) > 0 {
			t.Errorf("%s: %d problems, skipped %v, %v", name, len(w.Problems), w.Skipped, err)
		}
		for _, j := range w.Problems {
			if !slices.ContainsFunc(lt.Problems, func(other gemm.Job) bool { return other.Packed() == j.Packed() && other.Calls == j.Calls }) {
				t.Errorf("%s: %s is not in the cuBLASLt log", name, j.ID())
			}
		}
	}
}
