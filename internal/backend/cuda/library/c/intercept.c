/* What the classic hooks and cuBLASLt's have in common. */
#include "hooks.h"

static int type_of(int cuda_type) {
    for (int type = 0; type < GT_TYPE_COUNT; type++)
        if (gt_types[type].cuda_type == cuda_type) return type;
    return -1;
}

/* cuBLAS's compute type names the precision alone. */
static int compute_type_of(int compute, int is_complex) {
    for (int type = 0; compute && type < GT_TYPE_COUNT; type++)
        if (gt_types[type].cuda_compute == compute && gt_types[type].is_complex == is_complex) return type;
    return -1;
}

const char *gt_set_types(struct gt_job *j, int a_type, int b_type, int c_type, int compute) {
    j->a_type = type_of(a_type);
    j->b_type = type_of(b_type);
    j->c_type = type_of(c_type);
    if (j->a_type < 0 || j->b_type < 0 || j->c_type < 0) return "a data type that a log has no name for";
    if (compute == COMPUTE_TF32 && gt_types[j->a_type].real == GT_F32) j->math_mode = GT_MATH_TF32;
    j->compute_type = compute_type_of(compute == COMPUTE_TF32 ? COMPUTE_32F : compute, gt_types[j->c_type].is_complex);
    return j->compute_type < 0 ? "a pedantic, emulated or down-converting compute type" : NULL;
}

/* The sizes may be illegal, so the products are unsigned. */
static void pack_strides(struct gt_job *j) {
    j->stride_a = (uint64_t)j->lda * (j->trans_a ? j->m : j->k);
    j->stride_b = (uint64_t)j->ldb * (j->trans_b ? j->k : j->n);
    j->stride_c = (uint64_t)j->ldc * j->n;
    j->stride_d = (uint64_t)j->ldd * j->n;
}

int gt_intercept(const char *reason, struct gt_job *j, struct gt_operands *o, int classic, struct gt_sample **sample) {
    if (!reason && (!o->alpha || !o->beta || (unsigned)j->trans_a > GT_OP_C || (unsigned)j->trans_b > GT_OP_C)) reason = "a bad argument";
    if (reason) {
        if (gt_counting()) gt_count_other(GT_CUDA, reason);
        return 0;
    }
    j->backend = GT_CUDA;
    gt_read_scalar(j->alpha, o->alpha, gt_scale_type(j));
    gt_read_scalar(j->beta, o->beta, gt_scale_type(j));
    /* The normal form, as in a log: a real type has no conjugate, a batch of pointers packed strides, and a single product none. */
    if (!gt_types[j->a_type].is_complex && j->trans_a == GT_OP_C) j->trans_a = GT_OP_T;
    if (!gt_types[j->a_type].is_complex && j->trans_b == GT_OP_C) j->trans_b = GT_OP_T;
    if (j->batch_kind == GT_POINTERS) pack_strides(j);
    if (j->batch == 1) j->stride_a = j->stride_b = j->stride_c = j->stride_d = 0;
    if (gt_serve(j, o, classic)) return 1;
    if (gt_counting()) *sample = gt_start_sample(gt_count_call(j), o, classic);
    return 0;
}
