/* A tuned call runs its plan, and any other goes to the program's own BLAS. sgemm and dgemm enter here, with the look-up inline. */
#include "calls.h"
#include "conditions.h"
#include "dispatch.h"
#include "element.h"
#include "entry_points.h"
#include "fallback.h"
#include "lookup.h"
#include "route.h"

static int indexed;

__attribute__((noinline)) void gt_count_call_hits(const struct gt_call *g, int hits) {
    const struct gt_job job = gt_job_of(g);
    gt_count_routine_hits(g->routine, &job, hits);
}

/* Makes an entry known although it may get no hit. The code of a class of beta, 0, 1 or 2, is itself a beta of that class. */
static void list_entry(const struct gt_entry *e) {
    gt_count_call_hits(&(struct gt_call){
        .routine = e->routine, .ab_type = e->ab_type, .c_type = e->c_type, .trans_a = e->trans_a, .trans_b = e->trans_b,
        .m = e->low[0], .n = e->low[1], .k = e->low[2], .lda = e->lda, .ldb = e->ldb, .ldc = e->ldc, .alpha = 1, .beta = e->beta,
        .batch = e->batch,
    }, 0);
}

/* Call gt_unmute after the BLAS has returned. */
__attribute__((cold, noinline)) static void begin_miss(const struct gt_call *g) {
    gt_count_blas_call(g, 0);
    gt_mute();
}

/* Until this has run, and on a CPU that lacks the instructions, every call is a miss. */
__attribute__((constructor)) void gt_index(void) {
    gt_choose_targets();
    gt_index_regions();
    gt_index_entries();
    indexed = 1;
    for (const struct gt_entry *e = gt_library.entries; gt_counting() && e < gt_library.entries + gt_library.exact; e++)
        if (gt_library.targets[e->target].fits) list_entry(e);
}

/* A real type has no conjugate. */
GT_INLINE int from_letter(char letter) { return gt_letter_op(letter) == GT_OP_C ? GT_OP_T : gt_letter_op(letter); }

GT_INLINE int run_plan(const struct gt_plan *plan, const struct gt_call *g, const struct gt_route *route) {
    const struct gt_services services = gt_services_for(&route->blas);
    return plan->run(plan, g, &services);
}

int gt_run_default_plan(const struct gt_call *g, const struct gt_route *route) {
    const struct gt_plan *plan = g->m && g->n && g->k && g->alpha != 0 ? gt_default_plan(g) : NULL;
    return plan && run_plan(plan, g, route);
}

GT_INLINE const struct gt_entry *find_entry(const struct gt_call *g) {
    return lookup(g, GT_ANY_TARGET) ?: gt_find_region(g, GT_ANY_TARGET);
}

const struct gt_entry *gt_find_entry(const struct gt_call *g) { return find_entry(g); }

GT_INLINE int run_tuned(const struct gt_call *g, const struct gt_route *route) {
    /* With alpha 0, A and B must not be read. OpenBLAS's small AVX-512 kernels do read them, so C is scaled here. */
    if (__builtin_expect(g->alpha == 0 && g->alpha_imag == 0, 0)) {
        if (!gt_is_real_gemm(g->routine, g->ab_type) || gt_bad_argument(g)) return 0;
        gt_plain(g);
        return 1;
    }
    const struct gt_entry *e = find_entry(g);
    if (e) e = entry_to_run(e, g, &route->blas);
    if (__builtin_expect(!e || !run_plan(e->plan, g, route), 0)) return 0;
    if (gt_counting()) gt_count_call_hits(g, 1);
    return 1;
}

int gt_run_tuned(const struct gt_call *g, const struct gt_route *route) { return run_tuned(g, route); }

__attribute__((noinline)) void *gt_route_miss(const struct gt_call *g, const struct gt_route *route, struct gt_routes *routes,
                                              const struct gt_route **last, const void *caller) {
    if (gt_no_target_fits) gt_warn_of_instructions();
    if (!route->targets[0]) route = gt_route_to_blas(routes, caller);
    /* A program that names us before its BLAS may have been linked without that. Real GEMM has fallbacks of its own. */
    if (!route->targets[0] && !gt_is_real_gemm(g->routine, g->ab_type) && gt_load_system_blas()) route = gt_route_to_blas(routes, caller);
    void *real = route->targets[0];
    if (gt_counting()) begin_miss(g);
    else if (real && indexed && __atomic_load_n(last, __ATOMIC_RELAXED) != route) __atomic_store_n(last, route, __ATOMIC_RELEASE);
    if (!real) gt_run_without_routine(routes->name, g, route);
    return real;
}

#define RUN_TUNED run_tuned
GT_REAL_GEMM_NAMES(CBLAS, FORTRAN)

GT_EXPORT int gemmtune_gemm(gemmtune_type ab_type, gemmtune_type c_type, char trans_a, char trans_b, int64_t m, int64_t n,
                            int64_t k, double alpha, const void *a, int64_t lda, int64_t stride_a, const void *b, int64_t ldb,
                            int64_t stride_b, double beta, void *c, int64_t ldc, int64_t stride_c, int64_t batch) {
    struct gt_call g = {
        .ab_type = ab_type, .c_type = c_type, .trans_a = from_letter(trans_a), .trans_b = from_letter(trans_b),
        .m = m, .n = n, .k = k, .lda = lda, .ldb = ldb, .ldc = ldc, .alpha = alpha, .beta = beta,
    };
    if (!gt_is_type(g.ab_type) || !gt_types[g.ab_type].is_public) return 1;
    if (g.c_type != g.ab_type && g.c_type != gt_types[g.ab_type].accumulator) return 2;
    const int bad = gt_bad_argument(&g);
    if (bad) return bad;
    if (batch < 0) return 19;
    const struct gt_route *route = gt_route_of(gt_fallback_routes(ab_type), __builtin_return_address(0));
    for (int64_t i = 0; i < batch; i++) {
        g.a = (const char *)a + i * stride_a * gt_size(ab_type);
        g.b = (const char *)b + i * stride_b * gt_size(ab_type);
        g.c = (char *)c + i * stride_c * gt_size(c_type);
        if (run_tuned(&g, route)) continue;
        begin_miss(&g);
        gt_run_untuned(&g, route);
        gt_unmute();
    }
    return 0;
}
