/*
 * A worker's command loop. Descriptor 3 brings a line for each command: its name, and fields as NAME=VALUE.
 * Descriptor 4 takes a line for each answer: "ok" and numbers, or a verdict and a reason.
 */
#pragma once

#include <stdint.h>

struct command {
    const char *name;
    void (*run)(void);
};

/* Runs commands until the parent closes its end. The table ends in an empty row. */
void serve(const struct command *table, char **argv);

/* The value of one of the program's own NAME=VALUE arguments. Unlike a field, it may hold blanks. */
const char *argument(const char *name);

/* A field's value, and the rest of the line. */
const char *field(const char *name);
/* The value alone. It lasts until the next call. */
char *word(const char *name);
int64_t integer(const char *name);
double number(const char *name);
/* A list with commas between its items, which must be exactly so many. */
void integers(const char *name, int32_t *values, int count);
/* The place of a text's first word among some names, which end in NULL. */
int choice(const char *text, const char *const *names);

/* Adds a number to the answer. */
void answer(double value);

/* These end the command: the call is not supported, its result is wrong, or the worker cannot be used. */
#define refuse(...) end_command("no", __VA_ARGS__)
#define reject(...) end_command("wrong", __VA_ARGS__)
#define fail(...) end_command("error", __VA_ARGS__)
_Noreturn void end_command(const char *verdict, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The exit status that the parent reads as a lack of memory. */
enum { EXIT_NO_MEMORY = 12 };
