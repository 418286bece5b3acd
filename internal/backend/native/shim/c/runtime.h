/*
 * What the run time, the kernels and the generated table know of each other. Export links the kernels that earlier
 * releases stored, so gt_call, gt_services and gt_plan grow only at their ends.
 */
#ifndef GT_RUNTIME_H
#define GT_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#include "problem.h"

#define GT_EXPORT __attribute__((visibility("default")))
#define GT_INLINE static inline __attribute__((always_inline))
#define GT_MAX_THREADS 512
/* Below so many vector multiply-adds, which take a core about so long, waking a thread costs more than it gains. */
#define GT_BRIEF_WORK 300000
#define GT_BRIEF_NS 50000

GT_INLINE int gt_min(int a, int b) { return a < b ? a : b; }

/* One product, column-major. Another routine is stated as the GEMM that it equals, as in package gemm. */
struct gt_call {
    int ab_type, c_type, trans_a, trans_b;
    int64_t m, n, k, lda, ldb, ldc;
    const void *a, *b;
    void *c;
    double alpha, beta, alpha_imag, beta_imag;
    int routine;
    /* Only gemv has it. Where it is not 1, ldc is 0, which no entry has. */
    int64_t incy;
    /* The members of a batch call, of which this is one; 0 for any other routine. */
    int64_t batch;
};

GT_INLINE int gt_call_beta_class(const struct gt_call *g) { return g->beta_imag != 0 ? GT_BETA_OTHER : gt_beta_class(g->beta); }

/* thread is below the number of threads asked for, and no two running tasks share it. */
typedef void gt_task(void *arg, int task, int thread);

/* Tasks that may run at the same time. */
struct gt_step {
    gt_task *task;
    void *arg;
    int count, threads;
    /* About the vector multiply-adds of all tasks together. */
    double work;
    /* The product that the step is for, or NULL where it is for several. */
    const struct gt_call *call;
};

struct gt_blas;

/* Handed to kernels, so that one can be loaded on its own. */
struct gt_services {
    /* The caller's BLAS, whose threads the tasks run on. */
    const struct gt_blas *blas;
    /* The form of run_step that the kernels of earlier releases call. */
    void (*parallel)(const struct gt_blas *blas, int threads, int tasks, double work, gt_task *task, void *arg);
    /* Page-aligned memory that is the calling thread's until its next call, or NULL. */
    void *(*workspace)(size_t bytes);
    /* Runs every task, on at most the step's threads. */
    void (*run_step)(const struct gt_blas *blas, const struct gt_step *step);
};

struct gt_strip;
struct gt_plan;
typedef void gt_tile(const struct gt_strip *);
/* Returns 0, with C untouched, where memory is short. */
typedef int gt_driver(const struct gt_plan *, const struct gt_call *, const struct gt_services *);

enum { GT_PACK_NO, GT_PACK_YES, GT_PACK_FUSED };

/*
 * A solution's numbers, in the order that the generator writes them. Rows run along the operand that is held in
 * vectors (x), columns along the other (y): m and n, or n and m where the operands are swapped.
 */
struct gt_params {
    int32_t dot, swap, lanes, tile_rows, tile_cols;
    int32_t block_rows, block_cols, block_depth, pack_x, pack_y, rows_outer;
    int32_t threads, split_rows, split_cols, split_depth, ahead_x, ahead_y;
};

struct gt_plan {
    gt_driver *run;
    gt_tile *const *tiles;
    struct gt_params p;
};

/* The machine that one work folder was tuned on. A bundle's library has several. */
struct gt_target {
    /* NULL where the kernels run on any CPU. */
    int (*has_instructions)(void);
    const char *instruction_set;
    /* The CPU's family, shifted left by 16, with its model. */
    int cpu_model;
    /* The OpenBLAS that the entries beat, or zeros. */
    int openblas[3];
    /* By input type and trans_b: plans for any size, where no BLAS takes the call. May be NULL. */
    const struct gt_plan *defaults[GT_TYPE_COUNT][2];
    /* Set at load: its entries are used on this CPU. */
    int fits;
};

enum { GT_ANY_TARGET = -1 };

/* The calls that one plan serves. low and high bound m, n and k. Without a plan, it leaves its calls to the BLAS. */
struct gt_entry {
    int32_t routine, ab_type, c_type, trans_a, trans_b, beta;
    int32_t low[3], high[3], lda, ldb, ldc;
    const struct gt_plan *plan;
    /* The threads that the BLAS had when the plan beat it, or 0. */
    int32_t blas_threads;
    /* As in struct gt_call. */
    int32_t batch;
    /* An index into the library's targets. */
    int32_t target;
};

GT_INLINE int gt_is_of_target(const struct gt_entry *e, int target) { return target == GT_ANY_TARGET || e->target == target; }

/* An entry for any leading dimensions. Its own are those that it was tuned with. */
struct gt_region {
    struct gt_entry entry;
    /* Leaves out other leading dimensions that are multiples of GT_ALIGNED_LD. */
    int32_t no_aligned_ld;
    /* Set at load, by GEMMTUNE_OFF or where its target does not fit. */
    int32_t off;
};

enum { GT_ALIGNED_LD = 256 };

/* A region that reaches into a cell: the sizes that share the highest bit of each of m, n and k. */
struct gt_cell_region {
    uint8_t octaves[3];
    int32_t region;
};

struct gt_library {
    const struct gt_entry *entries;
    /* The entries after the exact ones are those of ranges, or have no plan. */
    int32_t count, exact;
    /* Room for a hash table: a power of two above count. */
    const struct gt_entry **slots;
    uint32_t slot_count;
    struct gt_region *regions;
    /* Sorted by cell, and in each cell the nearest region first. */
    const struct gt_cell_region *cell_regions;
    int32_t region_count, cell_region_count;
    /* Where two suit a call equally, the earlier one gets it. */
    struct gt_target *targets;
    int32_t target_count;
    /* A bundle runs far from where it was tuned, so it also says when the BLAS's threads keep a call from its entry. */
    int32_t is_bundle;
};

extern struct gt_library gt_library __attribute__((visibility("hidden")));

void gt_index(void);
void gt_run_step(const struct gt_blas *blas, const struct gt_step *step);
void gt_parallel(const struct gt_blas *blas, int threads, int tasks, double work, gt_task *task, void *arg);
void *gt_workspace(size_t bytes);
void gt_plain(const struct gt_call *call);

GT_INLINE struct gt_services gt_services_for(const struct gt_blas *blas) { return (struct gt_services){blas, gt_parallel, gt_workspace, gt_run_step}; }

enum { CblasRowMajor = 101, CblasColMajor = 102, CblasNoTrans = 111, CblasTrans = 112, CblasConjTrans = 113 };

/* Integers are whole words, which a 32-bit and a 64-bit BLAS both take. */
typedef void gt_cblas_sgemm(int, int, int, int64_t, int64_t, int64_t, float, const void *, int64_t, const void *, int64_t, float, void *, int64_t);
typedef void gt_cblas_dgemm(int, int, int, int64_t, int64_t, int64_t, double, const void *, int64_t, const void *, int64_t, double, void *, int64_t);
/* A 32-bit BLAS reads the low half of each integer. The last two are the lengths of the letters, which Fortran may read. */
typedef void gt_fortran_gemm(const char *, const char *, const int64_t *, const int64_t *, const int64_t *, const void *, const void *,
                             const int64_t *, const void *, const int64_t *, const void *, void *, const int64_t *, size_t, size_t);

#endif
