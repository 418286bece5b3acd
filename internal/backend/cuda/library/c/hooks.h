/* The hooks take cuBLAS's GEMM calls and describe them. The recorder counts them; libgemmtune.so may serve them. */
#include "launch.h"

#define EXPORT __attribute__((visibility("default")))

/*
 * Runs a call and returns 1, or returns 0 and leaves it to cuBLAS. A classic call has no stream or workspace in its
 * operands yet: they are its handle's.
 */
int gt_serve(const struct gt_job *job, struct gt_operands *operands, int classic);

/* Sets a job's types and math mode from CUDA's numbers. It gives the reason why no job can hold them, or NULL. */
const char *gt_set_types(struct gt_job *job, int a_type, int b_type, int c_type, int compute);

/* A call of cuBLAS's that is being timed. Only the recorder takes samples, and not of every call; else this gives NULL. */
struct gt_sample;
struct gt_sample *gt_start_sample(struct gt_record *record, const struct gt_operands *operands, int classic);
void gt_end_sample(struct gt_sample *sample);

/*
 * Reads a job's scalars, then serves it and returns 1, or counts it and returns 0, perhaps with a sample started.
 * reason is NULL, or says why no job describes the call.
 */
int gt_intercept(const char *reason, struct gt_job *job, struct gt_operands *operands, int classic, struct gt_sample **sample);

#define PASS_ON(sample, name, ...)                 \
    ({                                             \
        if (gt_counting()) gt_mute();              \
        int status = REAL(name)(__VA_ARGS__);      \
        if (gt_counting()) gt_unmute();            \
        if (sample) gt_end_sample(sample);         \
        status;                                    \
    })
