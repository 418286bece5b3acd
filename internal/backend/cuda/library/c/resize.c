/* Prepares a region's plan for the sizes of one call, on the caller's stack. Nothing is allocated, and no thread waits. */
#include <stdatomic.h>
#include <string.h>

#include "table.h"

enum { ANSWERS = 1024 };

/*
 * What cuBLASLt said of recent sizes, since asking takes longer than a launch. A thread that finds one busy does without,
 * so a fork at the wrong moment costs the child only that answer.
 */
static struct answer {
    atomic_flag busy;
    const struct gt_solution *of_centre;
    int status;
    struct gt_solution solution;
} answers[ANSWERS];

static int prepare(struct gt_solution *s, const struct gt_cuda_entry *centre, const struct gt_solution *of_centre, const struct gt_job *j, void *handle) {
    s->plan = centre->plan;
    s->given = *j;
    s->kernel = of_centre->kernel;
    s->pad_kernel = of_centre->pad_kernel;
    s->resident_clusters = of_centre->resident_clusters;
    if (s->plan.threads) return gt_prepare(s, handle);
    /* cuBLASLt may load code, which must not break a capture. */
    int mode = CU_CAPTURE_RELAXED;
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
    const int status = gt_prepare(s, handle);
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
    return status;
}

int gt_resize(struct gt_solution *s, const struct gt_cuda_entry *centre, const struct gt_solution *of_centre, const struct gt_job *j, void *handle) {
    /* Our own kernels need only some arithmetic. */
    if (centre->plan.threads) return prepare(s, centre, of_centre, j, handle);
    struct answer *a = &answers[(gt_hash_job(j) + (uintptr_t)of_centre / sizeof *of_centre) % ANSWERS];
    if (atomic_flag_test_and_set_explicit(&a->busy, memory_order_acquire)) return prepare(s, centre, of_centre, j, handle);
    if (a->of_centre != of_centre || memcmp(&a->solution.given, j, GT_KEY_BYTES)) {
        a->of_centre = of_centre;
        a->status = prepare(&a->solution, centre, of_centre, j, handle);
    }
    const int status = a->status;
    *s = a->solution;
    atomic_flag_clear_explicit(&a->busy, memory_order_release);
    return status;
}
