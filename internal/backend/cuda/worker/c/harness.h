/* What the host passes to the kernels of harness.cu. Both sides include this file. */
#pragma once

#include "matrix.h"

/* X(name, type in a kernel) for each type that a part of an element may have. */
#define PART_TYPES(X) X(F32, float) X(F64, double) X(F16, Half) X(BF16, BFloat16) X(I8, signed char) X(I32, int) X(F8, E4M3) X(BF8, E5M2)

enum { HARNESS_THREADS = 256, PRODUCT_TILE = 64, PRODUCT_STEP = 16, PRODUCT_SHARED = 2 * PRODUCT_STEP * (PRODUCT_TILE + 1) * 8 };

/* What A and B hold in a check. All but their own values are for kernels that emulate f32. */
enum data { OWN_DATA, POSITIVE_DATA, SCALED_DATA, NOT_FINITE_DATA, DATA_KINDS };

struct fill_arguments {
    struct matrix x;
    /* along_k says that x's columns run along k. */
    int stored_only, data, along_k;
};

/* What the result should be, packed. rows and depth count parts. sizes is NULL where the bound does not need them. */
struct expected {
    double *sums, *sizes;
    long long rows, cols, depth, batch;
};

struct addend_arguments {
    struct expected to;
    struct factor addend;
    struct scalar scale;
    struct matrix bias;
};

/* One pass adds one part of a scale times the product to the sums, or the product of the magnitudes to the sizes. */
enum pass { REAL_SCALE, IMAGINARY_SCALE, MAGNITUDES };

struct product_arguments {
    struct expected to;
    struct factor left, right;
    double scale;
    int pass;
    /* The factors of the product's rows and of its columns: none, one for all, or one for each. */
    struct matrix row_scales, col_scales;
};

/* The first number found outside its bound. nearest is two f32: the largest share of a bound, and that bound. */
struct verdict {
    unsigned long long wrong, index, digest, nearest;
    double error, bound, size, got, want;
};

struct compare_arguments {
    struct expected with;
    struct factor result;
    int solves;
    struct bound bound;
    struct verdict *verdict;
    /* The sums are from before the activation, whose own error may be so much of its argument. */
    int activation;
    double activation_error;
    /* Where set, a sum that is Inf or NaN must come through as it is. */
    int not_finite;
};

struct squares {
    double error, expected;
};

/* Each block gives its own sums of squares. */
struct norm_arguments {
    struct expected with;
    struct factor result;
    int activation;
    struct squares *of_blocks;
};

struct scan_arguments {
    const void *data;
    long long bytes;
    struct verdict *verdict;
};
