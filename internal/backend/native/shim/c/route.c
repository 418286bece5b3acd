#define _GNU_SOURCE
#include "route.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "find.h"

/* A call of gemmtune_gemm has passed no other library, so it may also go to a BLAS that is linked ahead of us. */
static void *definition_ahead(const char *name) {
    void *routine = dlsym(RTLD_DEFAULT, name);
    return routine && !gt_is_wrapper(routine) ? routine : NULL;
}

/* Threads that race here each add a route, and the routes are equal. */
const struct gt_route *gt_add_route(struct gt_routes *routes, const void *caller) {
    static const struct gt_route without_memory = {.blas = {.product = "", .default_threads = 1, .our_limit = 1}};
    const int program_errno = errno;
    struct gt_route *route = calloc(1, sizeof *route);
    if (!route) return &without_memory;
    const struct gt_segment code = gt_segment_of(caller);
    route->start = code.start;
    route->size = code.size;
    route->stamp = gt_load_stamp();
    route->targets[0] = gt_definition(routes->name, caller);
    if (!route->targets[0] && !routes->own_routine) route->targets[0] = definition_ahead(routes->name);
    route->targets[1] = routes->own_routine;
    gt_describe_blas(&route->blas, routes->name, route->targets[0], caller);
    route->next = atomic_load(&routes->newest);
    while (!atomic_compare_exchange_weak(&routes->newest, &route->next, route)) {}
    errno = program_errno;
    return route;
}

const struct gt_route *gt_route_to_blas(struct gt_routes *routes, const void *caller) {
    const struct gt_route *route = gt_route_of(routes, caller);
    return route->targets[0] || route->stamp == gt_load_stamp() ? route : gt_add_route(routes, caller);
}
