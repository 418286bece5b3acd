/* The tasks of one parallel step, and the pools that can run them. */
#ifndef GT_TASKS_H
#define GT_TASKS_H

#include <stdatomic.h>

#include "runtime.h"
#include "vendor_blas.h"

struct gt_tasks {
    gt_task *task;
    void *arg;
    int count, threads;
    /* The caller's floating-point mode. */
    uint32_t fp_mode;
    /* The first task that no thread has taken. It starts at `threads`. */
    atomic_int *next;
};

/* Runs the task `first`, then any that are left, in the caller's floating-point mode. The thread keeps its own mode. */
void gt_run_tasks(const struct gt_tasks *tasks, int first, int thread);

/* pool.c: our own threads. They serve one caller at a time. */
void gt_run_on_own_pool(struct gt_tasks tasks);
void gt_forget_own_pool(void);

/* program_threads.c: the program's threads. */
void gt_run_on_openblas(const struct gt_blas *blas, const struct gt_tasks *tasks);
void gt_run_on_openmp(const struct gt_openmp *openmp, int team, const struct gt_tasks *tasks);
/* Ends a team that GNU's run time started for us. Returns whether the child is sure to find no team of the parent's. */
int gt_prepare_openmp_for_fork(void);

/* Whether the calling thread's stack is known to hold what OpenBLAS puts on it to start its threads. */
enum gt_stack { GT_STACK_AMPLE, GT_STACK_SMALL, GT_STACK_UNKNOWN };
enum gt_stack gt_stack_room(void);

#endif
