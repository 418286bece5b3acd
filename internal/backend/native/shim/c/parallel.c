/* Decides how many threads a step gets, and whose: OpenBLAS's, an OpenMP team, or our own where the program has none. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "clock.h"
#include "fpmode.h"
#include "tasks.h"

/* Threads are taken to be awake this long after a step. */
enum { AWAKE_NS = 300000 };
enum { EXIT_WAIT_NS = 2000000000 };
/* From about so many vector multiply-adds a BLAS wakes its own threads, so waking them costs the program nothing new. */
enum { BLAS_THREADED_WORK = 20000 };
/* The program counts as busy with steps after so long and so many of them, with pauses under PAUSE_RATIO times their length. */
enum { BUSY_NS = 100000, BUSY_STEPS = 8, PAUSE_RATIO = 2 };
/* The most OpenBLAS libraries and OpenMP run times in one process whose threads we use. */
enum { MAX_PROGRAM_POOLS = 8 };

/* A pool serves one caller at a time. The lock is recursive, since a fork takes it once for each handler. */
static pthread_mutex_t pool_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* callers are inside a step, threaded_callers may be using a pool, and forks are waiting for the lock or hold it. */
static atomic_int callers, threaded_callers, forks;
static atomic_int exiting;
/* When the last step ended, and for how long the program has been busy with steps. */
static _Atomic(int64_t) last_step, busy_ns;
/* team_lost is set in a child whose OpenMP run time may count on threads of the parent. */
static int child_has_no_team, team_lost;

static void before_fork(void) {
    forks++;
    pthread_mutex_lock(&pool_lock);
    child_has_no_team = gt_prepare_openmp_for_fork();
}

static void after_fork_in_parent(void) {
    pthread_mutex_unlock(&pool_lock);
    forks--;
}

static void after_fork_in_child(void) {
    pool_lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    callers = threaded_callers = forks = 0;
    if (!child_has_no_team) team_lost = 1;
    gt_forget_own_pool();
}

__attribute__((constructor)) static void register_fork_handlers(void) { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

/* The wait has a limit, because a signal handler may call exit from inside a step. */
static void before_exit(void) {
    exiting = 1;
    const int64_t deadline = gt_now() + EXIT_WAIT_NS;
    while (threaded_callers && gt_now() < deadline) sched_yield();
}

/*
 * A pool's owner ends its threads at exit, and OpenBLAS at fork too, and hangs or crashes if they are at work. Handlers
 * run newest first, so ours are registered again for each pool. Returns 0 where that failed.
 */
static int register_handlers_for(void *pool) {
    static _Atomic(void *) registered[MAX_PROGRAM_POOLS];
    for (int i = 0; i < MAX_PROGRAM_POOLS; i++) {
        void *known = registered[i];
        if (known == pool) return 1;
        if (known) continue;
        if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) || atexit(before_exit)) return 0;
        if (atomic_compare_exchange_strong(&registered[i], &known, pool)) return 1;
    }
    return 0;
}

void gt_run_tasks(const struct gt_tasks *tasks, int first, int thread) {
    const uint32_t own_mode = gt_fp_mode();
    if (own_mode != tasks->fp_mode) gt_set_fp_mode(tasks->fp_mode);
    /* Each thread starts on the task of its own number, so its data stays in its cache from call to call. */
    tasks->task(tasks->arg, first, thread);
    if (tasks->count > tasks->threads)
        for (int task; (task = atomic_fetch_add(tasks->next, 1)) < tasks->count;) tasks->task(tasks->arg, task, thread);
    /* The caller keeps the exception flags that its own tasks raised. */
    if (thread != 0) gt_set_fp_mode(own_mode);
}

static void run_alone(const struct gt_step *step) {
    for (int i = 0; i < step->count; i++) step->task(step->arg, i, 0);
}

static int uses_openmp(const struct gt_blas *blas) {
    return !blas->openblas_pool && blas->openmp.parallel && (!team_lost || blas->openmp.survives_fork);
}

/* A brief step wakes threads only when it closely follows another. */
static int is_worth_threads(const struct gt_blas *blas, double work, int64_t pause) {
    const int uses_blas_threads = blas->thread_limit && (blas->openblas_pool || uses_openmp(blas));
    if (work >= (uses_blas_threads ? BLAS_THREADED_WORK : GT_BRIEF_WORK)) return 1;
    return pause < AWAKE_NS;
}

static int64_t clamp(int64_t x, int64_t low, int64_t high) { return x < low ? low : x > high ? high : x; }

/* One step counts for little, since it may have been held up. One pause does not undo a long run of steps. */
static void note_step(int64_t pause, int64_t start) {
    const int64_t end = gt_now();
    const int64_t change = clamp(end - start - pause / PAUSE_RATIO, -BUSY_NS, BUSY_NS / BUSY_STEPS);
    const int64_t busy = atomic_load_explicit(&busy_ns, memory_order_relaxed) + change;
    atomic_store_explicit(&busy_ns, clamp(busy, 0, 2 * BUSY_NS), memory_order_relaxed);
    atomic_store_explicit(&last_step, end, memory_order_relaxed);
}

/* About the threads that OpenBLAS 0.3.34 takes for the same work, where it has enough. It does not divide a GEMM's k. */
static double openblas_threads(const struct gt_step *step) {
    enum { LINES_PER_THREAD = 16, REAL_PER_THREAD = 262144, COMPLEX_PER_THREAD = 32768, THREADED_GEMV = 460800 };
    const struct gt_call *g = step->call;
    if (!g) return step->work / BLAS_THREADED_WORK;
    const double multiply_adds = (double)g->m * g->n * g->k;
    if (g->routine == GT_GEMV) return multiply_adds < THREADED_GEMV ? 1 : GT_MAX_THREADS;
    const double by_work = multiply_adds / (gt_types[g->ab_type].is_complex ? COMPLEX_PER_THREAD : REAL_PER_THREAD);
    const double by_lines = (g->m > g->n ? g->m : g->n) / LINES_PER_THREAD;
    return by_work < by_lines ? by_work : by_lines;
}

/*
 * OpenBLAS's threads spin long after a step. Past half of the cores, one may be the caller's hyperthread and slow all
 * that the program does next. So those wake only where OpenBLAS would wake them too, or the program is busy with steps.
 */
static int spare_hyperthreads(const struct gt_blas *blas, const struct gt_step *step, int threads) {
    const int half = blas->cores > 4 ? blas->cores / 2 : 2;
    if (!blas->openblas_pool || threads <= half) return threads;
    const double step_ns = step->work / threads * GT_BRIEF_NS / GT_BRIEF_WORK;
    const int is_busy = atomic_load_explicit(&busy_ns, memory_order_relaxed) + step_ns >= BUSY_NS;
    return is_busy || openblas_threads(step) >= half + 1 ? threads : half;
}

/* Returns 0, with nothing done, where the caller is to compute alone. team is the threads that the BLAS would use. */
static int run_on_threads(const struct gt_blas *blas, int team, int brief, const struct gt_tasks *tasks) {
    if (exiting) return 0;
    if (uses_openmp(blas)) {
        if (!register_handlers_for(blas->openmp.parallel)) return 0;
        gt_run_on_openmp(&blas->openmp, team, tasks);
        return 1;
    }
    if (blas->openblas_pool && (gt_stack_room() != GT_STACK_AMPLE || !register_handlers_for(blas->openblas_pool))) return 0;
    /* A long step waits for its turn, as it would in OpenBLAS: alone it would take far longer than two steps do. */
    if (forks) return 0;
    const int lock_failed = brief ? pthread_mutex_trylock(&pool_lock) : pthread_mutex_lock(&pool_lock);
    if (lock_failed) return 0;
    if (blas->openblas_pool) gt_run_on_openblas(blas, tasks);
    else gt_run_on_own_pool(*tasks);
    pthread_mutex_unlock(&pool_lock);
    return 1;
}

void gt_run_step(const struct gt_blas *blas, const struct gt_step *step) {
    const int team = step->threads > 1 && step->count > 1 ? gt_allowed_threads(blas) : 1;
    const int allowed = gt_min(gt_min(step->threads, step->count), gt_min(team, blas->our_limit));
    if (allowed == 1) return run_alone(step);

    const int64_t start = gt_now();
    const int64_t pause = start - atomic_load_explicit(&last_step, memory_order_relaxed);
    const int threads = spare_hyperthreads(blas, step, allowed);
    _Alignas(128) atomic_int next = threads;
    const struct gt_tasks tasks = {step->task, step->arg, step->count, threads, gt_fp_mode(), &next};
    const int concurrent_callers = ++callers;
    /* Callers that fill over half of the cores gain nothing from further threads. */
    int threaded = 2 * concurrent_callers <= team && is_worth_threads(blas, step->work, pause);
    if (threaded) {
        threaded_callers++;
        threaded = run_on_threads(blas, team, step->work < GT_BRIEF_WORK, &tasks);
        threaded_callers--;
    }
    if (!threaded) run_alone(step);
    callers--;
    note_step(pause, start);
}

void gt_parallel(const struct gt_blas *blas, int threads, int tasks, double work, gt_task *task, void *arg) {
    gt_run_step(blas, &(struct gt_step){task, arg, tasks, threads, work, NULL});
}
