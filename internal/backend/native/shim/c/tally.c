/* A hash table in a shared file. A record is written whole before a slot points to it, and only its sums change then. */
#define _GNU_SOURCE
#include "tally.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The recorder has a variable of its own, so that one program can run under both. */
#ifndef VARIABLE
#define VARIABLE "GEMMTUNE_STATS"
#endif

/* The magic number changes with the layout, since a library may be older than the gemmtune that runs it. */
enum { MAGIC = 0x67740002, RECORDS = 100000, SLOTS = 1 << 18 };
enum { CALL = 1, OTHER, ENTRY };

struct key {
    /* The routine is here since a job has no room for it. Earlier releases wrote 0, which is GEMM. */
    int16_t kind, routine;
    int16_t beta_class, threads;
    union {
        struct gt_job job;
        struct {
            int32_t backend;
            char reason[132];
        } other;
    };
};

/* Alpha and beta do not tell problems apart. */
#define COMPARED offsetof(struct key, job.alpha)

struct gt_record {
    _Alignas(64) atomic_ullong count;
    struct key key;
    atomic_ullong nanoseconds;
};

struct gt_tally {
    uint32_t magic;
    atomic_uint processes;
    /* lost counts the calls that found no room. */
    atomic_ullong used, lost;
    /* Keeps the layout that every released library has. */
    _Alignas(64) char reserved[4096];
    _Alignas(64) atomic_uint slots[SLOTS];
    struct gt_record records[RECORDS];
};

_Static_assert(offsetof(struct gt_tally, records) == 64 + 4096 + 4 * SLOTS && sizeof(struct gt_record) == 192 &&
               offsetof(struct gt_record, key.job) == 16 && offsetof(struct gt_record, nanoseconds) == 184,
               "package tally reads this layout, and released libraries write it");

struct gt_tally *gt_tally;
static __thread int muted;

void *gt_map_shared(const char *variable, size_t bytes, uint32_t magic) {
    const char *path = secure_getenv(variable);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0) return NULL;
    uint32_t *start = MAP_FAILED;
    /* Not fstat, which glibc has only from 2.33. */
    if (lseek(fd, 0, SEEK_END) == (off_t)bytes) start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return start != MAP_FAILED && *start == magic ? start : NULL;
}

__attribute__((constructor(101))) static void map_tally(void) {
    gt_tally = gt_map_shared(VARIABLE, sizeof *gt_tally, MAGIC);
    if (gt_tally) atomic_fetch_add(&gt_tally->processes, 1);
}

static uint32_t hash(const struct key *key) {
    uint64_t h = 0, word;
    for (size_t at = 0; at < COMPARED; at += sizeof word) {
        memcpy(&word, (const char *)key + at, sizeof word);
        h = (h ^ word ^ h >> 29) * 0x9e3779b97f4a7c15;
    }
    return h >> 32;
}

/* Slots hold a record's number from 1. The loser of a race for a slot leaves a record that keeps the count 0. */
static struct gt_record *record_of(struct gt_tally *t, const struct key *key) {
    uint64_t added = 0;
    for (uint32_t i = hash(key);; i++) {
        atomic_uint *slot = &t->slots[i % SLOTS];
        unsigned found = atomic_load_explicit(slot, memory_order_acquire);
        if (!found) {
            if (!added) added = atomic_fetch_add(&t->used, 1) + 1;
            if (added > RECORDS) return NULL;
            t->records[added - 1].key = *key;
            if (atomic_compare_exchange_strong(slot, &found, added)) found = added;
        }
        if (!memcmp(&t->records[found - 1].key, key, COMPARED)) return &t->records[found - 1];
    }
}

static struct gt_record *add(const struct key *key, uint64_t count) {
    if (!gt_tally || muted) return NULL;
    struct gt_record *record = record_of(gt_tally, key);
    atomic_fetch_add_explicit(record ? &record->count : &gt_tally->lost, count, memory_order_relaxed);
    return record;
}

static struct gt_record *add_job(int kind, int routine, const struct gt_job *j, int threads, uint64_t count) {
    return add(&(struct key){.kind = kind, .routine = routine, .beta_class = gt_job_beta_class(j), .threads = threads, .job = *j}, count);
}

struct gt_record *gt_count_call(const struct gt_job *call) { return add_job(CALL, GT_GEMM, call, 0, 1); }

struct gt_record *gt_count_routine_call(int routine, const struct gt_job *call, int threads) { return add_job(CALL, routine, call, threads, 1); }

uint64_t gt_calls_so_far(const struct gt_record *record) { return atomic_load_explicit(&record->count, memory_order_relaxed); }

void gt_add_time(struct gt_record *record, int64_t nanoseconds) {
    atomic_fetch_add_explicit(&record->nanoseconds, nanoseconds, memory_order_relaxed);
}

void gt_count_hits(const struct gt_job *entry, uint64_t hits) { add_job(ENTRY, GT_GEMM, entry, 0, hits); }

void gt_count_routine_hits(int routine, const struct gt_job *entry, uint64_t hits) { add_job(ENTRY, routine, entry, 0, hits); }

void gt_count_other(enum gt_backend backend, const char *reason) {
    struct key key = {.kind = OTHER, .other.backend = backend};
    memcpy(key.other.reason, reason, strnlen(reason, sizeof key.other.reason - 1));
    add(&key, 1);
}

void gt_mute(void) { muted++; }

void gt_unmute(void) { muted--; }
