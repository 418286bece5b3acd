/*
 * Tells most misses from the calls that may have an entry or a region. Every call of the BLAS pays for it, and twenty
 * instructions are 3% of the smallest, so it has no branch and takes few registers.
 */
#ifndef GT_FILTER_H
#define GT_FILTER_H

#include "runtime.h"

/* Sizes from this one on count as equal. */
enum { GT_FILTER_MAX_SIZE = 1023 };

struct gt_filter {
    /*
     * Sets of regions, as bits: those that reach each m, n and k, and those of each class of routine. Past 64 regions
     * they share the bits, and more misses get through.
     */
    uint64_t regions_of_size[3][GT_FILTER_MAX_SIZE + 1], regions_of_class[8];
    /* 1 at the hash of each entry's sizes. */
    uint8_t entries[1 << 16];
};

/* By whether m and n are exchanged, as in a row-major call, and whether beta is 0. */
extern struct gt_filter gt_filters[2][2] __attribute__((visibility("hidden")));

/* A constant in each entry point, so that the regions of one routine do not slow the misses of most others. */
GT_INLINE int gt_routine_class(int routine, int c_type) {
    if (routine == GT_GEMM_BATCH || routine == GT_GEMM_BATCH_STRIDED) return 7;
    if (c_type != GT_F32 && c_type != GT_F64) return 6;
    const int pair = routine == GT_GEMM ? 0 : routine == GT_GEMV ? 2 : 4;
    return pair + (c_type == GT_F64);
}

/* Calls whose sizes are all up to 38 differ in it. */
GT_INLINE uint16_t gt_filter_hash(uint32_t m, uint32_t n, uint32_t k) { return (m * 41 + n) * 41 + k; }

GT_INLINE uint32_t gt_filter_size(uint32_t size) { return size < GT_FILTER_MAX_SIZE ? size : GT_FILTER_MAX_SIZE; }

/* Ends a step. gcc would otherwise start them all at once, and save registers for that. */
#define GT_ONE_AT_A_TIME(value) __asm__ volatile("" : "+r"(value))

/* 0 where the call is surely a miss. */
GT_INLINE uint64_t gt_may_hit(int routine, int c_type, int exchanged, uint32_t m, uint32_t n, uint32_t k, int beta_zero) {
    const struct gt_filter *f = &gt_filters[exchanged][beta_zero];
    GT_ONE_AT_A_TIME(f);
    uint64_t found = f->regions_of_class[gt_routine_class(routine, c_type)] & f->regions_of_size[0][gt_filter_size(m)];
    GT_ONE_AT_A_TIME(found);
    found &= f->regions_of_size[1][gt_filter_size(n)];
    GT_ONE_AT_A_TIME(found);
    found &= f->regions_of_size[2][gt_filter_size(k)];
    GT_ONE_AT_A_TIME(found);
    found |= f->entries[gt_filter_hash(m, n, k)];
    GT_ONE_AT_A_TIME(found);
    return found;
}

void gt_filter_add_entry(const struct gt_entry *e);

/* index is the region's in the library. */
void gt_filter_add_region(const struct gt_entry *e, int index);

#endif
