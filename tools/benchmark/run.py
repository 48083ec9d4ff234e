#!/usr/bin/env python3
"""Measure the simulator's speed and memory against its targets, and print a Markdown table.

Exits 1 if a target is missed. Run it on an idle machine; it needs nvcc and nvdisasm.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
MMA = str(HERE / "mma-4-stages.yaml")
WGMMA = str(HERE / "wgmma-256-4-stages.yaml")
MANY_CORES = 16


@dataclass(frozen=True)
class Run:
    seconds: float
    instructions: int
    peak_mb: float
    results: str


@dataclass(frozen=True)
class Row:
    label: str
    unit: str
    target: float
    figure: Callable[[], float]
    is_least: bool = False


@dataclass(frozen=True)
class Simulator:
    binary: str
    threads: int

    def call(self, *words: str) -> bytes:
        done = subprocess.run([self.binary, *words], stdout=subprocess.PIPE, check=False)
        if done.returncode != 0:
            sys.exit(f"hgemmsim {' '.join(words)} ended with status {done.returncode}")
        return done.stdout

    def trace_mb(self, *words: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "run.trace.zst")
            self.call("trace", *words, "-o", str(trace))
            return trace.stat().st_size / 1e6


@cache
def run(simulator: Simulator, *words: str) -> Run:
    """The whole process. A short run is repeated, which also warms the compile cache."""
    runs: list[Run] = []
    while len(runs) < 5 and (not runs or runs[-1].seconds < 5):
        start = time.perf_counter()
        output = simulator.call("run", *words, "--json", "-", "--threads", str(simulator.threads))
        seconds = time.perf_counter() - start
        report = json.loads(output)
        peak_mb = report.pop("host")["peak_memory_bytes"] / 1e6
        instructions = report["counters"]["warp_instructions"]
        runs.append(Run(seconds, instructions, peak_mb, json.dumps(report)))
    return min(runs, key=lambda one: one.seconds)


def rows(simulator: Simulator) -> list[Row]:
    def timed(shape: str, workload: str = MMA, on: Simulator = simulator) -> Run:
        return run(on, workload, "--mnk", shape, "--timing-only")

    def peer(name: str) -> float:
        return run(simulator, str(HERE / f"peer-{name}.yaml"), "--gpu", "v100").seconds

    def speed_up() -> float:
        one, many = (timed("4096", on=Simulator(simulator.binary, n)) for n in (1, MANY_CORES))
        if one.results != many.results:
            sys.exit("the results depend on the number of threads")
        return one.seconds / many.seconds

    table = [
        Row("`peer-tiled`, v100, with values", "s", 0.21, lambda: peer("tiled")),
        Row("`peer-wmma`, v100, with values", "s", 0.15, lambda: peer("wmma")),
        Row(
            "`mma-pipelined` 256³, with values",
            "s",
            0.1,
            lambda: run(simulator, "mma-pipelined", "--mnk", "256").seconds,
        ),
        Row(
            "`mma-4-stages` 2048³, timing only",
            "million warp instructions a second",
            3,
            lambda: timed("2048").instructions / timed("2048").seconds / 1e6,
            is_least=True,
        ),
        Row("`mma-4-stages` 4096³, timing only", "s", 12, lambda: timed("4096").seconds),
        Row(
            "`mma-4-stages` 4096³, with values and the check",
            "s",
            25,
            lambda: run(simulator, MMA, "--mnk", "4096").seconds,
        ),
        Row(
            "`wgmma-256-4-stages` 4096³, timing only", "s", 4, lambda: timed("4096", WGMMA).seconds
        ),
        Row(
            "Memory of `mma-4-stages` 4096³, timing only", "MB", 400, lambda: timed("4096").peak_mb
        ),
        Row(
            "Memory at ten times K, from 1024×1024×2048",
            "times",
            1.25,
            lambda: timed("1024,1024,20480").peak_mb / timed("1024,1024,2048").peak_mb,
        ),
        Row(
            "Compressed trace of `mma-4-stages` 4096³",
            "MB",
            50,
            lambda: simulator.trace_mb(MMA, "--mnk", "4096"),
        ),
    ]
    if len(os.sched_getaffinity(0)) >= MANY_CORES:
        label = f"{MANY_CORES} cores against 1, `mma-4-stages` 4096³"
        table.append(Row(label, "times", 8, speed_up, is_least=True))
    return table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="keep the rows whose label has this")
    parser.add_argument("--binary", default=str(HERE.parent.parent / "build/bin/hgemmsim"))
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    simulator = Simulator(options.binary, options.threads)
    chosen = [row for row in rows(simulator) if options.word in row.label]
    if not chosen:
        sys.exit(f"no row has '{options.word}'")
    for workload in (MMA, WGMMA):
        simulator.call("run", workload, "--mnk", "256")

    print("| Run | Measured | Target | Met |\n|---|---:|---:|---|")
    missed = 0
    for row in chosen:
        figure = row.figure()
        met = figure >= row.target if row.is_least else figure <= row.target
        missed += not met
        cells = (row.label, f"{figure:.3g} {row.unit}", f"{row.target:g}", "yes" if met else "no")
        print(f"| {' | '.join(cells)} |", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
