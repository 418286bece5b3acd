/*
 * The amx family's micro-kernel: up to 32 rows by 32 columns, in four tile registers, repeated along a strip.
 * x is packed as in pairs.h, and y lies along k. The generator gives NAME, FETCH_X and FETCH_Y.
 *
 * The tile instructions leave the core nearly idle, so each step of k also does a share of the other work: it moves the
 * last tile's sums to C, and prefetches.
 */
#include <immintrin.h>

#include "amx.h"
#include "strip.h"
#include "vector.h"

/* A tile register holds SIDE by SIDE sums, or pairs of bf16. */
enum { SIDE = 16, ROW_BYTES = 64, TILE_BYTES = SIDE * ROW_BYTES };

/* In place, the lines of y may straddle cache lines and share cache sets. The first tile of a strip leaves a copy for the rest. */
enum y_role { Y_IN_PLACE, Y_COPYING, Y_COPIED };

GT_INLINE __mmask16 first_lanes(int64_t count) { return count >= SIDE ? 0xffff : (1u << count) - 1; }

/* Lines that are still to be dealt with. */
struct lines {
    char *next;
    int64_t count;
};

/* Moves the next columns of a tile's sums, which have two vectors each, to C. */
GT_INLINE void write_columns(const struct gt_strip *s, const __m512 *sums, struct lines *c, int64_t count, const int tall) {
    const __m512 alpha = _mm512_set1_ps(s->alpha), beta = _mm512_set1_ps(s->beta);
    sums += 2 * (s->cols - c->count);
    ROLLED for (count = min64(count, c->count); count > 0; count--, c->count--, c->next += s->c_ld, sums += 2)
        UNROLLED for (int down = 0; down <= tall; down++) {
            const __mmask16 rows = first_lanes(s->rows - down * SIDE);
            __m512 v = _mm512_maskz_mul_ps(rows, sums[down], alpha);
            if (s->beta != 0) v = _mm512_fmadd_ps(_mm512_maskz_loadu_ps(rows, c->next + down * ROW_BYTES), beta, v);
            _mm512_mask_storeu_ps(c->next + down * ROW_BYTES, rows, v);
        }
}

GT_INLINE void prefetch_columns(const struct gt_strip *s, struct lines *c, int64_t count, const int tall) {
    ROLLED for (count = min64(count, c->count); count > 0; count--, c->count--, c->next += s->c_ld) {
        prefetch_to_l2(c->next);
        if (tall) prefetch_to_l2(c->next + ROW_BYTES);
        prefetch_to_l2(c->next + s->rows * sizeof(real) - 1);
    }
}

GT_INLINE void prefetch_rows(const char *from, int64_t ld) {
    UNROLLED for (int i = 0; i < SIDE; i++) __builtin_prefetch(from + i * ld);
}

/* Copies an edge of y, with zeros around it, since a tile load would read past the matrix. */
static void pad_y(__m512 *to, const char *y, int64_t ld, int64_t cols, int64_t depth) {
    for (int64_t j = 0; j < SIDE; j++) to[j] = j < cols ? _mm512_maskz_loadu_ps(first_lanes(depth), y + j * ld) : _mm512_setzero_ps();
}

/* Registers 0 to 3 hold the sums, 4 and 5 the two halves of y, and 6 and 7 those of x. */
#define LOAD_Y(t, across)                                                                                               \
    do {                                                                                                                \
        const char *from = y + across * SIDE * s->y_ld;                                                                 \
        const int64_t cols = s->cols - across * SIDE;                                                                   \
        if (role == Y_COPIED) {                                                                                         \
            TILE_LOAD(t, s->copy + (2 * step + across) * TILE_BYTES, ROW_BYTES);                                        \
        } else if (__builtin_expect(cols < SIDE || left < SIDE, 0)) {                                                   \
            pad_y(edge, from, s->y_ld, cols, left);                                                                     \
            TILE_LOAD(t, edge, ROW_BYTES);                                                                              \
        } else if (s->y_step || role == Y_COPYING) {                                                                    \
            TILE_STREAM(t, from, s->y_ld);                                                                              \
        } else {                                                                                                        \
            TILE_LOAD(t, from, s->y_ld);                                                                                \
        }                                                                                                               \
    } while (0)

#define LOAD_X(t, down)                                                                                                 \
    do {                                                                                                                \
        if (FETCH_X) prefetch_rows(x + down * ROW_BYTES + SIDE * s->x_ahead, s->x_ld);                                  \
        if (s->x_step) TILE_STREAM(t, x + down * ROW_BYTES, s->x_ld);                                                   \
        else TILE_LOAD(t, x + down * ROW_BYTES, s->x_ld);                                                               \
    } while (0)

/* tall and wide say that the tile has a second half of rows, and of columns. */
GT_INLINE void multiply_step(const struct gt_strip *s, int64_t step, enum y_role role, __m512 *edge, const int tall, const int wide) {
    const char *x = s->x + step * SIDE * s->x_ld, *y = s->y + step * ROW_BYTES;
    const int64_t left = s->depth - step * SIDE;
    LOAD_Y(4, 0);
    LOAD_X(6, 0);
    TILE_MULTIPLY(0, 4, 6);
    if (tall) {
        LOAD_X(7, 1);
        TILE_MULTIPLY(1, 4, 7);
    }
    if (wide) {
        LOAD_Y(5, 1);
        TILE_MULTIPLY(2, 5, 6);
    }
    if (tall && wide) TILE_MULTIPLY(3, 5, 7);
    if (role != Y_COPYING) return;
    TILE_STORE(4, s->copy + 2 * step * TILE_BYTES, ROW_BYTES);
    if (wide) TILE_STORE(5, s->copy + (2 * step + 1) * TILE_BYTES, ROW_BYTES);
}

GT_INLINE void amx_strip(struct gt_strip *s, const int tall, const int wide) {
    __m512 sums[4 * SIDE], edge[SIDE];
    const int64_t steps = ceil_div(s->depth, SIDE), cols_each_step = ceil_div(s->cols, steps);
    const int shares_y = s->y_step == 0;
    enum y_role role = s->copy && shares_y && s->count > 1 ? Y_COPYING : Y_IN_PLACE;
    /* Tiles that share a panel of y also share the prefetching of a later one. */
    const int64_t fetched_each_tile = shares_y && s->y_ahead >= s->cols * s->y_ld ? ceil_div(s->cols, s->count) : s->cols;
    struct lines unwritten = {0};
    for (int64_t fetched = 0; s->count > 0; s->count--, s->x += s->x_step, s->y += s->y_step, s->c += s->c_step) {
        const int64_t end_fetched = min64(s->cols, fetched + fetched_each_tile);
        struct lines unfetched = {s->c, s->cols};
        TILE_ZERO(0);
        if (tall) TILE_ZERO(1);
        if (wide) TILE_ZERO(2);
        if (tall && wide) TILE_ZERO(3);
        ROLLED for (int64_t step = 0; step < steps; step++) {
            multiply_step(s, step, role, edge, tall, wide);
            for (int64_t j = fetched; FETCH_Y && j < end_fetched; j++) prefetch_to_l2(s->y + s->y_ahead + step * ROW_BYTES + j * s->y_ld);
            write_columns(s, sums, &unwritten, cols_each_step, tall);
            prefetch_columns(s, &unfetched, cols_each_step, tall);
        }
        TILE_STORE(0, sums, 2 * ROW_BYTES);
        if (tall) TILE_STORE(1, sums + 1, 2 * ROW_BYTES);
        if (wide) TILE_STORE(2, sums + 2 * SIDE, 2 * ROW_BYTES);
        if (tall && wide) TILE_STORE(3, sums + 2 * SIDE + 1, 2 * ROW_BYTES);
        unwritten = (struct lines){s->c, s->cols};
        if (shares_y) fetched = end_fetched;
        if (role == Y_COPYING) role = Y_COPIED;
    }
    write_columns(s, sums, &unwritten, s->cols, tall);
}

void NAME(const struct gt_strip *strip) {
    /* A copy, which no store to C can alias. */
    struct gt_strip s = *strip;
    if (s.rows > SIDE && s.cols > SIDE) amx_strip(&s, 1, 1);
    else if (s.rows > SIDE) amx_strip(&s, 1, 0);
    else if (s.cols > SIDE) amx_strip(&s, 0, 1);
    else amx_strip(&s, 0, 0);
}
