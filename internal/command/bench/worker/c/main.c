/*
 * The worker of a sweep runs case after case on one library, so that a crash or a hang takes only this process.
 *
 *     worker FOLDER VENDOR FRONT [DEVICE TRANSFER]
 *
 * FRONT is a library that comes before the vendor's, as if preloaded, or is empty. FOLDER takes saved operands.
 * It reads commands from descriptor 3, and answers each with a line on descriptor 4 that starts "ok" or "no".
 *
 *     ready | routine NAME MEMBERS COUNT WORD... | case ... | once | verify ... | sample SECONDS | save NAME
 */
#include "sweep.h"

struct test test;
struct routine routine;

static FILE *in, *out;

/* The scalars as a routine takes them. One that wants a real scalar reads the first part. */
static union { float single[2]; double wide[2]; } __attribute__((aligned(16))) scalars[2];

const char *read_word(void) {
    static char text[256];
    if (fscanf(in, "%255s", text) != 1) _Exit(0); /* The parent is gone; a held BLAS thread would hang exit. */
    return text;
}

int64_t read_integer(void) { return strtoull(read_word(), NULL, 10); }
double read_number(void) { return strtod(read_word(), NULL); }

/* A word is an operand, a scalar, the handle, a number, or & and a number to point to. */
static const char *read_routine(void) {
    static int64_t numbers[MOST_WORDS];
    static char missing[300];
    const char *name = read_word();
    snprintf(missing, sizeof missing, "the library has no %s", name);
    routine = (struct routine){find_routine(name)};
    routine.members = read_integer();
    for (int i = 0, count = read_integer(); i < count; i++) {
        const char *word = read_word();
        if (*word >= 'A' && *word <= 'C') routine.pointers[routine.pointer_count].word = i, routine.pointers[routine.pointer_count++].operand = *word - 'A';
        else if (*word == 'a' || *word == 'b') routine.words[i] = (intptr_t)&scalars[*word - 'a'];
        else if (*word == 'h') routine.words[i] = (intptr_t)library_handle();
        else if (*word == '&') numbers[i] = atoll(word + 1), routine.words[i] = (intptr_t)&numbers[i];
        else routine.words[i] = atoll(word);
    }
    return routine.address ? NULL : strstr(missing, "gemmtune_gemm") ? "a BLAS has no 16-bit gemm" : missing;
}

static double complex read_scalar(int which) {
    for (int i = 0; i < 2; i++)
        if (test.type == GEMMTUNE_F64) scalars[which].wide[i] = read_number();
        else scalars[which].single[i] = read_number();
    if (test.type == GEMMTUNE_F64) return scalars[which].wide[0] + I * scalars[which].wide[1];
    return scalars[which].single[0] + I * scalars[which].single[1];
}

static const char *read_case(void) {
    int *codes[] = {&test.type, &test.parts, &test.result, &test.solves, &test.drifts, &test.upper, &test.unit};
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) *codes[i] = read_integer();
    test.batch = read_integer(), test.seed = read_integer(), test.alpha = read_scalar(0), test.beta = read_scalar(1);
    test.element_bytes = test.parts * gt_size(test.type);
    for (struct operand *x = test.operands; x < test.operands + OPERANDS; x++) {
        x->rows = read_integer(), x->cols = read_integer(), x->ld = read_integer(), x->stride = read_integer(), x->offset = read_integer();
        x->shape = read_integer(), x->distribution = read_integer();
        for (int i = 0; i < 3; i++) x->parameters[i] = read_number();
    }
    return make_room() ? NULL : "there is no memory for it";
}

static const char *obey(const char *verb, const char *folder, double *answer) {
    static char text[4400];
    if (!strcmp(verb, "routine")) return read_routine();
    if (!strcmp(verb, "case")) return read_case();
    if (!strcmp(verb, "verify")) return verify(answer);
    if (!strcmp(verb, "save")) {
        snprintf(text, sizeof text, "%s/%s", folder, read_word());
        return save_operands(text) ? NULL : (snprintf(text, sizeof text, "%m"), text);
    }
    if (!strcmp(verb, "once")) *answer = run_once();
    else if (!strcmp(verb, "sample")) *answer = take_sample(read_number());
    return *answer < 0 ? (snprintf(text, sizeof text, "the library gives status %.0f", -*answer), text) : NULL;
}

int main(int argc, char **argv) {
    if (argc < 4 || !(in = fdopen(3, "r")) || !(out = fdopen(4, "w"))) return 2;
    open_library(argv + 2);
    for (;; fflush(out)) {
        double answer = 0;
        const char *failure = obey(read_word(), argv[1], &answer);
        if (failure) fprintf(out, "no %s\n", failure);
        else fprintf(out, "ok %.9g\n", answer);
    }
}
