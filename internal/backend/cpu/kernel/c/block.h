/* The cache blocking and packing of one thread's part of a product. */
#include "strip.h"
#include "triangle.h"

#include "complex.h"

#if IN_PAIRS
#include "pairs.h"
#endif

/* An operand as it lies in the caller's memory. Its lines run along k, or across it. */
struct operand {
    const char *base;
    int64_t ld;
    int along_k;
};

/* A block of an operand as a micro-kernel sees it. Distances are in bytes. */
struct panels {
    const char *base;
    int64_t ld, step;
};

struct product {
    const struct gt_plan *plan;
    struct operand x, y;
    /* The call as the program made it, where that is complex. x is then packed from it. */
    const struct gt_call *complex_call;
    /* The plan's blocks, cut down to the product. */
    int64_t block_rows, block_cols, block_depth;
    /* Reals of a thread's workspace that packed x and packed y take. */
    int64_t x_size, y_size;
    int packs_y;
};

/* The reals that so much of k takes in a packed line. */
GT_INLINE int64_t packed_depth(int64_t depth) { return IN_PAIRS ? round_up(depth, 32) / 2 : depth; }

/* Reals from one packed line along k to the next: an odd number of cache lines, so that lines spread over the sets. */
GT_INLINE int64_t packed_ld(int64_t depth) { return (ceil_div(depth * sizeof(real), 64) | 1) * 64 / sizeof(real); }

GT_INLINE int64_t panel_size(int64_t panel, int64_t depth) { return round_up(panel * depth + LANES, 64 / sizeof(real)); }

/* Reals for an operand's block, in whichever of the two ways it is packed. */
GT_INLINE int64_t block_size(int64_t lines, int64_t panel, int64_t depth) {
    return ceil_div(lines, panel) * (panel * packed_ld(depth) + 128 / sizeof(real));
}

GT_INLINE const char *corner(struct operand o, int64_t line, int64_t p) {
    return at(o.base, o.along_k ? line * o.ld + p : line + p * o.ld, NARROW);
}

static struct panels in_place(struct operand o, int64_t panel, struct range lines, struct range k) {
    return (struct panels){corner(o, lines.first, k.first), o.ld * element_size(NARROW), panel * (o.along_k ? o.ld : 1) * element_size(NARROW)};
}

static __attribute__((noinline)) void transpose_operand(real *to, int64_t to_ld, const char *from, int64_t ld, int64_t lines,
                                                        int64_t length) {
    transpose(to, to_ld, from, ld, lines, length, NARROW, 1);
}

static struct panels packed_along_k(real *to, int64_t panel, int64_t depth) {
    const int64_t ld = packed_ld(depth) * sizeof(real);
    return (struct panels){(const char *)to, ld, panel * ld};
}

static struct panels pack_along_k(real *to, struct operand o, int64_t panel, struct range lines, struct range k) {
    const int64_t ld = packed_ld(k.count);
    if (o.along_k) copy_lines(to, ld, corner(o, lines.first, k.first), o.ld, lines.count, k.count, NARROW);
    else transpose_operand(to, ld, corner(o, lines.first, k.first), o.ld, k.count, lines.count);
    return packed_along_k(to, panel, k.count);
}

static struct panels packed_across_k(real *to, int64_t panel, int64_t depth) {
    return (struct panels){(const char *)to, panel * sizeof(real), panel_size(panel, depth) * sizeof(real)};
}

static struct panels pack_across_k(real *to, struct operand o, int64_t panel, struct range lines, struct range k) {
    const int64_t step = panel_size(panel, k.count);
    if (!o.along_k) copy_panels(to, step, panel, corner(o, lines.first, k.first), o.ld, lines.count, k.count, NARROW);
    for (int64_t r = 0, i = 0; o.along_k && r < lines.count; r += panel, i++)
        transpose_operand(to + i * step, panel, corner(o, lines.first + r, k.first), o.ld, min64(panel, lines.count - r), k.count);
    return packed_across_k(to, panel, k.count);
}

#if IN_PAIRS
static struct panels pack_in_pairs(real *to, struct operand o, int64_t panel, struct range lines, struct range k, int along_k) {
    const int64_t depth = packed_depth(k.count);
    const struct packed_pairs out = {to, along_k ? packed_ld(depth) : panel, panel_size(panel, depth), along_k};
    pack_pairs(out, (const uint16_t *)corner(o, lines.first, k.first), o.ld, o.along_k, lines.count, k.count);
    return along_k ? packed_along_k(to, panel, depth) : packed_across_k(to, panel, depth);
}
#endif

static struct panels pack_x(real *to, const struct product *q, int64_t panel, struct range lines, struct range k) {
#if IN_PAIRS
    return pack_in_pairs(to, q->x, panel, lines, k, 0);
#endif
    const int along_k = q->plan->p.dot;
    if (!COMPLEX) return along_k ? pack_along_k(to, q->x, panel, lines, k) : pack_across_k(to, q->x, panel, lines, k);
    if (along_k) expand_along_k(to, packed_ld(k.count), q->complex_call, lines, k);
    else expand_panels(to, panel_size(panel, k.count), panel, q->complex_call, lines, k);
    return along_k ? packed_along_k(to, panel, k.count) : packed_across_k(to, panel, k.count);
}

/* Whether the micro-kernels read y along k. */
GT_INLINE int reads_y_along_k(const struct product *q) { return COMPLEX || IN_PAIRS || q->plan->p.dot || q->y.along_k; }

GT_INLINE struct panels pack_y(real *to, const struct product *q, struct range lines, struct range k) {
    const int64_t panel = q->plan->p.tile_cols;
#if IN_PAIRS
    return pack_in_pairs(to, q->y, panel, lines, k, 1);
#endif
    if (COMPLEX && !q->y.along_k) {
        transpose_elements(to, packed_ld(k.count), q->complex_call, lines, k);
        return packed_along_k(to, panel, k.count);
    }
    return reads_y_along_k(q) ? pack_along_k(to, q->y, panel, lines, k) : pack_across_k(to, q->y, panel, lines, k);
}

/* The bytes from what is read of y to what is prefetched. */
GT_INLINE int64_t y_ahead(const struct gt_params *p, struct panels y, int along_k) {
    return p->ahead_y > 0 ? p->ahead_y * y.step : -p->ahead_y * (along_k ? 64 : y.ld);
}

/* Runs the tiles of a strip that have an element of the triangle. Each is `step` further below the diagonal than the last. */
GT_INLINE void run_wanted(gt_tile *tile, const struct gt_strip *s, int64_t below, int64_t step, int64_t cols) {
    const struct range wanted = wanted_tiles(s->count, below, step, s->rows, cols);
    struct gt_strip part = *s;
    part.count = wanted.count;
    part.x += wanted.first * s->x_step, part.y += wanted.first * s->y_step, part.c += wanted.first * s->c_step;
    if (wanted.count) tile(&part);
}

/* Runs equal tiles: `tall` of them down from the strip's corner and `wide` across. The corner is `below` the diagonal. */
GT_INLINE void run_tiles(const struct gt_plan *plan, struct gt_strip *s, int role, struct panels x, struct panels y, char *c,
                         int64_t below, int64_t tall, int64_t wide, int64_t cols) {
    const struct gt_params *p = &plan->p;
    if (tall == 0 || wide == 0) return;
    const int lanes = p->dot ? 1 : p->lanes, vectors = ((int)s->rows + lanes - 1) / lanes;
    gt_tile *tile = plan->tiles[(role * (p->tile_rows / lanes) + vectors - 1) * p->tile_cols + cols - 1];
    const int64_t down = p->tile_rows * sizeof(real), across = p->tile_cols * s->c_ld;
    s->x = x.base, s->x_ld = x.ld, s->y = y.base, s->y_ld = y.ld, s->c = c, s->cols = cols;
    s->x_ahead = p->ahead_x > 0 ? p->ahead_x * x.step : -p->ahead_x * (p->dot ? 64 : x.ld);
    /* The other columns need all of a copy, even where its own tile is not wanted. */
    const int skips = TRIANGLE && role != GT_X_COPYING;
    if (wide == 1 || (tall > 1 && !p->rows_outer)) {
        s->count = tall, s->x_step = x.step, s->y_step = 0, s->c_step = down;
        for (; wide > 0; wide--, s->y += y.step, s->c += across, below -= p->tile_cols)
            if (skips) run_wanted(tile, s, below, p->tile_rows, cols);
            else tile(s);
    } else {
        s->count = wide, s->x_step = 0, s->y_step = y.step, s->c_step = across;
        for (; tall > 0; tall--, s->x += x.step, s->c += down, below += p->tile_rows)
            if (skips) run_wanted(tile, s, below, -p->tile_cols, cols);
            else tile(s);
    }
}

/* Runs `tall` panels of x, each of s->rows rows, against every column of y. */
static void run_panels(const struct gt_plan *plan, struct gt_strip *s, int role, struct panels x, int64_t tall, struct panels y,
                       int64_t cols, char *c, int64_t below) {
    const int64_t panel = plan->p.tile_cols;
    int64_t wide = quotient(cols, panel);
    const int64_t rest = cols - wide * panel;
    if (role == GT_X_COPYING) {
        run_tiles(plan, s, role, x, y, c, below, tall, 1, panel);
        x = (struct panels){s->copy, s->copy_ld, s->copy_step};
        /* The other columns read the copy. */
        role = GT_X_PACKED;
        wide--;
        y.base += y.step, c += panel * s->c_ld;
        below -= panel;
    }
    run_tiles(plan, s, role, x, y, c, below, tall, wide, panel);
    y.base += wide * y.step;
    run_tiles(plan, s, role, x, y, c + wide * panel * s->c_ld, below - wide * panel, tall, rest != 0, rest);
}

/* One block of x against one of y. */
static void run_block(const struct product *q, struct gt_strip *s, struct range rows, struct range k, struct panels y,
                      struct range col_block, char *c, real *buffer) {
    const struct gt_params *p = &q->plan->p;
    const int64_t cols = col_block.count;
    const int64_t panel = p->tile_rows, whole = quotient(rows.count, panel), rest = rows.count - whole * panel;
    /* Whole panels, then what is left over. */
    const struct range parts[2] = {{rows.first, rows.count - rest}, {rows.first + rows.count - rest, rest}};
    for (int i = 0; i < 2; c += parts[i++].count * sizeof(real)) {
        if (parts[i].count == 0) continue;
        s->rows = i ? rest : panel;
        const int sliver = !p->dot && s->rows < p->lanes;
        int role = p->pack_x == GT_PACK_NO ? GT_X_IN_PLACE : GT_X_COPYING;
        struct panels x = in_place(q->x, panel, parts[i], k);
        if (p->pack_x == GT_PACK_YES || sliver || (role == GT_X_COPYING && cols < p->tile_cols)) {
            /* Stale values in the unused lanes could be subnormal, and slow. */
            if (sliver && !IN_PAIRS) __builtin_memset(buffer, 0, p->lanes * k.count * sizeof(real));
            role = GT_X_PACKED;
            x = pack_x(buffer, q, sliver ? p->lanes : panel, parts[i], k);
        }
        const struct panels copy = packed_across_k(buffer, panel, k.count);
        s->copy = (char *)buffer, s->copy_ld = copy.ld, s->copy_step = copy.step;
        /* The amx kernel copies y instead. */
        if (AMX) s->copy = q->packs_y ? NULL : (char *)(buffer + q->x_size);
        const int64_t tall = i ? 1 : whole, below = parts[i].first - col_block.first;
        if (!p->rows_outer) {
            run_panels(q->plan, s, role, x, tall, y, cols, c, below);
            continue;
        }
        /* A panel stays in the first-level cache while all of y passes. With one panel of y, all go in one run. */
        const int64_t run = cols > p->tile_cols ? 1 : tall;
        for (int64_t t = 0; t < tall; t += run, x.base += run * x.step)
            run_panels(q->plan, s, role, x, run, y, cols, c + t * panel * sizeof(real), below + t * panel);
    }
}

/* out = alpha * x[rows, depth] * y[depth, cols] + beta * out. */
static void multiply(const struct product *q, struct range rows, struct range cols, struct range depth, real *out, int64_t ld,
                     double alpha, double beta, real *buffer) {
    const struct gt_params *p = &q->plan->p;
    const int y_along_k = reads_y_along_k(q);
    struct gt_strip s;
    s.c_ld = ld * sizeof(real);
    s.alpha = alpha;
    for (int64_t j = 0; j < cols.count; j += q->block_cols) {
        const struct range col_block = {cols.first + j, min64(q->block_cols, cols.count - j)};
        const struct range wanted = wanted_rows(rows, col_block, p->tile_rows);
        if (TRIANGLE && wanted.count == 0) continue;
        const int64_t first_row = wanted.first - rows.first, end_row = first_row + wanted.count;
        for (struct range k = {depth.first, 0}; (k.first += k.count) < depth.first + depth.count;) {
            /* A remainder below one vector joins the block before it. */
            k.count = depth.first + depth.count - k.first;
            if (k.count >= q->block_depth + p->lanes) k.count = q->block_depth;
            s.depth = IN_PAIRS ? (k.count + 1) / 2 : k.count;
            s.beta = k.first == depth.first ? beta : 1;
            const struct panels y = !q->packs_y ? in_place(q->y, p->tile_cols, col_block, k) : pack_y(buffer + q->x_size, q, col_block, k);
            s.y_ahead = y_ahead(p, y, y_along_k);
            for (int64_t i = first_row; i < end_row; i += q->block_rows) {
                const struct range row_block = {rows.first + i, min64(q->block_rows, end_row - i)};
                run_block(q, &s, row_block, k, y, col_block, (char *)(out + i + j * ld), buffer);
            }
        }
    }
}
