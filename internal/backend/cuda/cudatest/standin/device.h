// Stands in for CUDA's built-in words and for ptx.cuh, so that the kernels' own source runs on a CPU.
#define GT_PTX_CUH
#include "machine.h"

#define __global__
#define __launch_bounds__(...)
#define __grid_constant__
#define INLINE inline
#define me (*standin_thread)
#define threadIdx me.index
#define blockIdx me.block
#define blockDim me.size
#define gridDim me.grid
#define sin __builtin_sin
#define cos __builtin_cos
#define exp __builtin_exp
#define tanh __builtin_tanh
#define tanhf __builtin_tanhf
#define log __builtin_log
#define sqrt __builtin_sqrt
#define fabsf __builtin_fabsf
#define approximate_tanh __builtin_tanhf
#define fabs __builtin_fabs
#define fma __builtin_fma

inline int min(int a, int b) { return a < b ? a : b; }
inline int max(int a, int b) { return a > b ? a : b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned long long atomicAdd(unsigned long long *p, unsigned long long x) { return (*p += x) - x; }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline void atomicMax(unsigned long long *p, unsigned long long x) { *p = *p > x ? *p : x; }
inline void __syncthreads() { standin_sync(BLOCK); }

inline char *shared_memory() { return me.shared; }

inline void in_shared(const void *p, int bytes) {
    unsigned long at = (const char *)p - me.shared;
    if (at % bytes || at > me.shared_bytes || at + bytes > me.shared_bytes) standin_fault("a misaligned or stray address in shared memory");
}

template <int BYTES> void copy_async(void *to, const void *from, int valid) {
    in_shared(to, BYTES);
    if (!me.waited || (valid && (unsigned long)from % BYTES)) standin_fault("a copy that is misaligned or comes too early");
    __builtin_memset(to, 0xff, BYTES);
    me.copies[me.copy_count++] = {(char *)to, (const char *)from, BYTES, valid, me.groups};
}

inline void copies_commit() { me.groups++; }

template <int PENDING> void copies_wait() {
    int kept = 0;
    for (Copy *c = me.copies; c < me.copies + me.copy_count; c++)
        if (c->group >= me.groups - PENDING) me.copies[kept++] = *c;
        else __builtin_memset(c->to, 0, c->bytes), __builtin_memcpy(c->to, c->from, c->valid);
    me.copy_count = kept;
}

inline void prefetch_line(const void *) {}
inline void prefetch_run(const void *p, unsigned bytes) {
    if (((unsigned long)p | bytes) % 16) standin_fault("a misaligned prefetch");
}

inline float half_to_float(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
inline unsigned short float_to_half(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
inline unsigned short float_to_bfloat16(float x) {
    unsigned u = __builtin_bit_cast(unsigned, x);
    return x != x ? 0x7fff : (u + 0x7fff + (u >> 16 & 1)) >> 16;
}

template <bool TRANSPOSE> void load_matrices(unsigned &low, unsigned &high, const void *row) {
    int lane = threadIdx.x % 32;
    in_shared(row, 16);
    __builtin_memcpy(me.trade[lane], row, 16);
    standin_sync(WARP);
    unsigned short got[2][2];
    for (int matrix = 0; matrix < 2; matrix++)
        for (int e = 0; e < 2; e++) {
            int i = lane / 4, j = lane % 4 * 2 + e;
            got[matrix][e] = ((unsigned short *)me.trade[8 * matrix + (TRANSPOSE ? j : i)])[TRANSPOSE ? i : j];
        }
    low = got[0][0] | got[0][1] << 16, high = got[1][0] | got[1][1] << 16;
    standin_sync(WARP);
}

// Lane 4g + t holds rows g and g + 8 of A and column g of B, at the k of t in each half of the step.
template <class Sum, class Product> void multiply_traded(Sum (&c)[4], const double (&mine)[6], Product product) {
    int lane = threadIdx.x % 32;
    __builtin_memcpy(me.trade[lane], mine, sizeof mine);
    standin_sync(WARP);
    for (int e = 0; e < 4; e++)
        for (int t = 0; t < 4; t++)
            for (int half = 0; half < 2; half++)
                c[e] += product(me.trade[lane / 4 * 4 + t][2 * half + e / 2], me.trade[(lane % 4 * 2 + e % 2) * 4 + t][4 + half]);
    standin_sync(WARP);
}

template <bool BRAIN> void mma(float (&c)[4], unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
    auto value = [](unsigned short bits) { return BRAIN ? __uint_as_float((unsigned)bits << 16) : half_to_float(bits); };
    multiply_traded(c, {1.0 * a0, 1.0 * a1, 1.0 * a2, 1.0 * a3, 1.0 * b0, 1.0 * b1},
                    [&](unsigned a, unsigned b) { return value(a) * value(b) + value(a >> 16) * value(b >> 16); });
}

template <bool> void mma(double (&c)[4], double a0, double a1, double a2, double a3, double b0, double b1) {
    multiply_traded(c, {a0, a1, a2, a3, b0, b1}, [](double a, double b) { return a * b; });
}

inline unsigned cluster_index() { return blockIdx.x / me.cluster; }
inline unsigned cluster_rank() { return me.rank; }
inline unsigned cluster_size() { return me.cluster; }
template <bool> void cluster_arrive() {}
inline void cluster_wait() { standin_sync(CLUSTER); }
// The driver puts the blocks' shared memories a mebibyte apart.
template <class T> const T *in_block(const T *p, unsigned rank) { return (const T *)((const char *)p + ((long)rank - me.rank) * (1 << 20)); }
inline void wait_for_earlier_kernel() { me.waited = true; }
inline void let_next_kernel_start() {}

// The driver finds a kernel's runner, and the size of its argument, under names of their own.
#define RUNNER(kernel)                                                                   \
    template <class G> G argument_of(void (*)(G));                                       \
    extern "C" const unsigned long kernel##_size = sizeof(decltype(argument_of(kernel))); \
    extern "C" void kernel##_run(void *g) {                                              \
        decltype(argument_of(kernel)) aligned;                                           \
        __builtin_memcpy(&aligned, g, sizeof aligned);                                   \
        kernel(aligned);                                                                 \
    }

#ifdef CONSUMERS
#include "hopper.h"
#endif
