/* This CPU's family, shifted left by 16, with its model, as github.com/klauspost/cpuid counts them. */
#ifdef __aarch64__
#include <sys/auxv.h>

static inline int gt_cpu_model(void) {
    enum { KERNEL_EMULATES_MRS = 1 << 11 };
    unsigned long midr = 0;
    if (getauxval(AT_HWCAP) & KERNEL_EMULATES_MRS) __asm__ volatile("mrs %0, midr_el1" : "=r"(midr));
    return midr & 0xffffff;
}
#else
#include <cpuid.h>

static inline int gt_cpu_model(void) {
    unsigned signature, ebx, ecx, edx;
    __cpuid(1, signature, ebx, ecx, edx);
    const int base_family = signature >> 8 & 15, base_model = signature >> 4 & 15;
    const int family = base_family == 15 ? base_family + (signature >> 20 & 255) : base_family;
    const int model = base_family == 6 || base_family == 15 ? base_model + (signature >> 12 & 0xf0) : base_model;
    return family << 16 | model;
}
#endif
