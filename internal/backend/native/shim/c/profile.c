/* Package tally mirrors this layout. The recorder is built by the gemmtune that reads it, so the layout may change. */
#define _GNU_SOURCE
#include "profile.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "find.h"

enum { MAGIC = 0x67740101, CALLERS = 4096, LIBRARIES = 8, TEXT_BYTES = 256 << 10 };

struct caller {
    atomic_llong backend, start, end, nanoseconds;
};

struct library {
    /* A hash of its path. The process that sets it writes the text. */
    atomic_ullong claim;
    int64_t backend;
    atomic_llong nanoseconds;
    /* Lines of "KEY VALUE", each ended by a zero byte. */
    char text[TEXT_BYTES];
};

static struct profile {
    uint32_t magic;
    atomic_uint caller_count;
    struct caller callers[CALLERS];
    struct library libraries[LIBRARIES];
} *profile;

/* The threads of a process queue their work on one GPU, so there they are one caller. */
static __thread _Atomic(struct caller *) cpu_caller;
static _Atomic(struct caller *) gpu_caller;

static void forget_caller(void) { cpu_caller = NULL; }

__attribute__((constructor(101))) static void map_profile(void) {
    profile = gt_map_shared("GEMMTUNE_PROFILE", sizeof *profile, MAGIC);
    pthread_atfork(NULL, NULL, forget_caller);
}

/* Past the limit, new callers share the records of old ones. */
static struct caller *new_caller(enum gt_backend backend, int64_t start) {
    struct caller *caller = &profile->callers[atomic_fetch_add(&profile->caller_count, 1) % CALLERS];
    if (atomic_compare_exchange_strong(&caller->start, &(long long){0}, start)) caller->backend = backend;
    return caller;
}

void gt_profile_caller(enum gt_backend backend, int64_t start, int64_t end, int64_t nanoseconds) {
    if (!profile) return;
    _Atomic(struct caller *) *own = backend == GT_CPU ? &cpu_caller : &gpu_caller;
    if (!*own) *own = new_caller(backend, start);
    struct caller *caller = *own;
    atomic_store_explicit(&caller->end, end, memory_order_relaxed);
    atomic_fetch_add_explicit(&caller->nanoseconds, nanoseconds, memory_order_relaxed);
}

static void add_line(struct library *library, size_t *used, const char *key, const char *value) {
    const size_t length = strlen(key) + 1 + strlen(value) + 1;
    if (*used + length > TEXT_BYTES) return;
    stpcpy(stpcpy(stpcpy(library->text + *used, key), " "), value);
    *used += length;
}

/* The reader picks what it takes to load the library as this process did. */
static void describe(struct library *library, const char *path, const char *product) {
    static const char *const prefixes[] = {"OPENBLAS_", "MKL_", "BLIS_", "FLEXIBLAS"};
    size_t used = 0;
    add_line(library, &used, "path", path);
    add_line(library, &used, "product", product);
    for (char **variable = environ; variable && *variable; variable++)
        for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
            if (!strncmp(*variable, prefixes[i], strlen(prefixes[i]))) add_line(library, &used, "variable", *variable);
    const struct gt_objects objects = gt_list_objects();
    for (int i = 1; i < objects.count; i++) add_line(library, &used, "loaded", objects.paths[i]);
    gt_free_objects(objects);
}

static uint64_t hash(const char *text) {
    uint64_t h = 1;
    while (*text) h = (h ^ (unsigned char)*text++) * 0x100000001b3;
    return h | 1;
}

static struct library *claim_library(enum gt_backend backend, const char *path, const char *product) {
    for (struct library *library = profile->libraries; library < profile->libraries + LIBRARIES; library++) {
        unsigned long long claim = 0;
        if (atomic_compare_exchange_strong(&library->claim, &claim, hash(path))) {
            library->backend = backend;
            describe(library, path, product);
            return library;
        }
        if (claim == hash(path)) return library;
    }
    return NULL;
}

/* Finding a routine's file is slow, so each thread remembers the routines that it has met. */
static struct library *library_of(enum gt_backend backend, void *routine, const char *product) {
    enum { REMEMBERED = 16 };
    static __thread struct { void *routine; struct library *library; } known[REMEMBERED];
    static __thread unsigned count;
    for (int i = 0; i < REMEMBERED; i++)
        if (known[i].routine == routine) return known[i].library;
    const int program_errno = errno;
    char *path = realpath(gt_object_path(routine) ?: "", NULL);
    struct library *library = path ? claim_library(backend, path, product) : NULL;
    free(path);
    errno = program_errno;
    known[count % REMEMBERED].routine = routine;
    known[count % REMEMBERED].library = library;
    count++;
    return library;
}

void gt_profile_library(enum gt_backend backend, void *routine, const char *product, int64_t nanoseconds) {
    struct library *library = profile ? library_of(backend, routine, product) : NULL;
    if (library) atomic_fetch_add_explicit(&library->nanoseconds, nanoseconds, memory_order_relaxed);
}
