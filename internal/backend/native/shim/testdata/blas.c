/* A BLAS that only notes which of its routines was called, and with what k. */
#include <stdint.h>

const char *called = "";
int64_t depth;

#define CBLAS(name, int_t) void name(int order, int ta, int tb, int_t m, int_t n, int_t k) { called = #name, depth = k; }
#define FORTRAN(name, int_t) void name(char *ta, char *tb, int_t *m, int_t *n, int_t *k) { called = #name, depth = *k; }

CBLAS(cblas_sgemm, int)
CBLAS(cblas_sgemm64_, int64_t)
CBLAS(cblas_sgemm_64, int64_t)
CBLAS(scipy_cblas_sgemm, int)
CBLAS(scipy_cblas_sgemm64_, int64_t)
FORTRAN(sgemm_, int)
FORTRAN(sgemm_64_, int64_t)
FORTRAN(sgemm_64, int64_t)
FORTRAN(scipy_sgemm_, int)
FORTRAN(scipy_sgemm_64_, int64_t)
