#include "save.h"

#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "current_problem.h"

enum { RESULT = C + 1 };

static const char *const names[] = {[A] = "A", [B] = "B", [C] = "C", [RESULT] = "result", NULL};
static struct matrix copies[RESULT + 1];

void keep_copy(void (*copy_to_host)(void *to, const void *from, size_t bytes)) {
    const int which = choice(field("copy"), names);
    const struct matrix *x = &problem.operands[which == RESULT ? problem.result : which];
    free(copies[which].data);
    copies[which] = *x;
    copies[which].data = malloc(span_bytes(x));
    if (!copies[which].data) refuse("out of memory");
    copy_to_host(copies[which].data, x->data, span_bytes(x));
}

/* A type that NumPy lacks is widened to f32. A batch is the last axis. */
static void write_npy(FILE *file, const struct matrix *x) {
    const int widened = x->type != GT_F16 && x->part_bytes < 4;
    char batch[32] = "", header[118];
    if (x->batch > 1) snprintf(batch, sizeof batch, ", %lld", x->batch);
    snprintf(header, sizeof header, "{'descr': '<%c%d', 'fortran_order': True, 'shape': (%lld, %lld%s)}", x->parts == 2 ? 'c' : 'f',
             x->parts * (widened ? 4 : x->part_bytes), x->rows, x->cols, batch);
    fprintf(file, "\x93NUMPY\1%c%c%c%-117s\n", 0, (int)sizeof header, 0, header);
    for (int64_t member = 0; member < x->batch; member++)
        for (int64_t j = 0; j < x->cols; j++) {
            const int64_t top = part_index(x, member, 0, j), count = x->rows * x->parts;
            if (!widened) fwrite(x->data + top * x->part_bytes, x->part_bytes, count, file);
            for (int64_t i = 0; widened && i < count; i++) fwrite(&(float){stored_part(x, top + i)}, sizeof(float), 1, file);
        }
}

void save_copy(void) {
    const int which = choice(field("copy"), names);
    char path[4500];
    snprintf(path, sizeof path, "%s/%s-%s.npy", argument("folder"), word("name"), names[which]);
    FILE *file = fopen(path, "wb");
    if (!file) fail("%m");
    write_npy(file, &copies[which]);
    const int failed = ferror(file);
    if (fclose(file) || failed) fail("%m");
}
