// Stands in for cuBLAS and cuBLASLt with plain loops. Its default takes 10 microseconds. Of its one algorithm, tile 15
// takes 8, tile 18 takes 6, tile 20 is faster still but wrong, and a split of k needs a workspace. Tile 18 refuses 29 columns,
// and in a batch of pointers it faults on an A that is not aligned on 16 bytes, though the algorithm asks for no alignment.
#include <complex>
#include <cstdint>
#include <cstring>
#include <ctime>

#include "machine.h"

namespace {
using Value = std::complex<double>;
enum { INVALID_VALUE = 7, NOT_SUPPORTED = 15, ALGORITHM = 21, SPLIT_WORKSPACE = 4096 };
enum { RELU = 2, BIAS = 4, GELU = 32 };

struct Layout { int64_t type, order, rows, cols, ld, batch, stride, plane, mode; };
struct Description { int64_t compute, scale, pointer_mode, trans_a, trans_b, trans_c, fill, epilogue, bias, rest[32]; };
struct Algorithm { int id, tile, split, reduction, swizzle, custom, stages, inner, cluster, unused[7]; };
struct Choice { Algorithm algorithm; size_t workspace; int status; float waves; int reserved[4]; };
struct Handle { void *stream; int math, sm_count; };
struct Call { Description d; Layout a, b, c, out; const void *pa, *pb, *pc; void *pd; Value alpha, beta; bool needs_alignment; };

Value get(const void *p, int type, int64_t at) {
    switch (type) {
    case 0: return ((float *)p)[at];
    case 1: return ((double *)p)[at];
    case 2: return (double)((_Float16 *)p)[at];
    case 3: return ((int8_t *)p)[at];
    case 4: return ((std::complex<float> *)p)[at];
    case 5: return ((Value *)p)[at];
    case 10: return ((int *)p)[at];
    // e4m3 is an f16 with a shorter exponent, and e5m2 the upper half of one.
    case 28: return 256.0 * (double)__builtin_bit_cast(_Float16, (uint16_t)(((int8_t *)p)[at] << 7 & 0xbfff));
    case 29: return (double)__builtin_bit_cast(_Float16, (uint16_t)(((uint8_t *)p)[at] << 8));
    }
    return __builtin_bit_cast(float, (uint32_t)((uint16_t *)p)[at] << 16);
}

void put(void *p, int type, int64_t at, Value x) {
    switch (uint32_t bits = __builtin_bit_cast(uint32_t, (float)x.real()); type) {
    case 0: ((float *)p)[at] = x.real(); break;
    case 1: ((double *)p)[at] = x.real(); break;
    case 2: ((_Float16 *)p)[at] = x.real(); break;
    case 4: ((std::complex<float> *)p)[at] = x; break;
    case 5: ((Value *)p)[at] = x; break;
    case 10: ((int *)p)[at] = x.real(); break;
    default: ((uint16_t *)p)[at] = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
}

void *base(const void *p, const Layout &x, int64_t member) { return x.mode ? ((void **)p)[member] : (void *)p; }

int64_t place(const Layout &x, int64_t member, int64_t i, int64_t j) { return member * x.stride + (x.order ? i * x.ld + j : j * x.ld + i); }

Value element(const void *p, const Layout &x, int trans, int64_t member, int64_t i, int64_t j) {
    Value v = get(base(p, x, member), x.type, trans ? place(x, member, j, i) : place(x, member, i, j));
    return trans == 2 ? std::conj(v) : v;
}

// A's or B's scale factor, from the attributes with its address and its mode.
double scale_factor(const Description &d, int address, int mode, int64_t i) {
    const int64_t *words = (const int64_t *)&d;
    return words[address] ? ((float *)words[address])[words[mode] == 3 ? i : 0] : 1;
}

void multiply(void *argument) {
    const Call &g = *(Call *)argument;
    // Emulated f32 is held to SGEMM's error. With STANDIN_EXACT, no kernel can match it.
    const bool sums_in_f32 = g.a.type == 0 && !getenv("STANDIN_EXACT");
    if (g.needs_alignment && (uintptr_t)base(g.pa, g.a, 0) % 16) standin_fault("a misaligned address");
    for (int64_t member = 0; member < g.out.batch; member++)
        for (int64_t j = 0; j < g.out.cols; j++)
            for (int64_t i = 0; i < g.out.rows; i++) {
                Value sum;
                for (int64_t k = 0; k < (g.d.trans_a ? g.a.rows : g.a.cols) && g.alpha != 0.0; k++) {
                    sum += g.alpha * element(g.pa, g.a, g.d.trans_a, member, i, k) * element(g.pb, g.b, g.d.trans_b, member, k, j);
                    if (sums_in_f32) sum = (float)sum.real();
                }
                sum *= scale_factor(g.d, 17, 31, i) * scale_factor(g.d, 18, 32, j);
                if (g.beta != 0.0) sum += g.beta * element(g.pc, g.c, 0, member, i, j);
                if (g.d.epilogue & BIAS) sum += get((void *)g.d.bias, g.out.type, i);
                if (g.d.epilogue & RELU) sum = std::max(sum.real(), 0.0);
                if (g.d.epilogue & GELU) sum *= (1 + tanh(sqrt(2 / M_PI) * (sum.real() + 0.044715 * pow(sum.real(), 3)))) / 2;
                put(base(g.pd, g.out, member), g.out.type, place(g.out, member, i, j), sum);
            }
}

// Keeps the host as a real call does, so that a candidate's own launch is the cheaper.
void spin(double microseconds) {
    timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1e6 + (now.tv_nsec - start.tv_nsec) / 1e3 < microseconds);
}

int set_word(void *words, int attribute, const void *value, size_t size) {
    return ((int64_t *)words)[attribute] = size == 8 ? *(int64_t *)value : size == 4 ? *(int *)value : *(int8_t *)value, 0;
}

// The bytes of each attribute of a description, in any version from 12.0 to 13.3. cuBLASLt refuses every other size.
bool has_size(int attribute, size_t size) {
    static const char sizes[] = "44444444808888844888884881444884444484888";
    return attribute < sizeof sizes - 1 && sizes[attribute] - '0' == size;
}
} // namespace

extern "C" {
size_t cublasLtGetVersion() { return getenv("STANDIN_CUBLAS") ? atoi(getenv("STANDIN_CUBLAS")) : 130100; }
int cublasCreate_v2(Handle **handle) { return *handle = new Handle(), 0; }
int cublasDestroy_v2(Handle *handle) { return delete handle, 0; }
int cublasSetStream_v2(Handle *handle, void *stream) { return handle->stream = stream, 0; }
int cublasGetStream_v2(Handle *handle, void **stream) { return *stream = handle->stream, 0; }
int cublasSetWorkspace_v2(Handle *, void *, size_t) { return 0; }
int cublasSetMathMode(Handle *handle, int mode) { return handle->math = mode, 0; }
int cublasGetMathMode(Handle *handle, int *mode) { return *mode = handle->math, 0; }
int cublasSetSmCountTarget(Handle *handle, int count) { return handle->sm_count = count, 0; }
int cublasGetSmCountTarget(Handle *handle, int *count) { return *count = handle->sm_count, 0; }
int cublasGetPointerMode_v2(Handle *, int *mode) { return *mode = 0; }

static int classic(Handle *handle, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int a_type, int lda, long long sa,
                   const void *b, int b_type, int ldb, long long sb, const void *beta, void *c, int c_type, int ldc, long long sc, int batch,
                   int compute, int mode) {
    int scale = compute == 64 ? 2 : c_type == 2 || c_type == 14 ? 0 : c_type;
    if (a_type == 3 && (lda | ldb) % 4) return NOT_SUPPORTED;
    Layout out = {c_type, 0, m, n, ldc, batch, sc};
    Call g = {{compute, scale, 0, ta, tb}, {a_type, 0, ta ? k : m, ta ? m : k, lda, batch, sa}, {b_type, 0, 0, 0, ldb, batch, sb}, out, out,
              a, b, c, c, get(alpha, scale, 0), get(beta, scale, 0)};
    g.a.mode = g.b.mode = g.c.mode = g.out.mode = mode;
    spin(60);
    return standin_queue(handle->stream, multiply, &g, sizeof g, 10);
}

int cublasGemmStridedBatchedEx(Handle *handle, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int a_type, int lda, long long sa,
                               const void *b, int b_type, int ldb, long long sb, const void *beta, void *c, int c_type, int ldc, long long sc, int batch,
                               int compute, int) {
    return classic(handle, ta, tb, m, n, k, alpha, a, a_type, lda, sa, b, b_type, ldb, sb, beta, c, c_type, ldc, sc, batch, compute, 0);
}

int cublasGemmBatchedEx(Handle *handle, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int a_type, int lda, const void *b,
                        int b_type, int ldb, const void *beta, void *c, int c_type, int ldc, int batch, int compute, int) {
    return classic(handle, ta, tb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c, c_type, ldc, 0, batch, compute, 1);
}

int cublasSgemmBatched(Handle *handle, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int lda, const void *b, int ldb,
                       const void *beta, void *c, int ldc, int batch) {
    return cublasGemmBatchedEx(handle, ta, tb, m, n, k, alpha, a, 0, lda, b, 0, ldb, beta, c, 0, ldc, batch, 68, -1);
}

int cublasGemmEx(Handle *handle, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int a_type, int lda, const void *b, int b_type,
                 int ldb, const void *beta, void *c, int c_type, int ldc, int compute, int algorithm) {
    return cublasGemmStridedBatchedEx(handle, ta, tb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, compute, algorithm);
}

int cublasSgemm_v2(Handle *handle, int ta, int tb, int m, int n, int k, const void *alpha, const void *a, int lda, const void *b, int ldb,
                   const void *beta, void *c, int ldc) {
    return cublasGemmEx(handle, ta, tb, m, n, k, alpha, a, 0, lda, b, 0, ldb, beta, c, 0, ldc, 68, -1);
}

int cublasLtMatmulDescInit_internal(Description *d, size_t, int compute, int scale) {
    *d = {compute, scale, 0, 0, 0, 0, 2, 1};
    return ((int64_t *)d)[26] = -1, 0;
}

int cublasLtMatrixLayoutInit_internal(Layout *l, size_t, int type, int64_t rows, int64_t cols, int64_t ld) { return *l = {type, 0, rows, cols, ld, 1}, 0; }
int cublasLtMatmulDescSetAttribute(void *d, int attribute, const void *value, size_t size) {
    return has_size(attribute, size) ? set_word(d, attribute, value, size) : INVALID_VALUE;
}

int cublasLtMatrixLayoutSetAttribute(void *l, int attribute, const void *value, size_t size) { return set_word(l, attribute, value, size); }
int cublasLtMatmulDescGetAttribute(int64_t *d, int attribute, void *value, size_t size) {
    return has_size(attribute, size) ? memcpy(value, d + attribute, size), 0 : INVALID_VALUE;
}

int cublasLtMatrixLayoutGetAttribute(int64_t *l, int attribute, void *value, size_t size) { return memcpy(value, l + attribute, size), 0; }
int cublasLtMatmulPreferenceInit_internal() { return 0; }
int cublasLtMatmulPreferenceSetAttribute() { return 0; }

int cublasLtMatmulAlgoGetIds(void *, int, int, int, int, int, int, int, int *ids, int *count) { return *ids = ALGORITHM, *count = 1, 0; }
int cublasLtMatmulAlgoInit(void *, int, int, int, int, int, int, int id, Algorithm *a) { return *a = {id, 0, 1}, id == ALGORITHM ? 0 : NOT_SUPPORTED; }
int cublasLtMatmulAlgoConfigSetAttribute(int *a, int attribute, const void *value, size_t size) { return memcpy(a + attribute, value, size), 0; }
int cublasLtMatmulAlgoConfigGetAttribute(int *a, int attribute, void *value, size_t size) { return memcpy(value, a + attribute, size), 0; }

int cublasLtMatmulAlgoCapGetAttribute(Algorithm *, int attribute, void *value, size_t size, size_t *written) {
    static const int tiles[] = {11, 15, 18, 20};
    // Its four alignments are 1, and it takes batches of pointers.
    if ((attribute >= 16 && attribute <= 19) || attribute == 21) return *(int *)value = 1, *written = sizeof(int), 0;
    if (attribute != 6) return *written = 0, 0;
    return memcpy(value, tiles, size), *written = sizeof tiles, 0;
}

int cublasLtMatmulAlgoCheck(void *, Description *, Layout *, Layout *, Layout *, Layout *out, const Algorithm *a, Choice *choice) {
    *choice = {*a, a->split > 1 ? (size_t)SPLIT_WORKSPACE : 0};
    if (a->tile == 18 && out->cols == 29) return NOT_SUPPORTED;
    bool listed = a->tile == 11 || a->tile == 15 || a->tile == 18 || a->tile == 20;
    return listed && !(a->stages | a->custom | a->cluster | a->inner | a->swizzle) && a->split >= 1 && a->split <= 2 ? 0 : NOT_SUPPORTED;
}

int cublasLtMatmulAlgoGetHeuristic(void *, Description *, Layout *, Layout *, Layout *, Layout *, void *, int room, Choice *choices, int *count) {
    for (*count = 0; *count < room && *count < 2; ++*count) choices[*count] = {{ALGORITHM, 11 + 4 * *count, 1}};
    return 0;
}

int cublasLtMatmul(void *, Description *d, const void *alpha, const void *a, Layout *la, const void *b, Layout *lb, const void *beta, const void *c,
                   Layout *lc, void *out, Layout *ld, const Algorithm *algorithm, void *workspace, size_t bytes, void *stream) {
    int tile = algorithm ? algorithm->tile : 11;
    if (algorithm && algorithm->split > 1 && (!workspace || bytes < SPLIT_WORKSPACE)) return NOT_SUPPORTED;
    Call g = {*d, *la, *lb, *lc, *ld, a, b, c, out, get(alpha, d->scale, 0) * (tile == 20 ? 2.0 : 1.0), get(beta, d->scale, 0)};
    g.needs_alignment = tile == 18 && la->mode;
    spin(tile == 11 ? 60 : 0);
    return standin_queue(stream, multiply, &g, sizeof g, tile == 11 ? 10 : tile == 15 ? 8 : tile == 18 ? 6 : 5);
}
}

#include "routines.h"
