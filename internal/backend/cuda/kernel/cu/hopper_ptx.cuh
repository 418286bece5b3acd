// Hopper's instructions around wgmma: barriers in shared memory, the tensor copy engine (TMA), and register shares.
#ifndef GT_HOPPER_PTX_CUH
#define GT_HOPPER_PTX_CUH
#include "arguments.h"
#include "ptx.cuh"

// Its phase ends once so many threads have arrived, and the bytes that they announced have landed.
struct Barrier {
    unsigned long long state;

    INLINE void init(int arrivals) { asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory"); }
    INLINE void arrive() { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory"); }

    INLINE void arrive_expecting(int bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes) : "memory");
    }

    INLINE void arrive_in_block(unsigned rank) {
        asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [there]; }"
                     ::"r"(shared_address(this)), "r"(rank) : "memory");
    }

    // Waits for the end of an even or an odd phase.
    INLINE void wait(int parity) {
        asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                     ::"r"(shared_address(this)), "r"(parity) : "memory");
    }
};

// Writes four numbers to a place in another block's shared memory, and counts them at its barrier.
INLINE void send_to_block(unsigned rank, void *place, const float *x, Barrier *landed) {
    asm volatile("{ .reg .b32 to, barrier; mapa.shared::cluster.u32 to, %0, %2; mapa.shared::cluster.u32 barrier, %1, %2;"
                 "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], {%3, %4, %5, %6}, [barrier]; }"
                 ::"r"(shared_address(place)), "r"(shared_address(landed)), "r"(rank), "f"(x[0]), "f"(x[1]), "f"(x[2]), "f"(x[3]) : "memory");
}

INLINE void publish_barriers() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }

// Makes this thread's writes to shared memory visible to TMA and wgmma.
INLINE void publish_shared() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// A barrier for some of a block's warps. Number 0 is that of __syncthreads.
INLINE void sync_threads(int number, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(threads) : "memory"); }

// True in one lane of a warp whose lanes are all here.
INLINE bool elect_lane() {
    int elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.b32 %0, 1, 0, p; }" : "=r"(elected));
    return elected;
}

// The shuffle tells the compiler that all lanes agree, so that what follows from it can use the uniform registers.
INLINE int warp_index() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

struct Corner {
    int along, line, member;
};

#define MAP_OPERANDS "l"(map), "r"(at.along), "r"(at.line), "r"(at.member)

INLINE void prefetch_map(const gt_tensor_map *map) { asm volatile("prefetch.tensormap [%0];" ::"l"(map)); }

INLINE void prefetch_box(const gt_tensor_map *map, Corner at) { asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::MAP_OPERANDS); }

// What lies outside the matrix becomes zero. With MULTICAST, the box and its signal go to each block of a set of ranks.
template <bool MULTICAST> INLINE void load_box(void *to, const gt_tensor_map *map, Corner at, Barrier *landed, unsigned short ranks) {
    if constexpr (MULTICAST)
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%4], [%0, {%1, %2, %3}], [%5], %6;"
                     ::MAP_OPERANDS, "r"(shared_address(to)), "r"(shared_address(landed)), "h"(ranks) : "memory");
    else
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%4], [%0, {%1, %2, %3}], [%5];"
                     ::MAP_OPERANDS, "r"(shared_address(to)), "r"(shared_address(landed)) : "memory");
}

// What lies outside the matrix is dropped.
INLINE void store_box(const void *from, const gt_tensor_map *map, Corner at) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::MAP_OPERANDS, "r"(shared_address(from)) : "memory");
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until this thread's boxes have left shared memory.
INLINE void stores_wait() { asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory"); }

// Four 8x8 matrices of 16-bit elements, whose rows the lanes name.
template <bool TRANSPOSE> INLINE void store_matrices(void *row, const unsigned (&x)[4]) {
    if constexpr (TRANSPOSE)
        asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)), "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]) : "memory");
    else
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)), "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]) : "memory");
}

// A store to global memory under a predicate. The compiler would make a branch of each.
#define STORE_IF(type, value, ...) \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global." type " [%1], " value "; }" ::"r"((int)condition), "l"(to), __VA_ARGS__)

template <int BYTES> INLINE void store_bytes_if(bool condition, void *to, const unsigned *x) {
    if constexpr (BYTES == 2) STORE_IF("b16", "%2", "h"((unsigned short)x[0]));
    if constexpr (BYTES == 4) STORE_IF("b32", "%2", "r"(x[0]));
    if constexpr (BYTES == 8) STORE_IF("v2.b32", "{%2, %3}", "r"(x[0]), "r"(x[1]));
    if constexpr (BYTES == 16) STORE_IF("v4.b32", "{%2, %3, %4, %5}", "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]));
}

template <bool BF16> INLINE unsigned round_pair(float first, float second) {
    unsigned bits;
    if constexpr (BF16) asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(first), "f"(second));
    else asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(first), "f"(second));
    return bits;
}

// x with a magnitude of at most limit, which is positive. A NaN becomes the limit.
INLINE float clamp_magnitude(float x, float limit) {
    asm("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(x) : "f"(limit));
    return x;
}

template <int COUNT> INLINE void shrink_registers() { asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT)); }
template <int COUNT> INLINE void grow_registers() { asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT)); }

#endif
