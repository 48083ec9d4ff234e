#!/usr/bin/env python3
"""Compare `run --fast` with the full simulation, print Markdown tables, and check the targets.

Exits 1 if a target is missed. The full simulations of the whole ladder at 4096 cubed take hours.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent.parent
MOST_ERROR = 0.02
MOST_SECONDS = 10
HUGE_SHAPES = ["16384x4096x14336", "32768"]


def ladder() -> list[str]:
    lines = (ROOT / "kernels/ladder.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def run(options: argparse.Namespace, kernel: str, shape: str, fast: bool) -> tuple[Any, float]:
    """The report, and the seconds that the whole process took."""
    command = [options.binary, "run", kernel, "--mnk", shape, "--json", "-"]
    command += ["--threads", str(options.threads), "--fast" if fast else "--timing-only"]
    command += [word for setting in options.set for word in ("--set", setting)]
    if fast and options.budget:
        command += ["--fast-budget", options.budget]
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"{kernel} at {shape}: the simulator ended with status {done.returncode}")
    return json.loads(done.stdout), time.perf_counter() - start


def simulated(report: Any) -> int:
    samples = report["fast"].get("samples", [report["counters"]])
    return sum(sample["warp_instructions"] for sample in samples)


def compare(options: argparse.Namespace) -> bool:
    print("| Kernel | Shape | Simulated | Full cycles | Cycles | Time | DRAM reads |")
    print("|---|---|---:|---:|---:|---:|---:|")
    worst = 0.0
    for kernel in options.kernels:
        fast, _ = run(options, kernel, options.mnk, fast=True)
        full = (
            run(options, kernel, options.mnk, fast=False)[0] if fast["fast"]["estimated"] else fast
        )
        cycles, times = (fast[key] / full[key] - 1 for key in ("cycles", "time_us"))
        dram = fast["counters"]["dram_read_bytes"] / full["counters"]["dram_read_bytes"] - 1
        part = simulated(fast) / full["counters"]["warp_instructions"]
        worst = max(worst, abs(cycles), abs(times))
        print(
            f"| `{Path(kernel).stem}` | {options.mnk} | {part:.1%} | {full['cycles']:,} "
            f"| {cycles:+.1%} | {times:+.1%} | {dram:+.0%} |",
            flush=True,
        )
    met = worst <= MOST_ERROR
    print(f"\n- Within {MOST_ERROR:.0%} ({worst:.1%}): {'met' if met else 'MISSED'}\n")
    return met


def time_huge_shapes(options: argparse.Namespace) -> bool:
    print("| Kernel | Shape | Warp instructions simulated, millions | Seconds | Peak MB |")
    print("|---|---|---:|---:|---:|")
    slowest = 0.0
    for kernel in options.kernels:
        for shape in HUGE_SHAPES:
            report, seconds = run(options, kernel, shape, fast=True)
            slowest = max(slowest, seconds)
            print(
                f"| `{Path(kernel).stem}` | {shape} | {simulated(report) / 1e6:.0f} "
                f"| {seconds:.1f} | {report['host']['peak_memory_bytes'] / 1e6:.0f} |",
                flush=True,
            )
    met = slowest < MOST_SECONDS
    print(f"\n- Under {MOST_SECONDS} s each ({slowest:.1f}): {'met' if met else 'MISSED'}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=ladder(), help="by default, the ladder")
    parser.add_argument("--binary", default=str(ROOT / "build/bin/hgemmsim"))
    parser.add_argument("--only", choices=["error", "speed"])
    parser.add_argument("--mnk", default="4096", help="the shape at which to measure the error")
    parser.add_argument("--budget", help="passed on as --fast-budget")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()

    accurate = options.only == "speed" or compare(options)
    quick = options.only == "error" or time_huge_shapes(options)
    return int(not (accurate and quick))


if __name__ == "__main__":
    sys.exit(main())
