package workload

import (
	"strings"
	"testing"
)

func TestBenchSpellings(t *testing.T) {
	for flags, want := range map[string]string{
		"-f gemm":                       "sgemm_nn 4x3x2 ld 4 2 4 4 stride 0 0 0 0 beta 0",
		"--function GEMM --precision D": "dgemm_nn 4x3x2 ld 4 2 4 4 stride 0 0 0 0 beta 0",
		"--api 1 -f gemm --transposeA C --lda 1 --ldc 9 --ldd 7 --beta 1":              "sgemm_tn 4x3x2 ld 2 2 9 9 stride 0 0 0 0 beta 1",
		"-f gemm -r z --transposeB c --beta 1 --betai -2":                              "zgemm_nc 4x3x2 ld 4 3 4 4 stride 0 0 0 0 beta other",
		"-f gemm --batch_count 5 --alpha -nan --beta nan":                              "sgemm_nn 4x3x2 ld 4 2 4 4 stride 0 0 0 0 beta other",
		"-f gemm_batched -r h --batch 5":                                               "hgemm_nn_gb 4x3x2 batch 5 ld 4 2 4 4 stride 8 6 12 12 beta 0",
		"-f gemm_strided_batched --bsa 0 --bsc 20 --batch 5":                           "sgemm_nn 4x3x2 batch 5 ld 4 2 4 4 stride 0 6 20 20 beta 0",
		"-f gemm_ex -r bf16_r --compute_type s --ldd 8":                                "bbs_gemm_nn 4x3x2 ld 4 2 4 8 stride 0 0 0 0 beta 0",
		"-f gemm_ex -r i8_r --c_type i_r32 --compute_type i_r32":                       "i8ii_gemm_nn 4x3x2 ld 4 2 4 4 stride 0 0 0 0 beta 0",
		"-f gemm_ex3 --a_type f8_r --b_type bf8_r --composite_compute_type f8_bf8_f32": "f8b8ss_gemm_nn 4x3x2 ld 4 2 4 4 stride 0 0 0 0 beta 0",
		`-f "gemm" --lda=6 --transposeB 'T' --outofplace --math_mode 1`:                "sgemm_nt_xf32 4x3x2 ld 6 3 4 4 stride 0 0 0 0 beta 0",
	} {
		w := readText(t, "./rocblas-bench "+flags+" -m 4 -n 3 -k 2\n")
		if len(w.Problems) != 1 || strings.TrimSpace(w.Problems[0].ID()) != want {
			t.Errorf("%s: got %+v, want %s", flags, w, want)
		}
	}
}

func TestOnlyBetaClassTellsScalarsApart(t *testing.T) {
	var text string
	for _, scalars := range []string{"3 --beta 0.5", "4 --beta 7", "3 --beta 0", "3 --beta 1", "5 --beta 1.0", "3 --beta -1"} {
		text += "./rocblas-bench -f gemm --alpha " + scalars + " -m 4 -n 3 -k 2\n"
	}
	if w := readText(t, text); digest(w) != "4*1 4*2 4*3" || w.Problems[0].Alpha != 3 || w.Problems[0].Beta != 0.5 {
		t.Errorf("got %#v", w.Problems)
	}
}

func TestReasons(t *testing.T) {
	const sized = "./rocblas-bench -m 4 -n 3 -k 2 "
	for text, want := range map[string]string{
		sized + "-f gemmt":                                   "gemmt is not a GEMM",
		sized:                                                "no function",
		sized + "-f gemm -r u8_r":                            `precision is "u8_r"`,
		sized + "-f gemm --lda 1,024":                        "not a whole number",
		sized + "-f gemm --alpha 0,5":                        "not a number",
		sized + "-f gemm --transposeA X":                     "not N, T or C",
		sized + "-f gemm -m 5":                               "given twice",
		sized + "-f gemm --ldb":                              "ldb has no value",
		sized + "-f gemm --call_count 0":                     "call count",
		sized + "-f gemm --lda '4":                           "quote",
		sized + "-f gemm_batched --batch 0":                  "batch_count is 0",
		sized + "-f gemm_ex --d_type h":                      "d_type differs",
		sized + "-f gemm_strided_batched --batch 2 --bsa -1": "stride_a is negative",
		"./rocblas-bench -f gemm -m 4 -n 3":                  "no size k",
		"./rocblas-bench -f gemm -m -4 -n 3 -k 2":            "m is negative",
		"${bench} -f gemm -m ${i} -n 3 -k 2":                 `m is "${i}"`,
		"- {rocblas_function: rocblas_strsm, M: 4}":          "strsm is not a GEMM",
		"- {rocblas_function: rocblas_sgemm, M: [4, 8]}":     "M is a list",
		"- *id001": "alias",
		"rocblas_sgemm,N,N,4,3,2,1,0x1,4,0x2,2,0,0x3":                                             "cut off",
		"hipblaslt-bench -m 4 -n 3 -k 2 --activation_type swish":                                  "swish",
		"hipblaslt-bench -m 4 -n 3 -k 2 -r f32_r --compute_type f32_bf16_r":                       "f32_bf16_r",
		"- { function: matmul, M: 4, N: 3, K: 2, grouped_gemm: true }":                            "grouped_gemm",
		"[t][cublasLt][7][Trace][cublasLtMatmul] A=0X1":                                           "cut off",
		"[t][cublasLt][7][Trace][cublasLtMatmul] Adesc=[order=ORDER_COL32] computeDesc=[] beta=0": "COL32",
		"I! cuBLAS (v12) function cublasStatus_t cublasGemmEx(int)":                               "cut off",
		"I! cuBLAS (v12) function cublasStatus_t cublasSgemv_v2(int)":                             "not a GEMM",
		"MKL_VERBOSE SGEMM(T,N,4,3,2,0x1,0x2,2,0x3,2,0x4,0x5,4":                                   "cut off",
		"MKL_VERBOSE DTRSM(L,U,N,N,4,3,0x1,0x2,4,0x3,4) 1us":                                      "dtrsm is not a GEMM",
		"MKL_VERBOSE SGEMM_BATCH(0x1,0x2) 1us":                                                    "cut off",
		"GemmTunableOp_float_NT,nt_4_3_2_ld_4":                                                    "cut off",
	} {
		if w := readText(t, text+"\n"); digest(w) != "!1" || !strings.Contains(w.Skipped[0].Reason, want) {
			t.Errorf("%s: got %+v, want a reason with %q", text, w, want)
		}
	}
}

func TestPrefixes(t *testing.T) {
	for prefix, calls := range map[string]string{
		"     48 ": "48", "3 ": "3", "48\t": "48", "12345678 ": "12345678", "     48 [rank0]: ": "48", "      2 3: ": "2",
		"      2      24 ": "48", "[rank1]:      48 ": "48", "      5 2026-01-02 10:00:00 ": "5",
		"99999999999999999999 ": "9223372036854775807",
		"3: ":                   "1", "  12: ": "1", "[1,0]<stderr>:": "1", "[0] ": "1", "[default0]:": "1", "     7\t": "1",
		"1767225600 ": "1", "1767225600.25 ": "1", "25 Dec 2026 10:00:00 ": "1", "20260102 10:00:00 host ": "1",
		"worker #3: ": "1", "root@box:/# ": "1", "epoch 3 loss 0.5": "1", "\x00\x00\x00": "1", "10%\r20%\r": "1",
	} {
		for _, record := range []string{logged(64), profiled(64, 1)} {
			if got := digest(readText(t, prefix+record+"\n")); got != "64*"+calls {
				t.Errorf("%q: got %q, want %s calls", prefix+record, got, calls)
			}
		}
	}
}

func TestShellScripts(t *testing.T) {
	const typed = "./rocblas-bench -f gemm -m 8 -n 8 -k 8"
	checkTexts(t, []textCase{
		{"comments", lines("# "+typed, "  #"+typed, "      3 # "+typed, typed+" # "+logged(4)), "8*1"},
		{"iterations count", lines(typed+" -i 20", typed+" --iters 0", "      2 "+typed+" -i 5"), "8*31"},
		{"call_count wins", lines(typed + " --call_count 7 -i 100"), "8*7"},
		{"continued", lines("./rocblas-bench \\", "\t-f gemm -m 8 \\ ", "  -n 8 -k 8", "./rocblas-bench -f trsm"), "8*1 !4"},
		{"continued into nothing", typed + " \\\n", "!1"},
		{"variables", lines("if [ ! -f ${bench} ]; then", "${bench} -f gemm -m 8 -n 8 -k 8 ${more}", `"$B" -f gemm -m 8 -n 8 -k 8`), "8*2"},
		{"quoted path", lines(`"/my tools/rocblas-bench" -f gemm -m 8 -n 8 -k 8`), "8*1"},
		{"operators", lines(typed+" 2>&1 | grep -m 1 x", typed+"; "+typed+" && true"), "8*3"},
		{"tabs", lines(strings.ReplaceAll(typed, " ", "\t")), "8*1"},
		{"in a JSON string", lines(`{"log":"` + typed + `\n","stream":"stderr"}`), "8*1"},
		{"not calls", lines("bench=./rocblas-bench", "./rocblas-bench --yaml x.yaml", "rm -f gemm", "rocblas-bench INFO: lda < min"), ""},
	})
}

func TestDamagedLines(t *testing.T) {
	batch := "./rocblas-bench -f gemm_batched -r f32_r --transposeA N --transposeB N -m 8 -n 8 -k 8 --alpha 1 --lda 8 --ldb 8 --beta 0 --ldc 8 --batch_count 96"
	own := "./rocblas-bench -f gemm -m 8 -n 8 -k 384 --lda 128 --beta 1"
	head, tail, _ := strings.Cut(logged(128), "8 -n")
	checkTexts(t, []textCase{
		{"whole without a line break", lines(logged(64)) + logged(128), "128*1 64*1"},
		{"typed without a line break", "./rocblas-bench -f gemm -r s --transposeA N --transposeB N -m 8 -n 8 -k 8", "8*1"},
		{"typed after logged lines", lines(logged(64)) + "./rocblas-bench -f gemm -m 8 -n 8 -k 8", "64*1 8*1"},
		{"cut in the batch count", lines(batch+" --atomics_not_allowed") + batch[:len(batch)-1], "8*1 !2"},
		{"cut in a file with its own order", lines(own, own, own) + "./rocblas-bench -f gemm -m 8 -n 8 -k 38", "8*3 !4"},
		{"two writers", lines(head+logged(64), "8 -n"+tail), "64*1 !1 !2"},
		{"whole lines joined", lines(logged(8) + logged(64) + profiled(16, 3)), "16*3 64*1 8*1"},
		{"counted files joined", lines("      2 " + logged(8) + "     48 " + logged(64)), "64*48 8*2"},
		{"a profile entry torn", lines(profiled(8, 3)[:100] + profiled(16, 3)), "16*3 !1"},
		{"output in mid-line", lines(strings.Split(logged(64), "4 --ldb")[0] + " Epoch 1"), "!1"},
	})
}

func TestEveryCutOfTheLastLine(t *testing.T) {
	for _, last := range []string{logged(128), profiled(128, 25)} {
		for n := range len(last) {
			if got := digest(readText(t, lines(logged(64))+last[:n])); got != "64*1" && got != "64*1 !2" {
				t.Errorf("%q: got %q", last[:n], got)
			}
		}
	}
}
