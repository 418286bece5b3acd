/* Finds the region for a call that has no entry of its own. */
#ifndef GT_REGIONS_H
#define GT_REGIONS_H

#include "runtime.h"

/* An octave of sizes has 32 bands, so each size up to 64 has a band of its own. */
enum { GT_BAND_BITS = 5, GT_BANDS = 32 << GT_BAND_BITS };

/* The top bits of the size as a double. x86's instruction for the highest bit takes a nanosecond or more on AMD's CPUs. */
GT_INLINE uint32_t gt_band(uint32_t size) {
    const union { double value; uint64_t bits; } x = {size};
    return ((x.bits >> (52 - GT_BAND_BITS)) - (1023 << GT_BAND_BITS)) % GT_BANDS;
}

/* A constant in each entry point, so that the regions of one routine do not slow the misses of most others. */
GT_INLINE int gt_routine_class(int routine, int c_type) {
    if (routine == GT_GEMM_BATCH || routine == GT_GEMM_BATCH_STRIDED) return 7;
    if (c_type != GT_F32 && c_type != GT_F64) return 6;
    const int pair = routine == GT_GEMM ? 0 : routine == GT_GEMV ? 2 : 4;
    return pair + (c_type == GT_F64);
}

/*
 * Sets of regions, as bits: those that reach each band of m, n and k, and those of each class of routine, by whether beta is 0.
 * Past 64 regions they share the bits, and more misses get through.
 */
extern struct gt_region_filter {
    uint64_t of_band[3][GT_BANDS], of_class[8][2];
} gt_region_filter __attribute__((visibility("hidden")));

/* It follows the borders closely, since a look-up in vain costs a tiny call a fifth of its time. row_major is 0 or 1. */
GT_INLINE int gt_may_be_in_region(int routine, int c_type, int row_major, uint32_t m, uint32_t n, uint32_t k, int beta_zero) {
    const struct gt_region_filter *f = &gt_region_filter;
    const uint64_t of_sizes = f->of_band[row_major][gt_band(m)] & f->of_band[1 - row_major][gt_band(n)] & f->of_band[2][gt_band(k)];
    return (of_sizes & f->of_class[gt_routine_class(routine, c_type)][beta_zero]) != 0;
}

/* Until this has run, no call has a region. */
void gt_index_regions(void);

/* NULL where no region serves the call. One that does has checked its arguments. */
const struct gt_entry *gt_find_region(const struct gt_call *call, int target);

#endif
