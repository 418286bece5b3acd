// f32 from three TF32 products: each number is a high and a low part, and only the product of two low parts is left out.
#pragma once
#include "wgmma_operand.cuh"
#include "wgmma_ptx.cuh"

// An infinity becomes the low part, beside a finite high part of its sign. In the high part it would also meet the
// other operand's low part, which may be 0 or of either sign, and give a NaN.
INLINE void split(float x, float &high, float &low) {
    constexpr unsigned largest = 0x7f7fe000, infinity = 0x7f800000, dropped_bits = 0x1fff;
    const unsigned bits = __float_as_uint(clamp_magnitude(x, __uint_as_float(largest)));
    high = __uint_as_float((bits + (dropped_bits + 1) / 2) & ~dropped_bits);
    low = x - high;
    if (fabsf(x) == __uint_as_float(infinity)) high *= 0x1p-126f;
}

// A warpgroup splits the right tile. The high parts replace it. Both run along k afterwards, as TF32 must.
INLINE void split_right_tile(char *tile, char *lows) {
    static_assert(COLUMNS <= WARPGROUP || !EMULATES, "a thread has one column");
    const int column = threadIdx.x % WARPGROUP;
    float x[BLOCK_K];
    if (column < COLUMNS) {
        UNROLL for (int k = 0; k < BLOCK_K; k += 4) {
            if constexpr (Right::along_k) {
                const auto run = load<4>((const float *)(tile + Right::offset(column, k)));
                UNROLL for (int e = 0; e < 4; e++) x[k + e] = run.at[e];
            } else {
                UNROLL for (int e = 0; e < 4; e++) x[k + e] = *(const float *)(tile + Right::offset(column, k + e));
            }
        }
    }
    // A warp's columns are one square, which it overwrites.
    __syncwarp();
    if (column >= COLUMNS) return;
    UNROLL for (int piece = 0; piece < BLOCK_K / 4; piece++) {
        Vector<float, 4> high, low;
        UNROLL for (int e = 0; e < 4; e++) split(x[4 * piece + e], high.at[e], low.at[e]);
        *(Vector<float, 4> *)(tile + swizzled(column, piece)) = high;
        *(Vector<float, 4> *)(lows + swizzled(column, piece)) = low;
    }
}

// Multiplies 64 rows of a stage. The left operand is split in registers.
INLINE void multiply_parts(float (&sums)[COLUMNS / 2], const char *left, int first_row, const char *right, const char *lows) {
    const int lane = threadIdx.x % 32, row = first_row + threadIdx.x % WARPGROUP / 32 * 16 + lane / 4;
    float high[4][4], low[4][4];
    UNROLL for (int step = 0; step < 4; step++) {
        UNROLL for (int e = 0; e < 4; e++) {
            const int at = Left::offset(row + e % 2 * 8, step * STEP_K + lane % 4 + e / 2 * 4);
            split(*(const float *)(left + at), high[step][e], low[step][e]);
        }
        pin_registers(high[step]);
        pin_registers(low[step]);
    }
    const auto descriptor = [](const char *tile, int step) { return matrix_descriptor(tile, 0) + step * STEP_K * sizeof(float) / 16; };
    wgmma_begin();
    // The tensor cores cut each sum off, so the small terms go first, while the sum is small too.
    UNROLL for (int step = 0; step < 4; step++) {
        wgmma(sums, low[step], descriptor(right, step), step > 0);
        wgmma(sums, high[step], descriptor(lows, step), true);
    }
    UNROLL for (int step = 0; step < 4; step++) wgmma(sums, high[step], descriptor(right, step), true);
    wgmma_commit();
}
