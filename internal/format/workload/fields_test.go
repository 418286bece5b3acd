package workload

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gemmtune/internal/gemm"
	"gemmtune/internal/testenv"
)

const (
	halfEx = "./rocblas-bench -f gemm_ex --transposeA N --transposeB N -m 8 -n 4 -k 2 --alpha 1 --a_type f16_r --lda 8 --b_type f16_r --ldb 2 " +
		"--beta 0 --c_type f16_r --ldc 8 --d_type f16_r --ldd 8 --compute_type f32_r"
	halfProfile = `- { rocblas_function: "rocblas_gemm_ex", a_type: f16_r, b_type: f16_r, c_type: f16_r, compute_type: f32_r, M: 8, N: 4, K: 2, `
	halfTrace   = "rocblas_gemm_ex,N,N,8,4,2,1,0x1,f16_r,8,0x2,f16_r,2,0,0x3,f16_r,8,0x3,f16_r,8,f32_r,"
	ltLogged    = "hipblaslt-bench --api_method c -m 8 -n 4 -k 2 --lda 8 --ldb 2 --ldc 8 --ldd 8  --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0  " +
		"--alpha 1.000000 --beta 0.000000 --transA N --transB N --batch_count 1 --scaleA 0 --scaleB 0  --a_type bf16_r --b_type bf16_r " +
		"--c_type bf16_r --d_type bf16_r --scale_type f32_r --bias_type f32_r   --compute_type f32_r --algo_method index --solution_index 7 " +
		"--activation_type none --any_stride --rotating 0 --cold_iters 2 --iters 9"
	ltTyped     = "hipblaslt-bench -m 8 -n 4 -k 2 "
	tunableRow  = "GemmTunableOp_float_NN,nn_8_4_2_ld_8_2_8,Default,0.1,"
	aiterHeader = "M,N,K,bias,dtype,outdtype,scaleAB,bpreshuffle\n"
	ltCSVHeader = "[0]:transA,transB,grouped_gemm,batch_count,m,n,k,a_type,compute_type,scaleA,amaxD,activation_type,bias_vector,bias_type,us\n"
)

func ltLine(attributes string) string {
	return "[t][cublasLt][7][Trace][cublasLtMatmul] Adesc=[type=R_16F rows=8 cols=2 ld=8] Bdesc=[type=R_16F rows=2 cols=4 ld=2] " +
		"Ddesc=[type=R_16F rows=8 cols=4 ld=8] computeDesc=[computeType=COMPUTE_32F " + attributes + "] beta=0 stream=0X0"
}

// describe gives what a log's problems have beyond the defaults.
func describe(w Workload) string {
	var all []string
	for _, j := range w.Problems {
		beta := ""
		if j.BetaClass != gemm.BetaZero {
			beta = "beta=" + string(j.BetaClass)
		}
		all = append(all, fmt.Sprint(j.Problem, " ", beta, " ", j.Epilogue, " ", j.Words(), " ", j.Atomics, " *", j.Calls))
	}
	return strings.Join(strings.Fields(strings.Join(all, " ")), " ")
}

func TestFieldsAreHonoured(t *testing.T) {
	for text, want := range map[string]string{
		halfEx + " --algo 0 --solution_index 0 --flags 4\n" + halfEx + " --flags 0": "hhs_gemm_nn 8x4x2 *1 hhs_gemm_nn 8x4x2 flags=4 *1",
		halfEx + " --atomics_allowed\n" + halfEx + " --atomics_not_allowed":         "hhs_gemm_nn 8x4x2 not_allowed *2",
		halfEx + " --algo 1 --solution_index 0":                                     "hhs_gemm_nn 8x4x2 *1",
		"rocblas-bench -f gemm_ex -m 8 -n 4 -k 2 --flags 7":                         "sgemm_nn 8x4x2 flags=2 *1",
		halfProfile + "flags: fp16_alt_impl, atomics_mode: atomics_allowed }":       "hhs_gemm_nn 8x4x2 flags=4 allowed *1",
		halfTrace + "0,0,fp16_alt_impl,atomics_not_allowed":                         "hhs_gemm_nn 8x4x2 flags=4 not_allowed *1",

		ltLogged + "\n      3 " + ltLogged: "bbs_gemm_nn 8x4x2 *4",
		ltLogged + " -i 5":                 "bbs_gemm_nn 8x4x2 *5",
		strings.Replace(ltLogged, "--compute_type f32_r", "--compute_type f32_bf16_r", 1):    "bbs_gemm_nn 8x4x2 *1",
		strings.Replace(ltLogged, "--activation_type none", "--bias_vector", 1):              "bbs_gemm_nn 8x4x2 bias bias_type=f32_r *1",
		ltTyped + "--iters 6 --bias_vector --bias_type --activation_type relu":               "hhs_gemm_nn 8x4x2 relu_bias *6",
		ltTyped + "--a_type f8_r --b_type f8_r --scaleA --scaleB s --scaleD":                 "f8hs_gemm_nn 8x4x2 scales=abd *1",
		"- { function: matmul, M: 8, N: 4, K: 2, swizzleA: false, iters: 9, call_count: 2 }": "hhs_gemm_nn 8x4x2 *2",

		ltLine("epilogue=EPILOGUE_GELU_BIAS biasPointer=0x1 biasDataType=0 smCountTarget=8"): "hhs_gemm_nn 8x4x2 gelu_bias bias_type=f32_r *1",
		ltLine("aScalePointer=0x1 aScaleMode=SCALAR_32F dScalePointer=0x0"):                  "hhs_gemm_nn 8x4x2 scales=a *1",

		"MKL_VERBOSE SGEMM(N,N,8,4,2,0x1,(nil),8,(nil),2,0x4,0x5,8) 1us":                                           "sgemm_nn 8x4x2 *1",
		"MKL_VERBOSE GEMM_BF16BF16F32(N,T,8,4,2,0x1,0x2,8,0x3,4,0x4,0x5,8) 1us":                                    "bss_gemm_nt 8x4x2 *1",
		"MKL_VERBOSE DGEMM_BATCH(N,T,8,4,2,0x1,0x2,8,0x3,4,0x4,0x5,8,1,6) 1us":                                     "dgemm_batch_nt 8x4x2 batch 6 *1",
		"MKL_VERBOSE SGEMM_BATCH({N,T},{N,N},{8,3},{4,3},{2,3},0x1,0x2,{8,3},0x3,{2,3},0x4,0x5,{8,3},2,{6,2}) 1us": "sgemm_batch_nn 8x4x2 batch 6 *1 sgemm_batch_tn 3x3x3 batch 2 *1",

		tunableRow + "BLAS_PARAMS: - { function: matmul, beta: 0.5000, compute_type: xf32_r }":                           "sgemm_nn_xf32 8x4x2 beta=other *1",
		"GemmTunableOp_c10::complex<float>_NN,nn_8_4_2,0,0.1,- { beta: (1.0000, 2.0000), a_type: f32_r, c_type: f32_r }": "cgemm_nn 8x4x2 beta=other *1",
		"GemmStridedBatchedTunableOp_Half_NN,nn_8_4_2_B_3,0,0.1,- { a_type: f16_r, c_type: f32_r, d_type: f16_r }":       "hss_gemm_nn 8x4x2 batch 3 *1",
		"finding fastest for GemmTunableOp_float_NN(nn_8_4_2) out of 9 candidates":                                       "sgemm_nn 8x4x2 *1",
		"finding fastest for GemmTunableOp_float_NN(nn_8_4_2) out of 9\nid=0, GemmTunableOp_float_NN(nn_8_4_2) Default\n" +
			"GemmTunableOp_float_NN(nn_8_4_2) -> Default,0.1": "sgemm_nn 8x4x2 *1",

		aiterHeader + "4,8,2,True,torch.bfloat16,torch.float32,False,False":                                                           "bss_gemm_tn 8x4x2 bias *1",
		"m,n,k,dtype,out_dtype,activation\n8,4,2,bf16,float,ReLU":                                                                     "bss_gemm_nn 8x4x2 relu *1",
		"function,m,n,k\nforward,8,4,2":                                                                                               "sgemm_nn 8x4x2 *1",
		ltCSVHeader + "    T,N,0,1,8,4,2,f16_r,f32_r,0,0,gelu,1,non-supported type,9":                                                 "hhs_gemm_tn 8x4x2 gelu_bias *1",
		"transA,transB,M,N,batch_count,K,beta,input_type,output_type,compute_type,solution_index\nN,T,8,4,3,2,1,f16_r,f32_r,f32_r,-5": "hss_gemm_nt_gb 8x4x2 batch 3 beta=1 *1",
		"function,a_type,transA,M,N,K,beta,batch_count,rocblas-Gflops\ngemm_batched,f32_c,C,8,4,2,(0: 1),3,9":                         "cgemm_cn_gb 8x4x2 batch 3 beta=other *1",
	} {
		if w := readText(t, text+"\n"); describe(w) != want || len(w.Skipped) > 0 {
			t.Errorf("%s\ngot %q, skipped %v; want %q", text, describe(w), w.Skipped, want)
		}
	}
}

func TestWhatNoProblemStatesIsSkipped(t *testing.T) {
	for text, want := range map[string]string{
		halfEx + " --algo 1 --solution_index -12":         "pins solution_index -12",
		halfEx + " --flags 8":                             "only checks",
		halfEx + " --flags 64":                            "flags",
		halfProfile + "flags: invalid }":                  "several flags",
		halfProfile + "algo: 1, solution_index: 3 }":      "pins",
		halfTrace + "1,3,none,atomics_allowed":            "pins",
		halfTrace + "0":                                   "cut off",
		"rocblas-bench -f gemm_grouped_batched -m 8 -n 8": "grouped",

		ltTyped + "--scaleA 2":                                                      "each row or block",
		ltTyped + "--scaleB v":                                                      "each row or block",
		ltTyped + "--swizzleB":                                                      "swizzleB",
		ltTyped + "--amaxD":                                                         "amaxD",
		ltTyped + "--scaleAlpha_vector":                                             "vector of alphas",
		ltTyped + "--compute_input_typeA f8_r":                                      "rounded",
		ltTyped + "--compute_type f32_bf16_r":                                       "rounds the inputs",
		ltTyped + "--bias_vector --bias_source a":                                   "bias_source",
		ltTyped + "--bias_vector --bias_stride 8 --batch_count 2":                   "several biases",
		ltTyped + "--grouped_gemm -m 9":                                             "grouped",
		"- { function: matmul, M: 8, N: 4, K: 2, swizzleA: true, swizzleB: false }": "swizzleA",

		ltLine("bScalePointer=0x1 bScaleMode=OUTER_VEC_32F"):        "each row or block",
		ltLine("amaxDPointer=0x1"):                                  "amaxdpointer",
		ltLine("pointerMode=ALPHA_DEVICE_VECTOR_BETA_HOST"):         "pointermode",
		ltLine("epilogue=EPILOGUE_GELU_AUX"):                        "GELU_AUX",
		ltLine("") + " alphaVector=1":                               "vector of alphas",
		"[t][cusparseLt][7][Trace][cusparseLtMatmul] plan=0X1":      "form of GEMM",
		cuBLASLines("cublasXtSgemm", "m=8"):                         "form of GEMM",
		cuBLASLines("cublasSgemm_v2", "m=8", "n=4", "k=2", "ldc=8"): "lacks its transposeA",

		"MKL_VERBOSE SGEMM_COMPUTE(P,N,8,4,2,0x1,8,0x2,2,0x3,0x4,8) 1us":         "form of GEMM",
		"MKL_VERBOSE oneapi::mkl::blas::column_major::gemm<float>(0x1,N,N,8)":    "form of GEMM",
		"dnnl_verbose,exec,cpu,inner_product,gemm:jit,forward,,,mb8ic4oc2,0.1":   "oneDNN",
		"onednn_verbose,v1,17.5,primitive,exec,cpu,matmul,brg,undef,,,8x2:2x4,1": "oneDNN",
		"[NVBLAS] dgemm[gpu]: ta=N, tb=N, m=8, n=4, k=2":                         "NVBLAS",

		"ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_Half_TN,tn_8_4_2_ld_2_2_8_rw_1_bias_None": "each row",
		tunableRow + "BLAS_PARAMS: - { function: matmul, M: 8":                                     "cut off",
		tunableRow + "BLAS_PA":            "cut off",
		"GemmTunableOp_float_NN(nn_8_4_2": "cut off",

		aiterHeader + "4,8,2,False,torch.bfloat16,torch.bfloat16,False,True":     "bpreshuffle",
		aiterHeader + "4,8,2,False,torch.float8_e4m3fn,torch.float16,True,False": "scaleAB",
		aiterHeader + "4,8,2,False,torch.bfloat16":                               "cut off",
		"M,N,K,q_dtype_w\n4,8,2,torch.int8":                                      "q_dtype_w",
		"gfx,cu_num,M,N,K,kernelId\ngfx942,304,4,8,2,1":                          "does not state its types",
		ltCSVHeader + "T,N,1,1,8,4,2,f16_r,f32_r,0,0,none,0,f16_r,9":             "grouped",
		ltCSVHeader + "T,N,0,1,8,4,2,f8_r,f32_r,3,0,none,0,f16_r,9":              "each row or block",
		"    T,N,0,1,8,4,2,1,8":                                                  "no header",
		"m,n,k,order\n8,4,2,row-major":                                           "by columns",
	} {
		w := readText(t, text+"\n")
		if len(w.Problems) > 0 || len(w.Skipped) != 1 || !strings.Contains(w.Skipped[0].Reason, want) {
			t.Errorf("%s\ngot %q, skipped %v; want a reason with %q", text, describe(w), w.Skipped, want)
		}
	}
	checkTexts(t, []textCase{{"oneDNN's other lines", lines("onednn_verbose,info,cpu,runtime:OpenMP",
		"onednn_verbose,primitive,create:cache_miss,cpu,matmul,brg,undef", "onednn_verbose,exec,cpu,convolution,gemm:jit,forward"), ""}})
}

func TestAWrappedLineIsNeverAnotherCall(t *testing.T) {
	path := logFile(t, "")
	for _, record := range []string{
		"./rocblas-bench -f gemm -r f64_r --transposeA T --transposeB N -m 120 -n 340 -k 560 --alpha 1 --lda 600 --ldb 600 --beta 1 --ldc 128",
		halfEx + " --algo 0 --solution_index 0 --flags 4 --atomics_not_allowed",
		strings.Replace(ltLogged, "none", "gelu", 1),
		halfProfile + "flags: fp16_alt_impl, call_count: 12 }",
		"rocblas_sgemm,N,N,8,4,2,1,0x1,8,0x2,2,1,0x3,800,atomics_allowed",
		ltLine("epilogue=EPILOGUE_BIAS"),
		"MKL_VERBOSE SGEMM(N,N,8,4,2,0x1,(nil),8,0x3,2,0x4,0x5,800) 1us",
		"cpu-blas -f syrk -r f64_r --uplo U --transposeA T -n 12 -k 400 --lda 500 --ldc 12 --alpha 1 --beta 1 -i 50",
		"GemmAndBiasTunableOp_Half_NN,nn_8_4_200,Default,0.1,BLAS_PARAMS: - { function: matmul, M: 8, N: 4, K: 200, activation: GELU }",
		"GemmTunableOp_float_NN,nn_8_4_200_ld_80_200_80",
	} {
		want := readText(t, lines(record)).Problems[0].Problem
		for at := range len(record) {
			testenv.Must(t, os.WriteFile(path, []byte(lines(record[:at], record[at:])), 0o666))
			w, _ := Read(t.Context(), path, gemm.Filter{}) // It fails where both parts are skipped.
			if len(w.Problems) > 1 || len(w.Problems) == 1 && w.Problems[0].Problem != want {
				t.Errorf("%s\n%s\ngave %s", record[:at], record[at:], w.Problems[0].ID())
			}
		}
	}
}

func TestLinesThatWereCutShort(t *testing.T) {
	const typed = "./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 8 -n 8 -k 8"
	beforeBeta, _, _ := strings.Cut(logged(8), " --beta")
	checkTexts(t, []textCase{
		{"before its types", lines(strings.Split(halfEx, " --beta")[0]), "!1"},
		{"beside whole lines", lines(beforeBeta, logged(64), beforeBeta), "64*1 !1 !3"},
		{"alone, it may be typed", lines(beforeBeta), "8*1"},
		{"inside a flag", lines(typed + " --al"), "!1"},
		{"as wide as a line that was cut", lines(typed+" --al", typed+"00000"), "!1 !2"},
		{"a tail behind a rank", lines("[0]: "+typed, "[0]: 0 --alpha 1 --lda 8"), "!1"},
		{"output that has flags", lines(typed, "running train.py --alpha 0.5", typed, "./app --batch 32", logged(8), "42"), "8*1 8*2"},
	})
}
