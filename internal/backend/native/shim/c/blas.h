/* The names and signatures of the routines that we take, in the BLAS libraries that programs use. */
#ifndef GT_BLAS_H
#define GT_BLAS_H

#include "runtime.h"

/* Each spelling of a name of the routine r, with its integer type: plain, OpenBLAS's 64-bit, MKL's 64-bit, and the wheels'. */
#define GT_BLAS_NAMES(CBLAS, FORTRAN, name, r, ...)                                                                     \
    CBLAS(cblas_##name, int32_t, r, __VA_ARGS__)                                                                        \
    CBLAS(cblas_##name##64_, int64_t, r, __VA_ARGS__)                                                                   \
    CBLAS(cblas_##name##_64, int64_t, r, __VA_ARGS__)                                                                   \
    CBLAS(scipy_cblas_##name, int32_t, r, __VA_ARGS__)                                                                  \
    CBLAS(scipy_cblas_##name##64_, int64_t, r, __VA_ARGS__)                                                             \
    FORTRAN(name##_, int32_t, r, __VA_ARGS__)                                                                           \
    FORTRAN(name##_64_, int64_t, r, __VA_ARGS__)                                                                        \
    FORTRAN(name##_64, int64_t, r, __VA_ARGS__)                                                                         \
    FORTRAN(scipy_##name##_, int32_t, r, __VA_ARGS__)                                                                   \
    FORTRAN(scipy_##name##_64_, int64_t, r, __VA_ARGS__)

/*
 * Each name comes with the type of A and B, that of C and the scalars, and how CBLAS takes a scalar: a real one by value, and
 * a complex one by its address.
 */
#define GT_NAMES_IN_FOUR_TYPES(CBLAS, FORTRAN, r)                                                                       \
    GT_BLAS_NAMES(CBLAS, FORTRAN, s##r, r, GT_F32, GT_F32, float, &)                                                    \
    GT_BLAS_NAMES(CBLAS, FORTRAN, d##r, r, GT_F64, GT_F64, double, &)                                                   \
    GT_BLAS_NAMES(CBLAS, FORTRAN, c##r, r, GT_C32, GT_C32, const void *, )                                              \
    GT_BLAS_NAMES(CBLAS, FORTRAN, z##r, r, GT_C64, GT_C64, const void *, )

#define GT_REAL_GEMM_NAMES(CBLAS, FORTRAN)                                                                              \
    GT_BLAS_NAMES(CBLAS, FORTRAN, sgemm, gemm, GT_F32, GT_F32, float, &)                                                \
    GT_BLAS_NAMES(CBLAS, FORTRAN, dgemm, gemm, GT_F64, GT_F64, double, &)

/* sbgemm and bgemm are OpenBLAS's. MKL has gemm_bf16bf16f32 alone, and declares it for C without an underscore. */
#define GT_OTHER_NAMES(CBLAS, FORTRAN)                                                                                  \
    GT_BLAS_NAMES(CBLAS, FORTRAN, cgemm, gemm, GT_C32, GT_C32, const void *, )                                          \
    GT_BLAS_NAMES(CBLAS, FORTRAN, zgemm, gemm, GT_C64, GT_C64, const void *, )                                          \
    GT_NAMES_IN_FOUR_TYPES(CBLAS, FORTRAN, gemv)                                                                        \
    GT_BLAS_NAMES(CBLAS, FORTRAN, ssyrk, syrk, GT_F32, GT_F32, float, &)                                                \
    GT_BLAS_NAMES(CBLAS, FORTRAN, dsyrk, syrk, GT_F64, GT_F64, double, &)                                               \
    GT_BLAS_NAMES(CBLAS, FORTRAN, sbgemm, gemm, GT_BF16, GT_F32, float, &)                                              \
    GT_BLAS_NAMES(CBLAS, FORTRAN, bgemm, gemm, GT_BF16, GT_BF16, uint16_t, &)                                           \
    CBLAS(cblas_gemm_bf16bf16f32, int32_t, gemm, GT_BF16, GT_F32, float, &)                                             \
    CBLAS(cblas_gemm_bf16bf16f32_64, int64_t, gemm, GT_BF16, GT_F32, float, &)                                          \
    FORTRAN(gemm_bf16bf16f32, int32_t, gemm, GT_BF16, GT_F32, float, &)                                                 \
    FORTRAN(gemm_bf16bf16f32_, int32_t, gemm, GT_BF16, GT_F32, float, &)                                                \
    FORTRAN(gemm_bf16bf16f32_64, int64_t, gemm, GT_BF16, GT_F32, float, &)                                              \
    FORTRAN(gemm_bf16bf16f32_64_, int64_t, gemm, GT_BF16, GT_F32, float, &)

/*
 * Each routine has its parameters and arguments in both interfaces, and the call that they describe. There, I reads an
 * integer. CBLAS's integers are passed on as whole words under every name, since some 64-bit builds keep the plain names.
 * LENGTHS are those of Fortran's letters, which a BLAS built from Fortran may read and a C caller leaves out.
 */
#define GT_CBLAS_PARAMETERS_gemm(scalar_t)                                                                              \
    int order, int ta, int tb, int64_t m, int64_t n, int64_t k, scalar_t alpha, const void *a, int64_t lda,             \
        const void *b, int64_t ldb, scalar_t beta, void *c, int64_t ldc
#define GT_CBLAS_ARGUMENTS_gemm order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc
#define GT_CBLAS_CALL_gemm(type, I) gt_gemm_call(type, order, gt_cblas_op(ta), gt_cblas_op(tb), I(m), I(n), I(k), a, I(lda), b, I(ldb), c, I(ldc))
#define GT_FORTRAN_PARAMETERS_gemm(int_t)                                                                               \
    const char *ta, const char *tb, const int_t *m, const int_t *n, const int_t *k, const void *alpha, const void *a,   \
        const int_t *lda, const void *b, const int_t *ldb, const void *beta, void *c, const int_t *ldc
#define GT_FORTRAN_ARGUMENTS_gemm ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc
#define GT_FORTRAN_CALL_gemm(type, I) gt_gemm_call(type, CblasColMajor, gt_letter_op(*ta), gt_letter_op(*tb), I(m), I(n), I(k), a, I(lda), b, I(ldb), c, I(ldc))
#define GT_LENGTHS_gemm(first, second) first, second

#define GT_CBLAS_PARAMETERS_syrk(scalar_t)                                                                              \
    int order, int uplo, int ta, int64_t n, int64_t k, scalar_t alpha, const void *a, int64_t lda, scalar_t beta, void *c, int64_t ldc
#define GT_CBLAS_ARGUMENTS_syrk order, uplo, ta, n, k, alpha, a, lda, beta, c, ldc
#define GT_CBLAS_CALL_syrk(type, I) gt_syrk_call(type, order, uplo, gt_cblas_op(ta), I(n), I(k), a, I(lda), c, I(ldc))
#define GT_FORTRAN_PARAMETERS_syrk(int_t)                                                                               \
    const char *uplo, const char *ta, const int_t *n, const int_t *k, const void *alpha, const void *a, const int_t *lda, \
        const void *beta, void *c, const int_t *ldc
#define GT_FORTRAN_ARGUMENTS_syrk uplo, ta, n, k, alpha, a, lda, beta, c, ldc
#define GT_FORTRAN_CALL_syrk(type, I) gt_syrk_call(type, CblasColMajor, gt_letter_uplo(*uplo), gt_letter_op(*ta), I(n), I(k), a, I(lda), c, I(ldc))
#define GT_LENGTHS_syrk(first, second) first, second

#define GT_CBLAS_PARAMETERS_gemv(scalar_t)                                                                              \
    int order, int ta, int64_t m, int64_t n, scalar_t alpha, const void *a, int64_t lda, const void *x, int64_t incx,   \
        scalar_t beta, void *y, int64_t incy
#define GT_CBLAS_ARGUMENTS_gemv order, ta, m, n, alpha, a, lda, x, incx, beta, y, incy
#define GT_CBLAS_CALL_gemv(type, I) gt_gemv_call(type, order, gt_cblas_op(ta), I(m), I(n), a, I(lda), x, I(incx), y, I(incy))
#define GT_FORTRAN_PARAMETERS_gemv(int_t)                                                                               \
    const char *ta, const int_t *m, const int_t *n, const void *alpha, const void *a, const int_t *lda, const void *x,  \
        const int_t *incx, const void *beta, void *y, const int_t *incy
#define GT_FORTRAN_ARGUMENTS_gemv ta, m, n, alpha, a, lda, x, incx, beta, y, incy
#define GT_FORTRAN_CALL_gemv(type, I) gt_gemv_call(type, CblasColMajor, gt_letter_op(*ta), I(m), I(n), a, I(lda), x, I(incx), y, I(incy))
#define GT_LENGTHS_gemv(first, second) first

#define GT_CBLAS_FORWARD(real, r, scalar_t) ((void (*)(GT_CBLAS_PARAMETERS_##r(scalar_t)))real)(GT_CBLAS_ARGUMENTS_##r)
#define GT_FORTRAN_FORWARD(real, r, int_t)                                                                              \
    ((void (*)(GT_FORTRAN_PARAMETERS_##r(int_t), GT_LENGTHS_##r(size_t, size_t)))real)(GT_FORTRAN_ARGUMENTS_##r, GT_LENGTHS_##r(1, 1))

/*
 * These read an integer of a name whose own type is own_int. Under a plain name it has 64 bits where the BLAS is ILP64.
 * The entry point declares own_int and ilp64.
 */
#define GT_BY_VALUE(x) (ilp64 ? (x) : (int64_t)(own_int)(x))
#define GT_BY_ADDRESS(x) (ilp64 ? *(const int64_t *)(x) : (int64_t)*(x))

enum { CblasUpper = 121, CblasLower = 122 };

GT_INLINE char gt_lower_case(char letter) { return letter | ('a' - 'A'); }

/* An enum gt_op, or -1. */
GT_INLINE int gt_letter_op(char letter) {
    letter = gt_lower_case(letter);
    return letter == 'n' ? GT_OP_N : letter == 't' ? GT_OP_T : letter == 'c' ? GT_OP_C : -1;
}

GT_INLINE int gt_letter_uplo(char letter) {
    letter = gt_lower_case(letter);
    return letter == 'u' ? CblasUpper : letter == 'l' ? CblasLower : -1;
}

GT_INLINE int gt_cblas_op(int trans) { return trans >= CblasNoTrans && trans <= CblasConjTrans ? trans - CblasNoTrans : -1; }

#endif
