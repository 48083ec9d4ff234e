#!/usr/bin/env bash
# Builds and runs the tests, after tools/setup.sh. Arguments go to ctest: -R Trace runs those whose
# names match. A test that needs the CUDA Toolkit or a GPU is skipped without it.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/packages.sh

[[ -f build/CMakeCache.txt ]] || die "run tools/setup.sh first"
export CUTLASS_PATH=${CUTLASS_PATH:-$PWD/.tools/cutlass}

# These repeat other tests on more inputs, or build the simulator again. With them, a first run on two
# cores would pass half an hour. HGEMMSIM_THOROUGH=1 runs them, and so does any argument.
slow=('^Guide$' 'KeyDirection.HoldsOverEachKeysWholeRange/every-pipe' 'RandomKernels.*/[2-9]'
  'HopperProgram.EveryCaseEndsAsOnTheH100/"ptx"' 'Triton.PtxGivesTheBits' 'Triton.ValidationFinds'
  'Presets.GiveTheBitsOfTheCard' 'Calibration.HoldsForKernels' 'CublasGroup.*/"tiles"'
  'FetchedToolchain.*/13_5' 'TheLessonsKernelsHaveTheBits')
if [[ $# == 0 && -z ${HGEMMSIM_THOROUGH:-} ]]; then
  set -- --exclude-regex "$(IFS='|' && echo "${slow[*]}")"
fi

cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error --timeout 300 "$@"
