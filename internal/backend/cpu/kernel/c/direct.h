/*
 * Runs a small product straight from the micro-kernels, since dividing it into tasks and blocks would take as long as its sums.
 * direct.go gives the tiles that this needs, and its limits MAX_DIRECT_BYTES and MIN_THREADED_WORK.
 */

GT_INLINE int can_run_directly(const struct gt_params *p, const struct gt_call *g) {
    if (COMPLEX || TRIANGLE || NARROW || p->dot || p->swap || p->pack_y) return 0;
    if (p->pack_x != (g->trans_a ? GT_PACK_YES : GT_PACK_NO) || p->tile_rows == p->lanes) return 0;
    if (g->m * g->k + (g->m + g->k) * g->n > MAX_DIRECT_BYTES / (int64_t)sizeof(real)) return 0;
    return p->threads == 1 || g->m * g->k * (g->n + 4) < MIN_THREADED_WORK * p->lanes;
}

/* Rows of the next tile. Where the last would be less than a vector high, this one leaves it a vector. */
GT_INLINE int64_t next_rows(const struct gt_params *p, int64_t left) {
    if (left <= p->tile_rows) return left;
    return left < p->tile_rows + p->lanes ? p->tile_rows - p->lanes : p->tile_rows;
}

static int run_directly(const struct gt_plan *plan, const struct gt_call *g, const struct gt_services *services) {
    const struct gt_params *p = &plan->p;
    const struct range k = {0, g->k};
    const struct panels y = in_place((struct operand){g->b, g->ldb, !g->trans_b}, p->tile_cols, (struct range){0, g->n}, k);
    struct panels x = {g->a, g->lda * sizeof(real)};
    int role = GT_X_IN_PLACE;
    if (g->trans_a || g->m < p->lanes) {
        /* All of A is one panel. A mask rounds it up to whole vectors, where round_up would divide. */
        const int64_t height = (g->m + p->lanes - 1) & -p->lanes;
        real *buffer = services->workspace(panel_size(height, g->k) * sizeof(real));
        if (!buffer) return 0;
        /* Stale values in the unused lanes could be subnormal, and slow. */
        if (g->m < p->lanes) __builtin_memset(buffer, 0, height * g->k * sizeof(real));
        x = pack_across_k(buffer, (struct operand){g->a, g->lda, g->trans_a}, height, (struct range){0, g->m}, k);
        role = GT_X_PACKED;
    }
    const int lane_bits = __builtin_ctz(p->lanes);
    gt_tile *const *tiles = plan->tiles + role * (p->tile_rows >> lane_bits) * p->tile_cols;
    const int64_t wide = quotient(g->n, p->tile_cols), rest = g->n - wide * p->tile_cols;
    struct gt_strip s;
    s.depth = g->k, s.alpha = g->alpha, s.beta = g->beta;
    s.x_ld = x.ld, s.y_ld = y.ld, s.c_ld = g->ldc * sizeof(real);
    s.x_step = 0, s.y_step = y.step, s.c_step = p->tile_cols * s.c_ld;
    s.x_ahead = 0, s.y_ahead = 0;
    for (int64_t row = 0; row < g->m; row += s.rows) {
        s.rows = next_rows(p, g->m - row);
        gt_tile *const *by_cols = tiles + ((s.rows - 1) >> lane_bits) * p->tile_cols;
        s.x = x.base + row * sizeof(real), s.y = y.base, s.c = (char *)g->c + row * sizeof(real);
        s.count = wide, s.cols = p->tile_cols;
        if (wide) by_cols[p->tile_cols - 1](&s);
        s.y += wide * s.y_step, s.c += wide * s.c_step;
        s.count = 1, s.cols = rest;
        if (rest) by_cols[rest - 1](&s);
    }
    return 1;
}
