/* Reads jobs, and prints the regions that hold each, best first. The last line is the nanoseconds of one lookup. */
#include <stdio.h>
#include <time.h>

#include "table.h"

enum { MOST_JOBS = 10000, LOOKUPS = 1000000 };

static struct gt_job jobs[MOST_JOBS];

static int read_job(struct gt_job *j) {
    long long value;
#define READ(type, name) if (scanf("%lld", &value) == 1) j->name = value;
    GT_JOB_FIELDS(READ)
    return scanf("%lf", j->beta) == 1;
}

int main(void) {
    int count = 0;
    for (; count < MOST_JOBS && read_job(&jobs[count]); count++) {
        for (const struct gt_cuda_cell *cell = NULL; (cell = gt_find_cuda_region(&jobs[count], cell));) printf("%td ", cell->region - gt_cuda_table.regions);
        printf("\n");
    }
    const clock_t start = clock();
    for (int round = 0; round < LOOKUPS / count; round++)
        for (int i = 0; i < count; i++) gt_find_cuda_region(&jobs[i], NULL);
    printf("%.1f", (clock() - start) * 1e9 / CLOCKS_PER_SEC / (LOOKUPS / count * count));
}
