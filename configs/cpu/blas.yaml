# The kernels of other libraries that leave an instruction set of isa.yaml unused, and the setting that mends that.
#
#   product  as the reference's description starts
#   isa      the best instruction set that the CPU has
#   kernels  what the library says that it runs, in any letter case
- product: OpenBLAS
  isa: avx512
  kernels: [Haswell, Zen]
  remedy: set OPENBLAS_CORETYPE=SkylakeX
- product: OpenBLAS
  isa: avx512
  kernels: &openblas-older [Katmai, Prescott, Core2, Penryn, Dunnington, Atom, Nano, Nehalem, Opteron, Opteron_SSE3, Barcelona, Bobcat, Sandybridge, Bulldozer, Piledriver, Steamroller]
  remedy: set OPENBLAS_CORETYPE=SkylakeX
- product: OpenBLAS
  isa: avx2
  kernels: *openblas-older
  remedy: set OPENBLAS_CORETYPE=Haswell
- product: BLIS
  isa: avx512
  kernels: [generic, penryn, sandybridge, haswell, zen, zen2, zen3]
  remedy: set BLIS_ARCH_TYPE=skx (BLIS 1.0 or later)
- product: BLIS
  isa: avx2
  kernels: [generic, penryn, sandybridge]
  remedy: set BLIS_ARCH_TYPE=haswell (BLIS 1.0 or later)
# MKL runs lesser kernels on request only, so here the kernels are the value of its variable.
- product: Intel
  isa: avx512
  kernels: [COMPATIBLE, SSE2, SSSE3, SSE4_1, SSE4_2, AVX, AVX2, AVX2_E1]
  remedy: unset MKL_ENABLE_INSTRUCTIONS and MKL_CBWR
- product: Intel
  isa: avx2
  kernels: [COMPATIBLE, SSE2, SSSE3, SSE4_1, SSE4_2, AVX]
  remedy: unset MKL_ENABLE_INSTRUCTIONS and MKL_CBWR
