/*
 * The dot family's micro-kernel: both operands run along k, and each element of C has a vector of partial sums.
 * It needs no packing where one operand is a few lines, as in decoding. The depth must be at least one vector.
 *
 * The generator gives NAME, ROWS, COLS, X_NARROW, FETCH_X and FETCH_Y.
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

#define LANES_2(f, h, l) f(h, l), f(h, (l + 1))
#define LANES_4(f, h, l) LANES_2(f, h, l), LANES_2(f, h, (l + 2))
#define LANES_8(f, h, l) LANES_4(f, h, l), LANES_4(f, h, (l + 4))
#if LANES == 16
#define EACH_LANE(f, h) LANES_8(f, h, 0), LANES_8(f, h, 8)
#elif LANES == 8
#define EACH_LANE(f, h) LANES_8(f, h, 0)
#elif LANES == 4
#define EACH_LANE(f, h) LANES_4(f, h, 0)
#else
#define EACH_LANE(f, h) LANES_2(f, h, 0)
#endif
#define OWN(h, l) (l & h ? LANES + l : l)
#define PARTNER(h, l) (OWN(h, l) ^ h % LANES)

/*
 * Halves the number of vectors: a lane gets the sum of two that are h apart, from the first of a pair or, where its
 * number has the bit h, from the second. After every h, lane l of vector i is the sum of all of vector i * LANES + l.
 */
#define FOLD(v, h)                                                                          \
    UNROLLED for (int i = 0; h < LANES && 2 * i * h < ROWS * COLS; i++) {                   \
        const vec a = v[2 * i], b = v[2 * i + ((2 * i + 1) * h < ROWS * COLS)];             \
        v[i] = SHUFFLE(a, b, EACH_LANE(OWN, h)) + SHUFFLE(a, b, EACH_LANE(PARTNER, h));     \
    }

GT_INLINE void dot_store(vec acc[ROWS][COLS], const struct gt_strip *s) {
    const real alpha = s->alpha, beta = s->beta;
    vec v[ROWS * COLS];
    real sums[ROWS * COLS + LANES];
    UNROLLED for (int i = 0; i < ROWS * COLS; i++) v[i] = acc[i % ROWS][i / ROWS];
    FOLD(v, 1) FOLD(v, 2) FOLD(v, 4) FOLD(v, 8)
    UNROLLED for (int i = 0; i * LANES < ROWS * COLS; i++) store(sums + i * LANES, v[i] * alpha);
    ROLLED for (int j = 0; j < COLS; j++) {
        real *c = (real *)(s->c + j * s->c_ld);
        if (beta == 0) __builtin_memcpy(c, sums + j * ROWS, ROWS * sizeof(real));
        else UNROLLED for (int i = 0; i < ROWS; i++) c[i] = sums[j * ROWS + i] + beta * c[i];
    }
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
        if (FETCH_X) dot_prefetch(xs, ROWS, s->x_ld, s->x_ahead, 2 * LANES * element_size(X_NARROW));
        if (FETCH_Y) dot_prefetch(ys, COLS, s->y_ld, s->y_ahead, 2 * VECTOR_BYTES);
        dot_step(acc, xs, ys, s, 0, NULL);
        dot_step(acc, xs, ys, s, LANES, NULL);
        dot_advance(xs, X_GROUPS, 2 * LANES * element_size(X_NARROW));
        dot_advance(ys, Y_GROUPS, 2 * VECTOR_BYTES);
    }
    /* What is left is read as the vector that ends with it, without the lanes that are summed already. */
    ROLLED for (int64_t fresh; (fresh = min64(left, LANES)) > 0; left -= fresh) {
        ivec lane;
        UNROLLED for (int i = 0; i < LANES; i++) lane[i] = i;
        const ivec keep = lane >= (lane_int)(LANES - fresh);
        dot_advance(xs, X_GROUPS, fresh * element_size(X_NARROW));
        dot_advance(ys, Y_GROUPS, fresh * element_size(0));
        dot_step(acc, xs, ys, s, -LANES, &keep);
    }
    dot_store(acc, s);
}

void NAME(const struct gt_strip *strip) {
    /* A copy, which no store to C can alias. */
    struct gt_strip s = *strip;
    for (; s.count > 0; s.count--) {
        dot_tile(&s);
        s.x += s.x_step, s.y += s.y_step, s.c += s.c_step;
    }
}
