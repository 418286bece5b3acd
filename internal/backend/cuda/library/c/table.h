/* What a library serves. table.c is generated. */
#include "launch.h"

enum { GT_MAX_DEVICES = 16 };

struct gt_cuda_entry {
    /* Of the scalars, only the class of beta counts. */
    struct gt_job job;
    struct gt_cuda_plan plan;
    const char *image;
    /* Each device's solution is made at its first call. */
    _Atomic(struct gt_solution *) solutions[GT_MAX_DEVICES];
};

extern struct gt_cuda_table {
    struct gt_cuda_entry *entries, **slots;
    /* slot_count is a power of two, well above count. The entries after the exact ones are those of ranges. */
    unsigned count, exact, slot_count;
    const char *pad_image;
    /* The GPU and the cuBLAS that the entries were tuned on. */
    const char *device;
    size_t cublas;
} gt_cuda_table;

/* handles.c: the workspace that the program gave a classic handle, or NULL. */
void *gt_workspace_of(void *handle, size_t *bytes);
