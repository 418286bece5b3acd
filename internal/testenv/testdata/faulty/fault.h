/*
 * Included before a library's table. FAULT="KIND M N K" then spoils the entry of those sizes:
 *
 *     idle   it computes nothing
 *     crash  it crashes from its second call on
 *     sleep  it sleeps before each call
 *     slow   it keeps nine tenths of its speed
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "runtime.h"

static const struct gt_plan *sound;

static int run_idle(const struct gt_plan *plan, const struct gt_call *call, const struct gt_services *services) { return 1; }

static int run_crash(const struct gt_plan *plan, const struct gt_call *call, const struct gt_services *services) {
    static int calls;
    if (calls++) abort();
    return sound->run(sound, call, services);
}

static int run_sleep(const struct gt_plan *plan, const struct gt_call *call, const struct gt_services *services) {
    usleep(10);
    return sound->run(sound, call, services);
}

/* The delay is a ninth of the fastest call so far, so that it does not grow with the machine's load. */
static int run_slow(const struct gt_plan *plan, const struct gt_call *call, const struct gt_services *services) {
    static int64_t fastest = INT64_MAX;
    const int64_t start = gt_now();
    const int result = sound->run(sound, call, services);
    const int64_t end = gt_now();
    if (end - start < fastest) fastest = end - start;
    while (gt_now() < end + fastest / 9) {}
    return result;
}

__attribute__((constructor)) static void spoil_one_entry(void) {
    static struct gt_entry entry;
    static struct gt_plan plan;
    char kind[8];
    int m, n, k;
    if (sscanf(getenv("FAULT") ?: "", "%7s %d %d %d", kind, &m, &n, &k) != 4) return;
    for (uint32_t i = 0; i < gt_library.slot_count; i++) {
        const struct gt_entry *e = gt_library.slots[i];
        if (!e || e->high[0] != m || e->high[1] != n || e->high[2] != k) continue;
        sound = e->plan;
        plan = *sound;
        if (!strcmp(kind, "idle")) plan.run = run_idle;
        if (!strcmp(kind, "crash")) plan.run = run_crash;
        if (!strcmp(kind, "sleep")) plan.run = run_sleep;
        if (!strcmp(kind, "slow")) plan.run = run_slow;
        entry = *e;
        entry.plan = &plan;
        gt_library.slots[i] = &entry;
    }
}
