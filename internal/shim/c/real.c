/* What the CPU library knows of the program's own BLAS. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "find.h"
#include "runtime.h"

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
    static struct gt_symbol symbol = {"openblas_get_config"};
    const char *(*config)(void) = (tuned[0] || tuned[1]) && !getenv("GEMMTUNE_ANY_BLAS") ? gt_real(&symbol) : NULL;
    int v[3];
    if (!config || sscanf(config(), "OpenBLAS %d.%d.%d", &v[0], &v[1], &v[2]) != 3) return 0;
    if (v[0] != tuned[0] ? v[0] < tuned[0] : v[1] != tuned[1] ? v[1] < tuned[1] : v[2] <= tuned[2]) return 0;
    fprintf(stderr, "libgemmtune: tuned against OpenBLAS %d.%d.%d, but %d.%d.%d is loaded and gets every call; "
            "tune again with --reference, or set GEMMTUNE_ANY_BLAS=1\n", tuned[0], tuned[1], tuned[2], v[0], v[1], v[2]);
    return 1;
}
