/* choice THREADS VERSION SIZE... prints who took a product of each size. With -DBLAS it is a BLAS that passes for OpenBLAS. */
#include <stdio.h>
#include <stdlib.h>

extern int threads;
extern char config[64];
void cblas_sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);

#ifdef BLAS
int threads;
char config[64];
int openblas_get_num_threads(void) { return threads; }
const char *openblas_get_config(void) { return config; }
void cblas_sgemm(int o, int ta, int tb, int m, int n, int k, float alpha, const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc) {
    *c = 0;
}
#else
int main(int argc, char **argv) {
    threads = atoi(argv[1]);
    snprintf(config, sizeof config, "OpenBLAS %s", argv[2]);
    for (int i = 3; i < argc; i++) {
        const int n = atoi(argv[i]);
        float c = -1;
        cblas_sgemm(102, 111, 111, n, n, n, 1, &c, n, &c, n, 0, &c, n);
        printf("%g", c);
    }
    return 0;
}
#endif
