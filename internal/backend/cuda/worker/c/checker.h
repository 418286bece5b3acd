/* Compares every element of a result with a product in f64, on the GPU. */
#pragma once

#include <stddef.h>

/* The memory that the checks of the current problem need, which start_checks must then be given. */
size_t checker_bytes(void);
void start_checks(void *memory);

/* The command data: it gives A and B the kind of data that the next checks are made on. */
void choose_data(void);

/* The command expect: it sums what the result should be. */
void expect(void);

/* The command check: it answers with the largest error as a share of its bound, and that bound. */
void check(void);

/* The command norm: it answers with the norm of the result's error, as a share of the norm of what it should be. */
void norm(void);
