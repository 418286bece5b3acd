/* What we know of the BLAS behind a routine: the width of its integers, its limit on threads, and its threads. */
#ifndef GT_VENDOR_BLAS_H
#define GT_VENDOR_BLAS_H

/* GNU's, LLVM's and Intel's OpenMP run times all have these routines. All are NULL where none is loaded. */
struct gt_openmp {
    void (*parallel)(void (*body)(void *), void *arg, unsigned threads, unsigned flags);
    int (*in_parallel)(void), (*thread_number)(void), (*team_size)(void), (*max_threads)(void);
    /* Ends the calling thread's team. Older run times lack it. */
    int (*pause)(int kind);
    /* GNU's hangs in the child of a process that had a team. */
    int survives_fork;
};

struct gt_blas {
    /* The routine that does the work, behind any preloaded wrapper. NULL where the program has no BLAS. */
    void *implementation;
    /* "OpenBLAS", "MKL" or "BLIS", and "" for one that cannot be asked for its threads. */
    const char *product;
    /* Its plain names take 64-bit integers. */
    int ilp64;
    /* OpenBLAS's version, by gt_version_number, where it has the plain names; else 0. */
    int openblas_version;
    /* The argument is MKL's number for its BLAS routines; the others ignore it. */
    int (*thread_limit)(int domain);
    /* Those that the program may run on. */
    int cores;
    /* The most threads where there is no thread_limit: the cores, or fewer where a variable says so. */
    int default_threads;
    /* GEMMTUNE_NUM_THREADS, or GT_MAX_THREADS. */
    int our_limit;
    /* gotoblas_pthread, where OpenBLAS keeps a pool: runs body(args + i * stride) on so many threads. */
    int (*openblas_pool)(int threads, void (*body)(void *), void *args, int stride);
    /* The BLAS's run time, or else the program's. */
    struct gt_openmp openmp;
    /* Whether its threads are OpenMP's, so that omp_set_num_threads limits them. */
    int follows_openmp;
    /* The caller's run time, which need not be the BLAS's. */
    struct gt_openmp callers_openmp;
};

static inline int gt_version_number(const int parts[3]) { return (parts[0] * 1000 + parts[1]) * 1000 + parts[2]; }

/* Whether a routine is ours or a preloaded profiler's, and so passes its calls on. */
int gt_is_wrapper(void *routine);

/* routine is the definition of name that the code at caller would get without us, or NULL. */
void gt_describe_blas(struct gt_blas *blas, const char *name, void *routine, const void *caller);

/* The threads that the calling thread may use in this BLAS now, from 1 to GT_MAX_THREADS. */
int gt_allowed_threads(const struct gt_blas *blas);

/* The cores that the calling thread may run on. */
int gt_count_cores(void);

#endif
