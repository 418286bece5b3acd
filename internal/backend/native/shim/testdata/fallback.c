/* Calls gemmtune_gemm on a size that has no entry, with the BLAS named loaded. */
#include <dlfcn.h>
#include <stdint.h>

int main(int argc, char **argv) {
    static float x[1024];
    int (*gemm)(int, int, char, char, int64_t, int64_t, int64_t, double, void *, int64_t, int64_t, void *, int64_t, int64_t, double,
                void *, int64_t, int64_t, int64_t) = dlsym(dlopen(0, RTLD_NOW), "gemmtune_gemm");
    return !dlopen(argv[1], RTLD_NOW) || gemm(0, 0, 'N', 'N', 5, 6, 7, 1, x, 5, 0, x, 7, 0, 0, x + 512, 5, 0, 1);
}
