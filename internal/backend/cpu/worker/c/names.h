/* 64-bit builds of OpenBLAS, and those in numpy's and SciPy's wheels, put a prefix or a suffix on every name. */
#include <dlfcn.h>
#include <stdio.h>

static const char *const spellings[][2] = {{"", ""}, {"", "64_"}, {"scipy_", ""}, {"scipy_", "64_"}};

static void *spelled(void *handle, int spelling, const char *name) {
    char text[64];
    snprintf(text, sizeof text, "%s%s%s", spellings[spelling][0], name, spellings[spelling][1]);
    return dlsym(handle, text);
}

static int spelling_of(void *blas) {
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (spelled(blas, i, "cblas_sgemm")) return i;
    return 0;
}
