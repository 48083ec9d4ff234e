#!/usr/bin/env bash
# Usage: tools/fuzz.sh [SECONDS [TARGET...]]
#
# Fuzzes each parser (ptx, sass, trace, expression, yaml, npy, cubin) with libFuzzer, under the address and
# undefined-behaviour sanitizers, for 600 seconds by default. What a target finds is left in
# build-fuzz/found; once it is mended, add its minimal form to that parser's tests.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/packages.sh

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=(ptx sass trace expression yaml npy cubin)

# Inputs that reach deep into a parser, besides those of tests/fuzz.
seeds_of() {
  case $1 in
    ptx) echo traces/listings/*.ptx tests/cli/data/*.ptx tests/study/data/*.ptx ;;
    sass) echo traces/listings/*.sass ;;
    trace) echo traces/examples/* tests/trace/samples/* tests/study/data/*.trace ;;
    expression | yaml | npy | cubin) ;;
    *) die "unknown target '$1'" ;;
  esac
}

install_missing clang libclang-rt-dev
cmake --preset fuzz --log-level=WARNING
cmake --build --preset fuzz
status=0
for target in "${targets[@]}"; do
  corpus=build-fuzz/corpus/$target
  mkdir -p "$corpus" build-fuzz/found
  seeds=$(seeds_of "$target")
  for seed in $seeds tests/fuzz/seeds/"$target"/*; do
    if [[ -f $seed ]]; then cp "$seed" "$corpus"; fi
  done
  say "Fuzzing $target for $seconds s"
  HGEMMSIM_FUZZ=$target build-fuzz/tests/fuzzer "$corpus" -max_total_time="$seconds" -timeout=25 \
    -max_len=40000 -rss_limit_mb=4096 -verbosity=0 -print_final_stats=1 \
    -artifact_prefix="build-fuzz/found/$target-" || status=1
done
exit $status
