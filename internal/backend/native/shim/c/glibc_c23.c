/*
 * Under _GNU_SOURCE, the headers of glibc 2.38 and later rename these routines to ones that an older glibc lacks. Those
 * only add binary numbers. Without _GNU_SOURCE, this file reaches the old routines.
 */
#undef _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

long __isoc23_strtol(const char *text, char **end, int base) { return strtol(text, end, base); }

int __isoc23_sscanf(const char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int converted = vsscanf(text, format, arguments);
    va_end(arguments);
    return converted;
}
