/* What dispatch.c shares with the entry points of batch.c. */
#ifndef GT_DISPATCH_H
#define GT_DISPATCH_H

#include "route.h"
#include "runtime.h"

/* The entry or the region that holds a call, or NULL. */
const struct gt_entry *gt_find_entry(const struct gt_call *g);

/* A hit counts under the call's own sizes, which in a region are not the entry's. */
__attribute__((cold)) void gt_count_call_hits(const struct gt_call *g, int hits);

/* Runs a call of a name that the program's BLAS does not have, or reports an illegal argument. */
void gt_run_without_routine(const char *name, const struct gt_call *g, const struct gt_route *route);

#endif
