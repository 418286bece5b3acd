/*
 * A kernel as released libraries store it. Its declarations must not follow runtime.h. It writes 1 into C where it finds
 * the call of choice.c, the numbers 1 to 17 in its plan, and services that work.
 */
#include <stddef.h>
#include <stdint.h>

struct call {
    int ab_type, c_type, trans_a, trans_b;
    int64_t m, n, k, lda, ldb, ldc;
    const void *a, *b;
    float *c;
    double alpha, beta, alpha_imag, beta_imag;
};

struct services {
    const void *blas;
    void (*parallel)(const void *blas, int threads, int tasks, double work, void (*task)(void *, int, int), void *arg);
    void *(*workspace)(size_t bytes);
};

enum { PARAMS = 17, TASKS = 4 };

struct plan {
    void *run, *tiles;
    int32_t params[PARAMS];
};

static void mark(void *marks, int task, int thread) { ((int *)marks)[task] = task + 1; }

int gt_released_kernel(const struct plan *plan, const struct call *g, const struct services *services) {
    int right = g->m == 8 && g->ldc == 8 && g->a == g->c && g->alpha == 1 && g->beta == 0 && g->beta_imag == 0;
    for (int i = 0; i < PARAMS; i++) right &= plan->params[i] == i + 1;
    int *marks = services->workspace(TASKS * sizeof *marks);
    services->parallel(services->blas, 2, TASKS, 1e6, mark, marks);
    for (int task = 0; task < TASKS; task++) right &= marks[task] == task + 1;
    *g->c = right;
    return 1;
}
