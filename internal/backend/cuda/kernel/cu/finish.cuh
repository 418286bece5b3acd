// Adds up the partial sums of a tile, which lie in the shared memory of a cluster's blocks, and writes D.
// The order of the additions is fixed, so equal inputs give equal bits.
#pragma once
#include "activation.cuh"
#include "batch.cuh"

template <class Out, class Real> struct Finish {
    // D is written v elements at a time. Sums are added w at a time, whatever the alignment of D.
    static constexpr int v = BYTES_D / sizeof(Out), widest = 16 / sizeof(Real);
    static constexpr int w = v < widest && BLOCK_M % widest == 0 ? widest : v;
    static constexpr int slice_size = BLOCK_N * PITCH_D;
    static constexpr int rounds = (BLOCK_M / v * BLOCK_N + THREADS - 1) / THREADS, loads_in_flight = rounds < 4 ? rounds : 4;
    using Sum = Vector<Real, w>;

    const gt_gemm_arguments &g;
    int row, col;

    INLINE const Out *c() const { return BATCH_MEMBER(const Out, g.c, g.stride_c) + col * g.ldc + row; }

    // C is needed last, so it can be on its way during the product.
    INLINE void prefetch() const {
        constexpr int line = 128 / sizeof(Out), lines = (BLOCK_M + line - 1) / line;
        if (g.beta == 0 || cluster_rank() != 0) return;
        for (int i = threadIdx.x; i < lines * min(BLOCK_N, g.n - col); i += THREADS)
            if (row + i % lines * line < g.m) prefetch_line(c() + i / lines * g.ldc + i % lines * line);
    }

    // Replaces each of the tile's sums from first to end by the total of count terms.
    template <class Term> static INLINE void add_up(Real *partial, int first, int end, int count, Term term) {
        for (unsigned at = first + threadIdx.x * w; (int)at < end; at += THREADS * w) {
            Real *p = partial + at / BLOCK_M * PITCH_D + at % BLOCK_M;
            Sum sum = {};
            _Pragma("unroll 1") for (int base = 0; base < count; base += 8) {
                Sum terms[8] = {};
                UNROLL for (int i = 0; i < 8; i++)
                    if (base + i < count) terms[i] = load<w>(term(p, base + i));
                UNROLL for (int i = 0; i < 8; i++)
                    UNROLL for (int e = 0; e < w; e++) sum.at[e] += terms[i].at[e];
            }
            *(Sum *)p = sum;
        }
    }

    template <int V> INLINE void write(const Real *sums, int first, int end) const {
        Out *d = BATCH_MEMBER(Out, g.d, g.stride_d) + col * g.ldd + row;
        Real alpha = g.alpha, beta = g.beta;
        int rows = g.m - row;
        _Pragma("unroll 1") for (int base = first + threadIdx.x * V; base < end; base += loads_in_flight * THREADS * V) {
            Vector<Out, V> old[loads_in_flight];
            UNROLL for (int u = 0; u < loads_in_flight; u++) {
                unsigned at = base + u * THREADS * V, i = at % BLOCK_M, j = at / BLOCK_M;
                if (beta != 0 && (int)at < end && (int)i < rows) old[u] = load<V>(c() + j * g.ldc + i);
            }
            UNROLL for (int u = 0; u < loads_in_flight; u++) {
                unsigned at = base + u * THREADS * V, i = at % BLOCK_M, j = at / BLOCK_M;
                if ((int)at >= end || (int)i >= rows) continue;
                auto sum = load<V>(sums + j * PITCH_D + i);
                Vector<Out, V> result;
                UNROLL for (int e = 0; e < V; e++) {
                    Real x = alpha * sum.at[e];
                    if (beta != 0) x += beta * (Real)old[u].at[e];
                    if (EPILOGUE & EPILOGUE_BIAS) x += (Real)((const Out *)g.bias)[row + i + e];
                    result.at[e] = activate(x);
                }
                *(Vector<Out, V> *)(d + j * g.ldd + i) = result;
            }
        }
    }

    // With beta 0, C need not exist.
    INLINE bool is_result_misaligned() const {
        return is_misaligned<BYTES_D>(BATCH_MEMBER(Out, g.d, g.stride_d)) || (g.beta != 0 && is_misaligned<BYTES_D>(c()));
    }

    INLINE void run(Real *partial) const {
        int first = 0, end = BLOCK_M * min(BLOCK_N, g.n - col), blocks = cluster_size();
        if (GROUP_K > 1) {
            __syncthreads();
            add_up(partial, 0, end, GROUP_K, [](const Real *p, int slice) { return p + slice * slice_size; });
        }
        if (blocks > 1) {
            cluster_arrive<true>();
            int share = (end / w + blocks - 1) / blocks * w;
            first = share * cluster_rank();
            end = min(first + share, end);
            cluster_wait();
            add_up(partial, first, end, blocks, [](const Real *p, int rank) { return in_block(p, rank); });
            cluster_arrive<false>();
        }
        __syncthreads();
        if (POINTERS && v > 1 && is_result_misaligned()) write<1>(partial, first, end);
        else write<v>(partial, first, end);
        // A block's shared memory ends with it, so none may end while another still reads.
        if (blocks > 1) cluster_wait();
    }
};
