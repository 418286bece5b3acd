#include "fallback.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

int gt_bad_argument(const struct gt_call *g) {
    if (g->trans_a < 0) return 3;
    if (g->trans_b < 0) return 4;
    if (g->m < 0) return 5;
    if (g->n < 0) return 6;
    if (g->k < 0) return 7;
    if (g->lda < 1 || g->lda < (g->trans_a ? g->k : g->m)) return 10;
    if (g->ldb < 1 || g->ldb < (g->trans_b ? g->n : g->k)) return 13;
    return g->ldc < 1 || g->ldc < g->m ? 17 : 0;
}

static int is_legal(const struct gt_call *g) {
    if (g->routine != GT_GEMV) return !gt_bad_argument(g);
    const int legal_steps = g->incy != 0 && (g->trans_b == GT_OP_N || g->ldb != 0);
    return legal_steps && g->trans_a >= 0 && g->m >= 0 && g->k >= 0 && g->lda >= 1 && g->lda >= (g->trans_a ? g->k : g->m);
}

GT_INLINE int has_blas_routine(int type) { return type == GT_F32 || type == GT_F64; }

struct gt_routes *gt_fallback_routes(int type) {
    static struct gt_routes sgemm = {"sgemm_"}, dgemm = {"dgemm_"};
    return type == GEMMTUNE_F64 ? &dgemm : &sgemm;
}

static int run_fortran(const struct gt_call *g, const void *caller) {
    if (!has_blas_routine(g->ab_type)) return 0;
    const struct gt_route *route = gt_route_to_blas(gt_fallback_routes(g->ab_type), caller);
    gt_fortran_gemm *real = route->targets[0];
    if (!real || (!route->blas.ilp64 && (g->m | g->n | g->k | g->lda | g->ldb | g->ldc) > INT_MAX)) return 0;
    const int single = g->ab_type == GEMMTUNE_F32;
    const float alpha = g->alpha, beta = g->beta;
    real(g->trans_a ? "T" : "N", g->trans_b ? "T" : "N", &g->m, &g->n, &g->k, single ? (const void *)&alpha : &g->alpha, g->a, &g->lda,
         g->b, &g->ldb, single ? (const void *)&beta : &g->beta, g->c, &g->ldc, 1, 1);
    return 1;
}

int gt_load_system_blas(void) {
    static atomic_int state;
    if (!atomic_load(&state))
        atomic_store(&state, dlopen("libblas.so.3", RTLD_LAZY) || dlopen("libopenblas.so.0", RTLD_LAZY) ? 1 : -1);
    return atomic_load(&state) > 0;
}

void gt_run_untuned(const struct gt_call *g, const struct gt_route *route) {
    const void *caller = (const void *)route->start;
    if (run_fortran(g, caller)) return;
    if (gt_run_default_plan(g, route)) return;
    if (!has_blas_routine(g->ab_type) || !gt_load_system_blas() || !run_fortran(g, caller)) gt_plain(g);
}

void gt_run_without_routine(const char *name, const struct gt_call *g, const struct gt_route *route) {
    if (!is_legal(g)) fprintf(stderr, "libgemmtune: %s was called with an illegal argument\n", name);
    else if (gt_is_real_gemm(g->routine, g->ab_type)) gt_run_untuned(g, route);
    else gt_plain(g);
}

void gt_run_batch_without_routine(const char *name, const struct gt_batch *b, const struct gt_route *route) {
    for (int64_t group = 0, member = 0; group < b->groups; group++) {
        struct gt_call g = gt_group_call(b, group);
        g.routine = GT_GEMM;
        for (int64_t left = g.batch; left > 0; left--) {
            gt_set_matrices(&g, b, member++);
            gt_run_without_routine(name, &g, route);
        }
    }
}
