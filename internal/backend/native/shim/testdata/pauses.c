/* pauses BLAS CORES M N K calls sgemm NT on a machine with so many cores: 12 times in a row, then twice after a pause. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COL = 102, NO = 111, TRANS = 112, IN_A_ROW = 12, AFTER_PAUSES = 2, PAUSE_US = 600000 };

static int pretended_cores;

int sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *cores) {
    memset(cores, 0, bytes);
    memset(cores, 0xff, pretended_cores / 8);
    return 0;
}

static float *filled(int count, float value) {
    float *x = malloc(count * sizeof *x);
    for (int i = 0; i < count; i++) x[i] = value;
    return x;
}

int main(int argc, char **argv) {
    pretended_cores = atoi(argv[2]);
    const int m = atoi(argv[3]), n = atoi(argv[4]), k = atoi(argv[5]);
    if (!dlopen(argv[1], RTLD_NOW | RTLD_LOCAL)) return puts(dlerror()), 1;
    void (*sgemm)(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int) = dlsym(RTLD_DEFAULT, "cblas_sgemm");
    const float *a = filled(m * k, 1), *b = filled(n * k, 2);
    int wrong = 0;
    for (int call = 0; call < IN_A_ROW + AFTER_PAUSES; call++) {
        float *c = filled(m * n, 0);
        if (call >= IN_A_ROW) usleep(PAUSE_US);
        sgemm(COL, NO, TRANS, m, n, k, 1, a, m, b, n, 0, c, m);
        for (int i = 0; i < m * n; i++) wrong += c[i] != 2 * k;
    }
    printf("wrong: %d\n", wrong);
    return 0;
}
