/* An entry won under certain conditions. Where a call's are too unlike them, it goes to the BLAS. */
#ifndef GT_ADMIT_H
#define GT_ADMIT_H

#include "fpmode.h"
#include "tasks.h"

/* Below so many multiply-adds no BLAS gains from threads. */
enum { GT_THREADED_WORK = 1 << 18 };

/* Entries won against one OpenBLAS; nothing says that they beat a later one. */
extern int gt_newest_openblas __attribute__((visibility("hidden")));

/* Call it before the first hit. */
void gt_read_conditions(void);
__attribute__((cold)) void gt_tell_of_newer_openblas(int version);
int gt_admits_threads(const struct gt_entry *e, double work, const struct gt_blas *blas);

GT_INLINE int admits(const struct gt_entry *e, const struct gt_call *g, const struct gt_blas *blas) {
    if (__builtin_expect(blas->openblas_version > gt_newest_openblas, 0)) {
        gt_tell_of_newer_openblas(blas->openblas_version);
        return 0;
    }
    /* A kernel's unused lanes could raise an exception that the BLAS would not. */
    if (gt_fp_traps(gt_fp_mode())) return 0;
    const uint64_t work = (uint64_t)g->m * g->n * g->k;
    return work < GT_THREADED_WORK || gt_admits_threads(e, work, blas);
}

#endif
