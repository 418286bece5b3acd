/* Finds the entry for a call. It is inline because a tiny product takes little longer than this does. */
#ifndef GT_LOOKUP_H
#define GT_LOOKUP_H

#include <stdatomic.h>

#include "regions.h"

/* Entries are hashed by their lower bounds, which are the size that was tuned. */
GT_INLINE uint32_t hash(uint32_t m, uint32_t n, uint32_t k, uint32_t lda, uint32_t ldc) {
    return (m * 0x9e3779b1 + n * 0x85ebca6b + k * 0xc2b2ae35 + (lda + 3 * ldc) * 0x27d4eb2f) >> 13;
}

GT_INLINE int serves(const struct gt_entry *e, const struct gt_call *g) {
    return g->m == e->low[0] && g->n == e->low[1] && g->k == e->low[2] && g->lda == e->lda && g->ldb == e->ldb && g->ldc == e->ldc &&
           /* Not with &&, of which gcc makes one wide load that waits for two narrow stores. */
           !((g->trans_a ^ e->trans_a) | (g->trans_b ^ e->trans_b) | (g->ab_type ^ e->ab_type) | (g->c_type ^ e->c_type)) &&
           g->routine == e->routine && g->batch == e->batch && e->beta == gt_call_beta_class(g);
}

/* An entry's arguments are legal, so a call that matches one needs no other check. */
GT_INLINE const struct gt_entry *lookup(const struct gt_call *g, int target) {
    for (uint32_t i = hash(g->m, g->n, g->k, g->lda, g->ldc);; i++) {
        const struct gt_entry *e = gt_library.slots[i & (gt_library.slot_count - 1)];
        if (!e || (serves(e, g) && gt_is_of_target(e, target))) return e;
    }
}

/* Fills the hash table and the filter with the entries of the targets that fit. */
void gt_index_entries(void);

#endif
