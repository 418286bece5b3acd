/* A thread's floating-point mode: its rounding, whether it flushes subnormals, and which exceptions trap. */
#ifndef GT_FPMODE_H
#define GT_FPMODE_H

#include "runtime.h"

#if defined __x86_64__

GT_INLINE uint32_t gt_fp_mode(void) {
    uint32_t mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
    return mxcsr;
}

GT_INLINE void gt_set_fp_mode(uint32_t mxcsr) { __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory"); }

GT_INLINE int gt_fp_traps(uint32_t mxcsr) { return (mxcsr & 0x1f80) != 0x1f80; }

#elif defined __aarch64__

GT_INLINE uint32_t gt_fp_mode(void) {
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return fpcr;
}

GT_INLINE void gt_set_fp_mode(uint32_t fpcr) { __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)fpcr) : "memory"); }

GT_INLINE int gt_fp_traps(uint32_t fpcr) { return (fpcr & 0x9f00) != 0; }

#endif

#endif
