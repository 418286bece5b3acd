/*
 * Loads the first of the libraries named that is a BLAS, and prints its index, its file and its version, a line each.
 * For each one that is not, it says why on standard error.
 */
#define _GNU_SOURCE
#include <unistd.h>

#include "names.h"

static void print_version(void *blas) {
    const char *(*openblas)(void) = spelled(blas, spelling_of(blas), "openblas_get_config");
    const char *(*core)(void) = spelled(blas, spelling_of(blas), "openblas_get_corename");
    const char *(*blis)(void) = dlsym(blas, "bli_info_get_version_str");
    void (*mkl)(char *, int) = dlsym(blas, "MKL_Get_Version_String");
    char text[256] = "";
    if (openblas && core && sscanf(openblas(), "OpenBLAS %255s", text) == 1) printf("OpenBLAS %s (core %s)", text, core());
    else if (blis) printf("BLIS %s", blis());
    else if (mkl) mkl(text, sizeof text - 1), printf("%s", text);
    printf("\n");
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *blas = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL), *gemm = NULL;
        Dl_info where;
        if (blas && (spelled(blas, spelling_of(blas), "cblas_dgemm") || dlsym(blas, "dgemm_")) &&
            !(gemm = spelled(blas, spelling_of(blas), "cblas_sgemm")))
            gemm = dlsym(blas, "sgemm_");
        if (!blas) fprintf(stderr, "%s\n", dlerror());
        else if (!gemm || !dladdr(gemm, &where)) fprintf(stderr, "it lacks sgemm or dgemm\n");
        else if (dlsym(blas, "gemmtune_gemm")) fprintf(stderr, "it is a tuned library\n");
        else {
            printf("%d\n%s\n", i - 1, where.dli_fname);
            print_version(blas);
            break;
        }
    }
    fflush(stdout);
    _exit(0);
}
