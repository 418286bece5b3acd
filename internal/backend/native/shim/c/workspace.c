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
} buffer;
static pthread_key_t cleanup_key;

static void release(void *memory) {
    free(memory);
    buffer.memory = NULL;
    buffer.bytes = 0;
}

static void make_key(void) { pthread_key_create(&cleanup_key, release); }

void *gt_workspace(size_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (buffer.memory && bytes <= buffer.bytes) return buffer.memory;
    pthread_once(&once, make_key);
    release(buffer.memory);
    /* In a huge page a packed block cannot collide with itself in a physically indexed cache. */
    size_t unit = bytes > HUGE_PAGE / 16 ? HUGE_PAGE : 4096;
    bytes = (bytes / unit + 1) * unit;
    buffer.memory = aligned_alloc(unit, bytes);
    if (buffer.memory) {
        buffer.bytes = bytes;
        if (unit == HUGE_PAGE) madvise(buffer.memory, bytes, MADV_HUGEPAGE);
    }
    pthread_setspecific(cleanup_key, buffer.memory);
    return buffer.memory;
}
