// D = alpha op(A) op(B) + beta C + bias. A block computes BLOCK_M x BLOCK_N of it, BLOCK_K at a time, while the next
// tiles arrive. Its workers may divide k among them, and so may the blocks of a cluster.
//
// The generator defines the words in capitals. Sizes are arguments, so one build serves many problems.
#include "finish.cuh"
#include "operand.cuh"
#if TENSOR_CORES
#include "mma.cuh"
#else
#include "fma.cuh"
#endif

using In = Element<IN_TYPE>::type;
using Real = Element<IN_TYPE>::real;
using A = Operand<In, BLOCK_M, BLOCK_K, A_ALONG_K, BYTES_A, PITCH_A, SWIZZLE_A>;
using B = Operand<In, BLOCK_N, BLOCK_K, B_ALONG_K, BYTES_B, PITCH_B, SWIZZLE_B>;

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) gemmtune_kernel(const gt_gemm_arguments g) {
    int row = (g.n_fastest ? blockIdx.y : cluster_index()) * BLOCK_M, col = (g.n_fastest ? cluster_index() : blockIdx.y) * BLOCK_N;
    int k_first = cluster_rank() * g.depth, k_end = min(g.k, k_first + g.depth), tiles = (k_end - k_first + BLOCK_K - 1) / BLOCK_K;
    A a((const In *)g.a + blockIdx.z * g.stride_a, g.lda, row, g.m, k_first, k_end);
    B b((const In *)g.b + blockIdx.z * g.stride_b, g.ldb, col, g.n, k_first, k_end);
    Finish<Element<OUT_TYPE>::type, Real> finish{g, row, col};
    Core<In, A, B> core;

    // Of the blocks that share a tile, one asks for it.
    if (g.ahead && col == 0) a.prefetch(g.ahead);
    if (g.ahead && row == 0) b.prefetch(g.ahead);
    wait_for_earlier_kernel();
    if (g.overlap == GT_OVERLAP_EARLY) let_next_kernel_start();

    // The first turns only fill the stages.
    constexpr int stage_size = A::size + B::size;
    In *stages = (In *)shared_memory();
    _Pragma("unroll 1") for (int tile = 1 - STAGES, spare = 0; tile < tiles; tile++) {
        if (tile == 0) finish.prefetch();
        if (tile >= 0) {
            copies_wait<STAGES - 2>();
            __syncthreads();
        }
        if (tile + STAGES - 1 < tiles) {
            a.fetch(stages + spare * stage_size);
            b.fetch(stages + spare * stage_size + A::size);
        }
        copies_commit();
        // The stage after the newest is the oldest.
        spare = spare == STAGES - 1 ? 0 : spare + 1;
        if (tile >= 0) core.multiply(stages + spare * stage_size, stages + spare * stage_size + A::size);
    }
    if (g.overlap == GT_OVERLAP_LATE) let_next_kernel_start();

    // The sums take the tiles' place.
    __syncthreads();
    core.store((Real *)shared_memory());
    finish.run((Real *)shared_memory());
}
