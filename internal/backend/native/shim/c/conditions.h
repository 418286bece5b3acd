/*
 * Chooses among the entries of several targets by the CPU and the BLAS. A call goes to the BLAS where its conditions
 * differ too much from those that its entry was tuned under.
 */
#ifndef GT_CONDITIONS_H
#define GT_CONDITIONS_H

#include "fpmode.h"
#include "tasks.h"

/* Below so many multiply-adds no BLAS gains from threads. */
enum { GT_THREADED_WORK = 1 << 18 };

/* The oldest OpenBLAS that entries were timed against. A later one may be faster than they are. */
extern int gt_tuned_openblas __attribute__((visibility("hidden")));
extern int gt_no_target_fits __attribute__((visibility("hidden")));

/* Marks the targets that fit this CPU. Call it before the entries are indexed. */
void gt_choose_targets(void);

/* Says that no target fits. The library prints one warning at most, and only in a process that calls a BLAS. */
__attribute__((cold)) void gt_warn_of_instructions(void);

/* A plan for any size, or NULL. */
const struct gt_plan *gt_default_plan(const struct gt_call *g);

/* Of the entries and regions for the call that one was found for, the one that was tuned for the most similar threads. */
const struct gt_entry *gt_nearest_in_threads(const struct gt_entry *found, const struct gt_call *g, const struct gt_blas *blas, int threads);

/* Whether an entry has a plan, and that may run the call. */
int gt_meets_conditions(const struct gt_entry *e, const struct gt_call *g, const struct gt_blas *blas);

/* The two above in one: the entry to run, or NULL. */
const struct gt_entry *gt_entry_for_blas(const struct gt_entry *found, const struct gt_call *g, const struct gt_blas *blas);

/* The entry that was found for a call, or another target's that suits the BLAS better. NULL leaves the call to the BLAS. */
GT_INLINE const struct gt_entry *entry_to_run(const struct gt_entry *found, const struct gt_call *g, const struct gt_blas *blas) {
    const int is_small = (uint64_t)g->m * g->n * g->k < GT_THREADED_WORK;
    const int is_usual = found->plan && blas->openblas_version <= gt_tuned_openblas && !gt_fp_traps(gt_fp_mode());
    if (__builtin_expect(is_small && is_usual, 1)) return found;
    return gt_entry_for_blas(found, g, blas);
}

#endif
