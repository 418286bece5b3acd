/* Calls any BLAS routine, with the arguments that the problem's command spells out. */
#pragma once

#include "current_problem.h"

/* On x86-64 and arm64 every integer and pointer takes a word, so one signature calls them all. */
#define SIX_WORDS intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t
typedef int any_routine(SIX_WORDS, SIX_WORDS, SIX_WORDS);

/* Reads the fields routine and arguments, and gives the routine's name. handle is cuBLAS's. */
const char *read_routine(void *handle);

/* Calls a routine on each member of the batch. It gives any status that is not 0; a Fortran BLAS's means nothing. */
int call_routine(any_routine *routine, const struct scalars *scalars, char *const operands[OPERANDS]);
