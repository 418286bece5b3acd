/* Runs a case on a BLAS of the CPU's. */
#include "sweep.h"

#include "spellings.h"

/* malloc's large blocks start 16 bytes into a cache line, and that is what programs pass. */
enum { SKEW = 16, PAGE = 4096, SPARE_BYTES = 16 << 10 };

static void *vendor, *front;
static int has_run;

/* Fresh copies of a result that drifts, so that the clock is not read for each small call. */
static char *spares;
static int64_t spare_count, next_spare;

static void *open_object(const char *path) {
    void *handle = *path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (*path && !handle) fprintf(stderr, "%s\n", dlerror()), _Exit(1);
    return handle;
}

void open_library(char **arguments) { vendor = open_object(arguments[0]), front = open_object(arguments[1]); }

any_routine *find_routine(const char *name) {
    const int spelling = vendor && strncmp(name, "gemmtune", 8) ? spelling_of(vendor) : 0;
    return (front ? spelled(front, spelling, name) : NULL) ?: vendor ? spelled(vendor, spelling, name) : NULL;
}

void *library_handle(void) { return NULL; }

static size_t result_bytes(void) { return test.operands[test.result].end - test.operands[test.result].begin; }

static char *allocate(size_t bytes) { return aligned_alloc(PAGE, bytes / PAGE * PAGE + PAGE); }

int make_room(void) {
    free(test.before), free(test.after), free(spares);
    lay_out(SKEW);
    next_spare = spare_count = test.drifts ? SPARE_BYTES / result_bytes() + 1 : 0, has_run = 0;
    test.before = allocate(test.bytes), test.after = allocate(test.bytes), spares = allocate(spare_count * result_bytes());
    if (!test.before || !test.after || !spares) return 0;
    fill_operands();
    memcpy(test.after, test.before, test.bytes);
    return 1;
}

/* With use_spares, each call gets a result that no other has touched. */
static double calls(const void *use_spares, int64_t times) {
    const struct operand *x = test.operands, *result = x + test.result;
    char *operands[OPERANDS] = {test.after + x[A].first, test.after + x[B].first, test.after + x[C].first};
    double untimed = 0;
    for (int64_t t = 0; t < times; t++) {
        if (use_spares && next_spare == spare_count) {
            untimed -= seconds();
            for (int64_t i = 0; i < spare_count; i++) memcpy(spares + i * result_bytes(), test.before + result->begin, result_bytes());
            untimed += seconds(), next_spare = 0;
        }
        if (use_spares) operands[test.result] = spares + next_spare++ * result_bytes() + result->first - result->begin;
        for (int64_t member = 0; member < routine.members; member++) call_member(operands, member);
    }
    return untimed;
}

/* A turn ends in silence, since the next may be another library's. */
double run_once(void) {
    release_threads();
    const double each = repeat(calls, NULL, 0);
    return silence(), each;
}

double take_sample(double length) {
    release_threads();
    const double each = time_calls(calls, test.drifts ? spares : NULL, 1, &has_run, length);
    return silence(), each;
}
