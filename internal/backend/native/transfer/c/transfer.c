/*
 * Times moves of bytes between the host and GPUs: transfer threads=COUNT kernel1=FILE kernel2=FILE ...
 *
 * Its commands are set, which makes the buffers; time, which gives the seconds for one round of all the moves at once;
 * and check, which tells whether the memory holds the fill.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "command.h"
#include "transfer.h"

enum { MAX_MOVES = 64, MAX_THREADS = 512 };

static struct move moves[MAX_MOVES];
static int count, threads, rounds;

static char *allocate_on_host(size_t bytes) {
    void *address;
    if (posix_memalign(&address, 4096, bytes + 16)) _Exit(EXIT_NO_MEMORY);
    return address;
}

static char *allocate(const struct move *m, int place) { return m->agent == HOST ? allocate_on_host(m->bytes) : gpu.allocate(m, place); }

static void release(const struct move *m, char *address, int place) {
    if (m->agent == HOST) free(address);
    else if (address) gpu.release(m, address, place);
}

static void write_words(char *address, size_t length, unsigned word) {
    typedef unsigned words __attribute__((vector_size(16), aligned(1)));
    for (size_t i = 0; i < length; i += 16) *(words *)(address + i) = (words){word, word, word, word};
}

/* Several sums, so that the loads wait for nothing. */
static void read_words(char *address, size_t length, unsigned fill) {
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

/* Filling and checking go through the host, so that they share nothing with the moves that they check. */
static void fill_buffer(const struct move *m, char *address, int place, unsigned word) {
    char *staged = place == HOST ? address : allocate_on_host(m->bytes);
    write_words(staged, m->bytes, word);
    if (place == HOST) return;
    gpu.upload(m, address, staged);
    free(staged);
}

static int holds_fill(const struct move *m, const char *address, int place) {
    char *staged = NULL;
    if (place != HOST) {
        staged = allocate_on_host(m->bytes);
        gpu.download(m, staged, address, place);
        address = staged;
    }
    int starts_with_fill = !memcmp(address, &m->fill, m->bytes < 4 ? m->bytes : 4);
    int repeats = m->bytes <= 4 || !memcmp(address, address + 4, m->bytes - 4);
    free(staged);
    return starts_with_fill && repeats;
}

static void check(void) {
    int right = 1;
    for (struct move *m = moves; m < moves + count; m++)
        right &= m->verb == COPY ? holds_fill(m, m->target, m->to) : holds_fill(m, m->source, m->from);
    answer(right);
}

static const char *kernel_file(int place) {
    char name[32];
    snprintf(name, sizeof name, "kernel%d", place);
    return argument(name);
}

static void set(void) {
    for (struct move *m = moves; m < moves + count; m++) {
        release(m, m->source, m->from);
        release(m, m->target, m->to);
    }
    int32_t from[MAX_MOVES], to[MAX_MOVES];
    count = integer("count");
    integers("from", from, count);
    integers("to", to, count);
    for (struct move *m = moves; m < moves + count; m++) {
        *m = (struct move){.verb = integer("verb"), .bytes = integer("bytes"), .fill = integer("fill"), .from = from[m - moves], .to = to[m - moves]};
        m->agent = m->verb == COPY && m->from != HOST ? m->from : m->to;
        m->source = allocate(m, m->from);
        if (m->verb == COPY) m->target = allocate(m, m->to);
        if (m->agent != HOST) gpu.prepare(m, m->verb == COPY ? NULL : kernel_file(m->agent));
        fill_buffer(m, m->source, m->from, m->verb == WRITE ? ~m->fill : m->fill);
        if (m->verb == COPY) fill_buffer(m, m->target, m->to, ~m->fill);
    }
}

/* One thread's part of the moves that the host makes. */
static void *host_part(void *index) {
    size_t bytes = moves[0].bytes, share = (bytes / threads / 64 + 1) * 64, first = share * (size_t)index;
    if (first >= bytes) return NULL;
    size_t length = bytes - first < share ? bytes - first : share;
    for (int round = 0; round < rounds; round++)
        for (struct move *m = moves; m < moves + count; m++) {
            if (m->agent != HOST) continue;
            if (m->verb == COPY) memcpy(m->target + first, m->source + first, length);
            else if (m->verb == READ) read_words(m->source + first, length, m->fill);
            else write_words(m->source + first, length, m->fill);
            __asm__ volatile("" ::: "memory");
        }
    return NULL;
}

static void run_on_host(void) {
    pthread_t helpers[MAX_THREADS];
    /* A small move is not worth a thread's start. */
    int threaded = moves[0].bytes * rounds / threads >= 1 << 20;
    for (size_t part = 1; part < (size_t)threads; part++) {
        if (!threaded) host_part((void *)part);
        else if (pthread_create(&helpers[part], NULL, host_part, (void *)part)) _Exit(EXIT_NO_MEMORY);
    }
    host_part(0);
    for (int part = 1; threaded && part < threads; part++) pthread_join(helpers[part], NULL);
}

/* By the GPUs' clocks, the moves take as long as the slowest of them. */
static void time_rounds(void) {
    threads = atoi(argument("threads"));
    rounds = integer("rounds");
    int host_clock = integer("host_clock"), on_host = 0;
    double slowest = 0;
    int64_t start = gt_now();
    for (int round = 0; round < rounds; round++)
        for (struct move *m = moves; m < moves + count; m++) {
            if (m->agent == HOST) on_host = 1;
            else gpu.start(m, round == 0, round == rounds - 1);
        }
    if (on_host) run_on_host();
    for (struct move *m = moves; m < moves + count; m++) {
        double seconds = m->agent == HOST ? 0 : gpu.finish(m);
        if (seconds > slowest) slowest = seconds;
    }
    answer((host_clock || on_host ? 1e-9 * (gt_now() - start) : slowest) / rounds);
}

int main(int argc, char **argv) {
    static const struct command table[] = {{"set", set}, {"time", time_rounds}, {"check", check}, {NULL}};
    (void)argc;
    serve(table, argv);
}
