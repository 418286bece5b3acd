#include "checker.h"

#include <string.h>

#include "command.h"
#include "operands.h"

enum { NO_DATA = -1, NORM_BLOCKS = 512 };
static const char *const data_names[] = {
    [OWN_DATA] = "own", [POSITIVE_DATA] = "positive", [SCALED_DATA] = "scaled", [NOT_FINITE_DATA] = "not_finite", NULL,
};

/* The product of each kind of data is kept for the next kernel. Where memory is short, it takes the place of the first. */
static struct stored_product {
    double *sums;
    int of_data;
} stored[DATA_KINDS], *current;

static struct expected expected;
static int data;

static size_t numbers(void) { return problem.job.m * problem.operands[A].parts * problem.job.n * problem.job.batch; }

/* For random data the bound knows the sizes in advance. */
size_t checker_bytes(void) { return (problem.random ? 1 : 2) * numbers() * sizeof(double); }

void start_checks(void *memory) {
    const struct gt_job *j = &problem.job;
    const int parts = problem.operands[A].parts;
    expected = (struct expected){.sums = memory, .rows = j->m * parts, .cols = j->n, .depth = j->k * parts, .batch = j->batch};
    if (!problem.random) expected.sizes = expected.sums + numbers();
    for (int other = OWN_DATA + 1; other < DATA_KINDS; other++) {
        if (stored[other].sums) MUST(cuMemFree_v2, stored[other].sums);
        stored[other] = (struct stored_product){NULL, NO_DATA};
    }
    data = OWN_DATA;
    current = &stored[OWN_DATA];
    *current = (struct stored_product){memory, NO_DATA};
}

void choose_data(void) {
    const int wanted = choice(field("name"), data_names);
    if (wanted == data) return;
    if (problem.job.a_type != GT_F32 || !problem.random) fail("only a product of random f32 has other data");
    fill_inputs(data = wanted);
    current = &stored[data];
    if (!current->sums && REAL(cuMemAlloc_v2)((void **)&current->sums, checker_bytes())) {
        current->sums = NULL;
        current = &stored[OWN_DATA];
    }
    expected.sums = current->sums;
}

static int64_t tiles(int64_t size) { return (size + PRODUCT_TILE - 1) / PRODUCT_TILE; }

static void add_pass(int product, enum pass pass, double scale) {
    struct product_arguments g = {expected, product_factor(product, 0), product_factor(product, 1), scale, pass,
                                  problem.operands[SCALE_A], problem.operands[SCALE_B]};
    void *kernel = g.left.x.type == GT_F64 && pass != MAGNITUDES ? gpu.exact_product : gpu.product;
    if (scale != 0) launch_blocks(kernel, tiles(expected.rows) * tiles(expected.cols) * expected.batch, PRODUCT_SHARED, &g);
}

static void add_products(void) {
    for (int product = 0; product < problem.product_count; product++) {
        const struct scalar scale = product_scale(product);
        add_pass(product, REAL_SCALE, scale.real);
        add_pass(product, IMAGINARY_SCALE, scale.imaginary);
        if (expected.sizes) add_pass(product, MAGNITUDES, fabs(scale.real) + fabs(scale.imaginary));
    }
}

void expect(void) {
    if (current->of_data == data) return;
    restore_result(0);
    launch_loop(gpu.addend, numbers(), &(struct addend_arguments){expected, addend(), addend_scale(), problem.operands[BIAS]});
    if (!problem.solves) add_products();
    MUST(cuStreamSynchronize, gpu.stream);
    current->of_data = problem.solves ? NO_DATA : data;
}

static int activation(void) { return GT_ACTIVATION(gt_epilogues[problem.job.epilogue].lt_number); }

void check(void) {
    struct compare_arguments g = {expected, {problem.operands[problem.result], PLAIN}, problem.solves, read_bound(), gpu.verdict};
    g.activation = activation();
    g.not_finite = data == NOT_FINITE_DATA;
    g.activation_error = number("activating");
    if (problem.solves) add_products();
    launch_loop(gpu.compare, numbers(), &g);
    const struct verdict v = take_verdict();
    check_memory();
    const int64_t column = v.index / expected.rows, col = column % expected.cols;
    if (v.wrong && g.not_finite)
        reject("with Inf and NaN in A and B, element (%ld, %ld) of member %ld is %.9g, and should be %.9g", (long)(v.index % expected.rows),
               (long)col, (long)(column / expected.cols), v.got, v.want);
    if (v.wrong) reject_elements(column / expected.cols, v.index % expected.rows, col, col, v.error, v.bound, v.size);
    struct { float bound, share; } nearest;
    memcpy(&nearest, &v.nearest, sizeof nearest);
    answer(nearest.share);
    answer(nearest.bound);
}

void norm(void) {
    static struct squares *on_gpu;
    struct squares of_blocks[NORM_BLOCKS], sum = {0};
    if (!on_gpu) MUST(cuMemAlloc_v2, (void **)&on_gpu, sizeof of_blocks);
    const int blocks = fmin(numbers() / HARNESS_THREADS + 1, NORM_BLOCKS);
    struct norm_arguments g = {expected, {problem.operands[problem.result], PLAIN}, activation(), on_gpu};
    launch_blocks(gpu.norm, blocks, HARNESS_THREADS * sizeof sum, &g);
    MUST(cuStreamSynchronize, gpu.stream);
    MUST(cuMemcpyDtoH_v2, of_blocks, on_gpu, blocks * sizeof sum);
    for (int i = 0; i < blocks; i++) {
        sum.error += of_blocks[i].error;
        sum.expected += of_blocks[i].expected;
    }
    answer(sum.error == 0 ? 0 : sqrt(sum.error / sum.expected));
}
