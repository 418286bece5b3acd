/* Finds configurations of cuBLASLt that can run the problem: those that it proposes, and a sample of all the others. */
#pragma once

#include "launch.h"

/* For a batch of pointers, member_alignment is the bytes that A, B, C and D are aligned on, or 0 for their elements'. */
int ask_heuristics(struct lt_choice *choices, int room, int reductions, int member_alignment);

/* cuBLASLt's own check can crash on a tile that the algorithm does not list. */
int is_listed(const int configuration[CONFIG_COUNT]);

/* The command survey: it answers with the number of heuristics, and the attributes of those and of the others. */
void survey(void);
