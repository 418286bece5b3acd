// Finds the block's member of a batch. With POINTERS, an operand is an array of its members' addresses.
#pragma once
#include "element.cuh"

#if POINTERS
#define BATCH_MEMBER(T, operand, stride) (((T *const *)operand)[blockIdx.z])
#else
#define BATCH_MEMBER(T, operand, stride) ((T *)operand + blockIdx.z * stride)
#endif

// The host checks the alignment of every address but those in an array, which lies in the GPU's memory.
template <int BYTES> INLINE bool is_misaligned(const void *member) { return (unsigned long long)member % BYTES; }
