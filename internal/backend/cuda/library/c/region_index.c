/* Finds the regions that hold a call. It agrees with Region.Holds of package gemm, which a test checks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

#define table gt_cuda_table

/* ALIGNED_LD is gemm.AlignedLD. A job's codes lie before its sizes. */
enum { VECTOR_BYTES = 16, ALIGNED_LD = 256, CODE_BYTES = offsetof(struct gt_job, m) };

static int64_t rows_of_a(const struct gt_job *j) { return j->trans_a ? j->k : j->m; }

static int64_t rows_of_b(const struct gt_job *j) { return j->trans_b ? j->n : j->k; }

/* One byte, with the fields of package gemm's alignment. */
static inline uint32_t operand_alignment(int type, uint64_t rows, uint64_t ld, uint64_t stride) {
    const uint64_t bytes = gt_types[type].bytes;
    const uint32_t length = __builtin_ctzll(rows * bytes | VECTOR_BYTES), gaps = __builtin_ctzll((ld | stride) * bytes | VECTOR_BYTES);
    return length | gaps << 3 | (ld == 1) << 6 | (stride == 0) << 7;
}

static inline uint32_t alignment_of(const struct gt_job *j) {
    return operand_alignment(j->a_type, rows_of_a(j), j->lda, j->stride_a) | operand_alignment(j->b_type, rows_of_b(j), j->ldb, j->stride_b) << 8 |
           operand_alignment(j->c_type, j->m, j->ldc, j->stride_c) << 16 | operand_alignment(j->c_type, j->m, j->ldd, j->stride_d) << 24;
}

/* It mixes in what a region and its calls have in common, so that a call seldom meets a region of another kind. */
static inline const struct gt_cuda_cell **bucket_of(const struct gt_job *j, uint32_t alignment, uint32_t octaves) {
    const uint64_t kind = j->a_type | j->c_type << 5 | j->trans_a << 10 | j->trans_b << 12 | j->epilogue << 14 | j->math_mode << 18 | gt_job_beta_class(j) << 20;
    const uint64_t hash = (kind << 18 | octaves) * 0x9e3779b97f4a7c15 + alignment * 0xc2b2ae3d27d4eb4f + j->batch * 0x165667b19e3779f9;
    return &table.buckets[hash >> 40 & (table.bucket_count - 1)];
}

static int within_bounds(const struct gt_cuda_region *r, int64_t m, int64_t n, int64_t k) {
    return m >= r->low[0] && m <= r->high[0] && n >= r->low[1] && n <= r->high[1] && k >= r->low[2] && k <= r->high[2];
}

/* A name in GEMMTUNE_OFF, as off.h spells it, turns off every region that holds its sizes. */
static void read_off_names(void) {
    for (const char *name = getenv("GEMMTUNE_OFF"); name; name = strchr(name, ',')) {
        char trans_a, trans_b;
        long long m, n, k;
        name += *name == ',';
        if (sscanf(name, "%c%c_%lldx%lldx%lld", &trans_a, &trans_b, &m, &n, &k) != 5) continue;
        for (struct gt_cuda_region *r = table.regions; r < table.regions + table.region_count; r++)
            r->off |= trans_a == "ntc"[r->entry.job.trans_a] && trans_b == "ntc"[r->entry.job.trans_b] && within_bounds(r, m, n, k);
    }
}

__attribute__((constructor)) static void index_regions(void) {
    read_off_names();
    for (struct gt_cuda_region *r = table.regions; r < table.regions + table.region_count; r++) r->alignment = alignment_of(&r->entry.job);
    /* From the last, so that a bucket keeps the table's order. */
    for (unsigned i = table.cell_count; i--;) {
        struct gt_cuda_cell *cell = &table.cells[i];
        if (cell->region->off) continue;
        const struct gt_cuda_cell **bucket = bucket_of(&cell->region->entry.job, cell->region->alignment, cell->octaves);
        cell->next = *bucket;
        *bucket = cell;
    }
}

/* cuBLAS reports an illegal argument. */
static int is_legal(const struct gt_job *j) {
    return j->m > 0 && j->n > 0 && j->k > 0 && j->lda >= rows_of_a(j) && j->ldb >= rows_of_b(j) && j->ldc >= j->m && j->ldd >= j->m &&
           (j->lda | j->ldb | j->ldc | j->ldd) <= INT32_MAX && (j->stride_a | j->stride_b | j->stride_c | j->stride_d) >= 0;
}

static int allows_ld(const struct gt_cuda_region *r, int64_t ld, int64_t tuned) { return !r->no_aligned_ld || ld % ALIGNED_LD || ld == tuned; }

static int holds(const struct gt_cuda_region *r, const struct gt_job *j, uint32_t alignment) {
    const struct gt_job *centre = &r->entry.job;
    return within_bounds(r, j->m, j->n, j->k) && alignment == r->alignment && j->batch == centre->batch && !memcmp(j, centre, CODE_BYTES) &&
           gt_job_beta_class(j) == gt_job_beta_class(centre) &&
           allows_ld(r, j->lda, centre->lda) && allows_ld(r, j->ldb, centre->ldb) && allows_ld(r, j->ldc, centre->ldc);
}

static uint32_t octave(int64_t size) { return 63 - __builtin_clzll(size); }

const struct gt_cuda_cell *gt_find_cuda_region(const struct gt_job *j, const struct gt_cuda_cell *after) {
    if (!table.region_count || !is_legal(j)) return NULL;
    const uint32_t alignment = alignment_of(j);
    const uint32_t octaves = GT_OCTAVES(octave(j->m), octave(j->n), octave(j->k));
    for (const struct gt_cuda_cell *cell = after ? after->next : *bucket_of(j, alignment, octaves); cell; cell = cell->next)
        if (cell->octaves == octaves && holds(cell->region, j, alignment)) return cell;
    return NULL;
}
