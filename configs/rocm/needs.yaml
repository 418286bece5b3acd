# What -d checks, and the packages that it installs for each package manager.
#
# A need is a program, a Python module, or a header (any one of those listed). Those marked rocm come from AMD's
# package repository, which gemmtune does not add.
managers:
  - {program: apt-get, install: [install, -y, --no-install-recommends]}
  - {program: dnf, install: [install, -y]}
  - {program: zypper, install: [--non-interactive, install]}

needs:
  - {program: python3, packages: {apt-get: python3, dnf: python3, zypper: python3}}
  - {module: yaml, packages: {apt-get: python3-yaml, dnf: python3-pyyaml, zypper: python3-PyYAML}}
  - {module: msgpack, packages: {apt-get: python3-msgpack, dnf: python3-msgpack, zypper: python3-msgpack}}
  - {module: joblib, packages: {apt-get: python3-joblib, dnf: python3-joblib, zypper: python3-joblib}}

  # Tensile builds its client with these.
  - {program: cmake, packages: {apt-get: cmake, dnf: cmake, zypper: cmake}}
  - {program: make, packages: {apt-get: make, dnf: make, zypper: make}}
  - headers: [boost/program_options.hpp]
    packages: {apt-get: libboost-program-options-dev, dnf: boost-devel, zypper: libboost_program_options-devel}
  - headers: [msgpack.hpp]
    packages: {apt-get: libmsgpack-dev, dnf: msgpack-devel, zypper: msgpack-cxx-devel}
  - headers: [llvm/Support/YAMLTraits.h, llvm-*/llvm/Support/YAMLTraits.h]
    packages: {apt-get: llvm-dev, dnf: llvm-devel, zypper: llvm-devel}

  - {rocm: true, program: rocminfo, packages: {apt-get: rocminfo, dnf: rocminfo, zypper: rocminfo}}
  - {rocm: true, program: hipconfig, packages: {apt-get: hip-dev, dnf: hip-devel, zypper: hip-devel}}
  - {rocm: true, program: amdclang++, packages: {apt-get: rocm-llvm, dnf: rocm-llvm, zypper: rocm-llvm}}
  - rocm: true
    headers: [rocm_smi/rocm_smi.h]
    packages: {apt-get: rocm-smi-lib, dnf: rocm-smi-lib, zypper: rocm-smi-lib}
  - rocm: true
    program: rocblas-bench
    packages: {apt-get: rocblas-benchmarks, dnf: rocblas-benchmarks, zypper: rocblas-benchmarks}
