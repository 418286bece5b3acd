/* What the classic hooks and cuBLASLt's have in common. */
#include "hooks.h"

static int type_of(int cuda_type) {
    for (int type = GT_F32; type <= GT_BF8; type++)
        if (gt_cuda_type(type) == cuda_type) return type;
    return -1;
}

const char *gt_set_types(struct gt_job *j, int a_type, int b_type, int c_type, int compute) {
    j->a_type = type_of(a_type), j->b_type = type_of(b_type), j->c_type = type_of(c_type);
    if (j->a_type < 0 || j->b_type < 0 || j->c_type < 0) return "a data type that a log has no name for";
    int complex_parts = j->c_type == GT_C32 || j->c_type == GT_C64;
    switch (compute) {
    case COMPUTE_16F: j->compute_type = GT_F16; return NULL;
    case COMPUTE_32I: j->compute_type = GT_I32; return NULL;
    case COMPUTE_64F: j->compute_type = complex_parts ? GT_C64 : GT_F64; return NULL;
    case COMPUTE_TF32: case COMPUTE_32F:
        j->compute_type = complex_parts ? GT_C32 : GT_F32;
        if (compute == COMPUTE_TF32 && (j->a_type == GT_F32 || j->a_type == GT_C32)) j->math_mode = GT_MATH_TF32;
        return NULL;
    }
    return "a pedantic, emulated or down-converting compute type";
}

int gt_offer(const char *fault, struct gt_job *j, struct gt_operands *o, int classic, struct gt_sample **sample) {
    if (!fault && (!o->alpha || !o->beta || (unsigned)j->trans_a > GT_OP_C || (unsigned)j->trans_b > GT_OP_C)) fault = "a bad argument";
    if (fault) {
        if (gt_counting()) gt_count_other(GT_CUDA, fault);
        return 0;
    }
    j->backend = GT_CUDA;
    gt_read_scalar(j->alpha, o->alpha, gt_scale_type(j));
    gt_read_scalar(j->beta, o->beta, gt_scale_type(j));
    /* One spelling for each problem, as in a log. */
    if (j->a_type != GT_C32 && j->a_type != GT_C64) j->trans_a = !!j->trans_a, j->trans_b = !!j->trans_b;
    if (j->batch == 1) j->stride_a = j->stride_b = j->stride_c = j->stride_d = 0;
    if (gt_take(j, o, classic)) return 1;
    if (gt_counting()) *sample = gt_start_sample(gt_count_call(j), o, classic);
    return 0;
}
