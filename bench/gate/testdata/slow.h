/* Included before a library's table. The entry whose "m n k" is in SLOWED_ENTRY then keeps nine tenths of its speed. */
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"
#include "runtime.h"

static struct gt_entry slowed_entry;
static struct gt_plan slowed_plan;
static const struct gt_plan *tuned_plan;

static int run_slowly(const struct gt_plan *plan, const struct gt_call *call, const struct gt_services *services) {
    (void)plan;
    const int64_t start = gt_now();
    const int result = tuned_plan->run(tuned_plan, call, services);
    const int64_t end = start + (gt_now() - start) * 10 / 9;
    while (gt_now() < end) {}
    return result;
}

__attribute__((constructor)) static void slow_one_entry(void) {
    int m, n, k;
    if (sscanf(getenv("SLOWED_ENTRY") ?: "", "%d %d %d", &m, &n, &k) != 3) return;
    for (uint32_t i = 0; i < gt_library.slot_count; i++) {
        const struct gt_entry *e = gt_library.slots[i];
        if (!e || !e->plan || !e->plan->run || e->high[0] != m || e->high[1] != n || e->high[2] != k) continue;
        tuned_plan = e->plan;
        slowed_plan = *e->plan;
        slowed_plan.run = run_slowly;
        slowed_entry = *e;
        slowed_entry.plan = &slowed_plan;
        gt_library.slots[i] = &slowed_entry;
    }
}
