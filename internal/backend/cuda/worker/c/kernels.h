/* The ways to compute the problem: cuBLAS as a program calls it, the same call into libgemmtune.so, or a plan. */
#pragma once

#include "launch.h"
#include "routine.h"

struct kernel {
    enum kernel_kind kind;
    any_routine *routine;
    struct gt_solution solution;
    /* The reference's way into cuBLASLt, for a problem that the classic routines cannot express. */
    struct lt_description description;
};

void start_kernels(void);

/*
 * Makes the kernel that a command ends in: reference, library, or plan with the fields code, pad and numbers.
 * It refuses one that cannot run the problem.
 */
void make_kernel(struct kernel *kernel, const char *text);

/* Queues a call on a set of operands, and gives its status. */
int call_kernel(struct kernel *kernel, int set);

/* Refuses the command unless the status is 0. */
void require(int status);
