/* Translates a job into the numbers and descriptors of cuBLAS. An unknown code becomes -1, which cuBLAS refuses. */
#include <math.h>

#include "element.h"
#include "launch.h"

int gt_cuda_type(int type) { return gt_is_type(type) ? gt_types[type].cuda_type : -1; }

int gt_type_bytes(int type) { return gt_is_type(type) ? gt_types[type].bytes : 0; }

int gt_compute_type(const struct gt_job *job) {
    const int compute = gt_is_type(job->compute_type) ? gt_types[job->compute_type].cuda_compute : 0;
    if (!compute) return -1;
    return compute == COMPUTE_32F && job->math_mode == GT_MATH_TF32 ? COMPUTE_TF32 : compute;
}

int gt_scale_type(const struct gt_job *job) { return gt_cuda_type(job->compute_type); }

void gt_read_scalar(double value[2], const void *scalar, int scale_type) {
    value[1] = 0;
    switch (scale_type) {
    case GT_R16F: value[0] = gt_widen(GT_F16, *(const uint16_t *)scalar); break;
    case GT_R32I: value[0] = *(const int *)scalar; break;
    case GT_Z64: value[1] = ((const double *)scalar)[1]; /* fall through */
    case GT_R64: value[0] = *(const double *)scalar; break;
    case GT_Z32: value[1] = ((const float *)scalar)[1]; /* fall through */
    case GT_R32: value[0] = *(const float *)scalar; break;
    default: value[0] = NAN;
    }
}

static int set(struct lt_description *description, int attribute, const void *value, size_t size) {
    return REAL(cublasLtMatmulDescSetAttribute)(description, attribute, value, size);
}

int gt_describe(struct lt_description *d, const struct gt_job *job, const void *bias) {
    enum { NOT_SUPPORTED = 15 };
    if (!gt_is_epilogue(job->epilogue) || gt_compute_type(job) < 0) return NOT_SUPPORTED;
    const struct gt_epilogue_info *epilogue = &gt_epilogues[job->epilogue];
    int status = REAL(cublasLtMatmulDescInit_internal)(d, sizeof *d, gt_compute_type(job), gt_scale_type(job))
        ?: set(d, DESC_TRANS_A, &job->trans_a, 4) ?: set(d, DESC_TRANS_B, &job->trans_b, 4);
    if (!status && job->epilogue != GT_NO_EPILOGUE) status = set(d, DESC_EPILOGUE, &epilogue->lt_number, 4);
    if (!status && epilogue->has_bias) status = set(d, DESC_BIAS, &bias, sizeof bias);
    return status;
}

static int lay_out(struct lt_layout *layout, int type, int trans, int64_t rows, int64_t cols, int64_t ld, int64_t stride,
                   const struct gt_job *j) {
    __typeof__(cublasLtMatrixLayoutSetAttribute) *set = REAL(cublasLtMatrixLayoutSetAttribute);
    const int batch = j->batch, pointers = BATCH_POINTERS;
    const int status = REAL(cublasLtMatrixLayoutInit_internal)(layout, sizeof *layout, gt_cuda_type(type), trans ? cols : rows, trans ? rows : cols, ld)
        ?: set(layout, LAYOUT_BATCH, &batch, sizeof batch);
    if (status) return status;
    return j->batch_kind == GT_POINTERS ? set(layout, LAYOUT_BATCH_MODE, &pointers, sizeof pointers) : set(layout, LAYOUT_STRIDE, &stride, sizeof stride);
}

int gt_lay_out(struct lt_layout layouts[4], const struct gt_job *j) {
    return lay_out(&layouts[0], j->a_type, j->trans_a, j->m, j->k, j->lda, j->stride_a, j)
        ?: lay_out(&layouts[1], j->b_type, j->trans_b, j->k, j->n, j->ldb, j->stride_b, j)
        ?: lay_out(&layouts[2], j->c_type, 0, j->m, j->n, j->ldc, j->stride_c, j)
        ?: lay_out(&layouts[3], j->c_type, 0, j->m, j->n, j->ldd, j->stride_d, j);
}

int gt_configure(struct lt_algorithm *algorithm, int attribute, int value) {
    /* The two shapes have 16 bits; the low bytes come first. */
    return REAL(cublasLtMatmulAlgoConfigSetAttribute)(algorithm, attribute, &value, attribute >= CONFIG_INNER ? 2 : 4);
}
