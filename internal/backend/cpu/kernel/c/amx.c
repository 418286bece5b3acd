/*
 * The amx family's micro-kernel: up to 32 rows by 32 columns, in four tile registers, repeated along a strip.
 * x is packed as in pairs.h, and y lies along k. The generator gives NAME, FETCH_X and FETCH_Y.
 */
#include <immintrin.h>

#include "amx.h"
#include "strip.h"
#include "vector.h"

/* A tile register holds SIDE by SIDE sums, or pairs of bf16. */
enum { SIDE = 16, ROW_BYTES = 64 };

/* The part of C that one register of sums stands for. It may be smaller than the register. */
struct quarter {
    char *c;
    int64_t rows, cols;
};

GT_INLINE struct quarter quarter_of(const struct gt_strip *s, int down, int across) {
    return (struct quarter){
        s->c + down * ROW_BYTES + across * SIDE * s->c_ld, min64(SIDE, s->rows - down * SIDE), min64(SIDE, s->cols - across * SIDE),
    };
}

GT_INLINE __mmask16 first_lanes(int64_t count) { return (1u << count) - 1; }

/* Whether the sums can go to C as they are. */
GT_INLINE int is_direct(const struct gt_strip *s, struct quarter q) {
    return q.rows == SIDE && q.cols == SIDE && s->alpha == 1 && (s->beta == 0 || s->beta == 1);
}

static void update_c(const struct gt_strip *s, struct quarter q, const __m512 *sums) {
    const __mmask16 rows = first_lanes(q.rows);
    const __m512 alpha = _mm512_set1_ps(s->alpha), beta = _mm512_set1_ps(s->beta);
    for (int64_t j = 0; j < q.cols; j++, q.c += s->c_ld) {
        __m512 v = _mm512_maskz_mul_ps(rows, sums[j], alpha);
        if (s->beta != 0) v = _mm512_fmadd_ps(_mm512_maskz_loadu_ps(rows, q.c), beta, v);
        _mm512_mask_storeu_ps(q.c, rows, v);
    }
}

/* Copies an edge of y, with zeros around it, since a tile load would read past the matrix. */
static void pad_y(__m512 *to, const char *y, int64_t ld, int64_t cols, int64_t depth) {
    for (int64_t j = 0; j < SIDE; j++) to[j] = j < cols ? _mm512_maskz_loadu_ps(first_lanes(depth), y + j * ld) : _mm512_setzero_ps();
}

GT_INLINE void prefetch_rows(const char *from, int64_t ld) {
    UNROLLED for (int i = 0; i < SIDE; i++) __builtin_prefetch(from + i * ld);
}

/* Registers 0 to 3 hold the sums, 4 and 5 the two halves of y, and 6 and 7 those of x. */
#define START_SUMS(t, down, across)                                                                                     \
    do {                                                                                                                \
        const struct quarter q = quarter_of(s, down, across);                                                           \
        if (is_direct(s, q) && s->beta == 1) TILE_LOAD(t, q.c, s->c_ld);                                                \
        else TILE_ZERO(t);                                                                                              \
    } while (0)

#define STORE_SUMS(t, down, across)                                                                                     \
    do {                                                                                                                \
        const struct quarter q = quarter_of(s, down, across);                                                           \
        if (is_direct(s, q)) {                                                                                          \
            TILE_STORE(t, q.c, s->c_ld);                                                                                \
        } else {                                                                                                        \
            TILE_STORE(t, staged, ROW_BYTES);                                                                           \
            update_c(s, q, staged);                                                                                     \
        }                                                                                                               \
    } while (0)

#define LOAD_Y(t, across)                                                                                               \
    do {                                                                                                                \
        const char *from = y + across * SIDE * s->y_ld;                                                                 \
        const int64_t cols = s->cols - across * SIDE;                                                                   \
        if (FETCH_Y) prefetch_rows(from + s->y_ahead, s->y_ld);                                                         \
        if (__builtin_expect(cols >= SIDE && left >= SIDE, 1)) {                                                        \
            TILE_LOAD(t, from, s->y_ld);                                                                                \
        } else {                                                                                                        \
            pad_y(staged, from, s->y_ld, cols, min64(left, SIDE));                                                      \
            TILE_LOAD(t, staged, ROW_BYTES);                                                                            \
        }                                                                                                               \
    } while (0)

#define LOAD_X(t, down)                                                                                                 \
    do {                                                                                                                \
        if (FETCH_X) prefetch_rows(x + down * ROW_BYTES + SIDE * s->x_ahead, s->x_ld);                                  \
        TILE_LOAD(t, x + down * ROW_BYTES, s->x_ld);                                                                    \
    } while (0)

/* tall and wide say that the tile has a second half of rows, and of columns. */
GT_INLINE void amx_tile(const struct gt_strip *s, __m512 *staged, const int tall, const int wide) {
    START_SUMS(0, 0, 0);
    if (tall) START_SUMS(1, 1, 0);
    if (wide) START_SUMS(2, 0, 1);
    if (tall && wide) START_SUMS(3, 1, 1);
    const char *x = s->x, *y = s->y;
    ROLLED for (int64_t left = s->depth; left > 0; left -= SIDE, x += SIDE * s->x_ld, y += ROW_BYTES) {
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
    }
    STORE_SUMS(0, 0, 0);
    if (tall) STORE_SUMS(1, 1, 0);
    if (wide) STORE_SUMS(2, 0, 1);
    if (tall && wide) STORE_SUMS(3, 1, 1);
}

void NAME(const struct gt_strip *strip) {
    /* A copy, which no store to C can alias. */
    struct gt_strip s = *strip;
    __m512 staged[SIDE];
    for (; s.count > 0; s.count--) {
        if (s.rows > SIDE && s.cols > SIDE) amx_tile(&s, staged, 1, 1);
        else if (s.rows > SIDE) amx_tile(&s, staged, 1, 0);
        else if (s.cols > SIDE) amx_tile(&s, staged, 0, 1);
        else amx_tile(&s, staged, 0, 0);
        s.x += s.x_step, s.y += s.y_step, s.c += s.c_step;
    }
}
