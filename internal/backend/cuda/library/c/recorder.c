/* The recorder serves nothing, so every call is counted and passed on. */
#include "hooks.h"

int gt_take(const struct gt_job *job, struct gt_operands *operands, int classic) {
    (void)job, (void)operands, (void)classic;
    return 0;
}
