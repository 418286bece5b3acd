/* Times graphs of calls between events, so that the host's speed does not count, and the host's share apart. */
#pragma once

/* Forgets the last problem's graphs. */
void start_timing(void);

/* Seconds a call of a kernel, as make_kernel takes it. With apart, an empty kernel follows each call, as in a program. */
double time_graph(const char *kernel, int calls, int apart);

/* The median time that an eager call keeps the host. */
double time_host(const char *kernel, int calls);

/* By the host's clock: calls on set 0 that are each waited for, with any copies, for at least so long. */
double time_round_trips(const char *kernel, double length);

/*
 * A kernel's time as a share of the reference's, with the calls apart. One that comes in under the cutoff is timed again
 * on both sides of the reference, since the clock of a busy GPU drifts.
 */
double screen(const char *kernel, int calls, double cutoff);
