# The search space of a new CPU config. docs/cpu.md explains each parameter.
#
# x is the operand that is held in vectors and y the other: A and B, or B and A with Swap.
# Values that cannot work on a machine or a problem are passed over, so one list serves all.
- Form: [outer, dot, baked, dpbf16, amx] # outer products, dot products, sizes as constants, and two kinds of bf16 instructions
- Swap: [false, true] # vectors run along n
- VectorBits: [512, 256, 128] # at most what the CPU has
- ThreadTile: [[2, 6], [3, 4], [4, 3], [2, 5], [2, 4], [3, 3], [5, 2], [6, 2], [4, 2], [1, 8], [1, 10], [1, 12], [1, 13], [4, 1], [8, 1], [12, 1], [4, 6], [3, 8], [3, 9], [2, 12], [2, 14], [2, 8], [4, 4], [5, 5], [6, 4], [8, 3], [12, 2], [1, 16]] # vectors (dot: rows) x columns in registers
- DepthU: [4, 8, 16, 32, 64, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096, 16384] # the block of k
- BlockRows: [16, 48, 96, 144, 192, 288, 480, 960, 4096, 65536] # the block of x
- BlockCols: [48, 96, 192, 384, 768, 1536, 4096] # the block of y
- PackX: [packed, fused, none] # fused packs during the first tile's pass
- PackY: [packed, none]
- LoopOrder: [cols, rows] # whose panel stays in the first-level cache
- Split: [rows, cols, k, grid, none] # how threads divide the product
- ThreadDivisor: [1, 2, 4, 8, 16] # use this fraction of the threads
- TasksPerThread: [1, 2, 4] # more than 1 evens out cores of unequal speed
- PrefetchX: [-32, -16, -8, -4, 0, 1, 2, 4] # tiles ahead; negative: steps or cache lines ahead along k
- PrefetchY: [-32, -16, -8, 0, 1, 2]
