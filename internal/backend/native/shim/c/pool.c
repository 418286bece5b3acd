/*
 * Our own threads, for a program that has no pool. A helper spins briefly after a step and then sleeps: handing work to a
 * spinning thread takes a fraction of a microsecond, and to a sleeping one tens of them. The caller runs the tasks of any
 * helper that has not started in time.
 */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "tasks.h"

#define SPIN_NS 300000

enum { IDLE, POSTED, TAKEN };

/* All that a helper needs is on one cache line, so it gets there in one transfer. */
struct helper {
    _Alignas(128) atomic_int state;
    atomic_int asleep;
    int thread;
    struct gt_tasks tasks;
};

static struct {
    /* The helpers that exist are numbered from 1 to helper_count. With the caller they are at most max_threads, once that is known. */
    int helper_count, max_threads;
    struct helper helpers[GT_MAX_THREADS];
} pool;

GT_INLINE void relax(void) {
#if defined __x86_64__
    __asm__ volatile("pause");
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

static int claim_posted(struct helper *h, int state) { return atomic_compare_exchange_strong(&h->state, &(int){POSTED}, state); }

static void *run_helper(void *arg) {
    struct helper *h = arg;
    for (;;) {
        int64_t deadline = gt_now() + SPIN_NS;
        for (unsigned spins = 1; atomic_load_explicit(&h->state, memory_order_relaxed) != POSTED; spins++) {
            relax();
            if (spins % 256) continue;
            sched_yield(); /* The caller may be waiting for this very core. */
            if (gt_now() < deadline) continue;
            atomic_store(&h->asleep, 1);
            syscall(SYS_futex, &h->state, FUTEX_WAIT_PRIVATE, IDLE, NULL, NULL, 0);
            atomic_store(&h->asleep, 0);
            break;
        }
        if (claim_posted(h, TAKEN)) {
            gt_run_tasks(&h->tasks, h->thread, h->thread);
            atomic_store_explicit(&h->state, IDLE, memory_order_release);
        }
    }
    return NULL;
}

void gt_forget_own_pool(void) {
    memset(pool.helpers, 0, (pool.helper_count + 1) * sizeof *pool.helpers);
    pool.helper_count = pool.max_threads = 0;
}

/* Signals are for the program's own threads, except faults: a blocked fault kills the program without calling its handler. */
static int start_helper(struct helper *h) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, callers_mask;
    pthread_t id;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers_mask);
    const int started = !pthread_create(&id, NULL, run_helper, h);
    pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
    if (started) pthread_detach(id);
    return started;
}

/* Starts helpers as needed. Returns how many of the wanted threads there are, counting the caller. */
static int grow(int threads) {
    if (!pool.max_threads) pool.max_threads = gt_count_cores();
    while (pool.helper_count + 1 < threads && pool.helper_count + 1 < pool.max_threads) {
        struct helper *h = &pool.helpers[pool.helper_count + 1];
        h->thread = pool.helper_count + 1;
        if (start_helper(h)) pool.helper_count++;
        else pool.max_threads = h->thread;
    }
    return threads <= pool.helper_count ? threads : pool.helper_count + 1;
}

void gt_run_on_own_pool(struct gt_tasks tasks) {
    tasks.threads = grow(tasks.threads);
    atomic_store_explicit(tasks.next, tasks.threads, memory_order_relaxed);
    struct helper *const first = pool.helpers + 1, *const end = pool.helpers + tasks.threads;
    for (struct helper *h = first; h < end; h++) {
        h->tasks = tasks;
        atomic_store(&h->state, POSTED);
        if (atomic_load(&h->asleep) && atomic_exchange(&h->asleep, 0))
            syscall(SYS_futex, &h->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    }
    gt_run_tasks(&tasks, 0, 0);
    for (struct helper *h = first; h < end; h++)
        if (atomic_load_explicit(&h->state, memory_order_relaxed) == POSTED && claim_posted(h, IDLE)) gt_run_tasks(&tasks, h->thread, 0);
    for (struct helper *h = first; h < end; h++)
        for (unsigned spins = 1; atomic_load_explicit(&h->state, memory_order_acquire) != IDLE; spins++)
            if (spins % 1024) relax();
            else sched_yield();
}
