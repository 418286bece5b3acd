#include "loop.h"

#include "clock.h"

double seconds(void) { return gt_now() * 1e-9; }

/* The clock is read seldom. */
double repeat(some_calls *calls, const void *what, double length) {
    double start = seconds();
    for (int64_t done = 0, times = 1;;) {
        start += calls(what, times);
        done += times;
        const double elapsed = seconds() - start, each = elapsed / done;
        if (elapsed >= length) return each;
        times = elapsed * 4 < length ? 2 * done : (length - elapsed) / each + 1;
    }
}

double time_calls(some_calls *calls, const void *what, int switched, int *has_run, double length) {
    /* Threads that have just woken need a while to spread over the cores, and a first call maps its workspace. */
    const int first = !*has_run;
    const double warm = repeat(calls, what, switched ? 1e-3 : 2e-4);
    *has_run = 1;
    /* In a long call none of that shows, so the warm-up will do as the sample. */
    return warm > (first ? 0.2 : switched ? 0.05 : 0.004) ? warm : repeat(calls, what, length);
}
