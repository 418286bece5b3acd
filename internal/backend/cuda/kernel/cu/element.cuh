// The element types, and their conversions to and from the type of the sums.
#pragma once
#include "arguments.h"
#include "ptx.cuh"

struct Half {
    unsigned short bits;
    Half() = default;
    INLINE Half(float x) : bits(float_to_half(x)) {}
    INLINE operator float() const { return half_to_float(bits); }
};

struct BFloat16 {
    unsigned short bits;
    BFloat16() = default;
    INLINE BFloat16(float x) : bits(float_to_bfloat16(x)) {}
    INLINE operator float() const { return __uint_as_float((unsigned)bits << 16); }
};

template <int CODE> struct Element;
template <> struct Element<GT_R32> { using type = float; using real = float; };
template <> struct Element<GT_R64> { using type = double; using real = double; };
template <> struct Element<GT_R16F> { using type = Half; using real = float; };
template <> struct Element<GT_R16BF> { using type = BFloat16; using real = float; };

// N elements, moved by one instruction.
template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector { T at[N]; };

template <int N, class T> INLINE Vector<T, N> load(const T *p) { return *(const Vector<T, N> *)p; }

#define UNROLL _Pragma("unroll")
