/* Runs a case on cuBLAS. It supplies the calls and the emptying of the cache; timing.c builds and times the graphs. */
#include "sweep.h"

#include <dlfcn.h>
#include <math.h>

#include "worker.h"

int cuMemHostAlloc(void **address, size_t bytes, unsigned flags);
int cuMemFreeHost(void *address);
int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream);

enum transfer { NO_TRANSFER, PAGEABLE, PINNED };
enum { MOST_SETS = 256, MOST_CALLS = 256, PAGE = 4096, CUDA_F32 = 0 };

static void *vendor, *front;
static int transfer, cache_bytes, graph_calls, status_in_trip;

/* The device holds a row of images. Number 0 stays as it was filled, and the others are called on in turn. */
static char *images;

/* A square matrix three times the size of the cache, and two vectors. */
static float *ballast;
static int ballast_rows;

void open_library(char **arguments) {
    const int device = atoi(arguments[2]);
    open_device(device, arguments[0]);
    open_timing();
    vendor = dlopen(arguments[0], RTLD_NOW), transfer = atoi(arguments[3]);
    if (*arguments[1] && !(front = dlopen(arguments[1], RTLD_NOW))) fprintf(stderr, "%s\n", dlerror()), exit(1);
    /* Preloaded, a tuned library would have seen this call. */
    must(((__typeof__(cublasSetWorkspace_v2) *)find_routine("cublasSetWorkspace_v2"))(bench.handle, bench.workspace, bench.workspace_bytes), "cublasSetWorkspace");
    MUST(cuDeviceGetAttribute, &cache_bytes, CU_DEVICE_L2, device);
    ballast_rows = (int)sqrt(3.0 * cache_bytes / sizeof(float)) / 64 * 64 + 64;
    const size_t bytes = sizeof(float) * ballast_rows * (ballast_rows + 2);
    MUST(cuMemAlloc_v2, (void **)&ballast, bytes);
    MUST(cuMemsetD8Async, ballast, 0, bytes, bench.stream);
}

any_routine *find_routine(const char *name) { return (front ? dlsym(front, name) : NULL) ?: dlsym(vendor, name); }

void *library_handle(void) { return bench.handle; }

static char *image(int set) { return images + set * test.bytes; }

static void release(void) {
    MUST(cuStreamSynchronize, bench.stream);
    forget_graphs();
    if (images) MUST(cuMemFree_v2, images);
    if (transfer != PINNED) free(test.before);
    else if (test.before) MUST(cuMemFreeHost, test.before);
    images = test.before = NULL, graph_calls = 0;
}

int make_room(void) {
    size_t available, total;
    release();
    lay_out(0);
    MUST(cuMemGetInfo_v2, &available, &total);
    /* A call must not find its operands in the cache. Where memory is short, fewer sets and the emptying must do. */
    bench.sets = fmin(transfer ? 1 : fmin(4.0 * cache_bytes / test.bytes + 2, MOST_SETS), 0.9 * available / test.bytes - 1);
    if (bench.sets < 1 || REAL(cuMemAlloc_v2)((void **)&images, (bench.sets + 1) * test.bytes)) return images = NULL, 0;
    if (transfer != PINNED) test.before = aligned_alloc(PAGE, 2 * test.bytes / PAGE * PAGE + PAGE);
    else if (REAL(cuMemHostAlloc)((void **)&test.before, 2 * test.bytes, 0)) test.before = NULL;
    if (!test.before) return 0;
    test.after = test.before + test.bytes;
    fill_operands();
    MUST(cuMemcpyAsync, image(0), test.before, test.bytes, bench.stream);
    MUST(cuMemcpyAsync, image(1), image(0), test.bytes, bench.stream);
    MUST(cuStreamSynchronize, bench.stream);
    return 1;
}

int make_rival(struct rival *rival, char *text) { return (void)text, rival->kind = REFERENCE, 0; }

int call(struct rival *rival, int set) {
    const struct operand *x = test.operands;
    char *operands[OPERANDS] = {image(set) + x[A].first, image(set) + x[B].first, image(set) + x[C].first};
    int status = 0;
    (void)rival;
    for (int64_t member = 0; member < routine.members && !status; member++) status = call_member(operands, member);
    return status;
}

/* This comes before each timed graph. Reading leaves no lines that the timed calls would have to write back. */
void empty_cache(void) {
    const struct operand *x = &test.operands[test.result];
    for (int set = 1; test.drifts && set <= bench.sets; set++)
        MUST(cuMemcpyAsync, image(set) + x->begin, image(0) + x->begin, x->end - x->begin, bench.stream);
    const int n = ballast_rows;
    float *vectors = ballast + (size_t)n * n;
    MUST(cublasGemmEx, bench.handle, 0, 0, n, 1, n, &(float){1}, ballast, CUDA_F32, n, vectors, CUDA_F32, n, &(float){0}, vectors + n, CUDA_F32, n,
         COMPUTE_32F, GEMM_DEFAULT);
}

/* A sweep never keeps its calls apart. */
void run_empty_kernel(void) { abort(); }

/* Each call is waited for. With copies, the operands that it reads go to the device first, and the result comes back. */
static double trips(const void *copies, int64_t times) {
    for (int64_t t = 0; t < times; t++) {
        for (int which = A; copies && which < (test.beta == 0 ? C : OPERANDS); which++) {
            const struct operand *x = &test.operands[which];
            if (x->rows) MUST(cuMemcpyAsync, image(1) + x->first, test.before + x->first, x->stride * test.batch * test.element_bytes, bench.stream);
        }
        status_in_trip = call(NULL, 1) ?: status_in_trip;
        const struct operand *x = &test.operands[test.result];
        if (copies) MUST(cuMemcpyAsync, test.after + x->first, image(1) + x->first, x->stride * test.batch * test.element_bytes, bench.stream);
        MUST(cuStreamSynchronize, bench.stream);
    }
    return 0;
}

static double time_trips(double length) {
    status_in_trip = 0;
    const double each = repeat(trips, transfer ? &transfer : NULL, length);
    return status_in_trip ? -status_in_trip : each;
}

double run_once(void) {
    const double each = time_trips(0);
    MUST(cuMemcpyDtoH_v2, test.after, image(1), test.bytes);
    return each;
}

double take_sample(double length) {
    /* The first trip takes the device back from another library's process. */
    if (transfer) return time_trips(0), time_trips(length);
    if (!graph_calls) {
        for (int set = 2; set <= bench.sets; set++) MUST(cuMemcpyAsync, image(set), image(0), test.bytes, bench.stream);
        /* Every call of a graph needs a result of its own where that drifts. */
        const double most = fmax(1, fmin(MOST_CALLS / routine.members, test.drifts ? bench.sets : MOST_CALLS));
        double each = time_graph("", 1, 0);
        /* One short call is mostly the graph's own launch. */
        if (each > 0 && each < 100e-6) each = time_graph("", fmin(16, most), 0);
        if (each < 0) return each;
        graph_calls = fmin(most, fmax(2, ceil(length / each)));
    }
    return time_graph("", graph_calls, 0);
}
