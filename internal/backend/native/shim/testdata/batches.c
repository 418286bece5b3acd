/*
 * Makes batch calls and bf16 calls through the preloaded library, and prints how many results are wrong.
 *
 *     batches names|groups|overlap|bf16
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { M = 37, N = 11, K = 70, MEMBERS = 9, ROW_MAJOR = 101, COL_MAJOR = 102, NO_TRANS = 111 };
typedef int64_t word;
typedef const void *in;

static double a[MEMBERS][M * K], b[MEMBERS][K * N], c[MEMBERS][M * N];
static in each_a[MEMBERS], each_b[MEMBERS], each_c[MEMBERS];
static int wrong;

static void *routine(const char *format, const char *name) {
    char text[64];
    snprintf(text, sizeof text, format, name);
    return dlsym(RTLD_DEFAULT, text);
}

static double product(int member, int i, int j) {
    double sum = 0;
    for (int p = 0; p < K; p++) sum += a[member][i + p * M] * b[member][p + j * K];
    return sum;
}

/* Members from first to end have so many rows, and this alpha. Checking clears C. */
static void check(int first, int end, int rows, double alpha) {
    for (int member = first; member < end; member++)
        for (int i = 0; i < M * N; i++) {
            wrong += c[member][i] != (i % M < rows ? alpha * product(member, i % M, i / M) : 0);
            c[member][i] = 0;
        }
}

/* The low half of a word comes first, so one array of a single word serves both widths. */
static void one_group(const char *format) {
    const word m = M, n = N, k = K, size = MEMBERS, no = NO_TRANS, one = 1, stride_a = M * K, stride_b = K * N, stride_c = M * N;
    const double alpha = 2, zero = 0;
    void *f = routine(format, "dgemm_batch"), *strided = routine(format, "dgemm_batch_strided");
    const int is_cblas = strstr(format, "cblas") != NULL;
    if (is_cblas) ((void (*)(int, in, in, in, in, in, in, in, in, in, in, in, in, in, word, in))f)(ROW_MAJOR, &no, &no, &n, &m, &k, &alpha, each_b, &k, each_a, &m, &zero, each_c, &m, 1, &size);
    else ((void (*)(in, in, in, in, in, in, in, in, in, in, in, in, in, in, in))f)("n", "N", &m, &n, &k, &alpha, each_a, &m, each_b, &k, &zero, each_c, &m, &one, &size);
    check(0, MEMBERS, M, alpha);
    if (is_cblas) ((void (*)(int, int, int, word, word, word, double, in, word, word, in, word, word, double, in, word, word, word))strided)(ROW_MAJOR, no, no, n, m, k, alpha, b, k, stride_b, a, m, stride_a, 0, c, m, stride_c, size);
    else ((void (*)(in, in, in, in, in, in, in, in, in, in, in, in, in, in, in, in, in))strided)("n", "n", &m, &n, &k, &alpha, a, &m, &stride_a, b, &k, &stride_b, &zero, c, &m, &stride_c, &size);
    check(0, MEMBERS, M, alpha);
}

/* Groups of 5 and 4 members, the second with fewer rows. */
#define TWO_GROUPS(int_t, name, rows)                                                                                   \
    do {                                                                                                                \
        const int_t m[] = {M, rows}, n[] = {N, N}, k[] = {K, K}, ld[] = {M, M}, groups = 2, sizes[] = {5, 4};           \
        const double alpha[] = {2, -3}, zero[] = {0, 0};                                                                \
        ((void (*)(in, in, in, in, in, in, in, in, in, in, in, in, in, in, in))routine("%s", name))(                    \
            "nn", "nn", m, n, k, alpha, each_a, ld, each_b, k, zero, each_c, ld, &groups, sizes);                       \
        check(0, 5, M, 2);                                                                                              \
        check(5, 9, rows, -3);                                                                                          \
    } while (0)

/* Every member has the same C, so the last one's result stays. */
static void overlap(void) {
    const int m = M, n = N, k = K, size = MEMBERS, stride_a = M * K, stride_b = K * N, none = 0;
    const double one = 1, zero = 0;
    ((void (*)(in, in, in, in, in, in, in, in, in, in, in, in, in, in, in, in, in))routine("%s_", "dgemm_batch_strided"))(
        "n", "n", &m, &n, &k, &one, a, &m, &stride_a, b, &k, &stride_b, &zero, c[MEMBERS - 1], &m, &none, &size);
    check(MEMBERS - 1, MEMBERS, M, 1);
}

static uint16_t narrow(float x) { return (union { float value; uint32_t bits; }){x}.bits >> 16; }

static void bf16(const char *format, const char *name) {
    static uint16_t x[M * K], y[K * N], narrow_result[M * N];
    static float result[M * N];
    for (int i = 0; i < M * K; i++) x[i] = narrow(a[0][i]);
    for (int i = 0; i < K * N; i++) y[i] = narrow(b[0][i]);
    const word m = M, n = N, k = K;
    const float alpha = 2, zero = 0;
    const uint16_t narrow_alpha = narrow(alpha);
    const int is_narrow = !strcmp(name, "bgemm"), is_cblas = strstr(format, "cblas") != NULL;
    void *f = routine(format, name), *out = is_narrow ? (void *)narrow_result : result;
    if (!is_cblas) ((void (*)(in, in, in, in, in, in, in, in, in, in, in, in, in))f)("n", "n", &m, &n, &k, is_narrow ? (in)&narrow_alpha : &alpha, x, &m, y, &k, &zero, out, &m);
    else if (is_narrow) ((void (*)(int, int, int, word, word, word, uint16_t, in, word, in, word, uint16_t, in, word))f)(COL_MAJOR, NO_TRANS, NO_TRANS, m, n, k, narrow_alpha, x, m, y, k, 0, out, m);
    else ((void (*)(int, int, int, word, word, word, float, in, word, in, word, float, in, word))f)(COL_MAJOR, NO_TRANS, NO_TRANS, m, n, k, alpha, x, m, y, k, 0, out, m);
    for (int i = 0; i < M * N; i++) {
        const float want = alpha * product(0, i % M, i / M);
        wrong += is_narrow ? narrow_result[i] != narrow(want) : result[i] != want;
        result[i] = narrow_result[i] = 1;
    }
}

int main(int argc, char **argv) {
    static const char *const formats[] = {
        "cblas_%s", "cblas_%s_64", "%s_", "%s_64", "%s_64_", "cblas_%s64_", "scipy_cblas_%s", "scipy_cblas_%s64_", "scipy_%s_", "scipy_%s_64_",
    };
    (void)argc;
    /* Sums stay small whole numbers, which bf16 holds exactly. */
    for (int member = 0; member < MEMBERS; member++) {
        for (int i = 0; i < M * K; i++) a[member][i] = (i + member) % 3 - 1;
        for (int i = 0; i < K * N; i++) b[member][i] = (i * i + 2 * member) % 5 - 2;
        each_a[member] = a[member], each_b[member] = b[member], each_c[member] = c[member];
    }
    for (int i = 0; !strcmp(argv[1], "names") && i < 10; i++) one_group(formats[i]);
    if (!strcmp(argv[1], "groups")) {
        TWO_GROUPS(int32_t, "dgemm_batch_", 20);
        TWO_GROUPS(int64_t, "dgemm_batch_64", 20);
        TWO_GROUPS(int32_t, "dgemm_batch_", 3);
    }
    if (!strcmp(argv[1], "overlap")) overlap();
    for (int i = 0; !strcmp(argv[1], "bf16") && i < 10; i++) {
        bf16(formats[i], "sbgemm");
        bf16(formats[i], "bgemm");
        if (i < 5) bf16(formats[i], "gemm_bf16bf16f32");
    }
    printf("wrong: %d\n", wrong);
    return 0;
}
