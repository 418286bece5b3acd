/*
 * A complex product runs on the real micro-kernels, as one of twice the rows and twice the depth. As they lie in memory,
 * an element of B or C is the column [re, im]. Packing turns an element of A into the block [[re, -im], [im, re]], and
 * takes in both conjugations and a complex alpha. Rows, depths and leading dimensions here count reals, and are even.
 */
#define PAIRS (LANES / 2)

#if LANES == 2
#define EXCHANGED 1, 0
#elif LANES == 4
#define EXCHANGED 1, 0, 3, 2
#else
#define EXCHANGED 1, 0, 3, 2, 5, 4, 7, 6
#endif

GT_INLINE vec exchange_parts(vec v) { return SHUFFLE(v, v, EXCHANGED); }

GT_INLINE vec each_element(real re, real im) {
    vec v;
    UNROLLED for (int i = 0; i < LANES; i++) v[i] = i % 2 ? im : re;
    return v;
}

/* A vector of elements that lie `step` apart. */
GT_INLINE vec gather(const real *from, int64_t step) {
    if (__builtin_constant_p(step) && step == 2) return load(from, 0);
#if IS_F64
    return load_sides((const char *)from, step / 2, 0);
#else
    typedef double element __attribute__((aligned(1), may_alias));
    typedef double elements __attribute__((vector_size(VECTOR_BYTES)));
#define ELEMENT(i) *(const element *)(from + (i) * step)
#if PAIRS == 2
    return (vec)(elements){ELEMENT(0), ELEMENT(1)};
#else
    return (vec)(elements){ELEMENT(0), ELEMENT(1), ELEMENT(2), ELEMENT(3)};
#endif
#endif
}

/* A vector of A gives one for each of two lines of x: itself times `straight`, plus its exchanged parts times `exchanged`. */
struct expansion {
    vec straight[2], exchanged[2];
};

/* x's two lines are the block's rows where they run along k, and else its columns. */
GT_INLINE struct expansion expansion_for(const struct gt_call *g, int along_k) {
    const real a_sign = g->trans_a == GT_OP_C ? -1 : 1, b_sign = g->trans_b == GT_OP_C ? -1 : 1;
    const real re = g->alpha_imag != 0 ? g->alpha : 1, im = g->alpha_imag;
    /* These two give alpha times op(A). */
    const vec straight = each_element(re, a_sign * re), exchanged = each_element(-a_sign * im, im);
    const vec first = each_element(1, along_k ? -b_sign : 1), second = each_element(along_k ? 1 : -b_sign, b_sign);
    return (struct expansion){
        .straight = {straight * first, exchange_parts(exchanged) * second}, .exchanged = {exchanged * first, exchange_parts(straight) * second},
    };
}

/* With a real alpha two of the factors are zero, and are left out: an infinity times zero would not be zero. */
GT_INLINE void expand_vector(const struct expansion *e, real *first, real *second, vec a, const int complex_alpha) {
    const vec exchanged = exchange_parts(a);
    store(first, complex_alpha ? a * e->straight[0] + exchanged * e->exchanged[0] : a * e->straight[0]);
    store(second, complex_alpha ? a * e->straight[1] + exchanged * e->exchanged[1] : exchanged * e->exchanged[1]);
}

/* A block of A, and where it goes. Each line of `length` reals becomes two, to_ld apart. */
struct complex_block {
    real *to;
    const real *from;
    /* In A, the elements of a line are `step` apart, and the lines `ld`. */
    int64_t to_ld, step, ld, lines, length;
};

/* For lines that are shorter than a vector. */
static __attribute__((noinline)) void expand_elements(const struct expansion *e, struct complex_block b, int complex_alpha) {
    for (int64_t line = 0; line < b.lines; line++, b.from += b.ld, b.to += 2 * b.to_ld)
        for (int64_t i = 0; i < b.length; i += 2) {
            real first[LANES], second[LANES];
            expand_vector(e, first, second, gather(b.from + i / 2 * b.step, 0), complex_alpha);
            __builtin_memcpy(b.to + i, first, 2 * sizeof(real));
            __builtin_memcpy(b.to + b.to_ld + i, second, 2 * sizeof(real));
        }
}

/* The inner loop takes the longer way: along the lines where they run along k. The last vector moves back to end with them. */
GT_INLINE void expand_vectors(const struct expansion *e, struct complex_block b, const int along_k, const int complex_alpha) {
    const int64_t last = b.length - LANES;
    for (int64_t line = 0; along_k && line < b.lines; line++, b.from += b.ld, b.to += 2 * b.to_ld) {
        const real *from = b.from;
        for (int64_t i = 0; i < last; i += LANES, from += PAIRS * b.step)
            expand_vector(e, b.to + i, b.to + b.to_ld + i, gather(from, b.step), complex_alpha);
        expand_vector(e, b.to + last, b.to + b.to_ld + last, gather(b.from + (last >> 1) * b.step, b.step), complex_alpha);
    }
    for (int64_t next = 0; !along_k && next < b.length; next += LANES) {
        const int64_t i = min64(next, last);
        const real *from = b.from + (i >> 1) * b.step;
        real *to = b.to + i;
        for (int64_t line = 0; line < b.lines; line++, from += b.ld, to += 2 * b.to_ld)
            expand_vector(e, to, to + b.to_ld, gather(from, b.step), complex_alpha);
    }
}

/* Each case gets a loop of its own. */
GT_INLINE void expand(const struct expansion *e, struct complex_block b, const int along_k, int complex_alpha) {
    struct complex_block contiguous = b;
    contiguous.step = 2;
    if (b.length < LANES) expand_elements(e, b, complex_alpha);
    else if (complex_alpha) expand_vectors(e, b, along_k, 1);
    else if (b.step == 2) expand_vectors(e, contiguous, along_k, 0);
    else expand_vectors(e, b, along_k, 0);
}

/* The element of A that x[row, p] comes from. */
GT_INLINE const real *element_of_a(const struct gt_call *g, int64_t row, int64_t p) {
    return (const real *)g->a + (g->trans_a ? p + row * g->lda : row + p * g->lda);
}

/* The distances in A from one row of op(A) to the next, and from one column. */
GT_INLINE int64_t row_step(const struct gt_call *g) { return g->trans_a ? 2 * g->lda : 2; }
GT_INLINE int64_t column_step(const struct gt_call *g) { return g->trans_a ? 2 : 2 * g->lda; }

/* Lines of x along k, for dot products. */
static __attribute__((noinline)) void expand_along_k(real *to, int64_t to_ld, const struct gt_call *g, struct range rows, struct range k) {
    const struct expansion e = expansion_for(g, 1);
    const struct complex_block b = {
        .to = to, .from = element_of_a(g, rows.first, k.first), .to_ld = to_ld, .step = column_step(g), .ld = row_step(g),
        .lines = rows.count / 2, .length = k.count,
    };
    expand(&e, b, 1, g->alpha_imag != 0);
}

/* Panels of x, each stored a step of k at a time. A few steps are taken at once, so that both sides stay in the cache. */
static __attribute__((noinline)) void expand_panels(real *to, int64_t to_step, int64_t panel, const struct gt_call *g, struct range rows,
                                                    struct range k) {
    const struct expansion e = expansion_for(g, 0);
    const int complex_alpha = g->alpha_imag != 0;
    const int64_t run = g->trans_a ? 64 : 32;
    struct complex_block b = {.to_ld = panel, .step = row_step(g), .ld = column_step(g)};
    for (int64_t first = 0; first < k.count; first += run) {
        b.lines = min64(run, k.count - first) / 2;
        b.from = element_of_a(g, rows.first, k.first + first);
        b.to = to + first * panel;
        for (int64_t r = 0; r < rows.count; r += panel, b.from += panel / 2 * b.step, b.to += to_step) {
            b.length = min64(panel, rows.count - r);
            expand(&e, b, 0, complex_alpha);
        }
    }
}

/* Lines of y along k, from a B that is transposed. */
static __attribute__((noinline)) void transpose_elements(real *to, int64_t to_ld, const struct gt_call *g, struct range cols, struct range k) {
    /* A cache line of each of y's lines at a time. */
    enum { STEPS = 64 / sizeof(real) };
    const int64_t ld = 2 * g->ldb;
    const real *from = (const real *)g->b + 2 * cols.first + k.first * g->ldb;
    int64_t p = 0;
    for (; p + STEPS <= k.count; p += STEPS, from += STEPS / 2 * ld)
        for (int64_t j = 0; j < cols.count; j++)
            UNROLLED for (int i = 0; i < STEPS; i += LANES) store(to + j * to_ld + p + i, gather(from + 2 * j + i / 2 * ld, ld));
    for (; p < k.count; p += 2, from += ld)
        for (int64_t j = 0; j < cols.count; j++) __builtin_memcpy(to + j * to_ld + p, from + 2 * j, 2 * sizeof(real));
}

/* The micro-kernels take a real beta, so a complex one gets a pass over C of its own. */
static __attribute__((noinline)) void scale_by_beta(const struct gt_call *g) {
    const real re = g->beta, im = g->beta_imag;
    const vec exchanged_scale = each_element(-im, im);
    for (int64_t j = 0; j < g->n; j++) {
        real *c = (real *)g->c + 2 * j * g->ldc, *end = c + 2 * g->m;
        for (; c + LANES <= end; c += LANES) store(c, load(c, 0) * re + exchange_parts(load(c, 0)) * exchanged_scale);
        for (; c < end; c += 2) {
            const real old = c[0];
            c[0] = re * old - im * c[1];
            c[1] = re * c[1] + im * old;
        }
    }
}

/* What is left for the micro-kernels, once packing and scale_by_beta have taken the complex scalars. */
GT_INLINE struct gt_call real_product(const struct gt_call *g) {
    return (struct gt_call){
        .m = 2 * g->m, .n = g->n, .k = 2 * g->k, .b = g->b, .ldb = 2 * g->ldb, .trans_b = g->trans_b, .c = g->c, .ldc = 2 * g->ldc,
        .alpha = g->alpha_imag != 0 ? 1 : g->alpha, .beta = g->beta_imag != 0 ? 1 : g->beta,
    };
}
