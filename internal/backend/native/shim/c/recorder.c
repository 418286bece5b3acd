/* The recorder's BLAS routines: each counts its call, passes it on and times it. */
#include <stdio.h>
#include <stdlib.h>

#include "blas.h"
#include "clock.h"
#include "profile.h"
#include "route.h"

static void read_scalar(double to[2], int type, const void *from) {
    for (int i = 0; i <= gt_types[type].is_complex; i++)
        to[i] = gt_types[type].real == GT_F32 ? ((const float *)from)[i] : ((const double *)from)[i];
}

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

__attribute__((noinline)) static struct call begin(const struct gt_blas *blas, int type, int order, int ta, int tb, int64_t m, int64_t n,
                                                   int64_t k, int64_t lda, int64_t ldb, int64_t ldc, const void *alpha, const void *beta) {
    /* A row-major product is the column-major one with its operands exchanged. */
    const int row = order == CblasRowMajor;
    struct gt_job j = {
        .backend = GT_CPU, .a_type = type, .b_type = type, .c_type = type, .compute_type = type,
        .trans_a = row ? tb : ta, .trans_b = row ? ta : tb, .m = row ? n : m, .n = row ? m : n, .k = k, .batch = 1,
        .lda = row ? ldb : lda, .ldb = row ? lda : ldb, .ldc = ldc,
    };
    if (!row && order != CblasColMajor) j.trans_a = -1;
    read_scalar(j.alpha, type, alpha);
    read_scalar(j.beta, type, beta);
    struct call call = {gt_count_threaded_call(&j, gt_allowed_threads(blas)), blas};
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

/* CBLAS takes a real scalar by value, and a complex one by its address. */
#define CBLAS(name, int_t, type, scalar_t, address)                                                                     \
    GT_EXPORT void name(GT_CBLAS_PARAMETERS(scalar_t)) {                                                                \
        static struct gt_routes routes = {#name, name};                                                                 \
        const struct gt_route *route = route_or_abort(&routes, __builtin_return_address(0));                            \
        const int wide = route->blas.ilp64;                                                                             \
        const struct call call = begin(                                                                                 \
            &route->blas, type, order, gt_cblas_op(ta), gt_cblas_op(tb),                                                \
            GT_BY_VALUE(int_t, wide, m), GT_BY_VALUE(int_t, wide, n), GT_BY_VALUE(int_t, wide, k),                      \
            GT_BY_VALUE(int_t, wide, lda), GT_BY_VALUE(int_t, wide, ldb), GT_BY_VALUE(int_t, wide, ldc),                \
            address alpha, address beta);                                                                               \
        GT_CBLAS_FORWARD(route->targets[0], scalar_t);                                                                  \
        end(&call);                                                                                                     \
    }

#define FORTRAN(name, int_t, type, ...)                                                                                 \
    GT_EXPORT void name(GT_FORTRAN_PARAMETERS(int_t, void)) {                                                           \
        static struct gt_routes routes = {#name, name};                                                                 \
        const struct gt_route *route = route_or_abort(&routes, __builtin_return_address(0));                            \
        const int wide = route->blas.ilp64;                                                                             \
        const struct call call = begin(                                                                                 \
            &route->blas, type, CblasColMajor, gt_letter_op(*ta), gt_letter_op(*tb),                                    \
            GT_BY_ADDRESS(wide, m), GT_BY_ADDRESS(wide, n), GT_BY_ADDRESS(wide, k),                                     \
            GT_BY_ADDRESS(wide, lda), GT_BY_ADDRESS(wide, ldb), GT_BY_ADDRESS(wide, ldc), alpha, beta);                 \
        GT_FORTRAN_FORWARD(route->targets[0], int_t, void);                                                             \
        end(&call);                                                                                                     \
    }

GT_BLAS_NAMES(CBLAS, FORTRAN, s, GT_F32, float, &)
GT_BLAS_NAMES(CBLAS, FORTRAN, d, GT_F64, double, &)
GT_BLAS_NAMES(CBLAS, FORTRAN, c, GT_C32, const void *, )
GT_BLAS_NAMES(CBLAS, FORTRAN, z, GT_C64, const void *, )
