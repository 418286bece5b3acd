#include "gpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

struct gpu gpu;

static struct loaded {
    char key[64];
    void *library, *kernel;
    struct loaded *next;
} *loaded;

void must(int status, const char *what) {
    if (!status) return;
    const char *text = NULL;
    if (strncmp(what, "cublas", 6)) REAL(cuGetErrorString)(status, &text);
    fprintf(stderr, "%s: %s (%d)\n", what, text ?: "failed", status);
    _Exit(text && status == CU_OUT_OF_MEMORY ? EXIT_NO_MEMORY : 1);
}

static void *load(void **library, const char *key, const char *name) {
    char path[4200];
    snprintf(path, sizeof path, "%s/%s", argument("kernels"), key);
    FILE *file = fopen(path, "rb");
    const size_t size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : 0;
    char *image = calloc(1, size + 1);
    if (!size || fseek(file, 0, SEEK_SET) || fread(image, 1, size, file) != size) {
        perror(path);
        exit(1);
    }
    fclose(file);
    void *kernel = NULL;
    must(gt_load_kernel(&kernel, library, image, name), "loading a kernel");
    free(image);
    return kernel;
}

void open_gpu(void) {
    const int device = atoi(argument("device"));
    const char *harness = argument("harness");
    void *context, *library = NULL;
    gpu.cublas = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) ? dlopen(argument("cublas"), RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!gpu.cublas) fail("%s", dlerror());
    MUST(cuInit, 0);
    MUST(cuDevicePrimaryCtxRetain, &context, device);
    MUST(cuCtxSetCurrent, context);
    MUST(cuDeviceGetAttribute, &gpu.processors, CU_DEVICE_PROCESSORS, device);
    MUST(cuDeviceGetAttribute, &gpu.cache_bytes, CU_DEVICE_L2, device);
    MUST(cuStreamCreate, &gpu.stream, CU_STREAM_NON_BLOCKING);
    MUST(cuMemAlloc_v2, &gpu.workspace, WORKSPACE_BYTES);
    MUST(cuMemAlloc_v2, (void **)&gpu.verdict, sizeof *gpu.verdict);
    MUST(cublasCreate_v2, &gpu.handle);
    MUST(cublasSetStream_v2, gpu.handle, gpu.stream);
    MUST(cublasSetWorkspace_v2, gpu.handle, gpu.workspace, WORKSPACE_BYTES);
    gpu.fill = load(&library, harness, "gemmtune_fill");
    gpu.addend = load(&library, harness, "gemmtune_addend");
    gpu.product = load(&library, harness, "gemmtune_product");
    gpu.exact_product = load(&library, harness, "gemmtune_exact_product");
    gpu.compare = load(&library, harness, "gemmtune_compare");
    gpu.norm = load(&library, harness, "gemmtune_norm");
    gpu.scan = load(&library, harness, "gemmtune_scan");
}

void *load_kernel(const char *key, const char *name) {
    struct loaded *l = loaded;
    while (l && strcmp(l->key, key)) l = l->next;
    if (l) return l->kernel;
    l = calloc(1, sizeof *l);
    snprintf(l->key, sizeof l->key, "%s", key);
    l->kernel = load(&l->library, key, name);
    l->next = loaded;
    loaded = l;
    return l->kernel;
}

void unload_kernels(void) {
    while (loaded) {
        struct loaded *l = loaded;
        loaded = l->next;
        MUST(cuLibraryUnload, l->library);
        free(l);
    }
}

void launch_blocks(void *kernel, unsigned blocks, unsigned shared_bytes, void *arguments) {
    struct cu_launch launch = {{blocks, 1, 1}, {HARNESS_THREADS, 1, 1}, shared_bytes, gpu.stream};
    MUST(cuLaunchKernelEx, &launch, kernel, &arguments, NULL);
}

void launch_loop(void *kernel, double items, void *arguments) {
    launch_blocks(kernel, fmin(items / HARNESS_THREADS + 1, 8 * gpu.processors), 0, arguments);
}

void scan(const char *data, size_t bytes) { launch_loop(gpu.scan, bytes / 16, &(struct scan_arguments){data, bytes, gpu.verdict}); }

struct verdict take_verdict(void) {
    struct verdict v;
    MUST(cuStreamSynchronize, gpu.stream);
    MUST(cuMemcpyDtoH_v2, &v, gpu.verdict, sizeof v);
    MUST(cuMemsetD8Async, gpu.verdict, 0, sizeof v, gpu.stream);
    return v;
}
