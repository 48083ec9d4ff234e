#!/usr/bin/env bash
# Usage: tools/setup.sh [--python] [--lab] [--nvdisasm] [--mpi] [--preset NAME]
#
# Installs the packages that are missing (Debian 12, Ubuntu 24.04 or later), builds
# build/bin/hgemmsim, and simulates a tensor-core HGEMM. It needs no GPU and no CUDA Toolkit.
#
#   --python       Also build the Python package in build/python, for the Python of .tools/venv.
#   --lab          Also build the browser lab. This fetches Emscripten from conda-forge.
#   --nvdisasm     Also fetch nvdisasm into .tools/bin. Your own .cu and .cubin files need it.
#   --mpi          Also install Open MPI, for sweeps under mpirun or srun.
#   --preset NAME  Configure build/ with this preset of CMakePresets.json (default: release).
set -euo pipefail
script=$(readlink -f "$0")
cd "$(dirname "$script")/.."
source tools/packages.sh

with_python=false
with_lab=false
with_nvdisasm=false
with_mpi=false
preset=
while (($# > 0)); do
  case $1 in
    --python) with_python=true ;;
    --lab) with_lab=true ;;
    --nvdisasm) with_nvdisasm=true ;;
    --mpi) with_mpi=true ;;
    --preset)
      preset=${2:-}
      [[ -n $preset ]] || die "--preset needs a name"
      shift
      ;;
    -h | --help)
      sed -n '2,/^set /s/^# \?//p' "$script"
      exit
      ;;
    *) die "unknown option '$1'; see --help" ;;
  esac
  shift
done

install_missing g++ cmake ninja-build pkg-config libboost-program-options-dev libfmt-dev \
  libgmock-dev libgtest-dev libhwy-dev liblz4-dev libspdlog-dev libssl-dev libyaml-cpp-dev \
  libzstd-dev libjs-chart.js nlohmann-json3-dev patch
if $with_mpi; then install_missing libopenmpi-dev openmpi-bin; fi
if $with_nvdisasm; then fetch_nvdisasm; fi
options=()
targets=(hgemmsim hgemmsim_api)
if $with_python; then
  install_missing python3-dev
  pip_install "${python_requirements[@]}"
  options=(-DHGEMMSIM_PYTHON=ON -DPython_EXECUTABLE="$PWD/.tools/venv/bin/python")
  targets+=(_core)
fi
if $with_lab; then
  fetch_lab_tools
  options+=(-DHGEMMSIM_LAB=ON)
  targets+=(lab)
fi

say "Building"
if $with_mpi || $with_python || $with_lab ||
  [[ -n $preset || ! (-f build/build.ninja || -f build/Makefile) ]]; then
  cmake --preset "${preset:-release}" -B build --log-level=WARNING "${options[@]}"
fi
cmake --build build --parallel "$(nproc)" --target "${targets[@]}"

example=(build/bin/hgemmsim run mma-pipelined --mnk "1024,1024,1024")
say "${example[*]}"
"${example[@]}"
