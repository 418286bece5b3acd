#include "command.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMMANDS = 3, ANSWERS = 4 };

static char **arguments, *line;
static FILE *answers;
static int answered;
static jmp_buf command_ended;

static int starts_with(const char *text, const char *name, const char *separators) {
    return !strncmp(text, name, strlen(name)) && strchr(separators, text[strlen(name)]);
}

const char *argument(const char *name) {
    for (char **a = arguments; *a; a++)
        if (starts_with(*a, name, "=")) return *a + strlen(name) + 1;
    fail("the worker was started without %s", name);
}

const char *field(const char *name) {
    for (const char *blank = line; (blank = strchr(blank, ' ')); blank++)
        if (starts_with(blank + 1, name, "=")) return blank + strlen(name) + 2;
    fail("the command has no field %s", name);
}

char *word(const char *name) {
    static char *copy;
    const char *value = field(name);
    free(copy);
    return copy = strndup(value, strcspn(value, " "));
}

int64_t integer(const char *name) { return strtoull(field(name), NULL, 10); }

double number(const char *name) { return strtod(field(name), NULL); }

void integers(const char *name, int32_t *values, int count) {
    char *rest = word(name);
    for (; rest && count; count--) *values++ = atoi(strsep(&rest, ","));
    if (rest || count) fail("the list %s has the wrong length", name);
}

int choice(const char *text, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (starts_with(text, names[i], " ")) return i;
    fail("the worker does not know %.*s", (int)strcspn(text, " "), text);
}

void answer(double value) { fprintf(answers, answered++ ? " %.17g" : "ok %.17g", value); }

void end_command(const char *verdict, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(answers, "%s ", verdict);
    vfprintf(answers, format, values);
    va_end(values);
    longjmp(command_ended, 1);
}

static void run_command(const struct command *table) {
    while (table->name && !starts_with(line, table->name, " ")) table++;
    if (!table->name) fail("the worker has no command %.*s", (int)strcspn(line, " "), line);
    answered = 0;
    table->run();
    if (!answered) answer(0);
}

void serve(const struct command *table, char **argv) {
    FILE *commands = fdopen(COMMANDS, "r");
    answers = fdopen(ANSWERS, "w");
    if (!commands || !answers) exit(2);
    arguments = argv + 1;
    for (size_t room = 0; getline(&line, &room, commands) > 0;) {
        line[strcspn(line, "\n")] = 0;
        if (!setjmp(command_ended)) run_command(table);
        fputc('\n', answers);
        fflush(answers);
    }
}
