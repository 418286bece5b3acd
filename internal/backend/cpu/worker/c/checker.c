#include "checker.h"

#include <stdlib.h>

#include "command.h"
#include "current_problem.h"
#include "operands.h"

/* The most columns in a group, and the rows of a left factor and groups of a right one that are gathered at a time. */
enum { WIDEST = 256, ROWS = 16, GROUPS = 32 };

/* For one row and group: a signed sum, and the size of its terms. */
struct sum {
    long double value;
    double size;
};

/* rows and depth count the parts of complex elements. */
static int64_t rows, depth, group_width, groups;
static double signs[WIDEST];
static struct sum *expected;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t width_of(int64_t group) { return least(group_width, problem.job.n - group * group_width); }

static struct sum *expected_column(int64_t member, int64_t group) { return expected + (member * groups + group) * rows; }

/* The size is the elements' Euclidean norm, or the sum of their magnitudes where the squares leave the range. */
static struct sum sum_group(const struct factor *f, int64_t member, int64_t row, int64_t group) {
    long double value = 0;
    double squares = 0, magnitudes = 0;
    for (int64_t j = 0, width = width_of(group); j < width; j++) {
        const double x = right_element(f, member, row, group * group_width + j);
        value += signs[j] * x;
        squares += x * x;
        magnitudes += fabs(x);
    }
    return (struct sum){value, isnormal(squares) ? sqrt(squares) : magnitudes};
}

/* An imaginary scale moves a sum to the element's other part. */
static void add(struct sum *column, int64_t row, struct sum s, struct scalar scale) {
    column[row].value += scale.real * s.value;
    column[row].size += (fabs(scale.real) + fabs(scale.imaginary)) * s.size;
    if (scale.imaginary != 0) column[row ^ 1].value += (row & 1 ? -scale.imaginary : scale.imaginary) * s.value;
}

static void add_addend(int64_t member) {
    const struct factor f = addend();
    const struct scalar scale = addend_scale();
    if (scale.real == 0 && scale.imaginary == 0) return;
    for (int64_t group = 0; group < groups; group++)
        for (int64_t row = 0; row < rows; row++) add(expected_column(member, group), row, sum_group(&f, member, row, group), scale);
}

static struct sum dot(const double *left, const struct sum *right) {
    struct sum s = {0};
    for (int64_t p = 0; p < depth; p++) {
        s.value += left[p] * right[p].value;
        s.size += fabs(left[p]) * right[p].size;
    }
    return s;
}

static void add_product(int64_t member, int product) {
    const struct factor left = product_factor(product, 0), right = product_factor(product, 1);
    const struct scalar scale = product_scale(product);
    const int64_t most_groups = least(groups, depth > 1 << 16 ? 1 : GROUPS);
    double *a = malloc(least(rows, ROWS) * depth * sizeof *a);
    struct sum *b = malloc(most_groups * depth * sizeof *b);
    if (!a || !b) _Exit(EXIT_NO_MEMORY);
    for (int64_t group = 0; group < groups; group += most_groups) {
        const int64_t some_groups = least(most_groups, groups - group);
        for (int64_t j = 0; j < some_groups; j++)
            for (int64_t p = 0; p < depth; p++) b[j * depth + p] = sum_group(&right, member, p, group + j);
        for (int64_t row = 0; row < rows; row += ROWS) {
            const int64_t some_rows = least(ROWS, rows - row);
            for (int64_t p = 0; p < depth; p++)
                for (int64_t i = 0; i < some_rows; i++) a[i * depth + p] = left_element(&left, member, row + i, p);
            for (int64_t j = 0; j < some_groups; j++)
                for (int64_t i = 0; i < some_rows; i++) add(expected_column(member, group + j), row + i, dot(a + i * depth, b + j * depth), scale);
        }
    }
    free(a);
    free(b);
}

void forget_expected(void) {
    free(expected);
    expected = NULL;
}

void expect(void) {
    if (expected) return;
    const int64_t n = problem.job.n, batch = problem.job.batch;
    rows = problem.job.m * problem.operands[A].parts;
    depth = problem.job.k * problem.operands[A].parts;
    /* Counting at least 16 terms an element bounds the table too. */
    group_width = fmin(ceil((double)rows * n * fmax(depth * problem.product_count, 16) * batch / number("terms")), least(n, WIDEST));
    groups = (n + group_width - 1) / group_width;
    for (int j = 0; j < WIDEST; j++) signs[j] = scramble(j + 7) & 1 ? 1 : -1;
    expected = calloc(batch * groups * rows, sizeof *expected);
    if (!expected) _Exit(EXIT_NO_MEMORY);
    reset_result();
    for (int64_t member = 0; member < batch; member++) {
        add_addend(member);
        for (int product = 0; !problem.solves && product < problem.product_count; product++) add_product(member, product);
    }
}

struct accuracy {
    double share, bound;
};

static struct accuracy compare(const struct factor *result, int64_t member, int64_t row, int64_t group, const struct bound *b) {
    const struct sum *column = expected_column(member, group);
    const struct sum got = problem.solves ? (struct sum){0} : sum_group(result, member, row, group);
    const int64_t width = width_of(group);
    const double size = column[row].size + (result->x.parts == 2 ? column[row ^ 1].size : 0);
    const double bound = b->summing * size + b->storing * (width < 36 ? sqrt(width) : 6) * got.size + b->floor * width;
    const double error = fabsl(got.value - column[row].value);
    if (isfinite(bound) && error <= bound) return (struct accuracy){error ? error / bound : 0, bound};
    /* A result beyond the type's range rightly overflows. Of a group, only its size tells how large an element may be. */
    const double reach = width > 1 ? size : fabsl(column[row].value) * (1 + b->storing) + b->summing * size;
    if (isinf(got.size) && reach >= b->largest) return (struct accuracy){0};
    reject_elements(member, row, group * group_width, group * group_width + width - 1, error, bound, size);
}

void check(void) {
    const struct bound bound = read_bound();
    const struct factor result = {problem.operands[problem.result], PLAIN};
    struct accuracy worst = {0};
    for (int64_t member = 0; member < problem.job.batch; member++) {
        if (problem.solves) add_product(member, 0);
        for (int64_t group = 0; group < groups; group++)
            for (int64_t row = 0; row < rows; row++) {
                const struct accuracy a = compare(&result, member, row, group, &bound);
                if (a.share >= worst.share) worst = a;
            }
    }
    if (problem.solves) forget_expected();
    check_memory();
    answer(worst.share);
    answer(worst.bound);
}
