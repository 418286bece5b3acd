/*
 * What `gemmtune record` learns besides the counts: when each caller was in GEMMs, and which library served them.
 * Like the tally, it is a file that every process maps, and takes no lock.
 */
#ifndef GT_PROFILE_H
#define GT_PROFILE_H

#include <stdint.h>

#include "tally.h"

/* The caller's GEMMs took so long, between two readings of gt_now. */
void gt_profile_caller(enum gt_backend backend, int64_t start, int64_t end, int64_t nanoseconds);

/* The library that holds a routine spent so long on a call. product is its name, or "". */
void gt_profile_library(enum gt_backend backend, void *routine, const char *product, int64_t nanoseconds);

#endif
