/*
 * The outer-product tile: each step of k adds vectors of x times single values of y.
 *
 * Where the rows do not fill the last vector, it is moved back to end on the last row. Its first lanes then repeat
 * work, and nothing outside the matrix is touched. Fewer rows than one vector must come packed.
 *
 * On x86 only baked kernels use this file; other tiles come from outer_x86.S.
 * The generator gives ROWS (in vectors) and COLS, which bound the tile, and X_NARROW, Y_ALONG_K, COPY, FETCH_X, FETCH_Y.
 * FETCH_X_END says that a step of x may end in one cache line more than its length needs, which no other tile fetches.
 */
#include "strip.h"
#include "vector.h"

/* x86 reaches three lines from one pointer and one distance. */
#define GROUPS ((COLS + 2) / 3)

struct cursor {
    const char *x, *y[GROUPS];
    char *copy;
    int64_t y_ld;
};

GT_INLINE void prefetch_x(const int vectors, const char *x) {
    UNROLLED for (int byte = 0; byte < vectors * LANES * element_size(X_NARROW); byte += 64) __builtin_prefetch(x + byte);
    if (FETCH_X_END) __builtin_prefetch(x + vectors * LANES * element_size(X_NARROW) - 1);
}

/* The u-th step from the cursor. */
GT_INLINE void outer_step(const int vectors, const int cols, vec acc[ROWS][COLS], struct cursor *c, const struct gt_strip *s,
                          int64_t last, const int u) {
    vec x[ROWS], y[COLS];
#define OFFSET(i) ((i) == vectors - 1 && (i) > 0 ? last : (i) * LANES)
#define LOAD_X(i)                                                        \
    x[i] = load(at(c->x, OFFSET(i), X_NARROW), X_NARROW);                \
    if (COPY) store((real *)c->copy + OFFSET(i), x[i])
#define Y(j) *(Y_ALONG_K ? (const real *)(c->y[(j) / 3] + (j) % 3 * c->y_ld) + u : (const real *)c->y[0] + (j))
#define LOAD_Y(j) y[j] = splat(Y(j))
    if (FETCH_X) prefetch_x(vectors, c->x + s->x_ahead);
    if (FETCH_Y && !Y_ALONG_K) __builtin_prefetch(c->y[0] + s->y_ahead);
    /* The shorter side stays in registers while the longer one passes through. */
    if (vectors <= cols) {
        UNROLLED for (int i = 0; i < vectors; i++) { LOAD_X(i); }
        UNROLLED for (int j = 0; j < cols; j++) {
            LOAD_Y(j);
            UNROLLED for (int i = 0; i < vectors; i++)
                if (vectors == 1) ADD_BROADCAST(acc[i][j], x[i], Y(j));
                else ADD_PRODUCT(acc[i][j], x[i], y[j]);
        }
    } else {
        UNROLLED for (int j = 0; j < cols; j++) LOAD_Y(j);
        UNROLLED for (int i = 0; i < vectors; i++) {
            LOAD_X(i);
            UNROLLED for (int j = 0; j < cols; j++) ADD_PRODUCT(acc[i][j], x[i], y[j]);
        }
    }
    c->x += s->x_ld;
    if (!Y_ALONG_K) c->y[0] += s->y_ld;
    if (COPY) c->copy += s->copy_ld;
#ifndef BAKED
    OPAQUE(c->x);
    if (Y_ALONG_K) OPAQUE(c->y_ld);
    else OPAQUE(c->y[0]);
    if (COPY) OPAQUE(c->copy);
#endif
}

GT_INLINE void advance_y(const int cols, struct cursor *c, const int steps) {
    UNROLLED for (int g = 0; Y_ALONG_K && 3 * g < cols; g++) {
        c->y[g] += steps * sizeof(real);
#ifndef BAKED
        OPAQUE(c->y[g]);
#endif
    }
}

GT_INLINE void outer_store(const int vectors, const int cols, vec acc[ROWS][COLS], const struct gt_strip *s, char *c, int64_t last) {
    const real alpha = s->alpha, beta = s->beta;
    if (vectors == 1 && s->rows < LANES) {
        vec sums[COLS];
        UNROLLED for (int j = 0; j < cols; j++) sums[j] = acc[0][j] * alpha;
        ROLLED for (int j = 0; j < cols; j++, c += s->c_ld)
            for (int i = 0; i < s->rows; i++) ((real *)c)[i] = beta == 0 ? sums[j][i] : sums[j][i] + beta * ((real *)c)[i];
    } else if (beta == 0) {
        UNROLLED for (int j = 0; j < cols; j++, c += s->c_ld)
            UNROLLED for (int i = 0; i < vectors; i++) store((real *)c + OFFSET(i), acc[i][j] * alpha);
    } else {
        /* A column is read whole before it is written, since its last two vectors may overlap. */
        UNROLLED for (int j = 0; j < cols; j++, c += s->c_ld) {
            UNROLLED for (int i = 0; i < vectors; i++) acc[i][j] = acc[i][j] * alpha + load((real *)c + OFFSET(i), 0) * beta;
            UNROLLED for (int i = 0; i < vectors; i++) store((real *)c + OFFSET(i), acc[i][j]);
        }
    }
}

GT_INLINE void outer_tile(const int vectors, const int cols, const struct gt_strip *s) {
    const int64_t last = s->rows - LANES;
    struct cursor c = {.x = s->x, .copy = s->copy, .y_ld = s->y_ld};
    vec acc[ROWS][COLS];
    UNROLLED for (int g = 0; 3 * g < cols; g++) c.y[g] = s->y + 3 * g * s->y_ld;
    UNROLLED for (int j = 0; j < cols; j++)
        UNROLLED for (int i = 0; i < vectors; i++) acc[i][j] = (vec){0};
#ifndef BAKED
    const char *column = s->c;
    UNROLLED for (int j = 0; j < cols; j++, column += s->c_ld) {
        OPAQUE(column);
        UNROLLED for (int byte = 0; byte < vectors * VECTOR_BYTES; byte += 64) __builtin_prefetch(column + byte, 1);
        __builtin_prefetch(column + vectors * VECTOR_BYTES - 1, 1);
    }
#endif
    ROLLED for (int64_t left = s->depth / 4; left > 0; left--) {
        UNROLLED for (int j = 0; FETCH_Y && Y_ALONG_K && j < cols; j++) {
            const char *ahead = c.y[j / 3] + s->y_ahead;
            OPAQUE(ahead);
            __builtin_prefetch(ahead + j % 3 * c.y_ld);
        }
        UNROLLED for (int u = 0; u < 4; u++) outer_step(vectors, cols, acc, &c, s, last, u);
        advance_y(cols, &c, 4);
    }
    ROLLED for (int64_t left = s->depth % 4; left > 0; left--) {
        outer_step(vectors, cols, acc, &c, s, last, 0);
        advance_y(cols, &c, 1);
    }
    outer_store(vectors, cols, acc, s, s->c, last);
}
