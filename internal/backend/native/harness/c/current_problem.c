#include "current_problem.h"

#include <stdio.h>

#include "command.h"

struct problem problem;

static const char *const operand_names[] = {
    [A] = "a", [B] = "b", [C] = "c", [D] = "d", [BIAS] = "bias", [SCALE_A] = "scale_a", [SCALE_B] = "scale_b", NULL,
};
static const char *const operations[] = {[PLAIN] = "N", [TRANSPOSED] = "T", [CONJUGATED] = "C", NULL};
static const char *const shapes[] = {[GENERAL] = "general", [SYMMETRIC] = "symmetric", [HERMITIAN] = "hermitian", [TRIANGULAR] = "triangular", NULL};
const char *const kernel_kinds[] = {[REFERENCE] = "reference", [LIBRARY] = "library", [BASELINE] = "baseline", [PLAN] = "plan", NULL};
const char *const distributions[] = {
    [POISON] = "poison", [UNIFORM] = "uniform", [GAUSSIAN] = "gaussian", [LINEAR] = "linear", [IDENTITY] = "identity",
    [RAND_INT] = "rand_int", [TRIG_FLOAT] = "trig_float", NULL,
};

/* The name OWNER.NAME, until the next call. */
static const char *dotted(const char *owner, const char *name) {
    static char text[64];
    snprintf(text, sizeof text, "%s.%s", owner, name);
    return text;
}

static void read_operand(int which, int type) {
    const char *name = operand_names[which];
    struct matrix *x = &problem.operands[which];
    *x = (struct matrix){.type = gt_types[type].real, .parts = 1 + gt_types[type].is_complex};
    x->part_bytes = gt_types[x->type].bytes;
    x->rows = integer(dotted(name, "rows"));
    if (!x->rows) return;
    x->cols = integer(dotted(name, "cols"));
    x->ld = integer(dotted(name, "ld"));
    x->stride = integer(dotted(name, "stride"));
    x->batch = x->stride ? problem.job.batch : 1;
    x->offset = integer(dotted(name, "offset"));
    x->shape = choice(field(dotted(name, "shape")), shapes);
    x->upper = integer("upper");
    x->unit_diagonal = integer("unit_diagonal");
    x->distribution = choice(field(dotted(name, "distribution")), distributions);
    x->seed = integer("seed") + (1 + which) * GOLDEN_RATIO;
    double *p = x->parameters;
    sscanf(field(dotted(name, "parameters")), "%lf,%lf,%lf", p, p + 1, p + 2);
    x->off_diagonal = number(dotted(name, "off_diagonal"));
}

/* The value that a routine gets, so that the check uses the same. */
static struct scalar read_scalar(const char *name) {
    struct scalar s = {0};
    sscanf(field(name), "(%lf%lf", &s.real, &s.imaginary);
    if (gt_types[gt_types[problem.job.a_type].accumulator].real != GT_F32) return s;
    return (struct scalar){(float)s.real, (float)s.imaginary};
}

static void read_job(int (*can_check)(int part_type)) {
    struct gt_job *j = &problem.job;
#define READ_FIELD(type, name) j->name = integer(#name);
    GT_JOB_FIELDS(READ_FIELD)
    const int types[] = {j->a_type, j->b_type, j->c_type, j->compute_type};
    for (int i = 0; i < 4; i++)
        if (!gt_is_type(types[i]) || !can_check(gt_types[types[i]].real)) refuse("the worker has no code for one of the types");
    if (!gt_is_epilogue(j->epilogue)) refuse("the worker has no code for the epilogue");
    if (j->math_mode < 0) refuse("the worker has no code for the math mode");
}

void read_problem(int (*can_check)(int part_type)) {
    static const char *const factors[2][2] = {{"left1", "right1"}, {"left2", "right2"}};
    const struct gt_job *j = &problem.job;
    read_job(can_check);
    const int types[OPERANDS] = {
        [A] = j->a_type, [B] = j->b_type, [C] = j->c_type, [D] = j->c_type, [BIAS] = j->c_type, [SCALE_A] = GT_F32, [SCALE_B] = GT_F32,
    };
    for (int which = A; which < OPERANDS; which++) read_operand(which, types[which]);
    problem.timed = (struct scalars){read_scalar("timed.alpha"), read_scalar("timed.beta")};
    problem.checked = (struct scalars){read_scalar("checked.alpha"), read_scalar("checked.beta")};
    problem.product_count = integer("products");
    for (int p = 0; p < problem.product_count; p++)
        for (int side = 0; side < 2; side++) {
            problem.products[p][side].operand = choice(field(dotted(factors[p][side], "operand")), operand_names);
            problem.products[p][side].operation = choice(field(dotted(factors[p][side], "operation")), operations);
        }
    problem.result = choice(field("result"), operand_names);
    problem.is_gemm = !*word("routine");
    problem.solves = integer("solves");
    problem.drifts = integer("drifts");
    problem.random = integer("random");
}

struct bound read_bound(void) { return (struct bound){number("summing"), number("storing"), number("floor"), number("largest")}; }

struct factor product_factor(int product, int side) {
    return (struct factor){problem.operands[problem.products[product][side].operand], problem.products[product][side].operation};
}

struct scalar product_scale(int product) {
    struct scalar alpha = problem.checked.alpha;
    if (product && problem.operands[C].shape == HERMITIAN) alpha.imaginary *= -1;
    return problem.solves ? (struct scalar){1, 0} : alpha;
}

struct factor addend(void) { return (struct factor){problem.operands[problem.solves ? B : C], PLAIN}; }

struct scalar addend_scale(void) {
    const struct scalar alpha = problem.checked.alpha;
    return problem.solves ? (struct scalar){-alpha.real, -alpha.imaginary} : problem.checked.beta;
}

void reject_elements(int64_t member, int64_t row, int64_t first_col, int64_t last_col, double error, double bound, double size) {
    const struct matrix *result = &problem.operands[problem.result];
    char columns[64];
    snprintf(columns, sizeof columns, first_col == last_col ? "%ld" : "%ld to %ld", (long)first_col, (long)last_col);
    reject("%s (%ld, %s) of member %ld is off by %.3g, and the bound is %.3g%s", problem.solves ? "the residual at" : "element",
           (long)row / result->parts, columns, (long)member, error, bound, size >= read_bound().largest ? "; the data may overflow the type" : "");
}
