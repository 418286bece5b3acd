// D = activate(alpha op(A) op(B) + beta C + bias) on Hopper. Each warpgroup of a block has one role, and the stages in
// shared memory pass from one to the next:
//
//   the producer asks TMA for tiles;
//   the converter, where there is one, realigns them or splits f32 into TF32 parts;
//   the consumers multiply them with wgmma, and write D while the producer is already loading the next tile.
//
// The generator defines the words in capitals. Sizes are arguments, so one build serves many problems.
#include "wgmma_finish.cuh"
#include "wgmma_tf32.cuh"

static_assert(GT_WGMMA_INPUT(IN_TYPE) && GT_KERNEL_TYPE(OUT_TYPE) && GT_KERNEL_EPILOGUE(EPILOGUE), "no code for this type or epilogue");

constexpr bool CONVERTS = LEFT_RAW || RIGHT_RAW || EMULATES;
constexpr int THREADS = (CONSUMERS + 1 + CONVERTS) * WARPGROUP;

// Shared memory holds the stages, the consumers' buffers for D, and the barriers.
struct Stages {
    static INLINE char *left(int stage) { return shared_memory() + stage * STAGE_BYTES; }
    static INLINE char *right(int stage) { return left(stage) + RIGHT_OFFSET; }
    static INLINE char *lows(int stage) { return left(stage) + LOWS_OFFSET; }
    static INLINE char *buffers(int consumer) { return left(STAGES) + consumer * 2 * Finish::buffer_bytes; }

    static INLINE Barrier *loaded(int stage) { return (Barrier *)(shared_memory() + BARRIERS_OFFSET) + stage; }
    static INLINE Barrier *consumed(int stage) { return loaded(STAGES + stage); }
    static INLINE Barrier *converted(int stage) { return loaded(2 * STAGES + stage); }
    static INLINE Barrier *terms_landed() { return loaded(3 * STAGES); }
};

struct Producer {
    const gt_wgmma_arguments &g;
    const Schedule &schedule;
    int warp;
    const Place &place = schedule.place;
    const gt_tensor_map *left_maps = g.maps + 1, *right_maps = left_maps + Left::maps;

    template <class LeftCopy, class RightCopy> INLINE void for_boxes(Tile tile, int k, LeftCopy left, RightCopy right) const {
        Left::for_boxes(g.left, place.across, warp, tile.row, k, tile.member, left);
        Right::for_boxes(g.right, place.down, warp, tile.column, k, tile.member, right);
    }

    // It returns no data, so it may run before the operands are written. Of the clusters that need a tile, the first prefetches it.
    INLINE void prefetch() const {
        const Tile tile = schedule.tile(schedule.first);
        const bool is_leftmost = tile.column == place.across * COLUMNS, is_topmost = tile.row == place.down * BLOCK_ROWS;
        _Pragma("unroll 1") for (int k = schedule.k_first; k < min(schedule.k_end, schedule.k_first + g.prefetch_k); k += BLOCK_K)
            for_boxes(
                tile, k, [&](int, int map, Corner at) { if (is_leftmost) prefetch_box(left_maps + map, at); },
                [&](int, int map, Corner at) { if (is_topmost) prefetch_box(right_maps + map, at); });
    }

    INLINE void load(Tile tile, int k, int stage) const {
        Barrier *loaded = Stages::loaded(stage);
        char *left = Stages::left(stage), *right = Stages::right(stage);
        loaded->arrive_expecting(warp == 0 ? Left::bytes + Right::bytes : 0);
        for_boxes(
            tile, k, [&](int offset, int map, Corner at) { load_box<(CLUSTER_COLUMNS > 1)>(left + offset, left_maps + map, at, loaded, place.row_ranks()); },
            [&](int offset, int map, Corner at) { load_box<(CLUSTER_ROWS > 1)>(right + offset, right_maps + map, at, loaded, place.column_ranks()); });
    }

    INLINE void run() const {
        wait_for_earlier_kernel();
        if (g.overlap == GT_OVERLAP_EARLY) let_next_kernel_start();
        Cursor cursor;
        for (int index = schedule.first; index < g.tiles; index += schedule.step) {
            const Tile tile = schedule.tile(index);
            _Pragma("unroll 1") for (int k = schedule.k_first; k < schedule.k_end; k += BLOCK_K, cursor.advance()) {
                Stages::consumed(cursor.stage)->wait(cursor.parity ^ 1);
                load(tile, k, cursor.stage);
            }
        }
        if (g.overlap == GT_OVERLAP_LATE) let_next_kernel_start();
        // A release from another block faults if this one has ended, so all must have landed. No cluster barrier ensures that.
        _Pragma("unroll 1") for (int i = 0; CLUSTER_TILES > 1 && i < STAGES; i++, cursor.advance()) Stages::consumed(cursor.stage)->wait(cursor.parity ^ 1);
    }
};

INLINE void convert(const gt_wgmma_arguments &g, const Schedule &schedule) {
    Cursor cursor;
    for (int index = schedule.first; index < g.tiles; index += schedule.step)
        _Pragma("unroll 1") for (int k = schedule.k_first; k < schedule.k_end; k += BLOCK_K, cursor.advance()) {
            const int stage = cursor.stage;
            Stages::loaded(stage)->wait(cursor.parity);
            if constexpr (LEFT_RAW) Left::realign(Stages::left(stage), g.left, CONVERTER_BARRIER);
            if constexpr (RIGHT_RAW) Right::realign(Stages::right(stage), g.right, CONVERTER_BARRIER);
            if constexpr (RIGHT_RAW && EMULATES) sync_threads(CONVERTER_BARRIER, WARPGROUP);
            if constexpr (EMULATES) split_right_tile(Stages::right(stage), Stages::lows(stage));
            publish_shared();
            Stages::converted(stage)->arrive();
        }
}

struct Consumer {
    const Schedule &schedule;
    int first_row;
    Cursor cursor;
    int lane = threadIdx.x % 32, supplier = schedule.place.supplier(lane);

    INLINE void wait_for_stage() const {
        Stages::loaded(cursor.stage)->wait(cursor.parity);
        if (CONVERTS) Stages::converted(cursor.stage)->wait(cursor.parity);
    }

    // Each warp tells every block that writes into the stage.
    INLINE void release(int stage) const {
        if (lane >= Place::suppliers) return;
        if (Place::suppliers == 1) Stages::consumed(stage)->arrive();
        else Stages::consumed(stage)->arrive_in_block(supplier);
    }

    INLINE void start_product(float (&sums)[COLUMNS / 2], int block, int step, bool add) const {
        const auto left = Left::descriptor(Stages::left(cursor.stage), first_row + 64 * block, step);
        wgmma<!Left::along_k, !Right::along_k>(sums, left, Right::descriptor(Stages::right(cursor.stage), 0, step), add);
    }

    // The sums stay in the tensor cores. A stage is released while the next one is multiplied.
    INLINE void multiply(Sums &sums) {
        int previous = -1;
        _Pragma("unroll 1") for (int k = schedule.k_first; k < schedule.k_end; k += BLOCK_K, cursor.advance()) {
            wait_for_stage();
            wgmma_begin();
            UNROLL for (int step = 0; step < 4; step++)
                UNROLL for (int block = 0; block < ROW_BLOCKS; block++) start_product(sums[block], block, step, step > 0 || previous >= 0);
            wgmma_commit();
            wgmma_wait<1>();
            if (previous >= 0) release(previous);
            previous = cursor.stage;
        }
        wgmma_wait<0>();
        UNROLL for (int block = 0; block < ROW_BLOCKS; block++) pin_registers(sums[block]);
        if (previous >= 0) release(previous);
    }

    // The tensor cores round worse than f32 arithmetic, so here they sum only one stage at a time.
    INLINE void multiply_and_promote(Sums &sums) {
        float partial[COLUMNS / 2];
        _Pragma("unroll 1") for (int k = schedule.k_first; k < schedule.k_end; k += BLOCK_K, cursor.advance()) {
            const int stage = cursor.stage;
            wait_for_stage();
            UNROLL for (int block = 0; block < ROW_BLOCKS; block++) {
                if constexpr (EMULATES) {
                    multiply_parts(partial, Stages::left(stage), first_row + 64 * block, Stages::right(stage), Stages::lows(stage));
                } else {
                    wgmma_begin();
                    UNROLL for (int step = 0; step < 4; step++) start_product(partial, block, step, step > 0);
                    wgmma_commit();
                }
                wgmma_wait<0>();
                pin_registers(partial);
                if (block == ROW_BLOCKS - 1) release(stage);
                UNROLL for (int i = 0; i < COLUMNS / 2; i++) sums[block][i] += partial[i];
            }
        }
    }
};

INLINE void consume(const gt_wgmma_arguments &g, const Schedule &schedule, int number) {
    wait_for_earlier_kernel();
    Consumer consumer{schedule, number * 64 * ROW_BLOCKS};
    Finish finish{g, number, Stages::buffers(number), Stages::terms_landed()};
    // With a split k, the grid has a cluster for each tile.
    for (int index = schedule.first; index < g.tiles; index += schedule.step) {
        const Tile tile = schedule.tile(index);
        finish.prefetch(tile);
        Sums sums;
        if constexpr (PROMOTES || SPLIT_K > 1)
            UNROLL for (int i = 0; i < ROW_BLOCKS * COLUMNS / 2; i++) sums[i / (COLUMNS / 2)][i % (COLUMNS / 2)] = 0;
        if constexpr (PROMOTES) consumer.multiply_and_promote(sums);
        else consumer.multiply(sums);
        finish.run(sums, tile, schedule.place);
    }
    finish.end();
}

// With a split k, the consumers of a cluster meet once at its barrier, which counts the threads of every role.
INLINE void join_consumers() {
    __syncwarp();
    if (SPLIT_K > 1) cluster_arrive<false>(), cluster_wait();
}

// Each of the first warps has one task, since all of this delays the first load.
INLINE void set_up(const gt_wgmma_arguments &g, int warp) {
    UNROLL for (int stage = 0; stage < STAGES && warp == 0; stage++) Stages::loaded(stage)->init(LOADING_WARPS);
    UNROLL for (int stage = 0; stage < STAGES && warp == 1; stage++) Stages::consumed(stage)->init(CONSUMERS * WARPGROUP / 32 * Place::suppliers);
    UNROLL for (int stage = 0; stage < STAGES && warp == 2 && CONVERTS; stage++) Stages::converted(stage)->init(WARPGROUP);
    UNROLL for (int map = TENSOR_MAPS - 1; map >= !Finish::stores_boxes && warp == 3; map--) prefetch_map(g.maps + map);
    if (SPLIT_K > 1 && warp == 2) {
        Stages::terms_landed()->init(1);
        Stages::terms_landed()->arrive_expecting(Finish::bytes_of_terms(Place{}));
    }
    if (CLUSTER_SIZE > 1) publish_barriers();
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) gemmtune_kernel(const __grid_constant__ gt_wgmma_arguments g) {
    const Schedule schedule{g};
    const int warp = warp_index(), role = warp / 4;
    const bool loads = role == CONSUMERS && warp % 4 < LOADING_WARPS;
    const Producer producer{g, schedule, LOADING_WARPS > 1 ? warp % 4 : 0};
    if (role == 0 && elect_lane()) set_up(g, warp);
    if (loads && elect_lane()) producer.prefetch();
    __syncthreads();
    if (CLUSTER_TILES > 1) cluster_arrive<false>(), cluster_wait();
    // CONSUMER_REGISTERS is 0 where an equal share is enough.
    if (role < CONSUMERS) {
        if constexpr (CONSUMER_REGISTERS > 0) grow_registers<CONSUMER_REGISTERS>();
        consume(g, schedule, role);
    } else if (role == CONSUMERS) {
        if constexpr (CONSUMER_REGISTERS > 0) shrink_registers<PRODUCER_REGISTERS>();
        if (loads && elect_lane()) producer.run();
        join_consumers();
    } else if constexpr (CONVERTS) {
        if constexpr (CONSUMER_REGISTERS > 0) shrink_registers<CONVERTER_REGISTERS>();
        convert(g, schedule);
        join_consumers();
    }
}
