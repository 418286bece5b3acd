/* Runs tasks on the threads that the program already has. They spin between calls, so a second pool would compete for the cores. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tasks.h"

/* gotoblas_pthread keeps 170 bytes on the stack for each core that OpenBLAS was built for. */
enum { OPENBLAS_STACK_BYTES = 128 << 10 };
enum { OMP_PAUSE_SOFT = 1 };

/* OpenBLAS and OpenMP order memory between the threads, in code that ThreadSanitizer does not see. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
static char hand_out, hand_back;
#define RELEASE(step) __tsan_release(&step)
#define ACQUIRE(step) __tsan_acquire(&step)
#else
#define RELEASE(step)
#define ACQUIRE(step)
#endif

struct openblas_share {
    const struct gt_tasks *tasks;
    int thread;
};

static void run_openblas_share(void *arg) {
    const struct openblas_share *share = arg;
    ACQUIRE(hand_out);
    gt_run_tasks(share->tasks, share->thread, share->thread);
    RELEASE(hand_back);
}

void gt_run_on_openblas(const struct gt_blas *blas, const struct gt_tasks *tasks) {
    struct openblas_share shares[tasks->threads];
    for (int i = 0; i < tasks->threads; i++) shares[i] = (struct openblas_share){tasks, i};
    RELEASE(hand_out);
    blas->openblas_pool(tasks->threads, run_openblas_share, shares, sizeof *shares);
    ACQUIRE(hand_back);
}

struct region {
    const struct gt_openmp *openmp;
    const struct gt_tasks *tasks;
};

/* The team may be larger or smaller than the number of threads that the tasks are for. */
static void run_region(void *arg) {
    const struct region *region = arg;
    ACQUIRE(hand_out);
    const int thread = region->openmp->thread_number(), team = region->openmp->team_size();
    for (int first = thread; first < region->tasks->threads; first += team) gt_run_tasks(region->tasks, first, thread);
    RELEASE(hand_back);
}

/* Each calling thread has a team of its own. pause is set where GNU's run time started that team for us. */
static __thread struct {
    int used;
    int (*pause)(int kind);
} own_team;

/* The folder's link count is the number of threads plus two. glibc has stat only from 2.33. */
static int count_threads(void) {
    struct stat threads;
    return syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &threads, 0) ? 0 : threads.st_nlink - 2;
}

/* team is the size that the BLAS uses, since GNU's run time ends the threads that a smaller team leaves out. */
void gt_run_on_openmp(const struct gt_openmp *openmp, int team, const struct gt_tasks *tasks) {
    struct region region = {openmp, tasks};
    const int first_use = !own_team.used && !openmp->survives_fork;
    const int threads_before = first_use ? count_threads() : 0;
    RELEASE(hand_out);
    openmp->parallel(run_region, &region, team, 0);
    ACQUIRE(hand_back);
    if (first_use && count_threads() > threads_before) own_team.pause = openmp->pause;
    own_team.used = 1;
}

/* A team that exists only because of us would make the child's first OpenMP region hang. */
int gt_prepare_openmp_for_fork(void) {
    if (own_team.pause) own_team.pause(OMP_PAUSE_SOFT);
    own_team.pause = NULL;
    own_team.used = 0;
    return count_threads() == 1;
}

static __thread struct {
    int is_read;
    void *low;
    size_t bytes;
} stack;

static void read_stack_bounds(void) {
    const int program_errno = errno;
    pthread_attr_t attributes;
    if (!pthread_getattr_np(pthread_self(), &attributes)) {
        pthread_attr_getstack(&attributes, &stack.low, &stack.bytes);
        pthread_attr_destroy(&attributes);
    }
    stack.is_read = 1;
    errno = program_errno;
}

/* A coroutine's stack lies outside that of its thread. */
enum gt_stack gt_stack_room(void) {
    if (!stack.is_read) read_stack_bounds();
    const uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.low;
    if (room > stack.bytes) return GT_STACK_UNKNOWN;
    return room < OPENBLAS_STACK_BYTES ? GT_STACK_SMALL : GT_STACK_AMPLE;
}
