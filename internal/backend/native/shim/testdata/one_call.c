/* one_call ORDER TRANS_B M N K LDA LDB LDC BETA calls sgemm twice: the second call takes the fast path. */
#include <stdlib.h>

void cblas_sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float, float *, int);

int main(int argc, char **argv) {
    static float x[3][1 << 16];
    int v[9];
    for (int i = 0; i < 9; i++) v[i] = atoi(argv[i + 1]);
    const int trans_a = v[0] == 101 ? 112 : 111;
    for (int i = 0; i < 2; i++) cblas_sgemm(v[0], trans_a, v[1], v[2], v[3], v[4], 1, x[0], v[5], x[1], v[6], v[8], x[2], v[7]);
    return 0;
}
