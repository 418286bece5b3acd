/* Stands in for a baked NT kernel with beta 1. COLS picks the fault. */
#include "runtime.h"

#if COLS == 10
#error this kernel does not compile
#endif

int NAME(const struct gt_plan *plan, const struct gt_call *g, const struct gt_services *services) {
    const float *a = g->a, *b = g->b;
    float *c = g->c;
    if (COLS == 7) __builtin_trap();
    while (COLS == 8) __asm__ volatile("");
    /* The sound kernel is made the slowest, so that each wrong one would lead and has to be checked. */
    for (volatile int wait = 0; COLS == 12 && wait < 20000; wait++) {}
    for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++) {
            float sum = 0;
            for (int p = 0; p < K; p++) sum += a[i + p * LDA] * b[j + p * LDB];
            c[i + j * LDC] += COLS == 9 && j >= 64 ? sum : g->alpha * sum;
        }
    if (COLS == 11) c[N * LDC] = 0;
    return 1;
}
