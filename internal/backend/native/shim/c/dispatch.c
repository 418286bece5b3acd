/* The exported entry points: a tuned call runs its plan, and any other goes to the program's own BLAS. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "calls.h"
#include "conditions.h"
#include "dispatch.h"
#include "element.h"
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

/* The position in gemmtune_gemm of the first bad argument after the types, or 0. */
__attribute__((noinline)) static int bad_argument(const struct gt_call *g) {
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
    if (g->routine != GT_GEMV) return !bad_argument(g);
    const int legal_steps = g->incy != 0 && (g->trans_b == GT_OP_N || g->ldb != 0);
    return legal_steps && g->trans_a >= 0 && g->m >= 0 && g->k >= 0 && g->lda >= 1 && g->lda >= (g->trans_a ? g->k : g->m);
}

GT_INLINE int is_real_gemm(int routine, int type) { return routine == GT_GEMM && !gt_types[type].is_complex; }

GT_INLINE int has_blas_routine(int type) { return type == GT_F32 || type == GT_F64; }

/* The Fortran names, for calls that have no routine of their own name to go to. */
static struct gt_routes *fallback_routes(int type) {
    static struct gt_routes sgemm = {"sgemm_"}, dgemm = {"dgemm_"};
    return type == GEMMTUNE_F64 ? &dgemm : &sgemm;
}

static int run_fortran(const struct gt_call *g, const void *caller) {
    if (!has_blas_routine(g->ab_type)) return 0;
    const struct gt_route *route = gt_route_to_blas(fallback_routes(g->ab_type), caller);
    gt_fortran_gemm *real = route->targets[0];
    if (!real || (!route->blas.ilp64 && (g->m | g->n | g->k | g->lda | g->ldb | g->ldc) > INT_MAX)) return 0;
    const int single = g->ab_type == GEMMTUNE_F32;
    const float alpha = g->alpha, beta = g->beta;
    real(g->trans_a ? "T" : "N", g->trans_b ? "T" : "N", &g->m, &g->n, &g->k, single ? (const void *)&alpha : &g->alpha, g->a, &g->lda,
         g->b, &g->ldb, single ? (const void *)&beta : &g->beta, g->c, &g->ldc, 1, 1);
    return 1;
}

/* For a program that is linked to us alone. Reports whether the system has a BLAS. */
static int load_system_blas(void) {
    static atomic_int state;
    if (!atomic_load(&state))
        atomic_store(&state, dlopen("libblas.so.3", RTLD_LAZY) || dlopen("libopenblas.so.0", RTLD_LAZY) ? 1 : -1);
    return atomic_load(&state) > 0;
}

GT_INLINE int run_plan(const struct gt_plan *plan, const struct gt_call *g, const struct gt_route *route) {
    const struct gt_services services = {&route->blas, gt_parallel, gt_workspace};
    return plan->run(plan, g, &services);
}

/* A legal call that has no entry, and no routine of its own name to go to. */
static void run_untuned(const struct gt_call *g, const struct gt_route *route) {
    const void *caller = (const void *)route->start;
    if (run_fortran(g, caller)) return;
    const struct gt_plan *plan = g->m && g->n && g->k && g->alpha != 0 ? gt_default_plan(g) : NULL;
    if (plan && run_plan(plan, g, route)) return;
    if (!has_blas_routine(g->ab_type) || !load_system_blas() || !run_fortran(g, caller)) gt_plain(g);
}

GT_INLINE const struct gt_entry *find_entry(const struct gt_call *g) {
    const struct gt_entry *e = lookup(g, GT_ANY_TARGET);
    return !e && gt_near_region(g->m, g->n, g->k) ? gt_find_region(g, GT_ANY_TARGET) : e;
}

const struct gt_entry *gt_find_entry(const struct gt_call *g) { return find_entry(g); }

/* Returns 0, with C untouched, where the call is the BLAS's. */
GT_INLINE int run_tuned(const struct gt_call *g, const struct gt_route *route) {
    /* With alpha 0, A and B must not be read. OpenBLAS's small AVX-512 kernels do read them, so C is scaled here. */
    if (__builtin_expect(g->alpha == 0 && g->alpha_imag == 0, 0)) {
        if (!is_real_gemm(g->routine, g->ab_type) || bad_argument(g)) return 0;
        gt_plain(g);
        return 1;
    }
    const struct gt_entry *e = find_entry(g);
    if (e) e = entry_to_run(e, g, &route->blas);
    if (__builtin_expect(!e || !run_plan(e->plan, g, route), 0)) return 0;
    if (gt_counting()) gt_count_call_hits(g, 1);
    return 1;
}

__attribute__((noinline)) void gt_run_without_routine(const char *name, const struct gt_call *g, const struct gt_route *route) {
    if (!is_legal(g)) fprintf(stderr, "libgemmtune: %s was called with an illegal argument\n", name);
    else if (is_real_gemm(g->routine, g->ab_type)) run_untuned(g, route);
    else gt_plain(g);
}

/* Only sgemm and dgemm have kernels that are over in the time of a function call. The other routines' names share this copy. */
__attribute__((noinline)) static int run_tuned_apart(const struct gt_call *g, const struct gt_route *route) { return run_tuned(g, route); }

/*
 * Counts a miss, and gives the routine that takes it. Where there is none, it runs the call and gives NULL.
 * last is the route of the name's fast path. While counting, call gt_unmute after the BLAS has returned.
 */
__attribute__((noinline)) static void *route_miss(const struct gt_call *g, const struct gt_route *route, struct gt_routes *routes,
                                                  const struct gt_route **last, const void *caller) {
    if (gt_no_target_fits) gt_warn_of_instructions();
    if (!route->targets[0]) route = gt_route_to_blas(routes, caller);
    /* A program that names us before its BLAS may have been linked without that. Real GEMM has fallbacks of its own. */
    if (!route->targets[0] && !is_real_gemm(g->routine, g->ab_type) && load_system_blas()) route = gt_route_to_blas(routes, caller);
    void *real = route->targets[0];
    if (gt_counting()) begin_miss(g);
    else if (real && indexed && __atomic_load_n(last, __ATOMIC_RELAXED) != route) __atomic_store_n(last, route, __ATOMIC_RELEASE);
    if (!real) gt_run_without_routine(routes->name, g, route);
    return real;
}

/* A route is read through the pointer that was loaded, which orders the two. An acquire would have gcc copy every argument. */
#ifdef __SANITIZE_THREAD__
#define DEPENDENCY_ORDER __ATOMIC_ACQUIRE
#else
#define DEPENDENCY_ORDER __ATOMIC_RELAXED
#endif

/*
 * Each name is a fast path that jumps to the BLAS on the route of the last miss, unless the call may be a hit or comes from
 * another object. It has no branch, since gcc then leaves the arguments on the stack alone. The slow path reads the
 * arguments and looks the call up.
 */
#define FAST_PATH(name, parameters, arguments, may_be_hit)                                                              \
    static void name##_slow(parameters);                                                                                \
    static struct gt_routes name##_routes = {#name, name##_slow};                                                       \
    static const struct gt_route name##_unknown = {.targets = {name##_slow, name##_slow}};                              \
    static const struct gt_route *name##_last = &name##_unknown;                                                        \
    GT_EXPORT void name(parameters) {                                                                                   \
        const struct gt_route *last = __atomic_load_n(&name##_last, DEPENDENCY_ORDER);                                  \
        const int slow = (may_be_hit) | gt_is_outside(last, __builtin_return_address(0));                               \
        ((__typeof__(name) *)last->targets[slow])(arguments);                                                           \
    }

#define SLOW_PATH(name, int_t, type, c_type, described, alpha, beta, forward)                                           \
    typedef int_t own_int __attribute__((unused));                                                                      \
    const struct gt_route *route = gt_route_of(&name##_routes, __builtin_return_address(0));                            \
    const int ilp64 = route->blas.ilp64;                                                                                \
    struct gt_call g = described;                                                                                       \
    gt_set_scalars(&g, c_type, alpha, beta);                                                                            \
    if (g.routine == GT_GEMM && has_blas_routine(type) ? run_tuned(&g, route) : run_tuned_apart(&g, route)) return;     \
    void *real = route_miss(&g, route, &name##_routes, &name##_last, __builtin_return_address(0));                      \
    if (real) forward;                                                                                                  \
    if (gt_counting()) gt_unmute();

GT_INLINE int is_zero(int type, const void *scalar) { return (gt_scalar_part(type, scalar, 0) == 0) & (gt_scalar_part(type, scalar, 1) == 0); }

/* Whether a routine's call needs the slow path. I reads an integer. Which of gemv's sizes is y's is left open. */
#define MAY_HIT_gemm(type, I, alpha, beta)                                                                              \
    (is_real_gemm(GT_GEMM, type) && is_zero(type, alpha)) | may_hit(I m, I n, I k, is_zero(type, beta))
#define MAY_HIT_syrk(type, I, alpha, beta) may_hit(I n, I n, I k, is_zero(type, beta))
#define MAY_HIT_gemv(type, I, alpha, beta) may_hit(I m, 1, I n, is_zero(type, beta)) | may_hit(I n, 1, I m, is_zero(type, beta))

#define CBLAS(name, int_t, r, type, c_type, scalar_t, address)                                                          \
    FAST_PATH(name, GT_CBLAS_PARAMETERS_##r(scalar_t), GT_CBLAS_ARGUMENTS_##r, MAY_HIT_##r(c_type, , address alpha, address beta)) \
    static void name##_slow(GT_CBLAS_PARAMETERS_##r(scalar_t)) {                                                        \
        SLOW_PATH(name, int_t, type, c_type, GT_CBLAS_CALL_##r(type, GT_BY_VALUE), address alpha, address beta,         \
                  GT_CBLAS_FORWARD(real, r, scalar_t))                                                                  \
    }

/* The fast path passes on the lengths of the letters, whether or not the caller gave them. */
#define WITH_LENGTHS(r, type, ...) __VA_ARGS__, GT_LENGTHS_##r(type length_a, type length_b)

#define FORTRAN(name, int_t, r, type, c_type, ...)                                                                      \
    FAST_PATH(name, WITH_LENGTHS(r, size_t, GT_FORTRAN_PARAMETERS_##r(int_t)), WITH_LENGTHS(r, , GT_FORTRAN_ARGUMENTS_##r), \
              MAY_HIT_##r(c_type, *, alpha, beta))                                                                      \
    static void name##_slow(WITH_LENGTHS(r, size_t, GT_FORTRAN_PARAMETERS_##r(int_t))) {                                \
        SLOW_PATH(name, int_t, type, c_type, GT_FORTRAN_CALL_##r(type, GT_BY_ADDRESS), alpha, beta, GT_FORTRAN_FORWARD(real, r, int_t)) \
    }

GT_ALL_NAMES(CBLAS, FORTRAN)

GT_EXPORT int gemmtune_gemm(gemmtune_type ab_type, gemmtune_type c_type, char trans_a, char trans_b, int64_t m, int64_t n,
                            int64_t k, double alpha, const void *a, int64_t lda, int64_t stride_a, const void *b, int64_t ldb,
                            int64_t stride_b, double beta, void *c, int64_t ldc, int64_t stride_c, int64_t batch) {
    struct gt_call g = {
        .ab_type = ab_type, .c_type = c_type, .trans_a = from_letter(trans_a), .trans_b = from_letter(trans_b),
        .m = m, .n = n, .k = k, .lda = lda, .ldb = ldb, .ldc = ldc, .alpha = alpha, .beta = beta,
    };
    if (!gt_is_type(g.ab_type) || !gt_types[g.ab_type].is_public) return 1;
    if (g.c_type != g.ab_type && g.c_type != gt_types[g.ab_type].accumulator) return 2;
    const int bad = bad_argument(&g);
    if (bad) return bad;
    if (batch < 0) return 19;
    const struct gt_route *route = gt_route_of(fallback_routes(ab_type), __builtin_return_address(0));
    for (int64_t i = 0; i < batch; i++) {
        g.a = (const char *)a + i * stride_a * gt_size(ab_type);
        g.b = (const char *)b + i * stride_b * gt_size(ab_type);
        g.c = (char *)c + i * stride_c * gt_size(c_type);
        if (run_tuned(&g, route)) continue;
        begin_miss(&g);
        run_untuned(&g, route);
        gt_unmute();
    }
    return 0;
}
