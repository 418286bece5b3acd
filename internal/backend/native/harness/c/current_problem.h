/* The problem that the worker has, as harness.Problem describes it. */
#pragma once

#include "matrix.h"
#include "problem.h"

enum { A, B, C, D, BIAS, SCALE_A, SCALE_B, OPERANDS };

/* The first word of a command's field kernel. A baseline is an earlier library, which the gate times beside the built one. */
enum kernel_kind { REFERENCE, LIBRARY, BASELINE, PLAN };
extern const char *const kernel_kinds[], *const distributions[];

struct scalars {
    struct scalar alpha, beta;
};

extern struct problem {
    /* For another routine than GEMM, m, n and k are the size of the result and the length of its sums. */
    struct gt_job job;
    struct matrix operands[OPERANDS];
    struct scalars timed, checked;
    /* The result is the sum of these products of two operands, and of an addend. */
    struct { int operand, operation; } products[2][2];
    int product_count, result;
    int is_gemm, solves, drifts, random;
} problem;

/* Reads the command's fields. can_check says which types the worker has code for; the others are refused. */
void read_problem(int (*can_check)(int part_type));

struct bound read_bound(void);

/* A solve is multiplied back: its one product, less alpha times the right-hand side as the addend, must be zero. */
struct factor product_factor(int product, int side);
struct scalar product_scale(int product);
struct factor addend(void);
struct scalar addend_scale(void);

/* Ends the command. row counts parts, and size is that of the element's terms. */
_Noreturn void reject_elements(int64_t member, int64_t row, int64_t first_col, int64_t last_col, double error, double bound, double size);
