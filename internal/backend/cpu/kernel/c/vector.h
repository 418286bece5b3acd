/*
 * Vectors of the accumulation type, in the compiler's vector extensions: one source serves every instruction set,
 * and builds six times as fast as it would with the intrinsics header.
 *
 * The generator gives TYPE (of A and B), VECTOR_BYTES, and the instruction set's flags.
 * `narrow` says that a pointer is to 16-bit elements of TYPE, not to reals.
 */
#ifndef GT_VECTOR_H
#define GT_VECTOR_H

#include "element.h"
#include "type.h"

#define UNROLLED _Pragma("GCC unroll 32")
#define ROLLED _Pragma("GCC unroll 1")

#if IS_F64
typedef double real;
typedef int64_t lane_int;
#define LANES (VECTOR_BYTES / 8)
#else
typedef float real;
typedef int32_t lane_int;
#define LANES (VECTOR_BYTES / 4)
#endif

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef lane_int ivec __attribute__((vector_size(VECTOR_BYTES)));
typedef real loose_vec __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef uint16_t half_vec __attribute__((vector_size(2 * LANES), aligned(1), may_alias));
typedef uint32_t bits_vec __attribute__((vector_size(4 * LANES)));

/* Left to itself, gcc moves accumulators between registers and then spills some, in tiles that do fit. */
#if __FMA__ && (VECTOR_BYTES <= 32 || __AVX512F__) && IS_F64
#define ADD_PRODUCT(acc, x, y) __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(acc) : "v"(x), "v"(y))
#elif __FMA__ && (VECTOR_BYTES <= 32 || __AVX512F__)
#define ADD_PRODUCT(acc, x, y) __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(acc) : "v"(x), "v"(y))
#else
#define ADD_PRODUCT(acc, x, y) acc += (x) * (y)
#endif

/* With AVX-512, the multiply-add can read a single y from memory and broadcast it. */
#if __AVX512VL__ && IS_F64
#define ADD_BROADCAST(acc, x, y) __asm__ volatile("vfmadd231pd %2%{1to%c3%}, %1, %0" : "+v"(acc) : "v"(x), "m"(y), "n"(LANES))
#elif __AVX512VL__
#define ADD_BROADCAST(acc, x, y) __asm__ volatile("vfmadd231ps %2%{1to%c3%}, %1, %0" : "+v"(acc) : "v"(x), "m"(y), "n"(LANES))
#else
#define ADD_BROADCAST(acc, x, y) ADD_PRODUCT(acc, x, splat(y))
#endif

/* Hides a value's history, so that the loop optimiser keeps the addressing that is written. */
#define OPAQUE(p) __asm__("" : "+r"(p))

#if defined __clang__ || __GNUC__ >= 12
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif

#define HAS_F16C (__F16C__ && VECTOR_BYTES >= 32 && (VECTOR_BYTES == 32 || __AVX512F__))

GT_INLINE int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
/* For numbers that are not negative. Many x86 cores take 90 cycles to divide 64 bits, and a small call has dozens to do. */
GT_INLINE int64_t quotient(int64_t a, int64_t b) { return __builtin_constant_p(b) || (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b; }
GT_INLINE int64_t ceil_div(int64_t a, int64_t b) { return quotient(a + b - 1, b); }
GT_INLINE int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

GT_INLINE int64_t element_size(int narrow) { return narrow ? 2 : (int64_t)sizeof(real); }
GT_INLINE const char *at(const void *p, int64_t i, int narrow) { return (const char *)p + i * element_size(narrow); }

GT_INLINE void prefetch_to_l2(const void *p) { __builtin_prefetch(p, 0, 2); }

GT_INLINE vec splat(real x) { return x - (vec){0}; }
GT_INLINE void store(real *p, vec v) { *(loose_vec *)p = v; }

#if NARROW
GT_INLINE vec widen(half_vec h) {
    vec v;
#if HAS_F16C && IS_F16
    __asm__("vcvtph2ps %1, %0" : "=v"(v) : "vm"(h));
#elif HAS_F16C
    __asm__("vpmovzxwd %1, %0" : "=v"(v) : "vm"(h));
    v = (vec)((bits_vec)v << 16);
#elif IS_BF16
    v = (vec)(__builtin_convertvector(h, bits_vec) << 16);
#elif defined __aarch64__ && VECTOR_BYTES == 16
    __asm__("fcvtl %0.4s, %1.4h" : "=w"(v) : "w"(h));
#else
    UNROLLED for (int i = 0; i < LANES; i++) v[i] = gt_widen(TYPE, h[i]);
#endif
    return v;
}

GT_INLINE half_vec shorten(vec v) {
    half_vec h;
#if HAS_F16C && IS_F16
    __asm__("vcvtps2ph $0, %1, %0" : "=v"(h) : "v"(v));
#elif IS_BF16
    bits_vec u = (bits_vec)v;
    h = __builtin_convertvector((u + 0x7fff + (u >> 16 & 1)) >> 16 | ((bits_vec)(v != v) & 0x7fff), half_vec);
#elif defined __aarch64__ && VECTOR_BYTES == 16
    __asm__("fcvtn %0.4h, %1.4s" : "=w"(h) : "w"(v));
#else
    UNROLLED for (int i = 0; i < LANES; i++) h[i] = gt_narrow(TYPE, v[i]);
#endif
    return h;
}
#endif

GT_INLINE vec load(const void *p, int narrow) {
#if NARROW
    if (narrow) return widen(*(const half_vec *)p);
#endif
    (void)narrow;
    return *(const loose_vec *)p;
}

GT_INLINE real load_one(const void *p, int narrow) { return narrow ? gt_widen(TYPE, *(const uint16_t *)p) : *(const real *)p; }

#endif
