/* A hash table in a shared file. A record is written whole before a slot points to it, and only its count changes then. */
#define _GNU_SOURCE
#include "tally.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The recorder has a variable of its own, so that one program can run under both. */
#ifndef VARIABLE
#define VARIABLE "GEMMTUNE_STATS"
#endif

/* The magic number changes with the layout, since a library may be older than the gemmtune that runs it. */
enum { MAGIC = 0x67740002, RECORDS = 100000, SLOTS = 1 << 18 };
enum { CALL = 1, OTHER, ENTRY };

struct key {
    int32_t kind, beta_class;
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

struct record {
    _Alignas(64) atomic_ullong count;
    struct key key;
};

struct gt_tally {
    uint32_t magic;
    atomic_uint processes;
    /* lost counts the calls that found no room. */
    atomic_ullong used, lost;
    atomic_int blas_claimed;
    _Alignas(64) char blas[4096];
    _Alignas(64) atomic_uint slots[SLOTS];
    struct record records[RECORDS];
};

struct gt_tally *gt_tally;
static __thread int muted;

__attribute__((constructor(101))) static void map_file(void) {
    const char *path = secure_getenv(VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0) return;
    struct stat file;
    struct gt_tally *t = MAP_FAILED;
    if (!fstat(fd, &file) && file.st_size == sizeof *t) t = mmap(NULL, sizeof *t, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (t == MAP_FAILED || t->magic != MAGIC) return;
    atomic_fetch_add(&t->processes, 1);
    gt_tally = t;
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
static atomic_ullong *counter(struct gt_tally *t, const struct key *key) {
    uint64_t mine = 0;
    for (uint32_t i = hash(key);; i++) {
        atomic_uint *slot = &t->slots[i % SLOTS];
        unsigned found = atomic_load_explicit(slot, memory_order_acquire);
        if (!found) {
            if (!mine && (mine = atomic_fetch_add(&t->used, 1) + 1) > RECORDS) return &t->lost;
            t->records[mine - 1].key = *key;
            if (atomic_compare_exchange_strong(slot, &found, mine)) found = mine;
        }
        if (!memcmp(&t->records[found - 1].key, key, COMPARED)) return &t->records[found - 1].count;
    }
}

static void add(const struct key *key, uint64_t count) {
    if (gt_tally && !muted) atomic_fetch_add_explicit(counter(gt_tally, key), count, memory_order_relaxed);
}

static void add_job(int kind, const struct gt_job *j, uint64_t count) {
    add(&(struct key){kind, j->beta[1] != 0 ? 2 : j->beta[0] == 0 ? 0 : j->beta[0] == 1 ? 1 : 2, {*j}}, count);
}

void gt_count_call(const struct gt_job *call) { add_job(CALL, call, 1); }

void gt_count_hits(const struct gt_job *entry, uint64_t hits) { add_job(ENTRY, entry, hits); }

void gt_count_other(enum gt_backend backend, const char *reason) {
    struct key key = {.kind = OTHER, .other.backend = backend};
    memcpy(key.other.reason, reason, strnlen(reason, sizeof key.other.reason - 1));
    add(&key, 1);
}

void gt_note_blas(void *routine) {
    Dl_info file;
    if (!gt_tally || atomic_load(&gt_tally->blas_claimed) || atomic_exchange(&gt_tally->blas_claimed, 1)) return;
    if (dladdr(routine, &file) && !realpath(file.dli_fname, gt_tally->blas)) gt_tally->blas[0] = 0;
}

void gt_mute(void) { muted++; }

void gt_unmute(void) { muted--; }
