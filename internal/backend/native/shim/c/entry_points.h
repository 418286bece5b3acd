/* CBLAS and FORTRAN define one exported name. The including file defines RUN_TUNED, as gt_run_tuned or an inline copy. */
#ifndef GT_ENTRY_POINTS_H
#define GT_ENTRY_POINTS_H

#include "calls.h"
#include "dispatch.h"
#include "filter.h"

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
        uint64_t slow = may_be_hit;                                                                                     \
        GT_ONE_AT_A_TIME(slow);                                                                                         \
        const struct gt_route *last = __atomic_load_n(&name##_last, DEPENDENCY_ORDER);                                  \
        slow |= gt_is_outside(last, __builtin_return_address(0));                                                       \
        ((__typeof__(name) *)last->targets[slow != 0])(arguments);                                                      \
    }

#define SLOW_PATH(name, int_t, type, c_type, described, alpha, beta, forward)                                           \
    typedef int_t own_int __attribute__((unused));                                                                      \
    const struct gt_route *route = gt_route_of(&name##_routes, __builtin_return_address(0));                            \
    const int ilp64 = route->blas.ilp64;                                                                                \
    struct gt_call g = described;                                                                                       \
    gt_set_scalars(&g, c_type, alpha, beta);                                                                            \
    if (RUN_TUNED(&g, route)) return;                                                                                   \
    void *real = gt_route_miss(&g, route, &name##_routes, &name##_last, __builtin_return_address(0));                   \
    if (real) forward;                                                                                                  \
    if (gt_counting()) gt_unmute();

/* By its bits without the sign, which takes half the instructions of comparing numbers. */
GT_INLINE int is_zero(int type, const void *scalar) {
    const int bytes = gt_size(gt_types[type].real);
    uint64_t real = 0, imaginary = 0;
    __builtin_memcpy(&real, scalar, bytes);
    if (gt_types[type].is_complex) __builtin_memcpy(&imaginary, (const char *)scalar + bytes, bytes);
    return (real | imaginary) << (65 - 8 * bytes) == 0;
}

GT_INLINE uint64_t may_hit_gemv(int type, int transposed, uint32_t m, uint32_t n, int beta_zero) {
    const uint32_t exchange = (m ^ n) & -transposed;
    return gt_may_hit(GT_GEMV, type, 0, m ^ exchange, 1, n ^ exchange, beta_zero);
}

/* Whether a routine's call needs the slow path. I reads an integer. */
#define MAY_HIT_gemm(type, I, row_major, transposed, alpha, beta)                                                       \
    gt_may_hit(GT_GEMM, type, row_major, I m, I n, I k, is_zero(type, beta)) | (gt_is_real_gemm(GT_GEMM, type) && is_zero(type, alpha))
#define MAY_HIT_syrk(type, I, row_major, transposed, alpha, beta) gt_may_hit(GT_SYRK_LOWER, type, 0, I n, I n, I k, is_zero(type, beta))
#define MAY_HIT_gemv(type, I, row_major, transposed, alpha, beta) may_hit_gemv(type, transposed, I m, I n, is_zero(type, beta))

#define CBLAS(name, int_t, r, type, c_type, scalar_t, address)                                                          \
    FAST_PATH(name, GT_CBLAS_PARAMETERS_##r(scalar_t), GT_CBLAS_ARGUMENTS_##r,                                          \
              MAY_HIT_##r(c_type, , order == CblasRowMajor, ta != CblasNoTrans, address alpha, address beta))           \
    static void name##_slow(GT_CBLAS_PARAMETERS_##r(scalar_t)) {                                                        \
        SLOW_PATH(name, int_t, type, c_type, GT_CBLAS_CALL_##r(type, GT_BY_VALUE), address alpha, address beta,         \
                  GT_CBLAS_FORWARD(real, r, scalar_t))                                                                  \
    }

/* The fast path passes on the lengths of the letters, whether or not the caller gave them. */
#define WITH_LENGTHS(r, type, ...) __VA_ARGS__, GT_LENGTHS_##r(type length_a, type length_b)

#define FORTRAN(name, int_t, r, type, c_type, ...)                                                                      \
    FAST_PATH(name, WITH_LENGTHS(r, size_t, GT_FORTRAN_PARAMETERS_##r(int_t)), WITH_LENGTHS(r, , GT_FORTRAN_ARGUMENTS_##r), \
              MAY_HIT_##r(c_type, *, 0, gt_lower_case(*ta) != 'n', alpha, beta))                                        \
    static void name##_slow(WITH_LENGTHS(r, size_t, GT_FORTRAN_PARAMETERS_##r(int_t))) {                                \
        SLOW_PATH(name, int_t, type, c_type, GT_FORTRAN_CALL_##r(type, GT_BY_ADDRESS), alpha, beta, GT_FORTRAN_FORWARD(real, r, int_t)) \
    }

#endif
