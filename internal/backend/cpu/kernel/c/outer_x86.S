/*
 * The micro-kernel of outer.c, for AVX2 and AVX-512. It takes the same constants and the same strip.
 *
 * It is assembly because compilers shuffle and spill accumulators when a tile fills the registers, and because it
 * builds in a tenth of the time, which a search turns into more candidates.
 */
#include "x86.h"

/* A copy of struct gt_strip is at the bottom of the frame, and the tile's own variables follow it. */
.set FRAME, 0
.irp name, S_X, S_Y, S_C, S_COPY, S_COUNT, S_DEPTH, S_ROWS, S_COLS, S_X_LD, S_Y_LD, S_C_LD, S_COPY_LD, S_X_STEP, S_Y_STEP, S_C_STEP, S_COPY_STEP, S_X_AHEAD, S_Y_AHEAD, S_ALPHA, S_BETA, ROUNDS, SPAN, LAST_SPAN, SPANS_LEFT, NEXT_C, SPILL
    .set \name, FRAME
    .set FRAME, FRAME + 8
.endr
.set FRAME, SPILL + VECTOR_BYTES

/*
 * rsi and rdx are x and its step; rbp is how far ahead x is prefetched; rcx is the row of the last vector; rdi is the
 * copy; rbx is the distance between lines of y; and from r8 on are pointers to y, each for LINES of its lines.
 *
 * With AVX-512 a multiply-add can broadcast y itself, which saves an instruction unless its address has an index.
 * It also takes a load for each vector, so a tile of two or three does that for every other column.
 */
#if defined __AVX512VL__ && ROWS == 1
#define LINES ((COLS + 7) / 8)
#define FOLDED(j) (Y_ALONG_K * ((j) % LINES) == 0)
#define TEMP %rcx
#define STEPS 8
#elif defined __AVX512VL__ && ROWS <= 3 && ROWS <= COLS
#define LINES 2
#define FOLDED(j) ((j) % 2 == 0)
#define TEMP %r15
#define STEPS 4
#else
#define LINES 3
#define FOLDED(j) 0
#define TEMP %r15
#define STEPS 4
#endif
#define POINTERS (1 + Y_ALONG_K * ((COLS - 1) / LINES))
/* Accumulators come first, a column at a time. At least two vector registers stay free. */
#define FREE (ROWS * COLS)

.macro load_x _i, _v, _unused
    .if \_i == ROWS - 1 && ROWS != 1
        LOAD_X (%rsi, %rcx, X_WIDTH), V(_v)
    .else
        LOAD_X \_i * LANES * X_WIDTH(%rsi), V(_v)
    .endif
#if X_NARROW && IS_BF16
    vpslld $16, V(_v), V(_v)
#endif
    .if COPY && \_i == ROWS - 1 && ROWS != 1
        vmovups V(_v), (%rdi, %rcx, REAL)
    .elseif COPY
        vmovups V(_v), \_i * VECTOR_BYTES(%rdi)
    .endif
.endm

.macro broadcast_from _v, _pointer, _line, _offset
    .if \_line
        BROADCAST \_offset(%r\_pointer, %rbx, \_line), V(_v)
    .else
        BROADCAST \_offset(%r\_pointer), V(_v)
    .endif
.endm

#define Y_POINTER(j) %(8 + Y_ALONG_K * ((j) / LINES))
#define Y_OFFSET(j, u) %(REAL * (Y_ALONG_K * (u) + (1 - Y_ALONG_K) * (j)))

.macro load_y _j, _v, _u
    broadcast_from \_v, Y_POINTER(\_j), %(Y_ALONG_K * (\_j % LINES)), Y_OFFSET(\_j, \_u)
.endm

.macro add_folded _acc, _x, _pointer, _offset
    ADD_X_TIMES_Y \_offset(%r\_pointer)TO_ALL, V(_x), V(_acc)
.endm

/* The shorter side stays in registers while the longer one passes through. */
#if ROWS <= COLS
.macro hold _i, _u, _unused
    load_x \_i, %(FREE + \_i)
.endm
.macro multiply_add _i, _j, _u
    .if FOLDED(\_j)
        add_folded %(\_j * ROWS + \_i), %(FREE + \_i), Y_POINTER(\_j), Y_OFFSET(\_j, \_u)
    .else
        add_product %(\_j * ROWS + \_i), %(FREE + \_i), %(FREE + ROWS)
    .endif
.endm
.macro pass _j, _u, _unused
    .ifeq FOLDED(\_j)
        load_y \_j, %(FREE + ROWS), \_u
    .endif
    each ROWS, multiply_add, \_j, \_u
.endm
#define HELD ROWS
#define PASSING COLS
#else
.macro hold _j, _u, _unused
    load_y \_j, %(FREE + \_j), \_u
.endm
.macro multiply_add _j, _i, _unused
    add_product %(\_j * ROWS + \_i), %(FREE + COLS), %(FREE + \_j)
.endm
.macro pass _i, _u, _unused
    load_x \_i, %(FREE + COLS)
    each COLS, multiply_add, \_i
.endm
#define HELD COLS
#define PASSING ROWS
#endif

.macro fetch_x _line, _unused, _unused2
    prefetcht0 \_line * 64(%rsi, %rbp)
.endm

/* The u-th step of k from the pointers. */
.macro step _u, _unused, _unused2
#if FETCH_X
    each %((ROWS * LANES * X_WIDTH + 63) / 64), fetch_x
#endif
#if FETCH_X_END
    prefetcht0 ROWS * LANES * X_WIDTH - 1(%rsi, %rbp)
#endif
#if FETCH_Y && !Y_ALONG_K
    prefetcht0 (%r8, %r9)
#endif
    each HELD, hold, \_u
    each PASSING, pass, \_u
    add %rdx, %rsi
#if !Y_ALONG_K
    add %rbx, %r8
#endif
#if COPY
    add S_COPY_LD(%rsp), %rdi
#endif
.endm

/* Runs a macro with the number of each register that points to y. */
#define EACH_POINTER(count, macro, argument) each %(8 + (count)), macro, argument, 0, 8

.macro start_y _pointer, _unused, _unused2
    mov %rax, %r\_pointer
    .rept Y_ALONG_K * LINES
        add %rbx, %rax
    .endr
.endm

.macro advance_y _pointer, _steps, _unused
    add $(\_steps * REAL), %r\_pointer
.endm

.macro fetch_y _pointer, _unused, _unused2
    prefetcht0 (%r\_pointer, TEMP)
.endm

.macro fetch_y_lines _line, _unused, _unused2
    EACH_POINTER((COLS - \_line + LINES - 1) / LINES, fetch_y, 0)
    add %rbx, TEMP
.endm

/* The macros for C work on the column at rax, and move on to the next. */
.macro fetch_c _line, _unused, _unused2
    prefetcht0 \_line * 64(%rax)
.endm

.macro fetch_column _j, _unused, _unused2
    each %((ROWS * VECTOR_BYTES + 63) / 64), fetch_c
    prefetcht0 ROWS * VECTOR_BYTES - 1(%rax)
    add S_C_LD(%rsp), %rax
.endm

/* A tile of one vector may have fewer rows than lanes, so it goes through a mask: k1, or for AVX2 the spill. */
.macro add_c _acc, _beta, _spare
    .if ROWS != 1 && \_acc % ROWS == ROWS - 1
        PACKED(vfmadd231) (%rax, %rcx, REAL), V(_beta), V(_acc)
#ifdef __AVX512VL__
    .elseif ROWS == 1
        PACKED(vfmadd231) (%rax), V(_beta), V(_acc){%k1}
#else
    .elseif \_spare
        vmovups SPILL(%rsp), V(_spare)
        PACKED(vmaskmov) (%rax), V(_spare), V(_spare)
        PACKED(vfmadd231) V(_spare), V(_beta), V(_acc)
#endif
    .else
        PACKED(vfmadd231) (\_acc % ROWS) * VECTOR_BYTES(%rax), V(_beta), V(_acc)
    .endif
    .if \_acc % ROWS == ROWS - 1
        add %r8, %rax
    .endif
.endm

.macro store_c _acc, _unused, _spare
    .if ROWS != 1 && \_acc % ROWS == ROWS - 1
        vmovups V(_acc), (%rax, %rcx, REAL)
#ifdef __AVX512VL__
    .elseif ROWS == 1
        PACKED(vmovu) V(_acc), (%rax){%k1}
#else
    .elseif \_spare
        vmovups SPILL(%rsp), V(_spare)
        PACKED(vmaskmov) V(_acc), V(_spare), (%rax)
#endif
    .else
        vmovups V(_acc), (\_acc % ROWS) * VECTOR_BYTES(%rax)
    .endif
    .if \_acc % ROWS == ROWS - 1
        add %r8, %rax
    .endif
.endm

/* C is read whole before it is written, since a column's last two vectors may overlap. */
.macro update_c _beta, _spare
    mov S_BETA(%rsp), %rax
    add %rax, %rax
    jz 1f
    splat_scalar \_beta, S_BETA
    mov S_C(%rsp), %rax
    each %(FREE), add_c, \_beta, \_spare
1:  mov S_C(%rsp), %rax
    each %(FREE), store_c, 0, \_spare
.endm

.macro advance _pointer, _step
    mov \_step(%rsp), %rax
    add %rax, \_pointer(%rsp)
.endm

.macro copy_field _i, _unused, _unused2
    mov \_i * 8(%rdi), %rax
    mov %rax, \_i * 8(%rsp)
.endm

.macro mask_lane _i, _unused, _unused2
    cmpq $(\_i + 1), S_ROWS(%rsp)
    sbb %rax, %rax
    not %rax
    mov %rax, SPILL + \_i * REAL(%rsp)
.endm

    .text
    .globl NAME
    .type NAME, @function
    .p2align 6
NAME:
    .cfi_startproc
    endbr64
.irp saved, rbx, rbp, r12, r13, r14, r15
    push %\saved
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \saved, 0
.endr
    sub $(FRAME + 8), %rsp
    .cfi_adjust_cfa_offset FRAME + 8
    each %(S_BETA / 8 + 1), copy_field
    mov S_X_LD(%rsp), %rdx
    mov S_Y_LD(%rsp), %rbx
    mov S_X_AHEAD(%rsp), %rbp
    mov S_ROWS(%rsp), %rcx
#if ROWS == 1 && defined __AVX512VL__
    mov $1, %eax
    shl %cl, %eax
    dec %eax
    kmovw %eax, %k1
#elif ROWS == 1
    each %(LANES), mask_lane
#endif
    sub $(LANES), %rcx

    /*
     * A round is STEPS of k. The rounds are cut into a span for each column, and each span starts with that column's
     * prefetches: all at once they would fill the core's miss buffers, and hold up x. The last span is the longest.
     */
    mov S_DEPTH(%rsp), %r8
    shr $(STEPS / 4 + 1), %r8
    mov %r8, ROUNDS(%rsp)
    imul $(65536 / (COLS + 2)), %r8, %rax
    shr $16, %rax
    mov %rax, SPAN(%rsp)
    imul $(COLS - 1), %rax, %rax
    sub %rax, %r8
    mov %r8, LAST_SPAN(%rsp)

.Ltile:
    each %(FREE), clear
    mov S_X(%rsp), %rsi
    mov S_COPY(%rsp), %rdi
    mov S_Y(%rsp), %rax
    EACH_POINTER(POINTERS, start_y, 0)
#if FETCH_Y && !Y_ALONG_K
    mov S_Y_AHEAD(%rsp), %r9
#endif
    mov S_C(%rsp), %rax
    movq $(COLS), SPANS_LEFT(%rsp)
    cmpq $0, SPAN(%rsp)
    jne .Lspan
    each COLS, fetch_column
    movq $0, SPANS_LEFT(%rsp)
    mov ROUNDS(%rsp), %rax
    test %rax, %rax
    jnz .Lround
    jmp .Lrest
.Lspan:
    fetch_column
    mov %rax, NEXT_C(%rsp)
    mov SPAN(%rsp), %rax
    subq $1, SPANS_LEFT(%rsp)
    cmovz LAST_SPAN(%rsp), %rax
    .p2align 4
.Lround:
#if FETCH_Y && Y_ALONG_K
    mov S_Y_AHEAD(%rsp), TEMP
    each %(LINES), fetch_y_lines
#endif
    each STEPS, step
    EACH_POINTER(Y_ALONG_K * POINTERS, advance_y, STEPS)
    sub $1, %rax
    jnz .Lround
    mov NEXT_C(%rsp), %rax
    cmpq $0, SPANS_LEFT(%rsp)
    jne .Lspan
.Lrest:
    mov S_DEPTH(%rsp), %rax
    and $(STEPS - 1), %eax
    jz 2f
1:  step 0
    EACH_POINTER(Y_ALONG_K * POINTERS, advance_y, 1)
    sub $1, %eax
    jnz 1b

2:  movabs $0x3ff0000000000000, %rax /* 1.0 */
    cmp S_ALPHA(%rsp), %rax
    je 3f
    splat_scalar %(FREE), S_ALPHA
    each %(FREE), scale, %(FREE)
3:  mov S_C_LD(%rsp), %r8
#if ROWS == 1 && !defined __AVX512VL__
    test %rcx, %rcx
    jz .Lwhole
    update_c %(FREE), %(FREE + 1)
    jmp .Lnext
.Lwhole:
#endif
    update_c %(FREE), 0
.Lnext:
    advance S_X, S_X_STEP
    advance S_Y, S_Y_STEP
    advance S_C, S_C_STEP
#if COPY
    advance S_COPY, S_COPY_STEP
#endif
    subq $1, S_COUNT(%rsp)
    jg .Ltile

    vzeroupper
    add $(FRAME + 8), %rsp
    .cfi_adjust_cfa_offset -(FRAME + 8)
.irp saved, r15, r14, r13, r12, rbp, rbx
    pop %\saved
    .cfi_adjust_cfa_offset -8
.endr
    ret
    .cfi_endproc
    .size NAME, . - NAME
    .section .note.GNU-stack, "", @progbits
