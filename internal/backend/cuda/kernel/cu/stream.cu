// Reads or writes a buffer as fast as the GPU can.
#include "element.cuh"

extern "C" __global__ void gemmtune_stream(const gt_stream_arguments g) {
    auto *words = (Vector<unsigned, 4> *)g.data;
    long long first = blockIdx.x * (long long)blockDim.x + threadIdx.x, step = (long long)gridDim.x * blockDim.x;
    if (g.write) {
        for (long long i = first; i < g.bytes / 16; i += step) words[i] = {g.fill, g.fill, g.fill, g.fill};
        return;
    }
    unsigned differences = 0;
    _Pragma("unroll 4") for (long long i = first; i < g.bytes / 16; i += step) {
        Vector<unsigned, 4> x = words[i];
        UNROLL for (int e = 0; e < 4; e++) differences |= x.at[e] ^ g.fill;
    }
    // This keeps the reads from being optimised away, and leaves a mark that validation finds.
    if (differences) words[0].at[0] = ~g.fill;
}
