/*
 * A whole product with its sizes as constants, for problems so small that a driver would take longer than the sums.
 * The generator gives NAME, M, N, K, LDA, LDB, LDC, TRANS_A and BETA (its class), besides what outer.h needs.
 */
#define BAKED
#include "outer.h"

#define TILE_ROWS (ROWS * LANES)
/* The last tile takes the remaining rows. If they are less than a vector, it borrows one from the tile before. */
#define REST (M % TILE_ROWS)
#define BORROW (M > TILE_ROWS && REST > 0 && REST < LANES && ROWS > 1 ? LANES : 0)
#define PACKED (TRANS_A || (REST > 0 && REST < LANES && !BORROW))
#define PACKED_LD ((M + LANES - 1) / LANES * LANES)
#define PACKED_BYTES (PACKED_LD * K * sizeof(real))
/* The caller's whole stack may be 16 KiB. */
#define FITS_STACK (PACKED_BYTES <= 2048)

#if TRANS_A && (VECTOR_BYTES <= 32 || __AVX512F__)
#define SHUFFLED
#include "pack.h"
#endif

GT_INLINE void pack(real *packed, const real *a) {
    if (M % LANES)
        for (int p = 0; p < K; p++) store(packed + (p + 1) * PACKED_LD - LANES, (vec){0});
#ifdef SHUFFLED
    transpose(packed, PACKED_LD, (const char *)a, LDA, M, K, 0, 0);
#else
    for (int64_t p = 0; p < K; p++)
        for (int64_t i = 0; i < M; i++) packed[p * PACKED_LD + i] = a[TRANS_A ? p + i * LDA : i + p * LDA];
#endif
}

/* All the columns, for `rows` rows from the first. */
GT_INLINE void baked_rows(struct gt_strip s, int64_t first, const int rows) {
    const int vectors = (rows + LANES - 1) / LANES;
    s.x += first * sizeof(real), s.c += first * sizeof(real), s.rows = rows;
    ROLLED for (int j = 0; j < N / COLS; j++) {
        /* Otherwise the compiler hoists all of x out of this loop, and onto the stack. */
        OPAQUE(s.x);
        outer_tile(vectors, COLS, &s);
        s.y += COLS * (Y_ALONG_K ? s.y_ld : (int64_t)sizeof(real)), s.c += COLS * s.c_ld;
    }
    if (N % COLS) outer_tile(vectors, N % COLS, &s);
}

int NAME(const struct gt_plan *plan, const struct gt_call *g, const struct gt_services *services) {
    _Alignas(64) real on_stack[PACKED && FITS_STACK ? PACKED_LD * K : 1];
    real *packed = PACKED && !FITS_STACK ? services->workspace(PACKED_BYTES) : on_stack;
    (void)plan;
    if (!packed) return 0;
    if (PACKED) pack(packed, g->a);
    const struct gt_strip s = {
        .x = PACKED ? (const char *)packed : g->a, .y = g->b, .c = g->c, .depth = K,
        .x_ld = (PACKED ? PACKED_LD : LDA) * sizeof(real), .y_ld = LDB * sizeof(real), .c_ld = LDC * sizeof(real),
        .alpha = g->alpha, .beta = BETA == GT_BETA_ZERO ? 0 : BETA == GT_BETA_ONE ? 1 : g->beta,
    };
    const int whole = M / TILE_ROWS - (BORROW > 0);
    ROLLED for (int i = 0; i < whole; i++) baked_rows(s, i * TILE_ROWS, TILE_ROWS);
    if (BORROW) baked_rows(s, whole * TILE_ROWS, TILE_ROWS - BORROW);
    if (REST) baked_rows(s, M - REST - BORROW, REST + BORROW);
    return 1;
}
