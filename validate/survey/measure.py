#!/usr/bin/env python3
"""Measures every case on this machine's GPU, and writes its records.

It needs PyTorch, Triton, nvcc and Nsight Compute, and the GPU to itself. It changes none of the
GPU's settings.
"""

import argparse
import csv
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import metrics
import profiler
import records
from cases import FOLDER
from families import FAMILIES

NCU = shlex.split("""ncu --clock-control none --cache-control all --nvtx --csv --page raw
    --print-units base --metrics sm__cycles_elapsed.max""")
BLAS = ("libcublasLt.so.13", "libcublas.so.13")
# The method, the group of families, and the most that the turn may take of the time that is left.
# Triton's kernels come last, since they compile meanwhile. A run of Nsight Compute holds the
# counters until it exits, so a turn that needs none follows it.
TURNS = [
    ("count", "others", 0.3),
    ("count", "blas", 0.2),
    ("ncu", "others", 0.25),
    ("identify", "others", 0.2),
    ("ncu", "blas", 0.1),
    ("identify", "blas", 0.2),
    ("identify", "triton", 0.4),
    ("count", "triton", 0.9),
    ("ncu", "triton", 0.65),
]


@dataclass
class Worker:
    stem: Path
    process: subprocess.Popen[bytes]

    def wait_for(self, suffix: str, deadline: float) -> bool:
        while not self.stem.with_suffix(suffix).exists():
            if self.process.poll() is not None or time.monotonic() > deadline:
                return self.stem.with_suffix(suffix).exists()
            time.sleep(0.02)
        return True

    def take_turn(self, deadline: float, share: float) -> None:
        if not self.wait_for(".ready", deadline):
            return
        draft = self.stem.with_suffix(".draft")
        draft.write_text(str(share * (deadline - time.monotonic())))
        draft.replace(self.stem.with_suffix(".turn"))
        self.wait_for(".done", deadline)


def start(method: str, group: str, families: list[str], work: Path) -> Worker:
    stem = work / f"{method}-{group}"
    command = [sys.executable, str(FOLDER / "on_gpu.py"), method, str(stem), *families]
    if group == "blas":
        command = ["env", "LD_PRELOAD=" + ":".join(str(work / name) for name in BLAS), *command]
    if method == "ncu":
        command = [*NCU, "--log-file", f"{stem}.csv", *command]
    with open(f"{stem}.log", "w") as log:
        environment = os.environ | {"LC_ALL": "C", "OMP_NUM_THREADS": "1"}
        return Worker(
            stem, subprocess.Popen(command, cwd=work, env=environment, stdout=log, stderr=log)
        )


def measure(work: Path, libraries: Path, seconds: float, families: list[str]) -> None:
    begin = time.monotonic()
    deadline = begin + seconds
    # The libraries go into a folder without the simulator's driver, which they would load.
    for name in BLAS:
        shutil.copy(libraries / name, work)
    profiler.LIBRARY.build()
    groups: dict[str, list[str]] = {"others": [], "blas": [], "triton": []}
    for name in families:
        groups.get(name.split("-")[0], groups["others"]).append(name)
    compiler = subprocess.Popen(
        [sys.executable, FOLDER / "compile_ahead.py", work / "compiled", *families]
    )
    turns = [turn for turn in TURNS if groups[turn[1]]]
    workers = [start(method, group, groups[group], work) for method, group, _ in turns]
    try:
        for (_, _, share), worker in zip(turns, workers, strict=True):
            worker.take_turn(deadline, share)
            print(f"{worker.stem.name} ended after {time.monotonic() - begin:.0f} s", flush=True)
        for worker in workers:
            worker.wait_for(".never", deadline)
    finally:
        for process in [compiler, *(worker.process for worker in workers)]:
            process.terminate()


def ncu_cycles(file: Path) -> dict[str, float]:
    """The cycles of the first kernel in each named range."""
    rows = list(csv.DictReader(line for line in file.open() if line.startswith('"')))[1:]
    cycles: dict[str, float] = {}
    for row in rows:
        ranges = next(cell for column, cell in row.items() if "Push/Pop_Range" in column)
        if ranges.strip():
            cycles.setdefault(
                ranges.split(":")[1], float(row["sm__cycles_elapsed.max"].replace(",", ""))
            )
    return cycles


def merge(work: Path) -> dict[str, dict[str, Any]]:
    """The records of the cases that were counted before the time ran out."""
    found: dict[str, dict[str, Any]] = {}
    for file in sorted(work.glob("*.jsonl")):
        for line in file.read_text().splitlines():
            result = json.loads(line)
            row = found.setdefault(result.pop("case"), {})
            if cycles := result.get("cycles"):
                row["spread_percent"] = (
                    100 * (max(cycles) - min(cycles)) / statistics.median(cycles)
                )
                result |= {key: statistics.median(result[key]) for key in metrics.TIMES}
            row |= result
    for file in work.glob("ncu-*.csv"):
        for name, cycles in ncu_cycles(file).items():
            found.setdefault(name, {})["ncu_cycles"] = cycles
    return {name: row for name, row in found.items() if "cycles" in row}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the records, such as records/h100.csv")
    parser.add_argument("--libraries", type=Path, required=True, help="the folder lib/hgemmsim")
    parser.add_argument("--work", type=Path, required=True, help="a new folder for the logs")
    parser.add_argument("--seconds", type=float, default=600, help="the time limit (default: 600)")
    parser.add_argument(
        "--family",
        action="append",
        choices=FAMILIES,
        metavar="NAME",
        help="measure only this family, and keep the other records; may be repeated",
    )
    arguments = parser.parse_args()
    kept = records.read(arguments.output) if arguments.family else {}
    arguments.work.mkdir()
    measure(
        arguments.work.absolute(),
        arguments.libraries,
        arguments.seconds,
        arguments.family or list(FAMILIES),
    )
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    device = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()[
        0
    ]
    records.write(arguments.output, device.replace(", ", ", driver "), kept | merge(arguments.work))


if __name__ == "__main__":
    main()
