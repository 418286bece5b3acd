/* The exported entry points: a tuned call runs its plan, and any other goes to the program's own BLAS. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "element.h"
#include "lookup.h"

const struct gt_services gt_services = {gt_parallel, gt_workspace};

static int cpu_fits;

/* Until this has run, and on a CPU that lacks the instructions, every call is a miss. */
__attribute__((constructor)) void gt_index(void) {
    memset(gt_library.slots, 0, gt_library.slot_count * sizeof *gt_library.slots);
    if (!(cpu_fits = gt_library.cpu_fits())) return;
    for (const struct gt_entry *e = gt_library.entries; e < gt_library.entries + gt_library.count; e++) {
        uint32_t i = hash(e->low[0], e->low[1], e->low[2], e->lda, e->ldc);
        while (gt_library.slots[i & (gt_library.slot_count - 1)]) i++;
        gt_library.slots[i & (gt_library.slot_count - 1)] = e;
    }
}

/* Asked at the first hit, not at load, since the program may load its BLAS late. */
GT_INLINE int entries_hold(void) {
    static atomic_int verdict;
    int known = atomic_load_explicit(&verdict, memory_order_relaxed);
    if (__builtin_expect(!known, 0)) atomic_store(&verdict, known = gt_blas_is_newer() ? -1 : 1);
    return known > 0;
}

static int bad_argument(const struct gt_call *g);

GT_INLINE int run_tuned(const struct gt_call *g) {
    /* With alpha 0, A and B must not be read. OpenBLAS's small AVX-512 kernels do read them, so C is scaled here. */
    if (__builtin_expect(g->alpha == 0, 0)) return !bad_argument(g) && (gt_plain(g), 1);
    const struct gt_plan *plan = lookup(g);
    return plan && entries_hold() && plan->run(plan, g, &gt_services);
}

/* 0 or 1, and -1 for a letter that is no transposition. */
GT_INLINE int from_letter(char letter) { return (letter |= 32) == 'n' ? 0 : letter == 't' || letter == 'c' ? 1 : -1; }

GT_INLINE int from_cblas(int trans) { return trans == CblasNoTrans ? 0 : trans == CblasTrans || trans == CblasConjTrans ? 1 : -1; }

/* The position in gemmtune_gemm of the first bad argument, or 0. */
static int bad_argument(const struct gt_call *g) {
    if (g->ab_type < GEMMTUNE_F32 || g->ab_type > GEMMTUNE_BF16) return 1;
    if (g->c_type != g->ab_type && (g->c_type != GEMMTUNE_F32 || g->ab_type == GEMMTUNE_F64)) return 2;
    if (g->trans_a < 0 || g->trans_b < 0) return g->trans_a < 0 ? 3 : 4;
    if (g->m < 0 || g->n < 0 || g->k < 0) return g->m < 0 ? 5 : g->n < 0 ? 6 : 7;
    if (g->lda < 1 || g->lda < (g->trans_a ? g->k : g->m)) return 10;
    if (g->ldb < 1 || g->ldb < (g->trans_b ? g->n : g->k)) return 13;
    return g->ldc < 1 || g->ldc < g->m ? 17 : 0;
}

static int run_fortran(const struct gt_call *g) {
    int single = g->ab_type == GEMMTUNE_F32;
    if ((!single && g->ab_type != GEMMTUNE_F64) || (g->m | g->n | g->k | g->lda | g->ldb | g->ldc) > INT_MAX) return 0;
    gt_fortran_gemm *real = gt_real(single ? GT_SGEMM : GT_DGEMM);
    if (!real) return 0;
    int m = g->m, n = g->n, k = g->k, lda = g->lda, ldb = g->ldb, ldc = g->ldc;
    float alpha = g->alpha, beta = g->beta;
    real(g->trans_a ? "T" : "N", g->trans_b ? "T" : "N", &m, &n, &k, single ? (const void *)&alpha : &g->alpha, g->a, &lda,
         g->b, &ldb, single ? (const void *)&beta : &g->beta, g->c, &ldc, 1, 1);
    return 1;
}

/* A legal call that has no entry, and no routine of its own name to go to. */
static void run_untuned(const struct gt_call *g) {
    if (run_fortran(g)) return;
    const struct gt_plan *plan = cpu_fits && g->m && g->n && g->k && g->alpha != 0 ? gt_library.defaults[g->ab_type][g->trans_b] : NULL;
    if (plan && plan->run(plan, g, &gt_services)) return;
    if (gt_size(g->ab_type) == 2 || !gt_load_blas() || !run_fortran(g)) gt_plain(g);
}

static void stand_in(const char *routine, const struct gt_call *g) {
    if (bad_argument(g)) fprintf(stderr, "libgemmtune: %s was called with an illegal argument\n", routine);
    else run_untuned(g);
}

/* A row-major product is the column-major one with its operands exchanged. */
#define CBLAS(name, real_t, type, routine)                                                                              \
    GT_EXPORT void name(int order, int ta, int tb, int m, int n, int k, real_t alpha, const real_t *a, int lda,         \
                        const real_t *b, int ldb, real_t beta, real_t *c, int ldc) {                                    \
        struct gt_call g = {type, type, from_cblas(ta), from_cblas(tb), m, n, k, lda, ldb, ldc, a, b, c, alpha, beta};  \
        if (order == CblasRowMajor)                                                                                     \
            g = (struct gt_call){type, type, g.trans_b, g.trans_a, n, m, k, ldb, lda, ldc, b, a, c, alpha, beta};       \
        else if (order != CblasColMajor) g.trans_a = -1;                                                                \
        if (run_tuned(&g)) return;                                                                                      \
        gt_##name *real = gt_real(routine);                                                                             \
        if (real) real(order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                                    \
        else stand_in(#name, &g);                                                                                       \
    }

#define FORTRAN(name, real_t, type, routine)                                                                            \
    GT_EXPORT void name(const char *ta, const char *tb, const int *m, const int *n, const int *k, const real_t *alpha,  \
                        const real_t *a, const int *lda, const real_t *b, const int *ldb, const real_t *beta,           \
                        real_t *c, const int *ldc) {                                                                    \
        struct gt_call g = {type, type, from_letter(*ta), from_letter(*tb), *m, *n, *k, *lda, *ldb, *ldc,               \
                            a, b, c, *alpha, *beta};                                                                    \
        if (run_tuned(&g)) return;                                                                                      \
        gt_fortran_gemm *real = gt_real(routine);                                                                       \
        if (real) real(ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, 1, 1);                                     \
        else stand_in(#name, &g);                                                                                       \
    }

CBLAS(cblas_sgemm, float, GEMMTUNE_F32, GT_CBLAS_SGEMM)
CBLAS(cblas_dgemm, double, GEMMTUNE_F64, GT_CBLAS_DGEMM)
FORTRAN(sgemm_, float, GEMMTUNE_F32, GT_SGEMM)
FORTRAN(dgemm_, double, GEMMTUNE_F64, GT_DGEMM)

GT_EXPORT int gemmtune_gemm(gemmtune_type ab_type, gemmtune_type c_type, char trans_a, char trans_b, int64_t m, int64_t n,
                            int64_t k, double alpha, const void *a, int64_t lda, int64_t stride_a, const void *b, int64_t ldb,
                            int64_t stride_b, double beta, void *c, int64_t ldc, int64_t stride_c, int64_t batch) {
    struct gt_call g = {ab_type, c_type, from_letter(trans_a), from_letter(trans_b), m, n, k, lda, ldb, ldc, a, b, c, alpha, beta};
    int bad = bad_argument(&g);
    if (bad || batch < 0) return bad ? bad : 19;
    for (int64_t i = 0; i < batch; i++) {
        g.a = (const char *)a + i * stride_a * gt_size(ab_type);
        g.b = (const char *)b + i * stride_b * gt_size(ab_type);
        g.c = (char *)c + i * stride_c * gt_size(c_type);
        if (!run_tuned(&g)) run_untuned(&g);
    }
    return 0;
}
