/* What dispatch.c shares with the entry points in other files. */
#ifndef GT_DISPATCH_H
#define GT_DISPATCH_H

#include "route.h"
#include "runtime.h"

/* The entry or the region that holds a call, or NULL. */
const struct gt_entry *gt_find_entry(const struct gt_call *g);

/* Returns 0, with C untouched, where the call is the BLAS's. */
int gt_run_tuned(const struct gt_call *g, const struct gt_route *route);

/*
 * Counts a miss, and gives the routine that takes it. Where there is none, it runs the call and gives NULL.
 * last is the route of the name's fast path. While counting, call gt_unmute after the BLAS has returned.
 */
void *gt_route_miss(const struct gt_call *g, const struct gt_route *route, struct gt_routes *routes, const struct gt_route **last,
                    const void *caller);

/* A hit counts under the call's own sizes, which in a region are not the entry's. */
__attribute__((cold)) void gt_count_call_hits(const struct gt_call *g, int hits);

#endif
