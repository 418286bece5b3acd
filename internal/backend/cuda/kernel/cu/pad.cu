// Copies an operand so that each of its columns starts on 16 bytes, which the fast kernels need.
#include "element.cuh"

template <class T> INLINE void pad(const gt_pad_arguments &g) {
    constexpr int v = 16 / sizeof(T);
    unsigned per_column = (g.rows + v - 1) / v, at = blockIdx.x * blockDim.x + threadIdx.x;
    int i = at % per_column * v, j = at / per_column;
    const T *from = (const T *)g.from + blockIdx.z * g.from_stride + j * g.from_ld + i;
    wait_for_earlier_kernel();
    if (g.overlap) let_next_kernel_start();
    if (j >= g.cols) return;
    Vector<T, v> run;
    UNROLL for (int e = 0; e < v; e++) run.at[e] = i + e < g.rows ? from[e] : 0;
    *(Vector<T, v> *)((T *)g.to + blockIdx.z * g.to_stride + j * g.to_ld + i) = run;
}

extern "C" __global__ void gemmtune_pad(const gt_pad_arguments g) {
    if (g.unit == 2) pad<unsigned short>(g);
    if (g.unit == 4) pad<unsigned>(g);
    if (g.unit == 8) pad<unsigned long long>(g);
}
