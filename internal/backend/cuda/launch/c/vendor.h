/* As much of the CUDA driver and of cuBLAS as we use. Nothing is linked, and no CUDA header is needed. */
#ifndef GT_VENDOR_H
#define GT_VENDOR_H

#include <stddef.h>
#include <stdint.h>

#include "arguments.h"
#include "find.h"

/* A routine that no loaded library has fails like any other call: 1 is "invalid value" and "not initialized". */
static inline int gt_absent(void) { return 1; }

#define REAL(name)                                                 \
    ({                                                             \
        static struct gt_symbol symbol = {#name};                  \
        (__typeof__(name) *)(gt_real(&symbol) ?: (void *)gt_absent); \
    })

enum { CU_OUT_OF_MEMORY = 2, CU_NOT_READY = 600, CU_CAPTURE_RELAXED = 2, CU_STREAM_NON_BLOCKING = 1 };
enum { CU_LAUNCH_CLUSTER = 4, CU_LAUNCH_OVERLAP = 6, CU_KERNEL_SHARED_BYTES = 8, CU_KERNEL_LARGE_CLUSTERS = 14 };
enum { CU_DEVICE_PROCESSORS = 16, CU_DEVICE_L2 = 38, CU_DEVICE_SHARED_BYTES = 97 };
enum { TENSOR_BYTES_1, TENSOR_BYTES_2, TENSOR_BYTES_4, TENSOR_SWIZZLE_NONE = 0, TENSOR_SWIZZLE_128 = 3, TENSOR_FETCH_256 = 3 };

struct cu_launch_attribute {
    int id, unused;
    unsigned value[16];
};

struct cu_launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct cu_launch_attribute *attributes;
    unsigned count;
};

int cuInit(unsigned flags);
int cuGetErrorString(int status, const char **text);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceGetAttribute(int *value, int attribute, int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuCtxGetDevice(int *device);
int cuCtxGetId(void *context, unsigned long long *id);
int cuLibraryLoadData(void **library, const void *image, void *, void *, unsigned, void *, void *, unsigned);
int cuLibraryUnload(void *library);
int cuLibraryGetKernel(void **kernel, void *library, const char *name);
int cuKernelGetFunction(void **function, void *kernel);
int cuKernelSetAttribute(int attribute, int value, void *kernel, int device);
int cuLaunchKernelEx(const struct cu_launch *launch, void *kernel, void **arguments, void **extra);
int cuOccupancyMaxActiveClusters(int *count, void *function, const struct cu_launch *launch);
int cuTensorMapEncodeTiled(struct gt_tensor_map *map, int type, unsigned rank, const void *start, const uint64_t *sizes, const uint64_t *strides,
                           const uint32_t *box, const uint32_t *steps, int interleave, int swizzle, int fetch, int fill);
int cuMemGetInfo_v2(size_t *available, size_t *total);
int cuMemAlloc_v2(void **address, size_t bytes);
int cuMemFree_v2(void *address);
int cuMemAllocAsync(void **address, size_t bytes, void *stream);
int cuMemFreeAsync(void *address, void *stream);
int cuMemsetD8Async(void *address, unsigned char value, size_t bytes, void *stream);
int cuMemcpyDtoH_v2(void *host, const void *device, size_t bytes);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamSynchronize(void *stream);
int cuStreamIsCapturing(void *stream, int *status);
int cuStreamBeginCapture_v2(void *stream, int mode);
int cuStreamEndCapture(void *stream, void **graph);
int cuThreadExchangeStreamCaptureMode(int *mode);
int cuGraphInstantiateWithFlags(void **runnable, void *graph, unsigned long long flags);
int cuGraphUpload(void *runnable, void *stream);
int cuGraphLaunch(void *runnable, void *stream);
int cuGraphDestroy(void *graph);
int cuGraphExecDestroy(void *runnable);
int cuEventCreate(void **event, unsigned flags);
int cuEventDestroy_v2(void *event);
int cuEventRecord(void *event, void *stream);
int cuEventElapsedTime(float *milliseconds, void *start, void *end);

/* cuBLAS's status, which our own refusals use too. */
enum { NOT_SUPPORTED = 15 };
enum { COMPUTE_16F = 64, COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_32I = 72, COMPUTE_TF32 = 77 };
enum { MATH_DEFAULT = 0, MATH_TENSOR_OP = 1, MATH_TF32 = 3, MATH_FULL_REDUCTION = 16 };
enum { GEMM_DEFAULT = -1, GEMM_DEFAULT_TENSOR_OP = 99 };

int cublasCreate_v2(void **handle);
int cublasDestroy_v2(void *handle);
int cublasSetStream_v2(void *handle, void *stream);
int cublasGetStream_v2(void *handle, void **stream);
int cublasSetWorkspace_v2(void *handle, void *workspace, size_t bytes);
int cublasGetMathMode(void *handle, int *mode);
int cublasGetPointerMode_v2(void *handle, int *mode);
int cublasGetSmCountTarget(void *handle, int *count);
int cublasGemmEx(void *handle, int trans_a, int trans_b, int m, int n, int k, const void *alpha, const void *a, int a_type, int lda,
                 const void *b, int b_type, int ldb, const void *beta, void *c, int c_type, int ldc, int compute, int algorithm);
int cublasGemmStridedBatchedEx(void *handle, int trans_a, int trans_b, int m, int n, int k, const void *alpha, const void *a,
                               int a_type, int lda, long long stride_a, const void *b, int b_type, int ldb, long long stride_b,
                               const void *beta, void *c, int c_type, int ldc, long long stride_c, int batch, int compute, int algorithm);
int cublasGemmBatchedEx(void *handle, int trans_a, int trans_b, int m, int n, int k, const void *alpha, const void *a, int a_type, int lda,
                        const void *b, int b_type, int ldb, const void *beta, void *c, int c_type, int ldc, int batch, int compute, int algorithm);

enum {
    DESC_COMPUTE = 0, DESC_SCALE = 1, DESC_POINTER_MODE = 2, DESC_TRANS_A = 3, DESC_TRANS_B = 4, DESC_TRANS_C = 5, DESC_FILL = 6,
    DESC_EPILOGUE = 7, DESC_BIAS = 8, DESC_BIAS_STRIDE = 10, DESC_SM_COUNT = 15,
    DESC_A_SCALE = 17, DESC_B_SCALE = 18, DESC_C_SCALE = 19, DESC_D_SCALE = 20, DESC_AMAX = 21, DESC_FAST_ACCUMULATION = 25,
    DESC_BIAS_TYPE = 26, DESC_IN_COUNTERS = 29, DESC_OUT_COUNTERS = 30,
    DESC_A_SCALE_MODE = 31, DESC_B_SCALE_MODE = 32, DESC_C_SCALE_MODE = 33, DESC_D_SCALE_MODE = 34,
    DESC_D_OUT_SCALE = 36, DESC_D_OUT_SCALE_MODE = 37, DESC_EMULATION = 38, DESC_ALPHA_STRIDE = 39, DESC_BETA_STRIDE = 40,
};
enum { LAYOUT_TYPE, LAYOUT_ORDER, LAYOUT_ROWS, LAYOUT_COLS, LAYOUT_LD, LAYOUT_BATCH, LAYOUT_STRIDE, LAYOUT_PLANE, LAYOUT_BATCH_MODE };
enum { ORDER_COLUMNS = 0, ORDER_ROWS = 1, FILL_FULL = 2 };
enum { SCALE_TENSOR = 0, SCALE_ROWS = 3 };
enum { BATCH_STRIDED = 0, BATCH_POINTERS = 1 };
enum { CONFIG_ID, CONFIG_TILE, CONFIG_SPLIT_K, CONFIG_REDUCTION, CONFIG_SWIZZLE, CONFIG_CUSTOM, CONFIG_STAGES, CONFIG_INNER, CONFIG_CLUSTER, CONFIG_COUNT };
enum { CAP_TILES = 6, CAP_CUSTOM_MAX = 7, CAP_STAGES = 13, CAP_ALIGNMENT_A = 16, CAP_POINTER_BATCH = 21 };
enum { PREFERENCE_WORKSPACE = 1, PREFERENCE_REDUCTIONS = 3, PREFERENCE_ALIGNMENT_A = 5 };

/* The caller holds these. The sizes leave room for later versions, except that of an algorithm, which is fixed. */
struct lt_description { uint64_t opaque[64]; };
struct lt_layout { uint64_t opaque[16]; };
struct lt_preference { uint64_t opaque[16]; };
struct lt_algorithm { uint64_t opaque[8]; };

struct lt_choice {
    struct lt_algorithm algorithm;
    size_t workspace;
    int status;
    float waves;
    int reserved[4];
};

size_t cublasLtGetVersion(void);
int cublasLtMatmulDescInit_internal(struct lt_description *, size_t size, int compute, int scale);
int cublasLtMatmulDescSetAttribute(struct lt_description *, int attribute, const void *value, size_t size);
int cublasLtMatmulDescGetAttribute(const struct lt_description *, int attribute, void *value, size_t size, size_t *written);
int cublasLtMatrixLayoutInit_internal(struct lt_layout *, size_t size, int type, uint64_t rows, uint64_t cols, int64_t ld);
int cublasLtMatrixLayoutSetAttribute(struct lt_layout *, int attribute, const void *value, size_t size);
int cublasLtMatrixLayoutGetAttribute(const struct lt_layout *, int attribute, void *value, size_t size, size_t *written);
int cublasLtMatmulPreferenceInit_internal(struct lt_preference *, size_t size);
int cublasLtMatmulPreferenceSetAttribute(struct lt_preference *, int attribute, const void *value, size_t size);
int cublasLtMatmulAlgoGetIds(void *handle, int compute, int scale, int a, int b, int c, int d, int room, int *ids, int *count);
int cublasLtMatmulAlgoInit(void *handle, int compute, int scale, int a, int b, int c, int d, int id, struct lt_algorithm *);
int cublasLtMatmulAlgoCapGetAttribute(const struct lt_algorithm *, int attribute, void *value, size_t size, size_t *written);
int cublasLtMatmulAlgoConfigSetAttribute(struct lt_algorithm *, int attribute, const void *value, size_t size);
int cublasLtMatmulAlgoConfigGetAttribute(const struct lt_algorithm *, int attribute, void *value, size_t size, size_t *written);

#define LT_LAYOUTS const struct lt_layout *, const struct lt_layout *, const struct lt_layout *, const struct lt_layout *
int cublasLtMatmulAlgoCheck(void *handle, const struct lt_description *, LT_LAYOUTS, const struct lt_algorithm *, struct lt_choice *);
int cublasLtMatmulAlgoGetHeuristic(void *handle, const struct lt_description *, LT_LAYOUTS, const struct lt_preference *, int room,
                                   struct lt_choice *, int *count);
int cublasLtMatmul(void *handle, const struct lt_description *, const void *alpha, const void *a, const struct lt_layout *,
                   const void *b, const struct lt_layout *, const void *beta, const void *c, const struct lt_layout *, void *d,
                   const struct lt_layout *, const struct lt_algorithm *, void *workspace, size_t bytes, void *stream);

#endif
