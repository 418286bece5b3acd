/* The operands. A value follows from its place, so none has to be kept twice. */
#include "worker.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define GUARD 256

uint64_t mix(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
    return x ^ x >> 32;
}

double initial_value(const struct matrix *x, int64_t offset) {
    uint64_t bits = mix(offset * 4 + x->seed);
    double value = (int64_t)(bits >> 11) * 0x1p-53 - 0.5;
    if (problem.initialization == RAND_INT) value = (bits >> 8) % 3 + 1.0, value = bits & 1 ? value : -value;
    if (problem.initialization == TRIG_FLOAT) value = x == &problem.b ? cos(offset + 1) : sin(offset + 1);
    if (x->type == GEMMTUNE_F64) return value;
    return x->type == GEMMTUNE_F32 ? (float)value : gt_widen(x->type, gt_narrow(x->type, value));
}

/* Whatever is no element is all ones, which is NaN in every type: a stray read shows in the answer. */
void fill(struct matrix *x, int with_values) {
    memset(x->data - x->guard, 0xff, x->bytes + 2 * x->guard);
    for (int64_t member = 0; with_values && member < (x->stride ? problem.batch : 1); member++)
        for (int64_t j = 0; j < x->cols; j++)
            for (int64_t at = member * x->stride + j * x->ld, end = at + x->rows; at < end; at++)
                gt_set(x->type, x->data, at, initial_value(x, at));
}

uint64_t checksum(const struct matrix *x) {
    uint64_t sum = 0, sum_of_sums = 0, word;
    size_t i = 0;
    for (; i + 8 <= x->bytes; i += 8) memcpy(&word, x->data + i, 8), sum_of_sums += sum += word;
    for (; i < x->bytes; i++) sum_of_sums += sum += (unsigned char)x->data[i];
    return mix(sum) ^ sum_of_sums;
}

static char *place(size_t bytes) {
    if (problem.placement == LIKE_MALLOC) {
        /* malloc's large blocks start 16 bytes into a cache line, and that is what programs pass. */
        char *block = aligned_alloc(64, (bytes + 2 * GUARD + 16) / 64 * 64 + 64);
        return block ? block + GUARD + 16 : NULL;
    }
    size_t page = sysconf(_SC_PAGESIZE), inner = (bytes + page - 1) / page * page;
    char *block = mmap(NULL, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED || mprotect(block + page, inner, PROT_READ | PROT_WRITE)) return NULL;
    return block + page + (problem.placement == FENCE_AFTER ? inner - bytes : 0);
}

static int make(struct matrix *x, int type, int seed, int transposed, int64_t rows, int64_t cols, int64_t ld) {
    x->type = type, x->seed = seed, x->ld = ld;
    x->rows = transposed ? cols : rows, x->cols = transposed ? rows : cols;
    x->bytes = ((problem.batch - 1) * x->stride + (x->cols - 1) * ld + x->rows) * gt_size(type);
    x->guard = problem.placement == LIKE_MALLOC ? GUARD : 0;
    if (!(x->data = place(x->bytes))) return 0;
    fill(x, 1);
    x->checksum = checksum(x);
    return 1;
}

int make_operands(void) {
    struct gt_call *g = &problem.call;
    if (!make(&problem.a, g->ab_type, 1, g->trans_a, g->m, g->k, g->lda) ||
        !make(&problem.b, g->ab_type, 2, g->trans_b, g->k, g->n, g->ldb) || !make(&problem.c, g->c_type, 3, 0, g->m, g->n, g->ldc))
        return 0;
    g->a = problem.a.data, g->b = problem.b.data, g->c = problem.c.data;
    return 1;
}
