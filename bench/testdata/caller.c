/*
 * Times one GEMM in two libraries as an ordinary program would, sharing no code with gemmtune.
 *
 *     caller REFERENCE TUNED s|d TRANS_A TRANS_B M N K BATCH BETA
 *
 * It prints the seconds a call of each, a line for each round.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef void sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);
typedef void dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int, double, double *, int);

static int single, trans_a, trans_b;
static long m, n, k, batch;
static double beta;
static void *a, *b, *c;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

static void *matrix(long count) {
    void *x = malloc(count * (single ? sizeof(float) : sizeof(double)));
    for (long i = 0; i < count; i++)
        if (single) ((float *)x)[i] = drand48() - 0.5;
        else ((double *)x)[i] = drand48() - 0.5;
    return x;
}

static double timed(void *gemm, long calls) {
    const int lda = trans_a ? k : m, ldb = trans_b ? n : k;
    const double start = now();
    for (long call = 0; call < calls; call++)
        for (long i = 0; i < batch; i++)
            if (single)
                ((sgemm *)gemm)(102, 111 + trans_a, 111 + trans_b, m, n, k, 1, (float *)a + i * m * k, lda,
                                (float *)b + i * k * n, ldb, beta, (float *)c + i * m * n, m);
            else
                ((dgemm *)gemm)(102, 111 + trans_a, 111 + trans_b, m, n, k, 1, (double *)a + i * m * k, lda,
                                (double *)b + i * k * n, ldb, beta, (double *)c + i * m * n, m);
    return (now() - start) / calls;
}

int main(int argc, char **argv) {
    if (argc != 11) return 2;
    single = argv[3][0] == 's', trans_a = argv[4][0] == 'T', trans_b = argv[5][0] == 'T';
    m = atol(argv[6]), n = atol(argv[7]), k = atol(argv[8]), batch = atol(argv[9]), beta = atof(argv[10]);
    a = matrix(m * k * batch), b = matrix(k * n * batch), c = matrix(m * n * batch);
    void *gemm[2];
    long calls[2];
    for (int side = 0; side < 2; side++) {
        void *library = dlopen(argv[1 + side], RTLD_NOW);
        if (!library) return fprintf(stderr, "%s\n", dlerror()), 1;
        gemm[side] = dlsym(library, single ? "cblas_sgemm" : "cblas_dgemm");
        timed(gemm[side], 1);
        for (calls[side] = 1; timed(gemm[side], calls[side]) * calls[side] < 0.01;) calls[side] *= 2;
    }
    for (int round = 0; round < 5; round++)
        for (int side = 0; side < 2; side++) {
            /* Long enough for OpenBLAS's threads to stop spinning. */
            usleep(side ? 130000 : 1000);
            timed(gemm[side], calls[side]);
            printf("%.9g%c", timed(gemm[side], calls[side]), side ? '\n' : ' ');
        }
    return 0;
}
