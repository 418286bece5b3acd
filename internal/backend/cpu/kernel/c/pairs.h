/*
 * Packing for the instructions that multiply bf16 in pairs: vdpbf16ps, and AMX. Two neighbours along k take the place of
 * one real, so a micro-kernel sees half the depth. Packed operands end in zeros, up to a whole vector of pairs.
 */
#include <cpuid.h>
#include <immintrin.h>

#if AMX
#include "amx.h"
#endif

/* A square of pairs: BLOCK lines of an operand, by 2 * BLOCK of k. */
enum { BLOCK = 16 };

static int has_instructions(void) {
#if AMX
    return can_use_tiles();
#else
    enum { AVX512_BF16 = 1 << 5 };
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && eax & AVX512_BF16;
#endif
}

/* A library may be loaded on a CPU with AVX-512 alone. The answer is kept, since cpuid is slow in a virtual machine. */
static int can_multiply_pairs(void) {
    static _Atomic int answer;
    if (!answer) answer = has_instructions() ? 1 : -1;
    return answer > 0;
}

GT_INLINE uint32_t first_bits(int64_t count) { return count >= 32 ? ~0u : (1u << count) - 1; }

/* A vector for each line, from lines that run along k. */
GT_INLINE void read_lines(__m512i v[BLOCK], const uint16_t *from, int64_t ld, int64_t lines, int64_t depth) {
    UNROLLED for (int i = 0; i < BLOCK; i++) {
        v[i] = i < lines ? _mm512_maskz_loadu_epi16(first_bits(depth), from + i * ld) : _mm512_setzero_si512();
        __builtin_prefetch(from + i * ld + 8 * BLOCK);
    }
}

/* A vector for each pair of k, from lines that run across it. */
GT_INLINE void read_steps(__m512i v[BLOCK], const uint16_t *from, int64_t ld, int64_t lines, int64_t depth) {
    UNROLLED for (int i = 0; i < BLOCK; i++) {
        __m512i halves[2];
        UNROLLED for (int half = 0; half < 2; half++) {
            const int p = 2 * i + half;
            halves[half] = _mm512_cvtepu16_epi32(p < depth ? _mm256_maskz_loadu_epi16(first_bits(lines), from + p * ld) : _mm256_setzero_si256());
        }
        __builtin_prefetch(from + (2 * i + (uintptr_t)from / 32 % 2) * ld + 8 * BLOCK);
        v[i] = halves[0] | _mm512_slli_epi32(halves[1], 16);
    }
}

/* Four perfect shuffles transpose 16 by 16. */
GT_INLINE void transpose_pairs(__m512i v[BLOCK]) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    UNROLLED for (int round = 0; round < 4; round++) {
        __m512i shuffled[BLOCK];
        UNROLLED for (int i = 0; i < BLOCK; i++) shuffled[i] = _mm512_permutex2var_epi32(v[i / 2], i % 2 ? high : low, v[i / 2 + BLOCK / 2]);
        UNROLLED for (int i = 0; i < BLOCK; i++) v[i] = shuffled[i];
    }
}

/* Where packed pairs go. Along k, ld is from line to line; across it, the lines are cut into panels of ld, `step` apart. */
struct packed_pairs {
    real *to;
    int64_t ld, step;
    int along_k;
};

GT_INLINE void pack_block(struct packed_pairs out, const uint16_t *from, int64_t ld, int along_k, int64_t line, int64_t p, int64_t lines,
                          int64_t depth) {
    __m512i v[BLOCK];
    if (along_k) read_lines(v, from + line * ld + p, ld, lines - line, depth - p);
    else read_steps(v, from + line + p * ld, ld, lines - line, depth - p);
    if (along_k != out.along_k) transpose_pairs(v);
    const int64_t panel = out.along_k ? 0 : quotient(line, out.ld);
    real *to = out.along_k ? out.to + line * out.ld + p / 2 : out.to + panel * (out.step - out.ld) + line + p / 2 * out.ld;
    UNROLLED for (int i = 0; i < BLOCK; i++)
        if (!out.along_k || line + i < lines) _mm512_storeu_si512(to + i * out.ld, v[i]);
}

/* The source is read in the order that it lies in. */
static void pack_pairs(struct packed_pairs out, const uint16_t *from, int64_t ld, int along_k, int64_t lines, int64_t depth) {
    for (int64_t line = 0; along_k && line < lines; line += BLOCK)
        for (int64_t p = 0; p < depth; p += 2 * BLOCK) pack_block(out, from, ld, 1, line, p, lines, depth);
    for (int64_t p = 0; !along_k && p < depth; p += 2 * BLOCK)
        for (int64_t line = 0; line < lines; line += BLOCK) pack_block(out, from, ld, 0, line, p, lines, depth);
}
