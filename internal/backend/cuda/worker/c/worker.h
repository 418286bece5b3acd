/* The worker runs, checks and times the candidates of one problem at a time. package worker describes its commands. */
#include <stdio.h>
#include <stdlib.h>

#include "launch.h"

/* Ends the process: after a fault on the device, a context is of no more use. */
void must(int status, const char *what);
#define MUST(name, ...) must(REAL(name)(__VA_ARGS__), #name)

void answer(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The device, and the problem on it. */
extern struct bench {
    void *handle, *stream, *workspace;
    size_t workspace_bytes;
    struct gt_job job;
    /* alpha and beta in the problem's scale type. */
    _Alignas(16) double scalars[2][2];
    /* Set 0 is for checks, and the others are timed in turn. */
    int sets;
} bench;

/* open.c */
void open_device(int device, const char *cublas);

/* data.c */
void *kernel_named(const char *key, const char *name);
void open_data(const char *kernels, const char *harness);
int set_problem(int pattern, int most_sets);
struct gt_operands operands_of(int set);
void empty_cache(void);
void run_empty_kernel(void);
void start_check(void);
void finish_check(double relative, double absolute);

/* rival.c: one way to compute the problem. */
struct rival {
    enum { REFERENCE, LIBRARY, PLAN } kind;
    struct gt_solution solution;
    /* The reference's way into cuBLASLt, for a problem that the classic routines cannot express. */
    struct lt_description description;
};

void set_library(const char *path);
int make_rival(struct rival *rival, char *text);
int call(struct rival *rival, int set);

/* survey.c */
int ask_heuristics(struct lt_choice *choices, int room, int reductions);
int is_listed(const int configuration[CONFIG_COUNT]);
void survey(int reductions, double seconds);

/* timing.c. Each gives seconds a call, or less than 0 where cuBLAS refuses the call. */
double now(void);
void open_timing(void);
void forget_graphs(void);
double time_graph(char *rival, int calls, int apart);
double time_host(char *rival, int calls);
double screen(char *rival, int calls, double cutoff);
