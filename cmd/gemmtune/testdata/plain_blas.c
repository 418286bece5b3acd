/* Built as a library, a plain BLAS. With -DPROGRAM, a program that fails if its sgemm is wrong. */
#ifdef PROGRAM
void sgemm_();

int main(void) {
    static float a[24 * 8], b[8 * 8], c[24 * 8];
    const float one = 1, zero = 0;
    const int n = 8;
    for (int i = 0; i < 24 * 8; i++) a[i] = 2, b[i % 64] = 3;
    for (int m = 16; m <= 24; m += 8) {
        for (int i = 0; i < m * n; i++) c[i] = 0;
        sgemm_("N", "N", &m, &n, &n, &one, a, &m, b, &n, &zero, c, &m);
        for (int i = 0; i < m * n; i++)
            if (c[i] != 48) return 77;
    }
    return 0;
}
#else
void sgemm_(char *trans_a, char *trans_b, int *m, int *n, int *k, float *alpha, float *a, int *lda, float *b, int *ldb, float *beta, float *c, int *ldc) {
    for (int j = 0; j < *n; j++)
        for (int i = 0; i < *m; i++) {
            float sum = 0;
            for (int p = 0; p < *k; p++) sum += a[i + p * *lda] * b[p + j * *ldb];
            c[i + j * *ldc] = *alpha * sum + (*beta ? *beta * c[i + j * *ldc] : 0);
        }
}
#endif
