/* The slow fallback, for any legal call on any CPU. */
#include "element.h"

void gt_plain(const struct gt_call *g) {
    int64_t depth = g->alpha == 0 ? 0 : g->k;
    if (depth == 0 && g->beta == 1) return;
    for (int64_t j = 0; j < g->n; j++)
        for (int64_t i = 0; i < g->m; i++) {
            double sum = 0;
            for (int64_t p = 0; p < depth; p++)
                sum += gt_get(g->ab_type, g->a, g->trans_a ? p + i * g->lda : i + p * g->lda) *
                       gt_get(g->ab_type, g->b, g->trans_b ? j + p * g->ldb : p + j * g->ldb);
            if (depth > 0) sum *= g->alpha;
            if (g->beta != 0) sum += g->beta * gt_get(g->c_type, g->c, i + j * g->ldc);
            gt_set(g->c_type, g->c, i + j * g->ldc, sum);
        }
}
