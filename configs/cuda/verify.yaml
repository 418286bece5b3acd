# The kernels that `gemmtune verify` runs on an NVIDIA GPU. Between them they have every family, both layouts of
# shared memory, padding, shared loads, and k divided inside a block and among blocks.
- {name: mma, candidate: {Family: mma, TileM: 2, TileN: 4, GroupM: 2, GroupN: 2, Steps: 4, Stages: 3, SplitK: 1, Prefetch: 2}}
- {name: split, candidate: {Family: mma, TileM: 1, TileN: 3, GroupM: 1, GroupN: 1, GroupK: 2, Steps: 1, Stages: 2, SplitK: 2, Overlap: late}}
- {name: padded, candidate: {Family: mma, Pad: "true", TileM: 1, TileN: 2, GroupM: 2, GroupN: 2, Steps: 2, Stages: 4, SplitK: 1}}
- {name: fma, candidate: {Family: fma, TileM: 4, TileN: 2, GroupM: 4, GroupN: 4, GroupK: 4, Steps: 2, Stages: 2, SplitK: 1, Overlap: none}}
- {name: wgmma, candidate: {Family: wgmma, WgConsumers: 2, WgColumns: 64, WgStages: 3, WgClusterRows: 2, WgBand: 2, Prefetch: 2}}
- {name: swapped, candidate: {Family: wgmma, WgSwap: "true", WgConsumers: 1, WgColumns: 24, WgStages: 2, WgSplitK: 2, Overlap: late}}
- {name: tf32x3, candidate: {Family: tf32x3, WgConsumers: 1, WgColumns: 32, WgStages: 3, WgClusterColumns: 2, Overlap: none}}
