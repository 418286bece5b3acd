/* The timing loops, which give seconds a call. They are in C because a tiny product takes less time than a call from Go. */
#pragma once

#include "kernels.h"

/* One call with the scalars of a check. */
double time_once(struct kernel *kernel);
/* Back-to-back calls for at least so long. after_others says that another process has had the cores. */
double time_hot(struct kernel *kernel, double length, int after_others);
/* The same, but the calling thread rewrites the operands after each call, and that time counts 1 + surcharge times. */
double time_with_rewrites(struct kernel *kernel, double length, double surcharge);
/* One call as a program makes it now and then: operands in memory, packing buffers out of the core's caches. */
double time_cold(struct kernel *kernel);
/* Floating-point operations a second: the best of many tries, since a peak is what nothing exceeds. */
double time_peak(double (*kernel)(int64_t), int threads);
