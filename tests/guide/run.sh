#!/usr/bin/env bash
# Follows docs/extending.md: applies its diff blocks to a copy of the sources, then builds and runs
# the tests that they add. Usage: run.sh CMAKE [CONFIGURE_OPTION...]
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
cmake=$1

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r --parents CMakeLists.txt configs sim tools/cmake tests/ptx/ptx_harness.* "$copy"

# shellcheck disable=SC2016  # The backquotes are Markdown's.
sed -n '/^```diff$/,/^```$/{/^```/!p}' docs/extending.md |
  patch --directory "$copy" --strip 1 --fuzz 0 --force

# The build type None has no optimisation, which makes the build quick.
"$cmake" -S tests/guide -B "$copy/build" -DPATCHED_COPY="$copy" -DCMAKE_BUILD_TYPE=None "${@:2}"
"$cmake" --build "$copy/build" --target guide_test --parallel 2
"$copy/build/guide_test"
