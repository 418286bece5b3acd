# The search spaces that provision writes for Tensile.
#
# A size's space depends on that size alone, never on the others in the log, so results stay valid as a log grows.

# GlobalParameters of every config.
global:
  MinimumRequiredVersion: 4.27.0
  KernelTime: true
  NumWarmups: 2
  EnqueuesPerSync: 10
  SleepPercent: 50
  DataInitTypeAB: 3 # random; zeros draw less power, and let a wrong kernel pass
  DataInitTypeAlpha: 2 # not 1, so that a kernel that ignores alpha fails
  NumElementsToValidate: 1024
  ExitOnFails: 0 # a wrong kernel loses, and the others go on

# DataInitTypeAB for an --initialization. The others leave the config's, since Tensile has one kind of random data.
initialization: {trig_float: 12}

# A size is in the first class whose bounds it is within. Its load is the number of 64x64 tiles in the result,
# batches included, for each compute unit; its side is the smaller of m and n.
#
# tiles         macro tiles for matrix instructions
# thread_tiles  and work_groups span the macro tiles for vector instructions
classes:
  - name: tiny
    narrow: true
    when: [{m: 32, n: 32}]
    tiles: [[16, 16], [32, 16], [16, 32], [32, 32]]
    thread_tiles: [[2, 2], [4, 2], [2, 4], [4, 4]]
    work_groups: [[8, 8, 1], [16, 8, 1], [8, 16, 1]]
  - name: few-rows
    narrow: true
    when: [{m: 32}]
    tiles: [[16, 32], [16, 64], [16, 128], [32, 32], [32, 64], [32, 128]]
    thread_tiles: [[2, 2], [2, 4], [4, 2], [4, 4]]
    work_groups: [[8, 8, 1], [8, 16, 1], [8, 32, 1]]
  - name: few-columns
    narrow: true
    when: [{n: 32}]
    tiles: [[32, 16], [64, 16], [128, 16], [32, 32], [64, 32], [128, 32]]
    thread_tiles: [[2, 2], [4, 2], [2, 4], [4, 4]]
    work_groups: [[8, 8, 1], [16, 8, 1], [32, 8, 1]]
  - name: small
    when: [{load: 1.5}, {side: 64}]
    tiles: [[32, 32], [64, 32], [32, 64], [64, 64], [128, 64], [64, 128]]
    thread_tiles: [[2, 2], [4, 2], [4, 4], [8, 4], [4, 8]]
    work_groups: [[8, 8, 1], [16, 8, 1], [16, 16, 1]]
  - name: medium
    when: [{load: 8}, {side: 128}]
    tiles: [[64, 64], [96, 64], [64, 96], [128, 64], [64, 128], [128, 128]]
    thread_tiles: [[4, 4], [8, 4], [4, 8], [6, 4], [8, 8]]
    work_groups: [[16, 8, 1], [8, 16, 1], [16, 16, 1]]
  - name: large
    when: [{}]
    tiles: [[128, 64], [128, 128], [128, 192], [256, 64], [256, 128], [128, 256]]
    thread_tiles: [[4, 4], [8, 4], [4, 8], [6, 4], [6, 6], [8, 8]]
    work_groups: [[16, 8, 1], [16, 16, 1]]

# A size that leaves compute units idle splits its k, by the first level that it reaches. Tensile offers a split
# of s only where k is at least 256 s.
splits:
  - {k: 16384, load: 0.1, factors: [1, 8, 16, 32, 64]}
  - {k: 4096, load: 0.4, factors: [1, 4, 8, 16]}
  - {k: 1024, load: 1.5, factors: [1, 2, 4]}
  - {k: 512, load: 0.4, factors: [1, 2]}

# Registers bound the tile: the most bytes of accumulators in one macro tile, and in one thread's tile.
limits: {tile_bytes: {matrix: 131072, wmma: 65536}, thread_bytes: 256}

# Waves along m and n; a tile takes the first that divides it. One wave on each SIMD is best, but WMMA needs more
# to keep a large tile in its registers.
waves:
  matrix: [[2, 2], [4, 1], [1, 4], [2, 1], [1, 2], [1, 1]]
  wmma: [[4, 2], [2, 4], [2, 2], [4, 1], [1, 4], [2, 1], [1, 2], [1, 1]]

# The sizes that the hand-written kernels of --rk serve: multiples of m, n and k.
replacement: {kind: sgemm_tn, m: 64, n: 128, k: 64, min_k: 128}

# Parameters are gathered from every rule that applies, and a later rule overrides an earlier one. A rule applies
# where one of its units and one of its input types is the group's, and all of its traits hold. One value is a
# constant; several are an axis of the search.
#
# units   vector, matrix (MFMA), wmma, source (-l hip) and replacement (--rk)
# traits  the class's name, split (k is split), wave32, narrow (the class says so),
#         half-sum (the compute type has 16 bits) and k-contiguous (A or B has k as its first index)
rules:
  - set:
      - KernelLanguage: [Assembly]
      - EdgeType: [ShiftPtr]
      - PrefetchGlobalRead: [1]
      - PrefetchLocalRead: [1]
      - DepthU: [8, 16, 32]
      - WorkGroupMapping: [1, 8]

  - units: [vector]
    types: [f64_r, f32_c, f64_c]
    set:
      - DepthU: [8, 16]
  - units: [vector]
    types: [f16_r, bf16_r]
    set:
      - DepthU: [16, 32]
      - VectorWidth: [2]
  # These kernels store halves in pairs. An odd m is given source kernels instead.
  - units: [vector]
    traits: [half-sum]
    set:
      - AssertFree0ElementMultiple: [2]
  - units: [vector]
    types: [i8_r]
    set:
      - DepthU: [16, 32]
      - VectorWidth: [4]
  # Tiles of 96 do not divide among the threads that load them.
  - units: [vector]
    types: [f32_r]
    traits: [large]
    set:
      - FractionalLoad: [1]
  # A kernel serves no side that is shorter than its loads.
  - units: [vector]
    types: [f32_r, f64_r, f32_c]
    traits: [narrow]
    set:
      - VectorWidth: [1, 2]

  # Loads are of 8 and 16 bytes, and a step along k is of 64 and 128.
  - units: [matrix, wmma]
    set:
      - ScheduleIterAlg: [3]
      - 1LDSBuffer: [-1] # only where two buffers do not fit
      - LdsPadA: [-1]
      - LdsPadB: [-1]
      - VectorWidth: [1]
      - SourceSwap: [false, true]
      - DepthU: [16, 32]
      - GlobalReadVectorWidth: [2, 4]
  - units: [matrix]
    types: [f32_r, f16_r, bf16_r, i8_r, f8_r, bf8_r]
    traits: [large]
    set:
      - VectorWidth: [2]
  - units: [matrix]
    traits: [narrow]
    set:
      - GlobalReadVectorWidth: [1, 2]
  - units: [matrix, wmma]
    types: [f16_r, bf16_r]
    set:
      - DepthU: [32, 64]
      - GlobalReadVectorWidth: [4, 8]
  - units: [matrix, wmma]
    types: [f16_r, bf16_r]
    traits: [narrow]
    set:
      - GlobalReadVectorWidth: [2, 4]
  - units: [matrix, wmma]
    types: [i8_r, f8_r, bf8_r]
    set:
      - DepthU: [64, 128]
      - GlobalReadVectorWidth: [4, 8]
  # With the default store, Tensile finds no valid f64 or WMMA kernel.
  - units: [matrix]
    types: [f64_r, f32_c, f64_c]
    set:
      - DepthU: [8, 16]
      - SourceSwap: [true]
      - GlobalReadVectorWidth: [1, 2]
  - units: [matrix]
    types: [f64_r, f32_c, f64_c]
    traits: [narrow]
    set:
      - DepthU: [16, 32]
  - units: [matrix]
    types: [f64_c]
    set:
      - DepthU: [8, 16]
      - GlobalReadVectorWidth: [1]
  - units: [matrix]
    types: [f64_c]
    traits: [narrow]
    set:
      - DepthU: [16]
  - units: [wmma]
    set:
      - SourceSwap: [true]
      - StoreVectorWidth: [1]
      - ScheduleIterAlg: [1, 3]
      - LocalReadVectorWidth: [16]
      - DepthU: [32, 64]
      - GlobalReadVectorWidth: [4]
  - units: [matrix, wmma]
    traits: [k-contiguous]
    set:
      - TransposeLDS: [1]

  - units: [source]
    set:
      - KernelLanguage: [Source]
      - DepthU: [8, 16]
      - VectorWidth: [1]
  - units: [vector, wmma]
    traits: [wave32]
    set:
      - WavefrontSize: [32]
  # Partial sums go to a buffer each: rocBLAS passes over kernels that use atomics unless a program allows them.
  - traits: [split]
    set:
      - GlobalSplitUAlgorithm: [MultipleBuffer]
      - WorkGroupMapping: [1]

  # Tensile finds a hand-written kernel by the name of the solution that it replaces.
  - units: [replacement]
    set:
      - ReplacementKernel: [true]
      - LdcEqualsLdd: [true]
      - ThreadTile: [[4, 4]]
      - WorkGroup: [[16, 32, 1]]
      - DepthU: [32]
      - VectorWidth: [4]
      - WorkGroupMapping: [8]
      - AssertSizeMultiple: [{0: 64, 1: 128, 3: 64}]
