/* Compares every element of a result with a product in f64, on the GPU. */
#pragma once

#include <stddef.h>

/* The memory that the checks of the current problem need, which start_checks must then be given. */
size_t checker_bytes(void);
void start_checks(void *memory);

/* The command expect: it sums what the result should be. */
void expect(void);

/* The command check: it answers with the largest error as a share of its bound, and that bound. */
void check(void);
