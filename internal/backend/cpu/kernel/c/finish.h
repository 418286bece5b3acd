/*
 * Moves sums from the workspace into C. That takes a pass of its own where C has 16 bits, where the operands were
 * swapped, where k was split, and where only a triangle is wanted.
 */

GT_INLINE void finish_line(char *c, const real *sums, int64_t length, real alpha, real beta, const int narrow) {
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES) {
        vec v = load(sums + i, 0) * alpha;
        if (beta != 0) v += load(at(c, i, narrow), narrow) * beta;
#if NARROW
        if (narrow) *(half_vec *)((uint16_t *)c + i) = shorten(v);
#endif
        if (!narrow) store((real *)c + i, v);
    }
    for (; i < length; i++) {
        real v = sums[i] * alpha;
        if (beta != 0) v += load_one(at(c, i, narrow), narrow) * beta;
        if (narrow) ((uint16_t *)c)[i] = gt_narrow(TYPE, v);
        else ((real *)c)[i] = v;
    }
}

/* sums holds the m x n block of C that starts at (i, j). */
static void finish_block(const struct gt_call *g, const real *sums, int64_t ld, int64_t i, int64_t j, int64_t m, int64_t n) {
    for (int64_t col = 0; col < n; col++, sums += ld) {
        const int64_t first = i + (j + col) * g->ldc;
        if (NARROW && g->c_type == TYPE) finish_line((char *)at(g->c, first, 1), sums, m, g->alpha, g->beta, NARROW);
        else finish_line((char *)at(g->c, first, 0), sums, m, g->alpha, g->beta, 0);
    }
}

/* The same, where sums holds the block transposed. */
static void finish_transposed(const struct gt_call *g, const real *sums, int64_t ld, int64_t i, int64_t j, int64_t m, int64_t n) {
    enum { TALL = 64, WIDE = 16 };
    _Alignas(64) real block[TALL * WIDE];
    for (int64_t col = 0; col < n; col += WIDE)
        for (int64_t row = 0; row < m; row += TALL) {
            const int64_t rows = min64(TALL, m - row), cols = min64(WIDE, n - col);
            transpose(block, TALL, (const char *)(sums + col + row * ld), ld, rows, cols, 0, 0);
            finish_block(g, block, TALL, i + row, j + col, rows, cols);
        }
}
