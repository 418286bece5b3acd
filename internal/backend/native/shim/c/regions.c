#include "regions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blas.h"
#include "filter.h"

/* Sizes are sorted into cells by their highest bits. */
enum { CELLS = 1 << 15 };

GT_INLINE uint32_t cell_of_octaves(uint32_t m, uint32_t n, uint32_t k) { return m << 10 | n << 5 | k; }

/* The exponent of the size as a double. x86's instruction for the highest bit takes a nanosecond or more on AMD's CPUs. */
GT_INLINE uint32_t octave(uint32_t size) {
    const union { double value; uint64_t bits; } x = {size};
    return ((x.bits >> 52) - 1023) % 32;
}

/* Where each cell's regions lie in gt_library.cell_regions, and their kind_bits together. */
static struct { int32_t first, count; uint64_t kinds; } cells[CELLS];

/* Calls that differ in one of these mostly get different bits, so a call of another kind looks at no region. */
static uint64_t kind_bit(int routine, int type, int trans_a, int trans_b, int beta) {
    return 1ull << ((beta + 3 * (trans_a + 3 * (trans_b + 3 * (type + 7 * routine)))) & 63);
}

static int within_bounds(const struct gt_entry *e, const struct gt_call *g) {
    return g->m >= e->low[0] && g->m <= e->high[0] && g->n >= e->low[1] && g->n <= e->high[1] && g->k >= e->low[2] && g->k <= e->high[2] &&
           g->trans_a == e->trans_a && g->trans_b == e->trans_b && g->routine == e->routine;
}

static int routine_named(const char *name) {
    for (int routine = GT_GEMM + 1; routine < GT_ROUTINE_COUNT; routine++)
        if (!strncmp(name, gt_routine_prefixes[routine], strlen(gt_routine_prefixes[routine]))) return routine;
    return GT_GEMM;
}

/* A name in GEMMTUNE_OFF, as off.h spells it, turns off every region that holds its sizes. */
static void read_off_names(void) {
    for (const char *name = getenv("GEMMTUNE_OFF"); name; name = strchr(name, ',')) {
        char trans_a, trans_b;
        long long m, n, k;
        name += *name == ',';
        const int routine = routine_named(name);
        name += strlen(gt_routine_prefixes[routine]);
        if (sscanf(name, "%c%c_%lldx%lldx%lld", &trans_a, &trans_b, &m, &n, &k) != 5) continue;
        const struct gt_call call = {.routine = routine, .trans_a = gt_letter_op(trans_a), .trans_b = gt_letter_op(trans_b), .m = m, .n = n, .k = k};
        for (int i = 0; i < gt_library.region_count; i++) gt_library.regions[i].off |= within_bounds(&gt_library.regions[i].entry, &call);
    }
}

void gt_index_regions(void) {
    if (!gt_library.region_count) return;
    read_off_names();
    for (int i = 0; i < gt_library.cell_region_count; i++) {
        struct gt_region *r = &gt_library.regions[gt_library.cell_regions[i].region];
        r->off |= !gt_library.targets[r->entry.target].fits;
        if (r->off) continue;
        const uint8_t *octaves = gt_library.cell_regions[i].octaves;
        const uint32_t cell = cell_of_octaves(octaves[0], octaves[1], octaves[2]);
        if (!cells[cell].count) cells[cell].first = i;
        cells[cell].count = i + 1 - cells[cell].first;
        const struct gt_entry *e = &r->entry;
        cells[cell].kinds |= kind_bit(e->routine, e->ab_type, e->trans_a, e->trans_b, e->beta);
    }
    for (int i = 0; i < gt_library.region_count; i++)
        if (!gt_library.regions[i].off) gt_filter_add_region(&gt_library.regions[i].entry, i);
}

static int allows_ld(const struct gt_region *r, int64_t ld, int64_t tuned) { return !r->no_aligned_ld || ld % GT_ALIGNED_LD || ld == tuned; }

const struct gt_entry *gt_find_region(const struct gt_call *g, int target) {
    const uint32_t cell = cell_of_octaves(octave(g->m), octave(g->n), octave(g->k));
    /* The BLAS reports an illegal leading dimension. */
    if (g->lda < (g->trans_a ? g->k : g->m) || g->ldb < (g->trans_b ? g->n : g->k) || g->ldc < g->m) return NULL;
    const int beta = gt_call_beta_class(g);
    if (!(cells[cell].kinds & kind_bit(g->routine, g->ab_type, g->trans_a, g->trans_b, beta))) return NULL;
    for (int i = cells[cell].first; i < cells[cell].first + cells[cell].count; i++) {
        const struct gt_region *r = &gt_library.regions[gt_library.cell_regions[i].region];
        const struct gt_entry *e = &r->entry;
        if (e->beta != beta || e->ab_type != g->ab_type || e->c_type != g->c_type || !within_bounds(e, g) || r->off) continue;
        if (!gt_is_of_target(e, target)) continue;
        if (2 * g->batch < e->batch || g->batch > 2 * e->batch) continue;
        if (allows_ld(r, g->lda, e->lda) && allows_ld(r, g->ldb, e->ldb) && allows_ld(r, g->ldc, e->ldc)) return e;
    }
    return NULL;
}
