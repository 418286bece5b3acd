/*
 * Checks the image after a call against sums in long double, and that nothing but the result has changed.
 *
 *     verify TERMS SUM RESULT SPREAD FLOOR LARGEST DEPTH PRODUCTS (OPERAND OP OPERAND OP)...
 *
 * An element may be off by SUM times the sum of its terms' sizes, RESULT times its own size, SPREAD times the root of
 * the sum of their squares, and FLOOR. Past TERMS terms, a sample of the elements is summed. A solve is multiplied back.
 */
#include "sweep.h"

#include <math.h>

static struct {
    double terms, sum, result, spread, floor, largest;
    int64_t depth, products;
    /* Each row of a left factor, and each column of a right one, lies together. */
    struct factor { int operand, op; double *lines; } factors[2][2];
} rule;

static char complaint[200];

static int in_triangle(int64_t i, int64_t j) { return test.upper ? i <= j : i >= j; }

static int is_result(int64_t i, int64_t j) { return test.operands[test.result].shape == GENERAL || in_triangle(i, j); }

static double complex logical(const struct factor *f, int64_t member, int64_t row, int64_t col) {
    const int64_t i = f->op == 'N' ? row : col, j = f->op == 'N' ? col : row;
    const int shape = test.operands[f->operand].shape;
    const char *image = test.solves && f->operand == B ? test.after : test.before;
    double complex x;
    if (shape == TRIANGULAR && test.unit && i == j) x = 1;
    else if (shape == GENERAL || in_triangle(i, j)) x = element(image, f->operand, member, i, j);
    else if (shape == TRIANGULAR) x = 0;
    else x = element(image, f->operand, member, j, i), x = shape == HERMITIAN ? conj(x) : x;
    return f->op == 'C' ? conj(x) : x;
}

/* In blocks of lines, since they may run across the storage. */
static void gather(struct factor *f, int right, int64_t member, int64_t count) {
    enum { BLOCK = 8 };
    for (int64_t block = 0; block < count; block += BLOCK)
        for (int64_t p = 0; p < rule.depth; p++)
            for (int64_t line = block; line < count && line < block + BLOCK; line++) {
                const double complex x = right ? logical(f, member, p, line) : logical(f, member, line, p);
                double *to = f->lines + (line * rule.depth + p) * test.parts;
                to[0] = creal(x);
                if (test.parts == 2) to[1] = cimag(x);
            }
}

struct sum { long double complex value; double size, squares; };

static void add_product(struct sum *s, const struct factor f[2], int64_t i, int64_t j, double complex scale) {
    const double *x = f[0].lines + i * rule.depth * test.parts, *y = f[1].lines + j * rule.depth * test.parts;
    long double re = 0, im = 0;
    double size = 0, squares = 0;
    for (int64_t p = 0; test.parts == 1 && p < rule.depth; p++)
        re += (long double)x[p] * y[p], size += fabs(x[p] * y[p]), squares += x[p] * y[p] * x[p] * y[p];
    for (int64_t p = 0; test.parts == 2 && p < 2 * rule.depth; p += 2) {
        re += (long double)x[p] * y[p] - (long double)x[p + 1] * y[p + 1];
        im += (long double)x[p] * y[p + 1] + (long double)x[p + 1] * y[p];
        size += (fabs(x[p]) + fabs(x[p + 1])) * (fabs(y[p]) + fabs(y[p + 1]));
    }
    const double weight = cabs(scale);
    s->value += scale * CMPLXL(re, im), s->size += weight * size, s->squares += weight * weight * squares;
}

static int is_wrong(int64_t member, int64_t i, int64_t j, double *worst) {
    struct sum s = {0};
    double complex got = element(test.after, test.result, member, i, j), addend = 0;
    for (int p = 0; p < rule.products; p++)
        add_product(&s, rule.factors[p], i, j, test.solves ? 1 : p && test.operands[C].shape == HERMITIAN ? conj(test.alpha) : test.alpha);
    if (test.solves) got = test.alpha * element(test.before, B, member, i, j), s.size += cabs(got);
    else if (test.beta != 0) addend = element(test.before, C, member, i, j);
    s.value += (long double complex)test.beta * addend, s.size += cabs(test.beta * addend);
    const double bound = rule.sum * s.size + rule.result * cabs(s.value) + (rule.spread ? rule.spread * sqrt(s.squares) : 0) + rule.floor;
    const double share = cabsl(s.value - got) / bound;
    if (share <= 1) return *worst = fmax(*worst, share), 0;
    /* A result beyond the type's range rightly overflows. */
    if (isinf(cabs(got)) && cabsl(s.value) + bound >= rule.largest) return 0;
    snprintf(complaint, sizeof complaint, "%s (%ld, %ld) of member %ld is off by %.3g, and the bound is %.3g%s", test.solves ? "the residual at" : "element",
             (long)i, (long)j, (long)member, isnan(share) ? NAN : (double)cabsl(s.value - got), bound, s.size < rule.largest ? "" : "; the data may overflow the type");
    return 1;
}

static int member_is_wrong(int64_t member, double *worst) {
    const int64_t rows = test.operands[test.result].rows, cols = test.operands[test.result].cols;
    for (int p = 0; p < rule.products; p++) gather(&rule.factors[p][0], 0, member, rows), gather(&rule.factors[p][1], 1, member, cols);
    const double share = rule.terms / ((double)rows * cols * rule.depth * test.batch * rule.products * test.parts * test.parts);
    const uint64_t chosen = share >= 1 ? UINT64_MAX : share * 0x1p64;
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++) {
            if (!is_result(i, j)) continue;
            /* The last row and column lie in the edge tiles, and cross every other. */
            const double complex got = element(test.after, test.result, member, i, j);
            const int due = i == rows - 1 || j == cols - 1 || !isfinite(creal(got) + cimag(got)) || scramble(test.seed + (member * cols + j) * rows + i) <= chosen;
            if (due && is_wrong(member, i, j, worst)) return 1;
        }
    return 0;
}

static int wrote_elsewhere(void) {
    const struct operand *x = &test.operands[test.result];
    size_t from = 0;
    for (int64_t column = 0; column < x->cols * test.batch; column++) {
        const int64_t j = column % x->cols, whole = x->shape == GENERAL;
        const size_t top = x->first + column * x->ld * test.element_bytes, to = top + (whole || test.upper ? 0 : j) * test.element_bytes;
        if (memcmp(test.before + from, test.after + from, to - from)) return 1;
        from = top + (whole || !test.upper ? x->rows : j + 1) * test.element_bytes;
    }
    return memcmp(test.before + from, test.after + from, test.bytes - from) != 0;
}

const char *verify(double *worst) {
    double *limits[] = {&rule.terms, &rule.sum, &rule.result, &rule.spread, &rule.floor, &rule.largest};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) *limits[i] = read_number();
    rule.depth = read_integer(), rule.products = read_integer();
    const struct operand *x = &test.operands[test.result];
    for (int i = 0; i < 2 * rule.products; i++) {
        struct factor *f = &rule.factors[i / 2][i % 2];
        f->operand = read_integer(), f->op = read_integer();
        if (!(f->lines = malloc((i % 2 ? x->cols : x->rows) * rule.depth * test.parts * sizeof(double)))) _Exit(EXIT_OUT_OF_MEMORY);
    }
    const char *failure = wrote_elsewhere() ? "it wrote outside the result" : NULL;
    for (int64_t member = 0; !failure && member < test.batch; member++)
        if (member_is_wrong(member, worst)) failure = complaint;
    for (int i = 0; i < 2 * rule.products; i++) free(rule.factors[i / 2][i % 2].lines);
    return failure;
}
