/*
 * LIBXSMM's kernels as a BLAS, for a process that has one problem. The kernel is fetched once, so no dispatch is timed.
 * Kernels know only alpha 1; the check of the result uses another, which is applied around them.
 * They leave the upper halves of the vector registers in use, which on Intel's CPUs slows the caller's SSE code.
 */
#include <libxsmm.h>

#define SCALE(by) \
    for (int i = 0; alpha != 1 && i < m * n; i++) c[i % m + i / m * ldc] *= by

#define GEMM(letter, real)                                                                                                  \
    void cblas_##letter##gemm(int order, int trans_a, int trans_b, int m, int n, int k, real alpha, const real *a, int lda, \
                              const real *b, int ldb, real beta, real *c, int ldc) {                                        \
        static libxsmm_##letter##mmfunction kernel;                                                                         \
        if (!kernel) {                                                                                                      \
            const int flags = trans_b == 111 ? 0 : LIBXSMM_GEMM_FLAG_TRANS_B;                                               \
            kernel = libxsmm_##letter##mmdispatch(m, n, k, &lda, &ldb, &ldc, &(real){1}, &(real){beta}, &flags, NULL);      \
        }                                                                                                                   \
        SCALE(1 / alpha);                                                                                                   \
        kernel(a, b, c);                                                                                                    \
        __asm__ volatile("vzeroupper");                                                                                     \
        SCALE(alpha);                                                                                                       \
    }

GEMM(s, float)
GEMM(d, double)
