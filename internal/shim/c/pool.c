/*
 * The thread pool. A helper spins briefly after a job and then sleeps: handing work to a spinning thread takes a
 * fraction of a microsecond, and to a sleeping one tens of them. The caller does whatever no helper turns up for.
 */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "find.h"
#include "runtime.h"

#define SPIN_NS 300000

enum { IDLE, POSTED, TAKEN };

/* A helper's whole job is on one cache line, so it gets there in one transfer. */
struct helper {
    _Alignas(128) atomic_int state;
    atomic_int asleep;
    int thread, threads, tasks;
    gt_task *task;
    void *arg;
};

static struct {
    atomic_int busy;
    /* Threads that exist and that may exist, the caller among them. */
    int size, limit;
    int64_t last_alone;
    _Alignas(128) atomic_int next_task;
    struct helper helpers[GT_MAX_THREADS];
} pool;

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000ll + t.tv_nsec;
}

GT_INLINE void relax(void) {
#if defined __x86_64__
    __asm__ volatile("pause");
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

/* Each thread starts on the task of its own number, so its data stays in its cache from call to call. */
static void work(const struct helper *job, int first, int thread) {
    job->task(job->arg, first, thread);
    if (job->tasks > job->threads)
        for (int task; (task = atomic_fetch_add(&pool.next_task, 1)) < job->tasks;) job->task(job->arg, task, thread);
}

static int take(struct helper *h, int state) { return atomic_compare_exchange_strong(&h->state, &(int){POSTED}, state); }

static void *help(void *arg) {
    struct helper *h = arg;
    for (;;) {
        int64_t deadline = now() + SPIN_NS;
        for (unsigned spins = 1; atomic_load_explicit(&h->state, memory_order_relaxed) != POSTED; spins++) {
            relax();
            if (spins % 256) continue;
            sched_yield(); /* The caller may be waiting for this very core. */
            if (now() < deadline) continue;
            atomic_store(&h->asleep, 1);
            syscall(SYS_futex, &h->state, FUTEX_WAIT_PRIVATE, IDLE, NULL, NULL, 0);
            atomic_store(&h->asleep, 0);
            break;
        }
        if (take(h, TAKEN)) {
            work(h, h->thread, h->thread);
            atomic_store_explicit(&h->state, IDLE, memory_order_release);
        }
    }
    return NULL;
}

static void forget_threads(void) { memset(&pool, 0, sizeof pool); }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_threads); }

/* No more threads than the program has cores, or than it allows its BLAS. */
static int thread_limit(void) {
    static const char *const names[] = {"GEMMTUNE_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"};
    cpu_set_t cores;
    int limit = sched_getaffinity(0, sizeof cores, &cores) ? GT_MAX_THREADS : CPU_COUNT(&cores);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = getenv(names[i]);
        if (text && atoi(text) > 0) return atoi(text) < limit ? atoi(text) : limit;
    }
    return limit;
}

/* Gives the number of threads that there are for a job that wants so many. */
static int grow(int threads) {
    if (!pool.limit) pool.limit = thread_limit(), pool.size = 1;
    while (pool.size < threads && pool.size < pool.limit) {
        struct helper *h = &pool.helpers[pool.size];
        sigset_t all, old;
        pthread_t id;
        h->thread = pool.size;
        sigfillset(&all); /* Signals are for the program's own threads. */
        pthread_sigmask(SIG_SETMASK, &all, &old);
        if (pthread_create(&id, NULL, help, h)) pool.limit = pool.size;
        else pthread_detach(id), pool.size++;
        pthread_sigmask(SIG_SETMASK, &old, NULL);
    }
    return threads < pool.size ? threads : pool.size;
}

static void share(int threads, int tasks, gt_task *task, void *arg) {
    const struct helper job = {.threads = threads, .tasks = tasks, .task = task, .arg = arg};
    if (tasks > threads) atomic_store(&pool.next_task, threads);
    for (struct helper *h = pool.helpers + 1; h < pool.helpers + threads; h++) {
        h->threads = threads, h->tasks = tasks, h->task = task, h->arg = arg;
        atomic_store(&h->state, POSTED);
        if (atomic_load(&h->asleep) && atomic_exchange(&h->asleep, 0))
            syscall(SYS_futex, &h->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    }
    work(&job, 0, 0);
    for (struct helper *h = pool.helpers + 1; h < pool.helpers + threads; h++)
        if (atomic_load_explicit(&h->state, memory_order_relaxed) == POSTED && take(h, IDLE)) work(&job, h->thread, 0);
    for (struct helper *h = pool.helpers + 1; h < pool.helpers + threads; h++)
        for (unsigned spins = 1; atomic_load_explicit(&h->state, memory_order_acquire) != IDLE; spins++)
            if (spins % 1024) relax();
            else sched_yield();
}

/* The region's other threads have the other cores. OpenMP may come late, so it is looked for whenever the pool sleeps. */
static int in_openmp_region(int look) {
    static struct gt_symbol symbol = {"omp_in_parallel"};
    int (*in_parallel)(void) = look ? gt_real(&symbol) : atomic_load_explicit(&symbol.address, memory_order_acquire);
    return in_parallel && in_parallel();
}

void gt_parallel(int threads, int tasks, int brief, gt_task *task, void *arg) {
    /* The pool serves one caller at a time; the program's other threads have the other cores busy anyway. */
    int held = threads > 1 && tasks > 1 && !atomic_exchange_explicit(&pool.busy, 1, memory_order_acquire);
    /* A brief job wakes the pool only when it closely follows another. */
    int asleep = held && (pool.size < 2 || atomic_load_explicit(&pool.helpers[1].asleep, memory_order_relaxed));
    int alone = !held || (brief && asleep && now() - pool.last_alone > SPIN_NS / 4) || in_openmp_region(asleep);
    if (alone) {
        for (int i = 0; i < tasks; i++) task(arg, i, 0);
        if (held) pool.last_alone = now();
    } else {
        share(grow(threads < tasks ? threads : tasks), tasks, task, arg);
    }
    if (held) atomic_store_explicit(&pool.busy, 0, memory_order_release);
}
