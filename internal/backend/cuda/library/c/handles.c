/* Follows which workspace each classic handle has, since cuBLAS has no routine that tells. */
#include <pthread.h>
#include <stdlib.h>

#include "hooks.h"
#include "table.h"

enum { BUCKETS = 61 };

static struct binding {
    void *handle, *workspace;
    size_t bytes;
    struct binding *next;
} *buckets[BUCKETS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void) { pthread_mutex_lock(&lock); }

static void release_lock(void) { pthread_mutex_unlock(&lock); }

/* A child must not inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void register_fork_handlers(void) { pthread_atfork(take_lock, release_lock, release_lock); }

static struct binding **link_to(void *handle) {
    struct binding **link = &buckets[(uintptr_t)handle % BUCKETS];
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    return link;
}

/* With a NULL workspace it forgets the handle. */
static void remember(void *handle, void *workspace, size_t bytes) {
    pthread_mutex_lock(&lock);
    struct binding **link = link_to(handle), *b = *link;
    if (!b && workspace) b = *link = calloc(1, sizeof *b);
    if (b && workspace) {
        *b = (struct binding){handle, workspace, bytes, b->next};
    } else if (b) {
        *link = b->next;
        free(b);
    }
    pthread_mutex_unlock(&lock);
}

void *gt_workspace_of(void *handle, size_t *bytes) {
    pthread_mutex_lock(&lock);
    struct binding *b = *link_to(handle);
    void *workspace = b ? b->workspace : NULL;
    *bytes = b ? b->bytes : 0;
    pthread_mutex_unlock(&lock);
    return workspace;
}

EXPORT int cublasSetWorkspace_v2(void *handle, void *workspace, size_t bytes) {
    int status = REAL(cublasSetWorkspace_v2)(handle, workspace, bytes);
    remember(handle, status ? NULL : workspace, bytes);
    return status;
}

/* Setting a stream puts a handle back on cuBLAS's own workspace. */
EXPORT int cublasSetStream_v2(void *handle, void *stream) {
    remember(handle, NULL, 0);
    return REAL(cublasSetStream_v2)(handle, stream);
}

EXPORT int cublasDestroy_v2(void *handle) {
    remember(handle, NULL, 0);
    return REAL(cublasDestroy_v2)(handle);
}
