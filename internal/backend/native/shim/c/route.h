/*
 * Where a BLAS name leads. That depends on the caller: two plug-ins of one program may each bring a BLAS with the same
 * names, and with other integers and other threads.
 */
#ifndef GT_ROUTE_H
#define GT_ROUTE_H

#include <stdatomic.h>
#include <stdint.h>

#include "vendor_blas.h"

/* The calls of one name from one loaded object. A route never changes, and is never freed. */
struct gt_route {
    /* The object's code. */
    uintptr_t start, size;
    /* [0] is the routine that the object would call without us, or NULL. [1] is our own, for a call that may be a hit. */
    void *targets[2];
    /* gt_load_stamp() when it was made. */
    uint64_t stamp;
    struct gt_blas blas;
    const struct gt_route *next;
};

/* Keep one for each name. */
struct gt_routes {
    const char *name;
    /* NULL where we are the caller, as for the fallback of gemmtune_gemm. */
    void *own_routine;
    _Atomic(const struct gt_route *) newest;
};

const struct gt_route *gt_add_route(struct gt_routes *routes, const void *caller);

static inline int gt_is_outside(const struct gt_route *route, const void *caller) { return (uintptr_t)caller - route->start >= route->size; }

/* Once a route exists, this takes no lock and makes no call. */
static inline const struct gt_route *gt_route_of(struct gt_routes *routes, const void *caller) {
    const struct gt_route *route = atomic_load_explicit(&routes->newest, memory_order_acquire);
    while (route && gt_is_outside(route, caller)) route = route->next;
    return __builtin_expect(route != 0, 1) ? route : gt_add_route(routes, caller);
}

/* The same, but where the route has no routine, one that has been loaded since is found. */
const struct gt_route *gt_route_to_blas(struct gt_routes *routes, const void *caller);

#endif
