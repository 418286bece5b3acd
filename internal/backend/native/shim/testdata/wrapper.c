/* A profiler that is preloaded. Where the loader has nothing behind it, it takes the BLAS that a variable names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

void cblas_sgemm(int order, int ta, int tb, int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb,
                 float beta, float *c, int ldc) {
    __typeof__(cblas_sgemm) *next = dlsym(RTLD_NEXT, "cblas_sgemm") ?: dlsym(dlopen(getenv("WRAPPED"), RTLD_LAZY), "cblas_sgemm");
    next(order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    printf("wrapped, ");
}
