#include "operands.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "command.h"
#include "current_problem.h"
#include "loop.h"

enum { GUARD = 256, SPARE_BYTES = 16 << 10 };

/* Where matrices lie: as malloc gives them, or with an unmapped page right after or right before. */
enum placement { LIKE_MALLOC, FENCE_AFTER, FENCE_BEFORE };
static const char *const placements[] = {[LIKE_MALLOC] = "like_malloc", [FENCE_AFTER] = "fence_after", [FENCE_BEFORE] = "fence_before", NULL};

/* An operand's memory. start and bytes take in its offset and its guards. */
static struct block {
    char *allocation, *start;
    size_t mapped_bytes, bytes;
    uint64_t checksum;
} blocks[OPERANDS];

/* Several copies of a result that drifts, so that the clock is not read for each small call. Copy 0 is never called on. */
static char *spares;
static size_t spare_bytes, spare_count, next_spare;

static void fill(const struct matrix *matrix, int stored_only) {
    const struct matrix x = *matrix;
    for (int64_t member = 0; member < x.batch; member++)
        for (int64_t j = 0; j < x.cols; j++) {
            const int triangle = stored_only && x.shape != GENERAL;
            const int64_t first = triangle && !x.upper ? j : 0, end = triangle && x.upper ? j + 1 : x.rows;
            int64_t at = part_index(&x, member, first, j);
            if (x.distribution == POISON) memset(x.data + at * x.part_bytes, 0xff, (end - first) * x.parts * x.part_bytes);
            for (int64_t i = first; x.distribution != POISON && i < end; i++)
                for (int part = 0; part < x.parts; part++) gt_set(x.type, x.data, at++, initial_value(&x, member, i, j, part));
        }
}

static void reset(int which) {
    memset(blocks[which].start, 0xff, blocks[which].bytes);
    if (problem.operands[which].distribution != POISON) fill(&problem.operands[which], 0);
}

void reset_result(void) { reset(problem.result); }

/* The fold keeps two changes of a top bit from cancelling. */
static uint64_t checksum(const struct block *b) {
    uint64_t sum = 0, sum_of_sums = 0, word;
    size_t i = 0;
    for (; i + sizeof word <= b->bytes; i += sizeof word) {
        memcpy(&word, b->start + i, sizeof word);
        sum += word ^ word >> 32;
        sum_of_sums += sum;
    }
    for (; i < b->bytes; i++) sum = scramble(sum) + b->start[i];
    return scramble(sum) ^ sum_of_sums;
}

void check_memory(void) {
    fill(&problem.operands[problem.result], 1);
    for (int which = A; which < OPERANDS; which++)
        if (blocks[which].start && checksum(&blocks[which]) != blocks[which].checksum)
            reject(which == problem.result ? "it wrote outside the result" : "it changed its inputs");
}

static void allocate(struct block *b, struct matrix *x, int placement) {
    const size_t guard = placement == LIKE_MALLOC ? GUARD : 0, lead = guard + x->offset * x->parts * x->part_bytes;
    b->bytes = lead + span_bytes(x) + guard;
    if (placement == LIKE_MALLOC) {
        /* malloc's large blocks start 16 bytes into a cache line, and that is what programs pass. */
        b->allocation = aligned_alloc(64, (b->bytes + 16) / 64 * 64 + 64);
        if (!b->allocation) refuse("out of memory");
        b->start = b->allocation + 16;
    } else {
        const size_t page = sysconf(_SC_PAGESIZE), inner = (b->bytes + page - 1) / page * page;
        b->mapped_bytes = inner + 2 * page;
        b->allocation = mmap(NULL, b->mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (b->allocation == MAP_FAILED || mprotect(b->allocation + page, inner, PROT_READ | PROT_WRITE)) refuse("out of memory");
        b->start = b->allocation + page + (placement == FENCE_AFTER ? inner - b->bytes : 0);
    }
    x->data = b->start + lead;
}

/* A spare starts as far into a cache line as the result does. */
static char *spare(size_t index) { return spares + index * spare_bytes + (uintptr_t)problem.operands[problem.result].data % 64; }

static void make_spares(const struct matrix *result) {
    spare_bytes = span_bytes(result) / 64 * 64 + GUARD;
    spare_count = SPARE_BYTES / spare_bytes + 2;
    next_spare = spare_count;
    spares = aligned_alloc(64, spare_count * spare_bytes);
    if (!spares) refuse("out of memory");
    memcpy(spare(0), result->data, span_bytes(result));
}

char *fresh_result(double *untimed) {
    if (next_spare == spare_count) {
        const double start = seconds();
        for (size_t i = 1; i < spare_count; i++) memcpy(spare(i), spare(0), span_bytes(&problem.operands[problem.result]));
        *untimed += seconds() - start;
        next_spare = 1;
    }
    return spare(next_spare++);
}

static void free_operands(void) {
    for (struct block *b = blocks; b < blocks + OPERANDS; b++) {
        if (b->mapped_bytes) munmap(b->allocation, b->mapped_bytes);
        else free(b->allocation);
        *b = (struct block){0};
    }
    free(spares);
    spares = NULL;
}

void make_operands(void) {
    free_operands();
    for (int which = A; which < OPERANDS; which++) {
        if (!problem.operands[which].rows) continue;
        allocate(&blocks[which], &problem.operands[which], choice(field("placement"), placements));
        reset(which);
        blocks[which].checksum = checksum(&blocks[which]);
    }
    if (problem.drifts) make_spares(&problem.operands[problem.result]);
}
