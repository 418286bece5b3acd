// Stands in for libcuda. A stream is a queue that runs when it is waited for, and a GPU's threads are fibers.
// Time is a clock of its own, which each piece of work advances by a fixed amount.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <functional>
#include <mutex>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

#include "machine.h"

Thread *standin_thread;

void standin_fault(const char *what) { fprintf(stderr, "%s\n", what), abort(); }

// Saves this stack's place in *from, and goes on where another was left.
extern "C" void swap_stacks(void **from, void *to);
asm(".text\nswap_stacks: push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");

namespace {
enum { MOST_THREADS = 16 * 1024, STACK = 64 << 10, COPIES = 1024, SHARED_APART = 1 << 20, MEMORY = 1 << 28 };

struct Fiber { Thread thread; void *stack; Meeting *barriers[3]; const unsigned *watched; unsigned value; bool done; };
struct Kernel { void (*run)(void *); unsigned long size; };
struct Attribute { int id, unused; unsigned value[16]; };
struct Launch { Dim grid, block; unsigned shared; void *stream; Attribute *attributes; unsigned count; };
struct Work { std::function<void()> run; double microseconds; };
struct Stream { std::vector<Work> queue, *capture; bool timing; int launches; };

std::recursive_mutex lock;
#define LOCKED std::lock_guard<std::recursive_mutex> guard(lock)
Stream default_stream;
double clock_now;
void *scheduler, *argument;
Kernel *kernel;

char *reserve(size_t bytes) { return (char *)mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }

Stream &stream_of(void *stream) { return stream ? *(Stream *)stream : default_stream; }

void fiber_main() {
    kernel->run(argument);
    Fiber *f = (Fiber *)standin_thread;
    f->done = true;
    swap_stacks(&f->stack, scheduler);
}

void run_cluster(const Launch &l, unsigned cluster, Dim first) {
    static char *stacks = reserve((size_t)MOST_THREADS * STACK), *shared = reserve(16 * SHARED_APART);
    static Copy *copies = (Copy *)reserve(sizeof(Copy) * COPIES * MOST_THREADS);
    static double trade[MOST_THREADS][6];
    unsigned count = cluster * l.block.x;
    std::vector<Meeting> warps(count / 32 + 1), blocks(cluster + 1), numbered(16 * cluster);
    std::vector<Fiber> fibers(count);
    for (unsigned i = 0; i < count; i++) {
        unsigned rank = i / l.block.x;
        void **top = (void **)(stacks + (size_t)(i + 1) * STACK) - 8;
        top[6] = (void *)fiber_main;
        if (i % l.block.x == 0) memset(shared + rank * SHARED_APART, 0xff, l.shared + 4096);
        fibers[i] = {{{i % l.block.x}, {first.x + rank, first.y, first.z}, l.block, l.grid, rank, cluster, shared + rank * SHARED_APART, l.shared,
                      trade + i / 32 * 32, copies + i * COPIES, 0, 0, false, &numbered[16 * rank]}, top, {&warps[i / 32], &blocks[rank], &blocks[cluster]}};
    }
    // A warp runs as far as it can before the next has a turn, so that a missing barrier shows.
    for (unsigned left = count, moved = 1; left; ) {
        if (!moved) standin_fault("a barrier that not every thread reaches");
        moved = 0;
        for (unsigned warp = 0, before = 0; warp < count; warp += moved == before ? 32 : 0, before = moved)
            for (Fiber *f = &fibers[warp]; f < &fibers[warp] + 32; f++) {
                if (f->done || (f->watched && *f->watched == f->value)) continue;
                standin_thread = &f->thread, moved++;
                swap_stacks(&scheduler, f->stack);
                left -= f->done;
            }
    }
    for (unsigned i = 0; i < 4096 * cluster; i++)
        if (shared[i / 4096 * SHARED_APART + l.shared + i % 4096] != -1) standin_fault("a write past the end of shared memory");
}

int queue(void *stream, Work work) {
    LOCKED;
    Stream &s = stream_of(stream);
    (s.capture ? *s.capture : s.queue).push_back(work);
    return 0;
}
} // namespace

void standin_wait_while(const unsigned *word, unsigned value) {
    Fiber *f = (Fiber *)standin_thread;
    f->watched = word, f->value = value;
    swap_stacks(&f->stack, scheduler);
}

void standin_meet(Meeting *m, unsigned threads) {
    const unsigned round = m->round;
    if (++m->arrived == threads) m->arrived = 0, m->round++;
    standin_wait_while(&m->round, round);
}

void standin_sync(Scope scope) {
    Fiber *f = (Fiber *)standin_thread;
    standin_meet(f->barriers[scope], scope == WARP ? 32 : f->thread.size.x * (scope == BLOCK ? 1 : f->thread.cluster));
}

int standin_queue(void *stream, void (*work)(void *), const void *argument, unsigned long bytes, double microseconds) {
    return queue(stream, {[work, kept = std::string((const char *)argument, bytes)]() mutable { work(kept.data()); }, microseconds});
}

extern "C" {
int cuInit(unsigned) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? 100 : 0;
}
int cuGetErrorString(int status, const char **text) { return *text = status == 2 ? "out of memory" : "the stand-in refuses", 0; }
int cuDriverGetVersion(int *version) { return *version = 13000, 0; }
int cuDeviceGetCount(int *count) { return *count = 2, 0; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, size, device && !getenv("STANDIN_TWINS") ? "Stand-in \"B200\"" : "Stand-in H100"), 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int) { return *bytes = 4ul * MEMORY, 0; }
int cuMemGetInfo_v2(size_t *available, size_t *total) { return *available = MEMORY, *total = 4ul * MEMORY, 0; }

int cuDeviceGetAttribute(int *value, int attribute, int) {
    static const int known[][2] = {{75, 9}, {76, 0}, {16, 2}, {97, 232448}, {81, 233472}, {38, 1024}, {13, 2000000}, {36, 2000000}, {37, 64}};
    for (auto &k : known)
        if (k[0] == attribute) return *value = k[1], 0;
    return 1;
}

static int current_device;
int cuDevicePrimaryCtxRetain(void **context, long device) { return *context = &default_stream, current_device = device, 0; }
int cuCtxSetCurrent(void *) { return 0; }
int cuCtxGetDevice(int *device) { return *device = current_device, 0; }
int cuThreadExchangeStreamCaptureMode(int *) { return 0; }

int cuLibraryLoadData(void **library, const uint64_t *image) {
    dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL); // The kernel needs our symbols.
    int file = memfd_create("kernel", 0);
    if (write(file, image + 1, *image) < 0) return 1;
    // The file stays open, so that no later one has its name.
    return !(*library = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW));
}

int cuLibraryGetKernel(Kernel **k, void *library, const char *name) {
    auto *size = (unsigned long *)dlsym(library, (std::string(name) + "_size").c_str());
    return size ? *k = new Kernel{(void (*)(void *))dlsym(library, (std::string(name) + "_run").c_str()), *size}, 0 : 500;
}

int cuLibraryUnload(void *) { return 0; }
int cuKernelGetFunction(void **function, void *k) { return *function = k, 0; }
int cuKernelSetAttribute(int, int, void *, int) { return 0; }

int cuOccupancyMaxActiveClusters(int *count, void *, const Launch *) { return *count = 2, 0; }

// It refuses what the real one does.
int cuTensorMapEncodeTiled(TensorMap *map, int type, unsigned rank, char *start, const long *sizes, const long *strides, const int *box, const int *,
                           int, int swizzle) {
    const int bytes = 1 << type;
    if (rank != 3 || (long)map % 64 || ((long)start | strides[0] | strides[1] | box[0] * bytes) % 16) return 1;
    if (!sizes[0] || !sizes[1] || !sizes[2] || box[0] > 256 || box[1] > 256 || (swizzle && box[0] * bytes != 128)) return 1;
    *map = {start, {sizes[0], sizes[1], sizes[2]}, {strides[0], strides[1]}, bytes, box[0] * bytes, box[1], swizzle};
    return 0;
}

int cuLaunchKernelEx(const Launch *launch, Kernel *k, void **arguments) {
    unsigned cluster = 1;
    for (unsigned i = 0; i < launch->count; i++)
        if (launch->attributes[i].id == 4) cluster = launch->attributes[i].value[0];
    if (cluster > 16 || launch->grid.x % cluster || launch->block.x % 32 || launch->block.x > 1024 || launch->shared > 232448) return 1;
    // Between two events, one launch does for all its repeats.
    if (Stream &s = stream_of(launch->stream); s.timing && s.launches++) return queue(&s, {[] {}, 2 + 0.1 * cluster});
    return queue(launch->stream, {[l = *launch, k, cluster, kept = std::string((char *)*arguments, k->size)]() mutable {
        kernel = k, argument = kept.data();
        for (unsigned z = 0; z < l.grid.z; z++)
            for (unsigned y = 0; y < l.grid.y; y++)
                for (unsigned x = 0; x < l.grid.x; x += cluster) run_cluster(l, cluster, {x, y, z});
    }, 2 + 0.1 * cluster});
}

int cuMemAlloc_v2(void **address, size_t bytes) { return bytes > MEMORY || posix_memalign(address, 512, bytes) ? 2 : 0; }
int cuMemHostAlloc(void **address, size_t bytes, unsigned) { return cuMemAlloc_v2(address, bytes); }
int cuMemFreeHost(void *address) { return free(address), 0; }
int cuMemFree_v2(void *address) { return free(address), 0; }
int cuMemAllocAsync(void **address, size_t bytes, void *) { return cuMemAlloc_v2(address, bytes); }
int cuMemFreeAsync(void *address, void *stream) { return queue(stream, {[=] { free(address); }}); }
int cuMemsetD8Async(void *address, unsigned char value, size_t bytes, void *stream) { return queue(stream, {[=] { memset(address, value, bytes); }}); }
int cuMemcpyDtoH_v2(void *host, const void *device, size_t bytes) { return memcpy(host, device, bytes), 0; }
int cuMemcpyHtoDAsync_v2(void *device, const void *host, size_t bytes, void *) { return memcpy(device, host, bytes), 0; }

int cuMemcpyAsync(void *to, const void *from, size_t bytes, void *stream) { return queue(stream, {[=] { memcpy(to, from, bytes - !!getenv("STANDIN_LOSSY")); }, bytes / 1e4}); }
int cuCtxEnablePeerAccess(void *, unsigned) { return 0; }
int cuDeviceCanAccessPeer(int *reaches, int, int) { return *reaches = 1, 0; }
int cuDeviceGetPCIBusId(char *id, int size, int device) { return snprintf(id, size, "FFFF:%02X:00.0", device), 0; }

int cuStreamCreate(Stream **stream, unsigned) { return *stream = new Stream(), 0; }
int cuStreamIsCapturing(void *stream, int *status) { return *status = stream_of(stream).capture != nullptr, 0; }
int cuStreamBeginCapture_v2(void *stream, int) { return stream_of(stream).capture = new std::vector<Work>, 0; }
int cuStreamEndCapture(void *stream, void **graph) { return *graph = stream_of(stream).capture, stream_of(stream).capture = nullptr, 0; }

int cuStreamSynchronize(void *stream) {
    LOCKED;
    if (stream_of(stream).capture) return 900;
    for (Work &w : stream_of(stream).queue) w.run(), clock_now += w.microseconds;
    return stream_of(stream).queue.clear(), 0;
}

int cuGraphInstantiateWithFlags(void **runnable, std::vector<Work> *graph) { return *runnable = new std::vector<Work>(*graph), 0; }
int cuGraphUpload(void *, void *) { return 0; }
int cuGraphDestroy(std::vector<Work> *graph) { return delete graph, 0; }
int cuGraphExecDestroy(std::vector<Work> *graph) { return delete graph, 0; }

// Between two events a graph only takes its time, since nobody looks at those results.
int cuGraphLaunch(std::vector<Work> *graph, void *stream) {
    for (Work &w : *graph) queue(stream, stream_of(stream).timing ? Work{[] {}, w.microseconds} : w);
    return 0;
}

int cuEventCreate(double **event, unsigned) { return *event = new double(-1), 0; }
int cuEventDestroy_v2(double *event) { return delete event, 0; }
int cuCtxGetId(void *, unsigned long long *id) { return *id = 1, 0; }
int cuEventRecord(double *event, void *stream) { return stream_of(stream).timing ^= true, stream_of(stream).launches = 0, queue(stream, {[=] { *event = clock_now; }}); }
int cuEventElapsedTime(float *milliseconds, double *start, double *end) { return *milliseconds = (*end - *start) / 1000, *end < 0 ? 600 : 0; }
}
