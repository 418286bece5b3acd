/* The timing loops. They are in C because a tiny product takes less time than a call from Go. */
#include "worker.h"

#include <unistd.h>

#include "vendor_blas.h"

/* A batch is a loop of plain calls, as a preloaded library sees it. */
#define EACH_CALL(real, statement)                                                   \
    for (int64_t t = 0; t < times; t++)                                              \
        for (int64_t i = 0; i < batch; i++) {                                        \
            const real *a = (const real *)g.a + i * stride_a, *b = (const real *)g.b + i * stride_b; \
            real *c = (real *)g.c + i * stride_c;                                    \
            statement;                                                               \
        }

void run(const struct rival *r, double alpha, double beta, int64_t times) {
    const struct gt_call g = problem.call;
    const int64_t batch = problem.batch, stride_a = problem.a.stride, stride_b = problem.b.stride, stride_c = problem.c.stride;
    const int64_t m = g.m, n = g.n, k = g.k, lda = g.lda, ldb = g.ldb, ldc = g.ldc;
    const int ta = CblasNoTrans + g.trans_a, tb = CblasNoTrans + g.trans_b;
    const char *la = g.trans_a ? "T" : "N", *lb = g.trans_b ? "T" : "N";
    const float alpha32 = alpha, beta32 = beta;
    if (g.ab_type == GEMMTUNE_F32 && r->sgemm) {
        EACH_CALL(float, r->sgemm(CblasColMajor, ta, tb, m, n, k, alpha32, a, lda, b, ldb, beta32, c, ldc))
    } else if (g.ab_type == GEMMTUNE_F64 && r->dgemm) {
        EACH_CALL(double, r->dgemm(CblasColMajor, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc))
    } else if (g.ab_type == GEMMTUNE_F32) {
        EACH_CALL(float, r->fortran[0](la, lb, &m, &n, &k, &alpha32, a, &lda, b, &ldb, &beta32, c, &ldc, 1, 1))
    } else if (g.ab_type == GEMMTUNE_F64) {
        EACH_CALL(double, r->fortran[1](la, lb, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc, 1, 1))
    } else {
        for (int64_t t = 0; t < times; t++)
            r->general(g.ab_type, g.c_type, *la, *lb, m, n, k, alpha, g.a, lda, stride_a, g.b, ldb, stride_b, beta, g.c, ldc, stride_c, batch);
    }
}

static double calls(const void *r, int64_t times) { return run(r, problem.call.alpha, problem.call.beta, times), 0; }

/* The BLAS's threads are left to spin during our turn, as they do in a program. */
double time_hot(struct rival *r, double length) {
    static int candidate_ran_last;
    const int is_candidate = r->general != NULL, switched = is_candidate != candidate_ran_last;
    candidate_ran_last = is_candidate;
    return time_calls(calls, r, switched, &r->has_run, length);
}

static void evict(const struct matrix *x) {
    for (const char *line = x->data; line < x->data + x->bytes; line += 64) {
#if defined __x86_64__
        /* This is clflushopt, which does not wait for the line before. A CPU that lacks it ignores the prefix. */
        __asm__ volatile(".byte 0x66; clflush %0" : : "m"(*line));
#elif defined __aarch64__
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#endif
    }
}

/* One call as a program makes it now and then: operands in memory, packing buffers out of the core's caches. */
double time_cold(struct rival *r) {
    static volatile char other_work[4 << 20];
    if (!r->has_run) time_hot(r, 0);
    usleep(400); /* Our own threads fall asleep. */
    evict(&problem.a), evict(&problem.b), evict(&problem.c);
    for (size_t i = 0; i < sizeof other_work; i += 64) other_work[i]++;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return repeat(calls, r, 0);
}

#define ROUNDS 300000

static void burn(void *kernel, int task, int thread) {
    (void)task, (void)thread;
    ((double (*)(int64_t))kernel)(ROUNDS);
}

/* Floating-point operations a second: the best of many tries, since a peak is what nothing exceeds. */
double time_peak(double (*kernel)(int64_t), int threads) {
    const double flops = threads * kernel(ROUNDS);
    double best = 0;
    const struct gt_blas no_blas = {.default_threads = threads, .our_limit = threads};
    for (int i = 0; i < 100; i++) {
        const double start = seconds();
        gt_parallel(&no_blas, threads, threads, ROUNDS * 100.0, burn, kernel);
        const double rate = flops / (seconds() - start);
        if (rate > best) best = rate;
    }
    return best;
}
