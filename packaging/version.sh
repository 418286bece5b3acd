#!/usr/bin/env bash
# Prints the checkout's version, in a form that Debian sorts rightly: 1.2.0 at the tag v1.2.0, 1.2.0~rc1 at v1.2.0-rc1,
# and 1.2.0+4.g7df30c2 four commits later. Before the first tag, commits count from 0.0.0. Edits add "dirty".
set -euo pipefail
cd "$(dirname "$0")/.."

if [ ! -e .git ]; then
    echo 0.0.0+unknown
    exit
fi
if tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' --match '[0-9]*' 2>/dev/null); then
    commits=$(git rev-list --count "$tag..HEAD")
else
    tag=0.0.0 commits=$(git rev-list --count HEAD)
fi
version=$(tr - '~' <<<"${tag#v}")
dirty=$(git diff --quiet HEAD || echo .dirty)
if [ "$commits" != 0 ] || [ -n "$dirty" ]; then
    version+="+$commits.g$(git rev-parse --short HEAD)$dirty"
fi
echo "$version"
