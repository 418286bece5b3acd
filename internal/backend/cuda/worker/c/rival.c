/* The ways to compute the problem: cuBLAS as a program calls it, the same call into libgemmtune.so, or a plan. */
#include <dlfcn.h>
#include <string.h>

#include "worker.h"

enum { NOT_SUPPORTED = 15, ALL_REDUCTIONS = 7, WORKSPACE = 32 << 20 };

static struct entry_points {
    __typeof__(cublasGemmEx) *gemm;
    __typeof__(cublasGemmStridedBatchedEx) *batched;
    __typeof__(cublasLtMatmul) *matmul;
} sides[2];

static const char *library_path;

void set_library(const char *path) {
    library_path = path;
    sides[REFERENCE] = (struct entry_points){REAL(cublasGemmEx), REAL(cublasGemmStridedBatchedEx), REAL(cublasLtMatmul)};
}

static void open_library(void) {
    void *library = dlopen(library_path, RTLD_NOW);
    if (!library) fprintf(stderr, "%s\n", dlerror()), exit(1);
    sides[LIBRARY] = (struct entry_points){dlsym(library, "cublasGemmEx"), dlsym(library, "cublasGemmStridedBatchedEx"), dlsym(library, "cublasLtMatmul")};
    /* Preloaded, it would have seen this call. */
    __typeof__(cublasSetWorkspace_v2) *set_workspace = dlsym(library, "cublasSetWorkspace_v2");
    must(set_workspace(bench.handle, bench.workspace, WORKSPACE), "cublasSetWorkspace");
}

static int classic(const struct gt_job *j) { return !j->epilogue && j->ldc == j->ldd && j->stride_c == j->stride_d; }

/* The text is "reference", "library", or "plan KERNEL PAD_KERNEL NUMBER...", with - for a kernel that is not needed. */
int make_rival(struct rival *r, char *text) {
    char kind[16], kernel[64], pad[64];
    int used = 0;
    struct gt_solution *s = &r->solution;
    *r = (struct rival){.solution.given = bench.job};
    sscanf(text, "%15s %63s %63s%n", kind, kernel, pad, &used);
    r->kind = !strcmp(kind, "plan") ? PLAN : !strcmp(kind, "library") ? LIBRARY : REFERENCE;
    if (r->kind == PLAN) {
        text += used;
        for (size_t i = 0; i < sizeof s->plan / sizeof(int); i++) ((int *)&s->plan)[i] = strtol(text, &text, 10);
        if (!s->plan.threads && !is_listed(s->plan.lt)) return NOT_SUPPORTED;
        if (*kernel != '-') s->kernel = kernel_named(kernel, "gemmtune_kernel");
        if (*pad != '-') s->pad_kernel = kernel_named(pad, "gemmtune_pad");
        return gt_prepare(s, bench.handle) ?: s->workspace_bytes > bench.workspace_bytes ? NOT_SUPPORTED : 0;
    }
    if (r->kind == LIBRARY && !sides[LIBRARY].gemm) open_library();
    if (classic(&bench.job)) return 0;
    struct lt_choice first;
    if (ask_heuristics(&first, 1, ALL_REDUCTIONS) < 1) return NOT_SUPPORTED;
    s->algorithm = first.algorithm;
    return gt_lay_out(s->layouts, &bench.job);
}

int call(struct rival *r, int set) {
    struct gt_operands o = operands_of(set);
    if (r->kind == PLAN) return gt_launch(&r->solution, &o);
    const struct gt_job *j = &bench.job;
    const struct entry_points *side = &sides[r->kind];
    int in = gt_cuda_type(j->a_type), out = gt_cuda_type(j->c_type), compute = gt_compute_type(j);
    if (classic(j) && j->batch == 1)
        return side->gemm(o.handle, j->trans_a, j->trans_b, j->m, j->n, j->k, o.alpha, o.a, in, j->lda, o.b, in, j->ldb, o.beta, o.d, out, j->ldd,
                          compute, GEMM_DEFAULT);
    if (classic(j))
        return side->batched(o.handle, j->trans_a, j->trans_b, j->m, j->n, j->k, o.alpha, o.a, in, j->lda, j->stride_a, o.b, in, j->ldb,
                             j->stride_b, o.beta, o.d, out, j->ldd, j->stride_d, j->batch, compute, GEMM_DEFAULT);
    const struct lt_layout *l = r->solution.layouts;
    return gt_describe(&r->description, j, o.bias)
        ?: side->matmul(o.handle, &r->description, o.alpha, o.a, l, o.b, l + 1, o.beta, o.c, l + 2, o.d, l + 3, &r->solution.algorithm,
                        o.workspace, o.workspace_bytes, o.stream);
}
