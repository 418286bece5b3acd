/* The GPU's side of package transfer. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "launch.h"
#include "transfer.h"

enum { MAX_PLACES = 65, PORTABLE_AND_MAPPED = 3 };

int cuMemHostAlloc(void **address, size_t bytes, unsigned flags);
int cuMemFreeHost(void *address);
int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream);
int cuCtxEnablePeerAccess(void *context, unsigned flags);

static struct place { void *context, *kernel; int processors; } places[MAX_PLACES];

static void must(int status, const char *what) {
    const char *text = NULL;
    if (!status) return;
    REAL(cuGetErrorString)(status, &text);
    if (status == CU_OUT_OF_MEMORY) _Exit(EXIT_NO_MEMORY);
    fail("%s: %s", what, text ?: "failed");
}

#define MUST(name, ...) must(REAL(name)(__VA_ARGS__), #name)

static void use_context(int place) {
    struct place *p = &places[place];
    if (!p->context) {
        if (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL)) fail("%s", dlerror());
        MUST(cuInit, 0);
        MUST(cuDevicePrimaryCtxRetain, &p->context, place - 1);
        MUST(cuDeviceGetAttribute, &p->processors, CU_DEVICE_PROCESSORS, place - 1);
    }
    MUST(cuCtxSetCurrent, p->context);
}

static char *allocate(const struct move *m, int place) {
    void *address = NULL;
    use_context(place == HOST ? m->agent : place);
    if (place == HOST) MUST(cuMemHostAlloc, &address, m->bytes + 16, PORTABLE_AND_MAPPED);
    else MUST(cuMemAlloc_v2, &address, m->bytes + 16);
    return address;
}

static void release(const struct move *m, char *address, int place) {
    use_context(place == HOST ? m->agent : place);
    if (place == HOST) MUST(cuMemFreeHost, address);
    else MUST(cuMemFree_v2, address);
}

static void prepare(struct move *m, const char *kernel_file) {
    static char image[1 << 20];
    int other = m->agent == m->from ? m->to : m->from;
    use_context(m->agent);
    /* Where this fails, a copy goes through the host. It also fails the second time. */
    if (other != HOST && other != m->agent) REAL(cuCtxEnablePeerAccess)(places[other].context, 0);
    MUST(cuStreamCreate, &m->stream, CU_STREAM_NON_BLOCKING);
    for (int i = 0; i < 2; i++) MUST(cuEventCreate, &m->events[i], 0);
    if (!kernel_file || places[m->agent].kernel) return;
    FILE *file = fopen(kernel_file, "rb");
    if (!file || !fread(image, 1, sizeof image, file)) fail("cannot read %s", kernel_file);
    fclose(file);
    must(gt_load_kernel(&places[m->agent].kernel, &(void *){NULL}, image, "gemmtune_stream"), "loading a kernel");
}

static void upload(const struct move *m, char *address, const char *host) {
    use_context(m->agent);
    MUST(cuMemcpyAsync, address, host, m->bytes, m->stream);
    MUST(cuStreamSynchronize, m->stream);
}

static void download(const struct move *m, char *host, const char *address, int place) {
    use_context(place);
    MUST(cuMemcpyDtoH_v2, host, address, m->bytes);
}

static void start(const struct move *m, int is_first, int is_last) {
    struct gt_stream_arguments arguments = {m->source, m->bytes, m->fill, m->verb == WRITE};
    struct cu_launch launch = {{16 * places[m->agent].processors, 1, 1}, {256, 1, 1}, 0, m->stream};
    use_context(m->agent);
    if (is_first) MUST(cuEventRecord, m->events[0], m->stream);
    if (m->verb == COPY) MUST(cuMemcpyAsync, m->target, m->source, m->bytes, m->stream);
    else MUST(cuLaunchKernelEx, &launch, places[m->agent].kernel, (void *[]){&arguments}, NULL);
    if (is_last) MUST(cuEventRecord, m->events[1], m->stream);
}

static double finish(const struct move *m) {
    float milliseconds = 0;
    use_context(m->agent);
    MUST(cuStreamSynchronize, m->stream);
    MUST(cuEventElapsedTime, &milliseconds, m->events[0], m->events[1]);
    return 1e-3 * milliseconds;
}

const struct gpu_operations gpu = {
    .allocate = allocate, .release = release, .prepare = prepare, .upload = upload, .download = download, .start = start, .finish = finish,
};
