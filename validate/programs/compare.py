#!/usr/bin/env python3
"""Runs this folder's timed programs under `hgemmsim exec`, and compares with recorded/.

Exits with 1 if bits differ, or a figure that has a limit is beyond it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
LIMITS = {"cycles_2048": 0.06, "pipeline_on_streams_1": 0.1, "pipeline_on_streams_2": 0.1}
CUTLASS = ["cutlass_ampere", "cutlass_hopper"]
GROUPS = ["copies", "launches", "sharing", "pipeline"]


def figures(text: str) -> dict[str, str]:
    return dict(line.split() for line in text.splitlines())


def simulate(hgemmsim: str, words: list[str]) -> dict[str, str]:
    """What the program prints, and as cycles_2048 the cycles of its first launch."""
    with tempfile.TemporaryDirectory() as scratch:
        summary = Path(scratch) / "summary.json"
        command = [hgemmsim, "exec", "--quiet", "--json", str(summary), *words]
        found = figures(subprocess.check_output(command, text=True))
        for launch in json.loads(summary.read_text())["launches"][:1]:
            found["cycles_2048"] = str(launch["cycles"])
        return found


def compare(program: str, simulated: dict[str, str]) -> bool:
    passed = True
    for name, real in figures((FOLDER / "recorded" / f"{program}.txt").read_text()).items():
        if name not in simulated:
            continue
        if name.startswith("hash"):
            holds = simulated[name] == real
            verdict = "same" if holds else "differs"
        else:
            error = float(simulated[name]) / float(real) - 1
            holds = abs(error) <= LIMITS.get(name, float("inf"))
            verdict = f"{error:+.1%}" + ("" if holds else " over the limit")
        print(f"{program:15} {name:31} {real:>16} {simulated[name]:>16}  {verdict}", flush=True)
        passed &= holds
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(GROUPS + CUTLASS)}; default: all")
    parser.add_argument("--hgemmsim", default=str(FOLDER.parent.parent / "build/bin/hgemmsim"))
    arguments = parser.parse_args()
    parts: list[str] = arguments.parts or GROUPS + CUTLASS
    if not set(parts) <= set(GROUPS + CUTLASS):
        parser.error(f"the parts are {', '.join(GROUPS + CUTLASS)}")
    include = Path(os.environ.get("CUTLASS_PATH", "")) / "include"
    if set(parts) & set(CUTLASS) and not (include / "cutlass").is_dir():
        parser.error("CUTLASS_PATH must name a folder with include/cutlass")
    flags = ["--flag=-DNDEBUG", "--flag=-expt-relaxed-constexpr", f"--flag=-I{include}"]

    print(f"{'':47} {'H100':>16} {'Simulated':>16}")
    passed = True
    for part in parts:
        program = part if part in CUTLASS else "streams"
        source = str(FOLDER / f"{program}.cu")
        words = [*flags, source, "2048", "10"] if part in CUTLASS else [source, part]
        passed &= compare(program, simulate(arguments.hgemmsim, words))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
