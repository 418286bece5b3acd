/* cublasLtMatmul, whose problem has to be read out of its descriptors. */
#include "hooks.h"

#define SWAP(a, b) ({ __typeof__(a) held = a; a = b, b = held; })

struct matrix {
    int type, order, batch, batch_mode;
    int64_t rows, cols, ld, stride, plane;
};

/* An attribute that this version of cuBLASLt lacks keeps the value that it has. */
#define READ(from, attribute, value) get(from, attribute, &(value), sizeof(value), &(size_t){0})

static struct matrix read_matrix(const struct lt_layout *layout) {
    __typeof__(cublasLtMatrixLayoutGetAttribute) *get = REAL(cublasLtMatrixLayoutGetAttribute);
    struct matrix x = {.order = -1};
    READ(layout, LAYOUT_TYPE, x.type);
    READ(layout, LAYOUT_ORDER, x.order);
    READ(layout, LAYOUT_LD, x.ld);
    READ(layout, LAYOUT_ROWS, x.rows);
    READ(layout, LAYOUT_COLS, x.cols);
    READ(layout, LAYOUT_BATCH, x.batch);
    READ(layout, LAYOUT_PLANE, x.plane);
    READ(layout, LAYOUT_BATCH_MODE, x.batch_mode);
    if (x.batch > 1) READ(layout, LAYOUT_STRIDE, x.stride);
    return x;
}

static int epilogue_of(int lt_number) {
    for (int epilogue = 0; epilogue < GT_EPILOGUE_COUNT; epilogue++)
        if (gt_epilogues[epilogue].lt_number == lt_number) return epilogue;
    return -1;
}

static int is_plain(const struct matrix *x) { return (x->order == ORDER_COLUMNS || x->order == ORDER_ROWS) && !x->plane; }

/*
 * The settings that are 0 by default, and that no entry follows. cuBLASLt gives one only to a buffer of its exact size.
 * Those of the auxiliary matrix are not here, since they count only with epilogues that we pass on anyway.
 */
static const struct setting {
    int attribute, bytes;
    const char *reason;
} unserved_settings[] = {
    {DESC_POINTER_MODE, 4, "alpha and beta in device memory"},
    {DESC_TRANS_C, 4, "a transposed C"},
    {DESC_SM_COUNT, 4, "an SM count target"},
    {DESC_C_SCALE, 8, "a scale factor for C"},
    {DESC_D_SCALE, 8, "a scale factor for D"},
    {DESC_C_SCALE_MODE, 4, "scale factors for the blocks of C"},
    {DESC_D_SCALE_MODE, 4, "scale factors for the blocks of D"},
    {DESC_D_OUT_SCALE, 8, "an output of D's scale factors"},
    {DESC_D_OUT_SCALE_MODE, 4, "an output of D's scale factors"},
    {DESC_AMAX, 8, "an output of D's largest magnitude (amax)"},
    {DESC_IN_COUNTERS, 8, "atomic synchronization with another kernel"},
    {DESC_OUT_COUNTERS, 8, "atomic synchronization with another kernel"},
    {DESC_EMULATION, 8, "settings for floating-point emulation"},
    {DESC_ALPHA_STRIDE, 8, "an alpha or beta for each member of a batch"},
    {DESC_BETA_STRIDE, 8, "an alpha or beta for each member of a batch"},
};

static const char *unserved_setting(const struct lt_description *d) {
    __typeof__(cublasLtMatmulDescGetAttribute) *get = REAL(cublasLtMatmulDescGetAttribute);
    for (size_t i = 0; i < sizeof unserved_settings / sizeof *unserved_settings; i++) {
        const struct setting *s = &unserved_settings[i];
        uint64_t value = 0;
        get(d, s->attribute, &value, s->bytes, &(size_t){0});
        if (value) return s->reason;
    }
    return NULL;
}

/* Needs the job's types. */
static const char *read_scaling(struct gt_job *j, struct gt_operands *o, const struct lt_description *d) {
    __typeof__(cublasLtMatmulDescGetAttribute) *get = REAL(cublasLtMatmulDescGetAttribute);
    int a_mode = SCALE_TENSOR, b_mode = SCALE_TENSOR;
    int8_t fast = 0;
    READ(d, DESC_A_SCALE, o->scale_a);
    READ(d, DESC_B_SCALE, o->scale_b);
    READ(d, DESC_A_SCALE_MODE, a_mode);
    READ(d, DESC_B_SCALE_MODE, b_mode);
    READ(d, DESC_FAST_ACCUMULATION, fast);
    if (!o->scale_a && !o->scale_b && !a_mode && !b_mode && !fast) return NULL;
    if (!gt_is_float8(j->a_type) || !gt_is_float8(j->b_type)) return "scale factors or fast accumulation without 8-bit floats";
    if (a_mode != b_mode || (a_mode != SCALE_TENSOR && a_mode != SCALE_ROWS)) return "scale factors for blocks, or of two kinds";
    j->math_mode = gt_math_mode_of((struct gt_scaling){o->scale_a != NULL, a_mode == SCALE_ROWS, fast != 0});
    if (j->math_mode < 0 || !o->scale_a != !o->scale_b) return "a scale factor for only one of A and B, or a scale mode without any";
    /* No entry was checked on others. */
    return ((uintptr_t)o->scale_a | (uintptr_t)o->scale_b) % 16 ? "scale factors that are not aligned on 16 bytes" : NULL;
}

static const char *read_description(struct gt_job *j, struct gt_operands *o, const struct lt_description *d, int a_type, int b_type, int d_type) {
    __typeof__(cublasLtMatmulDescGetAttribute) *get = REAL(cublasLtMatmulDescGetAttribute);
    int compute = 0, scale = -1, fill = FILL_FULL, epilogue = 0, bias_type = -1;
    int64_t bias_stride = 0;
    READ(d, DESC_COMPUTE, compute);
    READ(d, DESC_SCALE, scale);
    READ(d, DESC_TRANS_A, j->trans_a);
    READ(d, DESC_TRANS_B, j->trans_b);
    READ(d, DESC_FILL, fill);
    READ(d, DESC_EPILOGUE, epilogue);
    j->epilogue = epilogue_of(epilogue);
    if (j->epilogue < 0) return "an epilogue that is not tuned";
    if (gt_epilogues[j->epilogue].has_bias) {
        READ(d, DESC_BIAS, o->bias);
        READ(d, DESC_BIAS_TYPE, bias_type);
        READ(d, DESC_BIAS_STRIDE, bias_stride);
        if (!o->bias || bias_stride || (bias_type != -1 && bias_type != d_type)) return "a bias with its own type or stride";
    }
    if (fill != FILL_FULL) return "a triangular C";
    const char *reason = unserved_setting(d) ?: gt_set_types(j, a_type, b_type, d_type, compute) ?: read_scaling(j, o, d);
    if (reason) return reason;
    return scale != gt_scale_type(j) ? "scalars of a type other than the compute type" : NULL;
}

static const char *read_call(struct gt_job *j, struct gt_operands *o, const struct lt_description *description, const struct lt_layout *layouts[4]) {
    if (!description || !layouts[0] || !layouts[1] || !layouts[2] || !layouts[3]) return "a bad argument";
    struct matrix a = read_matrix(layouts[0]), b = read_matrix(layouts[1]), d = read_matrix(layouts[3]);
    struct matrix c = layouts[2] == layouts[3] ? d : read_matrix(layouts[2]);
    const char *reason = read_description(j, o, description, a.type, b.type, d.type);
    if (reason) return reason;
    if (a.batch_mode != d.batch_mode || b.batch_mode != d.batch_mode || c.batch_mode != d.batch_mode ||
        (d.batch_mode != BATCH_STRIDED && d.batch_mode != BATCH_POINTERS))
        return "a grouped batch, or one that mixes strides and pointers";
    j->batch_kind = d.batch_mode == BATCH_POINTERS ? GT_POINTERS : GT_STRIDED;
    if (!is_plain(&a) || !is_plain(&b) || !is_plain(&c) || !is_plain(&d) || c.order != d.order || c.type != d.type)
        return "a tiled or planar layout, or C and D that differ in type or order";
    j->m = d.rows, j->n = d.cols, j->k = j->trans_a ? a.rows : a.cols, j->batch = d.batch;
    if ((j->trans_a ? a.cols : a.rows) != j->m || (j->trans_b ? b.rows : b.cols) != j->n || (j->trans_b ? b.cols : b.rows) != j->k ||
        c.rows != j->m || c.cols != j->n || a.batch != d.batch || b.batch != d.batch || c.batch != d.batch)
        return "matrices whose sizes do not agree";
    /* Stored by rows, a matrix is its transpose stored by columns; and the transpose of A B is B' A'. */
    int flip_a = a.order != d.order, flip_b = b.order != d.order;
    if ((flip_a && j->trans_a == GT_OP_C) || (flip_b && j->trans_b == GT_OP_C) || (d.order == ORDER_ROWS && gt_epilogues[j->epilogue].has_bias))
        return "a conjugate or a bias on matrices stored by rows";
    if (d.order == ORDER_ROWS && o->scale_a) return "scale factors on matrices stored by rows";
    j->trans_a ^= flip_a, j->trans_b ^= flip_b;
    if (d.order == ORDER_ROWS) {
        SWAP(a, b);
        SWAP(o->a, o->b);
        SWAP(j->a_type, j->b_type);
        SWAP(j->trans_a, j->trans_b);
        SWAP(j->m, j->n);
    }
    j->lda = a.ld, j->ldb = b.ld, j->ldc = c.ld, j->ldd = d.ld;
    j->stride_a = a.stride, j->stride_b = b.stride, j->stride_c = c.stride, j->stride_d = d.stride;
    return NULL;
}

EXPORT int cublasLtMatmul(void *handle, const struct lt_description *description, const void *alpha, const void *a, const struct lt_layout *a_layout,
                          const void *b, const struct lt_layout *b_layout, const void *beta, const void *c, const struct lt_layout *c_layout,
                          void *d, const struct lt_layout *d_layout, const struct lt_algorithm *algorithm, void *workspace, size_t bytes,
                          void *stream) {
    struct gt_job j = {0};
    struct gt_operands o = {.handle = handle, .stream = stream, .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c, .d = d,
                            .workspace = workspace, .workspace_bytes = workspace ? bytes : 0};
    struct gt_sample *sample = NULL;
    const char *reason = read_call(&j, &o, description, (const struct lt_layout *[]){a_layout, b_layout, c_layout, d_layout});
    if (gt_intercept(reason, &j, &o, 0, &sample)) return 0;
    return PASS_ON(sample, cublasLtMatmul, handle, description, alpha, a, a_layout, b, b_layout, beta, c, c_layout, d, d_layout, algorithm, workspace, bytes, stream);
}
