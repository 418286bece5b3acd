#include "turns.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loop.h"

static atomic_int holding;

static void hold(int signal) {
    int saved = errno;
    (void)signal;
    while (atomic_load(&holding)) syscall(SYS_futex, &holding, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
    errno = saved;
}

static int is_running(const char *thread) {
    char path[300], stat[128] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/stat", thread);
    FILE *f = fopen(path, "r");
    if (!f) return 0;
    const char *name_end = fgets(stat, sizeof stat, f) ? strrchr(stat, ')') : NULL;
    fclose(f);
    return name_end && name_end[2] == 'R';
}

/* Signals every other thread that is running, and counts them. */
static int stop_others(void) {
    int running = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *e; threads && (e = readdir(threads));)
        if (atoi(e->d_name) > 0 && atoi(e->d_name) != getpid() && is_running(e->d_name)) {
            syscall(SYS_tgkill, getpid(), atoi(e->d_name), SIGUSR2);
            running++;
        }
    if (threads) closedir(threads);
    return running;
}

void hold_threads(void) {
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = hold, .sa_flags = SA_RESTART}, NULL);
    atomic_store(&holding, 1);
    for (double deadline = seconds() + 1; stop_others() && seconds() < deadline;) usleep(50);
}

void release_threads(void) {
    atomic_store(&holding, 0);
    syscall(SYS_futex, &holding, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}
