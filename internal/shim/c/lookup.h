/* Finds the entry for a call. It is inline because a tiny product takes little longer than this does. */
#include <stdatomic.h>

#include "runtime.h"

/* Entries hang on their lower bounds, which are the size that was tuned. */
GT_INLINE uint32_t hash(int64_t m, int64_t n, int64_t k, int64_t lda, int64_t ldc) {
    return (m * 0x9e3779b97f4a7c15 + n * 0xc2b2ae3d27d4eb4f + k * 0x165667b19e3779f9 + (lda + 3 * ldc) * 0x27d4eb2f165667c5) >> 40;
}

GT_INLINE int serves(const struct gt_entry *e, const struct gt_call *g) {
    return g->m >= e->low[0] && g->m <= e->high[0] && g->n >= e->low[1] && g->n <= e->high[1] &&
           g->k >= e->low[2] && g->k <= e->high[2] && g->lda == e->lda && g->ldb == e->ldb && g->ldc == e->ldc &&
           g->trans_a == e->trans_a && g->trans_b == e->trans_b && g->ab_type == e->ab_type && g->c_type == e->c_type &&
           e->beta == gt_beta_class(g->beta);
}

/* An entry's arguments are legal, so a call that matches one needs no other check. */
GT_INLINE const struct gt_entry *lookup(const struct gt_call *g) {
    for (uint32_t i = hash(g->m, g->n, g->k, g->lda, g->ldc);; i++) {
        const struct gt_entry *e = gt_library.slots[i & (gt_library.slot_count - 1)];
        if (!e || serves(e, g)) return e;
    }
}
