#!/usr/bin/env python3
"""Measure what `exec --fast --timing-only` needs for a Llama-8B layer at 2,048 tokens.

Run it on two idle cores, with a Python that has PyTorch. The first run starts with an empty cache
of disassembled kernels. Exits 1 if a run takes over a minute or over 4 GB.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
MAX_SECONDS, MAX_GB = 60, 4


def measure(cache: str) -> tuple[float, float, float]:
    """Returns the wall seconds, the CPU seconds, and a bound on the memory in GB."""
    command: list[str | Path] = [
        ROOT / "build/bin/hgemmsim",
        "exec",
        "-q",
        "--fast",
        "--timing-only",
        "--",
    ]
    command += [sys.executable, ROOT / "validate/pytorch/decoder_layer.py", "2048"]
    start = time.perf_counter()
    child = subprocess.Popen(
        list(map(str, command)),
        env=os.environ | {"HGEMMSIM_CACHE": cache},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit("the simulation failed")
    # ru_maxrss is that of the largest process, and there are three: Python, hgemmsim and nvdisasm.
    peak_gb = 3 * usage.ru_maxrss * 1024 / 1e9
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_gb


def main() -> int:
    print("| Run | Wall time | CPU time | Memory |\n|---|--:|--:|--:|")
    missed = False
    with tempfile.TemporaryDirectory() as cache:
        for name in "First", "Later":
            seconds, cpu_seconds, gb = measure(cache)
            print(f"| {name} | {seconds:.0f} s | {cpu_seconds:.0f} s | under {gb:.1f} GB |")
            missed |= seconds > MAX_SECONDS or gb > MAX_GB
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
