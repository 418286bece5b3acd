/* The recorder's BLAS routines: each counts its call, passes it on and times it. */
#define GT_SHARED_READERS
#include "batch.h"
#include "clock.h"
#include "fallback.h"
#include "profile.h"
#include "route.h"

/* A call that is under way. record is NULL for one that is not counted. */
struct call {
    struct gt_record *record;
    const struct gt_blas *blas;
    int64_t start;
};

int gt_run_default_plan(const struct gt_call *g, const struct gt_route *route) {
    (void)g, (void)route;
    return 0;
}

/* Such a call has no reference to be tuned against. Call gt_unmute after it has run. */
static void count_without_routine(void) {
    gt_count_other(GT_CPU, "the program's BLAS lacks the routine, so the recorder computed it");
    gt_mute();
}

__attribute__((cold, noinline)) static void run_without_routine(const char *name, const struct gt_route *route, struct gt_call g, int c_type,
                                                                const void *alpha, const void *beta) {
    gt_set_scalars(&g, c_type, alpha, beta);
    count_without_routine();
    gt_run_without_routine(name, &g, route);
    gt_unmute();
}

__attribute__((cold, noinline)) static void run_batch_without_routine(const char *name, const struct gt_route *route, const struct gt_batch *b) {
    count_without_routine();
    gt_run_batch_without_routine(name, b, route);
    gt_unmute();
}

static struct call start(const struct gt_blas *blas, struct gt_record *record) {
    gt_mute();
    return (struct call){record, blas, gt_now()};
}

/* Gives the time that the call took. */
static int64_t stop(const struct call *call) {
    const int64_t nanoseconds = gt_now() - call->start;
    gt_unmute();
    return nanoseconds;
}

/* The threads of an OpenMP region spend their time side by side. */
static int64_t of_wall_time(const struct call *call, int64_t nanoseconds) {
    const struct gt_openmp *openmp = &call->blas->callers_openmp;
    return nanoseconds / (openmp->parallel ? openmp->team_size() : 1);
}

static void add_to_profile(const struct call *call, int64_t nanoseconds) {
    gt_profile_library(GT_CPU, call->blas->implementation, call->blas->product, of_wall_time(call, nanoseconds));
    gt_profile_caller(GT_CPU, call->start, call->start + nanoseconds, nanoseconds);
}

__attribute__((noinline)) static struct call begin(const struct gt_blas *blas, struct gt_call g, int c_type, const void *alpha, const void *beta) {
    gt_set_scalars(&g, c_type, alpha, beta);
    return start(blas, gt_count_blas_call(&g, gt_allowed_threads(blas)));
}

static void end(const struct call *call) {
    const int64_t nanoseconds = stop(call);
    if (!call->record) return;
    gt_add_time(call->record, of_wall_time(call, nanoseconds));
    add_to_profile(call, nanoseconds);
}

static double volume_of(const struct gt_call *g) { return (double)g->m * g->n * g->k * g->batch; }

/* Each group is a problem, and gets the call's time by its share of the work. */
static void end_batch(const struct call *call, const struct gt_batch *b) {
    const int64_t nanoseconds = stop(call);
    int is_counted = 0;
    double volume = 0;
    for (int64_t group = 0; group < b->groups; group++) {
        const struct gt_call g = gt_group_call(b, group);
        volume += volume_of(&g);
    }
    for (int64_t group = 0; group < b->groups; group++) {
        const struct gt_call g = gt_group_call(b, group);
        struct gt_record *record = gt_count_group(b, &g, gt_allowed_threads(call->blas));
        /* An empty or illegal group must not raise a floating-point exception. */
        const double share = volume > 0 ? volume_of(&g) / volume : 0;
        if (record && share > 0 && share <= 1) gt_add_time(record, share * of_wall_time(call, nanoseconds));
        is_counted |= record != NULL;
    }
    if (is_counted) add_to_profile(call, nanoseconds);
}

/* Declares route, and what reading an integer needs. */
#define FIND_ROUTE(name, int_t)                                                                                         \
    typedef int_t own_int __attribute__((unused));                                                                      \
    static struct gt_routes routes = {#name, name};                                                                     \
    const struct gt_route *route = gt_route_to_blas(&routes, __builtin_return_address(0));                              \
    const int ilp64 = route->blas.ilp64;

#define RECORD(name, int_t, described, c_type, alpha, beta, forward)                                                    \
    FIND_ROUTE(name, int_t)                                                                                             \
    const struct gt_call g = described;                                                                                 \
    if (!route->targets[0]) return run_without_routine(#name, route, g, c_type, alpha, beta);                           \
    const struct call call = begin(&route->blas, g, c_type, alpha, beta);                                               \
    forward;                                                                                                            \
    end(&call);

#define CBLAS(name, int_t, r, type, c_type, scalar_t, address)                                                          \
    GT_EXPORT void name(GT_CBLAS_PARAMETERS_##r(scalar_t)) {                                                            \
        RECORD(name, int_t, GT_CBLAS_CALL_##r(type, GT_BY_VALUE), c_type, address alpha, address beta,                  \
               GT_CBLAS_FORWARD(route->targets[0], r, scalar_t))                                                        \
    }

#define FORTRAN(name, int_t, r, type, c_type, ...)                                                                      \
    GT_EXPORT void name(GT_FORTRAN_PARAMETERS_##r(int_t)) {                                                             \
        RECORD(name, int_t, GT_FORTRAN_CALL_##r(type, GT_BY_ADDRESS), c_type, alpha, beta, GT_FORTRAN_FORWARD(route->targets[0], r, int_t)) \
    }

GT_REAL_GEMM_NAMES(CBLAS, FORTRAN)
GT_OTHER_NAMES(CBLAS, FORTRAN)

#define RECORD_BATCH(name, int_t, described, forward)                                                                   \
    FIND_ROUTE(name, int_t)                                                                                             \
    const struct gt_batch batch = described;                                                                            \
    if (!route->targets[0]) return run_batch_without_routine(#name, route, &batch);                                     \
    const struct call call = start(&route->blas, NULL);                                                                 \
    forward;                                                                                                            \
    end_batch(&call, &batch);

#define CBLAS_BATCH(name, int_t, r, type, c_type, scalar_t, address)                                                    \
    GT_EXPORT void name(GT_CBLAS_PARAMETERS_##r(scalar_t)) {                                                            \
        RECORD_BATCH(name, int_t, (GT_CBLAS_BATCH(r, type, address)), GT_CBLAS_FORWARD(route->targets[0], r, scalar_t)) \
    }

#define FORTRAN_BATCH(name, int_t, r, type, ...)                                                                        \
    GT_EXPORT void name(GT_FORTRAN_PARAMETERS_##r(int_t)) {                                                             \
        RECORD_BATCH(name, int_t, (GT_FORTRAN_BATCH(r, type)), GT_FORTRAN_FORWARD(route->targets[0], r, int_t))         \
    }

GT_BATCH_NAMES(CBLAS_BATCH, FORTRAN_BATCH)
