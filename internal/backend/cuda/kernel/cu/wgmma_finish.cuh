// Turns a consumer's sums into elements of D.
//
// A fragment is a thread's four sums in 8 columns: two neighbours in one row, and the two that lie 8 rows below.
#pragma once
#include "activation.cuh"
#include "wgmma_operand.cuh"

template <class T> INLINE void store_if(bool condition, void *to, T value) {
    Vector<unsigned, (sizeof(T) + 3) / 4> words = {};
    memcpy(&words, &value, sizeof value);
    store_bytes_if<sizeof(T)>(condition, to, words.at);
}

using Sums = float[ROW_BLOCKS][COLUMNS / 2];

struct Finish {
    using Out = Element<OUT_TYPE>::type;
    enum { NO_SCALES, TENSOR_SCALES, ROW_SCALES };
    static constexpr int per_block = COLUMNS / 8, fragments = ROW_BLOCKS * per_block;
    static constexpr int buffer_bytes = STORE_LINES * GT_LINE;
    static constexpr bool stores_boxes = STORE_LINES > 0 && BYTES_D == GT_PIECE;

    const gt_wgmma_arguments &g;
    int consumer;
    // Two buffers of STORE_LINES columns of D, which take turns.
    char *buffers;
    Barrier *terms_landed;
    int turn = 0, thread = threadIdx.x % WARPGROUP, lane = thread % 32, warp = thread / 32;
    float alpha = SCALING == TENSOR_SCALES ? g.alpha * *g.scale_a * *g.scale_b : g.alpha;

    struct Index {
        int i, j;
    };

    static INLINE Index in_result(int row, int column) { return SWAP ? Index{column, row} : Index{row, column}; }
    INLINE int first_row(Tile tile, int block) const { return tile.row + (consumer * ROW_BLOCKS + block) * 64; }

    INLINE Index index(Tile tile, int fragment) const {
        return in_result(first_row(tile, fragment / per_block) + warp * 16 + lane / 4, tile.column + fragment % per_block * 8 + lane % 4 * 2);
    }

    static INLINE Index in_fragment(int e) { return in_result(e / 2 * 8, e % 2); }

    // With a split k, the last block's share may reach past the last fragment.
    INLINE bool is_inside(int fragment, Index from, Index step) const { return fragment < fragments && step.i < g.m - from.i && step.j < g.n - from.j; }

    // What is needed last can be on its way during the product.
    INLINE void prefetch(Tile tile) const {
        constexpr int line = GT_LINE / sizeof(Out), height = SWAP ? COLUMNS : 64 * ROW_BLOCKS, width = SWAP ? 64 * ROW_BLOCKS : COLUMNS;
        constexpr int lines = (height + line - 1) / line;
        const Index corner = in_result(first_row(tile, 0), tile.column);
        const int i = min(corner.i + thread * height / WARPGROUP, g.m - 1), j = min(corner.j + thread * width / WARPGROUP, g.n - 1);
        if (EPILOGUE & EPILOGUE_BIAS) prefetch_line((const Out *)g.bias + i);
        if (SCALING == ROW_SCALES) prefetch_line(g.scale_a + i), prefetch_line(g.scale_b + j);
        for (int at = thread; READS_C && at < lines * width; at += WARPGROUP)
            prefetch_line(c(tile, {min(corner.i + at % lines * line, g.m - 1), min(corner.j + at / lines, g.n - 1)}));
    }

    INLINE const Out *c(Tile tile, Index at) const { return (const Out *)g.c + tile.member * g.stride_c + at.j * g.ldc + at.i; }
    INLINE Out *d(Tile tile, Index at) const { return (Out *)g.d + tile.member * g.stride_d + at.j * g.ldd + at.i; }

    // What belongs to a fragment's two rows, or to its two columns. The compiler drops a factor of 1 and a term of -0.
    struct Side {
        float scale[2] = {1, 1}, bias[2] = {-0.0f, -0.0f};
    };

    // A place outside D reads the nearest numbers, which saves a branch.
    template <bool ALONG_M> INLINE Side side(Index first, int step) const {
        Side side;
        UNROLL for (int e = 0; e < 2; e++) {
            const int at = ALONG_M ? min(first.i + e * step, g.m - 1) : min(first.j + e * step, g.n - 1);
            if (SCALING == ROW_SCALES) side.scale[e] = (ALONG_M ? g.scale_a : g.scale_b)[at];
            if (ALONG_M && (EPILOGUE & EPILOGUE_BIAS)) side.bias[e] = ((const Out *)g.bias)[at];
        }
        return side;
    }

    // All values are made before the first is stored, so that their loads can be in flight together.
    template <int COUNT> INLINE void evaluate(float *sums, Tile tile, int first) const {
        Side rows;
        UNROLL for (int f = 0; f < COUNT; f++) {
            const Index corner = index(tile, first + f);
            if (f == 0 || (ROW_BLOCKS > 1 && (first + f) % per_block == 0)) rows = side<!SWAP>(corner, 8);
            const Side columns = side<SWAP>(corner, 1);
            const Out *old = c(tile, corner);
            UNROLL for (int e = 0; e < 4; e++) {
                const Index step = in_fragment(e);
                float x = alpha * rows.scale[e / 2] * columns.scale[e % 2] * sums[4 * f + e];
                if (READS_C && is_inside(first + f, corner, step)) x += g.beta * (float)old[step.j * g.ldc + step.i];
                sums[4 * f + e] = activate(x + rows.bias[e / 2] + columns.bias[e % 2]);
            }
        }
    }

    template <int COUNT> INLINE void store_directly(const float *values, Tile tile, int first) const {
        constexpr int v = SWAP && BYTES_D >= 2 * sizeof(Out) ? 2 : 1;
        const Index origin = index(tile, first);
        Out *start = d(tile, origin);
        UNROLL for (int f = 0; f < COUNT; f++)
            UNROLL for (int e = 0; e < 4; e += v) {
                const int blocks = ROW_BLOCKS > 1 ? (first + f) / per_block - first / per_block : 0;
                const Index step = in_result(64 * blocks + e / 2 * 8, 8 * (f - blocks * per_block) + e % 2);
                Vector<Out, v> run;
                UNROLL for (int i = 0; i < v; i++) run.at[i] = values[4 * f + e + i];
                store_if(is_inside(first + f, origin, step), start + step.j * g.ldd + step.i, run);
            }
    }

    // TMA cannot write a column that is not aligned. Eight threads write its whole pieces, and the elements at its two
    // ends. A thread's columns lie 16 apart, so they are all misaligned alike.
    INLINE void store_unaligned(const char *buffer, Tile tile, Index corner) const {
        constexpr int lines_at_once = WARPGROUP / 8;
        const int piece = thread % 8, line = thread / 8, count = min(64, g.m - corner.i);
        Out *column = d(tile, {corner.i, corner.j + line});
        const int head = -(unsigned)(unsigned long long)column % GT_PIECE / sizeof(Out);
        const int start = head + 8 * piece, last = head + max(count - head, 0) / 8 * 8 + piece;
        UNROLL for (int pass = 0; pass < STORE_LINES; pass += lines_at_once, column += lines_at_once * g.ldd) {
            const auto piece_at = [&](unsigned p) { return (const Piece *)(buffer + pass * GT_LINE + swizzled(line, p % 8)); };
            const auto element_at = [&](unsigned i) { return ((const Vector<Out, 1> *)piece_at(i / 8))[i % 8]; };
            const bool exists = corner.j + line + pass < g.n;
            store_if(exists && start + 8 <= count, column + start, shifted(*piece_at(piece), *piece_at(piece + 1), head * sizeof(Out)));
            store_if(exists && piece < min(head, count), column + piece, element_at(piece));
            store_if(exists && last < count, column + last, element_at(last));
        }
    }

    // Passes 64 elements of STORE_LINES columns at a time through shared memory, which turns 16-bit results into whole lines.
    INLINE void store_by_lines(const float *values, Tile tile) {
        constexpr int at_once = (SWAP ? 64 : STORE_LINES) / 8;
        UNROLL for (int first = 0; first < fragments; first += at_once) {
            char *buffer = buffers + (turn ^= 1) * buffer_bytes;
            UNROLL for (int f = 0; f < at_once; f += 2) {
                const float *x = values + 4 * (first + f);
                unsigned pairs[4];
                UNROLL for (int e = 0; e < 4; e++) pairs[e] = round_pair<OUT_TYPE == GT_R16BF>(x[2 * e], x[2 * e + 1]);
                const int row_eighth = 2 * warp + lane / 8 % 2, column_eighth = f + lane / 16;
                const Index eighth = in_result(row_eighth, column_eighth);
                store_matrices<!SWAP>(buffer + swizzled(8 * eighth.j + lane % 8, eighth.i), pairs);
            }
            const Index corner = in_result(first_row(tile, first / per_block), tile.column + first % per_block * 8);
            if (stores_boxes) publish_shared();
            // The other buffer is written next.
            if (stores_boxes && thread == 0) stores_wait();
            sync_threads(FIRST_CONSUMER_BARRIER + consumer, WARPGROUP);
            if (!stores_boxes) store_unaligned(buffer, tile, corner);
            else if (thread == 0) store_box(buffer, &g.maps[0], {corner.i, corner.j, tile.member});
        }
    }

    // Each of the blocks that divide k finishes a share of the fragments. It gets their terms from all, in the place of
    // its stages, and adds them in a fixed order.
    static constexpr int share = (fragments + SPLIT_K - 1) / SPLIT_K;
    using Fragment = Vector<float, 4>;

    static INLINE int bytes_of_terms(Place place) {
        return max(0, min(share, fragments - place.slice * share)) * SPLIT_K * CONSUMERS * WARPGROUP * sizeof(Fragment);
    }

    INLINE void add_slices_and_store(const float *sums, Tile tile, Place place) const {
        const auto term = [&](int slice, int f) { return (Fragment *)shared_memory() + ((slice * CONSUMERS + consumer) * share + f) * WARPGROUP + thread; };
        cluster_arrive<false>();
        cluster_wait();
        UNROLL for (int f = 0; f < fragments; f++) send_to_block(place.in_slice(f / share), term(place.slice, f % share), sums + 4 * f, terms_landed);
        terms_landed->wait(0);
        float totals[4 * share];
        UNROLL for (int f = 0; f < share; f++)
            UNROLL for (int slice = 0; slice < SPLIT_K; slice++) {
                const Fragment x = *term(slice, f);
                UNROLL for (int e = 0; e < 4; e++) totals[4 * f + e] = slice ? totals[4 * f + e] + x.at[e] : x.at[e];
            }
        evaluate<share>(totals, tile, place.slice * share);
        store_directly<share>(totals, tile, place.slice * share);
    }

    INLINE void run(Sums &sums, Tile tile, Place place) {
        float values[4 * fragments];
        UNROLL for (int at = 0; at < 4 * fragments; at++) values[at] = sums[at / (COLUMNS / 2)][at % (COLUMNS / 2)];
        if constexpr (SPLIT_K > 1) {
            add_slices_and_store(values, tile, place);
        } else {
            evaluate<fragments>(values, tile, 0);
            if constexpr (STORE_LINES > 0) store_by_lines(values, tile);
            else store_directly<fragments>(values, tile, 0);
        }
    }

    // A block's shared memory ends with it, so none may end while TMA still reads it.
    INLINE void end() const {
        if (stores_boxes && thread == 0) stores_wait();
    }
};
