# What -d checks, and the packages that it installs. except has the managers that name a package differently.
#
# A prerequisite is a program, a Python module, or a header (any one of those listed, from an include folder).
# Those marked rocm come from AMD's package repository, which gemmtune does not add. One with a method is needed by that --method alone.
managers:
  - {program: apt-get, install: [install, -y, --no-install-recommends]}
  - {program: dnf, install: [install, -y]}
  - {program: zypper, install: [--non-interactive, install]}

prerequisites:
  - {program: python3, package: python3}
  - {module: yaml, package: python3-yaml, except: {dnf: python3-pyyaml, zypper: python3-PyYAML}}
  - {method: generate, module: msgpack, package: python3-msgpack}
  - {method: generate, module: joblib, package: python3-joblib}

  # Tensile builds its client with these.
  - {method: generate, program: cmake, package: cmake}
  - {method: generate, program: make, package: make}
  - method: generate
    headers: [boost/program_options.hpp]
    package: libboost-program-options-dev
    except: {dnf: boost-devel, zypper: libboost_program_options-devel}
  - {method: generate, headers: [msgpack.hpp], package: libmsgpack-dev, except: {dnf: msgpack-devel, zypper: msgpack-cxx-devel}}
  - {method: generate, headers: [llvm/Support/YAMLTraits.h, llvm-*/llvm/Support/YAMLTraits.h], package: llvm-devel, except: {apt-get: llvm-dev}}
  # The client needs clang's OpenMP; gcc's does not do.
  - method: generate
    headers: [omp.h, ../lib*/clang/*/include/omp.h, ../lib*/llvm*/lib/clang/*/include/omp.h]
    package: libomp-devel
    except: {apt-get: libomp-dev}

  - {rocm: true, program: rocminfo, package: rocminfo}
  - {rocm: true, program: hipconfig, package: hip-devel, except: {apt-get: hip-dev}}
  - {method: generate, rocm: true, program: amdclang++, package: rocm-llvm}
  # The client links the first in older sources, and the second in newer ones.
  - {method: generate, rocm: true, headers: [rocm_smi/rocm_smi.h], package: rocm-smi-lib}
  - {method: generate, rocm: true, headers: [amd_smi/amdsmi.h], package: amd-smi-lib}
  - {rocm: true, program: rocblas-bench, package: rocblas-benchmarks}
  - {method: select, rocm: true, program: rocblas-gemm-tune, package: rocblas-benchmarks}
  - {method: select, rocm: true, program: hipblaslt-bench, package: hipblaslt-benchmarks}
