/* The host's timing loop, for any kind of call. */
#pragma once

#include <stdint.h>

double seconds(void);

/* Makes so many calls, and gives the seconds that it spent on anything else. */
typedef double some_calls(const void *what, int64_t times);

/* Seconds a call, over back-to-back calls that last at least so long. */
double repeat(some_calls *calls, const void *what, double length);

/* The same after a warm-up. switched says that other threads had the last turn. */
double time_calls(some_calls *calls, const void *what, int switched, int *has_run, double length);
