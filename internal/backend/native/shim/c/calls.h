/* States a call of any routine as a column-major struct gt_call. An illegal order or letter gives a transposition of -1. */
#ifndef GT_CALLS_H
#define GT_CALLS_H

#include "blas.h"
#include "element.h"
#include "tally.h"

/* Reading a call inline saves nanoseconds, and costs seconds to compile where a file has a hundred names. */
#ifdef GT_SHARED_READERS
#define GT_READER static __attribute__((noinline, unused))
#else
#define GT_READER GT_INLINE
#endif

/* A real type has no conjugate. */
GT_INLINE int gt_op_for(int type, int op) { return op == GT_OP_C && !gt_types[type].is_complex ? GT_OP_T : op; }

/* Exchanges transposed and not. */
GT_INLINE int gt_other_op(int op) { return op < 0 ? op : op == GT_OP_N ? GT_OP_T : GT_OP_N; }

/* A conjugate that is not transposed, which no entry has. */
enum { GT_OP_CONJUGATE_ONLY = -2 };

/* A row-major matrix is the transpose of the column-major one in the same memory. */
GT_INLINE int gt_column_major_op(int type, int order, int op) {
    if (order == CblasRowMajor && gt_op_for(type, op) == GT_OP_C) return GT_OP_CONJUGATE_ONLY;
    return order == CblasRowMajor ? gt_other_op(op) : order == CblasColMajor ? gt_op_for(type, op) : -1;
}

/* A row-major product is the column-major one with its operands exchanged. */
GT_READER struct gt_call gt_gemm_call(int type, int order, int ta, int tb, int64_t m, int64_t n, int64_t k, const void *a, int64_t lda,
                                      const void *b, int64_t ldb, void *c, int64_t ldc) {
    const int row = order == CblasRowMajor;
    const int op_a = row || order == CblasColMajor ? gt_op_for(type, ta) : -1, op_b = gt_op_for(type, tb);
    return (struct gt_call){
        .ab_type = type, .c_type = type, .trans_a = row ? op_b : op_a, .trans_b = row ? op_a : op_b,
        .m = row ? n : m, .n = row ? m : n, .k = k, .lda = row ? ldb : lda, .ldb = row ? lda : ldb, .ldc = ldc,
        .a = row ? b : a, .b = row ? a : b, .c = c,
    };
}

GT_READER struct gt_call gt_syrk_call(int type, int order, int uplo, int trans, int64_t n, int64_t k, const void *a, int64_t lda, void *c,
                                      int64_t ldc) {
    const int op = uplo == CblasUpper || uplo == CblasLower ? gt_column_major_op(type, order, trans) : -1;
    const int upper = (uplo == CblasUpper) != (order == CblasRowMajor);
    return (struct gt_call){
        .routine = upper ? GT_SYRK_UPPER : GT_SYRK_LOWER, .ab_type = type, .c_type = type, .trans_a = op, .trans_b = gt_other_op(op),
        .m = n, .n = n, .k = k, .lda = lda, .ldb = lda, .ldc = ldc, .a = a, .b = a, .c = c,
    };
}

/* An x with gaps is one row of a matrix whose leading dimension is incx. */
GT_READER struct gt_call gt_gemv_call(int type, int order, int trans, int64_t m, int64_t n, const void *a, int64_t lda, const void *x,
                                      int64_t incx, void *y, int64_t incy) {
    const int64_t y_length = trans == GT_OP_N ? m : n, x_length = trans == GT_OP_N ? n : m;
    return (struct gt_call){
        .routine = GT_GEMV, .ab_type = type, .c_type = type, .trans_a = gt_column_major_op(type, order, trans),
        .trans_b = incx == 1 ? GT_OP_N : GT_OP_T, .m = y_length, .n = 1, .k = x_length,
        .lda = lda, .ldb = incx == 1 ? x_length : incx, .ldc = incy == 1 ? y_length : 0, .incy = incy, .a = a, .b = x, .c = y,
    };
}

/* Part 0 of a scalar is its real part, and part 1 its imaginary one. */
GT_INLINE double gt_scalar_part(int type, const void *scalar, int part) {
    if (part > gt_types[type].is_complex) return 0;
    return gt_get(gt_types[type].real, scalar, part);
}

/* The scalars have the type of C. */
GT_READER void gt_set_scalars(struct gt_call *g, int type, const void *alpha, const void *beta) {
    g->c_type = type;
    g->alpha = gt_scalar_part(type, alpha, 0);
    g->alpha_imag = gt_scalar_part(type, alpha, 1);
    g->beta = gt_scalar_part(type, beta, 0);
    g->beta_imag = gt_scalar_part(type, beta, 1);
}

GT_INLINE int gt_is_real_gemm(int routine, int type) { return routine == GT_GEMM && !gt_types[type].is_complex; }
GT_INLINE int gt_is_batch(int routine) { return routine == GT_GEMM_BATCH || routine == GT_GEMM_BATCH_STRIDED; }

/* A batch is stated as packed, since an entry serves any strides. */
static inline struct gt_job gt_job_of(const struct gt_call *g) {
    const int is_batch = gt_is_batch(g->routine);
    return (struct gt_job){
        .backend = GT_CPU, .a_type = g->ab_type, .b_type = g->ab_type, .c_type = g->c_type, .compute_type = gt_types[g->ab_type].accumulator,
        .trans_a = g->trans_a, .trans_b = g->trans_b, .m = g->m, .n = g->n, .k = g->k, .batch = is_batch ? g->batch : 1,
        .batch_kind = g->routine == GT_GEMM_BATCH ? GT_POINTERS : GT_STRIDED,
        .stride_a = is_batch ? g->lda * (g->trans_a ? g->m : g->k) : 0, .stride_b = is_batch ? g->ldb * (g->trans_b ? g->k : g->n) : 0,
        .stride_c = is_batch ? g->ldc * g->n : 0,
        .lda = g->lda, .ldb = g->ldb, .ldc = g->ldc, .alpha = {g->alpha, g->alpha_imag}, .beta = {g->beta, g->beta_imag},
    };
}

/* Counts a call that goes to the BLAS. NULL where it has no record of its own. */
static inline struct gt_record *gt_count_blas_call(const struct gt_call *g, int threads) {
    const int legal_steps = g->routine == GT_GEMV && g->ldb != 0 && g->incy != 0;
    if (legal_steps && (g->incy != 1 || (g->trans_b && g->ldb < 0))) {
        gt_count_other(GT_CPU, "gemv is tuned only where incx is positive and incy is 1");
        return NULL;
    }
    if (g->trans_a == GT_OP_CONJUGATE_ONLY) {
        gt_count_other(GT_CPU, "a row-major gemv with a conjugate is not tuned");
        return NULL;
    }
    const struct gt_job job = gt_job_of(g);
    return gt_count_routine_call(g->routine, &job, threads);
}

#endif
