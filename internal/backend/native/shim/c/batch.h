/* The batch calls of MKL and OpenBLAS: their names, their signatures, and the groups of equal products that they hold. */
#ifndef GT_BATCH_H
#define GT_BATCH_H

#include "calls.h"

#define GT_BATCH_NAMES(CBLAS, FORTRAN)                                                                                  \
    GT_NAMES_IN_FOUR_TYPES(CBLAS, FORTRAN, gemm_batch)                                                                  \
    GT_NAMES_IN_FOUR_TYPES(CBLAS, FORTRAN, gemm_batch_strided)

/* A batch call. Each argument is an array with an element for each group; a strided call has one group. */
struct gt_batch {
    int type, order;
    /* letters says that the transpositions are Fortran's, and wide that integers have 64 bits. */
    int letters, wide;
    int routine;
    int64_t groups;
    const void *ta, *tb, *m, *n, *k, *alpha, *lda, *ldb, *beta, *ldc, *sizes;
    /* The first member's matrices, or arrays with a pointer for each member of each group. */
    const void *a, *b;
    void *c;
    int64_t stride_a, stride_b, stride_c;
};

/* As in blas.h. The _BATCH macros give the fields of a struct gt_batch, from its routine on. */
#define GT_GROUP_PARAMETERS                                                                                             \
    const void *ta, const void *tb, const void *m, const void *n, const void *k, const void *alpha, const void *a,      \
        const void *lda, const void *b, const void *ldb, const void *beta, void *c, const void *ldc
#define GT_CBLAS_PARAMETERS_gemm_batch(scalar_t) int order, GT_GROUP_PARAMETERS, int64_t groups, const void *sizes
#define GT_CBLAS_ARGUMENTS_gemm_batch order, GT_FORTRAN_ARGUMENTS_gemm_batch
#define GT_CBLAS_BATCH_gemm_batch(address) GT_GEMM_BATCH, GT_BY_VALUE(groups), ta, tb, m, n, k, alpha, lda, ldb, beta, ldc, sizes, a, b, c
#define GT_FORTRAN_PARAMETERS_gemm_batch(int_t) GT_GROUP_PARAMETERS, const int_t *groups, const void *sizes
#define GT_FORTRAN_ARGUMENTS_gemm_batch GT_FORTRAN_ARGUMENTS_gemm, groups, sizes
#define GT_FORTRAN_BATCH_gemm_batch GT_GEMM_BATCH, GT_BY_ADDRESS(groups), ta, tb, m, n, k, alpha, lda, ldb, beta, ldc, sizes, a, b, c
#define GT_LENGTHS_gemm_batch(first, second) first, second

#define GT_CBLAS_PARAMETERS_gemm_batch_strided(scalar_t)                                                                \
    int order, int ta, int tb, int64_t m, int64_t n, int64_t k, scalar_t alpha, const void *a, int64_t lda,             \
        int64_t stride_a, const void *b, int64_t ldb, int64_t stride_b, scalar_t beta, void *c, int64_t ldc,            \
        int64_t stride_c, int64_t size
#define GT_CBLAS_ARGUMENTS_gemm_batch_strided order, GT_FORTRAN_ARGUMENTS_gemm_batch_strided
/* The low half of a word comes first, so its address serves for either width. */
#define GT_CBLAS_BATCH_gemm_batch_strided(address)                                                                      \
    GT_GEMM_BATCH_STRIDED, 1, &ta, &tb, &m, &n, &k, address alpha, &lda, &ldb, address beta, &ldc, &size, a, b, c,      \
        GT_BY_VALUE(stride_a), GT_BY_VALUE(stride_b), GT_BY_VALUE(stride_c)
#define GT_FORTRAN_PARAMETERS_gemm_batch_strided(int_t)                                                                 \
    const char *ta, const char *tb, const int_t *m, const int_t *n, const int_t *k, const void *alpha, const void *a,   \
        const int_t *lda, const int_t *stride_a, const void *b, const int_t *ldb, const int_t *stride_b,                \
        const void *beta, void *c, const int_t *ldc, const int_t *stride_c, const int_t *size
#define GT_FORTRAN_ARGUMENTS_gemm_batch_strided ta, tb, m, n, k, alpha, a, lda, stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, size
#define GT_FORTRAN_BATCH_gemm_batch_strided                                                                             \
    GT_GEMM_BATCH_STRIDED, 1, ta, tb, m, n, k, alpha, lda, ldb, beta, ldc, size, a, b, c,                               \
        GT_BY_ADDRESS(stride_a), GT_BY_ADDRESS(stride_b), GT_BY_ADDRESS(stride_c)
#define GT_LENGTHS_gemm_batch_strided(first, second) first, second

/* The entry point declares own_int and ilp64. */
#define GT_WIDE (ilp64 || sizeof(own_int) == sizeof(int64_t))
#define GT_CBLAS_BATCH(r, type, address) (struct gt_batch){type, order, 0, GT_WIDE, GT_CBLAS_BATCH_##r(address)}
#define GT_FORTRAN_BATCH(r, type) (struct gt_batch){type, CblasColMajor, 1, GT_WIDE, GT_FORTRAN_BATCH_##r}

static inline int64_t gt_group_integer(const struct gt_batch *b, const void *array, int64_t group) {
    typedef int32_t narrow_integer __attribute__((may_alias));
    return b->wide ? ((const int64_t *)array)[group] : ((const narrow_integer *)array)[group];
}

static inline int gt_group_op(const struct gt_batch *b, const void *array, int64_t group) {
    return b->letters ? gt_letter_op(((const char *)array)[group]) : gt_cblas_op(((const int *)array)[group]);
}

/* The product of a group's members, without its matrices. */
static inline struct gt_call gt_group_call(const struct gt_batch *b, int64_t group) {
#define INTEGER(name) gt_group_integer(b, b->name, group)
    struct gt_call g = gt_gemm_call(b->type, b->order, gt_group_op(b, b->ta, group), gt_group_op(b, b->tb, group), INTEGER(m), INTEGER(n),
                                    INTEGER(k), NULL, INTEGER(lda), NULL, INTEGER(ldb), NULL, INTEGER(ldc));
    g.routine = b->routine;
    g.batch = INTEGER(sizes);
#undef INTEGER
    const int64_t offset = group * gt_size(b->type);
    gt_set_scalars(&g, b->type, (const char *)b->alpha + offset, (const char *)b->beta + offset);
    return g;
}

static inline void *gt_member_matrix(const struct gt_batch *b, const void *matrices, int64_t stride, int64_t member) {
    if (b->routine == GT_GEMM_BATCH) return ((void *const *)matrices)[member];
    return (char *)matrices + member * stride * gt_size(b->type);
}

/* member counts from the call's first, through all groups. */
static inline void gt_set_matrices(struct gt_call *g, const struct gt_batch *b, int64_t member) {
    const void *first = gt_member_matrix(b, b->a, b->stride_a, member), *second = gt_member_matrix(b, b->b, b->stride_b, member);
    g->a = b->order == CblasRowMajor ? second : first;
    g->b = b->order == CblasRowMajor ? first : second;
    g->c = gt_member_matrix(b, b->c, b->stride_c, member);
}

/* Counts a group that goes to the BLAS. */
static inline struct gt_record *gt_count_group(const struct gt_batch *b, const struct gt_call *g, int threads) {
    struct gt_job job = gt_job_of(g);
    const int row_major = b->order == CblasRowMajor;
    job.stride_a = row_major ? b->stride_b : b->stride_a;
    job.stride_b = row_major ? b->stride_a : b->stride_b;
    job.stride_c = b->stride_c;
    return gt_count_routine_call(g->routine, &job, threads);
}

#endif
