/* One growing buffer for each calling thread, so that a call allocates nothing. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime.h"

#define HUGE_PAGE ((size_t)2 << 20)

static __thread struct {
    void *memory;
    size_t bytes;
} mine;
static pthread_key_t owner;

static void release(void *memory) {
    free(memory);
    mine.memory = NULL, mine.bytes = 0;
}

static void make_key(void) { pthread_key_create(&owner, release); }

void *gt_workspace(size_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (mine.memory && bytes <= mine.bytes) return mine.memory;
    pthread_once(&once, make_key);
    release(mine.memory);
    /* In a huge page a packed block cannot collide with itself in a physically indexed cache. */
    size_t unit = bytes > HUGE_PAGE / 16 ? HUGE_PAGE : 4096;
    bytes = (bytes / unit + 1) * unit;
    if ((mine.memory = aligned_alloc(unit, bytes))) {
        mine.bytes = bytes;
        if (unit == HUGE_PAGE) madvise(mine.memory, bytes, MADV_HUGEPAGE);
    }
    pthread_setspecific(owner, mine.memory);
    return mine.memory;
}
