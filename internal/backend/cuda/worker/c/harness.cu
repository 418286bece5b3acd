// Makes data and checks results. It shares no arithmetic with the candidates. TYPE_F32 and the like are the types' codes.
#include "element.cuh"
#include "harness.h"

#define EACH(i, count) \
    for (long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x; i < (count); i += (long long)gridDim.x * blockDim.x)

// An 8-bit float, whose least magnitude is 2 to the power of -LEAST. It is only ever an input, so it is cut off, and has no NaN.
template <int FRACTION_BITS, int LEAST, int LARGEST_CODE> struct Float8 {
    static constexpr unsigned long long one = 1 << FRACTION_BITS;
    unsigned char bits;

    INLINE Float8(double x) {
        const unsigned long long units = fabs(x) < 1 << 20 ? fabs(x) * (1 << LEAST) : 1ull << 40;
        int shift = 0;
        while (units >> shift >= 2 * one) shift++;
        bits = (x < 0) << 7 | min((int)(shift * one + (units >> shift)), LARGEST_CODE);
    }

    INLINE operator double() const {
        const unsigned long long exponent = (bits & 127) >> FRACTION_BITS, fraction = bits % one;
        const double magnitude = (double)(exponent ? (one + fraction) << (exponent - 1) : fraction) / (1 << LEAST);
        return bits >> 7 ? -magnitude : magnitude;
    }
};

using E4M3 = Float8<3, 9, 0x7e>;
using E5M2 = Float8<2, 16, 0x7b>;

INLINE double stored_part(const matrix *x, long long at) {
#define LOAD(name, T) if (x->type == TYPE_##name) return ((T *)x->data)[at];
    PART_TYPES(LOAD)
    return 0;
}

INLINE void store_part(const matrix *x, long long at, double value) {
#define STORE(name, T) if (x->type == TYPE_##name) ((T *)x->data)[at] = (T)value;
    PART_TYPES(STORE)
}

struct Position {
    long long row, col, member;
};

INLINE Position position(long long index, long long rows, long long cols) { return {index % rows, index / rows % cols, index / rows / cols}; }

// The bits of an element of a row of op(A) or a column of op(B), or 0 for an ordinary one. Lines of every kind meet in
// the product at the same few k, so Inf is multiplied by 1, by 0 and by Inf of either sign, and added to -Inf.
INLINE unsigned special_bits(long long line, long long k, long long depth) {
    constexpr unsigned one = 0x3f800000, minus = 0x80000000, infinity = 0x7f800000;
    const bool first = k == 0, middle = k == depth / 2, last = k == depth - 1;
    switch (line % 16) {
    case 0: return first ? infinity : 0;
    case 1: return first || middle || last ? one : 0;
    case 2: return first || middle || last ? minus : 0;
    case 3: return last ? minus | infinity : 0;
    case 4: return middle ? 0x7fffffff : 0; // Rounding this NaN by an addition carries into the sign.
    case 5: return first ? minus | infinity : last ? infinity : 0;
    case 6: return middle ? infinity + 1 : 0; // Cutting this NaN off leaves Inf.
    }
    return 0;
}

// The bits of an f32 element of other data than the operand's own, which is uniform in ±0.5.
INLINE unsigned test_bits(const fill_arguments &g, const Position &p) {
    constexpr int binades = 40, bias = 127;
    const double own = initial_value(&g.x, p.member, p.row, p.col, 0);
    const unsigned bits = __float_as_uint(own);
    if (g.data == POSITIVE_DATA) return __float_as_uint(own + 0.5);
    if (g.data == SCALED_DATA) return (bits & 0x807fffff) | (bias - binades / 2 + scramble(bits) % binades) << 23;
    const unsigned special = g.along_k ? special_bits(p.col, p.row, g.x.rows) : special_bits(p.row, p.col, g.x.cols);
    return special ? special : bits;
}

extern "C" __global__ void gemmtune_fill(const fill_arguments g) {
    const matrix *x = &g.x;
    const int is_complex = x->parts - 1;
    EACH(index, x->rows * x->parts * x->cols * x->batch) {
        const Position p = position(index, x->rows * x->parts, x->cols);
        const long long i = p.row >> is_complex, at = part_index(x, p.member, 0, p.col) + p.row;
        if (g.stored_only && !is_stored(x, i, p.col)) continue;
        if (g.data != OWN_DATA) ((unsigned *)x->data)[at] = test_bits(g, p);
        else if (x->distribution != POISON) store_part(x, at, initial_value(x, p.member, i, p.col, p.row & is_complex));
        else for (int byte = 0; byte < x->part_bytes; byte++) x->data[at * x->part_bytes + byte] = -1;
    }
}

// Starts the sums with the scaled addend and the bias.
extern "C" __global__ void gemmtune_addend(const addend_arguments g) {
    EACH(index, g.to.rows * g.to.cols * g.to.batch) {
        const Position p = position(index, g.to.rows, g.to.cols);
        const double weight = fabs(g.scale.real) + fabs(g.scale.imaginary);
        const double value = weight != 0 ? right_element(&g.addend, p.member, p.row, p.col) : 0;
        const double other_part = g.scale.imaginary != 0 ? right_element(&g.addend, p.member, p.row ^ 1, p.col) : 0;
        const double bias = g.bias.rows ? stored_part(&g.bias, p.row) : 0;
        g.to.sums[index] = g.scale.real * value + (p.row & 1 ? 1 : -1) * g.scale.imaginary * other_part + bias;
        if (g.to.sizes) g.to.sizes[index] = weight * fabs(value) + fabs(bias);
    }
}

INLINE double scale_factor(const matrix *scales, long long i) { return scales->rows ? stored_part(scales, scales->rows > 1 ? i : 0) : 1; }

// Adds a product in f64, a tile of it for each block, and 4 x 4 numbers for each thread. COMPENSATED carries the
// rounding errors along, for inputs that are f64 themselves.
template <bool COMPENSATED> INLINE void product(const product_arguments &g) {
    using Line = double[PRODUCT_TILE + 1];
    Line *a = (Line *)shared_memory(), *b = a + PRODUCT_STEP;
    const int x = threadIdx.x % 16, y = threadIdx.x / 16;
    const long long rows = g.to.rows, cols = g.to.cols, depth = g.to.depth;
    const Position tile = position(blockIdx.x, (rows + PRODUCT_TILE - 1) / PRODUCT_TILE, (cols + PRODUCT_TILE - 1) / PRODUCT_TILE);
    const long long row = tile.row * PRODUCT_TILE, col = tile.col * PRODUCT_TILE;
    // Neighbouring threads read neighbouring addresses.
    const bool a_along_k = g.left.operation != PLAIN, b_along_k = g.right.operation == PLAIN;
    const int a_k = a_along_k ? x : y, b_k = b_along_k ? x : y;
    double sums[4][4] = {}, errors[4][4] = {};
    for (long long first = 0; first < depth; first += PRODUCT_STEP) {
        __syncthreads();
        for (int u = 0; u < 4; u++) {
            const int i = (a_along_k ? y : x) + 16 * u, j = (b_along_k ? y : x) + 16 * u;
            const double left = row + i < rows && first + a_k < depth ? left_element(&g.left, tile.member, row + i, first + a_k) : 0;
            const double right = col + j < cols && first + b_k < depth ? right_element(&g.right, tile.member, first + b_k, col + j) : 0;
            a[a_k][i] = g.pass == MAGNITUDES ? fabs(left) : left;
            b[b_k][j] = g.pass == MAGNITUDES ? fabs(right) : right;
        }
        __syncthreads();
        for (int k = 0; k < PRODUCT_STEP && row + x < rows && col + y < cols; k++)
            UNROLL for (int i = 0; i < 4; i++)
                UNROLL for (int j = 0; j < 4; j++) {
                    double p = a[k][x + 16 * i], q = b[k][y + 16 * j], &sum = sums[i][j];
                    if (COMPENSATED) {
                        double term = __dmul_rn(p, q), next = __dadd_rn(sum, term), taken = next - sum;
                        errors[i][j] += (sum - (next - taken)) + (term - taken) + fma(p, q, -term);
                        sum = next;
                    } else {
                        sum += p * q;
                    }
                }
    }
    double *to = (g.pass == MAGNITUDES ? g.to.sizes : g.to.sums) + tile.member * cols * rows;
    UNROLL for (int i = 0; i < 4; i++)
        UNROLL for (int j = 0; j < 4; j++) {
            const long long r = row + x + 16 * i, c = col + y + 16 * j;
            if (r >= rows || c >= cols) continue;
            const double value = g.scale * scale_factor(&g.row_scales, r) * scale_factor(&g.col_scales, c) * (sums[i][j] + errors[i][j]);
            // An imaginary scale moves a sum to the element's other part.
            if (g.pass == IMAGINARY_SCALE) to[c * rows + (r ^ 1)] += r & 1 ? -value : value;
            else to[c * rows + r] += value;
        }
}

extern "C" __global__ void __launch_bounds__(HARNESS_THREADS) gemmtune_product(const product_arguments g) { product<false>(g); }
extern "C" __global__ void __launch_bounds__(HARNESS_THREADS) gemmtune_exact_product(const product_arguments g) { product<true>(g); }

// GELU's tanh form, written with the logistic function.
INLINE double activated(int activation, double x) {
    if (activation == EPILOGUE_GELU) return x / (1 + exp(-sqrt(8 / 3.14159265358979323846) * x * (1 + 0.044715 * x * x)));
    return activation == EPILOGUE_RELU && x < 0 ? 0 : x;
}

extern "C" __global__ void gemmtune_compare(const compare_arguments g) {
    verdict *v = g.verdict;
    EACH(index, g.with.rows * g.with.cols * g.with.batch) {
        const Position p = position(index, g.with.rows, g.with.cols);
        const double got = g.solves ? 0 : right_element(&g.result, p.member, p.row, p.col), sum = g.with.sums[index];
        const double want = activated(g.activation, sum), activation_bound = g.activation ? g.activation_error * fabs(sum) : 0;
        const double size = !g.with.sizes ? 0 : g.with.sizes[index] + (g.result.x.parts == 2 ? g.with.sizes[index ^ 1] : 0);
        const double error = fabs(got - want), bound = g.bound.summing * size + g.bound.storing * fabs(want) + g.bound.floor + activation_bound;
        const bool is_special = g.not_finite && sum - sum != 0;
        if (is_special && (got == want || (got != got && want != want))) continue;
        // A result beyond the type's range rightly overflows.
        if (fabs(got) > g.bound.largest && fabs(want) + bound >= g.bound.largest) continue;
        const unsigned long long share = bound > 0 ? __float_as_uint(error / bound) : 0, both = share << 32 | __float_as_uint(bound);
        if (both > v->nearest) atomicMax(&v->nearest, both);
        if ((error <= bound && !is_special) || v->wrong || atomicAdd(&v->wrong, 1ull)) continue;
        v->index = index;
        v->error = error;
        v->bound = bound;
        v->size = size;
        v->got = got;
        v->want = want;
    }
}

// Sums the squares of the errors and of the expected values. No atomics are used, so every run gives the same bits.
extern "C" __global__ void gemmtune_norm(const norm_arguments g) {
    squares *of_threads = (squares *)shared_memory(), sum = {};
    EACH(index, g.with.rows * g.with.cols * g.with.batch) {
        const Position p = position(index, g.with.rows, g.with.cols);
        const double want = activated(g.activation, g.with.sums[index]), error = right_element(&g.result, p.member, p.row, p.col) - want;
        sum.error += error * error;
        sum.expected += want * want;
    }
    of_threads[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x) return;
    for (int i = 1; i < HARNESS_THREADS; i++) {
        sum.error += of_threads[i].error;
        sum.expected += of_threads[i].expected;
    }
    g.of_blocks[blockIdx.x] = sum;
}

// Adds a digest of some memory to the verdict, to which poison adds nothing. Reading so much also empties the L2 cache.
extern "C" __global__ void gemmtune_scan(const scan_arguments g) {
    unsigned long long digest = 0;
    _Pragma("unroll 4") EACH(i, g.bytes / 16) {
        auto words = load<4>((const unsigned *)g.data + 4 * i);
        UNROLL for (int e = 0; e < 4; e++) digest += ~words.at[e];
    }
    if (digest) atomicAdd(&g.verdict->digest, digest);
}
