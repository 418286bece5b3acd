// Multiplies on the tensor cores. A worker is a warp, with TILE_M x TILE_N products of 16 x 8.
//
// 16-bit inputs are summed in f32. f32 inputs are widened to f64, which is exact: where the f64 tensor cores are as
// fast as plain f32 arithmetic, they need a fraction of its instructions and of its reads from shared memory.
#pragma once
#include "element.cuh"

template <bool NARROW> struct Registers { using input = double; using sum = double; };
template <> struct Registers<true> { using input = unsigned; using sum = float; };

template <class In, class A, class B> struct Core {
    static constexpr bool narrow = sizeof(In) == 2;
    static constexpr int step = narrow ? 16 : 8;
    using Input = typename Registers<narrow>::input;

    typename Registers<narrow>::sum sums[TILE_M][TILE_N][4] = {};
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int row = warp % GROUP_M * 16 * TILE_M, col = warp / GROUP_M % GROUP_N * 8 * TILE_N, slice = warp / (GROUP_M * GROUP_N);

    // This lane's share of 8 rows by one step of k. Wide types take k in another order than the instruction's, the
    // same for both operands, so that a lane's two elements are neighbours.
    template <class X> INLINE void fragment(Input (&f)[2], const In *tile, int w, int k) const {
        // The layout repeats every 8 lines, so the compiler can keep the lane's part of the address.
        tile += (X::along_k ? w : k) * X::pitch;
        if constexpr (narrow) {
            load_matrices<!X::along_k>(f[0], f[1], tile + (X::along_k ? X::index(lane % 8, k + (lane & 8)) : X::index(lane % 16, w)));
        } else if constexpr (X::along_k) {
            auto pair = load<2>(tile + X::index(lane / 4, k + lane % 4 * 2));
            f[0] = pair.at[0], f[1] = pair.at[1];
        } else {
            const In *first = tile + X::index(lane % 4 * 2, w + lane / 4);
            f[0] = first[0], f[1] = first[X::pitch];
        }
    }

    INLINE void multiply(const In *a, const In *b) {
        _Pragma("unroll 4") for (int s = 0; s < STEPS; s++) {
            int k = (s * GROUP_K + slice) * step;
            Input x[2 * TILE_M][2], y[TILE_N][2];
            UNROLL for (int i = 0; i < 2 * TILE_M; i++) fragment<A>(x[i], a, row + 8 * i, k);
            UNROLL for (int j = 0; j < TILE_N; j++) fragment<B>(y[j], b, col + 8 * j, k);
            UNROLL for (int i = 0; i < TILE_M; i++)
                UNROLL for (int j = 0; j < TILE_N; j++)
                    mma<IN_TYPE == GT_R16BF>(sums[i][j], x[2 * i][0], x[2 * i + 1][0], x[2 * i][1], x[2 * i + 1][1], y[j][0], y[j][1]);
        }
    }

    template <class Real> INLINE void store(Real *partial) const {
        Real *first = partial + (slice * BLOCK_N + col + lane % 4 * 2) * PITCH_D + row + lane / 4;
        UNROLL for (int i = 0; i < TILE_M; i++)
            UNROLL for (int j = 0; j < TILE_N; j++)
                UNROLL for (int e = 0; e < 4; e++) first[(8 * j + e % 2) * PITCH_D + 16 * i + e / 2 * 8] = sums[i][j][e];
    }
};
