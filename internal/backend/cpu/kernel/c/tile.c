/* A micro-kernel: one register tile, repeated along a strip. The generator gives NAME and DOT. */
#if DOT
#include "dot.h"
#else
#include "outer.h"
#endif

void NAME(const struct gt_strip *strip) {
    /* A copy, which no store to C can alias. */
    struct gt_strip s = *strip;
    for (; s.count > 0; s.count--) {
#if DOT
        dot_tile(&s);
#else
        outer_tile(ROWS, COLS, &s);
        if (COPY) s.copy += s.copy_step;
#endif
        s.x += s.x_step, s.y += s.y_step, s.c += s.c_step;
    }
}
