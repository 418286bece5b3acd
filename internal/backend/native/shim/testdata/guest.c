/*
 * guest SCENE BLAS: a program that the library must not disturb. It calls the one threaded entry, sgemm NT of M x N x K,
 * and prints what it observed. The BLAS comes late and privately, as under Python.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { M = 256, N = 160, K = 144, COL = 102, NO = 111, TRANS = 112, C_BYTES = M * N * sizeof(float) };

typedef const void *in;
static void (*sgemm)(int, int, int, int, int, int, float, in, int, in, int, float, void *, int);
static void *blas;
static float a[M * K], b[N * K];
static atomic_int wrong, stop, rounds;
static int pretended_cores;

/* Every element of the product is x * y. */
static void fill(float x, float y) {
    for (int i = 0; i < M; i++) a[i] = x;
    for (int j = 0; j < N; j++) b[j] = y;
}

static void multiply_into(float *c, float want) {
    sgemm(COL, NO, TRANS, M, N, K, 1, a, M, b, N, 0, c, M);
    int differs = 0;
    for (int i = 0; i < M * N; i++) differs |= memcmp(&c[i], &want, sizeof want);
    wrong += differs != 0;
}

static void multiply(int times, float want) {
    float *c = malloc(C_BYTES);
    for (int i = 0; i < times && !stop; i++, rounds++) multiply_into(c, want);
    free(c);
}

static int count_threads(void) {
    struct stat threads;
    return stat("/proc/self/task", &threads) ? -1 : threads.st_nlink - 2;
}

static atomic_int written_by_helper;

static void note_write(int signal, siginfo_t *info, void *context) {
    if (syscall(SYS_gettid) != getpid()) written_by_helper = 1;
    mprotect((void *)((long)info->si_addr / getpagesize() * getpagesize()), 1, PROT_READ | PROT_WRITE);
}

/* Tracks the writes to C with a handler for SIGSEGV, as a garbage collector does, until another thread makes one. */
static int helper_writes(int most_calls) {
    float *c = mmap(NULL, C_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note_write, .sa_flags = SA_SIGINFO}, NULL);
    written_by_helper = 0;
    for (int i = 0; i < most_calls && !written_by_helper; i++) {
        mprotect(c, C_BYTES, PROT_READ);
        multiply_into(c, 6);
    }
    return written_by_helper;
}

enum { MANY = 20000, FEW = 50 };

/* A stand-in starts its team when it is told to, and OpenBLAS its pool when it is loaded. */
static void start_blas_threads(void) {
    void (*start)(void) = dlsym(blas, "start_team");
    if (start) start();
}

static void threads(void) {
    start_blas_threads();
    const int before = count_threads(), helped = helper_writes(MANY);
    printf("helped: %d, new threads: %d, ", helped, count_threads() - before);
}

static void limits(void) {
    void (*set_limit)(int) = dlsym(blas, "openblas_set_num_threads") ?: dlsym(blas, "set_limit");
    for (int i = 0; i < 4; i++) {
        set_limit(1 + i % 2);
        printf("%d ", helper_writes(i % 2 ? MANY : FEW));
    }
}

static void alone(void) { printf("helped: %d, ", helper_writes(FEW)); }

static void modes(void) {
    const float x = 1 + 0x1p-23f;
    start_blas_threads();
    for (int round = 0; round < 4; round++) {
        fill(x, x);
        fesetround(round % 2 ? FE_TONEAREST : FE_UPWARD);
        multiply(FEW, round % 2 ? 1 + 0x2p-23f : 1 + 0x3p-23f);
        fesetround(FE_TONEAREST);
#ifdef __x86_64__
        const unsigned mode = __builtin_ia32_stmxcsr(), flush_to_zero = 0x8000;
        fill(0x1p-100f, 0x1p-30f);
        __builtin_ia32_ldmxcsr(round % 2 ? mode : mode | flush_to_zero);
        multiply(5, round % 2 ? 0x1p-130f : 0);
        __builtin_ia32_ldmxcsr(mode);
#endif
    }
}

/* Whether a thread of the BLAS's rounds upward, which shows in a sum. */
static void note_mode(void *changed) {
    volatile float one = 1, tiny = 0x1p-30f;
    *(atomic_int *)changed += one + tiny != one;
}

static void borrowed_modes(void) {
    void (*on_all_threads)(int, void (*)(void *), void *, int) = dlsym(blas, "gotoblas_pthread") ?: dlsym(blas, "run_on_team");
    atomic_int changed = 0;
    start_blas_threads();
    fesetround(FE_UPWARD);
    multiply(FEW, 6);
    fesetround(FE_TONEAREST);
    on_all_threads(2, note_mode, &changed, 0);
    printf("changed: %d, ", changed);
}

static void *keep_multiplying(void *times) {
    multiply((long)times, 6);
    return NULL;
}

static void callers(void) {
    pthread_t ids[6];
    for (int i = 0; i < 6; i++) pthread_create(&ids[i], NULL, keep_multiplying, (void *)30);
    for (int i = 0; i < 6; i++) pthread_join(ids[i], NULL);
}

static void in_children(int children, void (*body)(void)) {
    for (int i = 0, status; i < children; i++) {
        if (!fork()) {
            alarm(30);
#ifndef __SANITIZE_THREAD__ /* It cannot start threads in such a child. */
            body();
#endif
            _exit(wrong != 0);
        }
        wait(&status);
        wrong += status != 0;
    }
}

static void multiply_twice(void) { multiply(2, 6); }

/* The thread is past its start before the first fork, since AddressSanitizer's own locks do not survive one. */
static void fork_beside(void *(*busy)(void *), int children) {
    pthread_t id;
    rounds = 0;
    pthread_create(&id, NULL, busy, (void *)1000000000);
    while (rounds < 2) sched_yield();
    in_children(children, multiply_twice);
    stop = 1;
    pthread_join(id, NULL);
}

static void fork_during_hits(void) {
    multiply(1, 6);
    fork_beside(keep_multiplying, 40);
}

static void exit_during_hits(void) {
    pthread_t id;
    multiply(1, 6);
    pthread_create(&id, NULL, keep_multiplying, (void *)1000000000);
    usleep(20000);
}

static int linger(struct dl_phdr_info *info, size_t size, void *arg) { return usleep(100); }

static void *keep_walking(void *unused) {
    for (; !stop; rounds++) dl_iterate_phdr(linger, NULL);
    return NULL;
}

/* The children make the first calls, with the loader's lock held by a thread that they do not have. */
static void fork_during_walks(void) { fork_beside(keep_walking, 5); }

/* The parent has not used OpenMP itself, so the child may. */
static void openmp_after_fork(void) {
    multiply(3, 6);
    in_children(1, start_blas_threads);
}

static void small_stack(void) {
    pthread_t id;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, sysconf(_SC_THREAD_STACK_MIN));
    wrong += pthread_create(&id, &small, keep_multiplying, (void *)3) || pthread_join(id, NULL);
}

static void coroutine(void) {
    static char stack[1 << 20];
    ucontext_t back, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    context.uc_link = &back;
    makecontext(&context, multiply_twice, 0);
    swapcontext(&back, &context);
}

static void traps(void) {
    feenableexcept(FE_INVALID);
    multiply(1, 6);
}

/* Stands in for the kernel of a machine with more cores than a cpu_set_t holds. */
int sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *cores) {
    memset(cores, 0, bytes);
    if (!pretended_cores) return syscall(SYS_sched_getaffinity, pid, bytes, cores) < 0 ? -1 : 0;
    if (8 * bytes < (size_t)pretended_cores) return errno = EINVAL, -1;
    memset(cores, 0xff, pretended_cores / 8);
    return 0;
}

static void many_cores(void) {
    pretended_cores = 2048;
    printf("helped: %d, ", helper_writes(MANY));
}

static void once(void) { multiply(1, 6); }

int main(int argc, char **argv) {
    static const struct { const char *name; void (*play)(void); } scenes[] = {
        {"threads", threads}, {"limits", limits}, {"alone", alone}, {"modes", modes}, {"borrowed-modes", borrowed_modes},
        {"callers", callers}, {"fork-during-hits", fork_during_hits}, {"fork-during-walks", fork_during_walks},
        {"openmp-after-fork", openmp_after_fork}, {"small-stack", small_stack}, {"coroutine", coroutine}, {"traps", traps},
        {"exit-during-hits", exit_during_hits}, {"many-cores", many_cores}, {"once", once},
    };
    alarm(120);
    if (!(blas = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL))) return puts(dlerror()), 1;
    sgemm = dlsym(RTLD_DEFAULT, "cblas_sgemm");
    fill(2, 3);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (!strcmp(argv[1], scenes[i].name)) scenes[i].play();
    printf("wrong: %d\n", wrong);
    return 0;
}
