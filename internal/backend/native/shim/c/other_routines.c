/* The entry points of gemv, syrk, and complex and bf16 GEMM. Their names share code, which halves the time to compile them. */
#define GT_SHARED_READERS
#include "entry_points.h"

#define RUN_TUNED gt_run_tuned
GT_OTHER_NAMES(CBLAS, FORTRAN)
