/* The problem's memory. */
#pragma once

/* Frees the last problem's operands, and allocates and fills the current one's as the field placement says. */
void make_operands(void);

/* Gives the result, and the memory around it, their first contents again. */
void reset_result(void);

/* Restores the result's own elements, and rejects the call if anything else has changed. */
void check_memory(void);

/* For a result that drifts: a copy that no call has touched. The seconds spent on copying are added to untimed. */
char *fresh_result(double *untimed);
