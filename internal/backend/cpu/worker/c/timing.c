#include "timing.h"

#include <unistd.h>

#include "loop.h"
#include "operands.h"
#include "vendor_blas.h"

double time_once(struct kernel *kernel) {
    const double start = seconds();
    call_kernel(kernel, &problem.checked, problem.operands[problem.result].data, 1);
    return seconds() - start;
}

static double calls(const void *kernel, int64_t times) {
    double untimed = 0;
    if (!problem.drifts) call_kernel(kernel, &problem.timed, problem.operands[problem.result].data, times);
    for (int64_t t = 0; problem.drifts && t < times; t++) call_kernel(kernel, &problem.timed, fresh_result(&untimed), 1);
    return untimed;
}

/* The BLAS's threads are left to spin during our turn, as they do in a program. */
double time_hot(struct kernel *kernel, double length, int after_others) {
    static int candidate_ran_last;
    const int is_candidate = kernel->general != NULL, switched = after_others || is_candidate != candidate_ran_last;
    candidate_ran_last = is_candidate;
    return time_calls(calls, kernel, switched, &kernel->has_run, length);
}

/* Writes each cache line of a matrix with what it holds, which takes the line from other cores. */
static void rewrite(const struct matrix *x) {
    const int64_t column_bytes = x->rows * x->parts * x->part_bytes;
    for (int64_t member = 0; member < x->batch; member++)
        for (int64_t j = 0; j < x->cols; j++) {
            volatile char *column = x->data + part_index(x, member, 0, j) * x->part_bytes;
            for (int64_t byte = 0; byte < column_bytes; byte += 64) column[byte] = column[byte];
        }
}

static int64_t elements(int which) {
    const struct matrix *x = &problem.operands[which];
    return x->rows * x->cols * x->batch;
}

/* An input that outweighs the other operands together is taken for weights or data, which a program only reads. */
static int is_rewritten(int which) { return which == problem.result || 2 * elements(which) <= elements(A) + elements(B) + elements(C); }

struct rewriting {
    const struct kernel *kernel;
    double surcharge;
};

static double calls_and_rewrites(const void *arg, int64_t times) {
    const struct rewriting *r = arg;
    double untimed = 0;
    for (int64_t t = 0; t < times; t++) {
        untimed += calls(r->kernel, 1);
        const double start = seconds();
        for (int which = A; which <= C; which++)
            if (is_rewritten(which)) rewrite(&problem.operands[which]);
        untimed -= r->surcharge * (seconds() - start);
    }
    return untimed;
}

double time_with_rewrites(struct kernel *kernel, double length, double surcharge) {
    return time_calls(calls_and_rewrites, &(struct rewriting){kernel, surcharge}, 1, &kernel->has_run, length);
}

static void evict(const struct matrix *x) {
    for (const char *line = x->data, *end = line + span_bytes(x); line < end; line += 64) {
#if defined __x86_64__
        /* This is clflushopt, which does not wait for the line before. A CPU that lacks it ignores the prefix. */
        __asm__ volatile(".byte 0x66; clflush %0" : : "m"(*line));
#elif defined __aarch64__
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#endif
    }
}

double time_cold(struct kernel *kernel) {
    static volatile char other_work[4 << 20];
    if (!kernel->has_run) time_hot(kernel, 0, 0);
    usleep(400); /* Our own threads fall asleep. */
    for (int which = A; which <= C; which++) evict(&problem.operands[which]);
    for (size_t i = 0; i < sizeof other_work; i += 64) other_work[i]++;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return repeat(calls, kernel, 0);
}

#define ROUNDS 300000

static void burn(void *kernel, int task, int thread) {
    (void)task, (void)thread;
    ((double (*)(int64_t))kernel)(ROUNDS);
}

double time_peak(double (*kernel)(int64_t), int threads) {
    const double flops = threads * kernel(ROUNDS);
    double best = 0;
    const struct gt_blas no_blas = {.default_threads = threads, .our_limit = threads};
    const struct gt_step step = {burn, kernel, .count = threads, .threads = threads, .work = ROUNDS * 100.0};
    for (int i = 0; i < 100; i++) {
        const double start = seconds();
        gt_run_step(&no_blas, &step);
        const double rate = flops / (seconds() - start);
        if (rate > best) best = rate;
    }
    return best;
}
