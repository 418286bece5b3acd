/* The problem's memory: sets of operands. Set 0 is for checks and round trips, and the others are timed in turn. */
#pragma once

#include "current_problem.h"
#include "gpu.h"

extern int timed_sets;

static inline int has_pointers(void) { return problem.job.batch_kind == GT_POINTERS; }

/* What a call takes: for a batch of pointers, arrays of the members' addresses. */
struct gt_operands operands_of(int set);
char *operand_in(int set, int which);

/* Frees the last problem's operands, and makes the current one's. It gives room for the checker, of so many bytes. */
void *make_operands(size_t checker_bytes);

/* Gives the elements of a set's result their first values again. */
void restore_result(int set);

/* Fills A and B of set 0 with a kind of data. They must be f32 for any but their own. */
void fill_inputs(enum data data);

/* Restores the result of set 0, and rejects the call if anything else has changed. */
void check_memory(void);

/* With host_memory=pageable or pinned, these queue the copies of a round trip. */
void upload_operands(void);
void download_result(void);
