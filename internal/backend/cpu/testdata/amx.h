/* Stands in for kernel/c/amx.h: the tile instructions in C, after Intel's pseudocode. */
#include <stdint.h>
#include <string.h>

static __thread union {
    float sums[16][16];
    uint16_t halves[16][32];
} tiles[8];

static inline float widened(uint16_t half) { return (union { uint32_t bits; float value; }){(uint32_t)half << 16}.value; }

static __attribute__((noinline, unused)) void tile_multiply(int sums, int y, int x) {
    for (int j = 0; j < 16; j++)
        for (int p = 0; p < 32; p++)
            for (int i = 0; i < 16; i++) tiles[sums].sums[j][i] += widened(tiles[y].halves[j][p]) * widened(tiles[x].halves[p / 2][2 * i + p % 2]);
}

static __attribute__((noinline, unused)) void copy_rows(void *to, int64_t to_ld, const void *from, int64_t ld) {
    for (int row = 0; row < 16; row++) memcpy((char *)to + row * to_ld, (const char *)from + row * ld, 64);
}

#define TILE_ZERO(t) memset(&tiles[t], 0, sizeof tiles[t])
#define TILE_LOAD(t, from, ld) copy_rows(&tiles[t], 64, from, ld)
#define TILE_STREAM TILE_LOAD
#define TILE_STORE(t, to, ld) copy_rows(to, ld, &tiles[t], 64)
#define TILE_MULTIPLY(sums, y, x) tile_multiply(sums, y, x)

struct tile_config {
    int unused;
};

static inline int can_use_tiles(void) { return 1; }
static inline void begin_tiles(struct tile_config *saved) { (void)saved; }
static inline void end_tiles(const struct tile_config *saved) { (void)saved; }
