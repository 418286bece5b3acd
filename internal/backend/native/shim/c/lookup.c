#include "lookup.h"

#include <string.h>

#include "filter.h"
#include "off.h"

static void add(const struct gt_entry *e) {
    if (!gt_library.targets[e->target].fits) return;
    if (gt_is_routine_off(e->routine, e->trans_a, e->trans_b, e->low[0], e->low[1], e->low[2])) return;
    /* One without a plan matters only where a region or another target's entry lets the call through the filter. */
    if (e->plan) gt_filter_add_entry(e);
    uint32_t i = hash(e->low[0], e->low[1], e->low[2], e->lda, e->ldc);
    while (gt_library.slots[i & (gt_library.slot_count - 1)]) i++;
    gt_library.slots[i & (gt_library.slot_count - 1)] = e;
}

/* Entries without a plan are found first, so that even a small call weighs them against those of other targets. */
void gt_index_entries(void) {
    const struct gt_entry *end = gt_library.entries + gt_library.count;
    memset(gt_library.slots, 0, gt_library.slot_count * sizeof *gt_library.slots);
    for (const struct gt_entry *e = gt_library.entries; e < end; e++)
        if (!e->plan) add(e);
    for (const struct gt_entry *e = gt_library.entries; e < end; e++)
        if (e->plan) add(e);
}
