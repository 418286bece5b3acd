/* Finds the routine that the program would call without us, however late and however privately it was loaded. */
#ifndef GT_FIND_H
#define GT_FIND_H

#include <stdatomic.h>

/* Keep one for each routine: static struct gt_symbol symbol = {"name"}. */
struct gt_symbol {
    const char *name;
    _Atomic(void *) address;
    /* How many objects had been loaded when it was last looked for in vain. */
    atomic_ullong absent_at;
};

void *gt_find(struct gt_symbol *symbol);

/* NULL while no loaded object has the routine. */
static inline void *gt_real(struct gt_symbol *symbol) {
    void *address = atomic_load_explicit(&symbol->address, memory_order_acquire);
    return __builtin_expect(address != 0, 1) ? address : gt_find(symbol);
}

#endif
