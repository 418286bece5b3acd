/* What the host passes to a kernel. Both sides include this file, so it is C and C++ alike. */
#ifndef GT_ARGUMENTS_H
#define GT_ARGUMENTS_H

/* The element types, by CUDA's own numbers. */
enum { GT_R32 = 0, GT_R64 = 1, GT_R16F = 2, GT_R8I = 3, GT_Z32 = 4, GT_Z64 = 5, GT_R32I = 10, GT_R16BF = 14, GT_R8E4M3 = 28, GT_R8E5M2 = 29 };

/* The epilogues, by cuBLASLt's own numbers. That of an activation with a bias has the bits of both. */
enum { EPILOGUE_NONE = 1, EPILOGUE_RELU = 2, EPILOGUE_BIAS = 4, EPILOGUE_GELU = 32 };
#define GT_ACTIVATION(epilogue) ((epilogue) & ~(EPILOGUE_NONE | EPILOGUE_BIAS))

/* What gemm.cu and wgmma.cu have code for. They do not compile for anything else, and launch.c refuses to run it. */
#define GT_KERNEL_TYPE(type) ((type) == GT_R32 || (type) == GT_R64 || (type) == GT_R16F || (type) == GT_R16BF)
#define GT_WGMMA_INPUT(type) ((type) == GT_R32 || (type) == GT_R16F || (type) == GT_R16BF || (type) == GT_R8E4M3 || (type) == GT_R8E5M2)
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

/* What cuTensorMapEncodeTiled makes: a matrix, and the box of it that one TMA copy moves. */
struct __attribute__((aligned(64))) gt_tensor_map {
    unsigned long long opaque[16];
};

/*
 * A line of a tile of wgmma.cu has 128 bytes. TMA moves only whole pieces of 16 bytes, so an unaligned line comes with
 * one piece more. Lines that lie 16 bytes' worth of elements apart are misaligned alike, and share a map.
 */
enum { GT_PIECE = 16, GT_LINE = 128, GT_RAW_LINE = GT_LINE + GT_PIECE, GT_MOST_MAPS = 8 };

/* A kernel declares only the maps that it uses, so that its launch copies no more. */
#ifndef TENSOR_MAPS
#define TENSOR_MAPS (1 + 2 * GT_MOST_MAPS)
#endif

struct gt_wgmma_operand {
    /* 0 where all members of a batch share it. */
    int member_step;
    /* A matrix of few lines leaves the later maps without any. */
    int used_maps;
    /* The bytes by which the lines of each map start after a piece. */
    unsigned char misalignment[GT_MOST_MAPS];
};

/* A number below 2^31 is divided by value if it is multiplied and shifted, which is much quicker on a GPU. */
struct gt_divisor {
    unsigned long long multiplier;
    int shift, value;
};

struct gt_wgmma_arguments {
    const void *c, *bias;
    const float *scale_a, *scale_b;
    void *d;
    long long ldc, ldd, stride_c, stride_d;
    float alpha, beta;
    int m, n, k;
    /* These count the tiles of a cluster. A band's width is in columns, and the last band may be narrower. */
    int tiles, whole_bands;
    struct gt_divisor per_member, per_band, band, last_band;
    int prefetch_k, overlap;
    struct gt_wgmma_operand left, right;
    /* That of D, then those of the left operand, then those of the right. */
    struct gt_tensor_map maps[TENSOR_MAPS];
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
