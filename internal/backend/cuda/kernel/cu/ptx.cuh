// The instructions that need inline PTX. NVRTC has no headers, and only files that end in ptx.cuh name an instruction.
#ifndef GT_PTX_CUH
#define GT_PTX_CUH

#define INLINE __device__ __forceinline__

INLINE char *shared_memory() {
    extern __shared__ __align__(1024) char memory[];
    return memory;
}

INLINE unsigned shared_address(const void *p) { return (unsigned)__cvta_generic_to_shared(p); }

// Copies the first valid of BYTES bytes in the background, and zeros for the rest.
template <int BYTES> INLINE void copy_async(void *to, const void *from, int valid) {
#if __CUDA_ARCH__ < 800
    for (int i = 0; i < BYTES / 2; i++) ((short *)to)[i] = 2 * i < valid ? ((const short *)from)[i] : 0;
#else
    if constexpr (BYTES == 16)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(valid));
    else
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(shared_address(to)), "l"(from), "n"(BYTES), "r"(valid));
#endif
}

INLINE void copies_commit() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int PENDING> INLINE void copies_wait() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

INLINE void prefetch_line(const void *p) { asm volatile("prefetch.global.L2 [%0];" ::"l"(p)); }

// Two 8x8 matrices of 16-bit elements, whose rows lanes 0 to 15 name.
template <bool TRANSPOSE> INLINE void load_matrices(unsigned &low, unsigned &high, const void *row) {
    if constexpr (TRANSPOSE)
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];" : "=r"(low), "=r"(high) : "r"(shared_address(row)) : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(low), "=r"(high) : "r"(shared_address(row)) : "memory");
}

#define MMA_OPERANDS(acc, in)                                  \
    " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+" acc(c[0]), "+" acc(c[1]), "+" acc(c[2]), "+" acc(c[3])   \
        : in(a0), in(a1), in(a2), in(a3), in(b0), in(b1)

template <bool BF16> INLINE void mma(float (&c)[4], unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
    if constexpr (BF16)
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32" MMA_OPERANDS("f", "r"));
    else
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" MMA_OPERANDS("f", "r"));
}

template <bool> INLINE void mma(double (&c)[4], double a0, double a1, double a2, double a3, double b0, double b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64" MMA_OPERANDS("d", "d"));
}

INLINE float approximate_tanh(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

INLINE float half_to_float(unsigned short bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

INLINE unsigned short float_to_half(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}

INLINE unsigned short float_to_bfloat16(float x) {
#if __CUDA_ARCH__ >= 800
    unsigned short bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
#else
    unsigned u = __float_as_uint(x);
    return x != x ? 0x7fff : (u + 0x7fff + (u >> 16 & 1)) >> 16;
#endif
}

// Clusters and overlapping launches came with compute capability 9.0. Before it, every block is its own cluster.
#if __CUDA_ARCH__ >= 900
#define SPECIAL(function, name)                          \
    INLINE unsigned function() {                         \
        unsigned value;                                  \
        asm("mov.u32 %0, %%" name ";" : "=r"(value));    \
        return value;                                    \
    }
SPECIAL(cluster_index, "clusterid.x")
SPECIAL(cluster_rank, "cluster_ctarank")
SPECIAL(cluster_size, "cluster_nctarank")

// Only an arrival that publishes makes this block's writes visible to the others.
template <bool PUBLISH> INLINE void cluster_arrive() {
    if constexpr (PUBLISH) asm volatile("barrier.cluster.arrive.release;" ::: "memory");
    else asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

INLINE void cluster_wait() { asm volatile("barrier.cluster.wait.acquire;" ::: "memory"); }

template <class T> INLINE const T *in_block(const T *p, unsigned rank) {
    asm("mapa.u64 %0, %0, %1;" : "+l"(p) : "r"(rank));
    return p;
}

INLINE void wait_for_earlier_kernel() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
INLINE void let_next_kernel_start() { asm volatile("griddepcontrol.launch_dependents;"); }
INLINE void prefetch_run(const void *p, unsigned bytes) { asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(p), "r"(bytes)); }
#else
INLINE unsigned cluster_index() { return blockIdx.x; }
INLINE unsigned cluster_rank() { return 0; }
INLINE unsigned cluster_size() { return 1; }
template <bool> INLINE void cluster_arrive() {}
INLINE void cluster_wait() {}
template <class T> INLINE const T *in_block(const T *p, unsigned) { return p; }
INLINE void wait_for_earlier_kernel() {}
INLINE void let_next_kernel_start() {}
INLINE void prefetch_run(const void *, unsigned) {}
#endif

#endif
