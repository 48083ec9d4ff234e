#!/usr/bin/env bash
# Builds the programs of this folder and runs them on a real H100, to renew recorded/.
# CUTLASS_PATH names a folder with include/cutlass, and hgemmsim is on PATH.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"
bin=$(mktemp -d)
trap 'rm -r "$bin"' EXIT
for program in calls state frameworks streams tlb time_slices cutlass_ampere cutlass_hopper; do
  extra=()
  [[ $program != cutlass_* ]] || extra=(-DNDEBUG --expt-relaxed-constexpr "-I$CUTLASS_PATH/include")
  nvcc -O3 -std=c++17 -gencode=arch=compute_90a,code=sm_90a "${extra[@]}" "$program.cu" -lcuda \
    -o "$bin/$program"
done

"$bin/calls" >recorded/calls.txt
for fault in bounds misaligned trap assert; do
  "$bin/calls" "$fault" >"recorded/fault-$fault.txt"
done
"$bin/state" >recorded/state.txt
for fault in grid-barrier stack; do
  "$bin/state" "$fault" >"recorded/fault-$fault.txt"
done
"$bin/frameworks" >recorded/frameworks.txt
"$bin/streams" >recorded/streams.txt
"$bin/tlb" >recorded/tlb.csv
"$bin/time_slices" >/dev/null &
"$bin/time_slices" >recorded/time_slices.txt
wait
nvcc -O3 -arch=sm_90a ../../kernels/systems/tenant.cu -o "$bin/tenant"
{
  echo "gpu $(nvidia-smi --query-gpu=name --format=csv,noheader | cut -d' ' -f2)"
  for count in 1 2 3; do
    seq "$count" | xargs -P "$count" -I{} "$bin/tenant" compute 1056 200000 |
      awk -v count="$count" '{ sum += $2 } END { printf "us_per_launch_of_%d %.2f\n", count, sum / NR }'
  done
} >recorded/tenants.txt
for program in cutlass_ampere cutlass_hopper; do
  {
    "$bin/$program" 256
    "$bin/$program" 2048 10
    ncu --clock-control none --metrics sm__cycles_elapsed.max "$bin/$program" 2048 8 |
      awk '$1 == "sm__cycles_elapsed.max" { gsub(",", ""); print $3 }' | sort -n |
      sed -n '5s/^/cycles_2048 /p'
  } >"recorded/$program.txt"
done
launches=(hgemmsim measure --flag=-DWITH_CUBLAS --flag=-lcublas)
"${launches[@]}" --repeats 3 -o recorded/launches-cold.json -- launches.cu
"${launches[@]}" --warm -o recorded/launches-warm.json -- launches.cu 3
