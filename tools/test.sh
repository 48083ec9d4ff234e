#!/usr/bin/env bash
# Builds and runs the tests, after tools/setup.sh. Arguments go to ctest: -R Trace runs those whose
# names match. A test that needs the CUDA Toolkit or a GPU is skipped without it.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/packages.sh

[[ -f build/CMakeCache.txt ]] || die "run tools/setup.sh first"
export CUTLASS_PATH=${CUTLASS_PATH:-$PWD/.tools/cutlass}
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error --timeout 300 "$@"
