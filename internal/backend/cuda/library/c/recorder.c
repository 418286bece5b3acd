/*
 * The recorder serves nothing, so every call is counted and passed on. Some are timed between two events on their stream,
 * which are read once the GPU has passed them: the program never waits.
 */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"
#include "hooks.h"
#include "profile.h"

/* A problem gets this many samples each time that its calls double. */
enum { SAMPLES_PER_DOUBLING = 16, MAX_PENDING = 4096 };

struct gt_sample {
    struct gt_record *record;
    /* The calls that it stands for. */
    uint64_t weight;
    int is_first_call;
    unsigned long long context;
    void *stream, *start, *end;
    int64_t host_start, host_nanoseconds;
    struct gt_sample *next;
};

/* The samples whose events are not read yet, oldest first. */
static struct gt_sample *pending, **pending_end = &pending;
static atomic_int pending_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(pid_t) owner;

int gt_serve(const struct gt_job *job, struct gt_operands *operands, int classic) {
    (void)job, (void)operands, (void)classic;
    return 0;
}

static void discard(struct gt_sample *s) {
    if (s->start) REAL(cuEventDestroy_v2)(s->start);
    if (s->end) REAL(cuEventDestroy_v2)(s->end);
    free(s);
}

static void account(const struct gt_sample *s, float milliseconds) {
    int64_t nanoseconds = milliseconds * 1e6;
    /* In a problem's first call the GPU waits while cuBLAS loads its kernel. */
    if (s->is_first_call) nanoseconds -= s->host_nanoseconds;
    if (nanoseconds <= 0) return;
    gt_add_time(s->record, nanoseconds * s->weight);
    gt_profile_caller(GT_CUDA, s->host_start, gt_now(), nanoseconds * s->weight);
}

/* Reads the finished samples of the current context. Those of another are left alone, since it may have been destroyed. */
static void collect(void) {
    unsigned long long context;
    if (owner != getpid() || REAL(cuCtxGetId)(NULL, &context)) return;
    /* Reading an event must not break a capture on another thread. */
    int mode = CU_CAPTURE_RELAXED;
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
    pthread_mutex_lock(&lock);
    for (struct gt_sample **link = &pending; *link;) {
        struct gt_sample *s = *link;
        if (s->context != context) {
            link = &s->next;
            continue;
        }
        float milliseconds;
        const int status = REAL(cuEventElapsedTime)(&milliseconds, s->start, s->end);
        if (status == CU_NOT_READY) break;
        if (!status) account(s, milliseconds);
        *link = s->next;
        if (!s->next) pending_end = link;
        pending_count--;
        discard(s);
    }
    pthread_mutex_unlock(&lock);
    REAL(cuThreadExchangeStreamCaptureMode)(&mode);
}

/* The calls that a sample of this call would stand for, or 0 where none is due. */
static uint64_t weight_of(uint64_t call) {
    uint64_t stride = 1;
    while (call / stride >= 2 * SAMPLES_PER_DOUBLING) stride *= 2;
    return call % stride == stride / 2 ? stride : 0;
}

static int record_start(struct gt_sample *s) {
    int capturing;
    /* A call that is captured runs only when its graph does. */
    if (REAL(cuStreamIsCapturing)(s->stream, &capturing) || capturing || REAL(cuCtxGetId)(NULL, &s->context)) return 0;
    return !REAL(cuEventCreate)(&s->start, 0) && !REAL(cuEventCreate)(&s->end, 0) && !REAL(cuEventRecord)(s->start, s->stream);
}

struct gt_sample *gt_start_sample(struct gt_record *record, const struct gt_operands *operands, int classic) {
    if (!record) return NULL;
    static struct gt_symbol cublas = {"cublasCreate_v2"};
    if (gt_calls_so_far(record) == 1) gt_profile_library(GT_CUDA, gt_real(&cublas), "cuBLAS", 1);
    const uint64_t call = gt_calls_so_far(record), weight = weight_of(call);
    if (!weight) return NULL;
    /* CUDA has registered its own exit handlers by now, so ours runs before them. */
    if (atomic_compare_exchange_strong(&owner, &(pid_t){0}, getpid())) atexit(collect);
    collect();
    struct gt_sample *s = owner == getpid() && pending_count < MAX_PENDING ? malloc(sizeof *s) : NULL;
    if (!s) return NULL;
    *s = (struct gt_sample){.record = record, .weight = weight, .is_first_call = call == 1, .stream = operands->stream};
    if ((classic && REAL(cublasGetStream_v2)(operands->handle, &s->stream)) || !record_start(s)) {
        discard(s);
        return NULL;
    }
    s->host_start = gt_now();
    return s;
}

void gt_end_sample(struct gt_sample *s) {
    s->host_nanoseconds = gt_now() - s->host_start;
    if (REAL(cuEventRecord)(s->end, s->stream)) return discard(s);
    pthread_mutex_lock(&lock);
    *pending_end = s;
    pending_end = &s->next;
    pending_count++;
    pthread_mutex_unlock(&lock);
}

/* A program may reset the device next, and its events with it. */
EXPORT int cublasDestroy_v2(void *handle) {
    collect();
    return REAL(cublasDestroy_v2)(handle);
}
