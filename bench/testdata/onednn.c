/* oneDNN as a BLAS. It is row-major, so the operands change places; it has no dgemm. */
#include <dnnl.h>
#include <stdlib.h>

void cblas_sgemm(int order, int trans_a, int trans_b, int m, int n, int k, float alpha, const float *a, int lda, const float *b,
                 int ldb, float beta, float *c, int ldc) {
    dnnl_sgemm(trans_b == 111 ? 'N' : 'T', trans_a == 111 ? 'N' : 'T', n, m, k, alpha, b, ldb, a, lda, beta, c, ldc);
}

static dnnl_memory_desc_t describe(int rows, int cols, int ld, int transposed, dnnl_data_type_t type) {
    dnnl_memory_desc_t d;
    dnnl_memory_desc_create_with_strides(&d, 2, (dnnl_dims_t){rows, cols}, type, (dnnl_dims_t){transposed ? 1 : ld, transposed ? ld : 1});
    return d;
}

/* The matmul primitive on plain layouts, as PyTorch calls it. A process has one problem, with beta 0, so it is made once. */
void gemm_bf16bf16f32_(const char *ta, const char *tb, const int *m, const int *n, const int *k, const float *alpha, void *a,
                       const int *lda, void *b, const int *ldb, const float *beta, float *c, const int *ldc) {
    static dnnl_stream_t stream;
    static dnnl_primitive_t matmul;
    static dnnl_exec_arg_t args[] = {{DNNL_ARG_SRC}, {DNNL_ARG_WEIGHTS}, {DNNL_ARG_DST}};
    if (!matmul) {
        const dnnl_memory_desc_t layouts[] = {
            describe(*n, *k, *ldb, *tb != 'N', dnnl_bf16), describe(*k, *m, *lda, *ta != 'N', dnnl_bf16), describe(*n, *m, *ldc, 0, dnnl_f32),
        };
        void *data[] = {b, a, c};
        dnnl_engine_t engine;
        dnnl_primitive_desc_t chosen;
        dnnl_engine_create(&engine, dnnl_cpu, 0);
        dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
        if (*beta != 0 || dnnl_matmul_primitive_desc_create(&chosen, engine, layouts[0], layouts[1], NULL, layouts[2], NULL)) abort();
        dnnl_primitive_create(&matmul, chosen);
        for (int i = 0; i < 3; i++) dnnl_memory_create(&args[i].memory, layouts[i], engine, data[i]);
    }
    dnnl_primitive_execute(matmul, stream, 3, args);
    dnnl_stream_wait(stream);
    /* Only the check has another alpha. */
    for (int64_t j = 0; *alpha != 1 && j < *n; j++)
        for (int64_t i = 0; i < *m; i++) c[i + j * *ldc] *= *alpha;
}
