#include "timing.h"

#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "loop.h"
#include "operands.h"

enum { MOST_HOST_CALLS = 64, WARM_UP_CALLS = 2, RECENT = 5 };

static void *events[2];

/* Three times the L2 cache, to read through. Reading leaves no lines that the timed calls would have to write back. */
static char *ballast;
static size_t ballast_bytes;

static struct graph {
    char *kernel;
    int calls, apart;
    void *runnable;
    struct graph *next;
} *graphs;

/* The reference's latest times in a screening, and their median: one slow sample must not make a kernel look fast. */
static double recent[RECENT], reference_time;

void start_timing(void) {
    if (!ballast) {
        for (int i = 0; i < 2; i++) MUST(cuEventCreate, &events[i], 0);
        ballast_bytes = 3ul * gpu.cache_bytes;
        MUST(cuMemAlloc_v2, (void **)&ballast, ballast_bytes);
        MUST(cuMemsetD8Async, ballast, 0xff, ballast_bytes, gpu.stream);
    }
    while (graphs) {
        struct graph *g = graphs;
        graphs = g->next;
        MUST(cuGraphExecDestroy, g->runnable);
        free(g->kernel);
        free(g);
    }
    reference_time = 0;
}

static void *capture(const char *text, int calls, int apart) {
    struct kernel kernel;
    void *graph = NULL, *runnable = NULL;
    int status = 0;
    make_kernel(&kernel, text);
    /* cuBLAS sets itself up in a first call, which a graph must not hold. */
    if (kernel.kind != PLAN) require(call_kernel(&kernel, 1));
    MUST(cuStreamBeginCapture_v2, gpu.stream, CU_CAPTURE_RELAXED);
    for (int i = 0; i < calls && !status; i++) {
        status = call_kernel(&kernel, 1 + i % timed_sets);
        if (apart && !status) scan(ballast, 0);
    }
    const int ended = REAL(cuStreamEndCapture)(gpu.stream, &graph);
    status = status ?: ended ?: REAL(cuGraphInstantiateWithFlags)(&runnable, graph, 0) ?: REAL(cuGraphUpload)(runnable, gpu.stream);
    if (graph) MUST(cuGraphDestroy, graph);
    require(status);
    return runnable;
}

/* Emptying the cache also keeps the device busy until the graph is queued behind it. */
static double replay(void *runnable, int calls) {
    float milliseconds;
    for (int set = 1; problem.drifts && set <= calls && set <= timed_sets; set++) restore_result(set);
    scan(ballast, ballast_bytes);
    MUST(cuEventRecord, events[0], gpu.stream);
    MUST(cuGraphLaunch, runnable, gpu.stream);
    MUST(cuEventRecord, events[1], gpu.stream);
    MUST(cuStreamSynchronize, gpu.stream);
    MUST(cuEventElapsedTime, &milliseconds, events[0], events[1]);
    return 1e-3 * milliseconds / calls;
}

double time_graph(const char *kernel, int calls, int apart) {
    struct graph *g = graphs;
    while (g && (g->calls != calls || g->apart != apart || strcmp(g->kernel, kernel))) g = g->next;
    if (!g) {
        void *runnable = capture(kernel, calls, apart);
        g = malloc(sizeof *g);
        *g = (struct graph){strdup(kernel), calls, apart, runnable, graphs};
        graphs = g;
        replay(runnable, calls);
    }
    return replay(g->runnable, calls);
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double sort_for_median(double *values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static void time_reference(int calls) {
    double copy[RECENT];
    for (int fresh = reference_time ? 1 : RECENT; fresh; fresh--) {
        memmove(recent + 1, recent, sizeof recent - sizeof *recent);
        recent[0] = time_graph(kernel_kinds[REFERENCE], calls, 1);
    }
    memcpy(copy, recent, sizeof recent);
    reference_time = sort_for_median(copy, RECENT);
}

double screen(const char *kernel, int calls, double cutoff) {
    void *runnable = capture(kernel, calls, 1);
    if (!reference_time) time_reference(calls);
    double time = replay(runnable, calls);
    if (time < cutoff * reference_time) {
        time = replay(runnable, calls);
        time_reference(calls);
        time = (time + replay(runnable, calls)) / 2;
    }
    MUST(cuGraphExecDestroy, runnable);
    return time / reference_time;
}

double time_host(const char *text, int calls) {
    struct kernel kernel;
    double times[WARM_UP_CALLS + MOST_HOST_CALLS];
    make_kernel(&kernel, text);
    if (calls > MOST_HOST_CALLS) calls = MOST_HOST_CALLS;
    for (int i = 0; i < WARM_UP_CALLS + calls; i++) {
        const double start = seconds();
        require(call_kernel(&kernel, 1 + i % timed_sets));
        times[i] = seconds() - start;
    }
    MUST(cuStreamSynchronize, gpu.stream);
    return sort_for_median(times + WARM_UP_CALLS, calls);
}

static double round_trips(const void *kernel, int64_t times) {
    for (int64_t t = 0; t < times; t++) {
        upload_operands();
        require(call_kernel((struct kernel *)kernel, 0));
        download_result();
        MUST(cuStreamSynchronize, gpu.stream);
    }
    return 0;
}

double time_round_trips(const char *text, double length) {
    struct kernel kernel;
    make_kernel(&kernel, text);
    MUST(cuStreamSynchronize, gpu.stream);
    return repeat(round_trips, &kernel, length);
}
