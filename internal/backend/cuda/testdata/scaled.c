/*
 * Multiplies 8-bit floats as torch._scaled_mm does, and checks the result itself: scaled LIBRARY SCENE.
 * A is e4m3, and the product is 32 x 16 x 64 in bf16. A scene has any of the words rows, fast, e5m2 (for B) and amax.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "load.h"

enum { M = 32, N = 16, K = 64, WORKSPACE = 1 << 20, ROUNDS = 5 };
enum { F32 = 0, BF16 = 14, E4M3 = 28, E5M2 = 29 };

#define SET(attribute, value) DO(cublasLtMatmulDescSetAttribute, description, attribute, &value, sizeof value)

static void *upload(const void *host, size_t bytes, void *stream) {
    void *device;
    DO(cuMemAlloc_v2, &device, bytes);
    DO(cuMemcpyHtoDAsync_v2, device, host, bytes, stream);
    return device;
}

int main(int argc, char **argv) {
    const char *scene = argv[argc - 1];
    const int by_rows = strstr(scene, "rows") != NULL, b_type = strstr(scene, "e5m2") ? E5M2 : E4M3, transposed = 1, row_mode = 3;
    const int8_t fast = strstr(scene, "fast") != NULL;
    void *handle, *stream, *workspace;
    load(argv[1]);
    DO(cuCtxSetCurrent, context);
    DO(cuStreamCreate, &stream, 1);
    DO(cuMemAlloc_v2, &workspace, (size_t)WORKSPACE);
    DO(cublasCreate_v2, &handle);

    /* The inputs are 0 or 1 and the scale factors powers of two, so every result is exact. */
    uint8_t a[M * K], b[K * N];
    uint16_t d[M * N] = {0};
    float scale_a[M], scale_b[N], alpha = 1, beta = 0;
    for (int i = 0; i < M * K; i++) a[i] = i % 7 < 3 ? 0x38 : 0;
    for (int i = 0; i < K * N; i++) b[i] = i % 5 < 2 ? (b_type == E5M2 ? 0x3c : 0x38) : 0;
    for (int i = 0; i < M; i++) scale_a[i] = 2 << i % 3;
    for (int j = 0; j < N; j++) scale_b[j] = 4 << j % 4;
    void *da = upload(a, sizeof a, stream), *db = upload(b, sizeof b, stream), *dd = upload(d, sizeof d, stream);
    void *dscale_a = upload(scale_a, sizeof scale_a, stream), *dscale_b = upload(scale_b, sizeof scale_b, stream), *amax = upload(&beta, 4, stream);

    uint64_t description[64], layouts[3][16];
    DO(cublasLtMatmulDescInit_internal, description, sizeof description, 68, F32);
    SET(3, transposed);
    SET(17, dscale_a);
    SET(18, dscale_b);
    SET(25, fast);
    if (by_rows) SET(31, row_mode);
    if (by_rows) SET(32, row_mode);
    if (strstr(scene, "amax")) SET(21, amax);
    DO(cublasLtMatrixLayoutInit_internal, layouts[0], sizeof layouts[0], E4M3, (uint64_t)K, (uint64_t)M, (int64_t)K);
    DO(cublasLtMatrixLayoutInit_internal, layouts[1], sizeof layouts[1], b_type, (uint64_t)K, (uint64_t)N, (int64_t)K);
    DO(cublasLtMatrixLayoutInit_internal, layouts[2], sizeof layouts[2], BF16, (uint64_t)M, (uint64_t)N, (int64_t)M);
    for (int round = 0; round < ROUNDS; round++)
        DO(cublasLtMatmul, handle, description, &alpha, da, layouts[0], db, layouts[1], &beta, dd, layouts[2], dd, layouts[2], NULL, workspace,
           (size_t)WORKSPACE, stream);
    DO(cuStreamSynchronize, stream);
    DO(cuMemcpyDtoH_v2, d, dd, sizeof d);
    DO(cublasDestroy_v2, handle);

    for (int at = 0; at < M * N; at++) {
        const int i = at % M, j = at / M;
        const union { uint32_t bits; float value; } got = {(uint32_t)d[at] << 16};
        float want = 0;
        for (int k = 0; k < K; k++) want += a[i * K + k] && b[j * K + k];
        want *= by_rows ? scale_a[i] * scale_b[j] : scale_a[0] * scale_b[0];
        if (got.value != want) return fprintf(stderr, "element %d is %g, not %g\n", at, got.value, want), 1;
    }
    return 0;
}
