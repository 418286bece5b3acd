/*
 * syrk is a product of which one triangle is wanted. The driver leaves out the tiles that lie outside it, gathers the
 * sums in the workspace, and moves only the triangle's elements to C. For other routines all of this folds away.
 */
#define LOWER (ROUTINE == GT_SYRK_LOWER)
#define UPPER (ROUTINE == GT_SYRK_UPPER)
#define TRIANGLE (LOWER || UPPER)

struct range {
    int64_t first, count;
};

GT_INLINE int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }

/* Whether a tile has no wanted element. Its corner is `below` rows below the diagonal. */
GT_INLINE int is_outside(int64_t below, int64_t rows, int64_t cols) { return LOWER ? below + rows <= 0 : UPPER && below >= cols; }

/* Of a run of tiles, each `step` further below the diagonal than the last, those that have a wanted element. */
GT_INLINE struct range wanted_tiles(int64_t count, int64_t below, int64_t step, int64_t rows, int64_t cols) {
    int64_t first = 0, end = count;
    while (first < end && is_outside(below + first * step, rows, cols)) first++;
    while (first < end && is_outside(below + (end - 1) * step, rows, cols)) end--;
    return (struct range){first, end - first};
}

/* The rows in which some columns have a wanted element, in whole units from the first. There may be none. */
GT_INLINE struct range wanted_rows(struct range rows, struct range cols, int64_t unit) {
    if (LOWER && cols.first > rows.first) {
        const int64_t skipped = min64(rows.count, quotient(cols.first - rows.first, unit) * unit);
        return (struct range){rows.first + skipped, rows.count - skipped};
    }
    if (UPPER) rows.count = min64(rows.count, round_up(max64(0, cols.first + cols.count - rows.first), unit));
    return rows;
}

GT_INLINE vec scaled_sum(const real *sums, const real *c, real alpha, real beta) {
    return beta == 0 ? load(sums, 0) * alpha : load(sums, 0) * alpha + load(c, 0) * beta;
}

/* Moves the wanted sums of a block to C, whose other elements are neither read nor written. */
GT_INLINE void finish_triangle(real *c, int64_t ldc, const real *sums, int64_t ld, struct range rows, struct range cols, real alpha, real beta) {
    for (int64_t j = cols.first; j < cols.first + cols.count; j++, sums += ld) {
        const struct range wanted = wanted_rows(rows, (struct range){j, 1}, 1);
        const real *from = sums + (wanted.first - rows.first);
        real *to = c + wanted.first + j * ldc;
        if (wanted.count < LANES) {
            for (int64_t i = 0; i < wanted.count; i++) to[i] = beta == 0 ? from[i] * alpha : from[i] * alpha + to[i] * beta;
            continue;
        }
        /* The last vector moves back to end with the column, so it is read before the others are written. */
        const int64_t last = wanted.count - LANES;
        const vec end = scaled_sum(from + last, to + last, alpha, beta);
        for (int64_t i = 0; i < last; i += LANES) store(to + i, scaled_sum(from + i, to + i, alpha, beta));
        store(to + last, end);
    }
}

/* Where the index-th of `parts` equal areas starts, of a triangle whose lines grow longer: at units * sqrt(index / parts). */
static inline int64_t area_border(int64_t units, int parts, int index) {
    int64_t low = 0, high = units;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if ((middle + 0.5) * (middle + 0.5) * parts < (double)units * units * index) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* The index-th of `parts` ranges of lines that hold about as much of the triangle each, in whole units. It may be empty. */
static inline struct range share_triangle(int64_t total, int64_t unit, int parts, int index, int lines_grow) {
    const int64_t units = ceil_div(total, unit);
    const int64_t first = lines_grow ? area_border(units, parts, index) : units - area_border(units, parts, parts - index);
    const int64_t end = lines_grow ? area_border(units, parts, index + 1) : units - area_border(units, parts, parts - index - 1);
    return (struct range){first * unit, max64(0, min64(end * unit, total) - first * unit)};
}
