/* What the driver asks of a micro-kernel: a run of equal tiles of C. */
#ifndef GT_STRIP_H
#define GT_STRIP_H

#include <stdint.h>

/* Distances are in bytes. outer_x86.S lists the fields too, which a test checks. */
struct gt_strip {
    const char *x, *y;
    char *c;
    /* Where a copying kernel leaves x packed. The amx kernel leaves y there, unless it is NULL. */
    char *copy;
    int64_t count, depth;
    /* The size of each tile. The last vector of rows need not be full. */
    int64_t rows, cols;
    /* Between an operand's lines, whichever way they run, and between the columns of C. */
    int64_t x_ld, y_ld, c_ld, copy_ld;
    /* From one tile to the next. */
    int64_t x_step, y_step, c_step, copy_step;
    /* From what is read to what is prefetched. */
    int64_t x_ahead, y_ahead;
    double alpha, beta;
};

/* A plan's kernels are listed by how they find x, then by rows (in the unit of ROWS), then by columns. */
enum { GT_X_PACKED, GT_X_IN_PLACE, GT_X_COPYING };

#endif
