/* oneDNN's sgemm as a BLAS. It is row-major, so the operands change places; it has no dgemm. */
#include <stdint.h>

int dnnl_sgemm(char, char, int64_t, int64_t, int64_t, float, const float *, int64_t, const float *, int64_t, float, float *, int64_t);

void cblas_sgemm(int order, int trans_a, int trans_b, int m, int n, int k, float alpha, const float *a, int lda, const float *b,
                 int ldb, float beta, float *c, int ldc) {
    dnnl_sgemm(trans_b == 111 ? 'N' : 'T', trans_a == 111 ? 'N' : 'T', n, m, k, alpha, b, ldb, a, lda, beta, c, ldc);
}
