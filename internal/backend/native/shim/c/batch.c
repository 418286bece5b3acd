/* The exported batch calls. One runs here if each of its groups has an entry, and otherwise goes to the BLAS whole. */
#include "batch.h"

#include "conditions.h"
#include "dispatch.h"
#include "fallback.h"

/* In vector multiply-adds: about what a member's call costs, and the least work that is worth another thread. */
enum { MEMBER_WORK = 40, THREAD_WORK = 10000 };
/* A long batch is cut finer, to even out cores of unequal speed. */
enum { TASKS_PER_THREAD = 4 };

/* A batch whose members are shared among tasks. */
struct shared_batch {
    const struct gt_batch *batch;
    const struct gt_blas *blas;
    /* Those that the BLAS allows the caller, where there are several targets. Every thread must choose the same entries. */
    int callers_threads;
    int tasks;
};

static const struct gt_entry *entry_of(const struct shared_batch *s, const struct gt_call *g) {
    const struct gt_entry *found = gt_find_entry(g);
    return found ? gt_nearest_in_threads(found, g, s->blas, s->callers_threads) : NULL;
}

static void run_members(const struct shared_batch *s, const struct gt_plan *plan, struct gt_call *g, int64_t first, int64_t end) {
    const struct gt_services services = gt_services_for(s->blas);
    for (int64_t member = first; member < end; member++) {
        gt_set_matrices(g, s->batch, member);
        /* Earlier members are done, so it is too late for the BLAS. */
        if (!plan->run(plan, g, &services)) gt_plain(g);
    }
}

/* A task takes a run of members from each group whose plan has one thread. The runs rotate, so that small groups spread too. */
static void run_share(void *arg, int task, int thread) {
    const struct shared_batch *s = arg;
    (void)thread;
    for (int64_t group = 0, first = 0; group < s->batch->groups; group++) {
        struct gt_call g = gt_group_call(s->batch, group);
        const struct gt_plan *plan = entry_of(s, &g)->plan;
        const int64_t part = (task + first) % s->tasks;
        if (plan->p.threads == 1) run_members(s, plan, &g, first + g.batch * part / s->tasks, first + g.batch * (part + 1) / s->tasks);
        first += g.batch;
    }
}

/* Results that overlap depend on the order of the members, which only the BLAS knows. */
static int are_results_apart(const struct gt_batch *b, const struct gt_call *g) {
    return b->routine == GT_GEMM_BATCH || g->batch == 1 || b->stride_c >= (g->n - 1) * g->ldc + g->m;
}

/* NULL where the group is the BLAS's. With alpha 0, A and B must not be read. */
static const struct gt_plan *plan_of(const struct shared_batch *s, const struct gt_call *g) {
    const struct gt_entry *e = g->alpha == 0 && g->alpha_imag == 0 ? NULL : entry_of(s, g);
    return e && are_results_apart(s->batch, g) && gt_meets_conditions(e, g, s->blas) ? e->plan : NULL;
}

/* Returns 0, with nothing done, where the call is the BLAS's. */
static int run_tuned(const struct gt_batch *b, const struct gt_blas *blas) {
    struct shared_batch s = {.batch = b, .blas = blas, .callers_threads = gt_library.target_count > 1 ? gt_allowed_threads(blas) : 0};
    double shared_work = 0;
    int64_t shared_members = 0;
    for (int64_t group = 0; group < b->groups; group++) {
        const struct gt_call g = gt_group_call(b, group);
        const struct gt_plan *plan = plan_of(&s, &g);
        if (!plan) return 0;
        if (plan->p.threads > 1) continue;
        const double multiply_adds = (double)g.m * g.n * g.k * (gt_types[b->type].is_complex ? 4 : 1);
        shared_work += g.batch * (multiply_adds / plan->p.lanes + MEMBER_WORK);
        shared_members += g.batch;
    }
    int threads = gt_allowed_threads(blas);
    if (shared_work < (double)threads * THREAD_WORK) threads = (int)(shared_work / THREAD_WORK) ?: 1;
    if (b->groups < 1 || (threads > 1 && blas->openblas_pool && gt_stack_room() == GT_STACK_UNKNOWN)) return 0;

    s.tasks = shared_work < (double)threads * GT_BRIEF_WORK ? threads : TASKS_PER_THREAD * threads;
    if (s.tasks > shared_members) s.tasks = shared_members;
    const struct gt_step step = {run_share, &s, .count = s.tasks, .threads = threads, .work = shared_work};
    if (s.tasks) gt_run_step(blas, &step);
    for (int64_t group = 0, first = 0; group < b->groups; group++) {
        struct gt_call g = gt_group_call(b, group);
        const struct gt_plan *plan = entry_of(&s, &g)->plan;
        if (plan->p.threads > 1) run_members(&s, plan, &g, first, first + g.batch);
        if (gt_counting()) gt_count_call_hits(&g, 1);
        first += g.batch;
    }
    return 1;
}

/* Gives the routine that takes the call, or NULL where it has run. While counting, call gt_unmute after the BLAS has returned. */
static void *route_miss(const struct gt_batch *b, struct gt_routes *routes, const void *caller) {
    const struct gt_route *route = gt_route_to_blas(routes, caller);
    if (gt_no_target_fits) gt_warn_of_instructions();
    for (int64_t group = 0; gt_counting() && group < b->groups; group++) {
        const struct gt_call g = gt_group_call(b, group);
        gt_count_group(b, &g, 0);
    }
    if (gt_counting()) gt_mute();
    if (!route->targets[0]) gt_run_batch_without_routine(routes->name, b, route);
    return route->targets[0];
}

#define DISPATCH(name, int_t, described, forward)                                                                       \
    typedef int_t own_int;                                                                                              \
    static struct gt_routes routes = {#name, name};                                                                     \
    const struct gt_route *route = gt_route_of(&routes, __builtin_return_address(0));                                   \
    const int ilp64 = route->blas.ilp64;                                                                                \
    const struct gt_batch batch = described;                                                                            \
    if (run_tuned(&batch, &route->blas)) return;                                                                        \
    void *real = route_miss(&batch, &routes, __builtin_return_address(0));                                              \
    if (real) forward;                                                                                                  \
    if (gt_counting()) gt_unmute();

#define CBLAS(name, int_t, r, type, c_type, scalar_t, address)                                                          \
    GT_EXPORT void name(GT_CBLAS_PARAMETERS_##r(scalar_t)) {                                                            \
        DISPATCH(name, int_t, (GT_CBLAS_BATCH(r, type, address)), GT_CBLAS_FORWARD(real, r, scalar_t))                  \
    }

#define FORTRAN(name, int_t, r, type, ...)                                                                              \
    GT_EXPORT void name(GT_FORTRAN_PARAMETERS_##r(int_t)) {                                                             \
        DISPATCH(name, int_t, (GT_FORTRAN_BATCH(r, type)), GT_FORTRAN_FORWARD(real, r, int_t))                          \
    }

GT_BATCH_NAMES(CBLAS, FORTRAN)
