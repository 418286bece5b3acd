/*
 * Moves bytes between the host and CUDA devices, and times that: transfer THREADS KERNEL...
 *
 * Place 0 is the host and place i is GPU i - 1, whose stream kernel is the i-th file. The commands are:
 *     set VERB BYTES FILL COUNT FROM TO...    VERB is 0 to copy, 1 to read and 2 to write; those two name memory and agent
 *     time ROUNDS HOST_CLOCK                  seconds for one round of all the moves at once
 *     check                                   whether the memory holds the fill
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "launch.h"

enum { COPY, READ, WRITE };
enum { MOST_MOVES = 64, MOST_PLACES = 65, MOST_THREADS = 512, PORTABLE_AND_MAPPED = 3, EXIT_NO_MEMORY = 12 };

int cuMemHostAlloc(void **address, size_t bytes, unsigned flags);
int cuMemFreeHost(void *address);
int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream);
int cuCtxEnablePeerAccess(void *context, unsigned flags);

static struct place { void *context, *kernel; int processors; } places[MOST_PLACES];

/* The agent does the work. A read or a write has one buffer, the source. */
static struct move {
    int from, to, agent;
    char *source, *target;
    void *stream, *events[2];
} moves[MOST_MOVES];

static int verb, count, threads, rounds;
static unsigned fill;
static size_t bytes;
static char **kernel_files;

static void must(int status, const char *what) {
    const char *text = NULL;
    if (!status) return;
    REAL(cuGetErrorString)(status, &text);
    fprintf(stderr, "%s: %s\n", what, text ?: "failed");
    _Exit(status == CU_OUT_OF_MEMORY ? EXIT_NO_MEMORY : 1);
}

#define MUST(name, ...) must(REAL(name)(__VA_ARGS__), #name)

static void enter(int place) {
    struct place *p = &places[place];
    if (!p->context) {
        if (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL)) fprintf(stderr, "%s\n", dlerror()), exit(1);
        MUST(cuInit, 0);
        MUST(cuDevicePrimaryCtxRetain, &p->context, place - 1);
        MUST(cuDeviceGetAttribute, &p->processors, CU_DEVICE_PROCESSORS, place - 1);
    }
    MUST(cuCtxSetCurrent, p->context);
}

static void load_kernel(int place) {
    static char image[1 << 20];
    FILE *file = fopen(kernel_files[place - 1], "rb");
    if (!file || !fread(image, 1, sizeof image, file)) perror(kernel_files[place - 1]), exit(1);
    fclose(file);
    must(gt_load_kernel(&places[place].kernel, &(void *){NULL}, image, "gemmtune_stream"), "loading a kernel");
}

/* Host memory that a GPU works on is pinned. */
static char *allocate(int place, int agent) {
    void *address = NULL;
    if (place || agent) enter(place ?: agent);
    if (place) MUST(cuMemAlloc_v2, &address, bytes + 16);
    else if (agent) MUST(cuMemHostAlloc, &address, bytes + 16, PORTABLE_AND_MAPPED);
    else if (posix_memalign(&address, 4096, bytes + 16)) _Exit(EXIT_NO_MEMORY);
    return address;
}

static void release(char *address, int place, int agent) {
    if (!address) return;
    if (place || agent) enter(place ?: agent);
    if (place) MUST(cuMemFree_v2, address);
    else if (agent) MUST(cuMemFreeHost, address);
    else free(address);
}

static void paint(char *address, size_t length, unsigned word) {
    typedef unsigned words __attribute__((vector_size(16), aligned(1)));
    for (size_t i = 0; i < length; i += 16) *(words *)(address + i) = (words){word, word, word, word};
}

/* Goes through the host, so that it shares nothing with the moves that it checks. */
static void set_words(const struct move *m, char *address, int place, unsigned word) {
    char *staged = place ? allocate(0, 0) : address;
    paint(staged, bytes, word);
    if (!place) return;
    enter(m->agent);
    MUST(cuMemcpyAsync, address, staged, bytes, m->stream);
    MUST(cuStreamSynchronize, m->stream);
    free(staged);
}

static int holds_fill(const char *address, int place) {
    char *staged = place ? allocate(0, 0) : NULL;
    if (place) enter(place), MUST(cuMemcpyDtoH_v2, staged, address, bytes), address = staged;
    int same = !memcmp(address, &fill, bytes < 4 ? bytes : 4) && (bytes <= 4 || !memcmp(address, address + 4, bytes - 4));
    free(staged);
    return same;
}

static void set(char *text) {
    for (struct move *m = moves; m < moves + count; m++) release(m->source, m->from, m->agent), release(m->target, m->to, m->agent);
    verb = strtol(text, &text, 10), bytes = strtoull(text, &text, 10), fill = strtoul(text, &text, 10), count = strtol(text, &text, 10);
    for (struct move *m = moves; m < moves + count; m++) {
        *m = (struct move){.from = strtol(text, &text, 10)};
        m->to = strtol(text, &text, 10);
        m->agent = verb == COPY ? m->from ?: m->to : m->to;
        m->source = allocate(m->from, m->agent);
        if (verb == COPY) m->target = allocate(m->to, m->agent);
        if (m->agent) {
            int other = m->agent == m->from ? m->to : m->from;
            enter(m->agent);
            /* Where this fails, a copy goes through the host. It also fails the second time. */
            if (other && other != m->agent) REAL(cuCtxEnablePeerAccess)(places[other].context, 0);
            MUST(cuStreamCreate, &m->stream, CU_STREAM_NON_BLOCKING);
            for (int i = 0; i < 2; i++) MUST(cuEventCreate, &m->events[i], 0);
            if (verb != COPY && !places[m->agent].kernel) load_kernel(m->agent);
        }
        set_words(m, m->source, m->from, verb == WRITE ? ~fill : fill);
        if (verb == COPY) set_words(m, m->target, m->to, ~fill);
    }
}

/* Several sums, so that the loads wait for nothing. */
static void read_words(char *address, size_t length) {
    typedef unsigned words __attribute__((vector_size(16)));
    const words *x = (const words *)address;
    words differences[4] = {};
    for (size_t i = 0; i + 4 <= length / 16; i += 4) {
        __builtin_prefetch(x + i + 128, 0, 2);
#pragma GCC unroll 4
        for (int j = 0; j < 4; j++) differences[j] |= x[i + j] ^ fill;
    }
    words all = differences[0] | differences[1] | differences[2] | differences[3];
    if (all[0] | all[1] | all[2] | all[3]) *(unsigned *)address = ~fill;
}

/* One thread's part of the moves that the host makes. */
static void *host_part(void *index) {
    size_t share = (bytes / threads / 64 + 1) * 64, first = share * (size_t)index;
    size_t length = first >= bytes ? 0 : bytes - first < share ? bytes - first : share;
    for (int round = 0; round < rounds && length; round++)
        for (struct move *m = moves; m < moves + count; m++) {
            if (m->agent) continue;
            if (verb == COPY) memcpy(m->target + first, m->source + first, length);
            else if (verb == READ) read_words(m->source + first, length);
            else paint(m->source + first, length, fill);
            __asm__ volatile("" ::: "memory");
        }
    return NULL;
}

static void start_on_gpu(const struct move *m) {
    struct gt_stream_arguments g = {m->source, bytes, fill, verb == WRITE};
    struct cu_launch launch = {{16 * places[m->agent].processors, 1, 1}, {256, 1, 1}, 0, m->stream};
    if (verb == COPY) MUST(cuMemcpyAsync, m->target, m->source, bytes, m->stream);
    else MUST(cuLaunchKernelEx, &launch, places[m->agent].kernel, (void *[]){&g}, NULL);
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

/* By the GPUs' clocks, the moves take as long as the slowest of them. */
static double time_rounds(int host_clock) {
    pthread_t helpers[MOST_THREADS];
    int on_host = 0, parts = 0;
    double start = now(), slowest = 0;
    for (int round = 0; round < rounds; round++)
        for (struct move *m = moves; m < moves + count; m++) {
            if (!m->agent) {
                on_host = 1;
                continue;
            }
            enter(m->agent);
            if (round == 0) MUST(cuEventRecord, m->events[0], m->stream);
            start_on_gpu(m);
            if (round == rounds - 1) MUST(cuEventRecord, m->events[1], m->stream);
        }
    while (on_host && ++parts < threads && bytes * rounds / threads >= 1 << 20)
        if (pthread_create(&helpers[parts], NULL, host_part, (void *)(size_t)parts)) perror("pthread_create"), exit(1);
    /* A small move is not worth a thread's start. */
    for (size_t part = 0; on_host && part < (size_t)threads; part = part ? part + 1 : (size_t)parts) host_part((void *)part);
    while (--parts > 0) pthread_join(helpers[parts], NULL);
    for (struct move *m = moves; m < moves + count; m++) {
        float milliseconds = 0;
        if (!m->agent) continue;
        enter(m->agent);
        MUST(cuStreamSynchronize, m->stream);
        if (!host_clock) MUST(cuEventElapsedTime, &milliseconds, m->events[0], m->events[1]);
        if (1e-3 * milliseconds > slowest) slowest = 1e-3 * milliseconds;
    }
    return (host_clock || on_host ? now() - start : slowest) / rounds;
}

int main(int argc, char **argv) {
    FILE *commands = fdopen(3, "r"), *answers = fdopen(4, "w");
    if (argc < 2 || !commands || !answers) return 2;
    threads = atoi(argv[1]), kernel_files = argv + 2;
    for (char line[2048]; fgets(line, sizeof line, commands); fflush(answers)) {
        int host_clock, right = 1;
        if (sscanf(line, "time %d %d", &rounds, &host_clock) == 2) {
            fprintf(answers, "ok %.9g\n", time_rounds(host_clock));
        } else if (!strncmp(line, "set ", 4)) {
            set(line + 4);
            fprintf(answers, "ok\n");
        } else {
            for (struct move *m = moves; m < moves + count; m++) right &= m->target ? holds_fill(m->target, m->to) : holds_fill(m->source, m->from);
            fprintf(answers, "ok %d\n", right);
        }
    }
    return 0;
}
