#!/usr/bin/env bash
# Runs the kernels of this folder on an sm_90 GPU, and prints hashes.txt. Each kernel's results stay
# in FOLDER, as NAME.bin and, built with -use_fast_math, as fast/NAME.bin.
# Usage: record.sh FOLDER
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
flags=(-w -std=c++20 -fmad=false -I"$here/../../..")
mkdir -p "$1/fast"
cd "$1"
nvcc "${flags[@]}" "$here/record.cu" -o record -lcuda
for name in arithmetic control cooperation functions matrices; do
  nvcc "${flags[@]}" -arch=sm_90a -cubin "$here/$name.cu" -o "$name.cubin"
done
for name in arithmetic functions; do
  nvcc "${flags[@]}" -arch=sm_90a -cubin -use_fast_math "$here/$name.cu" -o "fast/$name.cubin"
done
./record ./*.cubin >&2
(cd fast && ../record ./*.cubin >&2)
echo "version 1 gpu $(nvidia-smi --query-gpu=name --format=csv,noheader | head -n 1)"
for file in *.bin fast/*.bin; do echo "${file%.bin} $(sha256sum "$file" | cut -c 1-16)"; done
