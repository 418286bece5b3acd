/*
 * Counts a program's GEMM calls for `gemmtune record` and `gemmtune exec --stats`, on any back end.
 *
 * The counts lie in one file that every process maps and gemmtune reads afterwards. Nothing takes a lock, so any thread
 * may count at any time, after fork too, and a killed process loses nothing. Ask gt_counting() before filling a job.
 */
#ifndef GT_TALLY_H
#define GT_TALLY_H

#include <stddef.h>
#include <stdint.h>

#include "problem.h"

extern struct gt_tally *gt_tally __attribute__((visibility("hidden")));

/* gt_tally is set before any constructor of this library that has no priority. */
static inline int gt_counting(void) { return __builtin_expect(gt_tally != 0, 0); }

/* The calls of one problem. */
struct gt_record;

/* A call that goes to the vendor's library: any call in the recorder, a miss in libgemmtune.so. NULL if it was not counted. */
struct gt_record *gt_count_call(const struct gt_job *call);

/* The same for any enum gt_routine, with a record for each number of threads that the BLAS was allowed. */
struct gt_record *gt_count_routine_call(int routine, const struct gt_job *call, int threads);

uint64_t gt_calls_so_far(const struct gt_record *record);
void gt_add_time(struct gt_record *record, int64_t nanoseconds);

/* Maps the file that a variable names, if it has this size and starts with this number. */
void *gt_map_shared(const char *variable, size_t bytes, uint32_t magic);

/* A GEMM call that no job describes. The first 131 bytes of the reason are kept. */
void gt_count_other(enum gt_backend backend, const char *reason);

/* Hits of the entry that was tuned for a job. Give each entry 0 hits at load, so that unused ones are known. */
void gt_count_hits(const struct gt_job *entry, uint64_t hits);
void gt_count_routine_hits(int routine, const struct gt_job *entry, uint64_t hits);

/*
 * One routine may call another that is hooked too, as CBLAS calls Fortran. Nothing that a thread counts between these
 * two is kept, so put them around the call of the vendor's routine.
 */
void gt_mute(void);
void gt_unmute(void);

#endif
