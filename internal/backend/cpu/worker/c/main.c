/*
 * The worker runs kernels on one problem, so that a kernel that crashes or hangs takes only this process with it.
 *
 *     worker KERNEL_DIR BLAS LIBRARY
 *
 * It reads commands from descriptor 3, and answers each with a line on descriptor 4 that starts "ok" or "no".
 * A command that makes a rival gives it the next number.
 *
 *     problem TYPES TRANSPOSITIONS M N K LDS STRIDES BATCH ALPHA BETA INITIALIZATION PLACEMENT
 *     blas | library | plan DRIVER PARAMS COUNT TILE...
 *     check RIVAL | hot RIVAL SECONDS | cold RIVAL | peak KERNEL THREADS
 *     examine RIVAL ALPHA BETA, which gives the error | bound RIVAL, which gives that error's
 */
#include "worker.h"

#include "spellings.h"

/* Candidates are called through the library's own entry points, on a table of one entry. */
gt_cblas_sgemm cblas_sgemm;
gt_cblas_dgemm cblas_dgemm;

static int any_cpu(void) { return 1; }
static struct gt_entry entry;
static const struct gt_entry *slots[2];
struct gt_library gt_library = {.entries = &entry, .slots = slots, .slot_count = 2, .cpu_fits = any_cpu};

struct problem problem;

static FILE *in, *out;
static const char *kernel_dir, *failure;
static struct rival *rivals;
static int rival_count;

static const char *word(void) {
    static char text[128];
    if (fscanf(in, "%127s", text) != 1) _Exit(0); /* The parent is gone; a held BLAS thread would hang exit. */
    return text;
}

static int64_t integer(void) { return strtoll(word(), NULL, 10); }
static double number(void) { return strtod(word(), NULL); }

static void *open_object(const char *path) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) failure = strdup(dlerror());
    return handle;
}

/* A kernel's file is named after its symbol. A dash is no kernel. */
static void *kernel(void) {
    char path[4400];
    const char *name = word();
    snprintf(path, sizeof path, "%s/%s.so", kernel_dir, name);
    void *handle = *name == '-' ? NULL : open_object(path);
    return handle ? dlsym(handle, name) : NULL;
}

static void read_problem(void) {
    struct gt_call *g = &problem.call;
    g->ab_type = integer(), g->c_type = integer(), g->trans_a = integer(), g->trans_b = integer();
    g->m = integer(), g->n = integer(), g->k = integer(), g->lda = integer(), g->ldb = integer(), g->ldc = integer();
    problem.a.stride = integer(), problem.b.stride = integer(), problem.c.stride = integer(), problem.batch = integer();
    g->alpha = number(), g->beta = number(), problem.initialization = integer(), problem.placement = integer();
    if (!make_operands()) _Exit(EXIT_NO_MEMORY);
    entry = (struct gt_entry){g->ab_type, g->c_type, g->trans_a, g->trans_b, gt_beta_class(g->beta),
                              {g->m, g->n, g->k}, {g->m, g->n, g->k}, g->lda, g->ldb, g->ldc, NULL};
    gt_library.count = 1;
    gt_index();
}

static struct rival read_plan(void) {
    struct gt_plan *plan = malloc(sizeof *plan);
    int32_t params[sizeof plan->p / sizeof(int32_t)];
    plan->run = kernel();
    for (size_t i = 0; i < sizeof params / sizeof *params; i++) params[i] = integer();
    memcpy(&plan->p, params, sizeof params);
    const int64_t count = integer();
    gt_tile **tiles = calloc(count + 1, sizeof *tiles);
    for (int64_t i = 0; i < count; i++) tiles[i] = kernel();
    plan->tiles = tiles;
    return (struct rival){cblas_sgemm, cblas_dgemm, .general = gemmtune_gemm, .plan = plan};
}

static struct rival from_object(void *handle) {
    if (!handle) return (struct rival){0};
    /* The library is called by the BLAS's names, so that it forwards to that BLAS. */
    static int spelling;
    if (!dlsym(handle, "gemmtune_gemm")) spelling = spelling_of(handle);
    return (struct rival){spelled(handle, spelling, "cblas_sgemm"), spelled(handle, spelling, "cblas_dgemm"),
                          {spelled(handle, spelling, "sgemm_"), spelled(handle, spelling, "dgemm_")}, dlsym(handle, "gemmtune_gemm")};
}

static double add(struct rival r) {
    rivals = realloc(rivals, (rival_count + 1) * sizeof *rivals);
    rivals[rival_count] = r;
    return rival_count++;
}

static struct rival *read_rival(void) {
    struct rival *r = &rivals[integer()];
    entry.plan = r->plan;
    return r;
}

static double obey(const char *command, char **argv) {
    if (!strcmp(command, "problem")) return read_problem(), 0;
    if (!strcmp(command, "plan")) return add(read_plan());
    if (!strcmp(command, "blas")) return add(from_object(open_object(argv[2])));
    if (!strcmp(command, "library")) return add(from_object(open_object(argv[3])));
    if (!strcmp(command, "check")) return failure = check(read_rival()), 0;
    if (!strcmp(command, "bound")) return read_rival(), nearest.bound;
    if (!strcmp(command, "examine")) {
        struct rival *r = read_rival();
        const double alpha = number();
        return failure = examine(r, alpha, number()), nearest.error;
    }
    if (!strcmp(command, "cold")) return time_cold(read_rival());
    if (!strcmp(command, "hot")) {
        struct rival *r = read_rival();
        return time_hot(r, number());
    }
    double (*burn)(int64_t) = kernel();
    const int threads = integer();
    return burn ? time_peak(burn, threads) : 0;
}

int main(int argc, char **argv) {
    if (argc != 4 || !(in = fdopen(3, "r")) || !(out = fdopen(4, "w"))) return 2;
    kernel_dir = argv[1];
    for (;; failure = NULL) {
        const double answer = obey(word(), argv);
        if (failure) fprintf(out, "no %s\n", failure);
        else fprintf(out, "ok %.17g\n", answer);
        fflush(out);
    }
}
