#include "operands.h"

#include <stdlib.h>
#include <string.h>

#include "command.h"

int cuMemHostAlloc(void **address, size_t bytes, unsigned flags);
int cuMemFreeHost(void *address);
int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream);

enum { GUARD = 1024, PAGE = 4096 };
enum host_memory { NO_HOST_MEMORY, PAGEABLE, PINNED };
static const char *const host_memories[] = {[NO_HOST_MEMORY] = "none", [PAGEABLE] = "pageable", [PINNED] = "pinned", NULL};

int timed_sets;

/* A set holds the operands in order, each in a block with guards. */
static char *memory;
static size_t block_starts[OPERANDS + 1], set_bytes, workspace_bytes;
static struct digests { unsigned long long result, all; } digests;
static _Alignas(16) double alpha[2], beta[2];
/* It replaces the distribution of every operand of the timed sets that has values, unless it is POISON. */
static int timed_distribution;

/* For a batch of pointers, each set has an array on the GPU for each of A, B, C and D. */
enum { ARRAYS = D + 1 };
static char **arrays;

/* Two sets on the host: one to send, and one for the result to come back to. */
static char *host;
static int host_memory;

/* A scalar that is neither 0 nor infinite stays so. */
static uint16_t to_half(double x) { return gt_narrow(GT_F16, x == 0 ? 0 : copysign(fmin(fmax(fabs(x), 0x1p-24), gt_types[GT_F16].max_finite), x)); }

/* The check gets the scalar back as the type holds it. */
static void store_scalar(void *to, double in_job[2], struct scalar *s) {
    switch (gt_types[problem.job.compute_type].real) {
    case GT_F16: *(uint16_t *)to = to_half(s->real); break;
    case GT_I32: *(int *)to = s->real; break;
    case GT_F64: memcpy(to, s, sizeof *s); break;
    default: memcpy(to, (float[]){s->real, s->imaginary}, 2 * sizeof(float));
    }
    gt_read_scalar(in_job, to, gt_scale_type(&problem.job));
    *s = (struct scalar){in_job[0], in_job[1]};
}

char *operand_in(int set, int which) { return problem.operands[which].rows ? problem.operands[which].data + set * set_bytes : NULL; }

static size_t array_start(int set, int which) { return (set * ARRAYS + which) * problem.job.batch; }

static void *argument_in(int set, int which) { return has_pointers() ? (void *)(arrays + array_start(set, which)) : operand_in(set, which); }

struct gt_operands operands_of(int set) {
    return (struct gt_operands){
        .handle = gpu.handle, .stream = gpu.stream, .alpha = alpha, .beta = beta, .a = argument_in(set, A), .b = argument_in(set, B),
        .c = argument_in(set, C), .bias = operand_in(set, BIAS), .d = argument_in(set, problem.result),
        .scale_a = operand_in(set, SCALE_A), .scale_b = operand_in(set, SCALE_B),
        .workspace = gpu.workspace, .workspace_bytes = workspace_bytes,
    };
}

static double parts_of(const struct matrix *x) { return (double)x->rows * x->parts * x->cols * x->batch; }

static void fill(int set, int which, int stored_only) {
    struct fill_arguments g = {problem.operands[which], stored_only};
    g.x.data = operand_in(set, which);
    g.x.seed += set;
    if (set && timed_distribution != POISON && g.x.distribution != POISON) g.x.distribution = timed_distribution;
    launch_loop(gpu.fill, parts_of(&g.x), &g);
}

void restore_result(int set) { fill(set, problem.result, 1); }

static struct digests take_digests(void) {
    struct digests d;
    scan(memory + block_starts[problem.result], block_starts[problem.result + 1] - block_starts[problem.result]);
    d.result = take_verdict().digest;
    scan(memory, set_bytes);
    d.all = take_verdict().digest;
    return d;
}

void fill_inputs(enum data data) {
    for (int which = A; which <= B; which++) {
        const int along_k = (product_factor(0, which).operation == PLAIN) == (which == B);
        struct fill_arguments g = {problem.operands[which], 0, data, along_k};
        launch_loop(gpu.fill, parts_of(&g.x), &g);
    }
    restore_result(0);
    digests = take_digests();
}

void check_memory(void) {
    restore_result(0);
    const struct digests now = take_digests();
    if (now.all - now.result != digests.all - digests.result) reject("it changed its inputs");
    if (now.result != digests.result) reject("it wrote outside the result");
}

static size_t lead_bytes(const struct matrix *x) { return GUARD + x->offset * x->parts * x->part_bytes; }

/* Gives the bytes of a set that a call touches. */
static double lay_out(void) {
    double touched = 0;
    for (int which = A; which < OPERANDS; which++) {
        const struct matrix *x = &problem.operands[which];
        block_starts[which + 1] = block_starts[which] + (lead_bytes(x) + span_bytes(x) + 511) / 512 * 512 + GUARD;
        touched += fmin(parts_of(x) * x->part_bytes, span_bytes(x));
    }
    set_bytes = block_starts[OPERANDS];
    return touched;
}

static void free_operands(void) {
    if (memory) MUST(cuMemFree_v2, memory);
    if (arrays) MUST(cuMemFree_v2, arrays);
    arrays = NULL;
    if (host && host_memory == PINNED) MUST(cuMemFreeHost, host);
    else free(host);
    memory = host = NULL;
}

static void make_host_copy(void) {
    if (host_memory == PAGEABLE) host = aligned_alloc(PAGE, 2 * set_bytes / PAGE * PAGE + PAGE);
    else if (REAL(cuMemHostAlloc)((void **)&host, 2 * set_bytes, 0)) host = NULL;
    if (!host) refuse("out of memory");
    MUST(cuMemcpyDtoH_v2, host, memory, set_bytes);
}

/* The members are listed from the last, so that a kernel that goes by strides is found out. */
static void make_arrays(void) {
    const size_t bytes = array_start(timed_sets + 1, A) * sizeof *arrays;
    if (REAL(cuMemAlloc_v2)((void **)&arrays, bytes)) arrays = NULL;
    char **on_host = arrays ? calloc(1, bytes) : NULL;
    if (!on_host) refuse("out of memory");
    for (int set = 0; set <= timed_sets; set++)
        for (int which = A; which < ARRAYS; which++) {
            const struct matrix *x = &problem.operands[which];
            for (int64_t i = 0; x->rows && i < problem.job.batch; i++)
                on_host[array_start(set, which) + i] = operand_in(set, which) + part_index(x, x->batch - 1 - i, 0, 0) * x->part_bytes;
        }
    MUST(cuMemcpyAsync, arrays, on_host, bytes, gpu.stream);
    MUST(cuStreamSynchronize, gpu.stream);
    free(on_host);
}

void *make_operands(size_t checker_bytes) {
    free_operands();
    store_scalar(alpha, problem.job.alpha, &problem.checked.alpha);
    store_scalar(beta, problem.job.beta, &problem.checked.beta);
    workspace_bytes = integer("workspace");
    host_memory = choice(field("host_memory"), host_memories);
    timed_distribution = *word("timed_distribution") ? choice(field("timed_distribution"), distributions) : POISON;
    size_t available, total;
    MUST(cuMemGetInfo_v2, &available, &total);
    /* A call must not find its operands in the cache. Where memory is short, fewer sets and the emptying must do. */
    const double wanted = fmin(4.0 * gpu.cache_bytes / lay_out() + 2, integer("most_sets"));
    const size_t array_bytes = has_pointers() ? array_start(1, A) * sizeof *arrays : 0;
    timed_sets = fmin(wanted, (0.9 * available - checker_bytes) / (set_bytes + array_bytes) - 1);
    const size_t bytes = (timed_sets + 1) * set_bytes;
    if (timed_sets < 1 || REAL(cuMemAlloc_v2)((void **)&memory, bytes + checker_bytes)) {
        memory = NULL;
        refuse("out of memory");
    }
    MUST(cuMemsetD8Async, memory, 0xff, bytes, gpu.stream);
    for (int which = A; which < OPERANDS; which++) {
        struct matrix *x = &problem.operands[which];
        x->data = memory + block_starts[which] + lead_bytes(x);
        for (int set = 0; set <= timed_sets && x->distribution != POISON; set++) fill(set, which, 0);
    }
    if (has_pointers()) make_arrays();
    take_verdict();
    digests = take_digests();
    if (host_memory != NO_HOST_MEMORY) make_host_copy();
    return memory + bytes;
}

void upload_operands(void) {
    for (const struct matrix *x = problem.operands; host && x < problem.operands + OPERANDS; x++)
        if (x->distribution != POISON) MUST(cuMemcpyAsync, x->data, host + (x->data - memory), span_bytes(x), gpu.stream);
}

void download_result(void) {
    const struct matrix *x = &problem.operands[problem.result];
    if (host) MUST(cuMemcpyAsync, host + set_bytes + (x->data - memory), x->data, span_bytes(x), gpu.stream);
}
