/*
 * Checks every element of a result against sums in long double, which share no code with the kernels.
 *
 * A small product is compared element by element. In a large one, each row's elements are added with random signs
 * over groups of columns, which costs a fraction of the product and still shows a single wrong element.
 */
#include "worker.h"

#include <math.h>

/* Terms of the long-double product that are worth waiting for, and the most columns in a group. */
#define TERMS 0x1p24
#define WIDEST 256
/* Rows of A and groups of B that are gathered at a time. */
#define ROWS 16
#define GROUPS 32

/* For one row and group: the signed sum of op(A) * op(B), and the size of its terms. */
struct expectation {
    long double sum;
    double size;
};

static struct expectation *expected;
static int64_t group_width, groups;
struct accuracy nearest;

static double sign(int64_t column) { return mix(column + 7) & 1 ? 1 : -1; }
static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static void gather_b(struct expectation *to, int64_t member, int64_t group) {
    const struct gt_call *g = &problem.call;
    memset(to, 0, g->k * sizeof *to);
    for (int64_t j = group * group_width; j < least(g->n, (group + 1) * group_width); j++)
        for (int64_t p = 0, s = sign(j); p < g->k; p++) {
            double b = gt_get(g->ab_type, g->b, member * problem.b.stride + (g->trans_b ? j + p * g->ldb : p + j * g->ldb));
            to[p].sum += s * b, to[p].size += b * b;
        }
    for (int64_t p = 0; p < g->k; p++) to[p].size = sqrt(to[p].size);
}

static void gather_a(double *to, int64_t member, int64_t first, int64_t rows) {
    const struct gt_call *g = &problem.call;
    for (int64_t p = 0; p < g->k; p++)
        for (int64_t i = first; i < first + rows; i++)
            to[(i - first) * g->k + p] = gt_get(g->ab_type, g->a, member * problem.a.stride + (g->trans_a ? p + i * g->lda : i + p * g->lda));
}

static int expect(void) {
    const int64_t m = problem.call.m, n = problem.call.n, k = problem.call.k;
    /* Counting at least 16 terms an element bounds the table too. */
    group_width = fmin(ceil((double)m * n * fmax(k, 16) * problem.batch / TERMS), least(n, WIDEST));
    groups = (n + group_width - 1) / group_width;
    const int64_t some = least(groups, k > 1 << 16 ? 1 : GROUPS);
    struct expectation *b = malloc(some * k * sizeof *b);
    double *a = malloc(least(m, ROWS) * k * sizeof *a);
    expected = a && b ? malloc(problem.batch * groups * m * sizeof *expected) : NULL;
    for (int64_t member = 0; expected && member < problem.batch; member++)
        for (int64_t group = 0; group < groups; group += some) {
            for (int64_t j = 0; j < least(some, groups - group); j++) gather_b(b + j * k, member, group + j);
            for (int64_t row = 0; row < m; row += ROWS) {
                gather_a(a, member, row, least(ROWS, m - row));
                for (int64_t j = 0; j < least(some, groups - group); j++)
                    for (int64_t i = 0; i < least(ROWS, m - row); i++) {
                        struct expectation e = {0};
                        for (int64_t p = 0; p < k; p++)
                            e.sum += a[i * k + p] * b[j * k + p].sum, e.size += fabs(a[i * k + p]) * b[j * k + p].size;
                        expected[(member * groups + group + j) * m + row + i] = e;
                    }
            }
        }
    free(a), free(b);
    return expected != NULL;
}

/* Compares some rows of one group, and leaves their elements as the padding is. */
static const char *compare(int64_t member, int64_t group, int64_t first, int64_t rows, double alpha, double beta) {
    static const double rounding[] = {[GEMMTUNE_F32] = 0x1p-24, [GEMMTUNE_F64] = 0x1p-53, [GEMMTUNE_F16] = 0x1p-11, [GEMMTUNE_BF16] = 0x1p-8};
    static char message[200];
    const struct gt_call *g = &problem.call;
    const int64_t from = group * group_width, to = least(g->n, from + group_width);
    /* Rounding errors add up like a random walk; the worst case, k of them, would let a lower precision through. */
    const double summing = (8 + fmin(g->k, 4 * sqrt(g->k))) * rounding[g->ab_type == GEMMTUNE_F64 ? GEMMTUNE_F64 : GEMMTUNE_F32];
    for (int64_t i = first; i < first + rows; i++) {
        const struct expectation *e = &expected[(member * groups + group) * g->m + i];
        long double got = 0, before = 0;
        double got_squares = 0, before_squares = 0;
        for (int64_t j = from; j < to; j++) {
            const int64_t at = member * problem.c.stride + i + j * g->ldc;
            const double c = gt_get(g->c_type, g->c, at), old = beta == 0 ? 0 : initial_value(&problem.c, at);
            got += sign(j) * c, got_squares += c * c, before += sign(j) * old, before_squares += old * old;
        }
        const long double want = alpha * e->sum + beta * before;
        const double storing = rounding[g->c_type] * fmin(6, sqrt(to - from)) * sqrt(got_squares) +
                               (g->c_type == GEMMTUNE_F16 ? 0x1p-24 * (to - from) : 0);
        const double bound = summing * (fabs(alpha) * e->size + fabs(beta) * sqrt(before_squares)) + storing;
        if (bound > 0 && fabsl(got - want) * nearest.bound >= nearest.error * bound) nearest = (struct accuracy){fabsl(got - want), bound};
        if (isfinite(bound) && fabsl(got - want) <= bound) continue;
        snprintf(message, sizeof message, "row %lld, columns %lld to %lld of matrix %lld: got %.9Lg, expected %.9Lg within %.2g",
                 (long long)i, (long long)from, (long long)to - 1, (long long)member, got, want, bound);
        return message;
    }
    for (int64_t j = from; j < to; j++)
        memset(problem.c.data + (member * problem.c.stride + first + j * g->ldc) * gt_size(g->c_type), 0xff, rows * gt_size(g->c_type));
    return NULL;
}

static const char *inspect(double alpha, double beta) {
    const struct matrix *c = &problem.c;
    const char *wrong;
    for (int64_t member = 0; member < problem.batch; member++)
        for (int64_t group = 0; group < groups; group++)
            for (int64_t row = 0; row < c->rows; row += 64)
                if ((wrong = compare(member, group, row, least(64, c->rows - row), alpha, beta))) return wrong;
    const unsigned char *all = (const unsigned char *)c->data - c->guard;
    if (all[0] != 0xff || memcmp(all, all + 1, c->bytes + 2 * c->guard - 1)) return "it wrote outside C";
    if (checksum(&problem.a) != problem.a.checksum || checksum(&problem.b) != problem.b.checksum) return "it changed A or B";
    return NULL;
}

const char *examine(struct rival *r, double alpha, double beta) {
    if (!expected && !expect()) _Exit(EXIT_NO_MEMORY);
    fill(&problem.c, beta != 0);
    run(r, alpha, beta, 1);
    nearest = (struct accuracy){0};
    const char *wrong = inspect(alpha, beta);
    if (beta != 0) fill(&problem.c, 1);
    return wrong;
}

const char *check(struct rival *r) {
    const struct gt_call *g = &problem.call;
    /* An entry serves every alpha, and every beta of its class. A deep sum is scaled to fit in 16 bits. */
    const double alpha = (float)(g->c_type == GEMMTUNE_F16 && g->k > 4096 ? -1.25 * 4096 / g->k : -1.25);
    return examine(r, alpha, g->beta == 0 || g->beta == 1 ? g->beta : 0.75);
}
