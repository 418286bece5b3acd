/* Stands in for the hooks of a GPU library: it counts, at load, jobs that between them use every field. */
#include <math.h>

#include "tally.h"

__attribute__((constructor)) static void count(void) {
    if (!gt_counting()) return;
    struct gt_job biased = {GT_CUDA, GT_BF16, GT_BF16, GT_F32, GT_F32, GT_OP_T, GT_OP_N, .epilogue = GT_BIAS,
                            .m = 96, 64, 32, 5, 33, 34, 97, 98, 0, 3000, 7000, 8000, {0.5}, {NAN}};
    gt_count_call(&biased);
    biased.alpha[0] = 3;
    gt_count_call(&biased);
    gt_count_call(&(struct gt_job){GT_CUDA, .batch_kind = GT_POINTERS, GT_MATH_TF32, .m = 8, 9, 10, 3, 8, 10, 8, .alpha = {1}, {1}});
    gt_count_call(&(struct gt_job){GT_CUDA, GT_C64, GT_C64, GT_C64, GT_C64, GT_OP_C, .m = 2, 3, 4, 1, 4, 4, 2, .alpha = {1, -2}, {0, 1}});
    gt_count_call(&(struct gt_job){GT_CUDA, .m = 8, 9, 10, 1, 7, 10, 8});
    gt_count_other(GT_CUDA, "the epilogue\nis GELU");
    gt_count_call(&(struct gt_job){GT_CPU, .m = 1, 1, 1, 1, 1, 1, 1});
    gt_mute();
    gt_count_call(&biased);
    gt_unmute();
}
