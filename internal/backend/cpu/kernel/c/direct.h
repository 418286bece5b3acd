/*
 * Runs a small product straight from the micro-kernels, since dividing it into tasks and blocks would take as long as its sums.
 * direct.go gives the tiles that this needs, and its limits MAX_DIRECT_BYTES and MIN_THREADED_WORK.
 */

GT_INLINE int can_run_directly(const struct gt_params *p, const struct gt_call *g) {
    if (COMPLEX || NARROW || p->dot || p->swap || p->pack_y) return 0;
    if (p->pack_x != (g->trans_a ? GT_PACK_YES : GT_PACK_NO) || p->tile_rows == p->lanes) return 0;
    if (g->m * g->k + (g->m + g->k) * g->n > MAX_DIRECT_BYTES / (int64_t)sizeof(real)) return 0;
    return p->threads == 1 || g->m * g->k * (g->n + 4) < MIN_THREADED_WORK * p->lanes;
}

/* Rows of the next tile. Where the last would be less than a vector high, this one leaves it a vector. */
GT_INLINE int64_t next_rows(const struct gt_params *p, int64_t left) {
    if (left <= p->tile_rows) return left;
    return left < p->tile_rows + p->lanes ? p->tile_rows - p->lanes : p->tile_rows;
}

/* Runs `wide` whole tiles and one of `rest` columns, which start at a row of C. Those outside a triangle are left out. */
GT_INLINE void run_row_of_tiles(const struct gt_params *p, gt_tile *const *by_cols, struct gt_strip *s, int64_t row, int64_t wide, int64_t rest) {
    int64_t first = 0, end = wide;
    if (UPPER) first = quotient(row, p->tile_cols);
    if (LOWER && row + s->rows <= wide * p->tile_cols) end = ceil_div(row + s->rows, p->tile_cols), rest = 0;
    s->y += first * s->y_step, s->c += first * s->c_step;
    s->count = end - first, s->cols = p->tile_cols;
    if (s->count) by_cols[p->tile_cols - 1](s);
    s->y += (end - first) * s->y_step, s->c += (end - first) * s->c_step;
    s->count = 1, s->cols = rest;
    if (rest) by_cols[rest - 1](s);
}

static int run_directly(const struct gt_plan *plan, const struct gt_call *g, const struct gt_services *services) {
    const struct gt_params *p = &plan->p;
    const struct range k = {0, g->k}, rows = {0, g->m}, cols = {0, g->n};
    const struct panels y = in_place((struct operand){g->b, g->ldb, !g->trans_b}, p->tile_cols, cols, k);
    const int packs = g->trans_a || g->m < p->lanes;
    /* A mask rounds up to whole vectors, where round_up would divide. */
    const int64_t height = (g->m + p->lanes - 1) & -p->lanes, packed_size = packs ? panel_size(height, g->k) : 0;
    real *buffer = NULL;
    if (packs || TRIANGLE) {
        buffer = services->workspace((packed_size + (TRIANGLE ? height * g->n : 0)) * sizeof(real));
        if (!buffer) return 0;
    }
    struct panels x = {g->a, g->lda * sizeof(real)};
    if (packs) {
        /* Stale values in the unused lanes could be subnormal, and slow. */
        if (g->m < p->lanes) __builtin_memset(buffer, 0, height * g->k * sizeof(real));
        /* All of A is one panel. */
        x = pack_across_k(buffer, (struct operand){g->a, g->lda, g->trans_a}, height, rows, k);
    }
    real *sums = TRIANGLE ? buffer + packed_size : g->c;
    const int lane_bits = __builtin_ctz(p->lanes);
    gt_tile *const *tiles = plan->tiles + (packs ? GT_X_PACKED : GT_X_IN_PLACE) * (p->tile_rows >> lane_bits) * p->tile_cols;
    const int64_t wide = quotient(g->n, p->tile_cols), rest = g->n - wide * p->tile_cols;
    struct gt_strip s;
    s.depth = g->k, s.alpha = TRIANGLE ? 1 : g->alpha, s.beta = TRIANGLE ? 0 : g->beta;
    s.x_ld = x.ld, s.y_ld = y.ld, s.c_ld = (TRIANGLE ? height : g->ldc) * sizeof(real);
    s.x_step = 0, s.y_step = y.step, s.c_step = p->tile_cols * s.c_ld;
    s.x_ahead = 0, s.y_ahead = y_ahead(p, y, !g->trans_b);
    for (int64_t row = 0; row < g->m; row += s.rows) {
        s.rows = next_rows(p, g->m - row);
        s.x = x.base + row * sizeof(real), s.y = y.base, s.c = (char *)(sums + row);
        run_row_of_tiles(p, tiles + ((s.rows - 1) >> lane_bits) * p->tile_cols, &s, row, wide, rest);
    }
    if (TRIANGLE) finish_triangle(g->c, g->ldc, sums, height, rows, cols, g->alpha, g->beta);
    return 1;
}
