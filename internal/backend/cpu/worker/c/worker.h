/* What the parts of the worker share. */
#ifndef WORKER_H
#define WORKER_H

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "element.h"
#include "loop.h"

/* The exit status that the parent reads as a lack of memory, not as a crash. */
#define EXIT_NO_MEMORY 12

enum initialization { HPL, RAND_INT, TRIG_FLOAT };

/* Where matrices lie: as malloc gives them, or with an unmapped page right after or right before. */
enum placement { LIKE_MALLOC, FENCE_AFTER, FENCE_BEFORE };

struct matrix {
    int type, seed;
    int64_t rows, cols, ld, stride;
    char *data;
    size_t bytes, guard;
    uint64_t checksum;
};

struct problem {
    /* The first product of the batch. */
    struct gt_call call;
    int64_t batch;
    int initialization, placement;
    struct matrix a, b, c;
};

/* One way to compute the problem. Of its entry points, the first that it has for the type is called. */
struct rival {
    gt_cblas_sgemm *sgemm;
    gt_cblas_dgemm *dgemm;
    gt_fortran_gemm *fortran[2];
    __typeof__(gemmtune_gemm) *general;
    const struct gt_plan *plan;
    int has_run;
};

extern struct problem problem;

/* data.c */
int make_operands(void);
uint64_t mix(uint64_t x);
double initial_value(const struct matrix *x, int64_t offset);
void fill(struct matrix *x, int with_values);
uint64_t checksum(const struct matrix *x);

/* check.c: NULL, or what is wrong. */
const char *check(struct rival *r);
/* The same with given scalars. It leaves in nearest the element that came nearest to its bound. */
const char *examine(struct rival *r, double alpha, double beta);
extern struct accuracy { double error, bound; } nearest;

/* timing.c */
void run(const struct rival *r, double alpha, double beta, int64_t times);
double time_hot(struct rival *r, double length);
double time_cold(struct rival *r);
double time_peak(double (*kernel)(int64_t), int threads);

#endif
