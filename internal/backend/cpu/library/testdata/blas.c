/* A BLAS that only counts its calls. VERSION is the OpenBLAS that it claims to be. */
int blas_calls;
void cblas_sgemm(void) { blas_calls++; }
void cblas_dgemm(void) { blas_calls++; }
void sgemm_(void) { blas_calls++; }
void dgemm_(void) { blas_calls++; }
const char *openblas_get_config(void) { return "OpenBLAS " VERSION " DYNAMIC_ARCH"; }
