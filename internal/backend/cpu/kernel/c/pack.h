/* Copies of an operand into the order that a micro-kernel reads it in, as reals. */
#include "vector.h"

/* Lines stay lines: to[r * to_ld + p] = from[r * ld + p]. */
GT_INLINE void copy_lines(real *to, int64_t to_ld, const char *from, int64_t ld, int64_t lines, int64_t length, const int narrow) {
    for (int64_t r = 0; r < lines; r++, to += to_ld, from = at(from, ld, narrow)) {
        if (length < LANES) {
            for (int64_t p = 0; p < length; p++) to[p] = load_one(at(from, p, narrow), narrow);
            continue;
        }
        for (int64_t p = 0; p + LANES < length; p += LANES) {
            __builtin_prefetch(at(from, ld + p, narrow));
            store(to + p, load(at(from, p, narrow), narrow));
        }
        store(to + length - LANES, load(at(from, length - LANES, narrow), narrow));
    }
}

/*
 * Cuts from[r + p * ld] into panels of `panel` rows, each stored a step of k at a time.
 * A step that is no whole number of vectors runs over into the next, so a panel needs one spare vector after it.
 */
GT_INLINE void copy_panels(real *to, int64_t to_step, int64_t panel, const char *from, int64_t ld, int64_t rows, int64_t depth,
                           const int narrow) {
    /* A few lines at a time: the source is read in long runs, and each panel is written in whole cache lines. */
    enum { LINES = 8 };
    const int64_t reach = round_up(panel, LANES);
    for (int64_t first = 0; first < depth; first += LINES) {
        const int64_t lines = min64(LINES, depth - first);
        real *target = to + first * panel;
        for (int64_t r = 0; r < rows; r += panel, target += to_step) {
            const char *source = at(from, r + first * ld, narrow);
            if (r + reach > rows) {
                copy_lines(target, panel, source, ld, lines, min64(panel, rows - r), narrow);
                continue;
            }
            for (int64_t p = 0; p < lines; p++, source = at(source, ld, narrow))
                for (int64_t i = 0; i < reach; i += LANES) {
                    __builtin_prefetch(at(source, LINES * ld + i, narrow));
                    store(target + p * panel + i, load(at(source, i, narrow), narrow));
                }
        }
    }
}

/* Shuffles are cheap only within 16 bytes, so a block to transpose is LANES lines of that length. */
#define SIDE (16 / (int)sizeof(real))
typedef real side __attribute__((vector_size(16), aligned(1), may_alias));

/* The first SIDE elements of a line, and in a wider vector those of each SIDE-th line below it. */
GT_INLINE vec load_sides(const char *p, int64_t ld, const int narrow) {
#if VECTOR_BYTES == 16
    (void)ld;
    return load(p, narrow);
#elif VECTOR_BYTES == 64
    /* Only baked kernels come here, and they have no narrow types. */
    vec v;
    __asm__("vmovups %1, %x0\n\tvinsertf32x4 $1, %2, %0, %0\n\tvinsertf32x4 $2, %3, %0, %0\n\tvinsertf32x4 $3, %4, %0, %0"
            : "=&v"(v)
            : "m"(*(const side *)p), "m"(*(const side *)at(p, SIDE * ld, narrow)),
              "m"(*(const side *)at(p, 2 * SIDE * ld, narrow)), "m"(*(const side *)at(p, 3 * SIDE * ld, narrow)));
    return v;
#else
    const char *q = at(p, SIDE * ld, narrow);
#if NARROW
    typedef uint64_t loose_word __attribute__((aligned(1), may_alias));
    typedef uint64_t words __attribute__((vector_size(16)));
    if (narrow) return widen((half_vec)(words){*(const loose_word *)p, *(const loose_word *)q});
#endif
    vec v;
    __asm__("vmovups %1, %x0\n\tvinsertf128 $1, %2, %0, %0" : "=&x"(v) : "m"(*(const side *)p), "m"(*(const side *)q));
    return v;
#endif
}

/* The same shuffle of each 16 bytes. Lanes are numbered as if the vectors had no more than that. */
#define LANE(n, i) (n * SIDE + i % SIDE + i / SIDE * LANES)
#if IS_F64
#define ONE_SIDE(n, i, j) LANE(n, i), LANE(n, j)
#else
#define ONE_SIDE(n, i, j, k, l) LANE(n, i), LANE(n, j), LANE(n, k), LANE(n, l)
#endif
#if VECTOR_BYTES == 16
#define EACH_SIDE(a, b, ...) SHUFFLE(a, b, __VA_ARGS__)
#elif VECTOR_BYTES == 32
#define EACH_SIDE(a, b, ...) SHUFFLE(a, b, ONE_SIDE(0, __VA_ARGS__), ONE_SIDE(1, __VA_ARGS__))
#else
#define EACH_SIDE(a, b, ...) \
    SHUFFLE(a, b, ONE_SIDE(0, __VA_ARGS__), ONE_SIDE(1, __VA_ARGS__), ONE_SIDE(2, __VA_ARGS__), ONE_SIDE(3, __VA_ARGS__))
#endif

GT_INLINE void transpose_block(real *to, int64_t to_ld, const char *from, int64_t ld, const int narrow) {
    vec v[SIDE];
    UNROLLED for (int i = 0; i < SIDE; i++) v[i] = load_sides(at(from, i * ld, narrow), ld, narrow);
#if IS_F64
    store(to, EACH_SIDE(v[0], v[1], 0, 2));
    store(to + to_ld, EACH_SIDE(v[0], v[1], 1, 3));
#else
    vec low01 = EACH_SIDE(v[0], v[1], 0, 4, 1, 5), high01 = EACH_SIDE(v[0], v[1], 2, 6, 3, 7);
    vec low23 = EACH_SIDE(v[2], v[3], 0, 4, 1, 5), high23 = EACH_SIDE(v[2], v[3], 2, 6, 3, 7);
    store(to, EACH_SIDE(low01, low23, 0, 1, 4, 5));
    store(to + to_ld, EACH_SIDE(low01, low23, 2, 3, 6, 7));
    store(to + 2 * to_ld, EACH_SIDE(high01, high23, 0, 1, 4, 5));
    store(to + 3 * to_ld, EACH_SIDE(high01, high23, 2, 3, 6, 7));
#endif
}

/* to[p * to_ld + r] = from[r * ld + p]. The last block each way moves back to end with the matrix. */
GT_INLINE void transpose(real *to, int64_t to_ld, const char *from, int64_t ld, int64_t lines, int64_t length, const int narrow,
                         const int fetch) {
    if (lines < LANES || length < SIDE) {
        for (int64_t r = 0; r < lines; r++)
            for (int64_t p = 0; p < length; p++) to[p * to_ld + r] = load_one(at(from, r * ld + p, narrow), narrow);
        return;
    }
    for (int64_t next = 0; next < lines; next += LANES) {
        const int64_t r = min64(next, lines - LANES);
        const char *source = at(from, r * ld, narrow);
        for (int64_t p = 0; p + SIDE < length; p += SIDE) {
            /* Each step fetches two of the next lines, so that every cache line of them gets its turn. */
            const char *ahead = at(source, (LANES + (uint64_t)p / SIDE * 2 % LANES) * ld + p, narrow);
            if (fetch) __builtin_prefetch(ahead), __builtin_prefetch(at(ahead, ld, narrow));
            transpose_block(to + p * to_ld + r, to_ld, at(source, p, narrow), ld, narrow);
        }
        transpose_block(to + (length - SIDE) * to_ld + r, to_ld, at(source, length - SIDE, narrow), ld, narrow);
    }
}
