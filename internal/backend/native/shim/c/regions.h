/* Finds the region for a call that has no entry of its own. */
#ifndef GT_REGIONS_H
#define GT_REGIONS_H

#include "runtime.h"

/* Until this has run, no call has a region. */
void gt_index_regions(void);

/* NULL where no region serves the call. One that does has checked its arguments. */
const struct gt_entry *gt_find_region(const struct gt_call *call, int target);

#endif
