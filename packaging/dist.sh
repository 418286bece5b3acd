#!/usr/bin/env bash
# Builds an archive and a Debian package for each architecture, and their checksums. `make dist` runs it.
#
# usage: dist.sh OUT_DIR VERSION 'ARCH...' [flags of go build]
set -euo pipefail
out=$1 version=$2 arches=$3
build_flags=("${@:4}")
umask 022
export CGO_ENABLED=0
# With the commit's time on every file, one commit always gives the same bytes.
export SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The binary holds its dependencies, whose licences ask that their text goes with it.
third_party_licences() {
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/gemmtune | sort -u |
        while read -r module dir; do
            printf '\n======== %s\n\n' "$module"
            find "$dir" -maxdepth 1 -type f -iregex '.*/\(licen[cs]e\|copying\|notice\)[^/]*' | sort | xargs -r -d '\n' cat
        done
}

gather_documents() {
    mkdir "$scratch/documents" "$scratch/completions"
    cp -r --parents --no-preserve=mode README.md CHANGELOG.md LICENSE docs/*.md docs/*.png examples configs/pipeline.yaml "$scratch/documents"
    third_party_licences >"$scratch/documents/THIRD_PARTY_LICENSES"
    go build "${build_flags[@]}" -o "$scratch/gemmtune" ./cmd/gemmtune
    for shell in bash zsh fish; do
        "$scratch/gemmtune" completion "$shell" >"$scratch/completions/gemmtune.$shell"
    done
}

make_archive() {
    local arch=$1 tree="$scratch/$1/archive"
    cp -r "$scratch/documents" "$tree"
    cp -r "$scratch/completions" "$scratch/$arch/gemmtune" "$tree"
    (cd "$tree" && tar -c --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -- *) |
        gzip -n >"$out/gemmtune_${version}_linux_$arch.tar.gz"
}

make_package() {
    local arch=$1 tree="$scratch/$1/package" size
    install -D "$scratch/$arch/gemmtune" "$tree/usr/bin/gemmtune"
    install -D -m 644 "$scratch/completions/gemmtune.bash" "$tree/usr/share/bash-completion/completions/gemmtune"
    install -D -m 644 "$scratch/completions/gemmtune.zsh" "$tree/usr/share/zsh/vendor-completions/_gemmtune"
    install -D -m 644 "$scratch/completions/gemmtune.fish" "$tree/usr/share/fish/vendor_completions.d/gemmtune.fish"
    install -D -m 644 LICENSE "$tree/usr/share/doc/gemmtune/copyright"
    cp -r "$scratch/documents/." "$tree/usr/share/doc/gemmtune"
    size=$(du -sk --apparent-size "$tree" | cut -f1)
    mkdir "$tree/DEBIAN"
    sed "s/@VERSION@/$version/; s/@ARCH@/$arch/; s/@SIZE@/$size/" packaging/control >"$tree/DEBIAN/control"
    dpkg-deb --root-owner-group -Zgzip -z6 --build "$tree" "$out/gemmtune_${version}_$arch.deb" >/dev/null
}

if ! command -v dpkg-deb >/dev/null; then
    echo "dpkg-deb is missing; install the package dpkg" >&2
    exit 1
fi
mkdir -p "$out"
rm -f "$out"/gemmtune_*.tar.gz "$out"/gemmtune_*.deb "$out/SHA256SUMS"
gather_documents
for arch in $arches; do
    GOOS=linux GOARCH=$arch go build "${build_flags[@]}" -o "$scratch/$arch/gemmtune" ./cmd/gemmtune
    make_archive "$arch"
    make_package "$arch"
done
cd "$out"
sha256sum gemmtune_*.tar.gz gemmtune_*.deb | tee SHA256SUMS
