/*
 * The worker runs kernels on one problem at a time, so that a kernel that crashes or hangs takes only this process.
 *
 *     worker kernels=DIR blas=NAME library=PATH folder=DIR takes_turns=0|1
 *
 * takes_turns says that other workers use the cores between this one's calls.
 */
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "command.h"
#include "operands.h"
#include "save.h"
#include "timing.h"
#include "turns.h"

static int takes_turns(void) { return atoi(argument("takes_turns")); }

/* element.h reads and writes the types of gemmtune.h. */
static int can_check(int part_type) { return gt_types[part_type].is_public; }

static void set_problem(void) {
    forget_expected();
    read_problem(can_check);
    if (problem.job.epilogue != GT_NO_EPILOGUE) refuse("the worker has no code for the epilogue");
    make_operands();
    start_kernels();
}

static void run(void) {
    struct kernel *kernel = read_kernel();
    reset_result();
    if (takes_turns()) release_threads();
    answer(time_once(kernel));
    if (takes_turns()) hold_threads();
}

static void hot(void) {
    struct kernel *kernel = read_kernel();
    if (takes_turns()) release_threads();
    answer(time_hot(kernel, number("seconds"), takes_turns()));
    if (takes_turns()) hold_threads();
}

static void rewriting(void) { answer(time_with_rewrites(read_kernel(), number("seconds"), number("surcharge"))); }

static void cold(void) { answer(time_cold(read_kernel())); }

static void peak(void) { answer(time_peak(load_symbol(word("symbol")), integer("threads"))); }

static void copy(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }

static void keep(void) { keep_copy(copy); }

int main(int argc, char **argv) {
    static const struct command table[] = {
        {"problem", set_problem}, {"expect", expect}, {"run", run}, {"check", check}, {"keep", keep}, {"save", save_copy},
        {"hot", hot}, {"rewriting", rewriting}, {"cold", cold}, {"peak", peak}, {NULL},
    };
    (void)argc;
    serve(table, argv);
    _Exit(0); /* A BLAS thread that is held would hang exit. */
}
