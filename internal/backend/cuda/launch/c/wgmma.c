/* Launches wgmma.cu: describes its operands to TMA, and sizes its grid. */
#include "launch.h"

static int encode(struct gt_tensor_map *map, struct gt_lines x, int line_bytes, int box_lines) {
    const int size = x.element_bytes, type = size == 1 ? TENSOR_BYTES_1 : size == 2 ? TENSOR_BYTES_2 : TENSOR_BYTES_4;
    const uint64_t sizes[] = {x.length, x.count, x.members};
    const uint64_t strides[] = {x.ld * size, (x.members > 1 ? x.stride : x.ld) * size};
    const uint32_t box[] = {line_bytes / size, box_lines, 1}, steps[] = {1, 1, 1};
    const int swizzle = line_bytes == GT_LINE ? TENSOR_SWIZZLE_128 : TENSOR_SWIZZLE_NONE;
    return REAL(cuTensorMapEncodeTiled)(map, type, 3, x.start, sizes, strides, box, steps, 0, swizzle, TENSOR_FETCH_256, 0);
}

/* Fills an operand's maps from *next on, and moves *next past them. */
static int describe_input(struct gt_wgmma_operand *operand, struct gt_tensor_map **next, struct gt_lines x, struct gt_wgmma_loads loads) {
    operand->member_step = x.members > 1;
    if (!loads.is_raw) return encode((*next)++, x, GT_LINE, loads.box_lines);
    /* Map i has lines i, i + maps, and so on. Each starts at the piece that holds its first element. */
    const int maps = GT_PIECE / x.element_bytes;
    operand->used_maps = x.count < maps ? x.count : maps;
    int status = x.members > 1 ? NOT_SUPPORTED : 0;
    for (int i = 0; i < maps && !status; i++) {
        const int line = i % operand->used_maps;
        const char *first = x.start + line * x.ld * x.element_bytes;
        const int misalignment = operand->misalignment[i] = (uintptr_t)first % GT_PIECE;
        struct gt_lines alike = x;
        alike.start = first - misalignment;
        alike.length += misalignment / x.element_bytes;
        alike.count = gt_ceil_div(x.count - line, maps);
        alike.ld *= maps;
        status = encode((*next)++, alike, GT_RAW_LINE, loads.box_lines);
    }
    return status;
}

static int describe_operands(struct gt_wgmma_arguments *g, const struct gt_solution *s, const struct gt_operands *o) {
    const struct gt_wgmma_plan *w = &s->plan.wgmma;
    const struct gt_job *j = &s->job;
    const struct gt_lines a = gt_input_lines(j, 0, o->a), b = gt_input_lines(j, 1, o->b);
    const struct gt_lines d = {o->d, gt_type_bytes(j->c_type), j->m, j->n, j->ldd, j->stride_d, j->batch};
    const int stores_boxes = w->store_lines && s->plan.alignment[2] == GT_PIECE;
    struct gt_tensor_map *next = g->maps + 1;
    return (stores_boxes ? encode(g->maps, d, GT_LINE, w->store_lines) : 0)
        ?: describe_input(&g->left, &next, w->swap ? b : a, w->left)
        ?: describe_input(&g->right, &next, w->swap ? a : b, w->right);
}

static unsigned cluster_size(const struct gt_cuda_plan *p) { return p->wgmma.cluster_rows * p->wgmma.cluster_columns * p->split_k; }

int gt_count_resident_clusters(struct gt_solution *s) {
    const unsigned size = cluster_size(&s->plan);
    struct cu_launch_attribute cluster = {CU_LAUNCH_CLUSTER, 0, {size, 1, 1}};
    const struct cu_launch launch = {{size, 1, 1}, {s->plan.threads, 1, 1}, s->plan.sum_bytes, NULL, &cluster, 1};
    void *function;
    const int status = REAL(cuKernelGetFunction)(&function, s->kernel) ?: REAL(cuOccupancyMaxActiveClusters)(&s->resident_clusters, function, &launch);
    return status ?: s->resident_clusters ? 0 : NOT_SUPPORTED;
}

static struct gt_divisor divisor(int value) {
    const int shift = 63 - __builtin_clz(value);
    return (struct gt_divisor){(1ull << shift) / value + 1, shift, value};
}

int gt_launch_wgmma(const struct gt_solution *s, const struct gt_operands *o, double alpha, double beta) {
    const struct gt_cuda_plan *p = &s->plan;
    const struct gt_wgmma_plan *w = &p->wgmma;
    const struct gt_job *j = &s->job;
    const int64_t blocks_m = gt_ceil_div(j->m, p->block_m), blocks_n = gt_ceil_div(j->n, p->block_n);
    const int down = gt_ceil_div(w->swap ? blocks_n : blocks_m, w->cluster_rows), across = gt_ceil_div(w->swap ? blocks_m : blocks_n, w->cluster_columns);
    const int band = w->band < across ? w->band : across;
    struct gt_wgmma_arguments g = {
        .c = o->c, .d = o->d, .bias = o->bias, .scale_a = o->scale_a, .scale_b = o->scale_b, .alpha = alpha, .beta = beta,
        .m = j->m, .n = j->n, .k = j->k, .ldc = j->ldc, .ldd = j->ldd, .stride_c = j->stride_c, .stride_d = j->stride_d,
        .tiles = down * across * j->batch, .whole_bands = across / band,
        .per_member = divisor(down * across), .per_band = divisor(down * band), .band = divisor(band), .last_band = divisor(across % band ?: band),
        .prefetch_k = p->prefetch_k, .overlap = p->overlap,
    };
    /* Blocks that divide k use their stages for the sums, so they cannot go on to another tile. */
    const int clusters = p->split_k > 1 || g.tiles < s->resident_clusters ? g.tiles : s->resident_clusters;
    const struct cu_launch launch = {{clusters * cluster_size(p), 1, 1}, {p->threads, 1, 1}, p->sum_bytes, o->stream};
    return describe_operands(&g, s, o) ?: gt_launch_kernel(s->kernel, launch, cluster_size(p), p->overlap, &g);
}
