#include "conditions.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpu_model.h"
#include "lookup.h"

/* A BLAS with twice the tuned threads is taken to win from so many multiply-adds. The limit falls as its threads rise. */
#define BLAS_WINS_WORK 0x1p24

int gt_tuned_openblas, gt_no_target_fits;
static int any_blas, fitting_targets;

#define EACH_TARGET(t) for (struct gt_target *t = gt_library.targets; t < gt_library.targets + gt_library.target_count; t++)

static int newest_openblas(const struct gt_target *t) {
    const int tuned = gt_version_number(t->openblas);
    return any_blas || !tuned ? INT_MAX : tuned;
}

/* What was measured on this very model goes before what merely runs on it. */
static void prefer_this_model(void) {
    const int model = gt_cpu_model();
    int tuned_here = 0;
    EACH_TARGET(t) tuned_here |= t->fits && t->cpu_model == model;
    EACH_TARGET(t) t->fits &= !tuned_here || t->cpu_model == model;
}

void gt_choose_targets(void) {
    any_blas = getenv("GEMMTUNE_ANY_BLAS") != NULL;
    EACH_TARGET(t) t->fits = !t->has_instructions || t->has_instructions();
    if (gt_library.target_count > 1) prefer_this_model();
    fitting_targets = 0;
    gt_tuned_openblas = INT_MAX;
    EACH_TARGET(t) {
        fitting_targets += t->fits;
        if (t->fits) gt_tuned_openblas = gt_min(gt_tuned_openblas, newest_openblas(t));
    }
    gt_no_target_fits = !fitting_targets;
}

__attribute__((cold, format(printf, 1, 2))) static void warn_once(const char *format, ...) {
    static atomic_int warned;
    if (warned || atomic_exchange(&warned, 1)) return;
    const int program_errno = errno;
    /* Printing straight to stderr would take 8 KiB of the caller's stack. */
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fputs(line, stderr);
    errno = program_errno;
}

/* The last target asks the least of a CPU. */
void gt_warn_of_instructions(void) {
    warn_once("libgemmtune: the entries need %s, which this CPU lacks, so the BLAS gets every call; tune on this CPU too\n",
              gt_library.targets[gt_library.target_count - 1].instruction_set);
}

static void warn_of_newer_openblas(const int tuned[3], int loaded) {
    warn_once("libgemmtune: tuned against OpenBLAS %d.%d.%d, but %d.%d.%d is loaded and gets every call; "
              "tune again with --reference, or set GEMMTUNE_ANY_BLAS=1\n",
              tuned[0], tuned[1], tuned[2], loaded / 1000000, loaded / 1000 % 1000, loaded % 1000);
}

static void warn_of_more_threads(int tuned, int allowed) {
    warn_once("libgemmtune: tuned with --threads %d, but the BLAS has %d threads and gets the large calls; "
              "add a work folder with --threads %d to the bundle\n", tuned, allowed, allowed);
}

const struct gt_plan *gt_default_plan(const struct gt_call *g) {
    EACH_TARGET(t)
        if (t->fits && t->defaults[g->ab_type][g->trans_b]) return t->defaults[g->ab_type][g->trans_b];
    return NULL;
}

/* How many times more or fewer threads an entry was tuned for. */
static double thread_ratio(const struct gt_entry *e, int threads) {
    if (!e) return INFINITY;
    const double tuned = e->blas_threads ?: threads;
    return tuned > threads ? tuned / threads : threads / tuned;
}

/* An entry wins a tie with a region. */
const struct gt_entry *gt_nearest_in_threads(const struct gt_entry *found, const struct gt_call *g, const struct gt_blas *blas, int threads) {
    if (fitting_targets == 1) return found;
    const struct gt_entry *exact = NULL, *region = NULL;
    EACH_TARGET(t) {
        if (!t->fits || blas->openblas_version > newest_openblas(t)) continue;
        const int target = t - gt_library.targets;
        const struct gt_entry *e = lookup(g, target);
        const struct gt_entry *r = e ? NULL : gt_find_region(g, target);
        if (thread_ratio(e, threads) < thread_ratio(exact, threads)) exact = e;
        if (thread_ratio(r, threads) < thread_ratio(region, threads)) region = r;
    }
    return thread_ratio(region, threads) < thread_ratio(exact, threads) ? region : exact ?: found;
}

static int meets_thread_conditions(const struct gt_entry *e, double work, const struct gt_blas *blas) {
    /* OpenBLAS's threads cannot be started from a stack of unknown size, and alone the plan would lose. */
    if (e->plan->p.threads > 1 && blas->openblas_pool && gt_stack_room() == GT_STACK_UNKNOWN) return 0;
    if (any_blas || !e->blas_threads || !blas->thread_limit) return 1;
    const int threads = gt_allowed_threads(blas);
    if (work * (threads - e->blas_threads) < BLAS_WINS_WORK * e->blas_threads) return 1;
    if (gt_library.is_bundle) warn_of_more_threads(e->blas_threads, threads);
    return 0;
}

int gt_meets_conditions(const struct gt_entry *e, const struct gt_call *g, const struct gt_blas *blas) {
    const struct gt_target *target = &gt_library.targets[e->target];
    if (!e->plan) return 0;
    if (blas->openblas_version > newest_openblas(target)) {
        warn_of_newer_openblas(target->openblas, blas->openblas_version);
        return 0;
    }
    /* A kernel's unused lanes could raise an exception that the BLAS would not. */
    if (gt_fp_traps(gt_fp_mode())) return 0;
    const double work = (double)g->m * g->n * g->k;
    return work < GT_THREADED_WORK || meets_thread_conditions(e, work, blas);
}

const struct gt_entry *gt_entry_for_blas(const struct gt_entry *found, const struct gt_call *g, const struct gt_blas *blas) {
    const struct gt_entry *e = fitting_targets > 1 ? gt_nearest_in_threads(found, g, blas, gt_allowed_threads(blas)) : found;
    return gt_meets_conditions(e, g, blas) ? e : NULL;
}
