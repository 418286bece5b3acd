/* An entry won under certain conditions. Where a call's are too unlike them, it goes to the BLAS. */
#ifndef GT_ADMIT_H
#define GT_ADMIT_H

#include "fpmode.h"
#include "tasks.h"

/* Below so many multiply-adds no BLAS gains from threads. */
#define GT_THREADED_WORK 0x1p18

int gt_admits_openblas(const struct gt_blas *blas);
int gt_admits_threads(const struct gt_entry *e, double work, const struct gt_blas *blas);

GT_INLINE int admits(const struct gt_entry *e, const struct gt_call *g, const struct gt_blas *blas) {
    const double work = (double)g->m * g->n * g->k;
    /* A kernel's unused lanes could raise an exception that the BLAS would not. */
    if (gt_fp_traps(gt_fp_mode())) return 0;
    if (blas->openblas[0] + blas->openblas[1] > 0 && !gt_admits_openblas(blas)) return 0;
    return work < GT_THREADED_WORK || gt_admits_threads(e, work, blas);
}

#endif
