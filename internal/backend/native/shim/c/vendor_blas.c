#define _GNU_SOURCE
#include "vendor_blas.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "find.h"
#include "runtime.h"
#include "spellings.h"

enum { MKL_DOMAIN_BLAS = 1, OPENBLAS_PTHREADS = 1, OPENBLAS_OPENMP = 2 };
/* The most cores that Linux can be built for. */
enum { MAX_CORES = 8192 };

static void *symbol(void *handle, const char *name) { return handle ? dlsym(handle, name) : NULL; }

static void *openblas_symbol(void *handle, const char *name) {
    void *address = NULL;
    for (int i = 0; handle && !address && i < SPELLINGS; i++) address = spelled(handle, i, name);
    return address;
}

/* Sets the product and its thread_limit, where the handle reaches one that we know. */
static int recognize(struct gt_blas *blas, void *handle) {
    static const struct { const char *product, *thread_limit; } products[] = {
        {"MKL", "MKL_Domain_Get_Max_Threads"}, {"MKL", "MKL_Get_Max_Threads"}, {"MKL", "mkl_get_max_threads"},
        {"BLIS", "bli_thread_get_num_threads"},
    };
    blas->product = "OpenBLAS";
    blas->thread_limit = openblas_symbol(handle, "openblas_get_num_threads");
    for (size_t i = 0; !blas->thread_limit && i < sizeof products / sizeof *products; i++) {
        blas->product = products[i].product;
        blas->thread_limit = symbol(handle, products[i].thread_limit);
    }
    if (!blas->thread_limit) blas->product = "";
    return blas->thread_limit != NULL;
}

/* The first loaded BLAS that we know. A layer such as FlexiBLAS loads its back end privately. */
static void *recognize_any(struct gt_blas *blas, struct gt_objects objects) {
    for (int i = 1; i < objects.count; i++) {
        void *handle = dlopen(objects.paths[i], RTLD_LAZY | RTLD_NOLOAD);
        /* The object may be a plug-in that only depends on the BLAS, and must stay free to be unloaded. */
        void *own_handle = recognize(blas, handle) ? gt_object_handle(blas->thread_limit) : NULL;
        if (handle) dlclose(handle);
        if (own_handle) return own_handle;
    }
    return NULL;
}

/* A profiler and a BLAS may both be preloaded. A real BLAS is told by a routine that no profiler wraps. */
int gt_is_wrapper(void *routine) {
    const char *path = gt_object_path(routine), *preloads = getenv("LD_PRELOAD");
    if (gt_is_ours(routine)) return 1;
    if (!path || !preloads || !strstr(preloads, basename(path))) return 0;
    return gt_object_path(gt_symbol_from(path, "drotmg_")) != path;
}

static void *behind_wrappers(const char *name, void *routine) {
    while (routine && gt_is_wrapper(routine)) {
        void *next = gt_definition_behind(name, routine);
        if (!next) break;
        routine = next;
    }
    return routine;
}

static int file_name_has(const char *path, const char *text) { return path && strstr(basename(path), text); }

static int is_loaded(struct gt_objects objects, const char *name) {
    for (int i = 1; i < objects.count; i++)
        if (file_name_has(objects.paths[i], name)) return 1;
    return 0;
}

/* A BLAS that cannot be asked for the width of its integers is judged by the name of its file. */
static int is_ilp64(const struct gt_blas *blas, void *handle, struct gt_objects objects) {
    const char *(*config)(void) = symbol(handle, "openblas_get_config");
    int (*blis_bits)(void) = symbol(handle, "bli_info_get_blas_int_type_size");
    const char *path = gt_object_path(blas->implementation);
    if (config) return strstr(config(), "USE64BITINT") != NULL;
    if (blis_bits) return blis_bits() == 64;
    /* MKL's single library loads the interface that the program chose. */
    if (file_name_has(path, "libmkl_rt")) return is_loaded(objects, "libmkl_intel_ilp64") || is_loaded(objects, "libmkl_gf_ilp64");
    return file_name_has(path, "ilp64") || file_name_has(path, "blas64") || file_name_has(path, "blis64");
}

/* The run time that an object's calls of a routine are bound to, or else any that is loaded and has it. */
static void *find_openmp(const void *in_object, const char *routine, struct gt_objects objects) {
    void *address = dlsym(RTLD_DEFAULT, routine) ?: gt_symbol_from(gt_object_path(in_object), routine);
    for (int i = 1; !address && i < objects.count; i++)
        if (file_name_has(objects.paths[i], "omp")) address = gt_symbol_from(objects.paths[i], routine);
    return gt_object_handle(address);
}

static struct gt_openmp describe_openmp(void *runtime) {
    const struct gt_openmp openmp = {
        .parallel = symbol(runtime, "GOMP_parallel"),
        .in_parallel = symbol(runtime, "omp_in_parallel"),
        .thread_number = symbol(runtime, "omp_get_thread_num"),
        .team_size = symbol(runtime, "omp_get_num_threads"),
        .max_threads = symbol(runtime, "omp_get_max_threads"),
        .pause = symbol(runtime, "omp_pause_resource_all"),
        .survives_fork = symbol(runtime, "__kmpc_fork_call") != NULL,
    };
    const int complete = openmp.parallel && openmp.in_parallel && openmp.thread_number && openmp.team_size && openmp.max_threads;
    return complete ? openmp : (struct gt_openmp){0};
}

/* 0 where the variable is not a positive number. */
static int env_count(const char *name) {
    const char *text = getenv(name);
    return text && atoi(text) > 0 ? atoi(text) : 0;
}

int gt_count_cores(void) {
    cpu_set_t cores[MAX_CORES / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof cores, cores) ? 1 : CPU_COUNT_S(sizeof cores, cores);
}

/* Debian's BLIS hides its own routines behind the name libblas.so.3, and only its folder tells. */
static int is_blis(void *routine) {
    char *path = realpath(gt_object_path(routine) ?: "", NULL);
    const int found = path && (strstr(path, "/blis-") || strstr(path, "/blis64-"));
    free(path);
    return found;
}

/* The BLAS's own variables go before OpenMP's. Unless it is told otherwise, BLIS takes one thread and the others all. */
static int threads_by_variables(void *routine) {
    static const char *const names[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"};
    int limit = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const int count = env_count(names[i]);
        if (count && (!limit || count < limit)) limit = count;
    }
    return env_count("GEMMTUNE_NUM_THREADS") ?: limit ?: env_count("OMP_NUM_THREADS") ?: is_blis(routine) ? 1 : GT_MAX_THREADS;
}

static void describe_openblas(struct gt_blas *blas, void *handle) {
    int (*threading)(void) = openblas_symbol(handle, "openblas_get_parallel");
    const int kind = threading ? threading() : OPENBLAS_PTHREADS;
    blas->follows_openmp = kind == OPENBLAS_OPENMP;
    if (kind == OPENBLAS_PTHREADS) blas->openblas_pool = symbol(handle, "gotoblas_pthread");
}

void gt_describe_blas(struct gt_blas *blas, const char *name, void *routine, const void *caller) {
    *blas = (struct gt_blas){.implementation = behind_wrappers(name, routine)};
    void *own_handle = gt_object_handle(blas->implementation), *handle = own_handle;
    struct gt_objects objects = gt_list_objects();
    /* One that is linked to OpenMP has threads of its own, whatever other BLAS is loaded. */
    if (!recognize(blas, handle) && !symbol(handle, "GOMP_parallel")) handle = recognize_any(blas, objects) ?: handle;
    if (blas->thread_limit) {
        /* MKL loads its interface and its OpenMP run time when it is first asked anything. */
        blas->thread_limit(MKL_DOMAIN_BLAS);
        gt_free_objects(objects);
        objects = gt_list_objects();
    }
    blas->ilp64 = is_ilp64(blas, own_handle, objects);
    const char *(*config)(void) = symbol(handle, "openblas_get_config");
    int version[3] = {0};
    if (config) sscanf(config(), "OpenBLAS %d.%d.%d", &version[0], &version[1], &version[2]);
    blas->openblas_version = gt_version_number(version);

    const int needs_intel_openmp = !strcmp(blas->product, "MKL") && is_loaded(objects, "libmkl_intel_thread");
    void *runtime = find_openmp((void *)blas->thread_limit ?: blas->implementation, needs_intel_openmp ? "__kmpc_fork_call" : "GOMP_parallel", objects);
    blas->openmp = describe_openmp(runtime);
    blas->callers_openmp = describe_openmp(find_openmp(caller, "GOMP_parallel", objects));
    blas->follows_openmp = !blas->thread_limit;
    if (!strcmp(blas->product, "OpenBLAS")) describe_openblas(blas, handle);
    /* OpenMP may have bound the calling thread to one core, and still knows how many there are. */
    int (*count_cores)(void) = symbol(runtime, "omp_get_num_procs") ?: (void *)gt_count_cores;
    blas->cores = count_cores();
    blas->default_threads = gt_min(threads_by_variables(blas->implementation), blas->cores);
    blas->our_limit = env_count("GEMMTUNE_NUM_THREADS") ?: GT_MAX_THREADS;
    gt_free_objects(objects);
    dlerror(); /* The program must not see the errors of our lookups. */
}

int gt_allowed_threads(const struct gt_blas *blas) {
    /* The region's other threads have the other cores. */
    if (blas->callers_openmp.parallel && blas->callers_openmp.in_parallel()) return 1;
    if (blas->openmp.parallel && blas->openmp.in_parallel()) return 1;
    int threads = blas->thread_limit ? blas->thread_limit(MKL_DOMAIN_BLAS) : blas->default_threads;
    if (blas->follows_openmp && blas->openmp.parallel) threads = gt_min(threads, blas->openmp.max_threads());
    /* BLIS gives -1 where nothing is set, and then uses one. */
    return threads < 1 ? 1 : gt_min(threads, GT_MAX_THREADS);
}
