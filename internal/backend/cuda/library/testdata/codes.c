/* Calls the hooks with types and epilogues, known and unknown, in front of a cuBLASLt that does nothing. */
#include <stdio.h>
#include <string.h>

#include "hooks.h"

static int type, compute, epilogue, batch_mode;
/* An attribute of the description that is 1, and its size in cublasLt.h. */
static struct setting { int attribute; size_t bytes; } setting = {-1};
static const char *outcome;

static int get_layout(const void *layout, int attribute, void *value, size_t size, size_t *written) {
    const int64_t number = attribute == LAYOUT_TYPE ? type : attribute == LAYOUT_BATCH_MODE ? batch_mode : attribute >= LAYOUT_ROWS && attribute <= LAYOUT_BATCH;
    memcpy(value, &number, size);
    return 0;
}

static int get_description(const void *description, int attribute, void *value, size_t size, size_t *written) {
    if (attribute == DESC_COMPUTE) *(int *)value = compute;
    if (attribute == DESC_SCALE) *(int *)value = GT_R32;
    if (attribute == DESC_EPILOGUE) *(int *)value = epilogue;
    if (attribute == DESC_BIAS) *(void **)value = value;
    if (attribute == setting.attribute && size == setting.bytes) *(char *)value = 1;
    return 0;
}

static int succeed(void) { return 0; }

enum { FROM_VENDOR = 1234 };

static int vendor_matmul(void) { return FROM_VENDOR; }

void *gt_find(struct gt_symbol *symbol) {
    if (!strcmp(symbol->name, "cublasLtMatrixLayoutGetAttribute")) return get_layout;
    if (!strcmp(symbol->name, "cublasLtMatmulDescGetAttribute")) return get_description;
    return strcmp(symbol->name, "cublasLtMatmul") ? succeed : vendor_matmul;
}

struct gt_tally *gt_tally = (void *)&outcome;
void gt_mute(void) {}
void gt_unmute(void) {}
void gt_count_other(enum gt_backend backend, const char *reason) { outcome = reason; }
struct gt_record *gt_count_call(const struct gt_job *job) { return NULL; }
struct gt_sample *gt_start_sample(struct gt_record *record, const struct gt_operands *operands, int classic) { return NULL; }
void gt_end_sample(struct gt_sample *sample) {}

int gt_serve(const struct gt_job *job, struct gt_operands *operands, int classic) {
    static char text[64];
    snprintf(text, sizeof text, "type %d, epilogue %d", job->a_type, job->epilogue);
    outcome = text;
    return 1;
}

static void call(int cuda_type, int cuda_compute, int lt_epilogue) {
    type = cuda_type, compute = cuda_compute, epilogue = lt_epilogue;
    const float one = 1;
    const struct lt_description d = {0};
    const struct lt_layout l = {0};
    const int status = cublasLtMatmul(NULL, &d, &one, NULL, &l, NULL, &l, &one, NULL, &l, NULL, &l, NULL, NULL, 0, NULL);
    printf("%s: %s\n", status == FROM_VENDOR ? "passed on" : "served", outcome);
}

int main(void) {
    call(GT_R32, COMPUTE_32F, 1);
    call(28, COMPUTE_32F, 4);
    call(999, COMPUTE_32F, 1);
    call(GT_R32, COMPUTE_32F, 999);
    call(GT_R32, 0, 1);
    batch_mode = 2;
    call(GT_R32, COMPUTE_32F, 1);
    batch_mode = 0;

    static const struct setting settings[] = {
        {2, 4}, {5, 4}, {15, 4}, {17, 8}, {18, 8}, {19, 8}, {20, 8}, {21, 8}, {25, 1}, {29, 8}, {30, 8},
        {31, 4}, {32, 4}, {33, 4}, {34, 4}, {36, 8}, {37, 4}, {38, 8}, {39, 8}, {40, 8},
    };
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        setting = settings[i];
        printf("%d ", setting.attribute);
        call(setting.attribute == DESC_FAST_ACCUMULATION ? GT_R32 : 28, COMPUTE_32F, 1);
    }

    struct lt_description d;
    const struct gt_operands none = {0};
    printf("described: %d %d %d\n", !gt_describe(&d, &(struct gt_job){.epilogue = GT_BIAS}, &none),
           !gt_describe(&d, &(struct gt_job){.epilogue = GT_EPILOGUE_COUNT}, &none), !gt_describe(&d, &(struct gt_job){.compute_type = -1}, &none));
    printf("unknown: %d %d %d\n", gt_cuda_type(GT_TYPE_COUNT), gt_type_bytes(-1), gt_compute_type(&(struct gt_job){.compute_type = GT_F8}));

    /* The numbers that C spells out, against the table. */
    const int named[][2] = {
        {GT_F32, GT_R32}, {GT_F64, GT_R64}, {GT_F16, GT_R16F}, {GT_BF16, GT_R16BF}, {GT_C32, GT_Z32}, {GT_C64, GT_Z64}, {GT_I8, GT_R8I}, {GT_I32, GT_R32I},
    };
    for (size_t i = 0; i < sizeof named / sizeof *named; i++)
        if (gt_cuda_type(named[i][0]) != named[i][1]) printf("type %d has two numbers\n", named[i][0]);
    const int computes[][2] = {{GT_F16, COMPUTE_16F}, {GT_F32, COMPUTE_32F}, {GT_C32, COMPUTE_32F}, {GT_F64, COMPUTE_64F}, {GT_C64, COMPUTE_64F}, {GT_I32, COMPUTE_32I}};
    for (size_t i = 0; i < sizeof computes / sizeof *computes; i++)
        if (gt_types[computes[i][0]].cuda_compute != computes[i][1]) printf("compute type %d has two numbers\n", computes[i][0]);
    return 0;
}
