#!/usr/bin/env python3
"""Compares hgemmsim's cuBLAS, as simulated and as measured on an H100, with NVIDIA's on that GPU.

It exits with 1 if a target is missed. It needs nvcc, and takes a few minutes.
"""

import argparse
import csv
import statistics
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
# Smaller products run in full, since their time depends on what the last launch left in L2.
MAX_FULL_MULTIPLY_ADDS = 2048**3


def simulated_us(program: Path, row: dict[str, str]) -> float:
    is_large = int(row["M"]) * int(row["N"]) * int(row["K"]) > MAX_FULL_MULTIPLY_ADDS
    command = [str(program), "exec", "--quiet", "--timing-only", *(["--fast"] if is_large else [])]
    command += ["--flag=-lcublasLt", str(FOLDER / "benchmark.cu")]
    command += [row["M"], row["N"], row["K"], row["layout"]]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[-1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=FOLDER.parents[1] / "build/bin/hgemmsim")
    program = parser.parse_args().program
    with (FOLDER / "h100.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))

    speeds, errors, own_errors = [], [], []
    print(
        f"{'M x N x K':>22} {'Plan':>14} {'NVIDIA':>10} {'Ours':>9} {'Simulated':>10} {'Error':>7}"
    )
    for row in rows:
        nvidia, ours = float(row["nvidia_us"]), float(row["ours_us"])
        simulated = simulated_us(program, row)
        speeds.append(nvidia / ours)
        errors.append(abs(simulated / nvidia - 1))
        own_errors.append(abs(simulated / ours - 1))
        shape = "{M}x{N}x{K} {layout}".format_map(row)
        print(
            f"{shape:>22} {row['plan']:>14} {nvidia:10.2f} {ours:9.2f} {simulated:10.2f}"
            f" {simulated / nvidia - 1:+7.1%}",
            flush=True,
        )
    speed, error = statistics.geometric_mean(speeds), statistics.mean(errors)
    print(f"On the GPU, ours has {speed:.1%} of NVIDIA's speed, and {min(speeds):.1%} at worst.")
    for name, of in (("NVIDIA's", errors), ("ours", own_errors)):
        print(f"Simulated against {name}: {statistics.mean(of):.1%}, and {max(of):.1%} at worst.")
    return 0 if speed >= 0.9 and min(speeds) >= 0.75 and error <= 0.1 else 1


if __name__ == "__main__":
    sys.exit(main())
