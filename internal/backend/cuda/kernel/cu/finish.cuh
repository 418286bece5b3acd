// Adds up the partial sums of a tile, which lie in the shared memory of a cluster's blocks, and writes D.
// The order of the additions is fixed, so equal inputs give equal bits.
#pragma once
#include "element.cuh"

template <class Out, class Real> struct Finish {
    static constexpr int v = BYTES_D / sizeof(Out), per_column = BLOCK_M / v, slice_size = BLOCK_N * PITCH_D;
    // So many loads of C are under way at once.
    static constexpr int rounds = (per_column * BLOCK_N + THREADS - 1) / THREADS, together = rounds < 4 ? rounds : 4;
    using Sum = Vector<Real, v>;

    const gt_gemm_arguments &g;
    int row, col;

    INLINE const Out *c() const { return (const Out *)g.c + blockIdx.z * g.stride_c + col * g.ldc + row; }

    // C is needed last, so it can be on its way during the product.
    INLINE void prefetch() const {
        constexpr int line = 128 / sizeof(Out), lines = (BLOCK_M + line - 1) / line;
        if (g.beta == 0 || cluster_rank() != 0) return;
        for (int i = threadIdx.x; i < lines * min(BLOCK_N, g.n - col); i += THREADS)
            if (row + i % lines * line < g.m) prefetch_line(c() + i / lines * g.ldc + i % lines * line);
    }

    static INLINE void add(Sum &sum, const Real *p) {
        Sum more = load<v>(p);
        UNROLL for (int e = 0; e < v; e++) sum.at[e] += more.at[e];
    }

    static INLINE Sum over_slices(const Real *p) {
        Sum sum = load<v>(p);
        _Pragma("unroll 16") for (int s = 1; s < GROUP_K; s++) add(sum, p + s * slice_size);
        return sum;
    }

    static INLINE Sum over_blocks(const Real *p) {
        Sum sum = load<v>(in_block(p, 0));
        _Pragma("unroll 4") for (int rank = 1; rank < (int)cluster_size(); rank++) add(sum, in_block(p, rank));
        return sum;
    }

    template <bool SPLIT> INLINE void write(const Real *partial, int first, int end) const {
        Out *d = (Out *)g.d + blockIdx.z * g.stride_d + col * g.ldd + row;
        Real alpha = g.alpha, beta = g.beta;
        int rows = g.m - row;
        for (int base = first + threadIdx.x; base < end; base += together * THREADS) {
            Vector<Out, v> old[together];
            UNROLL for (int u = 0; u < together; u++) {
                unsigned at = base + u * THREADS, i = at % per_column * v, j = at / per_column;
                if (beta != 0 && (int)at < end && (int)i < rows) old[u] = load<v>(c() + j * g.ldc + i);
            }
            UNROLL for (int u = 0; u < together; u++) {
                unsigned at = base + u * THREADS, i = at % per_column * v, j = at / per_column;
                if ((int)at >= end || (int)i >= rows) continue;
                Sum sum = SPLIT ? over_blocks(partial + j * PITCH_D + i) : over_slices(partial + j * PITCH_D + i);
                Vector<Out, v> result;
                UNROLL for (int e = 0; e < v; e++) {
                    Real x = alpha * sum.at[e];
                    if (beta != 0) x += beta * (Real)old[u].at[e];
                    if (BIAS) x += (Real)((const Out *)g.bias)[row + i + e];
                    result.at[e] = x;
                }
                *(Vector<Out, v> *)(d + j * g.ldd + i) = result;
            }
        }
    }

    INLINE void run(Real *partial) const {
        int count = per_column * min(BLOCK_N, g.n - col);
        if (cluster_size() == 1) {
            __syncthreads();
            return write<false>(partial, 0, count);
        }
        if (GROUP_K > 1) {
            __syncthreads();
            for (int at = threadIdx.x; at < count; at += THREADS) {
                Real *p = partial + at / per_column * PITCH_D + at % per_column * v;
                *(Sum *)p = over_slices(p);
            }
        }
        int share = (count + cluster_size() - 1) / cluster_size(), first = share * cluster_rank();
        cluster_sync();
        write<true>(partial, first, min(first + share, count));
        // A block's shared memory goes with it, so none may end while another still reads.
        cluster_sync();
    }
};
