#!/usr/bin/env python3
"""Compares the simulator's sustained times with those of long runs on a real GPU.

Cases are captured as for score.py. With --measure, it renews the records on this machine's GPU,
which it keeps busy for about a second a case.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import errors
import records
from capture import capture_missing, workload_of, write_whole
from cases import FOLDER, ROOT, Case, pick
from score import choose

# Shorter launches spend much of their time in the gaps between them, and seldom reach the limit.
MIN_CYCLES = 35_000
MAX_CYCLES = 700_000
CASES_OF_FAMILY = 4
SECONDS = 0.5
COLUMNS = ["case", "time_us", "watts"]


def run_json(*command: object) -> Any:
    words = [str(word) for word in command]
    return json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)


def cases_to_measure() -> list[Case]:
    """In each family of products, its busiest case and a few at random; in the others, one.

    The energy model has no cost for 8-bit floats, so their family is left out.
    """
    launches = records.read(FOLDER / "records/h100.csv")

    def tensor_load(case: Case) -> float:
        return float(launches[case.name]["tensor_active_cycles"] / launches[case.name]["cycles"])

    families: dict[str, dict[str, Case]] = {}
    for case in choose("all", [], 1):
        is_left_out = "torch" in case.family or "float8" in case.family
        if MIN_CYCLES <= launches[case.name]["cycles"] <= MAX_CYCLES and not is_left_out:
            families.setdefault(case.family, {})[case.name] = case
    chosen = []
    for cases in families.values():
        busiest = cases.pop(max(cases.values(), key=tensor_load).name)
        count = CASES_OF_FAMILY - 1 if tensor_load(busiest) > 0 else 0
        chosen += [busiest, *(cases[name] for name in pick(cases, count, "sustained"))]
    return chosen


def measure(arguments: argparse.Namespace) -> None:
    cases = cases_to_measure()
    capture_missing(cases, arguments.program, arguments.jobs)
    workloads = [workload_of(case.name) for case in cases]
    options = ["--timer", "events", "--power", SECONDS, "-o", "-"]
    found = run_json(arguments.program, "measure", *workloads, *options)
    lines = [f"# {found['device']['name']}, idle at {found['idle_watts']:.0f} W", ",".join(COLUMNS)]
    for case, reading in zip(cases, found["cases"], strict=True):
        power = reading["power"]
        lines.append(f"{case.name},{power['launch_us']:.5g},{power['watts']:.0f}")
    write_whole(arguments.records, "\n".join([*lines, ""]).encode())


def score(arguments: argparse.Namespace) -> None:
    lines = arguments.records.read_text().splitlines()[1:]
    rows = {row["case"]: row for row in csv.DictReader(lines)}
    cases = [case for case in choose(arguments.split, arguments.patterns, 1) if case.name in rows]
    if not cases:
        raise ValueError(f"{arguments.records} has no such case of the {arguments.split} split")
    capture_missing(cases, arguments.program, arguments.jobs)

    def errors_of(case: Case) -> list[float]:
        options = ["--gpu", arguments.gpu, "--warm", "--fast", "--timing-only", "--threads", 1]
        report = run_json(arguments.program, "run", workload_of(case.name), *options, "--json", "-")
        time_us, watts = (float(rows[case.name][column]) for column in COLUMNS[1:])
        sustained = report["sustained"]
        ratios = [sustained["time_us"] / time_us, report["back_to_back_us"] / time_us]
        return [100 * (ratio - 1) for ratio in [*ratios, sustained["watts"] / watts]]

    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(errors_of, cases))
    figures = ["Sustained time", "With no power limit", "Power"]
    by_case = [
        [case.name, *map(errors.signed, row)] for case, row in zip(cases, results, strict=True)
    ]
    summary = [
        [name, len(column), *errors.mean_bias_worst(column)]
        for name, column in zip(figures, zip(*results, strict=True), strict=True)
    ]
    print(errors.table(["Case", *figures], by_case))
    print(errors.table(["Figure", "Cases", "Mean", "Bias", "Worst"], summary), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="choose cases as for score.py")
    add("--gpu", default="h100", help="the GPU whose records are used (default: h100)")
    add("--split", choices=["tuning", "held-out", "all"], default="tuning", help="default: tuning")
    add("--measure", action="store_true", help="measure all cases, and score none")
    add("--records", type=Path, metavar="FILE", help="default: records/GPU-sustained.csv")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="default: one for each core")
    add("--program", default=str(ROOT / "build/bin/hgemmsim"), help="default: build/bin/hgemmsim")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    arguments.records = arguments.records or FOLDER / f"records/{arguments.gpu}-sustained.csv"
    (measure if arguments.measure else score)(arguments)


if __name__ == "__main__":
    try:
        main()
    except (ImportError, OSError, RuntimeError, ValueError, subprocess.CalledProcessError) as error:
        print(f"sustained.py: {error}", file=sys.stderr)
        sys.exit(2)
