/* An operand, its initial values, and its elements as a check sees them. The host and the GPU both compile this file. */
#pragma once

/* Any shape but the first is square, and has one triangle that counts. */
enum shape { GENERAL, SYMMETRIC, HERMITIAN, TRIANGULAR };
enum operation { PLAIN, TRANSPOSED, CONJUGATED };
/* POISON sets every bit, which is NaN in every floating type. Padding is poison too, so a stray read shows in the result. */
enum distribution { POISON, UNIFORM, GAUSSIAN, LINEAR, IDENTITY, RAND_INT, TRIG_FLOAT };

/* A batch of matrices. One that the routine lacks has no rows. */
struct matrix {
    char *data;
    long long rows, cols, ld, stride, batch, offset;
    /* An element has one part, or two if it is complex. type is a part's gt_type. */
    int type, parts, part_bytes;
    int shape, upper, unit_diagonal, distribution;
    unsigned long long seed;
    double parameters[3];
    /* Where not 0, this scales all but the diagonal, which then dominates: a random triangle has no usable inverse. */
    double off_diagonal;
};

struct factor {
    struct matrix x;
    int operation;
};

struct scalar {
    double real, imaginary;
};

/* The columns of harness.Bound. */
struct bound {
    double summing, storing, floor, largest;
};

#ifdef __cplusplus
INLINE double stored_part(const matrix *x, long long at);
#else
#include <math.h>

#include "element.h"
#define INLINE GT_INLINE
INLINE double stored_part(const struct matrix *x, long long at) { return gt_get(x->type, x->data, at); }
#endif

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull

INLINE unsigned long long scramble(unsigned long long x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return x ^ x >> 31;
}

INLINE double fraction(unsigned long long bits) { return (long long)(bits >> 11) * 0x1p-53; }

/* Where an element's first part lies, in parts. */
INLINE long long part_index(const struct matrix *x, long long member, long long i, long long j) {
    return (member * x->stride + j * x->ld + i) * x->parts;
}

INLINE long long span_bytes(const struct matrix *x) { return x->rows ? part_index(x, x->batch - 1, x->rows, x->cols - 1) * x->part_bytes : 0; }

INLINE int is_stored(const struct matrix *x, long long i, long long j) { return x->shape == GENERAL || (x->upper ? i <= j : i >= j); }

INLINE double draw(const struct matrix *x, long long member, long long i, long long j, int part) {
    const double *p = x->parameters;
    const unsigned long long column = scramble(scramble(x->seed + 3 * member * GOLDEN_RATIO) + j);
    const unsigned long long bits = scramble(column + (2 * i + part) * GOLDEN_RATIO);
    switch (x->distribution) {
    case UNIFORM: return p[0] + (p[1] - p[0]) * fraction(bits);
    case GAUSSIAN: return p[0] + p[1] * sqrt(-2 * log(1 - fraction(bits))) * cos(2 * 3.14159265358979323846 * fraction(scramble(bits)));
    case LINEAR: return part ? 0 : p[0] + i * p[1] + j * p[2];
    case RAND_INT: return (bits & 1 ? 1.0 : -1.0) * (1 + (int)(10 * fraction(bits)));
    case TRIG_FLOAT: return sin((double)((part_index(x, member, i, j) + part + x->seed % 1000) % 100000));
    }
    return !part && i == j;
}

/* A value follows from the seed and its place, so every library gets the same, and a result can be restored. */
INLINE double initial_value(const struct matrix *x, long long member, long long i, long long j, int part) {
    const double value = x->shape == HERMITIAN && i == j && part ? 0 : draw(x, member, i, j, part);
    if (x->off_diagonal == 0) return value;
    if (i != j || part) return value * x->off_diagonal;
    return fabs(value) >= 1 ? value : value < 0 ? value - 1 : value + 1;
}

/* One part of op(X)[row, col], where the triangle that is not stored follows from the shape. */
INLINE double element(const struct factor *f, long long member, long long row, long long col, int part) {
    const struct matrix *x = &f->x;
    const long long i = f->operation == PLAIN ? row : col, j = f->operation == PLAIN ? col : row;
    const int mirrored = !is_stored(x, i, j);
    if (x->shape == TRIANGULAR && (mirrored || (x->unit_diagonal && i == j))) return !mirrored && !part;
    const double value = stored_part(x, (mirrored ? part_index(x, member, j, i) : part_index(x, member, i, j)) + part);
    return part && (f->operation == CONJUGATED) != (mirrored && x->shape == HERMITIAN) ? -value : value;
}

/*
 * A check treats a complex product as a real one of twice the rows and depth. An element of a left factor is then the
 * matrix [[re, -im], [im, re]], and one of a right factor or a result is the column [re, im].
 */
INLINE double left_element(const struct factor *f, long long member, long long row, long long col) {
    const int is_complex = f->x.parts - 1;
    const double value = element(f, member, row >> is_complex, col >> is_complex, (row ^ col) & is_complex);
    return (col & is_complex) > (row & is_complex) ? -value : value;
}

INLINE double right_element(const struct factor *f, long long member, long long row, long long col) {
    const int is_complex = f->x.parts - 1;
    return element(f, member, row >> is_complex, col, row & is_complex);
}
