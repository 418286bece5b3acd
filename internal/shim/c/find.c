#define _GNU_SOURCE
#include "find.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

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

/* This library, another libgemmtune or the recorder would hand the call back. */
static int is_ours(void *handle, void *address) {
    Dl_info found, ours;
    if (!dladdr(address, &found)) return 0;
    if (strstr(found.dli_fname, "/gemmtune-recorder-")) return 1;
    if (dladdr((void *)is_ours, &ours) && found.dli_fbase == ours.dli_fbase) return 1;
    void *marker = dlsym(handle, "gemmtune_gemm");
    return marker && dladdr(marker, &ours) && found.dli_fbase == ours.dli_fbase;
}

/* RTLD_NEXT misses a library that came with a plug-in, as under Python, so every loaded object is asked too. */
static void *search(const char *name) {
    void *address = dlsym(RTLD_NEXT, name);
    struct object o;
    Dl_info next;
    if (address && dladdr(address, &next)) dlopen(next.dli_fname, RTLD_LAZY | RTLD_NOLOAD); /* It must outlast a dlclose. */
    for (int i = 1; !address && (o.index = i, dl_iterate_phdr(visit, &o)); i++) {
        void *handle = dlopen(o.name, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle) continue;
        address = dlsym(handle, name);
        if (address && is_ours(handle, address)) address = NULL;
        if (!address) dlclose(handle); /* The one that we call stays open. */
    }
    dlerror(); /* Our failures are not the program's. */
    return address;
}

void *gt_find(struct gt_symbol *symbol) {
    unsigned long long loads;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == atomic_load(&symbol->absent_at)) return NULL;
    void *address = search(symbol->name);
    if (address) atomic_store(&symbol->address, address);
    else atomic_store(&symbol->absent_at, loads);
    return address;
}
