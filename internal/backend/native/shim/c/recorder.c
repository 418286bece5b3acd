/* The recorder's BLAS routines: each counts its call, passes it on and times it. */
#include <stdio.h>
#include <stdlib.h>

#include "calls.h"
#include "clock.h"
#include "profile.h"
#include "route.h"

/* A call that is under way. record is NULL for one that is not counted. */
struct call {
    struct gt_record *record;
    const struct gt_blas *blas;
    int64_t start;
};

static const struct gt_route *route_or_abort(struct gt_routes *routes, const void *caller) {
    const struct gt_route *route = gt_route_to_blas(routes, caller);
    if (route->targets[0]) return route;
    fprintf(stderr, "gemmtune: the program called %s, but has loaded no BLAS that has it\n", routes->name);
    abort();
}

__attribute__((noinline)) static struct call begin(const struct gt_blas *blas, struct gt_call g, const void *alpha, const void *beta) {
    gt_set_scalars(&g, g.ab_type, alpha, beta);
    struct call call = {gt_count_blas_call(&g, gt_allowed_threads(blas)), blas};
    gt_mute();
    call.start = gt_now();
    return call;
}

static void end(const struct call *call) {
    const int64_t nanoseconds = gt_now() - call->start;
    gt_unmute();
    if (!call->record) return;
    /* The threads of an OpenMP region spend their time side by side. */
    const struct gt_openmp *openmp = &call->blas->callers_openmp;
    const int64_t of_wall_time = nanoseconds / (openmp->parallel ? openmp->team_size() : 1);
    gt_add_time(call->record, of_wall_time);
    gt_profile_library(GT_CPU, call->blas->implementation, call->blas->product, of_wall_time);
    gt_profile_caller(GT_CPU, call->start, call->start + nanoseconds, nanoseconds);
}

#define RECORD(name, int_t, described, alpha, beta, forward)                                                            \
    typedef int_t own_int __attribute__((unused));                                                                      \
    static struct gt_routes routes = {#name, name};                                                                     \
    const struct gt_route *route = route_or_abort(&routes, __builtin_return_address(0));                                \
    const int ilp64 = route->blas.ilp64;                                                                                \
    const struct call call = begin(&route->blas, described, alpha, beta);                                               \
    forward;                                                                                                            \
    end(&call);

#define CBLAS(name, int_t, r, type, scalar_t, address)                                                                  \
    GT_EXPORT void name(GT_CBLAS_PARAMETERS_##r(scalar_t)) {                                                            \
        RECORD(name, int_t, GT_CBLAS_CALL_##r(type, GT_BY_VALUE), address alpha, address beta,                          \
               GT_CBLAS_FORWARD(route->targets[0], r, scalar_t))                                                        \
    }

#define FORTRAN(name, int_t, r, type, ...)                                                                              \
    GT_EXPORT void name(GT_FORTRAN_PARAMETERS_##r(int_t)) {                                                             \
        RECORD(name, int_t, GT_FORTRAN_CALL_##r(type, GT_BY_ADDRESS), alpha, beta, GT_FORTRAN_FORWARD(route->targets[0], r, int_t)) \
    }

GT_ALL_NAMES(CBLAS, FORTRAN)
