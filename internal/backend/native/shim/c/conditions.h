/* A call goes to the BLAS where its conditions differ too much from those that its entry was tuned under. */
#ifndef GT_CONDITIONS_H
#define GT_CONDITIONS_H

#include "fpmode.h"
#include "tasks.h"

/* Below so many multiply-adds no BLAS gains from threads. */
enum { GT_THREADED_WORK = 1 << 18 };

/* The OpenBLAS that the entries were timed against. A later one may be faster than they are. */
extern int gt_tuned_openblas __attribute__((visibility("hidden")));

/* Call it before the first hit. */
void gt_read_conditions(void);
__attribute__((cold)) void gt_warn_of_newer_openblas(int version);
int gt_meets_thread_conditions(const struct gt_entry *e, double work, const struct gt_blas *blas);

GT_INLINE int meets_conditions(const struct gt_entry *e, const struct gt_call *g, const struct gt_blas *blas) {
    if (__builtin_expect(blas->openblas_version > gt_tuned_openblas, 0)) {
        gt_warn_of_newer_openblas(blas->openblas_version);
        return 0;
    }
    /* A kernel's unused lanes could raise an exception that the BLAS would not. */
    if (gt_fp_traps(gt_fp_mode())) return 0;
    const uint64_t work = (uint64_t)g->m * g->n * g->k;
    return work < GT_THREADED_WORK || gt_meets_thread_conditions(e, work, blas);
}

#endif
