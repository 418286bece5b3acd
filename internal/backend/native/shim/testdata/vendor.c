/*
 * A BLAS with a plain sgemm NT. With -DLIMIT=NAME it tells its threads by that routine, as MKL and BLIS do, and with
 * -fopenmp it has a team. With -DPOOL it has OpenBLAS's routine for its pool.
 */
void cblas_sgemm(int order, int ta, int tb, int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb,
                 float beta, float *c, int ldc) {
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
            float sum = 0;
            for (int p = 0; p < k; p++) sum += a[i + p * lda] * b[j + p * ldb];
            c[i + j * ldc] = alpha * sum;
        }
}

#ifndef THREADS
#define THREADS 2
#endif

#ifdef LIMIT
static int limit = THREADS;

int LIMIT(void) { return limit; }

void set_limit(int threads) { limit = threads; }
#endif

#ifdef POOL
#include <stdio.h>
#include <unistd.h>

/* Prints the threads that it is asked for, and plays their parts in turn. A step lasts so long that a pause must be meant. */
int gotoblas_pthread(int threads, void (*body)(void *), char *args, int stride) {
    printf("%d ", threads);
    for (int i = 0; i < threads; i++) body(args + i * stride);
    return usleep(50000);
}
#endif

#ifdef _OPENMP
void run_on_team(int threads, void (*body)(void *), void *arg, int stride) {
#pragma omp parallel num_threads(threads)
    body(arg);
}

static void nothing(void *arg) {}

void start_team(void) { run_on_team(2, nothing, 0, 0); }
#endif
