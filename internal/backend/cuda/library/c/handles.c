/* Follows which workspace each classic handle has, since cuBLAS has no routine that tells. */
#include <pthread.h>
#include <stdlib.h>

#include "hooks.h"
#include "table.h"

enum { BUCKETS = 61 };

static struct known {
    void *handle, *workspace;
    size_t bytes;
    struct known *next;
} *buckets[BUCKETS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void) { pthread_mutex_lock(&lock); }

static void free_lock(void) { pthread_mutex_unlock(&lock); }

/* A child must not inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(take_lock, free_lock, free_lock); }

static struct known **place_of(void *handle) {
    struct known **place = &buckets[(uintptr_t)handle % BUCKETS];
    while (*place && (*place)->handle != handle) place = &(*place)->next;
    return place;
}

static void remember(void *handle, void *workspace, size_t bytes) {
    pthread_mutex_lock(&lock);
    struct known **place = place_of(handle), *k = *place;
    if (k && !workspace) *place = k->next, free(k);
    if (workspace && (k || (k = *place = calloc(1, sizeof *k)))) k->handle = handle, k->workspace = workspace, k->bytes = bytes;
    pthread_mutex_unlock(&lock);
}

void *gt_workspace_of(void *handle, size_t *bytes) {
    pthread_mutex_lock(&lock);
    struct known *k = *place_of(handle);
    void *workspace = k ? k->workspace : NULL;
    *bytes = k ? k->bytes : 0;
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
