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

/* How a line of A becomes two lines of x: multiplied by signs, and with its parts exchanged and multiplied by others. */
struct expansion {
    /* An element is first scaled: itself times the one, and its exchanged parts times the other. */
    vec straight_scale, exchanged_scale;
    vec first_signs, second_signs;
    int has_alpha;
};

/* x's two lines are the block's rows where they run along k, and else its columns. */
GT_INLINE struct expansion expansion_for(const struct gt_call *g, int along_k) {
    const real a_sign = g->trans_a == GT_OP_C ? -1 : 1, b_sign = g->trans_b == GT_OP_C ? -1 : 1;
    const int has_alpha = g->alpha_imag != 0;
    const real re = has_alpha ? g->alpha : 1, im = g->alpha_imag;
    return (struct expansion){
        .straight_scale = each_element(re, a_sign * re), .exchanged_scale = each_element(-a_sign * im, im), .has_alpha = has_alpha,
        .first_signs = each_element(1, along_k ? -b_sign : 1), .second_signs = each_element(along_k ? 1 : -b_sign, b_sign),
    };
}

GT_INLINE void expand_vector(const struct expansion *e, real *first, real *second, vec a) {
    vec v = a * e->straight_scale;
    if (e->has_alpha) v += exchange_parts(a) * e->exchanged_scale;
    store(first, v * e->first_signs);
    store(second, exchange_parts(v) * e->second_signs);
}

/* Fills `length` reals of two lines, from elements that lie `step` apart. The last vector moves back to end with them. */
GT_INLINE void expand_line(const struct expansion *e, real *first, real *second, const real *from, int64_t step, int64_t length) {
    for (int64_t i = 0; length < LANES && i < length; i += 2, from += step) {
        real one[LANES], other[LANES];
        expand_vector(e, one, other, each_element(from[0], from[1]));
        __builtin_memcpy(first + i, one, 2 * sizeof(real));
        __builtin_memcpy(second + i, other, 2 * sizeof(real));
    }
    for (int64_t next = 0; length >= LANES && next < length; next += LANES) {
        const int64_t i = min64(next, length - LANES);
        expand_vector(e, first + i, second + i, gather(from + (i >> 1) * step, step));
    }
}

/* The element of A that x[row, p] comes from. */
GT_INLINE const real *element_of_a(const struct gt_call *g, int64_t row, int64_t p) {
    return (const real *)g->a + (g->trans_a ? p + row * g->lda : row + p * g->lda);
}

/* Lines of x along k, for dot products. */
static void expand_along_k(real *to, int64_t to_ld, const struct gt_call *g, struct range rows, struct range k) {
    const struct expansion e = expansion_for(g, 1);
    const int64_t ld = 2 * g->lda;
    for (int64_t r = 0; r < rows.count; r += 2, to += 2 * to_ld) {
        const real *from = element_of_a(g, rows.first + r, k.first);
        if (g->trans_a) expand_line(&e, to, to + to_ld, from, 2, k.count);
        else expand_line(&e, to, to + to_ld, from, ld, k.count);
    }
}

/* Panels of x, each stored a step of k at a time. A is read in long runs, whichever way it lies. */
static void expand_panels(real *to, int64_t to_step, int64_t panel, const struct gt_call *g, struct range rows, struct range k) {
    enum { STEPS = 16 };
    const struct expansion e = expansion_for(g, 0);
    const int64_t ld = 2 * g->lda, run = g->trans_a ? k.count : STEPS, transposed = g->trans_a;
    for (int64_t first = 0; first < k.count; first += run)
        for (int64_t r = 0, i = 0; r < rows.count; r += panel, i++) {
            const int64_t length = min64(panel, rows.count - r), steps = min64(run, k.count - first);
            const real *from = element_of_a(g, rows.first + r, k.first + first);
            real *target = to + i * to_step + first * panel;
            for (int64_t p = 0; transposed && p < steps; p += 2, from += 2, target += 2 * panel)
                expand_line(&e, target, target + panel, from, ld, length);
            for (int64_t p = 0; !transposed && p < steps; p += 2, from += ld, target += 2 * panel) {
                __builtin_prefetch(from + STEPS / 2 * ld);
                expand_line(&e, target, target + panel, from, 2, length);
            }
        }
}

/* Lines of y along k, from a B that is transposed. */
static void transpose_elements(real *to, int64_t to_ld, const struct gt_call *g, struct range cols, struct range k) {
    enum { STEPS = 16 };
    const int64_t ld = 2 * g->ldb;
    for (int64_t first = 0; first < k.count; first += STEPS) {
        const int64_t steps = min64(STEPS, k.count - first);
        const real *from = (const real *)g->b + 2 * cols.first + (k.first + first) * g->ldb;
        real *target = to + first;
        for (int64_t j = 0; j < cols.count; j++, from += 2, target += to_ld) {
            int64_t p = 0;
            for (; p + LANES <= steps; p += LANES) store(target + p, gather(from + (p >> 1) * ld, ld));
            for (; p < steps; p += 2) __builtin_memcpy(target + p, from + (p >> 1) * ld, 2 * sizeof(real));
        }
    }
}

/* The micro-kernels take a real beta, so a complex one gets a pass over C of its own. */
static void scale_by_beta(const struct gt_call *g) {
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
