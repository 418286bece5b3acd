/* lapack N ROUTINE...: LU factorizations (dgetrf) and symmetric eigenproblems (dsyevd) of order N. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void dsyevd_(const char *job, const char *triangle, const int *n, double *a, const int *lda, double *values, double *work,
             const int *work_size, int *integers, const int *integer_count, int *info, size_t job_length, size_t triangle_length);

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

/* Gives the logarithm of the determinant's magnitude. */
static double factorize(int n, double *a) {
    int info, *pivots = malloc(n * sizeof *pivots);
    dgetrf_(&n, &n, a, &n, pivots, &info);
    double sum = 0;
    for (int i = 0; i < n; i++) sum += log(fabs(a[i + (size_t)i * n]));
    free(pivots);
    return info ? NAN : sum;
}

/* Gives the largest eigenvalue. */
static double diagonalize(int n, double *a) {
    int info, work_size = 1 + 6 * n + 2 * n * n + 64 * n, integer_count = 3 + 5 * n;
    double *values = malloc(n * sizeof *values), *work = malloc(work_size * sizeof *work);
    int *integers = malloc(integer_count * sizeof *integers);
    dsyevd_("V", "L", &n, a, &n, values, work, &work_size, integers, &integer_count, &info, 1, 1);
    const double largest = values[n - 1];
    free(values);
    free(work);
    free(integers);
    return info ? NAN : largest;
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    const int n = atoi(argv[1]);
    const size_t count = (size_t)n * n;
    double *data = malloc(count * sizeof *data), *a = malloc(count * sizeof *a), result = 0, seconds = 0;
    for (size_t i = 0; i < count; i++) data[i] = drand48() - 0.5;
    for (int word = 2; word < argc; word++) {
        const int is_lu = !strcmp(argv[word], "dgetrf"), rounds = is_lu ? 20 : 2;
        for (int round = 0; round < rounds; round++) {
            memcpy(a, data, count * sizeof *a);
            const double start = now();
            result += is_lu ? factorize(n, a) : diagonalize(n, a);
            seconds += now() - start;
        }
    }
    printf("result %.15g in %.5f s\n", result, seconds);
}
