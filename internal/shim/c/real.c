/* Finds the BLAS that the program would call without us. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime.h"

static const char *const names[GT_ROUTINES] = {"cblas_sgemm", "cblas_dgemm", "sgemm_", "dgemm_"};

struct object {
    int index;
    char name[4096];
};

/* Only the name is taken here: dlopen inside the loader's walk can deadlock. */
static int visit(struct dl_phdr_info *info, size_t size, void *arg) {
    struct object *o = arg;
    (void)size;
    if (o->index-- > 0) return 0;
    snprintf(o->name, sizeof o->name, "%s", info->dlpi_name);
    return 1;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    return 1;
}

/* A libgemmtune, this one or another, would hand the call back. */
static int is_ours(void *handle, void *symbol) {
    Dl_info found, ours;
    void *marker = dlsym(handle, "gemmtune_gemm");
    return marker && dladdr(symbol, &found) && dladdr(marker, &ours) && found.dli_fbase == ours.dli_fbase;
}

/* RTLD_NEXT misses a BLAS that came with a plug-in, as under Python, so every loaded object is asked too. */
static void *find(const char *name) {
    void *symbol = dlsym(RTLD_NEXT, name);
    struct object o;
    for (int i = 1; !symbol && (o.index = i, dl_iterate_phdr(visit, &o)); i++) {
        void *handle = dlopen(o.name, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle) continue;
        symbol = dlsym(handle, name);
        if (symbol && is_ours(handle, symbol)) symbol = NULL;
        if (!symbol) dlclose(handle); /* The one that we call stays open. */
    }
    return symbol;
}

void *gt_real(enum gt_routine routine) {
    static _Atomic(void *) found[GT_ROUTINES];
    static atomic_ullong absent_at[GT_ROUTINES];
    void *symbol = atomic_load_explicit(&found[routine], memory_order_acquire);
    if (symbol) return symbol;
    unsigned long long loads;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == atomic_load(&absent_at[routine])) return NULL;
    if ((symbol = find(names[routine]))) atomic_store(&found[routine], symbol);
    else atomic_store(&absent_at[routine], loads);
    return symbol;
}

/* For a program that is linked to us alone. Reports whether the system has a BLAS. */
int gt_load_blas(void) {
    static atomic_int state;
    if (!atomic_load(&state))
        atomic_store(&state, dlopen("libblas.so.3", RTLD_LAZY) || dlopen("libopenblas.so.0", RTLD_LAZY) ? 1 : -1);
    return atomic_load(&state) > 0;
}

/* Entries won against one OpenBLAS; nothing says that they beat a later one. */
int gt_blas_is_newer(void) {
    const int *tuned = gt_library.openblas;
    const char *(*config)(void) = (tuned[0] || tuned[1]) && !getenv("GEMMTUNE_ANY_BLAS") ? find("openblas_get_config") : NULL;
    int v[3];
    if (!config || sscanf(config(), "OpenBLAS %d.%d.%d", &v[0], &v[1], &v[2]) != 3) return 0;
    if (v[0] != tuned[0] ? v[0] < tuned[0] : v[1] != tuned[1] ? v[1] < tuned[1] : v[2] <= tuned[2]) return 0;
    fprintf(stderr, "libgemmtune: tuned against OpenBLAS %d.%d.%d, but %d.%d.%d is loaded and gets every call; "
            "tune again with --reference, or set GEMMTUNE_ANY_BLAS=1\n", tuned[0], tuned[1], tuned[2], v[0], v[1], v[2]);
    return 1;
}
