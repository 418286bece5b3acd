// D = activate(alpha op(A) op(B) + beta C + bias). A block computes BLOCK_M x BLOCK_N of it, BLOCK_K at a time, while
// the next tiles arrive. Its workers may divide k among them, and so may the blocks of a cluster.
//
// The generator defines the words in capitals. Sizes are arguments, so one build serves many problems.
#include "finish.cuh"
#include "operand.cuh"
// The family's struct Core, which multiplies the tiles of a stage and stores its sums.
#include CORE

static_assert(GT_KERNEL_TYPE(IN_TYPE) && GT_KERNEL_TYPE(OUT_TYPE) && GT_KERNEL_EPILOGUE(EPILOGUE), "no code for this type or epilogue");

using In = Element<IN_TYPE>::type;
using Real = Element<IN_TYPE>::real;
using A = Operand<In, BLOCK_M, BLOCK_K, A_ALONG_K, BYTES_A, PITCH_A, SWIZZLE_A>;
using B = Operand<In, BLOCK_N, BLOCK_K, B_ALONG_K, BYTES_B, PITCH_B, SWIZZLE_B>;

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) gemmtune_kernel(const gt_gemm_arguments g) {
    // The kernel before this one may still be writing the arrays.
    if (POINTERS) wait_for_earlier_kernel();
    int row = (g.n_fastest ? blockIdx.y : cluster_index()) * BLOCK_M;
    int col = (g.n_fastest ? cluster_index() : blockIdx.y) * BLOCK_N;
    int k_first = cluster_rank() * g.k_per_block, k_end = min(g.k, k_first + g.k_per_block);
    int tiles = (k_end - k_first + BLOCK_K - 1) / BLOCK_K;
    A a(BATCH_MEMBER(const In, g.a, g.stride_a), g.lda, row, g.m, k_first, k_end);
    B b(BATCH_MEMBER(const In, g.b, g.stride_b), g.ldb, col, g.n, k_first, k_end);
    Finish<Element<OUT_TYPE>::type, Real> finish{g, row, col};
    Core<In, A, B> core;

    if constexpr (!POINTERS) {
        // Of the blocks that share a tile, one prefetches it.
        if (g.prefetch_k && col == 0) a.prefetch(g.prefetch_k);
        if (g.prefetch_k && row == 0) b.prefetch(g.prefetch_k);
        wait_for_earlier_kernel();
    }
    if (g.overlap == GT_OVERLAP_EARLY) let_next_kernel_start();

    // The first iterations only fill the stages.
    constexpr int stage_size = A::size + B::size;
    In *stages = (In *)shared_memory();
    _Pragma("unroll 1") for (int tile = 1 - STAGES, stage = 0; tile < tiles; tile++) {
        if (tile == 0) finish.prefetch();
        if (tile >= 0) {
            copies_wait<STAGES - 2>();
            __syncthreads();
        }
        if (tile + STAGES - 1 < tiles) {
            a.fetch(stages + stage * stage_size);
            b.fetch(stages + stage * stage_size + A::size);
        }
        copies_commit();
        // The stage after the newest is the oldest.
        stage = stage == STAGES - 1 ? 0 : stage + 1;
        if (tile >= 0) core.multiply(stages + stage * stage_size, stages + stage * stage_size + A::size);
    }
    if (g.overlap == GT_OVERLAP_LATE) let_next_kernel_start();

    // The sums reuse the tiles' shared memory.
    __syncthreads();
    core.store((Real *)shared_memory());
    finish.run((Real *)shared_memory());
}
