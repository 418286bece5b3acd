/* Runs a plan. The worker and libgemmtune.so both use this code, so what is timed is what ships. */
#ifndef GT_LAUNCH_H
#define GT_LAUNCH_H

#include "tally.h"
#include "vendor.h"

/* What only a plan of wgmma.cu has. It is all 0 for the others. */
struct gt_wgmma_plan {
    int cluster_rows, cluster_columns, swap, band, store_lines;
    struct gt_wgmma_loads {
        int is_raw, box_lines;
    } left, right;
};

/* Plan.Numbers in package kernel gives these in order, which a test checks. A plan of cuBLASLt's has no threads. */
struct gt_cuda_plan {
    int pad_a, pad_b;
    /* What the addresses of A, of B, and of C and D must be multiples of. For a batch of pointers, those of its arrays. */
    int alignment[3];
    int block_m, block_n, block_k, threads, sum_bytes, stage_bytes, stages, split_k, overlap, prefetch_k;
    int lt[CONFIG_COUNT];
    /* Stored libraries hold these numbers, so new ones go at the end. */
    struct gt_wgmma_plan wgmma;
};

/* What differs between the calls of one problem. The scalars are on the host, in the problem's scale type. */
struct gt_operands {
    void *handle, *stream;
    const void *alpha, *beta, *a, *b, *c, *bias, *scale_a, *scale_b;
    void *d, *workspace;
    size_t workspace_bytes;
};

/* A plan made ready for one problem on one device. It does not change afterwards, so threads share it. */
struct gt_solution {
    struct gt_cuda_plan plan;
    /* The problem as it is given, and as it is after padding. */
    struct gt_job given, job;
    void *kernel, *pad_kernel;
    /* How many clusters of wgmma.cu the device holds at once. gt_prepare asks, unless it is set. */
    int resident_clusters;
    struct lt_layout layouts[4];
    struct lt_algorithm algorithm;
    /* The workspace holds the copy of A, that of B, and what cuBLASLt needs. */
    size_t copy_bytes[2], workspace_bytes;
};

/* What a math mode asks of a product of 8-bit floats. */
struct gt_scaling {
    int has_scales, by_rows, fast_accumulation;
};

struct gt_scaling gt_scaling_of(int math_mode);
/* -1 where there is none. */
int gt_math_mode_of(struct gt_scaling scaling);
static inline int gt_is_float8(int type) { return type == GT_F8 || type == GT_BF8; }

/* CUDA's numbers for a type, and for a problem's arithmetic and scalars. */
int gt_cuda_type(int type);
int gt_compute_type(const struct gt_job *job);
int gt_scale_type(const struct gt_job *job);
int gt_type_bytes(int type);
void gt_read_scalar(double value[2], const void *scalar, int scale_type);

static inline int64_t gt_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/* The shared memory of a block of our kernel. Stages that k does not fill get none. */
int gt_shared_bytes(const struct gt_cuda_plan *plan, int64_t k);

/* Whether an algorithm runs a job's batch of pointers wherever its members lie. The host cannot see their alignment. */
int gt_takes_any_pointers(const struct lt_algorithm *algorithm, const struct gt_job *job);

/* Every function below returns 0, or the status of the call that failed. */
int gt_load_kernel(void **kernel, void **library, const void *image, const char *name);
int gt_describe(struct lt_description *description, const struct gt_job *job, const struct gt_operands *operands);
int gt_lay_out(struct lt_layout layouts[4], const struct gt_job *job);
int gt_configure(struct lt_algorithm *algorithm, int attribute, int value);

/* The plan, the given problem and the kernels must be set. The problem is the plan's own, or one that its region holds. */
int gt_prepare(struct gt_solution *solution, void *handle);

/* The operands must be aligned as the plan says, and the workspace on 256 bytes. */
int gt_launch(const struct gt_solution *solution, const struct gt_operands *operands);

/* A batch of matrices, as lines of contiguous elements. Distances count elements. */
struct gt_lines {
    const char *start;
    int element_bytes;
    int64_t length, count, ld, stride, members;
};

/* Between launch.c and wgmma.c. */
struct gt_lines gt_input_lines(const struct gt_job *job, int is_b, const void *start);
int gt_launch_kernel(void *kernel, struct cu_launch launch, unsigned cluster, int overlap, void *arguments);
int gt_count_resident_clusters(struct gt_solution *solution);
int gt_launch_wgmma(const struct gt_solution *solution, const struct gt_operands *operands, double alpha, double beta);

#endif
