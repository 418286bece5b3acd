/* Finds the region for a call that has no entry of its own. Sizes are sorted into cells by their highest bits. */
#ifndef GT_REGIONS_H
#define GT_REGIONS_H

#include "runtime.h"

enum { GT_CELLS = 1 << 15 };

/* For each cell, the gt_filter_bit of the regions that reach it. m and n go either way round, since a row-major call exchanges them. */
extern uint8_t gt_region_filter[GT_CELLS] __attribute__((visibility("hidden")));

GT_INLINE uint32_t gt_cell(uint32_t m_octave, uint32_t n_octave, uint32_t k_octave) { return m_octave << 10 | n_octave << 5 | k_octave; }

/* The exponent of the size as a double. x86's instruction for the highest bit takes a nanosecond or more on AMD's CPUs. */
GT_INLINE uint32_t gt_octave(uint32_t size) {
    const union { double value; uint64_t bits; } x = {size};
    return ((x.bits >> 52) - 1023) & 31;
}

GT_INLINE uint32_t gt_cell_of(uint32_t m, uint32_t n, uint32_t k) { return gt_cell(gt_octave(m), gt_octave(n), gt_octave(k)); }

/* A constant in each entry point, so that the regions of one routine do not slow the misses of most others. */
GT_INLINE int gt_filter_bit(int routine, int c_type) {
    if (routine == GT_GEMM_BATCH || routine == GT_GEMM_BATCH_STRIDED) return 7;
    if (c_type != GT_F32 && c_type != GT_F64) return 6;
    const int pair = routine == GT_GEMM ? 0 : routine == GT_GEMV ? 2 : 4;
    return pair + (c_type == GT_F64);
}

GT_INLINE int gt_near_region(int routine, int c_type, uint32_t m, uint32_t n, uint32_t k) {
    return gt_region_filter[gt_cell_of(m, n, k)] >> gt_filter_bit(routine, c_type) & 1;
}

/* Until this has run, no call has a region. */
void gt_index_regions(void);

/* NULL where no region serves the call. One that does has checked its arguments. */
const struct gt_entry *gt_find_region(const struct gt_call *call, int target);

#endif
