#include <gnu/libc-version.h>
#include <stdio.h>

int main(void) { return printf("hello from glibc %s\n", gnu_get_libc_version()) < 0; }
