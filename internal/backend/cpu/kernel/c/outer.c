/* The outer family's micro-kernel: one tile, repeated along a strip. The generator gives NAME. */
#include "outer.h"

void NAME(const struct gt_strip *strip) {
    /* A copy, which no store to C can alias. */
    struct gt_strip s = *strip;
    for (; s.count > 0; s.count--) {
        outer_tile(ROWS, COLS, &s);
        if (COPY) s.copy += s.copy_step;
        s.x += s.x_step, s.y += s.y_step, s.c += s.c_step;
    }
}
