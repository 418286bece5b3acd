// Which tiles a block computes, and with which blocks of its cluster it shares them.
//
// Rows belong to the instruction's left operand, and columns to its right one. They are m and n, or with SWAP n and m.
#pragma once
#include "element.cuh"

constexpr int WARPGROUP = 128, BLOCK_ROWS = 64 * ROW_BLOCKS * CONSUMERS, BLOCK_K = 4 * STEP_K;
constexpr int CLUSTER_TILES = CLUSTER_ROWS * CLUSTER_COLUMNS, CLUSTER_SIZE = CLUSTER_TILES * SPLIT_K;

// The numbers for sync_threads. Each consumer has one of its own.
enum { CONVERTER_BARRIER = 1, ALL_CONSUMERS_BARRIER, FIRST_CONSUMER_BARRIER };

// A block's place in its cluster. Ranks count down, then across, then along k.
struct Place {
    int rank = CLUSTER_SIZE > 1 ? cluster_rank() : 0;
    int down = rank % CLUSTER_ROWS, across = rank / CLUSTER_ROWS % CLUSTER_COLUMNS, slice = rank / CLUSTER_TILES;

    // The blocks of one row need the same left tiles, and those of one column the same right tiles.
    INLINE int in_row(int i) const { return rank + (i - across) * CLUSTER_ROWS; }
    INLINE int in_column(int i) const { return rank + i - down; }
    INLINE int in_slice(int i) const { return rank + (i - slice) * CLUSTER_TILES; }

    INLINE unsigned row_ranks() const {
        unsigned ranks = 0;
        UNROLL for (int i = 0; i < CLUSTER_COLUMNS; i++) ranks |= 1 << in_row(i);
        return ranks;
    }

    INLINE unsigned column_ranks() const { return ((1 << CLUSTER_ROWS) - 1) << in_column(0); }

    // The blocks that write into this one's stages, itself included.
    static constexpr int suppliers = CLUSTER_ROWS + CLUSTER_COLUMNS - 1;
    INLINE int supplier(int i) const { return i < CLUSTER_ROWS ? in_column(i) : in_row((across + i - CLUSTER_ROWS + 1) % CLUSTER_COLUMNS); }
};

struct Tile {
    int row, column, member;
};

struct Division {
    int quotient, rest;
    INLINE Division(unsigned x, gt_divisor d) : quotient(x * d.multiplier >> d.shift), rest(x - quotient * d.value) {}
};

// The grid may be smaller than the result: each cluster takes tile after tile. They run down one band of columns after
// another, so that the tiles in progress share their operands in the L2 cache.
struct Schedule {
    const gt_wgmma_arguments &g;
    Place place;
    int first = CLUSTER_SIZE > 1 ? cluster_index() : blockIdx.x, step = gridDim.x / CLUSTER_SIZE;
    // This block's part of k. It is empty where k is too short for all the slices.
    int k_tiles = (g.k + BLOCK_K - 1) / BLOCK_K;
    int k_first = k_tiles * place.slice / SPLIT_K * BLOCK_K, k_end = k_tiles * (place.slice + 1) / SPLIT_K * BLOCK_K;

    INLINE Tile tile(int index) const {
        const Division member(index, g.per_member), band(member.rest, g.per_band);
        const Division in_band(band.rest, band.quotient < g.whole_bands ? g.band : g.last_band);
        const int down = in_band.quotient * CLUSTER_ROWS + place.down;
        const int across = (band.quotient * g.band.value + in_band.rest) * CLUSTER_COLUMNS + place.across;
        return {down * BLOCK_ROWS, across * COLUMNS, member.quotient};
    }
};

// Walks round the stages. The parity tells a barrier's phase from that of the round before.
struct Cursor {
    int stage = 0, parity = 0;

    INLINE void advance() {
        if (++stage == STAGES) stage = 0, parity ^= 1;
    }
};
