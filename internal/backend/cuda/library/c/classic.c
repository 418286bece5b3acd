/* The GEMM routines of the classic cuBLAS API, with 32-bit and 64-bit sizes. */
#include "hooks.h"

/* A typed routine has no algorithm to ask for. */
enum { TYPED = -2 };

static int intercept(struct gt_job j, struct gt_operands o, struct gt_sample **sample, int a_type, int b_type, int c_type, int compute, int algorithm) {
    int math, on_device, sm_count = 0;
    if (REAL(cublasGetMathMode)(o.handle, &math) || REAL(cublasGetPointerMode_v2)(o.handle, &on_device)) return 0;
    /* No entry reduces in a narrower type, so this flag makes no difference. */
    math &= ~MATH_FULL_REDUCTION;
    const char *reason = gt_set_types(&j, a_type, b_type, c_type, math == MATH_TF32 && compute == COMPUTE_32F ? COMPUTE_TF32 : compute);
    int single = a_type == GT_R32 || a_type == GT_Z32;
    if (math != MATH_DEFAULT && math != MATH_TF32 && (math != MATH_TENSOR_OP || single)) reason = "a pedantic, emulated or down-converting math mode";
    if (algorithm != TYPED && algorithm != GEMM_DEFAULT && algorithm != GEMM_DEFAULT_TENSOR_OP) reason = "a call that names its own algorithm";
    if (on_device) reason = "alpha and beta in device memory";
    REAL(cublasGetSmCountTarget)(o.handle, &sm_count);
    if (sm_count) reason = "an SM count target";
    return gt_intercept(reason, &j, &o, 1, sample);
}

#define HEAD(Int) void *handle, int trans_a, int trans_b, Int m, Int n, Int k, const void *alpha
#define HEAD_ARGUMENTS handle, trans_a, trans_b, m, n, k, alpha

/* BATCH sets the job's batch; TYPES are the types of A, B and C, the compute type and the algorithm. */
#define HOOK(name, parameters, arguments, BATCH, TYPES)                                                                    \
    EXPORT int name parameters {                                                                                           \
        struct gt_job j = {.trans_a = trans_a, .trans_b = trans_b, .m = m, .n = n, .k = k, .lda = lda, .ldb = ldb,         \
                           .ldc = ldc, .ldd = ldc, BATCH};                                                                 \
        struct gt_operands o = {.handle = handle, .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c, .d = c};           \
        struct gt_sample *sample = NULL;                                                                                   \
        return intercept(j, o, &sample, TYPES) ? 0 : PASS_ON(sample, name, SPREAD arguments);                                  \
    }
#define SPREAD(...) __VA_ARGS__

#define SINGLE .batch = 1
#define POINTERS .batch = batch, .batch_kind = GT_POINTERS
#define STRIDED .batch = batch, .stride_a = stride_a, .stride_b = stride_b, .stride_c = stride_c, .stride_d = stride_c

#define TYPED_HOOKS(X, Int, suffix, type, compute)                                                                         \
    HOOK(cublas##X##gemmBatched##suffix,                                                                                   \
         (HEAD(Int), const void *a, Int lda, const void *b, Int ldb, const void *beta, void *c, Int ldc, Int batch),       \
         (HEAD_ARGUMENTS, a, lda, b, ldb, beta, c, ldc, batch), POINTERS, SPREAD(type, type, type, compute, TYPED))        \
    HOOK(cublas##X##gemmStridedBatched##suffix,                                                                            \
         (HEAD(Int), const void *a, Int lda, long long stride_a, const void *b, Int ldb, long long stride_b,               \
          const void *beta, void *c, Int ldc, long long stride_c, Int batch),                                              \
         (HEAD_ARGUMENTS, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, batch), STRIDED,                     \
         SPREAD(type, type, type, compute, TYPED))

#define PLAIN_HOOK(name, Int, type, compute)                                                                               \
    HOOK(name, (HEAD(Int), const void *a, Int lda, const void *b, Int ldb, const void *beta, void *c, Int ldc),            \
         (HEAD_ARGUMENTS, a, lda, b, ldb, beta, c, ldc), SINGLE, SPREAD(type, type, type, compute, TYPED))

#define EX(Int) HEAD(Int), const void *a, int a_type, Int lda, const void *b, int b_type, Int ldb, const void *beta, void *c, int c_type, Int ldc
#define EX_ARGUMENTS HEAD_ARGUMENTS, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc
#define EX_TYPES a_type, b_type, c_type, compute, algorithm

#define HOOKS(Int, suffix)                                                                                                 \
    PLAIN_HOOK(cublasHgemm##suffix, Int, GT_R16F, COMPUTE_16F)                                                             \
    PLAIN_HOOK(cublasSgemm_v2##suffix, Int, GT_R32, COMPUTE_32F)                                                           \
    PLAIN_HOOK(cublasDgemm_v2##suffix, Int, GT_R64, COMPUTE_64F)                                                           \
    PLAIN_HOOK(cublasCgemm_v2##suffix, Int, GT_Z32, COMPUTE_32F)                                                           \
    PLAIN_HOOK(cublasZgemm_v2##suffix, Int, GT_Z64, COMPUTE_64F)                                                           \
    TYPED_HOOKS(H, Int, suffix, GT_R16F, COMPUTE_16F)                                                                      \
    TYPED_HOOKS(S, Int, suffix, GT_R32, COMPUTE_32F)                                                                       \
    TYPED_HOOKS(D, Int, suffix, GT_R64, COMPUTE_64F)                                                                       \
    TYPED_HOOKS(C, Int, suffix, GT_Z32, COMPUTE_32F)                                                                       \
    TYPED_HOOKS(Z, Int, suffix, GT_Z64, COMPUTE_64F)                                                                       \
    HOOK(cublasSgemmEx##suffix, (EX(Int)), (EX_ARGUMENTS), SINGLE, SPREAD(a_type, b_type, c_type, COMPUTE_32F, TYPED))     \
    HOOK(cublasGemmEx##suffix, (EX(Int), int compute, int algorithm), (EX_ARGUMENTS, compute, algorithm), SINGLE, EX_TYPES) \
    HOOK(cublasGemmBatchedEx##suffix, (EX(Int), Int batch, int compute, int algorithm),                                    \
         (EX_ARGUMENTS, batch, compute, algorithm), POINTERS, EX_TYPES)                                                    \
    HOOK(cublasGemmStridedBatchedEx##suffix,                                                                               \
         (HEAD(Int), const void *a, int a_type, Int lda, long long stride_a, const void *b, int b_type, Int ldb,           \
          long long stride_b, const void *beta, void *c, int c_type, Int ldc, long long stride_c, Int batch, int compute,  \
          int algorithm),                                                                                                  \
         (HEAD_ARGUMENTS, a, a_type, lda, stride_a, b, b_type, ldb, stride_b, beta, c, c_type, ldc, stride_c, batch,       \
          compute, algorithm), STRIDED, EX_TYPES)

HOOKS(int, )
HOOKS(int64_t, _64)
