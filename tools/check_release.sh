#!/usr/bin/env bash
# The checks of a release that are too slow for .ci/run, after tools/setup.sh --lab: makes the packages in
# build/packages, runs the tarball's program, and has an outside project and pip each fetch and build
# HEAD.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/packages.sh

grep -qsx HGEMMSIM_LAB:BOOL=ON build/CMakeCache.txt || die "run tools/setup.sh --lab first"
install_missing dpkg-dev file git
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

say "Packages"
cmake --build build --parallel "$(nproc)" --target hgemmsim hgemmsim_api lab
rm -rf build/packages
cpack --config build/CPackConfig.cmake -B build/packages
dpkg-deb --field build/packages/*.deb Package Version Depends
tar -xf build/packages/*.tar.gz -C "$scratch" --strip-components=1
"$scratch/bin/hgemmsim" doctor | grep -F "$scratch/share/hgemmsim"
"$scratch/bin/hgemmsim" run mma-pipelined --mnk 256
"$scratch/bin/hgemmsim" lab -o "$scratch/lab"

say "FetchContent"
cmake -G Ninja -S tests/outside_project -B "$scratch/outside" -DHGEMMSIM_URL="file://$PWD" \
  -DHGEMMSIM_TAG="$(git rev-parse HEAD)"
cmake --build "$scratch/outside" --parallel "$(nproc)"
"$scratch/outside/banks"

say "pip, from a git URL"
pip_install "${python_requirements[@]}"
HGEMMSIM_PACKAGE="git+file://localhost$PWD@$(git rev-parse HEAD)" \
  .tools/venv/bin/pytest --basetemp "$scratch/pip" tests/python/installed_test.py
