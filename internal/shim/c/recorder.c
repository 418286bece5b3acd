/* The recorder's BLAS routines: each counts its call and passes it on. */
#include <stdio.h>
#include <stdlib.h>

#include "blas.h"
#include "find.h"

static void read_scalar(double *to, int type, const void *from) {
    for (int i = 0; i < (type == GT_C32 || type == GT_C64 ? 2 : 1); i++)
        to[i] = type == GT_F32 || type == GT_C32 ? ((const float *)from)[i] : ((const double *)from)[i];
}

/* Gives the routine to pass the call to. Ends with gt_unmute. */
__attribute__((noinline)) static void *begin(struct gt_symbol *symbol, int type, int order, int ta, int tb, int64_t m, int64_t n,
                                             int64_t k, int64_t lda, int64_t ldb, int64_t ldc, const void *alpha, const void *beta) {
    struct gt_job j = {GT_CPU, type, type, type, type, ta, tb, .m = m, n, k, 1, lda, ldb, ldc};
    /* A row-major product is the column-major one with its operands exchanged. */
    if (order == CblasRowMajor) j.trans_a = tb, j.trans_b = ta, j.m = n, j.n = m, j.lda = ldb, j.ldb = lda;
    else if (order != CblasColMajor) j.trans_a = -1;
    read_scalar(j.alpha, type, alpha);
    read_scalar(j.beta, type, beta);
    gt_count_call(&j);
    gt_mute();
    void *real = gt_real(symbol);
    if (real) return gt_note_blas(real), real;
    fprintf(stderr, "gemmtune: the program called %s, but has loaded no BLAS that has it\n", symbol->name);
    abort();
}

/* CBLAS takes a real scalar by value, and a complex one by its address. */
#define CBLAS(name, int_t, type, scalar_t, address)                                                                     \
    GT_EXPORT void name(GT_CBLAS_PARAMETERS(scalar_t)) {                                                                \
        static struct gt_symbol symbol = {#name};                                                                       \
        void *real = begin(&symbol, type, order, gt_cblas_op(ta), gt_cblas_op(tb), (int_t)m, (int_t)n, (int_t)k,        \
                           (int_t)lda, (int_t)ldb, (int_t)ldc, address alpha, address beta);                            \
        GT_CBLAS_FORWARD(real, scalar_t);                                                                               \
        gt_unmute();                                                                                                    \
    }

#define FORTRAN(name, int_t, type, ...)                                                                                 \
    GT_EXPORT void name(GT_FORTRAN_PARAMETERS(int_t, void)) {                                                           \
        static struct gt_symbol symbol = {#name};                                                                       \
        void *real = begin(&symbol, type, CblasColMajor, gt_letter_op(*ta), gt_letter_op(*tb), *m, *n, *k,              \
                           *lda, *ldb, *ldc, alpha, beta);                                                              \
        GT_FORTRAN_FORWARD(real, int_t, void);                                                                          \
        gt_unmute();                                                                                                    \
    }

GT_BLAS_NAMES(CBLAS, FORTRAN, s, GT_F32, float, &)
GT_BLAS_NAMES(CBLAS, FORTRAN, d, GT_F64, double, &)
GT_BLAS_NAMES(CBLAS, FORTRAN, c, GT_C32, const void *, )
GT_BLAS_NAMES(CBLAS, FORTRAN, z, GT_C64, const void *, )
