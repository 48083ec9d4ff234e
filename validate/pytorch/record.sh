#!/usr/bin/env bash
# Runs the programs of this folder on a real H100, to renew recorded/. It needs PyTorch 2.11 for
# CUDA 13 and transformers, and the GPU to itself.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"
export TORCH_CUDNN_SDPA_DEPRIORITIZED=1  # As under `hgemmsim exec`.

tokens=(1 4 16 64 128 256 512 1024 2048)
python3 decoder_layer.py "${tokens[@]}" --attention flash --trials 9 >recorded/decoder_layer.jsonl
python3 decoder_layer.py "${tokens[@]}" --attention flash --kernels \
  >recorded/decoder_layer_kernels.jsonl
python3 operations.py | grep -v '"blas_' >recorded/operations.jsonl
python3 scaled_mm.py >recorded/scaled_mm.jsonl
for type in float16 float32; do
  python3 generate.py EleutherAI/pythia-14m --dtype $type --tokens 32 \
    >recorded/pythia-14m-$type.jsonl
done
