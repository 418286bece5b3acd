# AMD's GPUs, one entry for each architecture.
#
# library         the name in rocBLAS's logic files, and for -l
# former_library  the name before ROCm 7.1, where that was another
# products        further names for -l, with their compute units (0 where the name does not tell)
# typical_cus     sorts sizes into classes where the real count is unknown; it enters no figure
# own_logic       counts of compute units for which rocBLAS has logic of their own
# vector          flops for each compute unit and clock, by input type
# packed          the same, where a second issue slot raises the vector rate
# matrix          the same on matrix instructions, with the instructions [M, N, K, blocks] worth a search
#
# Complex types go by their real type. The rates of gfx803, gfx900 f64 and the navis are derived from
# published peaks. An architecture with no rates is tuned all the same, but has no efficiency figures.
- gfx: gfx803
  library: r9nano
  device_ids: ["7300"]
  typical_cus: 64
  vector: {f64_r: 8, f32_r: 128, f16_r: 128}

- gfx: gfx900
  library: vega10
  products: {mi25: 64, v340: 56}
  device_ids: ["6860", "6861", "6862", "6863", "6864", "686c", "687f"]
  typical_cus: 64
  vector: {f64_r: 8, f32_r: 128, f16_r: 256}

- gfx: gfx906
  library: vega20
  products: {mi50: 60, mi60: 64, r7: 60}
  device_ids: ["66a0", "66a1", "66a7", "66af"]
  typical_cus: 60
  vector: {f64_r: 64, f32_r: 128, f16_r: 256, i8_r: 512}

- gfx: gfx908
  library: arcturus
  products: {mi100: 120}
  device_ids: ["7380", "7388", "738c", "7390"]
  typical_cus: 120
  vector: {f64_r: 64, f32_r: 128, f16_r: 256}
  matrix:
    f32_r: {rate: 256, instructions: &f32 [[32, 32, 2, 1], [16, 16, 4, 1]]}
    f16_r: {rate: 1024, instructions: &f16 [[32, 32, 8, 1], [16, 16, 16, 1]]}
    bf16_r: {rate: 512, instructions: &k4 [[32, 32, 4, 1], [16, 16, 8, 1]]}
    i8_r: {rate: 1024, instructions: *f16}

- gfx: gfx90a
  library: aldebaran
  products: {mi210: 104, mi250: 104, mi250x: 110}
  device_ids: ["7400", "7408", "740c"]
  typical_cus: 104
  own_logic: [104]
  vector: {f64_r: 128, f32_r: 128}
  packed: {f32_r: 256}
  matrix:
    f64_r: {rate: 256, instructions: &f64 [[16, 16, 4, 1]]}
    f32_r: {rate: 256, instructions: *f32}
    f16_r: {rate: 1024, instructions: *f16}
    bf16_r: {rate: 1024, instructions: *f16}
    i8_r: {rate: 1024, instructions: *f16}

- &cdna3
  gfx: gfx942
  library: aquavanjaram942
  products: {aquavanjaram: 0, mi300a: 228, mi300x: 304, mi325x: 304}
  device_ids: ["0049", "0050", "74a1"]
  typical_cus: 304
  own_logic: [80]
  vector: {f64_r: 128, f32_r: 256}
  matrix:
    f64_r: {rate: 256, instructions: *f64}
    f32_r: {rate: 256, instructions: *f32}
    xf32: {rate: 1024, instructions: *k4}
    f16_r: {rate: 2048, instructions: *f16}
    bf16_r: {rate: 2048, instructions: *f16}
    i8_r: {rate: 4096, instructions: &byte [[32, 32, 16, 1], [16, 16, 32, 1]]}
    f8_r: {rate: 4096, instructions: *byte}
    bf8_r: {rate: 4096, instructions: *byte}

# Early MI300 parts, which Tensile knows up to 4.43. rocBLAS calls gfx940 aquavanjaram, but -l takes that
# name for gfx942, which is what was sold.
- {<<: *cdna3, gfx: gfx940, library: aquavanjaram, products: {}, own_logic: []}
- {<<: *cdna3, gfx: gfx941, library: aquavanjaram941, products: {}, own_logic: []}
# Its 8-bit floats are of another encoding, and its rates are unconfirmed.
- gfx: gfx950
  library: gfx950
  typical_cus: 256
  matrix:
    f64_r: {instructions: *f64}
    f32_r: {instructions: *f32}
    f16_r: {instructions: *f16}
    bf16_r: {instructions: *f16}
    i8_r: {instructions: *byte}

- {gfx: gfx1010, library: navi10, wave32: true, typical_cus: 40}
- {gfx: gfx1011, library: navi12, wave32: true, typical_cus: 40}
- {gfx: gfx1012, library: navi14, wave32: true, typical_cus: 24}

- &rdna2
  gfx: gfx1030
  library: navi21
  device_ids: ["73a2"]
  wave32: true
  typical_cus: 80
  vector: {f64_r: 8, f32_r: 128, f16_r: 256, i8_r: 512}
- {<<: *rdna2, gfx: gfx1031, library: navi22, device_ids: [], typical_cus: 40}
- {<<: *rdna2, gfx: gfx1032, library: navi23, device_ids: [], typical_cus: 32}
- {<<: *rdna2, gfx: gfx1034, library: navi24, device_ids: [], typical_cus: 16}
- {<<: *rdna2, gfx: gfx1035, library: rembrandt, device_ids: [], typical_cus: 12}
- {<<: *rdna2, gfx: gfx1036, library: raphael, device_ids: [], typical_cus: 2}

- &rdna3
  gfx: gfx1100
  library: navi31
  device_ids: ["73bf", "744c"]
  wave32: true
  typical_cus: 96
  vector: {f64_r: 4, f32_r: 256}
  matrix:
    f16_r: &wmma {rate: 512, instructions: [[16, 16, 16, 1]]}
    bf16_r: *wmma
    i8_r: *wmma
- {<<: *rdna3, gfx: gfx1101, library: navi32, device_ids: ["73f0"], typical_cus: 60}
- {<<: *rdna3, gfx: gfx1102, library: navi33, device_ids: ["73f0"], typical_cus: 32}
- {<<: *rdna3, gfx: gfx1103, library: gfx1103, device_ids: [], typical_cus: 12}
- {<<: *rdna3, gfx: gfx1150, library: strixpoint, device_ids: [], typical_cus: 16}
- {<<: *rdna3, gfx: gfx1151, library: strixhalo, former_library: gfx1151, device_ids: [], typical_cus: 40}
- {<<: *rdna3, gfx: gfx1152, library: gfx1152, device_ids: [], typical_cus: 8}
- {<<: *rdna3, gfx: gfx1153, library: gfx1153, device_ids: [], typical_cus: 4}

- {gfx: gfx1200, library: gfx1200, wave32: true, typical_cus: 32}
- {gfx: gfx1201, library: gfx1201, wave32: true, typical_cus: 64}
