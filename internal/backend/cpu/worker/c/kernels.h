/* The ways to compute the problem: the BLAS, the same call into libgemmtune.so, or a plan. */
#pragma once

#include "routine.h"

/* Of its entry points, the first that it has for the type is called. */
struct kernel {
    any_routine *routine;
    gt_cblas_sgemm *sgemm;
    gt_cblas_dgemm *dgemm;
    gt_fortran_gemm *fortran;
    __typeof__(gemmtune_gemm) *general;
    struct gt_plan *plan;
    int has_run;
    /* The fields that describe it. */
    char *text;
    struct kernel *next;
};

/* Forgets the last problem's kernels. The first call loads the BLAS, whose threads a plan uses as it will in a program. */
void start_kernels(void);

/* The kernel that the command ends in: kernel=reference, kernel=library, or kernel=plan driver= params= tiles=. */
struct kernel *read_kernel(void);

/* A symbol of ours, whose file is named after it. */
void *load_symbol(const char *name);

/* Calls a kernel so many times. result takes the place of the problem's. */
void call_kernel(const struct kernel *kernel, const struct scalars *scalars, char *result, int64_t times);
