// Brings one operand's tiles into shared memory with TMA, in the layout that wgmma reads.
#pragma once
#include "hopper_ptx.cuh"
#include "wgmma_schedule.cuh"

using Piece = Vector<unsigned, 4>;

// Where a piece of a line lies. TMA and wgmma swizzle in this way, so that a column of pieces covers all banks.
INLINE int swizzled(int line, int piece) { return line * GT_LINE + (piece ^ line % 8) * GT_PIECE; }

// The 16 bytes that start an even number of bytes into two pieces.
INLINE Piece shifted(Piece low, Piece high, int bytes) {
    unsigned words[8] = {low.at[0], low.at[1], low.at[2], low.at[3], high.at[0], high.at[1], high.at[2], high.at[3]};
    UNROLL for (int i = 0; i < 6; i++) words[i] = bytes & 8 ? words[i + 2] : words[i];
    UNROLL for (int i = 0; i < 5; i++) words[i] = bytes & 4 ? words[i + 1] : words[i];
    Piece piece;
    UNROLL for (int i = 0; i < 4; i++) piece.at[i] = __funnelshift_r(words[i], words[i + 1], (bytes & 2) * 8);
    return piece;
}

INLINE unsigned long long matrix_descriptor(const char *start, int square_bytes) {
    constexpr unsigned long long swizzle_128 = 1ull << 62, eight_lines = 8ull * GT_LINE / 16 << 32;
    return swizzle_128 | eight_lines | (square_bytes / 16 << 16 | shared_address(start) % (1 << 18) / 16);
}

// A tile is WIDTH rows or columns by BLOCK_K, in lines of 128 bytes. Where the lines do not run along k, it is a row of
// squares of BLOCK_K by BLOCK_K. The SHARERS of a cluster each load some boxes of it, of BOX_LINES lines, for them all.
//
// An unaligned operand arrives RAW: square after square, and in each the 8 longer lines of one map after another.
template <int WIDTH, bool ALONG_K, bool RAW, int BOX_LINES, int SHARERS> struct Operand {
    static constexpr bool along_k = ALONG_K;
    static constexpr int element = GT_LINE / BLOCK_K, maps = RAW ? GT_PIECE / element : 1;
    static constexpr int squares = (WIDTH + BLOCK_K - 1) / BLOCK_K, square_bytes = BLOCK_K * GT_LINE;
    static constexpr int lines = ALONG_K && !RAW ? WIDTH : squares * BLOCK_K, line_bytes = RAW ? GT_RAW_LINE : GT_LINE;
    static constexpr int boxes = lines / BOX_LINES, bytes = lines * line_bytes;

    static INLINE Corner corner(const gt_wgmma_operand &operand, int box, int first, int k, int member) {
        // A raw operand has one member. An unused map is asked for the second, and so gives zeros.
        member = RAW ? box % maps >= operand.used_maps : member * operand.member_step;
        const int line = RAW ? box / maps * BLOCK_K : box * BOX_LINES;
        if (ALONG_K) return {k, (first + line) / maps, member};
        return {first + line / BLOCK_K * BLOCK_K, (k + line % BLOCK_K) / maps, member};
    }

    // Calls copy with the offset in the tile, the map and the corner of each box that falls to one of a block's loading warps.
    template <class Copy>
    static INLINE void for_boxes(const gt_wgmma_operand &operand, int sharer, int warp, int first, int k, int member, Copy copy) {
        constexpr int takers = SHARERS * LOADING_WARPS;
        UNROLL for (int base = 0; base < boxes; base += takers) {
            const int box = base + warp * SHARERS + sharer;
            if (base + takers <= boxes || box < boxes) copy(box * BOX_LINES * line_bytes, (unsigned)box % maps, corner(operand, box, first, k, member));
        }
    }

    // A warpgroup turns a raw tile into an ordinary one, in place. Lines move only within their square or toward the
    // start of the tile. Two squares go at once, since the time is mostly waits for shared memory.
    static INLINE void realign(char *tile, const gt_wgmma_operand &operand, int barrier) {
        constexpr int lines_at_once = WARPGROUP / 8, per_square = BLOCK_K / lines_at_once, passes = squares * per_square;
        const int piece = threadIdx.x % 8, first_line = threadIdx.x % WARPGROUP / 8;
        UNROLL for (int first = 0; first < passes; first += 2 * per_square) {
            Piece pieces[2 * per_square];
            UNROLL for (int i = 0; i < 2 * per_square && first + i < passes; i++) {
                const Piece *raw = (const Piece *)(tile + ((first + i) * lines_at_once + first_line) * GT_RAW_LINE) + piece;
                pieces[i] = shifted(raw[0], raw[1], operand.misalignment[i % per_square * 2 + first_line / 8]);
            }
            sync_threads(barrier, WARPGROUP);
            UNROLL for (int i = 0; i < 2 * per_square && first + i < passes; i++) {
                const int line = first_line % 8 * maps + i % per_square * 2 + first_line / 8;
                *(Piece *)(tile + (first + i) / per_square * square_bytes + swizzled(line, piece)) = pieces[i];
            }
        }
    }

    // The offset of the element in a row or column w, at k.
    static INLINE int offset(int w, int k) {
        const int line = ALONG_K ? w : w / BLOCK_K * BLOCK_K + k, byte = (ALONG_K ? k : w % BLOCK_K) * element;
        return swizzled(line, byte / GT_PIECE) + byte % GT_PIECE;
    }

    // One step of k, from a row or column that is a multiple of 64.
    static INLINE unsigned long long descriptor(const char *tile, int w, int step) {
        return matrix_descriptor(tile + w * GT_LINE, square_bytes) + step * STEP_K * (ALONG_K ? element : GT_LINE) / 16;
    }
};

using Left = Operand<BLOCK_ROWS, LEFT_ALONG_K, LEFT_RAW, LEFT_BOX, CLUSTER_COLUMNS>;
using Right = Operand<COLUMNS, RIGHT_ALONG_K, RIGHT_RAW, RIGHT_BOX, CLUSTER_ROWS>;
