// Finds the block's member of a batch. With POINTERS, an operand is an array of its members' addresses.
#pragma once
#include "element.cuh"

template <class T> INLINE T *batch_member(const void *operand, long long stride) {
    if constexpr (POINTERS) return ((T *const *)operand)[blockIdx.z];
    else return (T *)operand + blockIdx.z * stride;
}

// The host checks the alignment of every address but those in an array, which lies in the GPU's memory.
template <int BYTES> INLINE bool is_misaligned(const void *member) { return POINTERS && (unsigned long long)member % BYTES; }
