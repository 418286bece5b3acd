/*
 * costs LIBRARY BLAS K BETA: nanoseconds a call of a BLAS that does nothing, direct and through the library, in turns.
 * costs: microseconds for a threaded entry of SIZE and a threaded miss of twice that, each in a run of its own
 * and then taking turns. It runs with or without the library preloaded.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef void gemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

/* Sizes vary, so that some calls land on another entry's slot. */
static double calls(gemm *f, int k, float beta) {
    const double start = now();
    for (int i = 0; i < 1 << 20; i++) f(102, 111, 112, 10 + (i & 63), 16, k, 1, NULL, 10 + (i & 63), NULL, 16, beta, NULL, 10 + (i & 63));
    return (now() - start) / (1 << 20) * 1e9;
}

static double rounds(gemm *f, int first, int last) {
    static float x[3][4 * SIZE * SIZE];
    double start = 0;
    for (int i = 0; i < 3 * 4 * SIZE * SIZE; i++) x[i % 3][i / 3] = rand() / (float)RAND_MAX;
    usleep(200000); /* Every thread is asleep. */
    for (int i = -20; i < 200; i++) {
        if (!i) start = now();
        for (int n = first; n <= last; n += SIZE) f(102, 111, 112, n, n, n, 1, x[0], n, x[1], n, 0, x[2], n);
    }
    return (now() - start) / 200 * 1e6;
}

int main(int argc, char **argv) {
    if (argc == 5) {
        gemm *direct = dlsym(dlopen(argv[2], RTLD_NOW), "cblas_sgemm"), *through = dlsym(dlopen(argv[1], RTLD_NOW), "cblas_sgemm");
        const int k = atoi(argv[3]), beta = atoi(argv[4]);
        for (int i = 0; i < 21; i++) printf("%g ", calls(direct, k, beta)), printf("%g\n", calls(through, k, beta));
        return 0;
    }
    dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL);
    gemm *f = dlsym(dlopen(NULL, RTLD_NOW), "cblas_sgemm");
    printf("%g ", rounds(f, SIZE, SIZE) + rounds(f, 2 * SIZE, 2 * SIZE));
    printf("%g\n", rounds(f, SIZE, 2 * SIZE));
    return 0;
}
