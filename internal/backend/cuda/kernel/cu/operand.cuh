// Brings one operand's tiles into shared memory.
#pragma once
#include "batch.cuh"

// A tile is WIDTH rows of A or columns of B, by DEPTH. It keeps the layout that it has in global memory: lines, each
// a contiguous run. BYTES is the widest copy that the operand's alignment allows. Either PITCH or a SWIZZLE of
// each line's pieces spreads the lines over the banks.
template <class T, int WIDTH, int DEPTH, bool ALONG_K, int BYTES, int PITCH, bool SWIZZLE> struct Operand {
    static constexpr bool along_k = ALONG_K;
    static constexpr int pitch = PITCH, size = (ALONG_K ? WIDTH : DEPTH) * PITCH;
    static constexpr int lines = ALONG_K ? WIDTH : DEPTH, run = ALONG_K ? DEPTH : WIDTH;
    static constexpr int chunk = BYTES / sizeof(T), chunks = run / chunk;
    static constexpr int across = chunks < THREADS ? chunks : THREADS, down = THREADS / across;
    static constexpr int passes_down = (lines + down - 1) / down, passes_across = (chunks + across - 1) / across;
    static_assert(run % chunk == 0, "a run is a whole number of copies");

    // The first tile's corner, this thread's first address in the next tile, and the bytes from one of its lines to the next.
    const T *corner;
    const char *next;
    long long ld, pass_bytes;
    // What is left of the matrix from the next tile's corner, and this thread's first position in a tile.
    int width, depth, line, column;

    INLINE Operand(const T *matrix, long long ld, int first, int count, int k_first, int k_end)
        : ld(ld), width(count - first), depth(k_end - k_first), line(threadIdx.x / across), column(threadIdx.x % across * chunk) {
        corner = matrix + (ALONG_K ? first * ld + k_first : k_first * ld + first);
        next = (const char *)(corner + line * ld + column);
        pass_bytes = down * ld * sizeof(T);
    }

    // A piece is what the tensor-core code reads from one line at once. It reads wide types from every other line of k.
    static INLINE int index(int line, int column) {
        constexpr int piece = sizeof(T) == 2 || ALONG_K ? 8 : 32 / sizeof(T), pieces = 128 / sizeof(T) / piece;
        return line * PITCH + (SWIZZLE ? column ^ (line >> (sizeof(T) > 2 && !ALONG_K) & (pieces - 1)) * piece : column);
    }

    static INLINE int offset(int w, int k) { return ALONG_K ? index(w, k) : index(k, w); }

    // Prefetches the start of k into the L2 cache. It returns no data, so it may run before the operand is written.
    INLINE void prefetch(int ahead) const {
        if constexpr (BYTES == 16) {
            int w = min(width, WIDTH), k = min(depth, ahead), bytes = (ALONG_K ? k : w) / chunk * 16;
            for (int i = threadIdx.x; bytes > 0 && i < (ALONG_K ? w : k); i += THREADS) prefetch_run(corner + i * ld, bytes);
        }
    }

    // What lies outside the matrix is not read, and becomes zero.
    template <bool INTERIOR> INLINE void copy(T *tile) const {
        int lines_left = (ALONG_K ? width : depth) - line, run_left = (ALONG_K ? depth : width) - column;
        // No background copy is as narrow as 2 bytes. Those loads all start before the first is stored.
        unsigned short loaded[passes_down][passes_across];
        UNROLL for (int pass = 0; pass < (BYTES == 2 ? 2 : 1); pass++) {
            const char *from = next;
            UNROLL for (int i = 0; i < passes_down; i++, from += pass_bytes)
                UNROLL for (int j = 0; j < passes_across; j++) {
                    int l = i * down, c = j * across * chunk;
                    if ((l + down > lines && line + l >= lines) || (c + across * chunk > run && column + c >= run)) continue;
                    int valid = INTERIOR ? BYTES : l < lines_left ? max(0, min(run_left - c, chunk)) * (int)sizeof(T) : 0;
                    T *to = tile + index(line + l % 8, column + c) + l / 8 * 8 * PITCH;
                    if constexpr (BYTES > 2)
                        copy_async<BYTES>(to, from + c * sizeof(T), valid);
                    else if (pass == 0)
                        loaded[i][j] = valid ? ((const unsigned short *)from)[c] : 0;
                    else
                        *(unsigned short *)to = loaded[i][j];
                }
        }
    }

    // The slow copy, for an address that is aligned only on an element.
    INLINE void copy_elements(T *tile) const {
        const T *from = (const T *)next - (line * ld + column);
        _Pragma("unroll 1") for (int i = threadIdx.x; i < lines * run; i += THREADS) {
            int l = i / run, c = i % run;
            bool is_inside = l < (ALONG_K ? width : depth) && c < (ALONG_K ? depth : width);
            tile[index(l, c)] = is_inside ? from[l * ld + c] : T{};
        }
    }

    // Starts the copy of the next tile.
    INLINE void fetch(T *tile) {
        if (POINTERS && chunk > 1 && is_misaligned<BYTES>(corner)) copy_elements(tile);
        else if (across * down == THREADS || line < down) width >= WIDTH && depth >= DEPTH ? copy<true>(tile) : copy<false>(tile);
        next += (ALONG_K ? DEPTH : DEPTH * ld) * sizeof(T);
        depth -= DEPTH;
    }
};
