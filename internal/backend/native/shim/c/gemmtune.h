/* The general entry point of libgemmtune.so, for the types and batches that BLAS has no name for. */
#ifndef GEMMTUNE_H
#define GEMMTUNE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { GEMMTUNE_F32 = 0, GEMMTUNE_F64 = 1, GEMMTUNE_F16 = 2, GEMMTUNE_BF16 = 3 } gemmtune_type;

/*
 * C[i] = alpha * op(A[i]) * op(B[i]) + beta * C[i] for each i below batch, on column-major matrices.
 *
 * op(A) is m x k and op(B) is k x n; trans_a and trans_b are 'N', 'T' or 'C', in either case. Leading dimensions and
 * strides count elements. c_type is ab_type, or GEMMTUNE_F32 where ab_type has 16 bits; those types accumulate in f32.
 * With beta 0, C is not read.
 *
 * Returns 0, or the position (from 1) of the first bad argument, in which case nothing was done.
 */
int gemmtune_gemm(gemmtune_type ab_type, gemmtune_type c_type, char trans_a, char trans_b,
                  int64_t m, int64_t n, int64_t k, double alpha,
                  const void *a, int64_t lda, int64_t stride_a,
                  const void *b, int64_t ldb, int64_t stride_b, double beta,
                  void *c, int64_t ldc, int64_t stride_c, int64_t batch);

#ifdef __cplusplus
}
#endif

#endif
