/* Loads the driver and cuBLAS late, as a framework does, and calls their routines by name. It needs _GNU_SOURCE. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *cublas, *driver, *context;

/* Preloaded routines come first, as they do for a library that is linked with cuBLAS. */
static void *find(const char *name) { return dlsym(RTLD_DEFAULT, name) ?: dlsym(cublas, name) ?: dlsym(driver, name); }

#define DO(name, ...)                                                          \
    do {                                                                       \
        int status = ((int (*)())find(#name))(__VA_ARGS__);                    \
        if (status) fprintf(stderr, #name ": status %d\n", status), exit(1);   \
    } while (0)

static void load(const char *cublas_path) {
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    cublas = driver ? dlopen(cublas_path, RTLD_NOW) : NULL;
    if (!cublas) fprintf(stderr, "%s\n", dlerror()), exit(1);
    DO(cuInit, 0);
    DO(cuDevicePrimaryCtxRetain, &context, 0);
}
