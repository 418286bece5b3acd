/* What a library serves. table.c is generated. */
#include "launch.h"

enum { GT_MAX_DEVICES = 16 };

/* The GPU and the cuBLAS that one work folder was tuned on. A bundle's library has several. */
struct gt_cuda_target {
    const char *device;
    size_t cublas;
    const char *pad_image;
    /* By device, once that has been examined. */
    char fits[GT_MAX_DEVICES];
};

struct gt_cuda_entry {
    const struct gt_cuda_target *target;
    /* A later target's entry for the same calls. It is set at load. */
    struct gt_cuda_entry *other;
    /* Of the scalars, only the class of beta counts. */
    struct gt_job job;
    struct gt_cuda_plan plan;
    const char *image;
    /* It has no plan, and leaves its problem to cuBLAS. */
    int excluded;
    /* It is reported even if it is unused. */
    int listed;
    /* Each device's solution is made at its first call. */
    _Atomic(struct gt_solution *) solutions[GT_MAX_DEVICES];
};

/* The calls within its bounds whose operands are aligned as those of its centre, which is the entry's job. */
struct gt_cuda_region {
    int64_t low[3], high[3];
    int no_aligned_ld;
    /* These two are set at load. */
    int off;
    uint32_t alignment;
    struct gt_cuda_entry entry;
};

#define GT_OCTAVES(m, n, k) ((m) | (n) << 6 | (k) << 12)

/* A region that reaches into a cell, which is the sizes with the same highest bits. next links the cells of one bucket. */
struct gt_cuda_cell {
    uint32_t octaves;
    struct gt_cuda_region *region;
    const struct gt_cuda_cell *next;
};

extern struct gt_cuda_table {
    struct gt_cuda_entry *entries, **slots;
    /* slot_count is a power of two, well above count. */
    unsigned count, slot_count;
    struct gt_cuda_region *regions;
    /* Of the regions in one cell, the nearest comes first. bucket_count is a power of two. */
    struct gt_cuda_cell *cells;
    const struct gt_cuda_cell **buckets;
    unsigned region_count, cell_count, bucket_count;
    struct gt_cuda_target *targets;
    unsigned target_count;
} gt_cuda_table;

/* The codes and sizes of a job lie together, with no gaps, before its scalars. */
enum { GT_KEY_BYTES = offsetof(struct gt_job, alpha) };

static inline unsigned gt_hash_job(const struct gt_job *j) {
    return (j->m * 0x9e3779b97f4a7c15 + j->n * 0xc2b2ae3d27d4eb4f + j->k * 0x165667b19e3779f9 + (j->batch + 5 * j->lda) * 0x27d4eb2f165667c5) >> 40;
}

/* region_index.c: a cell of the best region that holds a job, or of the next best after an earlier answer. NULL if none is left. */
const struct gt_cuda_cell *gt_find_cuda_region(const struct gt_job *job, const struct gt_cuda_cell *after);

/* resize.c: prepares the plan and kernels of a region's centre for another job. It gives 0, or why they cannot run it. */
int gt_resize(struct gt_solution *resized, const struct gt_cuda_entry *centre, const struct gt_solution *of_centre, const struct gt_job *job, void *handle);

/* handles.c: the workspace that the program gave a classic handle, or NULL. */
void *gt_workspace_of(void *handle, size_t *bytes);
