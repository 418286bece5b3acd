/* GEMMTUNE_OFF lists entries that are not to be used, as in "nt_96x80x72,gemv_tn_8x1x8". `gemmtune try` finds them. */
#ifndef GT_OFF_H
#define GT_OFF_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "problem.h"

/* The transpositions are those of enum gt_op. */
static inline int gt_is_routine_off(int routine, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k) {
    const char *list = getenv("GEMMTUNE_OFF");
    char name[96];
    if (!list) return 0;
    const int length = snprintf(name, sizeof name, "%s%c%c_%lldx%lldx%lld", gt_routine_prefixes[routine], "ntc"[trans_a], "ntc"[trans_b],
                                (long long)m, (long long)n, (long long)k);
    for (const char *at = list; (at = strstr(at, name)); at += length)
        if ((at == list || at[-1] != '_') && (at[length] == ',' || !at[length])) return 1;
    return 0;
}

static inline int gt_is_off(int trans_a, int trans_b, int64_t m, int64_t n, int64_t k) { return gt_is_routine_off(GT_GEMM, trans_a, trans_b, m, n, k); }

#endif
