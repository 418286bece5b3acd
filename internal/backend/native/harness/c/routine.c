#include "routine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

enum { MOST_WORDS = 18 };

static intptr_t words[MOST_WORDS];
static int64_t pointed_to[MOST_WORDS];

/* A batch is a loop of calls, unless the routine takes it whole. */
static int64_t calls;

/* The words that point to operands. */
static struct { int word, operand; } pointers[MOST_WORDS];
static int pointer_count;

/* A routine that takes a real scalar reads the first part. */
static _Alignas(16) union stored_scalar { uint16_t half; float single[2]; struct scalar wide; } alpha, beta;

/* The address of each member of an operand, until the next problem. */
static char **list_members(int operand) {
    static char **lists[OPERANDS];
    const struct matrix *x = &problem.operands[operand];
    free(lists[operand]);
    lists[operand] = malloc(problem.job.batch * sizeof(char *));
    if (!lists[operand]) _Exit(EXIT_NO_MEMORY);
    for (int64_t member = 0; member < problem.job.batch; member++) lists[operand][member] = x->data + part_index(x, member, 0, 0) * x->part_bytes;
    return lists[operand];
}

/* An argument is an operand, * and an operand for a list of its members, a scalar, the handle, a number, or & and a number to point to. */
static void read_argument(int i, const char *text, void *handle) {
    if (*text == '*') {
        words[i] = (intptr_t)list_members(text[1] - 'A');
    } else if (*text >= 'A' && *text <= 'C') {
        pointers[pointer_count].word = i;
        pointers[pointer_count++].operand = *text - 'A';
    } else if (!strcmp(text, "alpha")) {
        words[i] = (intptr_t)&alpha;
    } else if (!strcmp(text, "beta")) {
        words[i] = (intptr_t)&beta;
    } else if (!strcmp(text, "handle")) {
        words[i] = (intptr_t)handle;
    } else if (*text == '&') {
        pointed_to[i] = atoll(text + 1);
        words[i] = (intptr_t)&pointed_to[i];
    } else {
        words[i] = atoll(text);
    }
}

const char *read_routine(void *handle) {
    static char name[64];
    snprintf(name, sizeof name, "%s", word("routine"));
    char *rest = word("arguments");
    pointer_count = 0;
    calls = integer("batch_call") ? 1 : problem.job.batch;
    for (int i = 0; rest && i < MOST_WORDS; i++) read_argument(i, strsep(&rest, ","), handle);
    if (rest) fail("%s has too many arguments", name);
    return name;
}

static union stored_scalar store(struct scalar s) {
    if (problem.operands[A].type == GT_F64) return (union stored_scalar){.wide = s};
    if (problem.operands[problem.result].type == GT_BF16) return (union stored_scalar){.half = gt_narrow(GT_BF16, s.real)};
    return (union stored_scalar){.single = {s.real, s.imaginary}};
}

int call_routine(any_routine *routine, const struct scalars *scalars, char *const operands[OPERANDS]) {
    const intptr_t *w = words;
    int status = 0;
    alpha = store(scalars->alpha);
    beta = store(scalars->beta);
    for (int64_t member = 0; member < calls; member++) {
        for (int i = 0; i < pointer_count; i++) {
            const struct matrix *x = &problem.operands[pointers[i].operand];
            words[pointers[i].word] = (intptr_t)(operands[pointers[i].operand] + part_index(x, member, 0, 0) * x->part_bytes);
        }
        status = routine(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15], w[16], w[17]) ?: status;
    }
    return status;
}
