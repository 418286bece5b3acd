/*
 * A program that uses cuBLAS as a framework does, loaded late: program SCENE. It checks every result itself.
 * All its products are f32, with A transposed. They are 48 x 24 x 96, unless the variable SIZES has other numbers.
 */
#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "load.h"

enum { WORKSPACE = 1 << 20, ROUNDS = 5 };
enum { NO_EPILOGUE = 1, RELU = 2, BIAS = 4, GELU = 32 };

static int M = 48, N = 24, K = 96;
static const char *scene;

static int is(const char *name) { return !strcmp(scene, name); }

/* The cublasLtEpilogue_t of a scene, or 0 where it makes classic calls. */
static int epilogue(void) {
    if (is("relu") || is("gelu")) return is("relu") ? RELU | BIAS : GELU | BIAS;
    if (is("bias") || is("cramped") || is("lt_sm_count") || is("scale")) return BIAS;
    return is("rows") ? NO_EPILOGUE : 0;
}

static float *upload(const float *host, size_t count, int shift, void *stream) {
    float *device;
    DO(cuMemAlloc_v2, &device, 4 * count + 16);
    DO(cuMemcpyHtoDAsync_v2, device + shift, host, 4 * count, stream);
    return device + shift;
}

/* By rows, the same memory is D' = B' A. */
static void matmul(void *handle, float alpha, float *a, float *b, float *c, float *bias, void *workspace, void *stream) {
    uint64_t description[64], layouts[3][16];
    int by_rows = is("rows"), one = 1, with_bias = epilogue(), sm_count = 16;
    float zero = 0;
    DO(cublasLtMatmulDescInit_internal, description, sizeof description, 68, 0);
    DO(cublasLtMatmulDescSetAttribute, description, by_rows ? 4 : 3, &one, sizeof one);
    if (!by_rows) {
        DO(cublasLtMatmulDescSetAttribute, description, 7, &with_bias, sizeof with_bias);
        DO(cublasLtMatmulDescSetAttribute, description, 8, &bias, sizeof bias);
    }
    if (is("lt_sm_count")) DO(cublasLtMatmulDescSetAttribute, description, 15, &sm_count, sizeof sm_count);
    const float *factor_of_one = bias + 1;
    if (is("scale")) DO(cublasLtMatmulDescSetAttribute, description, 17, &factor_of_one, sizeof factor_of_one);
    int64_t shapes[2][3][3] = {{{K, M, K}, {K, N, K}, {M, N, M}}, {{N, K, K}, {M, K, K}, {N, M, M}}};
    for (int i = 0; i < 3; i++) {
        DO(cublasLtMatrixLayoutInit_internal, layouts[i], sizeof layouts[i], 0, shapes[by_rows][i][0], shapes[by_rows][i][1], shapes[by_rows][i][2]);
        DO(cublasLtMatrixLayoutSetAttribute, layouts[i], 1, &by_rows, sizeof by_rows);
    }
    DO(cublasLtMatmul, handle, description, &alpha, by_rows ? b : a, layouts[0], by_rows ? a : b, layouts[1], &zero, c, layouts[2], c, layouts[2],
       NULL, workspace, (size_t)(is("cramped") ? 0 : WORKSPACE), stream);
}

/* A batch of two with the same inputs, of which c takes the second. */
static void multiply_batch(void *handle, float alpha, float *a, float *b, float *c, void *stream) {
    float zero = 0, *members[3][2] = {{a, a}, {b, b}, {NULL, c}}, *(*arrays)[2];
    DO(cuMemAlloc_v2, &members[2][0], sizeof(float) * M * N);
    DO(cuMemAlloc_v2, &arrays, sizeof members);
    DO(cuMemcpyHtoDAsync_v2, arrays, members, sizeof members, stream);
    DO(cublasSgemmBatched, handle, 1, 0, M, N, K, &alpha, arrays[0], K, arrays[1], K, &zero, arrays[2], M, 2);
}

static void *work(void *seed) {
    float a[M * K], b[K * N], c[M * N], bias[M], alpha = is("nothing") ? 0 : 2, zero = 0;
    const int has_activation = epilogue() & (RELU | GELU);
    for (int i = 0; i < M * K; i++) a[i] = (i * 7 + (long)seed) % 11;
    for (int i = 0; i < K * N; i++) b[i] = (i * 5 + (long)seed) % 13;
    /* Every other row lies far below 0, so that ReLU and GELU both give whole numbers. */
    for (int i = 0; i < M; i++) bias[i] = has_activation && i % 2 ? -30000 : epilogue() & BIAS ? i : 0;
    memset(c, 0xff, sizeof c);
    void *handle, *stream, *workspace, *graph, *runnable;
    DO(cuCtxSetCurrent, context);
    DO(cuStreamCreate, &stream, 1);
    DO(cuMemAlloc_v2, &workspace, (size_t)WORKSPACE);
    DO(cublasCreate_v2, &handle);
    DO(cublasSetStream_v2, handle, stream);
    if (!is("bare")) DO(cublasSetWorkspace_v2, handle, workspace, (size_t)WORKSPACE);
    if (is("tf32") || is("pedantic")) DO(cublasSetMathMode, handle, is("tf32") ? 3 : 2);
    if (is("sm_count")) DO(cublasSetSmCountTarget, handle, 16);
    float *da = upload(a, M * K, is("misaligned") || is("misaligned_pointers"), stream), *db = upload(b, K * N, 0, stream);
    float *dc = upload(c, M * N, is("misaligned_pointers"), stream), *dbias = upload(bias, M, 0, stream);
    /* The strictest capture, and the first call of all lies inside it. */
    if (is("graph")) DO(cuStreamBeginCapture_v2, stream, 0);
    for (int round = 0; round < ROUNDS; round++)
        if (epilogue()) matmul(handle, alpha, da, db, dc, dbias, workspace, stream);
        else if (is("pointers") || is("misaligned_pointers")) multiply_batch(handle, alpha, da, db, dc, stream);
        else DO(cublasSgemm_v2, handle, 1, 0, M, N, K, &alpha, da, K, db, K, &zero, dc, M);
    if (is("graph")) {
        DO(cuStreamEndCapture, stream, &graph);
        DO(cuGraphInstantiateWithFlags, &runnable, graph, 0ull);
        DO(cuGraphLaunch, runnable, stream);
    }
    DO(cuStreamSynchronize, stream);
    DO(cuMemcpyDtoH_v2, c, dc, sizeof c);
    DO(cublasDestroy_v2, handle);
    for (int at = 0; at < M * N; at++) {
        float want = bias[at % M];
        for (int k = 0; k < K; k++) want += alpha * a[at % M * K + k] * b[at / M * K + k];
        if (has_activation && want < 0) want = 0;
        /* Small whole numbers are exact in every mode. */
        if (c[at] != want) fprintf(stderr, "element %d is %g, not %g\n", at, c[at], want), exit(1);
    }
    return NULL;
}

int main(int argc, char **argv) {
    scene = argv[argc - 1];
    sscanf(getenv("SIZES") ?: "", "%dx%dx%d", &M, &N, &K);
    load(argv[1]);
    pthread_t threads[4];
    long count = is("threads") ? 4 : 1;
    for (long i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
    return 0;
}
