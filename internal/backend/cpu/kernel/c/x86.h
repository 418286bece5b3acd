/*
 * The instructions of outer_x86.S, as assembler macros that take registers by number.
 * The generator gives TYPE, VECTOR_BYTES, X_NARROW, and IN_PAIRS where each real of x and y is a pair of bf16.
 */
#include "type.h"

#if VECTOR_BYTES == 64
#define V(n) %zmm\n
#elif VECTOR_BYTES == 32
#define V(n) %ymm\n
#else
#define V(n) %xmm\n
#endif

#if IS_F64
#define REAL 8
#define PACKED(name) name##pd
#else
#define REAL 4
#define PACKED(name) name##ps
#endif

#if IN_PAIRS
#define ADD_X_TIMES_Y vdpbf16ps
#else
#define ADD_X_TIMES_Y PACKED(vfmadd231)
#endif

#if !IS_F64
#define BROADCAST vbroadcastss
#elif VECTOR_BYTES == 16
#define BROADCAST vmovddup
#else
#define BROADCAST vbroadcastsd
#endif

#define LANES (VECTOR_BYTES / REAL)

#if LANES == 16
#define TO_ALL {1to16}
#elif LANES == 8
#define TO_ALL {1to8}
#elif LANES == 4
#define TO_ALL {1to4}
#else
#define TO_ALL {1to2}
#endif

#if X_NARROW
#define X_WIDTH 2
#else
#define X_WIDTH REAL
#endif

#if X_NARROW && IS_F16
#define LOAD_X vcvtph2ps
#elif X_NARROW
#define LOAD_X vpmovzxwd
#else
#define LOAD_X vmovups
#endif

/* With this, an argument that starts with a percent sign is worked out before it is passed. */
.altmacro

/* Runs a macro with each number below an end, and up to two more arguments. */
.macro each _end, _macro, _first=0, _second=0, _start=0
    .set .Lin\_macro, \_start
    .rept \_end - \_start
        \_macro %(.Lin\_macro), \_first, \_second
        .set .Lin\_macro, .Lin\_macro + 1
    .endr
.endm

.macro clear _v, _unused, _unused2
#ifdef __AVX512VL__
    vpxord %xmm\_v, %xmm\_v, %xmm\_v
#else
    vpxor %xmm\_v, %xmm\_v, %xmm\_v
#endif
.endm

.macro add_product _acc, _x, _y
    ADD_X_TIMES_Y V(_y), V(_x), V(_acc)
.endm

.macro scale _v, _by, _unused
    PACKED(vmul) V(_by), V(_v), V(_v)
.endm

/* Fills a vector with a double that is on the stack. */
.macro splat_scalar _v, _offset
#if IS_F64
    BROADCAST \_offset(%rsp), V(_v)
#else
    clear \_v
    vcvtsd2ss \_offset(%rsp), %xmm\_v, %xmm\_v
    BROADCAST %xmm\_v, V(_v)
#endif
.endm
