/* The operands. A value follows from the seed and its place, so every library and every layout gets the same. */
#include "sweep.h"

#include <math.h>

enum { GUARD = 256 };

uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* skew is how far past a round address an operand with no offset starts. */
void lay_out(size_t skew) {
    test.bytes = 0;
    for (struct operand *x = test.operands; x < test.operands + OPERANDS; x++) {
        x->begin = test.bytes, x->first = x->begin + GUARD + skew + x->offset * test.element_bytes;
        x->end = test.bytes = (x->first + x->stride * test.batch * test.element_bytes + 2 * GUARD - 1) / GUARD * GUARD;
    }
}

static int64_t place(const struct operand *x, int64_t member, int64_t i, int64_t j) { return (member * x->stride + j * x->ld + i) * test.parts; }

double complex element(const char *image, int which, int64_t member, int64_t i, int64_t j) {
    const struct operand *x = &test.operands[which];
    const int64_t at = place(x, member, i, j);
    return CMPLX(gt_get(test.type, image + x->first, at), test.parts == 2 ? gt_get(test.type, image + x->first, at + 1) : 0);
}

static double draw(const struct operand *x, uint64_t key, int64_t i, int64_t j, int part) {
    const double *p = x->parameters;
    const uint64_t bits = scramble(key + (2 * i + part) * 0x9e3779b97f4a7c15);
    const double u = (int64_t)(bits >> 11) * 0x1p-53;
    switch (x->distribution) {
    case UNIFORM: return p[0] + (p[1] - p[0]) * u;
    case GAUSSIAN: return p[0] + p[1] * sqrt(-2 * log(1 - u)) * cos(2 * M_PI * 0x1p-53 * (int64_t)(scramble(bits) >> 11));
    case LINEAR: return part ? 0 : p[0] + i * p[1] + j * p[2];
    }
    return !part && i == j;
}

/* A random triangle has no usable inverse, so its diagonal is made to dominate. */
static void condition(char *data, const struct operand *x, int64_t member, double largest) {
    for (int64_t j = 0; j < x->cols; j++)
        for (int64_t at = place(x, member, 0, j), end = place(x, member, x->rows, j); at < end; at++) {
            const double value = gt_get(test.type, data, at);
            if (at != place(x, member, j, j)) gt_set(test.type, data, at, value / (2 * x->rows * largest));
            else if (fabs(value) < 1) gt_set(test.type, data, at, value + copysign(1, value));
        }
}

/* Whatever is no element is all ones, which is NaN in every type, and so is a C that must not be read. */
void fill_operands(void) {
    memset(test.before, 0xff, test.bytes);
    for (int which = A; which < (test.beta == 0 ? C : OPERANDS); which++) {
        const struct operand *x = &test.operands[which];
        char *data = test.before + x->first;
        for (int64_t member = 0; member < test.batch; member++) {
            double largest = 0.5;
            for (int64_t j = 0; j < x->cols; j++) {
                const uint64_t key = scramble(scramble(test.seed + 0x9e3779b97f4a7c15 * (1 + member * OPERANDS + which)) + j);
                for (int64_t i = 0; i < x->rows; i++)
                    for (int part = 0; part < test.parts; part++) {
                        const double value = part && i == j && x->shape == HERMITIAN ? 0 : draw(x, key, i, j, part);
                        gt_set(test.type, data, place(x, member, i, j) + part, value);
                        if (fabs(value) > largest) largest = fabs(value);
                    }
            }
            if (which == A && test.solves) condition(data, x, member, largest);
        }
    }
}

/* NumPy has no bf16, so that is widened to f32. A batch is the last axis. */
static int save(const char *prefix, const char *name, const char *image, int which) {
    const struct operand *x = &test.operands[which];
    const int widened = test.type == GEMMTUNE_BF16;
    char path[4500], batch[32] = "", header[118];
    if (!x->rows) return 1;
    snprintf(path, sizeof path, "%s-%s.npy", prefix, name);
    FILE *file = fopen(path, "wb");
    if (!file) return 0;
    if (test.batch > 1) snprintf(batch, sizeof batch, ", %ld", (long)test.batch);
    snprintf(header, sizeof header, "{'descr': '<%c%d', 'fortran_order': True, 'shape': (%ld, %ld%s)}", test.parts == 2 ? 'c' : 'f',
             widened ? 4 : (int)test.element_bytes, (long)x->rows, (long)x->cols, batch);
    fprintf(file, "\x93NUMPY\1%c%c%c%-117s\n", 0, (int)sizeof header, 0, header);
    for (int64_t j = 0; j < x->cols * test.batch; j++) {
        if (!widened) fwrite(image + x->first + j * x->ld * test.element_bytes, test.element_bytes, x->rows, file);
        for (int64_t i = 0; widened && i < x->rows; i++) fwrite(&(float){creal(element(image, which, 0, i, j))}, sizeof(float), 1, file);
    }
    const int failed = ferror(file);
    return !fclose(file) && !failed;
}

int save_operands(const char *prefix) {
    return save(prefix, "A", test.before, A) && save(prefix, "B", test.before, B) && (test.beta == 0 || save(prefix, "C", test.before, C)) &&
           save(prefix, "result", test.after, test.result);
}
