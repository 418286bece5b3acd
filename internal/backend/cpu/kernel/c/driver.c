/*
 * Runs a plan: divides the product among threads, and each part into blocks for the micro-kernels.
 * It is built once for each input type and triangle; everything else in a plan is data.
 * The generator gives NAME, ROUTINE, COMPLEX where TYPE is that of an element's parts, and IN_PAIRS and AMX as in pairs.h.
 */
#include "pack.h"

#include "block.h"
#include "direct.h"
#include "finish.h"

/* Rows of sums that are staged at a time; y is packed once for each such run. */
#define STAGED_ROWS 1024
/* The least share of k that a thread gets. */
#define MIN_TASK_DEPTH 32

struct job {
    struct product q;
    const struct gt_call *call;
    int64_t rows, cols;
    int split_rows, split_cols, split_depth;
    /* Sums go to the workspace first: a run of rows for each thread, or all of them for each part of k. */
    int64_t staged_rows, staged_ld;
    real *buffers, *partial;
    int64_t buffer_size;
};

/* The index-th of `parts` nearly equal ranges, in whole units. */
static struct range share(int64_t total, int64_t unit, int parts, int index) {
    if (parts == 1) return (struct range){0, total};
    const int64_t units = ceil_div(total, unit), first = quotient(units * index, parts) * unit;
    return (struct range){first, min64(quotient(units * (index + 1), parts) * unit, total) - first};
}

/* A task's rows or columns. lines_grow says that a triangle's later ones are the longer. */
static struct range share_lines(int64_t total, int64_t unit, int parts, int index, int lines_grow) {
    return TRIANGLE && parts > 1 ? share_triangle(total, unit, parts, index, lines_grow) : share(total, unit, parts, index);
}

static void finish(const struct job *job, const real *sums, struct range rows, struct range cols) {
    const struct gt_call *g = job->call;
    if (TRIANGLE) finish_triangle(g->c, g->ldc, sums, job->staged_ld, rows, cols, g->alpha, g->beta);
    else if (job->q.plan->p.swap) finish_transposed(g, sums, job->staged_ld, cols.first, rows.first, cols.count, rows.count);
    else finish_block(g, sums, job->staged_ld, rows.first, cols.first, rows.count, cols.count);
}

static void compute_part(const struct job *job, int task, int thread) {
    const struct product *q = &job->q;
    const struct gt_call *g = job->call;
    const int part = task / job->split_rows / job->split_cols;
    const struct range rows = share_lines(job->rows, q->plan->p.tile_rows, job->split_rows, task % job->split_rows, LOWER);
    const struct range cols = share_lines(job->cols, q->plan->p.tile_cols, job->split_cols, task / job->split_rows % job->split_cols, UPPER);
    real *buffer = job->buffers + thread * job->buffer_size;
    real *sums = buffer + q->x_size + q->y_size;
    if (job->split_depth > 1) {
        /* Whole cache lines of k, and the remainder goes to the last part. */
        struct range depth = share(g->k / 16 * 16, 16, job->split_depth, part);
        if (part == job->split_depth - 1) depth.count = g->k - depth.first;
        sums = job->partial + rows.first + (part * job->cols + cols.first) * job->staged_ld;
        multiply(q, rows, cols, depth, sums, job->staged_ld, 1, 0, buffer);
    } else if (!job->staged_rows) {
        multiply(q, rows, cols, (struct range){0, g->k}, (real *)g->c + rows.first + cols.first * g->ldc, g->ldc, g->alpha, g->beta, buffer);
    } else {
        for (int64_t j = 0; j < cols.count; j += q->block_cols)
            for (int64_t i = 0; i < rows.count; i += job->staged_rows) {
                const struct range row_block = {rows.first + i, min64(job->staged_rows, rows.count - i)};
                const struct range col_block = {cols.first + j, min64(q->block_cols, cols.count - j)};
                multiply(q, row_block, col_block, (struct range){0, g->k}, sums, job->staged_ld, 1, 0, buffer);
                finish(job, sums, row_block, col_block);
            }
    }
}

static void compute(void *job, int task, int thread) {
#if AMX
    struct tile_config programs;
    begin_tiles(&programs);
    compute_part(job, task, thread);
    end_tiles(&programs);
#else
    compute_part(job, task, thread);
#endif
}

/* Adds up the parts of k, always in the same order. */
static void reduce(void *arg, int task, int thread) {
    const struct job *job = arg;
    const int by_cols = job->cols >= 4 * job->split_depth;
    const struct range rows = share(job->rows, 16, by_cols ? 1 : job->split_depth, task);
    const struct range cols = share(job->cols, 1, by_cols ? job->split_depth : 1, task);
    real *sums = job->partial + rows.first + cols.first * job->staged_ld;
    (void)thread;
    for (int64_t j = 0; j < cols.count; j++)
        for (int part = 1; part < job->split_depth; part++) {
            const struct range wanted = wanted_rows(rows, (struct range){cols.first + j, 1}, 1);
            real *column = sums + (wanted.first - rows.first) + j * job->staged_ld;
            finish_line((char *)column, column + part * job->cols * job->staged_ld, wanted.count, 1, 1, 0);
        }
    finish(job, sums, rows, cols);
}

/* A plan for any size leaves the division to the call: along the longer side, and no finer than is worth a thread. */
static int divide(struct job *job, int threads, double work) {
    const struct gt_params *p = &job->q.plan->p;
    if (work < (double)threads * GT_BRIEF_WORK / 8) threads = 1 + work / (GT_BRIEF_WORK / 8);
    job->split_rows = job->rows > job->cols ? min64(threads, ceil_div(job->rows, p->tile_rows)) : 1;
    job->split_cols = min64(threads / job->split_rows, ceil_div(job->cols, p->tile_cols));
    job->split_depth = 1;
    return job->split_rows * job->split_cols;
}

/* A region's plan is divided for its largest sizes, and a smaller call may have too few tiles or too short a k for that. */
static int limit_tasks(struct job *job, int threads) {
    const struct gt_params *p = &job->q.plan->p;
    if ((job->split_rows - 1) * p->tile_rows >= job->rows) job->split_rows = ceil_div(job->rows, p->tile_rows);
    if ((job->split_cols - 1) * p->tile_cols >= job->cols) job->split_cols = ceil_div(job->cols, p->tile_cols);
    if (job->split_depth * MIN_TASK_DEPTH > job->call->k) job->split_depth = job->call->k / MIN_TASK_DEPTH ?: 1;
    return min64(threads, job->split_rows * job->split_cols * job->split_depth);
}

/* Not inlined, so that a small call does not pay for its frame. */
static __attribute__((noinline)) int run_in_blocks(const struct gt_plan *plan, const struct gt_call *call, const struct gt_services *services) {
#if IN_PAIRS
    if (!can_multiply_pairs()) return 0;
#endif
    const struct gt_call as_real = real_product(call), *g = COMPLEX ? &as_real : call;
    const struct gt_params *p = &plan->p;
    const struct operand a = {g->a, g->lda, g->trans_a}, b = {g->b, g->ldb, !g->trans_b};
    struct job job = {
        .q = {plan, p->swap ? b : a, p->swap ? a : b, call}, .call = g, .rows = p->swap ? g->n : g->m, .cols = p->swap ? g->m : g->n,
        .split_rows = p->split_rows, .split_cols = p->split_cols, .split_depth = p->split_depth,
    };
    struct product *q = &job.q;
    const double work = (double)round_up(job.rows, p->dot ? 1 : p->lanes) * (job.cols + 4) * g->k / p->lanes;
    const int threads = p->split_rows ? limit_tasks(&job, p->threads) : divide(&job, p->threads, work);
    q->block_rows = min64(p->block_rows, round_up(job.rows, p->tile_rows));
    q->block_cols = min64(p->block_cols, round_up(job.cols, p->tile_cols));
    q->block_depth = min64(p->block_depth, g->k);
    const int64_t deepest = packed_depth(q->block_depth + p->lanes);
    q->x_size = block_size(p->pack_x ? q->block_rows : p->tile_rows, p->tile_rows, deepest);
    /* In place, the last pair of an odd k would reach past y. */
    q->packs_y = p->pack_y || (IN_PAIRS && g->k % 2);
    q->y_size = q->packs_y || AMX ? block_size(q->packs_y ? q->block_cols : p->tile_cols, p->tile_cols, deepest) : 0;
    int64_t partial = 0;
    if (job.split_depth > 1) {
        job.staged_ld = packed_ld(job.rows);
        partial = job.split_depth * job.cols * job.staged_ld;
    } else if (TRIANGLE || p->swap || (NARROW && g->c_type == TYPE)) {
        job.staged_rows = min64(round_up(STAGED_ROWS, p->tile_rows), job.rows);
        job.staged_ld = packed_ld(job.staged_rows);
    }
    job.buffer_size = round_up(q->x_size + q->y_size + (job.staged_rows ? job.staged_ld * q->block_cols : 0), 4096 / sizeof(real));
    job.buffers = services->workspace((threads * job.buffer_size + partial) * sizeof(real));
    if (!job.buffers) return 0;
    if (COMPLEX && call->beta_imag != 0) scale_by_beta(call);
    job.partial = job.buffers + threads * job.buffer_size;
    const int tasks = job.split_rows * job.split_cols * job.split_depth;
    services->run_step(services->blas, &(struct gt_step){compute, &job, tasks, threads, work, call});
    if (partial) services->run_step(services->blas, &(struct gt_step){reduce, &job, job.split_depth, partial > 4096 ? threads : 1, partial, call});
    return 1;
}

int NAME(const struct gt_plan *plan, const struct gt_call *call, const struct gt_services *services) {
    return can_run_directly(&plan->p, call) ? run_directly(plan, call, services) : run_in_blocks(plan, call, services);
}
