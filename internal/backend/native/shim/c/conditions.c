#include "conditions.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A BLAS with twice the tuned threads is taken to win from so many multiply-adds. The limit falls as its threads rise. */
#define BLAS_WINS_WORK 0x1p24

int gt_tuned_openblas;
static int any_blas;

void gt_read_conditions(void) {
    any_blas = getenv("GEMMTUNE_ANY_BLAS") != NULL;
    const int tuned = gt_version_number(gt_library.openblas);
    gt_tuned_openblas = any_blas || !tuned ? INT_MAX : tuned;
}

void gt_warn_of_newer_openblas(int version) {
    static atomic_int warned;
    const int *tuned = gt_library.openblas;
    if (warned || atomic_exchange(&warned, 1)) return;
    fprintf(stderr, "libgemmtune: tuned against OpenBLAS %d.%d.%d, but %d.%d.%d is loaded and gets every call; "
            "tune again with --reference, or set GEMMTUNE_ANY_BLAS=1\n", tuned[0], tuned[1], tuned[2],
            version / 1000000, version / 1000 % 1000, version % 1000);
}

int gt_meets_thread_conditions(const struct gt_entry *e, double work, const struct gt_blas *blas) {
    /* OpenBLAS's threads cannot be started from a stack of unknown size, and alone the plan would lose. */
    if (e->plan->p.threads > 1 && blas->openblas_pool && gt_stack_room() == GT_STACK_UNKNOWN) return 0;
    if (any_blas || !e->blas_threads || !blas->thread_limit) return 1;
    const int extra_threads = gt_allowed_threads(blas) - e->blas_threads;
    return work * extra_threads < BLAS_WINS_WORK * e->blas_threads;
}
