/*
 * Calls syrk, gemv and complex GEMM through the preloaded library, and prints how many results are wrong.
 *
 *     routines names|triangle|steps [BLAS]
 */
#define _GNU_SOURCE
#include <complex.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 37, K = 70, COL_MAJOR = 102, NO_TRANS = 111, CONJ_TRANS = 113, UPPER = 121 };
typedef int64_t word;
typedef const void *in;

static double a[N * K], x[3 * K];
static double complex za[K * N], zb[K * N];
static int wrong;

static void *routine(const char *format, const char *name) {
    char text[64];
    snprintf(text, sizeof text, format, name);
    return dlsym(RTLD_DEFAULT, text);
}

static double row_product(int i, int j) {
    double sum = 0;
    for (int p = 0; p < K; p++) sum += a[i + p * N] * a[j + p * N];
    return sum;
}

static void syrk(const char *format, int upper, double *c, word ldc) {
    const word n = N, k = K;
    const double one = 1, zero = 0;
    void *f = routine(format, "dsyrk");
    if (strstr(format, "cblas")) ((void (*)(int, int, int, word, word, double, in, word, double, void *, word))f)(COL_MAJOR, UPPER + !upper, NO_TRANS, n, k, 1, a, n, 0, c, ldc);
    else ((void (*)(in, in, in, in, in, in, in, in, void *, in))f)(upper ? "u" : "l", "n", &n, &k, &one, a, &n, &zero, c, &ldc);
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++) wrong += c[i + j * ldc] != ((upper ? i <= j : i >= j) ? row_product(i, j) : 0);
}

static int place(int i, int length, int step) { return step > 0 ? i * step : (i + 1 - length) * step; }

static void gemv(const char *format, word incx, word incy) {
    const word m = N, n = K;
    const double one = 1, zero = 0;
    double y[3 * N] = {0};
    void *f = routine(format, "dgemv");
    if (strstr(format, "cblas")) ((void (*)(int, int, word, word, double, in, word, in, word, double, void *, word))f)(COL_MAJOR, NO_TRANS, m, n, 1, a, m, x, incx, 0, y, incy);
    else ((void (*)(in, in, in, in, in, in, in, in, in, void *, in))f)("n", &m, &n, &one, a, &m, x, &incx, &zero, y, &incy);
    for (int i = 0; i < N; i++)
        for (int p = 0; p < K; p++) y[place(i, N, incy)] -= a[i + p * N] * x[place(p, K, incx)];
    for (int i = 0; i < 3 * N; i++) wrong += y[i] != 0;
}

static void zgemm(const char *format) {
    const word n = N, k = K;
    const double complex alpha = 2 - I, zero = 0;
    double complex c[N * N];
    void *f = routine(format, "zgemm");
    if (strstr(format, "cblas")) ((void (*)(int, int, int, word, word, word, in, in, word, in, word, in, void *, word))f)(COL_MAJOR, CONJ_TRANS, NO_TRANS, n, n, k, &alpha, za, k, zb, k, &zero, c, n);
    else ((void (*)(in, in, in, in, in, in, in, in, in, in, in, void *, in))f)("c", "n", &n, &n, &k, &alpha, za, &k, zb, &k, &zero, c, &n);
    for (int i = 0; i < N * N; i++) {
        for (int p = 0; p < K; p++) c[i] -= alpha * conj(za[p + i % N * K]) * zb[p + i / N * K];
        wrong += c[i] != 0;
    }
}

/* Each column's part of the other triangle lies in a page that cannot be written. */
static void protected_triangle(int upper) {
    const word page = sysconf(_SC_PAGESIZE) / sizeof(double), ldc = 2 * page - 1;
    double *pages = mmap(NULL, 2 * N * page * sizeof(double), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int j = 0; j < N; j++) mprotect(pages + (2 * j + !upper) * page, page * sizeof(double), PROT_READ | PROT_WRITE);
    syrk("%s_", upper, pages + page - upper, ldc);
}

int main(int argc, char **argv) {
    static const char *const formats[] = {
        "cblas_%s", "cblas_%s64_", "cblas_%s_64", "scipy_cblas_%s", "scipy_cblas_%s64_", "%s_", "%s_64_", "%s_64", "scipy_%s_", "scipy_%s_64_",
    };
    if (argc > 2 && !dlopen(argv[2], RTLD_NOW)) return 2;
    /* Small whole numbers, so that the order of summation cannot show. */
    for (int i = 0; i < N * K; i++) a[i] = i % 11 - 5, za[i] = a[i] + I * (i % 3), zb[i] = i % 5 - I * (i % 7);
    for (int i = 0; i < 3 * K; i++) x[i] = i % 13 - 6;
    for (int i = 0; !strcmp(argv[1], "names") && i < 10; i++) {
        syrk(formats[i], 1, (double[N * N]){0}, N);
        gemv(formats[i], 1, 1);
        zgemm(formats[i]);
    }
    for (int upper = 0; !strcmp(argv[1], "triangle") && upper < 2; upper++) protected_triangle(upper);
    for (int incx = -3; !strcmp(argv[1], "steps") && incx <= 3; incx += 2)
        for (int incy = -3; incy <= 3; incy += 2) gemv("%s_", incx, incy), gemv("scipy_%s_", incx, incy);
    printf("wrong: %d\n", wrong);
    return 0;
}
