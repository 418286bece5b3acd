#include "filter.h"

struct gt_filter gt_filters[2][2];

void gt_filter_add_entry(const struct gt_entry *e) {
    for (int exchanged = 0; exchanged < 2; exchanged++)
        gt_filters[exchanged][e->beta == GT_BETA_ZERO].entries[gt_filter_hash(e->low[exchanged], e->low[!exchanged], e->low[2])] = 1;
}

static void add_to_sizes(uint64_t *regions_of_size, uint32_t low, uint32_t high, uint64_t bit) {
    for (uint32_t size = gt_filter_size(low); size <= gt_filter_size(high); size++) regions_of_size[size] |= bit;
}

void gt_filter_add_region(const struct gt_entry *e, int index) {
    const uint64_t bit = 1ull << index % 64;
    for (int exchanged = 0; exchanged < 2; exchanged++) {
        struct gt_filter *f = &gt_filters[exchanged][e->beta == GT_BETA_ZERO];
        f->regions_of_class[gt_routine_class(e->routine, e->c_type)] |= bit;
        add_to_sizes(f->regions_of_size[exchanged], e->low[0], e->high[0], bit);
        add_to_sizes(f->regions_of_size[!exchanged], e->low[1], e->high[1], bit);
        add_to_sizes(f->regions_of_size[2], e->low[2], e->high[2], bit);
    }
}
