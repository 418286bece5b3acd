/* What the parts of a sweep's worker share. It knows no routine: the parent spells out each call and each check. */
#ifndef SWEEP_H
#define SWEEP_H

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "element.h"
#include "loop.h"

enum { A, B, C, OPERANDS };
enum shape { GENERAL, SYMMETRIC, HERMITIAN, TRIANGULAR };
enum distribution { UNIFORM, GAUSSIAN, LINEAR, IDENTITY };
enum { MOST_WORDS = 24, EXIT_OUT_OF_MEMORY = 12 };

struct operand {
    int64_t rows, cols, ld, stride, offset;
    int shape, distribution;
    double parameters[3];
    /* Its part of an image, with the guards, and where the first element lies. All are in bytes. */
    size_t begin, end, first;
};

/* An image holds the three operands. */
extern struct test {
    /* An element has one or two parts of a gemmtune_type. */
    int type, parts, result, solves, drifts, upper, unit;
    int64_t batch, element_bytes;
    uint64_t seed;
    double complex alpha, beta;
    struct operand operands[OPERANDS];
    size_t bytes;
    /* The image before a call, and after one. */
    char *before, *after;
} test;

/*
 * On x86-64 and arm64 every integer and pointer takes a word, and floating-point arguments travel apart from them.
 * So one signature calls them all, and a routine ignores what it does not expect.
 */
#define FOUR(X, i) X(i), X(i + 1), X(i + 2), X(i + 3)
#define WORDS(X) FOUR(X, 0), FOUR(X, 4), FOUR(X, 8), FOUR(X, 12), FOUR(X, 16), FOUR(X, 20)
#define WORD_TYPE(i) intptr_t
#define WORD_VALUE(i) routine.words[i]
typedef int any_routine(double alpha, double beta, WORDS(WORD_TYPE));

extern struct routine {
    any_routine *address;
    intptr_t words[MOST_WORDS];
    /* The words that point to operands. */
    struct { int word, operand; } pointers[OPERANDS + 1];
    int pointer_count;
    /* The calls that make one batch. */
    int64_t members;
} routine;

/* main.c: the next word of the command. */
const char *read_word(void);
int64_t read_integer(void);
double read_number(void);

/* Calls the routine on one member of the batch. */
static inline int call_member(char *const operands[OPERANDS], int64_t member) {
    for (int i = 0; i < routine.pointer_count; i++) {
        const int which = routine.pointers[i].operand;
        routine.words[routine.pointers[i].word] = (intptr_t)(operands[which] + member * test.operands[which].stride * test.element_bytes);
    }
    return routine.address(creal(test.alpha), creal(test.beta), WORDS(WORD_VALUE));
}

/* data.c */
uint64_t scramble(uint64_t x);
void lay_out(size_t skew);
void fill_operands(void);
double complex element(const char *image, int which, int64_t member, int64_t i, int64_t j);
int save_operands(const char *prefix);

/* verify.c: NULL, or what is wrong. worst is the largest error, as a share of its bound. */
const char *verify(double *worst);

/* host.c or cuda.c. A status is 0 or the library's; a time is seconds a call, or the negative of a status. */
void open_library(char **arguments);
any_routine *find_routine(const char *name);
void *library_handle(void);
/* Makes both images, and reports whether there was room. */
int make_room(void);
/* Computes the image after one call. */
double run_once(void);
double take_sample(double length);

/* turns.c */
void silence(void);
void release_threads(void);

#endif
