// Multiplies with plain fused multiply-adds. A worker is a thread, with TILE_M x TILE_N sums.
#pragma once
#include "element.cuh"

template <class In, class A, class B> struct Core {
    using Real = typename Element<IN_TYPE>::real;
    static constexpr int widest = 16 / sizeof(In), step = widest;

    Real sums[TILE_M][TILE_N] = {};
    int x = threadIdx.x % GROUP_M, y = threadIdx.x / GROUP_M % GROUP_N, slice = threadIdx.x / (GROUP_M * GROUP_N);

    // How many of a thread's rows are neighbours: as many as one load takes, where rows are contiguous.
    template <class X, int TILE> static constexpr int adjacent = X::along_k ? 1 : (TILE & -TILE) < widest ? (TILE & -TILE) : widest;

    template <class X, int TILE, int GROUP> static INLINE int tile_row(int thread, int i) {
        constexpr int v = adjacent<X, TILE>;
        return (i / v * GROUP + thread) * v + i % v;
    }

    template <class X, int TILE, int GROUP> static INLINE void fragment(Real (&f)[TILE][step], const In *tile, int thread, int k) {
        constexpr int v = adjacent<X, TILE>;
        UNROLL for (int i = 0; i < TILE; i += v) {
            const In *first = tile + X::offset(tile_row<X, TILE, GROUP>(thread, i), k);
            if constexpr (X::along_k) {
                auto run = load<step>(first);
                UNROLL for (int s = 0; s < step; s++) f[i][s] = run.at[s];
            } else {
                UNROLL for (int s = 0; s < step; s++) {
                    auto run = load<v>(first + s * X::pitch);
                    UNROLL for (int e = 0; e < v; e++) f[i + e][s] = run.at[e];
                }
            }
        }
    }

    INLINE void multiply(const In *a, const In *b) {
        _Pragma("unroll 4") for (int s = 0; s < STEPS; s++) {
            int k = (s * GROUP_K + slice) * step;
            Real p[TILE_M][step], q[TILE_N][step];
            fragment<A, TILE_M, GROUP_M>(p, a, x, k);
            fragment<B, TILE_N, GROUP_N>(q, b, y, k);
            UNROLL for (int e = 0; e < step; e++)
                UNROLL for (int j = 0; j < TILE_N; j++)
                    UNROLL for (int i = 0; i < TILE_M; i++) sums[i][j] += p[i][e] * q[j][e];
        }
    }

    INLINE void store(Real *partial) const {
        UNROLL for (int j = 0; j < TILE_N; j++)
            UNROLL for (int i = 0; i < TILE_M; i++)
                partial[(slice * BLOCK_N + tile_row<B, TILE_N, GROUP_N>(y, j)) * PITCH_D + tile_row<A, TILE_M, GROUP_M>(x, i)] = sums[i][j];
    }
};
