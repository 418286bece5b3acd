#include "admit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The multiply-adds from which a BLAS with twice our threads is taken to win. With nine times, it is an eighth of them. */
#define OUTNUMBERED_WORK 0x1p24

int gt_newest_openblas;
static int any_blas;

void gt_read_conditions(void) {
    any_blas = getenv("GEMMTUNE_ANY_BLAS") != NULL;
    const int tuned = gt_version_number(gt_library.openblas);
    gt_newest_openblas = any_blas || !tuned ? INT_MAX : tuned;
}

void gt_tell_of_newer_openblas(int version) {
    static atomic_int told;
    const int *tuned = gt_library.openblas;
    if (told || atomic_exchange(&told, 1)) return;
    fprintf(stderr, "libgemmtune: tuned against OpenBLAS %d.%d.%d, but %d.%d.%d is loaded and gets every call; "
            "tune again with --reference, or set GEMMTUNE_ANY_BLAS=1\n", tuned[0], tuned[1], tuned[2],
            version / 1000000, version / 1000 % 1000, version % 1000);
}

int gt_admits_threads(const struct gt_entry *e, double work, const struct gt_blas *blas) {
    /* OpenBLAS's threads cannot be started from a stack of unknown size, and alone the plan would lose. */
    if (e->plan->p.threads > 1 && blas->openblas_pool && gt_stack_room() == GT_STACK_UNKNOWN) return 0;
    if (any_blas || !e->blas_threads || !blas->thread_limit) return 1;
    const int further_threads = gt_allowed_threads(blas) - e->blas_threads;
    return work * further_threads < OUTNUMBERED_WORK * e->blas_threads;
}
