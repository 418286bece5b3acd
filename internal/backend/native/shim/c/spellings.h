/* 64-bit builds of OpenBLAS, and those in numpy's and SciPy's wheels, put a prefix or a suffix on every name. */
#include <dlfcn.h>
#include <stdio.h>

enum { SPELLINGS = 4 };

static inline void *spelled(void *handle, int spelling, const char *name) {
    static const char *const affixes[SPELLINGS][2] = {{"", ""}, {"", "64_"}, {"scipy_", ""}, {"scipy_", "64_"}};
    char text[64];
    snprintf(text, sizeof text, "%s%s%s", affixes[spelling][0], name, affixes[spelling][1]);
    return dlsym(handle, text);
}

/* The Fortran names are tried too, since a BLAS may have no CBLAS. */
static inline int spelling_of(void *blas) {
    for (int i = 0; i < SPELLINGS; i++)
        if (spelled(blas, i, "cblas_sgemm") || spelled(blas, i, "sgemm_")) return i;
    return 0;
}
