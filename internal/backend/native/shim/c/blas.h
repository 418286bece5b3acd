/* The names and signatures of GEMM in the BLAS libraries that programs use. */
#ifndef GT_BLAS_H
#define GT_BLAS_H

#include "runtime.h"
#include "tally.h"

/* Each name for the letter x, with its integer type: plain, OpenBLAS's 64-bit, MKL's 64-bit, and the wheels'. */
#define GT_BLAS_NAMES(CBLAS, FORTRAN, x, ...)                                                                           \
    CBLAS(cblas_##x##gemm, int32_t, __VA_ARGS__)                                                                        \
    CBLAS(cblas_##x##gemm64_, int64_t, __VA_ARGS__)                                                                     \
    CBLAS(cblas_##x##gemm_64, int64_t, __VA_ARGS__)                                                                     \
    CBLAS(scipy_cblas_##x##gemm, int32_t, __VA_ARGS__)                                                                  \
    CBLAS(scipy_cblas_##x##gemm64_, int64_t, __VA_ARGS__)                                                               \
    FORTRAN(x##gemm_, int32_t, __VA_ARGS__)                                                                             \
    FORTRAN(x##gemm_64_, int64_t, __VA_ARGS__)                                                                          \
    FORTRAN(x##gemm_64, int64_t, __VA_ARGS__)                                                                           \
    FORTRAN(scipy_##x##gemm_, int32_t, __VA_ARGS__)                                                                     \
    FORTRAN(scipy_##x##gemm_64_, int64_t, __VA_ARGS__)

/* Integers are passed on as whole words under every name, since some 64-bit builds keep the plain names. */
#define GT_CBLAS_PARAMETERS(scalar_t)                                                                                   \
    int order, int ta, int tb, int64_t m, int64_t n, int64_t k, scalar_t alpha, const void *a, int64_t lda,             \
        const void *b, int64_t ldb, scalar_t beta, void *c, int64_t ldc
#define GT_CBLAS_ARGUMENTS order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc

#define GT_FORTRAN_PARAMETERS(int_t, real_t)                                                                            \
    const char *ta, const char *tb, const int_t *m, const int_t *n, const int_t *k, const real_t *alpha, const void *a, \
        const int_t *lda, const void *b, const int_t *ldb, const real_t *beta, void *c, const int_t *ldc
#define GT_FORTRAN_ARGUMENTS ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc

#define GT_CBLAS_FORWARD(real, scalar_t) ((void (*)(GT_CBLAS_PARAMETERS(scalar_t)))real)(GT_CBLAS_ARGUMENTS)
/* The last two are the lengths of the letters, which a BLAS built from Fortran may read and a C caller leaves out. */
#define GT_FORTRAN_FORWARD(real, int_t, real_t)                                                                         \
    ((void (*)(GT_FORTRAN_PARAMETERS(int_t, real_t), size_t, size_t))real)(GT_FORTRAN_ARGUMENTS, 1, 1)

/* An integer of a name whose own type is int_t. Under a plain name it has 64 bits where the BLAS is ILP64. */
#define GT_BY_VALUE(int_t, ilp64, x) ((ilp64) ? (x) : (int64_t)(int_t)(x))
#define GT_BY_ADDRESS(ilp64, x) ((ilp64) ? *(const int64_t *)(x) : (int64_t)*(x))

/* An enum gt_op, or -1. */
GT_INLINE int gt_letter_op(char letter) {
    letter |= 'a' - 'A';
    return letter == 'n' ? GT_OP_N : letter == 't' ? GT_OP_T : letter == 'c' ? GT_OP_C : -1;
}

GT_INLINE int gt_cblas_op(int trans) { return trans >= CblasNoTrans && trans <= CblasConjTrans ? trans - CblasNoTrans : -1; }

#endif
