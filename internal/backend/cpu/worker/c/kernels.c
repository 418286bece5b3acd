#include "kernels.h"

#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "command.h"
#include "spellings.h"

/* Plans are called through the library's own entry points, on a table of one entry. */
gt_cblas_sgemm cblas_sgemm;
gt_cblas_dgemm cblas_dgemm;
any_routine cgemm_, zgemm_, ssyrk_, dsyrk_, sgemv_, dgemv_, cgemv_, zgemv_;
any_routine cblas_sgemm_batch, cblas_dgemm_batch, cblas_cgemm_batch, cblas_zgemm_batch;
any_routine sgemm_batch_strided_, dgemm_batch_strided_, cgemm_batch_strided_, zgemm_batch_strided_;

/* By routine and type. Real GEMM has none, since it is called through CBLAS or gemmtune_gemm. */
static any_routine *const own_routines[GT_ROUTINE_COUNT][GT_TYPE_COUNT] = {
    [GT_GEMM] = {[GT_C32] = cgemm_, [GT_C64] = zgemm_},
    [GT_SYRK_LOWER] = {[GT_F32] = ssyrk_, [GT_F64] = dsyrk_},
    [GT_SYRK_UPPER] = {[GT_F32] = ssyrk_, [GT_F64] = dsyrk_},
    [GT_GEMV] = {[GT_F32] = sgemv_, [GT_F64] = dgemv_, [GT_C32] = cgemv_, [GT_C64] = zgemv_},
    [GT_GEMM_BATCH] = {[GT_F32] = cblas_sgemm_batch, [GT_F64] = cblas_dgemm_batch, [GT_C32] = cblas_cgemm_batch, [GT_C64] = cblas_zgemm_batch},
    [GT_GEMM_BATCH_STRIDED] = {
        [GT_F32] = sgemm_batch_strided_, [GT_F64] = dgemm_batch_strided_, [GT_C32] = cgemm_batch_strided_, [GT_C64] = zgemm_batch_strided_,
    },
};

static struct gt_target this_machine;
static struct gt_entry entry;
static const struct gt_entry *slots[2];
struct gt_library gt_library = {.entries = &entry, .slots = slots, .slot_count = 2, .targets = &this_machine, .target_count = 1};

static void *blas;
static const char *routine_name;
static struct kernel *kernels;

static void *open_object(const char *path) {
    void *handle = *path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (*path && !handle) fail("%s", dlerror());
    return handle;
}

void *load_symbol(const char *name) {
    char path[4400];
    snprintf(path, sizeof path, "%s/%s.so", argument("kernels"), name);
    return dlsym(open_object(path), name);
}

void start_kernels(void) {
    const struct gt_job *j = &problem.job;
    if (!blas) blas = open_object(argument("blas"));
    routine_name = read_routine(NULL);
    while (kernels) {
        struct kernel *k = kernels;
        kernels = k->next;
        free(k->text);
        free(k);
    }
    const int routine = integer("routine_code");
    if (routine < 0) refuse("the worker has no code for the routine");
    const struct gt_call timed = {.beta = problem.timed.beta.real, .beta_imag = problem.timed.beta.imaginary};
    entry = (struct gt_entry){
        .routine = routine, .ab_type = j->a_type, .c_type = j->c_type,
        .trans_a = gt_op_for(j->a_type, j->trans_a), .trans_b = gt_op_for(j->a_type, j->trans_b),
        .beta = gt_call_beta_class(&timed), .low = {j->m, j->n, j->k}, .high = {j->m, j->n, j->k},
        .lda = j->lda, .ldb = j->ldb, .ldc = j->ldc, .batch = gt_is_batch(routine) ? j->batch : 0,
    };
    memset(slots, 0, sizeof slots);
    gt_library.count = 1;
    gt_index();
}

/* A dash is a tile that the plan never runs. */
static struct kernel read_plan(void) {
    struct gt_plan *plan = malloc(sizeof *plan);
    plan->run = load_symbol(word("driver"));
    integers("params", (int32_t *)&plan->p, sizeof plan->p / sizeof(int32_t));
    char *names = word("tiles");
    gt_tile **tiles = calloc(strlen(names) + 1, sizeof *tiles);
    plan->tiles = tiles;
    for (const char *name; (name = strsep(&names, ",")); tiles++)
        if (*name && *name != '-') *tiles = load_symbol(name);
    return (struct kernel){
        .routine = own_routines[entry.routine][entry.ab_type], .sgemm = cblas_sgemm, .dgemm = cblas_dgemm, .general = gemmtune_gemm, .plan = plan,
    };
}

/* A library comes before the BLAS, as if preloaded. It is called by the BLAS's names, so that it forwards to that BLAS. */
static void *find(void *library, const char *name) {
    const int spelling = blas ? spelling_of(blas) : 0;
    void *address = library ? spelled(library, spelling, name) : NULL;
    return address || !blas ? address : spelled(blas, spelling, name);
}

static struct kernel from_libraries(void *library) {
    struct kernel k = {.general = library ? dlsym(library, "gemmtune_gemm") : NULL};
    const int type = problem.job.a_type;
    if (!problem.is_gemm) {
        k.routine = find(library, routine_name);
        if (!k.routine) refuse("the library has no %s", routine_name);
    } else if (type == GT_F32 || type == GT_F64) {
        const char *name = type == GT_F32 ? "sgemm_" : "dgemm_";
        k.sgemm = find(library, "cblas_sgemm");
        k.dgemm = find(library, "cblas_dgemm");
        k.fortran = find(library, name);
        if (!k.fortran && !(type == GT_F32 ? k.sgemm != NULL : k.dgemm != NULL)) refuse("the library has no %s", name);
    } else if (!k.general) {
        refuse("a BLAS has no %d-bit gemm", 8 * gt_types[type].bytes);
    }
    return k;
}

struct kernel *read_kernel(void) {
    const char *text = field("kernel");
    struct kernel *k = kernels;
    while (k && strcmp(k->text, text)) k = k->next;
    if (!k) {
        const int kind = choice(text, kernel_kinds);
        const struct kernel made = kind == PLAN ? read_plan() : from_libraries(kind == REFERENCE ? NULL : open_object(argument(kernel_kinds[kind])));
        k = malloc(sizeof *k);
        *k = made;
        k->text = strdup(text);
        k->next = kernels;
        kernels = k;
    }
    entry.plan = k->plan;
    return k;
}

/* A batch is a loop of plain calls, as a preloaded library sees it. */
#define EACH_CALL(real, statement)                                                               \
    for (int64_t t = 0; t < times; t++)                                                          \
        for (int64_t i = 0; i < batch; i++) {                                                    \
            const real *a = (real *)first_a + i * stride_a, *b = (real *)first_b + i * stride_b; \
            real *c = (real *)result + i * stride_c;                                             \
            statement;                                                                           \
        }

void call_kernel(const struct kernel *kernel, const struct scalars *scalars, char *result, int64_t times) {
    const struct gt_job *j = &problem.job;
    char *first_a = problem.operands[A].data, *first_b = problem.operands[B].data;
    const int64_t batch = j->batch, stride_a = j->stride_a, stride_b = j->stride_b, stride_c = j->stride_c;
    const int64_t m = j->m, n = j->n, k = j->k, lda = j->lda, ldb = j->ldb, ldc = j->ldc;
    const int ta = CblasNoTrans + entry.trans_a, tb = CblasNoTrans + entry.trans_b;
    const char *la = entry.trans_a ? "T" : "N", *lb = entry.trans_b ? "T" : "N";
    const double alpha = scalars->alpha.real, beta = scalars->beta.real;
    const float alpha32 = alpha, beta32 = beta;
    if (kernel->routine) {
        char *operands[OPERANDS] = {first_a, first_b};
        operands[problem.result] = result;
        for (int64_t t = 0; t < times; t++) call_routine(kernel->routine, scalars, operands);
    } else if (j->a_type == GT_F32 && kernel->sgemm) {
        EACH_CALL(float, kernel->sgemm(CblasColMajor, ta, tb, m, n, k, alpha32, a, lda, b, ldb, beta32, c, ldc))
    } else if (j->a_type == GT_F64 && kernel->dgemm) {
        EACH_CALL(double, kernel->dgemm(CblasColMajor, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc))
    } else if (j->a_type == GT_F32) {
        EACH_CALL(float, kernel->fortran(la, lb, &m, &n, &k, &alpha32, a, &lda, b, &ldb, &beta32, c, &ldc, 1, 1))
    } else if (j->a_type == GT_F64) {
        EACH_CALL(double, kernel->fortran(la, lb, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc, 1, 1))
    } else {
        for (int64_t t = 0; t < times; t++)
            kernel->general(j->a_type, j->c_type, *la, *lb, m, n, k, alpha, first_a, lda, stride_a, first_b, ldb, stride_b, beta, result, ldc, stride_c, batch);
    }
}
