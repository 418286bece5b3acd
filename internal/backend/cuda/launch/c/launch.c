#include "launch.h"

enum { PAD_THREADS = 256 };

int gt_load_kernel(void **kernel, void **library, const void *image, const char *name) {
    int device, max_shared;
    void *function;
    int status = (*library ? 0 : REAL(cuLibraryLoadData)(library, image, NULL, NULL, 0, NULL, NULL, 0))
        ?: REAL(cuLibraryGetKernel)(kernel, *library, name) ?: REAL(cuCtxGetDevice)(&device)
        ?: REAL(cuDeviceGetAttribute)(&max_shared, CU_DEVICE_SHARED_BYTES, device)
        ?: REAL(cuKernelSetAttribute)(CU_KERNEL_SHARED_BYTES, max_shared, *kernel, device);
    if (status) return status;
    /* A device without clusters refuses this, and no plan for it has any. */
    REAL(cuKernelSetAttribute)(CU_KERNEL_LARGE_CLUSTERS, 1, *kernel, device);
    /* This loads the code now, not in the first launch. */
    return REAL(cuKernelGetFunction)(&function, *kernel);
}

struct gt_lines gt_input_lines(const struct gt_job *j, int is_b, const void *start) {
    const int along_k = is_b ? !j->trans_b : j->trans_a;
    const int64_t width = is_b ? j->n : j->m, stride = is_b ? j->stride_b : j->stride_a;
    return (struct gt_lines){
        .start = start, .element_bytes = gt_type_bytes(j->a_type), .length = along_k ? j->k : width, .count = along_k ? width : j->k,
        .ld = is_b ? j->ldb : j->lda, .stride = stride, .members = stride ? j->batch : 1,
    };
}

/* The copy of A or B, without its addresses. */
static struct gt_pad_arguments padding(const struct gt_job *j, int is_b) {
    const struct gt_lines x = gt_input_lines(j, is_b, NULL);
    const int unit = x.element_bytes;
    struct gt_pad_arguments p = {.from_ld = x.ld, .from_stride = x.stride, .rows = x.length, .cols = x.count, .unit = unit};
    /* Whole cache lines, unless that would be mostly padding. */
    int line = (p.rows * (int64_t)unit < 256 ? 16 : 128) / unit;
    p.to_ld = gt_ceil_div(p.rows, line) * line;
    p.to_stride = p.from_stride ? p.to_ld * p.cols : 0;
    return p;
}

static size_t plan_copy(const struct gt_job *j, int is_b, int64_t *ld, int64_t *stride) {
    struct gt_pad_arguments p = padding(j, is_b);
    *ld = p.to_ld;
    *stride = p.to_stride;
    return gt_ceil_div(((j->batch - 1) * p.to_stride + p.to_ld * p.cols) * p.unit, 256) * 256;
}

/* 0 where cuBLASLt does not tell. */
static int capability(const struct lt_algorithm *algorithm, int attribute) {
    int value = 0;
    REAL(cublasLtMatmulAlgoCapGetAttribute)(algorithm, attribute, &value, sizeof value, &(size_t){0});
    return value;
}

int gt_takes_any_pointers(const struct lt_algorithm *algorithm, const struct gt_job *j) {
    for (int i = 0; i < 4; i++) {
        const int needed = capability(algorithm, CAP_ALIGNMENT_A + i);
        if (!needed || needed > gt_type_bytes(i < 2 ? j->a_type : j->c_type)) return 0;
    }
    return capability(algorithm, CAP_POINTER_BATCH);
}

static int prepare_lt(struct gt_solution *s, void *handle) {
    const struct gt_job *j = &s->job;
    int a = gt_cuda_type(j->a_type), b = gt_cuda_type(j->b_type), out = gt_cuda_type(j->c_type);
    struct lt_description description;
    struct lt_choice choice;
    /* The check looks only at how these are aligned. */
    const struct gt_operands aligned = {.bias = (void *)256, .scale_a = (void *)256, .scale_b = (void *)256};
    int status = gt_describe(&description, j, &aligned) ?: gt_lay_out(s->layouts, j)
        ?: REAL(cublasLtMatmulAlgoInit)(handle, gt_compute_type(j), gt_scale_type(j), a, b, out, out, s->plan.lt[CONFIG_ID], &s->algorithm);
    for (int i = CONFIG_ID + 1; !status && i < CONFIG_COUNT; i++) status = gt_configure(&s->algorithm, i, s->plan.lt[i]);
    if (!status && j->batch_kind == GT_POINTERS && !gt_takes_any_pointers(&s->algorithm, j)) return NOT_SUPPORTED;
    status = status ?: REAL(cublasLtMatmulAlgoCheck)(handle, &description, s->layouts, s->layouts + 1, s->layouts + 2, s->layouts + 3, &s->algorithm, &choice);
    if (status) return status;
    s->workspace_bytes += choice.workspace;
    for (int i = 0; i < 4 && j->batch_kind != GT_POINTERS; i++) {
        int needed = capability(&s->algorithm, CAP_ALIGNMENT_A + i), *alignment = &s->plan.alignment[i < 2 ? i : 2];
        if (needed > *alignment && !(i == 0 && s->plan.pad_a) && !(i == 1 && s->plan.pad_b)) *alignment = needed;
    }
    return choice.status ? NOT_SUPPORTED : 0;
}

static int is_wgmma(const struct gt_cuda_plan *p) { return p->wgmma.cluster_rows > 0; }

static int kernel_serves(const struct gt_cuda_plan *p, const struct gt_job *j) {
    const int a = gt_cuda_type(j->a_type), b = gt_cuda_type(j->b_type);
    const int takes_inputs = is_wgmma(p) ? GT_WGMMA_INPUT(a) && GT_WGMMA_INPUT(b) : a == b && GT_KERNEL_TYPE(a);
    return takes_inputs && GT_KERNEL_TYPE(gt_cuda_type(j->c_type)) && GT_KERNEL_EPILOGUE(gt_epilogues[j->epilogue].lt_number);
}

int gt_prepare(struct gt_solution *s, void *handle) {
    const struct gt_job *j = &s->given;
    if (!gt_is_type(j->a_type) || !gt_is_type(j->c_type) || !gt_is_epilogue(j->epilogue)) return NOT_SUPPORTED;
    if (s->plan.threads && !kernel_serves(&s->plan, j)) return NOT_SUPPORTED;
    s->job = *j;
    s->copy_bytes[0] = s->plan.pad_a ? plan_copy(j, 0, &s->job.lda, &s->job.stride_a) : 0;
    s->copy_bytes[1] = s->plan.pad_b ? plan_copy(j, 1, &s->job.ldb, &s->job.stride_b) : 0;
    s->workspace_bytes = s->copy_bytes[0] + s->copy_bytes[1];
    if (is_wgmma(&s->plan) && !s->resident_clusters) return gt_count_resident_clusters(s);
    return s->plan.threads ? 0 : prepare_lt(s, handle);
}

int gt_launch_kernel(void *kernel, struct cu_launch launch, unsigned cluster, int overlap, void *arguments) {
    struct cu_launch_attribute attributes[2];
    launch.attributes = attributes;
    if (cluster > 1) attributes[launch.count++] = (struct cu_launch_attribute){CU_LAUNCH_CLUSTER, 0, {cluster, 1, 1}};
    if (overlap) attributes[launch.count++] = (struct cu_launch_attribute){CU_LAUNCH_OVERLAP, 0, {1}};
    return REAL(cuLaunchKernelEx)(&launch, kernel, &arguments, NULL);
}

/* Copies an operand to the start of the workspace, and points the operands at the copy and at the rest. */
static int pad(const struct gt_solution *s, int is_b, struct gt_operands *o) {
    const void **operand = is_b ? &o->b : &o->a;
    struct gt_pad_arguments p = padding(&s->given, is_b);
    p.overlap = s->plan.overlap;
    p.from = *operand;
    *operand = p.to = o->workspace;
    o->workspace = (char *)o->workspace + s->copy_bytes[is_b];
    o->workspace_bytes -= s->copy_bytes[is_b];
    unsigned blocks = gt_ceil_div(gt_ceil_div(p.rows, 16 / p.unit) * p.cols, PAD_THREADS);
    struct cu_launch launch = {{blocks, 1, p.to_stride ? s->job.batch : 1}, {PAD_THREADS, 1, 1}, 0, o->stream};
    return gt_launch_kernel(s->pad_kernel, launch, 1, p.overlap, &p);
}

static int64_t tiles_per_block(const struct gt_cuda_plan *p, int64_t k) { return gt_ceil_div(gt_ceil_div(k, p->block_k), p->split_k); }

int gt_shared_bytes(const struct gt_cuda_plan *p, int64_t k) {
    const int64_t tiles = tiles_per_block(p, k);
    const int pipeline = (tiles < p->stages ? tiles : p->stages) * p->stage_bytes;
    return pipeline > p->sum_bytes ? pipeline : p->sum_bytes;
}

static int launch_generated(const struct gt_solution *s, const struct gt_operands *o) {
    const struct gt_cuda_plan *p = &s->plan;
    const struct gt_job *j = &s->job;
    double alpha[2], beta[2];
    gt_read_scalar(alpha, o->alpha, gt_scale_type(j));
    gt_read_scalar(beta, o->beta, gt_scale_type(j));
    if (is_wgmma(p)) return gt_launch_wgmma(s, o, alpha[0], beta[0]);
    unsigned down = gt_ceil_div(j->m, p->block_m), across = gt_ceil_div(j->n, p->block_n);
    struct gt_gemm_arguments g = {
        .a = o->a, .b = o->b, .c = o->c, .d = o->d, .bias = o->bias, .alpha = alpha[0], .beta = beta[0],
        .m = j->m, .n = j->n, .k = j->k, .lda = j->lda, .ldb = j->ldb, .ldc = j->ldc, .ldd = j->ldd,
        .stride_a = j->stride_a, .stride_b = j->stride_b, .stride_c = j->stride_c, .stride_d = j->stride_d,
        .k_per_block = tiles_per_block(p, j->k) * p->block_k, .prefetch_k = p->prefetch_k, .overlap = p->overlap,
        /* Neighbouring blocks share a tile of the larger operand, so that it is read from memory once. */
        .n_fastest = j->n < j->m,
    };
    /* In a region, k may be too short to give each of the plan's blocks some work. */
    const unsigned split = gt_ceil_div(j->k, g.k_per_block);
    struct cu_launch launch = {
        {(g.n_fastest ? across : down) * split, g.n_fastest ? down : across, j->batch}, {p->threads, 1, 1}, gt_shared_bytes(p, j->k), o->stream,
    };
    return gt_launch_kernel(s->kernel, launch, split, p->overlap, &g);
}

int gt_launch(const struct gt_solution *s, const struct gt_operands *operands) {
    struct gt_operands o = *operands;
    int status = (s->plan.pad_a ? pad(s, 0, &o) : 0) ?: (s->plan.pad_b ? pad(s, 1, &o) : 0);
    if (status) return status;
    if (s->plan.threads) return launch_generated(s, &o);
    /* The description holds the addresses of the bias and the scale factors, so each call has its own. */
    struct lt_description description;
    return gt_describe(&description, &s->job, &o)
        ?: REAL(cublasLtMatmul)(o.handle, &description, o.alpha, o.a, s->layouts, o.b, s->layouts + 1, o.beta, o.c, s->layouts + 2,
                                o.d, s->layouts + 3, &s->algorithm, o.workspace, o.workspace_bytes, o.stream);
}
