#include <stdarg.h>
#include <string.h>

#include "worker.h"

enum { COMMANDS = 3, ANSWERS = 4 };

static FILE *answers;

void answer(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(answers, format, arguments);
    va_end(arguments);
    if (strchr(format, '\n')) fflush(answers);
}

static double number(char **text) { return strtod(*text, text); }

static uint16_t to_half(double x) {
    union { float value; uint32_t bits; } f = {x};
    int exponent = (f.bits >> 23 & 255) - 112;
    return (f.bits >> 16 & 0x8000) | (exponent < 1 ? (x != 0) : exponent > 30 ? 0x7bff : exponent << 10 | (f.bits >> 13 & 1023));
}

static void write_scalar(void *scalar, double x) {
    memset(scalar, 0, sizeof bench.scalars[0]);
    switch (gt_scale_type(&bench.job)) {
    case GT_R16F: *(uint16_t *)scalar = to_half(x); break;
    case GT_R32I: *(int *)scalar = x; break;
    case GT_R64: case GT_Z64: *(double *)scalar = x; break;
    default: *(float *)scalar = x;
    }
}

static void problem(char *text) {
    struct gt_job *j = &bench.job;
    int32_t *codes[] = {&j->a_type, &j->b_type, &j->c_type, &j->compute_type, &j->trans_a, &j->trans_b, &j->math_mode, &j->epilogue};
    int64_t *sizes[] = {&j->m, &j->n, &j->k, &j->batch, &j->lda, &j->ldb, &j->ldc, &j->ldd, &j->stride_a, &j->stride_b, &j->stride_c, &j->stride_d};
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) *codes[i] = number(&text);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) *sizes[i] = number(&text);
    for (int i = 0; i < 2; i++) {
        write_scalar(bench.scalars[i], number(&text));
        gt_read_scalar(i ? j->beta : j->alpha, bench.scalars[i], gt_scale_type(j));
    }
    bench.workspace_bytes = number(&text);
    forget_graphs();
    int pattern = number(&text);
    answer(set_problem(pattern, number(&text)) ? "no out of memory\n" : "ok\n");
}

static void check(char *text) {
    double relative = number(&text), absolute = number(&text);
    struct rival rival;
    start_check();
    int status = make_rival(&rival, text) ?: call(&rival, 0);
    if (status) answer("no it is not supported (status %d)\n", status);
    else finish_check(relative, absolute);
}

static void timing(const char *verb, char *text) {
    int calls = number(&text);
    double seconds;
    if (!strcmp(verb, "screen")) {
        double cutoff = number(&text);
        seconds = screen(text, calls, cutoff);
    } else {
        seconds = strcmp(verb, "host") ? time_graph(text, calls, !strcmp(verb, "apart")) : time_host(text, calls);
    }
    if (seconds < 0) answer("no it is not supported (status %.0f)\n", -seconds);
    else answer("ok %.9g\n", seconds);
}

/* worker DEVICE CUBLAS KERNELS HARNESS LIBRARY */
int main(int argc, char **argv) {
    FILE *commands = fdopen(COMMANDS, "r");
    if (argc != 6 || !commands || !(answers = fdopen(ANSWERS, "w"))) return 2;
    open_device(atoi(argv[1]), argv[2]);
    open_data(argv[3], argv[4]);
    open_timing();
    set_library(argv[5]);
    for (char line[1024]; fgets(line, sizeof line, commands);) {
        char *text = line, *verb = strsep(&text, " ");
        if (!strcmp(verb, "problem")) {
            problem(text);
        } else if (!strcmp(verb, "survey")) {
            int reductions = number(&text);
            survey(reductions, number(&text));
        } else if (!strcmp(verb, "check")) {
            check(text);
        } else {
            timing(verb, text);
        }
    }
    return 0;
}
