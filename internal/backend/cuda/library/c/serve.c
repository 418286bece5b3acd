/* Finds the entry or the region for a call, and runs it where its needs are met. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hooks.h"
#include "off.h"
#include "table.h"

#define table gt_cuda_table

/* Stands for a solution that cannot be made. */
static struct gt_solution unusable;

static struct gt_cuda_entry **slot_of(const struct gt_job *j) {
    for (unsigned i = gt_hash_job(j);; i++) {
        struct gt_cuda_entry **slot = &table.slots[i & (table.slot_count - 1)];
        if (!*slot || (!memcmp(&(*slot)->job, j, GT_KEY_BYTES) && gt_job_beta_class(&(*slot)->job) == gt_job_beta_class(j))) return slot;
    }
}

__attribute__((constructor)) static void index_entries(void) {
    for (struct gt_cuda_entry *e = table.entries; e < table.entries + table.count; e++) {
        struct gt_cuda_entry **slot = slot_of(&e->job);
        while (*slot) slot = &(*slot)->other;
        if (!gt_is_off(e->job.trans_a, e->job.trans_b, e->job.m, e->job.n, e->job.k)) *slot = e;
        if (gt_counting() && e->listed) gt_count_hits(&e->job, 0);
    }
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The thread that held it is not in the child, and had published nothing. */
static void reset_lock(void) { lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

__attribute__((constructor)) static void register_fork_handlers(void) { pthread_atfork(NULL, NULL, reset_lock); }

/* Entries hold for one GPU and one cuBLAS only. Another cuBLAS even numbers its algorithms differently. */
static void choose_targets(int device) {
    static int warned;
    char name[256] = "";
    const size_t version = REAL(cublasLtGetVersion)();
    REAL(cuDeviceGetName)(name, sizeof name, device);
    const struct gt_cuda_target *nearest = table.targets;
    int any_fits = 0;
    for (struct gt_cuda_target *t = table.targets; t < table.targets + table.target_count; t++) {
        if (strcmp(name, t->device)) continue;
        nearest = t;
        t->fits[device] = version == t->cublas;
        any_fits |= t->fits[device];
    }
    if (!any_fits && !warned++)
        fprintf(stderr, "gemmtune: libgemmtune.so was tuned for %s with cuBLAS %zu, and this is %s with cuBLAS %zu, so it steps aside; "
                        "tune on this GPU, with --reference set to the program's libcublas\n", nearest->device, nearest->cublas, name, version);
}

/* The calling thread's device, with the targets chosen for it, or -1. */
static int current_device(void) {
    static atomic_int examined[GT_MAX_DEVICES];
    int device;
    /* A new thread has no context until cuBLAS gives it one. */
    if (REAL(cuCtxGetDevice)(&device) || device >= GT_MAX_DEVICES) return -1;
    if (!examined[device]) {
        pthread_mutex_lock(&lock);
        if (!examined[device]) choose_targets(device);
        examined[device] = 1;
        pthread_mutex_unlock(&lock);
    }
    return device;
}

static struct gt_solution *make_solution(const struct gt_cuda_entry *e, void *handle, int device) {
    struct gt_solution *s = e->target->fits[device] ? calloc(1, sizeof *s) : NULL;
    if (!s) return &unusable;
    s->given = e->job;
    s->plan = e->plan;
    /* Loading code must not break a capture, on this thread or another. */
    int mode = CU_CAPTURE_RELAXED;
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
    int status = (e->image ? gt_load_kernel(&s->kernel, &(void *){NULL}, e->image, "gemmtune_kernel") : 0)
        ?: (e->plan.pad_a || e->plan.pad_b ? gt_load_kernel(&s->pad_kernel, &(void *){NULL}, e->target->pad_image, "gemmtune_pad") : 0)
        ?: gt_prepare(s, handle);
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
    if (!status) return s;
    free(s);
    return &unusable;
}

static const struct gt_solution *solution_of(struct gt_cuda_entry *e, void *handle, int device) {
    if (!e->solutions[device]) {
        pthread_mutex_lock(&lock);
        if (!e->solutions[device]) e->solutions[device] = make_solution(e, handle, device);
        pthread_mutex_unlock(&lock);
    }
    return e->solutions[device];
}

static int aligned(const void *p, int bytes) { return p && (uintptr_t)p % bytes == 0; }

/* A handle that was given no workspace uses cuBLAS's own, which we cannot reach. Ours is then ordered by the stream. */
static int launch_on_own_workspace(const struct gt_solution *s, struct gt_operands *o) {
    int capturing;
    /* In a graph it would be an allocation node, which bars the graph from being cloned or nested. */
    if (REAL(cuStreamIsCapturing)(o->stream, &capturing) || capturing) return 1;
    int mode = CU_CAPTURE_RELAXED;
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
    o->workspace_bytes = s->workspace_bytes;
    int status = REAL(cuMemAllocAsync)(&o->workspace, o->workspace_bytes, o->stream);
    if (!status) {
        status = gt_launch(s, o);
        REAL(cuMemFreeAsync)(o->workspace, o->stream);
    }
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
    return status;
}

static int run(const struct gt_solution *s, const struct gt_job *j, struct gt_operands *o, int classic) {
    if (gt_job_beta_class(j) == GT_BETA_ZERO && !o->c) o->c = o->d;
    const int *bytes = s->plan.alignment;
    if (!aligned(o->a, bytes[0]) || !aligned(o->b, bytes[1]) || !aligned(o->c, bytes[2]) || !aligned(o->d, bytes[2])) return 1;
    if (gt_epilogues[j->epilogue].has_bias && !aligned(o->bias, bytes[2])) return 1;
    if (classic && REAL(cublasGetStream_v2)(o->handle, &o->stream)) return 1;
    if (!s->workspace_bytes) return gt_launch(s, o);
    if (classic) o->workspace = gt_workspace_of(o->handle, &o->workspace_bytes);
    if (classic && !o->workspace) return launch_on_own_workspace(s, o);
    return !aligned(o->workspace, 256) || o->workspace_bytes < s->workspace_bytes || gt_launch(s, o);
}

static int serve_entry(struct gt_cuda_entry *e, const struct gt_job *j, struct gt_operands *o, int classic, int device) {
    const struct gt_solution *s = e->excluded ? &unusable : solution_of(e, o->handle, device);
    /* A launch that fails has written nothing but the workspace, so cuBLAS can still take the call. */
    return s != &unusable && !run(s, j, o, classic);
}

/* Where cuBLASLt refuses the nearest region's algorithm for these sizes, the next region gets the call. */
static int serve_in_region(const struct gt_job *j, struct gt_operands *o, int classic) {
    for (const struct gt_cuda_cell *cell = NULL; (cell = gt_find_cuda_region(j, cell));) {
        const int device = current_device();
        if (device < 0) return 0;
        struct gt_cuda_entry *centre = &cell->region->entry;
        const struct gt_solution *of_centre = solution_of(centre, o->handle, device);
        struct gt_solution resized;
        if (of_centre != &unusable && !gt_resize(&resized, centre, of_centre, j, o->handle)) return !run(&resized, j, o, classic);
    }
    return 0;
}

int gt_serve(const struct gt_job *j, struct gt_operands *o, int classic) {
    /* With alpha 0, A and B must not be read. */
    if (j->alpha[0] == 0 && j->alpha[1] == 0) return 0;
    struct gt_cuda_entry *e = *slot_of(j);
    if (e && e->excluded && table.target_count == 1) return 0;
    const int device = e ? current_device() : 0;
    if (device < 0) return 0;
    while (e && !e->target->fits[device]) e = e->other;
    const int served = e ? serve_entry(e, j, o, classic, device) : serve_in_region(j, o, classic);
    if (served && gt_counting()) gt_count_hits(e ? &e->job : j, 1);
    return served;
}

struct gt_sample *gt_start_sample(struct gt_record *record, const struct gt_operands *operands, int classic) {
    (void)record, (void)operands, (void)classic;
    return NULL;
}

void gt_end_sample(struct gt_sample *sample) { (void)sample; }
