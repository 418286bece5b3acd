/* Saves operands as NumPy's .npy files. */
#pragma once

#include <stddef.h>

/* The command keep: it copies the operand that copy=A|B|C|result names, so that a call or a check cannot change it. */
void keep_copy(void (*copy_to_host)(void *to, const void *from, size_t bytes));

/* The command save: it writes the copy that copy= names into the program's folder=, as NAME-COPY.npy. */
void save_copy(void);
