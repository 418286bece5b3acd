/* Finds the routine that the program would call without us, however late and however privately it was loaded. */
#ifndef GT_FIND_H
#define GT_FIND_H

#include <stdatomic.h>
#include <stdint.h>

/* Keep one for each routine: static struct gt_symbol symbol = {"name"}. */
struct gt_symbol {
    const char *name;
    _Atomic(void *) address;
    /* gt_load_stamp() at the last lookup that failed. */
    atomic_ullong absent_at;
};

void *gt_find(struct gt_symbol *symbol);

/* NULL while no loaded object has the routine. */
static inline void *gt_real(struct gt_symbol *symbol) {
    void *address = atomic_load_explicit(&symbol->address, memory_order_acquire);
    return __builtin_expect(address != 0, 1) ? address : gt_find(symbol);
}

/* The definition that the loader would give the code at `caller` without us, or NULL. caller may be NULL. */
void *gt_definition(const char *name, const void *caller);

/* The definition that a wrapper's routine passes its calls to, or NULL. */
void *gt_definition_behind(const char *name, const void *wrapper);

/* Whether a routine is this library's, another libgemmtune's or the recorder's. */
int gt_is_ours(const void *routine);

/* The path by which the object that holds an address was loaded: "" for the executable, NULL for no object. */
const char *gt_object_path(const void *address);

/* The loaded segment that holds an address. Where that is unknown, as for code generated at run time, it is the address's page. */
struct gt_segment {
    const char *path;
    uintptr_t start, size;
};

struct gt_segment gt_segment_of(const void *address);

/* A handle for dlsym that searches the object at an address and its dependencies, or NULL. It keeps the object loaded. */
void *gt_object_handle(const void *address);

/* Looks in the object of a path and its dependencies, and leaves it free to be unloaded, as a plug-in may be. path may be NULL. */
void *gt_symbol_from(const char *path, const char *name);

/* The paths of the loaded objects, in the loader's order. The executable is first, as "". */
struct gt_objects {
    int count;
    char **paths;
};

struct gt_objects gt_list_objects(void);
void gt_free_objects(struct gt_objects objects);

/* Changes when an object is loaded or unloaded. It is never 0. */
uint64_t gt_load_stamp(void);

#endif
