#include "checker.h"

#include <string.h>

#include "command.h"
#include "operands.h"

static struct expected expected;
static int is_summed;

static size_t numbers(void) { return problem.job.m * problem.operands[A].parts * problem.job.n * problem.job.batch; }

/* For random data the bound knows the sizes in advance. */
size_t checker_bytes(void) { return (problem.random ? 1 : 2) * numbers() * sizeof(double); }

void start_checks(void *memory) {
    const struct gt_job *j = &problem.job;
    const int parts = problem.operands[A].parts;
    expected = (struct expected){.sums = memory, .rows = j->m * parts, .cols = j->n, .depth = j->k * parts, .batch = j->batch};
    if (!problem.random) expected.sizes = expected.sums + numbers();
    is_summed = 0;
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
    if (is_summed) return;
    restore_result(0);
    launch_loop(gpu.addend, numbers(), &(struct addend_arguments){expected, addend(), addend_scale(), problem.operands[BIAS]});
    if (!problem.solves) add_products();
    MUST(cuStreamSynchronize, gpu.stream);
    is_summed = !problem.solves;
}

void check(void) {
    struct compare_arguments g = {expected, {problem.operands[problem.result], PLAIN}, problem.solves, read_bound(), gpu.verdict};
    g.activation = GT_ACTIVATION(gt_epilogues[problem.job.epilogue].lt_number);
    g.activation_error = number("activating");
    if (problem.solves) add_products();
    launch_loop(gpu.compare, numbers(), &g);
    const struct verdict v = take_verdict();
    check_memory();
    const int64_t column = v.index / expected.rows, col = column % expected.cols;
    if (v.wrong) reject_elements(column / expected.cols, v.index % expected.rows, col, col, v.error, v.bound, v.size);
    struct { float bound, share; } nearest;
    memcpy(&nearest, &v.nearest, sizeof nearest);
    answer(nearest.share);
    answer(nearest.bound);
}
