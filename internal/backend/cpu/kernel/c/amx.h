/* The instructions of Intel's AMX. A tile register is named by its number, and has 16 rows of 64 bytes. */
#include <cpuid.h>
#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TILE_ZERO(t) __asm__ volatile("tilezero %%tmm" #t ::)
#define TILE_LOAD(t, from, ld) __asm__ volatile("tileloadd (%0,%1,1), %%tmm" #t : : "r"(from), "r"((int64_t)(ld)) : "memory")
/* A load of lines that are used once, and should not displace others from the first-level cache. */
#define TILE_STREAM(t, from, ld) __asm__ volatile("tileloaddt1 (%0,%1,1), %%tmm" #t : : "r"(from), "r"((int64_t)(ld)) : "memory")
#define TILE_STORE(t, to, ld) __asm__ volatile("tilestored %%tmm" #t ", (%0,%1,1)" : : "r"(to), "r"((int64_t)(ld)) : "memory")
/* sums[j][i] += y[j][p] . x[p][i] for each p, where the elements of x and y are pairs of bf16. */
#define TILE_MULTIPLY(sums, y, x) __asm__ volatile("tdpbf16ps %%tmm" #x ", %%tmm" #y ", %%tmm" #sums ::)

struct tile_config {
    uint8_t palette, start_row, reserved[14];
    uint16_t row_bytes[16];
    uint8_t rows[16];
};

/* Linux lets a process use the tiles only after it has asked. It refuses where a thread's signal stack is too small for them. */
static inline int can_use_tiles(void) {
    enum { BF16_AND_TILES = 1 << 22 | 1 << 24, ARCH_REQ_XCOMP_PERM = 0x1023, XFEATURE_XTILEDATA = 18 };
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || (edx & BF16_AND_TILES) != BF16_AND_TILES) return 0;
    const int program_errno = errno;
    const int granted = syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA) == 0;
    errno = program_errno;
    return granted;
}

/* Some programs configure a thread's tiles once, so theirs is saved and put back. */
static inline void begin_tiles(struct tile_config *saved) {
    static const struct tile_config whole = {
        .palette = 1, .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64}, .rows = {16, 16, 16, 16, 16, 16, 16, 16},
    };
    __asm__ volatile("sttilecfg %0" : "=m"(*saved));
    __asm__ volatile("ldtilecfg %0" : : "m"(whole));
}

static inline void end_tiles(const struct tile_config *saved) {
    if (saved->palette) __asm__ volatile("ldtilecfg %0" : : "m"(*saved));
    else __asm__ volatile("tilerelease");
}
