/* Times graphs of calls between events, so that the host's speed does not count, and the host's share apart. */
#include <string.h>
#include <time.h>

#include "worker.h"

enum { MOST_HOST_CALLS = 64, RECENT = 5 };

static void *events[2];

/* The graphs of the problem's rivals. */
static struct graph {
    char *rival;
    int calls, apart;
    void *runnable;
    struct graph *next;
} *graphs;

/* The reference's latest times in a screening, and their median: one slow sample must not make a rival look fast. */
static double recent[RECENT], yardstick;

double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

void open_timing(void) {
    for (int i = 0; i < 2; i++) MUST(cuEventCreate, &events[i], 0);
}

void forget_graphs(void) {
    for (struct graph *g; (g = graphs); free(g->rival), free(g)) {
        MUST(cuGraphExecDestroy, g->runnable);
        graphs = g->next;
    }
    yardstick = 0;
}

/* With apart, a plain kernel follows each call, as in a program: no call can then overlap the one before it. */
static int capture(void **runnable, char *text, int calls, int apart) {
    struct rival rival;
    void *graph = NULL;
    int status = make_rival(&rival, text);
    /* cuBLAS sets itself up in a first call, which a graph must not hold. */
    if (status || (rival.kind != PLAN && (status = call(&rival, 1)))) return status;
    MUST(cuStreamBeginCapture_v2, bench.stream, CU_CAPTURE_RELAXED);
    for (int i = 0; i < calls && !status; i++) {
        status = call(&rival, 1 + i % bench.sets);
        if (apart && !status) run_empty_kernel();
    }
    int ended = REAL(cuStreamEndCapture)(bench.stream, &graph);
    status = status ?: ended ?: REAL(cuGraphInstantiateWithFlags)(runnable, graph, 0) ?: REAL(cuGraphUpload)(*runnable, bench.stream);
    if (graph) MUST(cuGraphDestroy, graph);
    return status;
}

/* Emptying the cache also keeps the device busy until the graph is queued behind it. */
static double replay(void *runnable, int calls) {
    float milliseconds;
    empty_cache();
    MUST(cuEventRecord, events[0], bench.stream);
    MUST(cuGraphLaunch, runnable, bench.stream);
    MUST(cuEventRecord, events[1], bench.stream);
    MUST(cuStreamSynchronize, bench.stream);
    MUST(cuEventElapsedTime, &milliseconds, events[0], events[1]);
    return 1e-3 * milliseconds / calls;
}

double time_graph(char *rival, int calls, int apart) {
    struct graph *g = graphs;
    while (g && (g->calls != calls || g->apart != apart || strcmp(g->rival, rival))) g = g->next;
    if (!g) {
        void *runnable;
        int status = capture(&runnable, rival, calls, apart);
        if (status) return -status;
        g = malloc(sizeof *g);
        *g = (struct graph){strdup(rival), calls, apart, runnable, graphs};
        graphs = g;
        replay(runnable, calls);
    }
    return replay(g->runnable, calls);
}

static int shorter(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static void renew_yardstick(int calls) {
    double sorted[RECENT];
    for (int fresh = yardstick ? 1 : RECENT; fresh--;) {
        memmove(recent + 1, recent, sizeof recent - sizeof *recent);
        recent[0] = time_graph("reference", calls, 0);
    }
    qsort(memcpy(sorted, recent, sizeof recent), RECENT, sizeof *sorted, shorter);
    yardstick = sorted[RECENT / 2];
}

/*
 * Gives a rival's time as a share of the reference's, and keeps nothing. One that comes in under the cutoff is timed
 * again on both sides of the reference, since the clock of a busy GPU drifts.
 */
double screen(char *rival, int calls, double cutoff) {
    void *runnable;
    int status = capture(&runnable, rival, calls, 0);
    if (status) return -status;
    if (!yardstick) renew_yardstick(calls);
    double seconds = replay(runnable, calls);
    if (seconds < cutoff * yardstick) {
        seconds = replay(runnable, calls);
        renew_yardstick(calls);
        seconds = (seconds + replay(runnable, calls)) / 2;
    }
    MUST(cuGraphExecDestroy, runnable);
    return seconds / yardstick;
}

/* The median time that an eager call keeps the host. The first calls only warm it up. */
double time_host(char *text, int calls) {
    struct rival rival;
    double seconds[MOST_HOST_CALLS];
    int status = make_rival(&rival, text);
    if (calls > MOST_HOST_CALLS) calls = MOST_HOST_CALLS;
    for (int i = -2; i < calls && !status; i++) {
        double start = now();
        status = call(&rival, 1 + (i + 2) % bench.sets);
        if (i >= 0) seconds[i] = now() - start;
    }
    MUST(cuStreamSynchronize, bench.stream);
    if (status) return -status;
    qsort(seconds, calls, sizeof *seconds, shorter);
    return seconds[calls / 2];
}
