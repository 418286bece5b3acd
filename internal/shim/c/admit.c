#include "admit.h"

#include <stdio.h>
#include <stdlib.h>

/* The multiply-adds from which a BLAS with twice our threads is taken to win. With nine times, it is an eighth of them. */
#define OUTNUMBERED_WORK 0x1p24

static int any_blas;

__attribute__((constructor)) static void read_variable(void) { any_blas = getenv("GEMMTUNE_ANY_BLAS") != NULL; }

static int ordinal(const int version[3]) { return (version[0] * 1000 + version[1]) * 1000 + version[2]; }

/* Entries won against one OpenBLAS; nothing says that they beat a later one. */
int gt_admits_openblas(const struct gt_blas *blas) {
    static atomic_int told;
    const int *tuned = gt_library.openblas, *loaded = blas->openblas;
    if (any_blas || !ordinal(tuned) || ordinal(loaded) <= ordinal(tuned)) return 1;
    if (!told && !atomic_exchange(&told, 1))
        fprintf(stderr, "libgemmtune: tuned against OpenBLAS %d.%d.%d, but %d.%d.%d is loaded and gets every call; "
                "tune again with --reference, or set GEMMTUNE_ANY_BLAS=1\n", tuned[0], tuned[1], tuned[2], loaded[0], loaded[1], loaded[2]);
    return 0;
}

int gt_admits_threads(const struct gt_entry *e, double work, const struct gt_blas *blas) {
    /* OpenBLAS's threads cannot be started from a stack of unknown size, and alone the plan would lose. */
    if (e->plan->p.threads > 1 && blas->openblas_pool && gt_stack_room() == GT_STACK_UNKNOWN) return 0;
    if (any_blas || !e->blas_threads || !blas->thread_limit) return 1;
    const int further_threads = gt_allowed_threads(blas) - e->blas_threads;
    return work * further_threads < OUTNUMBERED_WORK * e->blas_threads;
}
