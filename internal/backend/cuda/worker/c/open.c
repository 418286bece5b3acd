/* Opens the device, and gives it up after a fault. */
#include <dlfcn.h>
#include <string.h>

#include "worker.h"

enum { WORKSPACE = 32 << 20, EXIT_NO_MEMORY = 12 };

struct bench bench;

void must(int status, const char *what) {
    if (!status) return;
    const char *text = NULL;
    if (strncmp(what, "cublas", 6)) REAL(cuGetErrorString)(status, &text);
    fprintf(stderr, "%s: %s (%d)\n", what, text ?: "failed", status);
    _Exit(text && status == CU_OUT_OF_MEMORY ? EXIT_NO_MEMORY : 1);
}

void open_device(int device, const char *cublas) {
    void *context;
    if (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) || !dlopen(cublas, RTLD_NOW | RTLD_GLOBAL)) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    MUST(cuInit, 0);
    MUST(cuDevicePrimaryCtxRetain, &context, device);
    MUST(cuCtxSetCurrent, context);
    MUST(cuStreamCreate, &bench.stream, CU_STREAM_NON_BLOCKING);
    MUST(cuMemAlloc_v2, &bench.workspace, WORKSPACE);
    bench.workspace_bytes = WORKSPACE;
    MUST(cublasCreate_v2, &bench.handle);
    MUST(cublasSetStream_v2, bench.handle, bench.stream);
    MUST(cublasSetWorkspace_v2, bench.handle, bench.workspace, WORKSPACE);
}
