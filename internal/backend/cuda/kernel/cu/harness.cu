// Makes data and checks results. It shares no arithmetic with the candidates.
#include "element.cuh"

#define EACH(i, count) \
    for (long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x; i < (count); i += (long long)gridDim.x * blockDim.x)

// A complex matrix is treated as real, with twice the rows.
INLINE int parts(const gt_matrix &x) { return x.type == GT_Z32 || x.type == GT_Z64 ? 2 : 1; }

INLINE double get(const gt_matrix &x, long long at) {
    switch (x.type) {
    case GT_R32: case GT_Z32: return ((float *)x.data)[at];
    case GT_R16F: return (float)((Half *)x.data)[at];
    case GT_R16BF: return (float)((BFloat16 *)x.data)[at];
    case GT_R8I: return ((signed char *)x.data)[at];
    case GT_R32I: return ((int *)x.data)[at];
    }
    return ((double *)x.data)[at];
}

INLINE void put(const gt_matrix &x, long long at, double value) {
    switch (x.type) {
    case GT_R32: case GT_Z32: ((float *)x.data)[at] = value; return;
    case GT_R16F: ((Half *)x.data)[at] = (float)value; return;
    case GT_R16BF: ((BFloat16 *)x.data)[at] = (float)value; return;
    case GT_R8I: ((signed char *)x.data)[at] = value; return;
    case GT_R32I: ((int *)x.data)[at] = value; return;
    }
    ((double *)x.data)[at] = value;
}

INLINE int bytes_of(const gt_matrix &x) {
    return x.type == GT_R8I ? 1 : x.type == GT_R16F || x.type == GT_R16BF ? 2 : x.type == GT_R64 || x.type == GT_Z64 ? 8 : 4;
}

INLINE long long count_of(const gt_matrix &x) { return x.rows * parts(x) * x.cols * x.batch; }

INLINE long long offset_of(const gt_matrix &x, long long i) {
    long long rows = x.rows * parts(x);
    return (i / rows / x.cols * x.stride + i / rows % x.cols * x.ld) * parts(x) + i % rows;
}

// A value follows from its offset, so members of a batch that overlap agree on it.
extern "C" __global__ void gemmtune_fill(const gt_fill_arguments g) {
    EACH(i, count_of(g.x)) {
        long long at = offset_of(g.x, i);
        unsigned long long h = (at + (g.seed << 40)) * 0x9e3779b97f4a7c15ull;
        h = (h ^ h >> 31) * 0xbf58476d1ce4e5b9ull;
        h = (h ^ h >> 29) * 0x94d049bb133111ebull;
        double uniform = (h >> 11) * 0x1p-53 - 0.5;
        bool integer = g.pattern == 1 || g.x.type == GT_R8I || g.x.type == GT_R32I;
        put(g.x, at, integer ? rint(20 * uniform) : g.pattern == 2 ? sinf((at + g.seed) % 100000) : uniform);
    }
}

// Part `part` of op(X)[i, j], or zero outside it.
INLINE double element(const gt_matrix &x, long long member, long long i, long long j, int part) {
    long long row = x.trans ? j : i, col = x.trans ? i : j;
    if (row >= x.rows || col >= x.cols) return 0;
    double value = get(x, (member * x.stride + col * x.ld + row) * parts(x) + part);
    return x.trans == 2 && part ? -value : value;
}

// The product in f64, 64 x 64 of it for each block of 256 threads. COMPENSATED carries the rounding errors along, for
// inputs that are f64 themselves. The complex a is the real matrix [[re, -im], [im, re]], and b the column [re, im].
template <bool COMPENSATED> INLINE void product(const gt_product_arguments &g) {
    double(*a)[65] = (double(*)[65])shared_memory(), (*b)[65] = a + 16;
    int is_complex = parts(g.a) - 1, x = threadIdx.x % 16, y = threadIdx.x / 16;
    long long m = g.m << is_complex, down = (m + 63) / 64, across = (g.n + 63) / 64;
    long long row = blockIdx.x % down * 64, col = blockIdx.x / down % across * 64, member = blockIdx.x / down / across;
    double sums[4][4] = {}, errors[4][4] = {};
    for (long long first = 0; first < g.k << is_complex; first += 16) {
        __syncthreads();
        for (int u = 0; u < 4; u++) {
            int w = g.a.trans ? y + 16 * u : x + 16 * u, k = g.a.trans ? x : y, p = w & is_complex, q = k & is_complex;
            a[k][w] = (q > p ? -1 : 1) * element(g.a, member, (row + w) >> is_complex, (first + k) >> is_complex, p ^ q);
            w = g.b.trans ? x + 16 * u : y + 16 * u;
            k = g.b.trans ? y : x;
            b[k][w] = element(g.b, member, (first + k) >> is_complex, col + w, k & is_complex);
        }
        __syncthreads();
        for (int k = 0; k < 16; k++)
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
    UNROLL for (int i = 0; i < 4; i++)
        UNROLL for (int j = 0; j < 4; j++) {
            long long r = row + x + 16 * i, c = col + y + 16 * j;
            if (r >= m || c >= g.n) continue;
            double value = g.alpha * (sums[i][j] + errors[i][j]);
            if (g.beta != 0) value += g.beta * element(g.c, member, r >> is_complex, c, r & is_complex);
            if (g.bias.data) value += get(g.bias, r);
            g.product[(member * g.n + c) * m + r] = value;
        }
}

extern "C" __global__ void __launch_bounds__(256) gemmtune_product(const gt_product_arguments g) { product<false>(g); }
extern "C" __global__ void __launch_bounds__(256) gemmtune_exact_product(const gt_product_arguments g) { product<true>(g); }

// Compares D with the product. It then sets every bit of D, as in the guard bytes, for gemmtune_scan.
extern "C" __global__ void gemmtune_compare(const gt_compare_arguments g) {
    EACH(i, count_of(g.d)) {
        long long at = offset_of(g.d, i);
        double got = get(g.d, at), want = g.product[i], bound = g.relative * fabs(want) + g.absolute;
        unsigned long long share = bound > 0 ? __float_as_uint(fabs(got - want) / bound) : 0, both = share << 32 | __float_as_uint(bound);
        if (both > g.verdict->nearest) atomicMax(&g.verdict->nearest, both);
        if (!(fabs(got - want) <= bound) && !g.verdict->wrong && atomicAdd(&g.verdict->wrong, 1ull) == 0)
            g.verdict->index = i, g.verdict->got = got, g.verdict->want = want;
        for (int byte = 0; byte < bytes_of(g.d); byte++) ((unsigned char *)g.d.data)[at * bytes_of(g.d) + byte] = 0xff;
    }
}

// Adds a digest of some memory to the verdict: zero where every bit is set. Reading so much also empties the L2 cache.
extern "C" __global__ void gemmtune_scan(const gt_scan_arguments g) {
    unsigned long long digest = 0;
    _Pragma("unroll 4") EACH(i, g.bytes / 16) {
        auto words = load<4>((const unsigned *)g.data + 4 * i);
        UNROLL for (int e = 0; e < 4; e++) digest += ~words.at[e];
    }
    if (digest) atomicAdd(&g.verdict->digest, digest);
}
