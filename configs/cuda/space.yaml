# The search space of a new CUDA config. docs/cuda.md explains each parameter.
#
# Values that cannot work on a GPU or a problem are passed over, so one list serves all. 0..7 is a range.
- Family: [lt, mma, fma] # cuBLASLt; our kernel on the tensor cores; our kernel on plain arithmetic
- Pad: [false, true] # first copy an unaligned A or B
- LtAlgorithm: [0..127] # the Lt parameters are cuBLASLt's own numbers
- LtTile: [0..699]
- LtStages: [0..63]
- LtSplitK: [1..128, -1]
- LtReduction: [compute, inplace] # inplace only where the result has the compute type
- LtSwizzle: [0, 1]
- LtCustom: [0..255]
- LtCluster: [0..51]
- LtInner: [0..4]
- TileM: [1, 2, 3, 4, 8] # a worker's share of the result: a warp's 16 x 8 pieces for mma, a thread's elements for fma
- TileN: [1..8]
- GroupM: [1, 2, 3, 4, 8, 16, 32, 64, 128] # the workers of a block
- GroupN: [1, 2, 3, 4, 8, 16]
- GroupK: [1, 2, 4, 8, 16, 32, 64]
- Steps: [1, 2, 3, 4, 5, 6, 8, 16] # a worker's steps of k in one stage
- Stages: [2, 3, 4, 5, 6, 8] # tiles in shared memory at once
- SplitK: [0..16] # blocks that divide k; 0 is the guess for the tile
- Overlap: [early, late, none] # when the next kernel of the stream may start
- Prefetch: [0, 1, 2, 4, 8, 16, 32] # stages asked of the cache while the kernel before is still running
