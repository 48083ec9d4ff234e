#!/usr/bin/env bash
# Makes a wheel in dist/, and prints its name. It first runs tools/setup.sh if build/ does not have
# the Python package and the lab, and it compiles only what has changed. The wheel carries the
# libraries that it needs, so it runs on any Linux with this machine's glibc or a later one.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/packages.sh

[[ $(grep -csEx 'HGEMMSIM_(PYTHON|LAB):BOOL=ON' build/CMakeCache.txt) == 2 ]] ||
  tools/setup.sh --python --lab >&2
pip_install scikit-build-core==1.2.1 auditwheel==6.8.2 patchelf==0.19.3.0
cmake --build build --parallel "$(nproc)" --target hgemmsim _core lab >&2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

say "Packing the wheel"
export PATH=$PWD/.tools/venv/bin:$PATH
SKBUILD_CMAKE_SOURCE_DIR=tools/cmake/wheel SKBUILD_CMAKE_DEFINE="HGEMMSIM_BUILD=$PWD/build" \
  pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$scratch" . >&2
auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/*.whl 2>"$scratch/log" ||
  die "$(cat "$scratch/log")"
wheel=("$scratch"/repaired/*.whl)
mkdir -p dist
mv "${wheel[0]}" dist
echo "dist/${wheel[0]##*/}"
