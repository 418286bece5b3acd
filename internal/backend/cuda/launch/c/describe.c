/* Translates a job into the numbers and descriptors of cuBLAS. An unknown code becomes -1, which cuBLAS refuses. */
#include <math.h>
#include <string.h>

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

static const struct {
    int math_mode;
    struct gt_scaling scaling;
} scalings[] = {
    {GT_MATH_EXACT, {0}},
    {GT_MATH_FAST, {.fast_accumulation = 1}},
    {GT_MATH_SCALED, {.has_scales = 1}},
    {GT_MATH_SCALED_FAST, {.has_scales = 1, .fast_accumulation = 1}},
    {GT_MATH_ROW_SCALED, {.has_scales = 1, .by_rows = 1}},
    {GT_MATH_ROW_SCALED_FAST, {.has_scales = 1, .by_rows = 1, .fast_accumulation = 1}},
};

struct gt_scaling gt_scaling_of(int math_mode) {
    for (size_t i = 0; i < sizeof scalings / sizeof *scalings; i++)
        if (scalings[i].math_mode == math_mode) return scalings[i].scaling;
    return (struct gt_scaling){0};
}

int gt_math_mode_of(struct gt_scaling scaling) {
    for (size_t i = 0; i < sizeof scalings / sizeof *scalings; i++)
        if (!memcmp(&scalings[i].scaling, &scaling, sizeof scaling)) return scalings[i].math_mode;
    return -1;
}

static int set(struct lt_description *description, int attribute, const void *value, size_t size) {
    return REAL(cublasLtMatmulDescSetAttribute)(description, attribute, value, size);
}

/* Only what differs from the default is set, since the modes came with cuBLASLt 12.8. */
static int set_scaling(struct lt_description *d, struct gt_scaling scaling, const struct gt_operands *o) {
    const int rows = SCALE_ROWS;
    const int8_t on = 1;
    int status = scaling.fast_accumulation ? set(d, DESC_FAST_ACCUMULATION, &on, sizeof on) : 0;
    if (!status && scaling.has_scales) status = set(d, DESC_A_SCALE, &o->scale_a, sizeof o->scale_a) ?: set(d, DESC_B_SCALE, &o->scale_b, sizeof o->scale_b);
    if (!status && scaling.by_rows) status = set(d, DESC_A_SCALE_MODE, &rows, sizeof rows) ?: set(d, DESC_B_SCALE_MODE, &rows, sizeof rows);
    return status;
}

int gt_describe(struct lt_description *d, const struct gt_job *job, const struct gt_operands *o) {
    if (!gt_is_epilogue(job->epilogue) || gt_compute_type(job) < 0) return NOT_SUPPORTED;
    const struct gt_epilogue_info *epilogue = &gt_epilogues[job->epilogue];
    int status = REAL(cublasLtMatmulDescInit_internal)(d, sizeof *d, gt_compute_type(job), gt_scale_type(job))
        ?: set(d, DESC_TRANS_A, &job->trans_a, 4) ?: set(d, DESC_TRANS_B, &job->trans_b, 4);
    if (!status && job->epilogue != GT_NO_EPILOGUE) status = set(d, DESC_EPILOGUE, &epilogue->lt_number, 4);
    if (!status && epilogue->has_bias) status = set(d, DESC_BIAS, &o->bias, sizeof o->bias);
    return status ?: set_scaling(d, gt_scaling_of(job->math_mode), o);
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
