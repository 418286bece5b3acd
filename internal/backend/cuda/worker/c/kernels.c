#include "kernels.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "operands.h"
#include "survey.h"

enum { ALLOC_FAILED = 3, ALL_REDUCTIONS = 7, MEMBER_ALIGNMENT = 16 };

/* By kind: cuBLAS, libgemmtune.so, and an earlier one. */
static struct library {
    void *handle;
    __typeof__(cublasGemmEx) *gemm;
    __typeof__(cublasGemmStridedBatchedEx) *strided;
    __typeof__(cublasGemmBatchedEx) *batched;
    __typeof__(cublasLtMatmul) *matmul;
} libraries[PLAN];

static const char *routine_name;

void start_kernels(void) {
    libraries[REFERENCE] = (struct library){
        gpu.cublas, REAL(cublasGemmEx), REAL(cublasGemmStridedBatchedEx), REAL(cublasGemmBatchedEx), REAL(cublasLtMatmul),
    };
    routine_name = read_routine(gpu.handle);
}

void require(int status) {
    if (status == ALLOC_FAILED) refuse("out of memory");
    if (status) refuse("it is not supported (status %d)", status);
}

static void open_library(int kind) {
    void *handle = dlopen(argument(kernel_kinds[kind]), RTLD_NOW);
    if (!handle) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    libraries[kind] = (struct library){
        handle, dlsym(handle, "cublasGemmEx"), dlsym(handle, "cublasGemmStridedBatchedEx"), dlsym(handle, "cublasGemmBatchedEx"),
        dlsym(handle, "cublasLtMatmul"),
    };
    /* Preloaded, it would have seen this call. */
    __typeof__(cublasSetWorkspace_v2) *set_workspace = dlsym(handle, "cublasSetWorkspace_v2");
    must(set_workspace(gpu.handle, gpu.workspace, WORKSPACE_BYTES), "cublasSetWorkspace");
}

static int is_classic(void) { return problem.job.epilogue == GT_NO_EPILOGUE && problem.result == C && !gt_is_float8(problem.job.a_type); }

static void read_plan(struct gt_solution *s) {
    integers("numbers", (int32_t *)&s->plan, sizeof s->plan / sizeof(int32_t));
    if (!s->plan.threads && !is_listed(s->plan.lt)) require(NOT_SUPPORTED);
    if (*word("code")) s->kernel = load_kernel(word("code"), "gemmtune_kernel");
    if (*word("pad")) s->pad_kernel = load_kernel(word("pad"), "gemmtune_pad");
    require(gt_prepare(s, gpu.handle));
    if (s->workspace_bytes > operands_of(0).workspace_bytes) require(NOT_SUPPORTED);
}

void make_kernel(struct kernel *k, const char *text) {
    *k = (struct kernel){.kind = choice(text, kernel_kinds), .solution.given = problem.job};
    if (k->kind != PLAN && !libraries[k->kind].handle) open_library(k->kind);
    if (k->kind == PLAN) {
        read_plan(&k->solution);
    } else if (!problem.is_gemm) {
        k->routine = dlsym(libraries[k->kind].handle, routine_name) ?: dlsym(gpu.cublas, routine_name);
        if (!k->routine) refuse("the library has no %s", routine_name);
    } else if (!is_classic()) {
        struct lt_choice first;
        if (ask_heuristics(&first, 1, ALL_REDUCTIONS, MEMBER_ALIGNMENT) < 1) require(NOT_SUPPORTED);
        k->solution.algorithm = first.algorithm;
        require(gt_lay_out(k->solution.layouts, &problem.job));
    }
}

int call_kernel(struct kernel *k, int set) {
    if (k->routine) return call_routine(k->routine, &problem.checked, (char *[OPERANDS]){operand_in(set, A), operand_in(set, B), operand_in(set, C)});
    const struct gt_operands o = operands_of(set);
    if (k->kind == PLAN) return gt_launch(&k->solution, &o);
    const struct gt_job *j = &problem.job;
    const struct library *library = &libraries[k->kind];
    const int a_type = gt_cuda_type(j->a_type), b_type = gt_cuda_type(j->b_type), c_type = gt_cuda_type(j->c_type), compute = gt_compute_type(j);
    if (is_classic() && has_pointers())
        return library->batched(o.handle, j->trans_a, j->trans_b, j->m, j->n, j->k, o.alpha, o.a, a_type, j->lda, o.b, b_type, j->ldb,
                                o.beta, o.d, c_type, j->ldd, j->batch, compute, GEMM_DEFAULT);
    if (is_classic() && j->batch == 1)
        return library->gemm(o.handle, j->trans_a, j->trans_b, j->m, j->n, j->k, o.alpha, o.a, a_type, j->lda, o.b, b_type, j->ldb,
                             o.beta, o.d, c_type, j->ldd, compute, GEMM_DEFAULT);
    if (is_classic())
        return library->strided(o.handle, j->trans_a, j->trans_b, j->m, j->n, j->k, o.alpha, o.a, a_type, j->lda, j->stride_a, o.b, b_type, j->ldb,
                                j->stride_b, o.beta, o.d, c_type, j->ldd, j->stride_d, j->batch, compute, GEMM_DEFAULT);
    const struct lt_layout *l = k->solution.layouts;
    return gt_describe(&k->description, j, &o)
        ?: library->matmul(o.handle, &k->description, o.alpha, o.a, l, o.b, l + 1, o.beta, o.c, l + 2, o.d, l + 3, &k->solution.algorithm,
                           o.workspace, o.workspace_bytes, o.stream);
}
