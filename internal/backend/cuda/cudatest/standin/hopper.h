// Stands in for hopper_ptx.cuh and wgmma_ptx.cuh. Loads land at once, and products and stores happen only when they are
// waited for, so that a stage or a buffer that is reused too early shows.
#define GT_HOPPER_PTX_CUH
#define GT_WGMMA_PTX_CUH
#include "arguments.h"

inline unsigned __funnelshift_r(unsigned low, unsigned high, int bits) { return ((unsigned long)high << 32 | low) >> bits; }
inline void __syncwarp() { standin_sync(WARP); }
inline unsigned shared_address(const void *p) { return (const char *)p - me.shared; }
inline void sync_threads(int number, int threads) { standin_meet(me.meetings + number, threads); }
inline bool elect_lane() { return threadIdx.x % 32 == 0; }
inline int warp_index() { return threadIdx.x / 32; }
inline void publish_barriers() {}
inline void publish_shared() {}
template <int> void shrink_registers() {}
template <int> void grow_registers() {}
template <int N> void pin_registers(float (&)[N]) {}
inline float clamp_magnitude(float x, float limit) { return __builtin_copysignf(fabsf(x) < limit ? fabsf(x) : limit, x); }

#define memcpy __builtin_memcpy

template <int BYTES> void store_bytes_if(bool condition, void *to, const unsigned *x) {
    if (condition && (unsigned long)to % BYTES) standin_fault("a misaligned store");
    if (condition) memcpy(to, x, BYTES);
}

template <bool BRAIN> unsigned round_pair(float first, float second) {
    const auto round = BRAIN ? float_to_bfloat16 : float_to_half;
    return round(first) | round(second) << 16;
}

struct Barrier {
    // The count of arrivals in a phase, times two, plus the phase's parity.
    unsigned phase;
    int missing : 10, bytes : 22;

    void init(int arrivals) { in_shared(this, 8), phase = 2 * arrivals, missing = arrivals, bytes = 0; }

    void update(int arrivals, int more_bytes) {
        missing -= arrivals, bytes += more_bytes;
        if (missing < 0) standin_fault("too many arrivals at a barrier");
        if (!missing && !bytes) phase ^= 1, missing = phase / 2;
    }

    void arrive() { update(1, 0); }
    void arrive_expecting(int count) { update(1, count); }
    void arrive_in_block(unsigned rank) { ((Barrier *)in_block(this, rank))->arrive(); }

    void wait(int parity) {
        while (phase % 2 == parity) standin_wait_while(&phase, phase);
    }
};

inline void send_to_block(unsigned rank, void *place, const float *x, Barrier *landed) {
    in_shared(place, 16);
    memcpy((void *)in_block(place, rank), x, 16);
    ((Barrier *)in_block(landed, rank))->update(0, -16);
}

struct Corner { int along, line, member; };

inline unsigned swizzle(unsigned address) { return address ^ (address >> 7 & 7) << 4; }

// Calls move with the place of each of a box's elements in shared memory, and in the matrix or null.
template <class Move> void each_in_box(unsigned start, const gt_tensor_map *opaque, Corner at, Move move) {
    const TensorMap &m = *(const TensorMap *)opaque;
    if (!me.waited || start % (m.swizzled ? 1024 : 128) || at.along * m.element_bytes % 16 || start + m.box_lines * m.box_bytes > me.shared_bytes)
        standin_fault("a box that is misaligned or comes too early");
    for (int line = 0; line < m.box_lines; line++)
        for (int byte = 0; byte < m.box_bytes; byte += m.element_bytes) {
            const long along = at.along + byte / m.element_bytes, address = start + line * m.box_bytes + byte;
            const bool inside = along < m.sizes[0] && at.line + line < m.sizes[1] && at.member < m.sizes[2];
            char *element = m.start + at.member * m.strides[1] + (at.line + line) * m.strides[0] + along * m.element_bytes;
            move(me.shared + (m.swizzled ? swizzle(address) : address), inside ? element : nullptr, m.element_bytes);
        }
}

inline void prefetch_map(const gt_tensor_map *) {}
inline void prefetch_box(const gt_tensor_map *, Corner) {}

template <bool MULTICAST> void load_box(void *to, const gt_tensor_map *map, Corner at, Barrier *landed, unsigned short ranks) {
    const TensorMap &m = *(const TensorMap *)map;
    for (unsigned rank = 0; rank < me.cluster; rank++) {
        if (MULTICAST ? !(ranks >> rank & 1) : rank != me.rank) continue;
        each_in_box(shared_address(to), map, at, [&](char *shared, const char *element, int bytes) {
            for (int i = 0; i < bytes; i++) ((char *)in_block(shared, rank))[i] = element ? element[i] : 0;
        });
        ((Barrier *)in_block(landed, rank))->update(0, -m.box_lines * m.box_bytes);
    }
}

// What a thread has started. It lies where the other kernels keep their copies.
struct Pending {
    struct Store { unsigned from; const gt_tensor_map *map; Corner at; } stores[4];
    struct Product { float *sums; unsigned long long left, right; bool left_transposed, right_transposed, add; int group; float rows[2][8]; } products[64];
};

inline Pending &pending() { return *(Pending *)me.copies; }

// The driver clears me.copy_count for each launch. Its low byte counts the products, and the rest the stores.
inline unsigned char &pending_products() { return ((unsigned char *)&me.copy_count)[0]; }
inline unsigned char &pending_stores() { return ((unsigned char *)&me.copy_count)[1]; }

inline void store_box(const void *from, const gt_tensor_map *map, Corner at) { pending().stores[pending_stores()++] = {shared_address(from), map, at}; }

inline void stores_wait() {
    for (auto *s = pending().stores; pending_stores(); s++, pending_stores()--)
        each_in_box(s->from, s->map, s->at, [](const char *shared, char *element, int bytes) {
            for (int i = 0; element && i < bytes; i++) element[i] = shared[i];
        });
}

template <bool TRANSPOSE> void store_matrices(void *row, const unsigned (&x)[4]) {
    const int lane = threadIdx.x % 32;
    in_shared(row, 16);
    __builtin_memcpy(me.trade[lane], x, sizeof x);
    standin_sync(WARP);
    for (int e = 0; e < 8; e++) {
        const int i = TRANSPOSE ? e : lane % 8, j = TRANSPOSE ? lane % 8 : e;
        ((unsigned short *)row)[e] = ((unsigned short *)me.trade[4 * i + j / 2])[lane / 8 * 2 + j % 2];
    }
    standin_sync(WARP);
}

enum InputType { f16, bf16, tf32, e4m3, e5m2 };

inline float to_tf32(unsigned bits) { return __uint_as_float(bits & ~0x1fffu); }

inline float input_at(InputType type, const char *p) {
    const unsigned byte = *(const unsigned char *)p;
    if (type == e5m2) return half_to_float(byte << 8);
    if (type == e4m3) return (byte & 127) == 127 ? __builtin_nanf("") : 256 * half_to_float((byte & 128) << 8 | (byte & 127) << 7);
    if (type == tf32) return to_tf32(*(const unsigned *)p);
    return type == f16 ? half_to_float(*(const unsigned short *)p) : __uint_as_float(*(const unsigned short *)p << 16);
}

// One step of k, of a row or a column of the matrix that a descriptor with the 128-byte swizzle describes.
inline void read_step(float *to, InputType type, unsigned long long descriptor, bool transposed, int w) {
    const unsigned start = (descriptor & 0x3fff) * 16, leading = (descriptor >> 16 & 0x3fff) * 16, stride = (descriptor >> 32 & 0x3fff) * 16;
    const unsigned size = 32 / STEP_K;
    for (int k = 0; k < STEP_K; k++) {
        const unsigned offset = transposed ? w / 64 * leading + w % 64 * size + k / 8 * stride + k % 8 * 128 : w / 8 * stride + w % 8 * 128 + k * size;
        to[k] = input_at(type, me.shared + swizzle(start + offset));
    }
}

template <bool LEFT_TRANSPOSED, bool RIGHT_TRANSPOSED> void wgmma(float (&sums)[COLUMNS / 2], unsigned long long left, unsigned long long right, bool add) {
    pending().products[pending_products()++] = {sums, left, right, LEFT_TRANSPOSED, RIGHT_TRANSPOSED, add, me.groups};
}

// Lane 4g + t holds rows g and g + 8, at k = t and t + 4.
inline void wgmma(float (&sums)[COLUMNS / 2], const float (&left)[4], unsigned long long right, bool add) {
    const int lane = threadIdx.x % 32;
    Pending::Product &p = pending().products[pending_products()++] = {sums, 0, right, false, false, add, me.groups};
    __builtin_memcpy(me.trade[lane], left, sizeof left);
    standin_sync(WARP);
    for (int half = 0; half < 2; half++)
        for (int k = 0; k < 8; k++) p.rows[half][k] = to_tf32(((unsigned *)me.trade[lane / 4 * 4 + k % 4])[k / 4 * 2 + half]);
    standin_sync(WARP);
}

inline void compute(const Pending::Product &p) {
    const int lane = threadIdx.x % 32, row = threadIdx.x % 128 / 32 * 16 + lane / 4;
    float rows[2][STEP_K], column[STEP_K];
    for (int half = 0; half < 2; half++)
        if (p.left) read_step(rows[half], LEFT_TYPE, p.left, p.left_transposed, row + 8 * half);
        else __builtin_memcpy(rows[half], p.rows[half], sizeof p.rows[half]);
    for (int i = 0; i < COLUMNS / 4; i++) {
        read_step(column, RIGHT_TYPE, p.right, p.right_transposed, i / 2 * 8 + lane % 4 * 2 + i % 2);
        for (int half = 0; half < 2; half++) {
            float &sum = p.sums[i / 2 * 4 + 2 * half + i % 2];
            double total = p.add ? sum : 0;
            for (int k = 0; k < STEP_K; k++) total += (double)rows[half][k] * column[k];
            sum = total;
        }
    }
}

inline void wgmma_begin() {}
inline void wgmma_commit() { me.groups++; }

template <int PENDING> void wgmma_wait() {
    int kept = 0;
    for (auto *p = pending().products; p < pending().products + pending_products(); p++)
        if (p->group >= me.groups - PENDING) pending().products[kept++] = *p;
        else compute(*p);
    pending_products() = kept;
    // On a GPU the lanes of a warp finish together.
    standin_sync(WARP);
}
