/*
 * A whole product with its sizes as constants, for problems so small that a driver would take longer than the sums.
 * The generator gives NAME, M, N, K, LDA, LDB, LDC, TRANS_A and BETA (its class), besides what outer.h needs.
 * It also gives ROUTINE and COMPLEX as for the driver, and OP_A and OP_B. A complex problem's M and K count reals.
 */
#define BAKED
#include "outer.h"
#include "triangle.h"

#define TILE_ROWS (ROWS * LANES)
/* The last tile takes the remaining rows. If they are less than a vector, it borrows one from the tile before. */
#define REST (M % TILE_ROWS)
#define BORROW (M > TILE_ROWS && REST > 0 && REST < LANES && ROWS > 1 ? LANES : 0)
#define PACKED (COMPLEX || TRANS_A || (REST > 0 && REST < LANES && !BORROW))
#define PACKED_LD ((M + LANES - 1) / LANES * LANES)
#define PACKS_Y (COMPLEX && OP_B != GT_OP_N)
/* The buffer holds packed x, and then packed y or a triangle's sums. */
#define X_SIZE (PACKED ? PACKED_LD * K : 0)
#define BUFFER_SIZE (X_SIZE + (PACKS_Y ? K * N : TRIANGLE ? PACKED_LD * N : 0))
/* The caller's whole stack may be 16 KiB. */
#define FITS_STACK (BUFFER_SIZE * sizeof(real) <= 2048)

#if (COMPLEX || TRANS_A) && (VECTOR_BYTES <= 32 || __AVX512F__)
#define SHUFFLED
#include "pack.h"
#endif

#if COMPLEX
#include "complex.h"

GT_INLINE void pack_complex(real *packed, const struct gt_call *g) {
    const struct gt_call known = {
        .trans_a = OP_A, .trans_b = OP_B, .b = g->b, .lda = LDA, .ldb = LDB, .alpha = g->alpha, .alpha_imag = g->alpha_imag,
    };
    const struct expansion e = expansion_for(&known, 0);
    const struct complex_block b = {
        .to = packed, .from = g->a, .to_ld = PACKED_LD, .step = row_step(&known), .ld = column_step(&known), .lines = K / 2, .length = M,
    };
    expand(&e, b, 0, g->alpha_imag != 0);
    if (PACKS_Y) transpose_elements(packed + X_SIZE, K, &known, (struct range){0, N}, (struct range){0, K});
    if (BETA == GT_BETA_OTHER && g->beta_imag != 0) scale_by_beta(g);
}
#endif

GT_INLINE void pack(real *packed, const struct gt_call *g) {
    const real *a = g->a;
    if (M % LANES)
        for (int p = 0; p < K; p++) store(packed + (p + 1) * PACKED_LD - LANES, (vec){0});
#if COMPLEX
    (void)a;
    pack_complex(packed, g);
#elif defined SHUFFLED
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
        if (!is_outside(first - j * COLS, rows, COLS)) outer_tile(vectors, COLS, &s);
        s.y += COLS * (Y_ALONG_K ? s.y_ld : (int64_t)sizeof(real)), s.c += COLS * s.c_ld;
    }
    if (N % COLS && !is_outside(first - N / COLS * COLS, rows, N % COLS)) outer_tile(vectors, N % COLS, &s);
}

int NAME(const struct gt_plan *plan, const struct gt_call *g, const struct gt_services *services) {
    _Alignas(64) real on_stack[BUFFER_SIZE && FITS_STACK ? BUFFER_SIZE : 1];
    real *packed = FITS_STACK ? on_stack : services->workspace(BUFFER_SIZE * sizeof(real));
    (void)plan;
    if (!packed) return 0;
    if (PACKED) pack(packed, g);
    const int parts = 1 + COMPLEX;
    /* A complex scalar has been applied by now. */
    const double alpha = COMPLEX && g->alpha_imag != 0 ? 1 : g->alpha;
    const double beta = BETA == GT_BETA_ZERO ? 0 : BETA == GT_BETA_ONE || (COMPLEX && g->beta_imag != 0) ? 1 : g->beta;
    const struct gt_strip s = {
        .x = PACKED ? (const char *)packed : g->a, .x_ld = (PACKED ? PACKED_LD : LDA) * sizeof(real),
        .y = PACKS_Y ? (const char *)(packed + X_SIZE) : g->b, .y_ld = (PACKS_Y ? K : (int64_t)LDB * parts) * sizeof(real),
        .c = TRIANGLE ? (char *)(packed + X_SIZE) : g->c, .c_ld = (TRIANGLE ? PACKED_LD : (int64_t)LDC * parts) * sizeof(real),
        .depth = K, .alpha = TRIANGLE ? 1 : alpha, .beta = TRIANGLE ? 0 : beta,
    };
    const int whole = M / TILE_ROWS - (BORROW > 0);
    ROLLED for (int i = 0; i < whole; i++) baked_rows(s, i * TILE_ROWS, TILE_ROWS);
    if (BORROW) baked_rows(s, whole * TILE_ROWS, TILE_ROWS - BORROW);
    if (REST) baked_rows(s, M - REST - BORROW, REST + BORROW);
    if (TRIANGLE) finish_triangle(g->c, LDC, packed + X_SIZE, PACKED_LD, (struct range){0, M}, (struct range){0, N}, alpha, beta);
    return 1;
}
