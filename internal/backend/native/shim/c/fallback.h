/*
 * Runs the calls that no BLAS takes under their own name. The library and the recorder define every name, so a program that
 * looks for an optional routine finds it there although its BLAS lacks it.
 */
#ifndef GT_FALLBACK_H
#define GT_FALLBACK_H

#include "batch.h"
#include "route.h"

/* The position in gemmtune_gemm of the first bad argument after the types, or 0. */
int gt_bad_argument(const struct gt_call *g);

/* The routes of a type's Fortran GEMM. */
struct gt_routes *gt_fallback_routes(int type);

/* For a program that is linked to us alone. Reports whether the system has a BLAS. */
int gt_load_system_blas(void);

/* Runs a legal real GEMM. */
void gt_run_untuned(const struct gt_call *g, const struct gt_route *route);

/* These run a call of any routine, or report an illegal argument. */
void gt_run_without_routine(const char *name, const struct gt_call *g, const struct gt_route *route);
void gt_run_batch_without_routine(const char *name, const struct gt_batch *b, const struct gt_route *route);

/* The library and the recorder each define this. Returns 0, with C untouched, where there is no default solution. */
int gt_run_default_plan(const struct gt_call *g, const struct gt_route *route);

#endif
