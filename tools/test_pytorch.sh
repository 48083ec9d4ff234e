#!/usr/bin/env bash
# Runs PyTorch under `hgemmsim exec`, and compares it with what an H100 did, after tools/setup.sh.
# It installs PyTorch (5 GB) into .tools/pytorch, unless PYTORCH_PYTHON names a Python that has it.
# Arguments go to unittest: -k layer runs the tests whose names match.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/packages.sh

[[ -f build/CMakeCache.txt ]] || die "run tools/setup.sh first"
cmake --build build --parallel "$(nproc)" --target hgemmsim
python=${PYTORCH_PYTHON:-.tools/pytorch/bin/python}
if [[ -z ${PYTORCH_PYTHON:-} ]]; then
  install_missing python3-venv python3-dev # Triton compiles its launcher against Python's headers.
  [[ -x $python ]] || python3 -m venv .tools/pytorch
  "$python" -m pip install --quiet --disable-pip-version-check \
    torch==2.11.0 transformers==5.27.1 numpy
fi
"$python" -B -m unittest discover --verbose --start-directory tests/pytorch "$@"
