/* The slow fallback, for any legal call on any CPU. */
#include "element.h"

struct number {
    double real, imag;
};

/* Element i of a matrix. That of a real type has no imaginary part. */
static struct number get(int type, const void *p, int64_t i) {
    if (!gt_types[type].is_complex) return (struct number){gt_get(type, p, i), 0};
    return (struct number){gt_get(gt_types[type].real, p, 2 * i), gt_get(gt_types[type].real, p, 2 * i + 1)};
}

static void set(int type, void *p, int64_t i, struct number value) {
    if (!gt_types[type].is_complex) return gt_set(type, p, i, value.real);
    gt_set(gt_types[type].real, p, 2 * i, value.real);
    gt_set(gt_types[type].real, p, 2 * i + 1, value.imag);
}

/* sum + x * y. An infinity times an imaginary part that is absent must not give NaN. */
static struct number add_product(struct number sum, struct number x, struct number y) {
    sum.real += x.real * y.real;
    if (x.imag != 0) sum.imag += x.imag * y.real;
    if (y.imag != 0) sum.imag += x.real * y.imag;
    if (x.imag != 0 && y.imag != 0) sum.real -= x.imag * y.imag;
    return sum;
}

/* op(X)[row, col]. */
static struct number operand(int type, const void *p, int64_t ld, int op, int64_t row, int64_t col) {
    struct number x = get(type, p, op == GT_OP_N ? row + col * ld : col + row * ld);
    if (op == GT_OP_C) x.imag = -x.imag;
    return x;
}

/* A vector with a negative step starts at its far end. */
static const char *first_element(int type, const void *vector, int64_t length, int64_t step) {
    return (const char *)vector + (step < 0 ? (1 - length) * step * gt_size(type) : 0);
}

void gt_plain(const struct gt_call *g) {
    const struct number alpha = {g->alpha, g->alpha_imag}, beta = {g->beta, g->beta_imag}, zero = {0};
    const int64_t depth = alpha.real == 0 && alpha.imag == 0 ? 0 : g->k, row_step = g->routine == GT_GEMV ? g->incy : 1;
    if ((depth == 0 && gt_call_beta_class(g) == GT_BETA_ONE) || (g->routine == GT_GEMV && g->k == 0)) return;
    const void *b = first_element(g->ab_type, g->b, g->k, g->ldb);
    void *c = (void *)first_element(g->c_type, g->c, g->m, row_step);
    for (int64_t j = 0; j < g->n; j++)
        for (int64_t i = g->routine == GT_SYRK_LOWER ? j : 0; i < (g->routine == GT_SYRK_UPPER ? j + 1 : g->m); i++) {
            const int64_t at = i * row_step + j * g->ldc;
            struct number sum = zero;
            for (int64_t p = 0; p < depth; p++)
                sum = add_product(sum, operand(g->ab_type, g->a, g->lda, g->trans_a, i, p), operand(g->ab_type, b, g->ldb, g->trans_b, p, j));
            if (depth > 0) sum = add_product(zero, alpha, sum);
            if (gt_call_beta_class(g) != GT_BETA_ZERO) sum = add_product(sum, beta, get(g->c_type, c, at));
            set(g->c_type, c, at, sum);
        }
}
