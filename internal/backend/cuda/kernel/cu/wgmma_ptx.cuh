// The warpgroup's matrix instruction, for 64 rows by COLUMNS, and 32 bytes of k.
#ifndef GT_WGMMA_PTX_CUH
#define GT_WGMMA_PTX_CUH
#include "ptx.cuh"

// The instruction names each register of its sums, and there are COLUMNS / 2.
#define SUMS_8 "%0, %1, %2, %3"
#define SUMS_16 SUMS_8 ", %4, %5, %6, %7"
#define SUMS_24 SUMS_16 ", %8, %9, %10, %11"
#define SUMS_32 SUMS_24 ", %12, %13, %14, %15"
#define SUMS_40 SUMS_32 ", %16, %17, %18, %19"
#define SUMS_48 SUMS_40 ", %20, %21, %22, %23"
#define SUMS_56 SUMS_48 ", %24, %25, %26, %27"
#define SUMS_64 SUMS_56 ", %28, %29, %30, %31"
#define SUMS_72 SUMS_64 ", %32, %33, %34, %35"
#define SUMS_80 SUMS_72 ", %36, %37, %38, %39"
#define SUMS_88 SUMS_80 ", %40, %41, %42, %43"
#define SUMS_96 SUMS_88 ", %44, %45, %46, %47"
#define SUMS_104 SUMS_96 ", %48, %49, %50, %51"
#define SUMS_112 SUMS_104 ", %52, %53, %54, %55"
#define SUMS_120 SUMS_112 ", %56, %57, %58, %59"
#define SUMS_128 SUMS_120 ", %60, %61, %62, %63"
#define SUMS_136 SUMS_128 ", %64, %65, %66, %67"
#define SUMS_144 SUMS_136 ", %68, %69, %70, %71"
#define SUMS_152 SUMS_144 ", %72, %73, %74, %75"
#define SUMS_160 SUMS_152 ", %76, %77, %78, %79"
#define SUMS_168 SUMS_160 ", %80, %81, %82, %83"
#define SUMS_176 SUMS_168 ", %84, %85, %86, %87"
#define SUMS_184 SUMS_176 ", %88, %89, %90, %91"
#define SUMS_192 SUMS_184 ", %92, %93, %94, %95"
#define SUMS_200 SUMS_192 ", %96, %97, %98, %99"
#define SUMS_208 SUMS_200 ", %100, %101, %102, %103"
#define SUMS_216 SUMS_208 ", %104, %105, %106, %107"
#define SUMS_224 SUMS_216 ", %108, %109, %110, %111"
#define SUMS_232 SUMS_224 ", %112, %113, %114, %115"
#define SUMS_240 SUMS_232 ", %116, %117, %118, %119"
#define SUMS_248 SUMS_240 ", %120, %121, %122, %123"
#define SUMS_256 SUMS_248 ", %124, %125, %126, %127"

#define TEXT_OF(x) #x
#define TEXT(x) TEXT_OF(x)
#define SUMS_OF(columns) SUMS_##columns
#define SUMS(columns) SUMS_OF(columns)

// There are always 128 operands for sums, so that those after them have fixed numbers.
#define SUM(i) "+f"(*((i) < COLUMNS / 2 ? sums + (i) % (COLUMNS / 2) : &unused))
#define SUM4(i) SUM(i), SUM(i + 1), SUM(i + 2), SUM(i + 3)
#define SUM16(i) SUM4(i), SUM4(i + 4), SUM4(i + 8), SUM4(i + 12)
#define SUM_OPERANDS SUM16(0), SUM16(16), SUM16(32), SUM16(48), SUM16(64), SUM16(80), SUM16(96), SUM16(112)

#define WGMMA(left, more)                                                                                         \
    "{ .reg .pred add; setp.ne.b32 add, %128, 0;"                                                                 \
    "wgmma.mma_async.sync.aligned.m64n" TEXT(COLUMNS) "k" TEXT(STEP_K) ".f32." TEXT(LEFT_TYPE) "." TEXT(RIGHT_TYPE) \
    " {" SUMS(COLUMNS) "}, " left ", %129, add, 1, 1" more "; }"

// Starts sums = left x right, or adds that to them. The operands are descriptors of shared memory.
template <bool LEFT_TRANSPOSED, bool RIGHT_TRANSPOSED>
INLINE void wgmma(float (&sums)[COLUMNS / 2], unsigned long long left, unsigned long long right, bool add) {
    float unused = 0;
    // Only the 16-bit types can be transposed.
    if constexpr (STEP_K == 16)
        asm volatile(WGMMA("%130", ", %131, %132") : SUM_OPERANDS : "r"((int)add), "l"(right), "l"(left), "n"((int)LEFT_TRANSPOSED), "n"((int)RIGHT_TRANSPOSED));
    else
        asm volatile(WGMMA("%130", "") : SUM_OPERANDS : "r"((int)add), "l"(right), "l"(left));
}

// The same for TF32, with the left operand in registers.
INLINE void wgmma(float (&sums)[COLUMNS / 2], const float (&left)[4], unsigned long long right, bool add) {
    float unused = 0;
    asm volatile(WGMMA("{%130, %131, %132, %133}", "")
                 : SUM_OPERANDS
                 : "r"((int)add), "l"(right), "r"(__float_as_uint(left[0])), "r"(__float_as_uint(left[1])), "r"(__float_as_uint(left[2])),
                   "r"(__float_as_uint(left[3])));
}

INLINE void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int PENDING> INLINE void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory"); }

// The compiler does not know that the instruction runs in the background. This keeps it from moving a register's use across.
template <int N> INLINE void pin_registers(float (&x)[N]) {
    _Pragma("unroll") for (int i = 0; i < N; i++) asm volatile("" : "+f"(x[i])::"memory");
}

#endif
