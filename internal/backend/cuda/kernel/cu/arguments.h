/* What the host passes to a kernel. Both sides include this file, so it is C and C++ alike. */
#ifndef GT_ARGUMENTS_H
#define GT_ARGUMENTS_H

/* The element types, by CUDA's own numbers. */
enum { GT_R32 = 0, GT_R64 = 1, GT_R16F = 2, GT_R8I = 3, GT_Z32 = 4, GT_Z64 = 5, GT_R32I = 10, GT_R16BF = 14 };

/* The epilogues, by cuBLASLt's own numbers. That of an activation with a bias has the bits of both. */
enum { EPILOGUE_NONE = 1, EPILOGUE_RELU = 2, EPILOGUE_BIAS = 4, EPILOGUE_GELU = 32 };
#define GT_ACTIVATION(epilogue) ((epilogue) & ~(EPILOGUE_NONE | EPILOGUE_BIAS))

/* What gemm.cu has code for. It does not compile for anything else, and launch.c refuses to run it. */
#define GT_KERNEL_TYPE(type) ((type) == GT_R32 || (type) == GT_R64 || (type) == GT_R16F || (type) == GT_R16BF)
#define GT_KERNEL_EPILOGUE(epilogue) (GT_ACTIVATION(epilogue) == 0 || GT_ACTIVATION(epilogue) == EPILOGUE_RELU || GT_ACTIVATION(epilogue) == EPILOGUE_GELU)

/* When a kernel lets the next one of its stream start. That one still waits for this one's results. */
enum { GT_OVERLAP_NONE, GT_OVERLAP_LATE, GT_OVERLAP_EARLY };

struct gt_gemm_arguments {
    const void *a, *b, *c, *bias;
    void *d;
    long long lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d;
    double alpha, beta;
    int m, n, k;
    int k_per_block, prefetch_k, n_fastest, overlap;
};

/* A copy of a batch of matrices to a longer leading dimension. Sizes count units of 2, 4 or 8 bytes. */
struct gt_pad_arguments {
    const void *from;
    void *to;
    long long from_ld, to_ld, from_stride, to_stride;
    int rows, cols, unit, overlap;
};

struct gt_stream_arguments {
    void *data;
    long long bytes;
    unsigned fill;
    int write;
};

#endif
