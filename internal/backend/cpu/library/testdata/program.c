/* Uses a library whose entries are f32 NT 40x24x56 with beta 0, on two threads, and bf16 TN. It prints what it saw. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gemmtune.h"

enum { M = 40, N = 24, K = 56, ROW = 101, COL = 102, NO = 111, TRANS = 112 };

void cblas_sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);
void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int, double, double *, int);
void sgemm_(const char *, const char *, const int *, const int *, const int *, const float *, const float *, const int *,
            const float *, const int *, const float *, float *, const int *);

static float a[M * K], b[N * K], want[M * N];
static int *blas_calls, none;

static void say(const char *what, float *c) {
    printf("%s: %s\n", what, *blas_calls ? "forwarded" : memcmp(c, want, sizeof want) ? "wrong" : "right");
    *blas_calls = 0;
    memset(c, 0xff, sizeof want);
}

static void *repeat(void *c) {
    for (int i = 0; i < 2000; i++) {
        cblas_sgemm(COL, NO, TRANS, M, N, K, 2, a, M, b, N, 0, c, M);
        if (memcmp(c, want, sizeof want)) break;
    }
    return NULL;
}

int main(int argc, char **argv) {
    static float c[4][M * N];
    /* Late and local, as Python loads it. */
    blas_calls = argc > 1 ? dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "blas_calls") : &none;
    for (int i = 0; i < M * K; i++) a[i] = i % 7 + 1;
    for (int i = 0; i < N * K; i++) b[i] = i % 5 + 1;
    for (int i = 0; i < M * N * K; i++) want[i / K] += 2 * a[i / K % M + i % K * M] * b[i / K / M + i % K * N];
    memset(c, 0xff, sizeof c);

    cblas_sgemm(COL, NO, TRANS, M, N, K, 2, a, M, b, N, 0, c[0], M), say("column-major", c[0]);
    cblas_sgemm(ROW, TRANS, NO, N, M, K, 2, b, N, a, M, 0, c[0], M), say("row-major", c[0]);
    sgemm_("n", "C", &(int){M}, &(int){N}, &(int){K}, &(float){2}, a, &(int){M}, b, &(int){N}, &(float){0}, c[0], &(int){M}), say("fortran", c[0]);
    gemmtune_gemm(GEMMTUNE_F32, GEMMTUNE_F32, 'N', 'T', M, N, K, 2, a, M, 0, b, N, 0, 0, c, M, M * N, 3), say("batch", c[2]);
    memset(c[0], 0, sizeof want);
    cblas_sgemm(COL, NO, TRANS, M, N, K, 2, a, M, b, N, 1, c[0], M), say("other beta", c[0]);
    cblas_sgemm(COL, NO, TRANS, M, N - 1, K, 2, a, M, b, N, 0, c[0], M);
    cblas_sgemm(COL, NO, TRANS, M, 1, K, 2, a, M, b + N - 1, N, 0, c[0] + M * (N - 1), M), say("other size", c[0]);

    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, repeat, c[i]);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    say("threads", memcmp(c[0], c[1], 3 * sizeof want) ? memset(c[0], 0, sizeof want) : c[0]);
    fflush(stdout);
    if (fork() == 0) return repeat(c[0]), say("after fork", c[0]), 0;
    wait(NULL);

    /* bf16 ones, at a size that has no entry. */
    uint16_t ones[300];
    float sums[35];
    for (int i = 0; i < 300; i++) ones[i] = 0x3f80;
    gemmtune_gemm(GEMMTUNE_BF16, GEMMTUNE_F32, 'T', 'T', 5, 7, 33, 1, ones, 33, 0, ones, 7, 0, 0, sums, 5, 0, 1);
    printf("bf16: %g %g\n", sums[0], sums[34]);
    printf("bad ldc: %d\n", gemmtune_gemm(GEMMTUNE_F32, GEMMTUNE_F32, 'N', 'T', M, N, K, 2, a, M, 0, b, N, 0, 0, c, M - 1, 0, 1));
    if (argc > 1) return 0;
    double d[4] = {1, 2, 3, 4}, nans[4] = {NAN, NAN, NAN, NAN};
    cblas_dgemm(COL, NO, NO, 2, 2, 0, 1, d, 2, d, 1, 2, d, 2);
    cblas_dgemm(COL, NO, NO, 2, 2, 0, 1, d, 2, d, 1, 0, nans, 2);
    printf("k is 0: %g %g %g\n", d[0], d[3], nans[3]);
    memset(a, 0xff, sizeof a);
    cblas_sgemm(COL, NO, TRANS, M, N, K, 0, a, M, b, N, 0, c[0], M);
    printf("alpha is 0: %g\n", c[0][0]);
    return 0;
}
