/*
 * Loads the first of the libraries named that is a BLAS, and prints its index, its file, its version, its kernels and its
 * extensions, a line each. For each one that is not, it says why on standard error.
 */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spellings.h"

/* MKL runs the kernels that a variable asks for. */
static const char *mkl_kernels(void) {
    char *asked = getenv("MKL_ENABLE_INSTRUCTIONS") ?: getenv("MKL_CBWR");
    return asked && *asked ? strtok(asked, ", ") : NULL;
}

static void print_version_and_kernels(void *blas) {
    const char *(*openblas)(void) = spelled(blas, spelling_of(blas), "openblas_get_config");
    const char *(*core)(void) = spelled(blas, spelling_of(blas), "openblas_get_corename");
    const char *(*blis)(void) = dlsym(blas, "bli_info_get_version_str");
    void (*blis_init)(void) = dlsym(blas, "bli_init");
    int (*blis_arch)(void) = dlsym(blas, "bli_arch_query_id");
    const char *(*blis_arch_name)(int) = dlsym(blas, "bli_arch_string");
    void (*mkl)(char *, int) = dlsym(blas, "MKL_Get_Version_String");
    const char *kernels = NULL;
    char text[256] = "";
    if (openblas && core && sscanf(openblas(), "OpenBLAS %255s", text) == 1) {
        kernels = core();
        printf("OpenBLAS %s (core %s)", text, kernels);
    } else if (blis) {
        if (blis_init) blis_init();
        if (blis_arch && blis_arch_name) kernels = blis_arch_name(blis_arch());
        printf("BLIS %s", blis());
        if (kernels && getenv("BLIS_ARCH_TYPE")) printf(" (%s)", kernels);
    } else if (mkl) {
        mkl(text, sizeof text - 1);
        printf("%s", text);
        kernels = mkl_kernels();
        if (kernels) printf(" (%s)", kernels);
    }
    printf("\n%s\n", kernels ?: "");
}

/* The routines that not every BLAS has. */
static void print_extensions(void *blas) {
    static const char *const names[] = {"gemm_bf16bf16f32_", "sbgemm_", "bgemm_", "cblas_sgemm_batch", "sgemm_batch_strided_"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (spelled(blas, spelling_of(blas), names[i])) printf("%s ", names[i]);
    printf("\n");
}

static void *routine(void *blas, const char *cblas, const char *fortran) {
    return spelled(blas, spelling_of(blas), cblas) ?: spelled(blas, spelling_of(blas), fortran);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *blas = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        void *gemm = blas && routine(blas, "cblas_dgemm", "dgemm_") ? routine(blas, "cblas_sgemm", "sgemm_") : NULL;
        Dl_info where;
        if (!blas) fprintf(stderr, "%s\n", dlerror());
        else if (!gemm || !dladdr(gemm, &where)) fprintf(stderr, "it lacks sgemm or dgemm\n");
        else if (dlsym(blas, "gemmtune_gemm")) fprintf(stderr, "it is a tuned library\n");
        else {
            printf("\ngemmtune found\n%d\n%s\n", i - 1, where.dli_fname);
            /* A BLAS that was preloaded with its layers may have its version in any of them. */
            void *program = dlopen(NULL, RTLD_NOW);
            print_version_and_kernels(routine(program, "cblas_sgemm", "sgemm_") == gemm ? program : blas);
            print_extensions(blas);
            break;
        }
    }
    fflush(stdout);
    _exit(0);
}
