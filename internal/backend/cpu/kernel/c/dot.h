/*
 * The dot-product tile: both operands run along k, and each element of C has a vector of partial sums.
 * It needs no packing where one operand is a few lines, as in decoding. The depth must be at least one vector.
 *
 * The generator gives ROWS, COLS, X_NARROW, FETCH_X and FETCH_Y.
 */
#include "strip.h"
#include "vector.h"

#define X_GROUPS ((ROWS + 2) / 3)
#define Y_GROUPS ((COLS + 2) / 3)

/* keep clears lanes of both operands, since zero times an infinity would not be zero. */
GT_INLINE void dot_step(vec acc[ROWS][COLS], const char **xs, const char **ys, struct gt_strip *s, const int64_t p,
                        const ivec *keep) {
    vec x[ROWS], y[COLS];
#define LOAD(v, lines, i, ld, narrow)                              \
    v[i] = load(at(lines[(i) / 3] + (i) % 3 * (ld), p, narrow), narrow); \
    if (keep) v[i] = (vec)((ivec)v[i] & *keep)
    if (ROWS <= COLS) {
        UNROLLED for (int i = 0; i < ROWS; i++) { LOAD(x, xs, i, s->x_ld, X_NARROW); }
        UNROLLED for (int j = 0; j < COLS; j++) {
            LOAD(y, ys, j, s->y_ld, 0);
            UNROLLED for (int i = 0; i < ROWS; i++) ADD_PRODUCT(acc[i][j], x[i], y[j]);
        }
    } else {
        UNROLLED for (int j = 0; j < COLS; j++) { LOAD(y, ys, j, s->y_ld, 0); }
        UNROLLED for (int i = 0; i < ROWS; i++) {
            LOAD(x, xs, i, s->x_ld, X_NARROW);
            UNROLLED for (int j = 0; j < COLS; j++) ADD_PRODUCT(acc[i][j], x[i], y[j]);
        }
    }
    OPAQUE(s->x_ld);
    OPAQUE(s->y_ld);
}

GT_INLINE void dot_advance(const char **lines, const int groups, const int64_t bytes) {
    UNROLLED for (int g = 0; g < groups; g++) {
        lines[g] += bytes;
        OPAQUE(lines[g]);
    }
}

GT_INLINE void dot_prefetch(const char **lines, const int count, int64_t ld, int64_t ahead, const int64_t bytes) {
    UNROLLED for (int i = 0; i < count; i++) {
        const char *line = lines[i / 3] + ahead;
        OPAQUE(line);
        UNROLLED for (int byte = 0; byte < bytes; byte += 64) __builtin_prefetch(line + i % 3 * ld + byte);
    }
}

GT_INLINE real sum_lanes(vec v) {
    typedef real part __attribute__((vector_size(16)));
    union {
        vec whole;
        part parts[VECTOR_BYTES / 16];
    } split = {v};
    part sum = split.parts[0];
    UNROLLED for (int i = 1; i < VECTOR_BYTES / 16; i++) sum += split.parts[i];
#if TYPE == 1
    return sum[0] + sum[1];
#else
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
#endif
}

GT_INLINE void dot_tile(struct gt_strip *s) {
    const char *xs[X_GROUPS], *ys[Y_GROUPS];
    vec acc[ROWS][COLS];
    UNROLLED for (int g = 0; g < X_GROUPS; g++) xs[g] = s->x + 3 * g * s->x_ld;
    UNROLLED for (int g = 0; g < Y_GROUPS; g++) ys[g] = s->y + 3 * g * s->y_ld;
    UNROLLED for (int i = 0; i < ROWS; i++)
        UNROLLED for (int j = 0; j < COLS; j++) acc[i][j] = (vec){0};
    int64_t left = s->depth;
    ROLLED for (; left >= 2 * LANES; left -= 2 * LANES) {
        if (FETCH_X) dot_prefetch(xs, ROWS, s->x_ld, s->x_ahead, 2 * LANES * width(X_NARROW));
        if (FETCH_Y) dot_prefetch(ys, COLS, s->y_ld, s->y_ahead, 2 * VECTOR_BYTES);
        dot_step(acc, xs, ys, s, 0, NULL);
        dot_step(acc, xs, ys, s, LANES, NULL);
        dot_advance(xs, X_GROUPS, 2 * LANES * width(X_NARROW));
        dot_advance(ys, Y_GROUPS, 2 * VECTOR_BYTES);
    }
    /* What is left is read as the vector that ends with it, less the lanes that are summed already. */
    ROLLED for (int64_t fresh; (fresh = least(left, LANES)) > 0; left -= fresh) {
        ivec lane;
        UNROLLED for (int i = 0; i < LANES; i++) lane[i] = i;
        const ivec keep = lane >= (lane_int)(LANES - fresh);
        dot_advance(xs, X_GROUPS, fresh * width(X_NARROW));
        dot_advance(ys, Y_GROUPS, fresh * width(0));
        dot_step(acc, xs, ys, s, -LANES, &keep);
    }
    real sums[COLS][ROWS];
    UNROLLED for (int j = 0; j < COLS; j++)
        UNROLLED for (int i = 0; i < ROWS; i++) sums[j][i] = sum_lanes(acc[i][j]);
    const real alpha = s->alpha, beta = s->beta;
    ROLLED for (int j = 0; j < COLS; j++) {
        real *c = (real *)(s->c + j * s->c_ld);
        UNROLLED for (int i = 0; i < ROWS; i++) c[i] = beta == 0 ? alpha * sums[j][i] : alpha * sums[j][i] + beta * c[i];
    }
}
