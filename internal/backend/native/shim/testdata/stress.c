/*
 * Calls the one threaded entry, sgemm NT of M x N x K, as awkward programs do. Each case prints its wrong results and
 * the threads that the library added. The BLAS comes late and privately, as under Python, so names are looked up.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { M = 96, N = 80, K = 72, COL = 102, NO = 111, TRANS = 112 };

typedef const void *in;
static void (*sgemm)(int, int, int, int, int, int, float, in, int, in, int, float, void *, int);
static float a[M * K], b[N * K], want[M * N];
static atomic_int wrong, stop;

static void once(const void *x, const void *y, void *c) {
    memset(c, 0xff, sizeof want); /* NaN, which beta 0 must not read. */
    sgemm(COL, NO, TRANS, M, N, K, 2, x, M, y, N, 0, c, M);
    wrong += memcmp(c, want, sizeof want) != 0;
}

static void *repeat(void *times) {
    float c[M * N];
    for (intptr_t i = 0; i < (intptr_t)times && !stop; i++) once(a, b, c);
    return NULL;
}

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *e; (e = readdir(tasks));) count += e->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void threads(void) {
    pthread_t ids[16];
    for (int i = 0; i < 16; i++) pthread_create(&ids[i], NULL, repeat, (void *)100);
    for (int i = 0; i < 16; i++) pthread_join(ids[i], NULL);
}

/* Each child is forked while another thread is inside the library. */
static void forks(void) {
    pthread_t busy;
    repeat((void *)1);
    pthread_create(&busy, NULL, repeat, (void *)INTPTR_MAX);
    for (int i = 0, status; i < 20; i++) {
        if (!fork()) alarm(60), repeat((void *)20), _exit(wrong != 0);
        wait(&status);
        wrong += status != 0;
    }
    stop = 1;
    pthread_join(busy, NULL);
}

static void openmp(void) {
#pragma omp parallel num_threads(3)
    repeat((void *)200);
    printf("threads: %d, ", count_threads());
}

static void one_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    repeat((void *)200);
    printf("threads: %d, ", count_threads());
}

static void unaligned(void) {
    static _Alignas(64) char x[sizeof a + 64], y[sizeof b + 64], c[sizeof want + 64];
    for (int shift = 1; shift < 64; shift++)
        once(memcpy(x + shift, a, sizeof a), memcpy(y + 64 - shift, b, sizeof b), c + shift * 7 % 64);
}

/* The one other entry, TN of 96 x 4 x 80, on the least stack that a thread can have. */
static void *transposed(void *unused) {
    static float ones[96 * 80], c[96 * 4];
    for (int i = 0; i < 96 * 80; i++) ones[i] = 1;
    sgemm(COL, TRANS, NO, 96, 4, 80, 1, ones, 80, ones, 80, 0, c, 96);
    wrong += c[96 * 4 - 1] != 80;
    return NULL;
}

static void small_stack(void) {
    pthread_t id;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, sysconf(_SC_THREAD_STACK_MIN));
    wrong += pthread_create(&id, &small, transposed, NULL) || pthread_join(id, NULL);
}

/* Each name takes the entry, and passes another size to the BLAS's routine of that same name. */
static void names(void *blas) {
    const char *all[] = {"cblas_sgemm", "cblas_sgemm64_", "cblas_sgemm_64", "scipy_cblas_sgemm", "scipy_cblas_sgemm64_",
                         "sgemm_", "sgemm_64_", "sgemm_64", "scipy_sgemm_", "scipy_sgemm_64_"};
    const char **called = dlsym(blas, "called");
    int64_t *depth = dlsym(blas, "depth");
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        for (int miss = 0; miss < 2; miss++) {
            float c[M * N] = {0};
            /* Its low half is the entry's, so a 64-bit name that reads half of it would hit. */
            const int64_t m = M, n = N, k = K + (!miss ? 0 : strstr(all[i], "64") ? 1ll << 32 : 1);
            void *routine = dlsym(RTLD_DEFAULT, all[i]);
            *called = "";
            if (strstr(all[i], "cblas"))
                ((void (*)(int, int, int, int64_t, int64_t, int64_t, float, in, int64_t, in, int64_t, float, void *, int64_t))routine)(
                    COL, NO, TRANS, m, n, k, 2, a, m, b, n, 0, c, m);
            else
                ((void (*)(in, in, in, in, in, in, in, in, in, in, in, void *, in))routine)(
                    "N", "T", &m, &n, &k, &(float){2}, a, &m, b, &n, &(float){0}, c, &m);
            wrong += miss ? strcmp(*called, all[i]) || *depth != k : **called || memcmp(c, want, sizeof want);
        }
}

/* What a BLAS must report, or has nothing to do for, reaches it untouched. */
static void rules(void *blas) {
    const char **called = dlsym(blas, "called");
    const int calls[][6] = {{COL, NO, M, K, M - 1, 2}, {COL, NO, M, K, M - 1, 0}, {COL, 7, M, K, M, 2}, {7, NO, M, K, M, 2},
                            {COL, NO, -M, K, M, 2}, {COL, NO, 0, K, M, 2}, {COL, NO, M, 0, M, 2}};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const int *v = calls[i];
        *called = "";
        sgemm(v[0], v[1], TRANS, v[2], N, v[3], v[5], NULL, v[4], NULL, N, 0, NULL, M);
        wrong += !**called;
    }
    float c[M * N] = {NAN};
    sgemm(COL, NO, TRANS, M, N, K, 0, NULL, M, NULL, N, 0, c, M);
    wrong += c[0] != 0;
    /* gemmtune_gemm refuses a type that gemmtune.h lacks, whether the table has it or not. */
    int (*general)(int, int, char, char, long, long, long, double, const void *, long, long, const void *, long, long, double, void *, long, long, long) =
        dlsym(RTLD_DEFAULT, "gemmtune_gemm");
    const int types[][3] = {{-1, 0, 1}, {4, 4, 1}, {8, 0, 1}, {1000, 0, 1}, {0, 8, 2}, {1, 0, 2}, {2, 3, 2}, {2, 1000, 2}, {2, 0, 0}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        wrong += general(types[i][0], types[i][1], 'N', 'N', 0, 0, 0, 1, NULL, 1, 0, NULL, 1, 0, 0, NULL, 1, 0, 1) != types[i][2];
}

int main(int argc, char **argv) {
    void *blas = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
    const char *name = argv[1];
    sgemm = dlsym(RTLD_DEFAULT, "cblas_sgemm");
    for (int i = 0; i < M * K; i++) a[i] = i % 7 + 1;
    for (int i = 0; i < N * K; i++) b[i] = i % 5 + 1;
    for (int i = 0; i < M * N * K; i++) want[i / K] += 2 * a[i / K % M + i % K * M] * b[i / K / M + i % K * N];
    if (!strcmp(name, "threads")) threads();
    else if (!strcmp(name, "fork")) forks();
    else if (!strcmp(name, "openmp")) openmp();
    else if (!strcmp(name, "one-core")) one_core();
    else if (!strcmp(name, "unaligned")) unaligned();
    else if (!strcmp(name, "small-stack")) small_stack();
    else if (!strcmp(name, "names")) names(blas);
    else if (!strcmp(name, "rules")) rules(blas);
    else repeat((void *)1), printf("called: %s, ", *(const char **)dlsym(blas, "called"));
    printf("wrong: %d\n", wrong);
    return 0;
}
