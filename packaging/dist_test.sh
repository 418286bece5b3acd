#!/usr/bin/env bash
# Unpacks a release outside the checkout, and runs the main job from it. `make test-dist` runs it.
#
# usage: dist_test.sh DIST_DIR VERSION ARCH
set -euo pipefail
dist=$(realpath "$1") version=$2 arch=$3
trap 'echo "$0:$LINENO: failed: $BASH_COMMAND" >&2' ERR
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

(cd "$dist" && sha256sum --check --quiet SHA256SUMS)
cd "$scratch"
tar -xf "$dist/gemmtune_${version}_linux_$arch.tar.gz"
[ "$(./gemmtune --version)" = "gemmtune $version" ]

dpkg-deb --extract "$dist/gemmtune_${version}_$arch.deb" package
[ "$(dpkg-deb --field "$dist/gemmtune_${version}_$arch.deb" Version)" = "$version" ]
cmp gemmtune package/usr/bin/gemmtune

echo './rocblas-bench -f gemm -r f32_r -m 8 -n 8 -k 8' >app.log
./gemmtune work app.log --backend cpu --problem-budget 1s --threads 1 --no-ranges
grep -q '"verified": true' work/analysis/summary.json
./gemmtune exec work -- true
