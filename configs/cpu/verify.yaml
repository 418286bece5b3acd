# The kernels that `gemmtune verify` runs on the CPU. Between them they have every form, packing, loop order and split.
# Their blocks are small, so that small problems cross the blocks' edges.
- {name: packed, candidate: {ThreadTile: "[2, 6]", DepthU: 16, BlockRows: 16, BlockCols: 6, Split: grid}}
- {name: fused, candidate: {ThreadTile: "[3, 4]", DepthU: 32, PackX: fused, PackY: none, LoopOrder: rows, Split: rows, PrefetchX: 1}}
- {name: swapped, candidate: {Swap: "true", ThreadTile: "[1, 8]", DepthU: 64, PackX: none, PackY: none, Split: k}}
- {name: dot, candidate: {Form: dot, ThreadTile: "[4, 2]", DepthU: 64, PackX: none, PackY: none, Split: cols}}
- {name: baked, candidate: {Form: baked, VectorBits: 256, ThreadTile: "[1, 4]"}}
- {name: dpbf16, candidate: {Form: dpbf16, ThreadTile: "[2, 6]", DepthU: 64, BlockRows: 32, PackY: none, Split: grid}}
- {name: amx, candidate: {Form: amx, DepthU: 64, BlockRows: 32, PackY: none, Split: grid}}
