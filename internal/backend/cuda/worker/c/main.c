/*
 * The worker runs, checks and times the kernels of one problem at a time.
 *
 *     worker device=INDEX cublas=PATH library=PATH kernels=DIR harness=FILE folder=DIR
 */
#include "checker.h"
#include "command.h"
#include "kernels.h"
#include "operands.h"
#include "save.h"
#include "survey.h"
#include "timing.h"

static int can_check(int part_type) {
#define IS_TYPE(name, type) || part_type == GT_##name
    return 0 PART_TYPES(IS_TYPE);
}

/* It answers with the number of sets that are timed. */
static void set_problem(void) {
    if (!gpu.cublas) open_gpu();
    MUST(cuStreamSynchronize, gpu.stream);
    start_timing();
    unload_kernels();
    read_problem(can_check);
    start_checks(make_operands(checker_bytes()));
    start_kernels();
    answer(timed_sets);
}

static void run(void) {
    restore_result(0);
    answer(time_round_trips(field("kernel"), 0));
}

static void hot(void) { answer(time_graph(field("kernel"), integer("calls"), 0)); }

static void apart(void) { answer(time_graph(field("kernel"), integer("calls"), 1)); }

static void host(void) { answer(time_host(field("kernel"), integer("calls"))); }

static void screen_kernel(void) { answer(screen(field("kernel"), integer("calls"), number("cutoff"))); }

/* The first trip takes the device back from another library's process. */
static void round_trip(void) {
    time_round_trips(field("kernel"), 0);
    answer(time_round_trips(field("kernel"), number("seconds")));
}

static void copy(void *to, const void *from, size_t bytes) { MUST(cuMemcpyDtoH_v2, to, from, bytes); }

static void keep(void) { keep_copy(copy); }

int main(int argc, char **argv) {
    static const struct command table[] = {
        {"problem", set_problem}, {"expect", expect}, {"run", run}, {"check", check}, {"keep", keep}, {"save", save_copy},
        {"hot", hot}, {"apart", apart}, {"host", host}, {"screen", screen_kernel}, {"round_trip", round_trip}, {"survey", survey},
        {"data", choose_data}, {"norm", norm}, {NULL},
    };
    (void)argc;
    serve(table, argv);
    return 0;
}
