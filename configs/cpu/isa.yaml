# The instruction sets that CPU kernels are built for, best first. The first that the CPU has is used.
#
#   needs       CPU features, as github.com/klauspost/cpuid names them
#   checks      what a built library asks of the CPU that loads it, as __builtin_cpu_supports names it
#   flags       for the C compiler
#   extensions  the forms that need more features, with those; their kernels ask the CPU themselves
#   assembly    the template of outer-product tiles, where it is not the one in C
- name: avx512
  arch: amd64
  needs: [AVX512F, AVX512VL, AVX2, FMA3, F16C]
  checks: [avx512f, avx512vl, avx2, fma]
  flags: [-mavx512f, -mavx512vl, -mavx2, -mfma, -mf16c]
  vector_bits: 512
  registers: 32
  assembly: outer_x86.S
  extensions: {dpbf16: [AVX512BW, AVX512BF16], amx: [AVX512BW, AMXTILE, AMXBF16]}
- name: avx2
  arch: amd64
  needs: [AVX2, FMA3, F16C]
  checks: [avx2, fma]
  flags: [-mavx2, -mfma, -mf16c]
  vector_bits: 256
  registers: 16
  assembly: outer_x86.S
- name: neon
  arch: arm64
  vector_bits: 128
  registers: 32
- name: portable
  vector_bits: 128
  registers: 15 # Without fused multiply-add, a product takes a register of its own.
