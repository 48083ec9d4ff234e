#!/usr/bin/env python3
"""Simulates the measured cases, and prints their errors by family, instruction mix and top stall.

The first run of a case compiles it and caches it as a workload, which needs PyTorch 2.11 and Triton
3.6, and for some families nvcc 13.0.88 and $CUTLASS_PATH. The status is 1 if a case was not scored.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import errors
import records
from capture import capture_missing, value_of, workload_of
from cases import FOLDER, ROOT, Case, pick
from families import FAMILIES
from records import Record

# A case is large above this many warp instructions and L2 sectors together.
LARGE = 12_000_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help="choose cases by the start of their names, with * for any text",
    )
    add("--gpu", default="h100", help="the GPU whose records are scored (default: h100)")
    add("--split", choices=["tuning", "held-out", "all"], default="tuning", help="default: tuning")
    add(
        "--sample",
        type=float,
        default=1,
        metavar="SHARE",
        help="this share of each family's problems",
    )
    add(
        "--fast",
        choices=["large", "all", "none"],
        default="large",
        help="the cases to estimate (default: large)",
    )
    add("--isa", choices=["sass", "ptx"], default="sass", help="with ptx, PyTorch is left out")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change the simulated GPU")
    add("--worst", type=int, default=10, metavar="N", help="list the N worst cases (default: 10)")
    add(
        "--results",
        type=Path,
        metavar="FILE",
        help="keep each result as JSON Lines, and reuse those that are there",
    )
    add("--workloads", action="store_true", help="only print the path of each case's workload")
    add("--records", type=Path, metavar="FILE", help="default: records/GPU.csv")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="default: one for each core")
    add("--program", default=str(ROOT / "build/bin/hgemmsim"), help="default: build/bin/hgemmsim")
    arguments = parser.parse_args()
    if arguments.jobs < 1 or not 0 < arguments.sample <= 1:
        parser.error("--jobs must be at least 1, and --sample above 0 and at most 1")
    return arguments


def choose(split: str, patterns: Sequence[str], share: float) -> list[Case]:
    chosen = []
    for family in FAMILIES.values():
        if split != "all" and family.is_held_out != (split == "held-out"):
            continue
        cases = [
            case
            for case in family.cases()
            if any(fnmatchcase(case.name, pattern + "*") for pattern in patterns or [""])
        ]
        # Candidates are sampled together, so that the pick among them can be scored.
        units = [case.problem if family.has_candidates else case.name for case in cases]
        sample = pick(set(units), max(1, round(share * len(set(units)))), family.name)
        chosen += [case for case, unit in zip(cases, units, strict=True) if unit in sample]
    return chosen


def mismatch(workload: str, record: Record) -> str | None:
    """How a captured launch differs from the measured one."""
    found = {
        key: "x".join(re.findall(r"\d+", value_of(key, workload))) for key in ("grid", "block")
    }
    for key, value in ({"code": value_of("description", workload)} | found).items():
        if value != record.get(key):
            return f"its {key} is {value}, but {record.get(key)} was measured"
    return None


def simulate(name: str, record: Record, arguments: argparse.Namespace) -> dict[str, Any]:
    """The figures of the report, or a `failure`."""
    workload = workload_of(name, arguments.isa)
    if not workload.exists():
        return {"failure": "it could not be captured"}
    command = [arguments.program, "run", workload, "--gpu", arguments.gpu, "--isa", arguments.isa]
    command += ["--timing-only", "--threads", "1", "--json", "-"]
    command += [f"--set={setting}" for setting in arguments.set]
    is_large = record["warp_instructions"] + record["l2_sectors"] > LARGE
    if arguments.fast == "all" or (arguments.fast == "large" and is_large):
        command.append("--fast")
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        return {"failure": " ".join(run.stderr.split()) or f"status {run.returncode}"}
    report = json.loads(run.stdout)
    return {
        key: report[key]
        for key in ("cycles", "active_cycles", "time_us", "warp_stalls", "counters", "utilisation")
    } | {
        "estimated": report["mode"] == "estimate",
        "seconds": report["host"]["wall_seconds"],
    }


def simulate_all(
    cases: list[Case], measured: dict[str, Record], arguments: argparse.Namespace
) -> dict[str, dict[str, Any]]:
    options = {key: vars(arguments)[key] for key in ("gpu", "fast", "isa", "set")}
    results = {}
    if arguments.results and arguments.results.exists():
        rows = map(json.loads, arguments.results.read_text().splitlines())
        results = {row["case"]: row for row in rows if row["options"] == options}
    left = [case for case in cases if case.name not in results]
    capture_missing(left, arguments.program, arguments.jobs)

    def run(name: str) -> dict[str, Any]:
        captured = workload_of(name)
        cause = captured.exists() and mismatch(captured.read_text(), measured[name])
        result = {"failure": cause} if cause else simulate(name, measured[name], arguments)
        return {"case": name, "options": options} | result

    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        with open(arguments.results or os.devnull, "a") as output:
            # In a random order, the results of an interrupted run are a sample.
            names = pick((case.name for case in left), None, "")
            for done in as_completed(pool.submit(run, name) for name in names):
                result = results[done.result()["case"]] = done.result()
                if "failure" not in result:
                    print(json.dumps(result), file=output, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def main() -> int:
    arguments = parse_arguments()
    cases = choose(arguments.split, arguments.patterns, arguments.sample)
    if arguments.isa == "ptx":
        cases = [case for case in cases if not case.family.startswith("torch")]
    if not cases:
        raise ValueError(f"no case of the {arguments.split} split matches")
    if arguments.workloads:
        capture_missing(cases, arguments.program, arguments.jobs)
        print(*(workload_of(case.name, arguments.isa) for case in cases), sep="\n")
        return 0
    measured = records.read(arguments.records or FOLDER / "records" / f"{arguments.gpu}.csv")
    recorded = [case for case in cases if case.name in measured]
    results = simulate_all(recorded, measured, arguments)
    scored, failures = [], []
    for case in recorded:
        result = results[case.name]
        if "failure" in result:
            failures.append(f"{case.name} was not scored: {result['failure']}")
        else:
            scored.append(errors.Scored(measured[case.name], result))
    if scored:
        with_candidates = {name for name, family in FAMILIES.items() if family.has_candidates}
        print(errors.report(scored, with_candidates, arguments.worst))
    estimates = sum(case.simulated["estimated"] for case in scored)
    print(f"Cases: {len(cases)} chosen, {len(recorded)} measured, {len(scored)} scored", end="")
    print(f", {estimates} of them from estimates")
    print(*failures, sep="\n", end="\n" if failures else "")
    return 1 if failures or not scored else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ImportError, OSError, RuntimeError, ValueError, subprocess.CalledProcessError) as error:
        print(f"score.py: {error}", file=sys.stderr)
        sys.exit(2)
