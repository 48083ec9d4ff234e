#!/usr/bin/env python3
"""Time hgemmsim.triton's autotuning of 16 tilings of a 2048³ HGEMM, and print JSON.

Triton compiles the candidates before the clock starts. The time includes disassembling and
estimating each, and simulating the best one in full with values. run.py holds the target.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import hgemmsim
import numpy as np

SIZE = 2048
TILES = ((64, 64, 4), (128, 64, 4), (128, 128, 8), (128, 256, 8))  # M, N and warps.


def grid(meta: dict[str, Any]) -> tuple[int, int]:
    return SIZE // meta["tile_m"], SIZE // meta["tile_n"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--compare", action="store_true", help="also simulate every candidate in full"
    )
    options = parser.parse_args()
    sys.path.append(str(Path(__file__).resolve().parents[2] / "validate/triton"))
    triton, matmul = import_module("triton"), import_module("triton_kernels").matmul
    configs = [
        triton.Config({"tile_m": m, "tile_n": n, "tile_k": k}, num_warps=warps, num_stages=stages)
        for (m, n, warps), k, stages in itertools.product(TILES, (32, 64), (3, 4))
    ]
    kernel = triton.autotune(configs, key=["m", "n", "k"])(matmul)
    a, b = np.random.default_rng(1).integers(-2, 3, (2, SIZE, SIZE)).astype(np.float16)
    c = np.zeros_like(a)
    args = (grid, a, b, c, SIZE, SIZE, SIZE)

    with tempfile.TemporaryDirectory() as folder:
        os.environ["HGEMMSIM_CACHE"] = folder
        for config in configs:
            hgemmsim.triton.export(Path(folder, "one.yaml"), matmul, *args, **config.all_kwargs())
        start, cpu_start = time.perf_counter(), sum(os.times()[:4])
        run = hgemmsim.triton.launch(kernel, *args, threads=options.threads)
        figures = {
            "seconds": time.perf_counter() - start,
            "cpu_seconds": sum(os.times()[:4]) - cpu_start,
            "config": run.config,
        }
        if not np.array_equal(c, (a.astype(np.float32) @ b.astype(np.float32)).astype(c.dtype)):
            sys.exit("the product is wrong")
        if options.compare:
            full = hgemmsim.triton.launch(
                kernel, *args, threads=options.threads, timing_only=True, estimate_candidates=False
            )
            pairs = zip(run.candidates, full.candidates, strict=True)
            errors = [abs(estimate["time_us"] / row["time_us"] - 1) for estimate, row in pairs]
            figures["mean_error_percent"] = 100 * sum(errors) / len(errors)
            figures["worst_error_percent"] = 100 * max(errors)
            figures["slower_than_best_percent"] = 100 * (run.time_us / full.time_us - 1)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
