/* The host's timing loop, for any kind of call. */
#ifndef LOOP_H
#define LOOP_H

#include <stdint.h>

/* Whose threads a rival uses. */
enum pool { NO_POOL, BLAS_POOL, OWN_POOL, LIBRARY_POOL };

/* Makes so many calls, and gives the seconds that it spent on anything else. */
typedef double some_calls(const void *what, int64_t times);

/* loop.c: seconds a call, over back-to-back calls that last at least so long. time_calls warms up first. */
double repeat(some_calls *calls, const void *what, double length);
double time_calls(some_calls *calls, const void *what, enum pool pool, int *has_run, double length);

/* turns.c: reports whether other threads had the last turn. */
int take_turn(enum pool pool);
void silence(void);
double seconds(void);

#endif
