/* Single elements of the types of gemmtune.h, with no help from the instruction set. */
#ifndef GT_ELEMENT_H
#define GT_ELEMENT_H

#include "runtime.h"

union gt_bits {
    float f;
    uint32_t u;
};

GT_INLINE int64_t gt_size(int type) { return gt_types[type].bytes; }

GT_INLINE float gt_widen(int type, uint16_t h) {
    if (type == GEMMTUNE_BF16) return (union gt_bits){.u = (uint32_t)h << 16}.f;
    uint32_t exponent = h >> 10 & 31, fraction = h & 1023;
    union gt_bits x = {.u = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13};
    if (exponent == 0) x.f = (float)fraction * 0x1p-24f;
    x.u |= (uint32_t)(h & 0x8000) << 16;
    return x.f;
}

/* Rounds to nearest, ties to even. */
GT_INLINE uint16_t gt_narrow(int type, float f) {
    uint32_t u = (union gt_bits){f}.u, sign = u >> 16 & 0x8000, size = u & 0x7fffffff;
    if (size > 0x7f800000) return sign | 0x7fff;
    if (type == GEMMTUNE_BF16) return (u + 0x7fff + (u >> 16 & 1)) >> 16;
    if (size >= 0x477ff000) return sign | 0x7c00;
    /* Adding a half leaves a subnormal's bits at the bottom of the fraction, rounded by the hardware. */
    if (size < 0x38800000) return sign | ((union gt_bits){(union gt_bits){.u = size}.f + 0.5f}.u - 0x3f000000);
    return sign | (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
}

GT_INLINE double gt_get(int type, const void *p, int64_t i) {
    if (type == GEMMTUNE_F64) return ((const double *)p)[i];
    if (type == GEMMTUNE_F32) return ((const float *)p)[i];
    return gt_widen(type, ((const uint16_t *)p)[i]);
}

GT_INLINE void gt_set(int type, void *p, int64_t i, double value) {
    if (type == GEMMTUNE_F64) ((double *)p)[i] = value;
    else if (type == GEMMTUNE_F32) ((float *)p)[i] = (float)value;
    else ((uint16_t *)p)[i] = gt_narrow(type, (float)value);
}

#endif
