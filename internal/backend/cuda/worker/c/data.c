/* The problem's memory, the kernels that fill it, and the check of a result. */
#include <string.h>

#include "worker.h"

enum { A, B, BIAS, C, D, MATRICES };
enum { GUARD = 1024, THREADS = 256, PRODUCT_TILE = 64, PRODUCT_SHARED = 2 * 16 * 65 * 8 };

static const char *folder;
static void *fill_kernel, *compare_kernel, *scan_kernel, *product_kernels[2];
static int processors, cache_bytes;
static char *ballast, *memory;
static struct gt_verdict *verdict;

/* A set holds the matrices in order, each between guards. Where D is C, C takes no room. */
static struct gt_matrix matrices[MATRICES];
static size_t offsets[MATRICES + 1];
static int in_place, multiplied;
static double *product;
static unsigned long long inputs_digest;

/* The kernels that the problem's candidates have loaded. */
static struct loaded {
    char key[64];
    void *library, *kernel;
    struct loaded *next;
} *loaded;

static void load(void **kernel, void **library, const char *key, const char *name) {
    char path[4200], *image = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, key);
    FILE *file = fopen(path, "rb");
    size_t size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : 0;
    if (!size || fseek(file, 0, SEEK_SET) || fread(image = calloc(1, size + 1), 1, size, file) != size) perror(path), exit(1);
    fclose(file);
    must(gt_load_kernel(kernel, library, image, name), "loading a kernel");
    free(image);
}

void *kernel_named(const char *key, const char *name) {
    struct loaded *l = loaded;
    while (l && strcmp(l->key, key)) l = l->next;
    if (l) return l->kernel;
    l = calloc(1, sizeof *l);
    snprintf(l->key, sizeof l->key, "%s", key);
    load(&l->kernel, &l->library, key, name);
    l->next = loaded, loaded = l;
    return l->kernel;
}

static void run(void *kernel, unsigned blocks, unsigned shared_bytes, void *arguments) {
    struct cu_launch launch = {{blocks, 1, 1}, {THREADS, 1, 1}, shared_bytes, bench.stream};
    MUST(cuLaunchKernelEx, &launch, kernel, &arguments, NULL);
}

/* Enough blocks for a loop over so many items. */
static unsigned blocks_for(double items) { return items / THREADS < 8 * processors ? items / THREADS + 1 : 8 * processors; }

static double items_of(const struct gt_matrix *x) { return (double)x->rows * x->cols * x->batch; }

void open_data(const char *kernels, const char *harness) {
    void *library = NULL;
    int device;
    folder = kernels;
    load(&fill_kernel, &library, harness, "gemmtune_fill");
    load(&compare_kernel, &library, harness, "gemmtune_compare");
    load(&scan_kernel, &library, harness, "gemmtune_scan");
    load(&product_kernels[0], &library, harness, "gemmtune_product");
    load(&product_kernels[1], &library, harness, "gemmtune_exact_product");
    MUST(cuCtxGetDevice, &device);
    MUST(cuDeviceGetAttribute, &processors, CU_DEVICE_PROCESSORS, device);
    MUST(cuDeviceGetAttribute, &cache_bytes, CU_DEVICE_L2, device);
    MUST(cuMemAlloc_v2, (void **)&verdict, sizeof *verdict);
    MUST(cuMemAlloc_v2, (void **)&ballast, 3ul * cache_bytes);
    MUST(cuMemsetD8Async, ballast, 0xff, 3ul * cache_bytes, bench.stream);
}

static void scan(const char *data, size_t bytes) { run(scan_kernel, blocks_for(bytes / 16), 0, &(struct gt_scan_arguments){data, bytes, verdict}); }

/* Reading leaves no lines that the timed calls would have to write back. */
void empty_cache(void) { scan(ballast, 3ul * cache_bytes); }

void run_empty_kernel(void) { scan(ballast, 0); }

static struct gt_matrix matrix_in(int set, int which) {
    struct gt_matrix x = matrices[which];
    x.data = x.rows ? memory + set * offsets[MATRICES] + offsets[which == C && in_place ? D : which] + GUARD : NULL;
    return x;
}

static void fill(int set, int which, int pattern) {
    struct gt_fill_arguments g = {matrix_in(set, which), 1 + set * MATRICES + which, pattern};
    if (g.x.data) run(fill_kernel, blocks_for(items_of(&g.x)), 0, &g);
}

static struct gt_matrix matrix(int type, int trans, int64_t rows, int64_t cols, int64_t ld, int64_t stride, int64_t batch) {
    return (struct gt_matrix){NULL, trans ? cols : rows, trans ? rows : cols, ld, stride, batch, gt_cuda_type(type), trans};
}

/* Gives the bytes of a set that a call touches. */
static double lay_out(const struct gt_job *j) {
    in_place = j->ldc == j->ldd && j->stride_c == j->stride_d;
    matrices[A] = matrix(j->a_type, j->trans_a, j->m, j->k, j->lda, j->stride_a, j->stride_a ? j->batch : 1);
    matrices[B] = matrix(j->b_type, j->trans_b, j->k, j->n, j->ldb, j->stride_b, j->stride_b ? j->batch : 1);
    matrices[BIAS] = matrix(j->c_type, 0, j->epilogue == GT_BIAS ? j->m : 0, 1, j->m, 0, 1);
    matrices[C] = matrix(j->c_type, 0, j->m, j->n, j->ldc, j->stride_c, j->batch);
    matrices[D] = matrix(j->c_type, 0, j->m, j->n, j->ldd, j->stride_d, j->batch);
    double touched = 0;
    for (int i = 0; i < MATRICES; i++) {
        const struct gt_matrix *x = &matrices[i];
        size_t unit = i == C && in_place ? 0 : gt_type_bytes(i <= B ? j->a_type : j->c_type);
        size_t span = ((x->batch - 1) * x->stride + (x->cols - 1) * x->ld + x->rows) * unit;
        offsets[i + 1] = offsets[i] + (span + 511) / 512 * 512 + 2 * GUARD;
        touched += items_of(x) * unit < span ? items_of(x) * unit : span;
    }
    return touched;
}

static struct gt_verdict read_verdict(void) {
    struct gt_verdict v;
    MUST(cuStreamSynchronize, bench.stream);
    MUST(cuMemcpyDtoH_v2, &v, verdict, sizeof v);
    MUST(cuMemsetD8Async, verdict, 0, sizeof v, bench.stream);
    return v;
}

static void free_problem(void) {
    MUST(cuStreamSynchronize, bench.stream);
    if (memory) MUST(cuMemFree_v2, memory);
    memory = NULL, multiplied = 0;
    for (struct loaded *l; (l = loaded); free(l)) {
        MUST(cuLibraryUnload, l->library);
        loaded = l->next;
    }
}

int set_problem(int pattern, int most_sets) {
    free_problem();
    double touched = lay_out(&bench.job), wanted = 4.0 * cache_bytes / touched + 2;
    size_t available, total, set_bytes = offsets[MATRICES];
    size_t product_bytes = items_of(&matrices[D]) * (bench.job.c_type == GT_C32 || bench.job.c_type == GT_C64 ? 16 : 8);
    MUST(cuMemGetInfo_v2, &available, &total);
    /* A call must not find its operands in the cache. Where memory is short, fewer sets and the emptying must do. */
    double room = (0.9 * available - product_bytes) / set_bytes - 1;
    if (wanted > most_sets) wanted = most_sets;
    bench.sets = room < wanted ? room : wanted;
    if (bench.sets < 1 || REAL(cuMemAlloc_v2)((void **)&memory, (bench.sets + 1) * set_bytes + product_bytes)) return memory = NULL, 1;
    product = (double *)(memory + (bench.sets + 1) * set_bytes);
    /* All ones are NaN in every floating type, so a read of padding shows in the result. */
    MUST(cuMemsetD8Async, memory, 0xff, (bench.sets + 1) * set_bytes, bench.stream);
    for (int set = 0; set <= bench.sets; set++)
        for (int which = A; which <= C; which++)
            if (set || which != C || (!in_place && bench.job.beta[0] != 0)) fill(set, which, set ? pattern : 0);
    read_verdict();
    scan(memory, offsets[D]);
    inputs_digest = read_verdict().digest;
    return 0;
}

struct gt_operands operands_of(int set) {
    return (struct gt_operands){
        bench.handle, bench.stream, bench.scalars[0], bench.scalars[1], matrix_in(set, A).data, matrix_in(set, B).data,
        matrix_in(set, C).data, matrix_in(set, BIAS).data, matrix_in(set, D).data, bench.workspace, bench.workspace_bytes,
    };
}

void start_check(void) {
    const struct gt_job *j = &bench.job;
    if (in_place && j->beta[0] != 0) fill(0, C, 0);
    if (multiplied++) return;
    struct gt_product_arguments g = {matrix_in(0, A), matrix_in(0, B), matrix_in(0, C), matrix_in(0, BIAS), product, j->m, j->n, j->k, j->alpha[0], j->beta[0]};
    int64_t rows = j->c_type == GT_C32 || j->c_type == GT_C64 ? 2 * j->m : j->m;
    unsigned blocks = (rows + PRODUCT_TILE - 1) / PRODUCT_TILE * ((j->n + PRODUCT_TILE - 1) / PRODUCT_TILE) * j->batch;
    run(product_kernels[j->a_type == GT_F64 || j->a_type == GT_C64], blocks, PRODUCT_SHARED, &g);
}

void finish_check(double relative, double absolute) {
    struct gt_compare_arguments g = {matrix_in(0, D), product, verdict, relative, absolute};
    run(compare_kernel, blocks_for(items_of(&g.d)), 0, &g);
    scan(memory + offsets[D], offsets[MATRICES] - offsets[D]);
    struct gt_verdict v = read_verdict();
    float nearest[2];
    memcpy(nearest, &v.nearest, sizeof nearest);
    scan(memory, offsets[D]);
    if (read_verdict().digest != inputs_digest) answer("no it changed its inputs\n");
    else if (v.digest) answer("no it wrote outside the result\n");
    else if (v.wrong) answer("no number %llu of the result is %.9g, not %.9g\n", v.index, v.got, v.want);
    else answer("ok %.9g %.9g\n", (double)nearest[1] * nearest[0], nearest[0]);
}
