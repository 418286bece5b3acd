/* The device, and the kernels that are loaded on it. */
#pragma once

#include "harness.h"
#include "launch.h"

/* Ends the process: after a fault on the device, a context is of no more use. */
void must(int status, const char *what);
#define MUST(name, ...) must(REAL(name)(__VA_ARGS__), #name)

enum { WORKSPACE_BYTES = 32 << 20 };

extern struct gpu {
    void *cublas, *handle, *stream, *workspace;
    int processors, cache_bytes;
    struct verdict *verdict;
    /* The kernels of harness.cu. */
    void *fill, *addend, *product, *exact_product, *compare, *norm, *scan;
} gpu;

void open_gpu(void);

/* A candidate's kernel, from the file of that key. It stays until unload_kernels. */
void *load_kernel(const char *key, const char *name);
void unload_kernels(void);

/* Queues a kernel of harness.cu: on so many blocks, or on enough for a loop over so many items. */
void launch_blocks(void *kernel, unsigned blocks, unsigned shared_bytes, void *arguments);
void launch_loop(void *kernel, double items, void *arguments);

void scan(const char *data, size_t bytes);

/* Waits for the stream, and gives what the kernels have found since the last call. */
struct verdict take_verdict(void);
