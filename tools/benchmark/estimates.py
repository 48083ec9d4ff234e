#!/usr/bin/env python3
"""Compare `run --fast` with the full simulation over estimate-cases.txt, and check the targets.

Prints Markdown, and exits 1 if a target is missed. The full simulations take about ten minutes.
"""

import argparse
import hashlib
import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass(frozen=True)
class Comparison:
    """The errors are relative to the full simulation."""

    group: str
    case: str
    share: float
    cycles: float
    error_bar: float
    time: float
    dram_bytes: float
    l2_sectors: float
    same_top_stall: bool


def read_cases() -> list[tuple[str, str]]:
    cases = []
    group = ""
    for line in (HERE / "estimate-cases.txt").read_text().splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith("#"):
            cases.append((group, line))
    return cases


def run(options: argparse.Namespace, case: str, *more: str) -> Any:
    command = [options.binary, "run", *case.split(), *more, "--json", "-"]
    command += ["--threads", str(options.threads)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{case}: the simulator ended with status {done.returncode}\n{done.stderr}")
    return json.loads(done.stdout)


def run_in_full(options: argparse.Namespace, case: str) -> Any:
    if options.keep is None:
        return run(options, case, "--timing-only")
    kept = options.keep / f"{hashlib.sha256(case.encode()).hexdigest()[:16]}.json"
    if not kept.exists():
        options.keep.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(run(options, case, "--timing-only")))
    return json.loads(kept.read_text())


def top_stall(report: Any) -> str:
    stalls: dict[str, float] = report["warp_stalls"]
    return max(stalls, key=lambda reason: 0 if reason == "selected" else stalls[reason])


def compare(options: argparse.Namespace, group: str, case: str) -> Comparison:
    budget = ["--fast-budget", options.budget] if options.budget else []
    fast, full = run(options, case, "--fast", *budget), run_in_full(options, case)

    def counter_error(*names: str) -> float:
        estimated, true = (sum(one["counters"][name] for name in names) for one in (fast, full))
        # A warm launch may move next to nothing.
        return float((estimated - true) / max(true, 100_000))

    return Comparison(
        group,
        case,
        fast["fast"].get("simulated_share", 1),
        fast["cycles"] / full["cycles"] - 1,
        fast["fast"].get("error_percent", 0) / 100,
        fast["time_us"] / full["time_us"] - 1,
        counter_error("dram_read_bytes", "dram_write_bytes"),
        counter_error("l2_sectors"),
        top_stall(fast) == top_stall(full),
    )


def summarise(name: str, rows: list[Comparison]) -> bool:
    """Prints one row of the summary, and returns whether it meets the targets."""
    errors = [abs(row.cycles) for row in rows]
    mean, worst = statistics.mean(errors), max(errors)
    covered = sum(abs(row.cycles) <= row.error_bar for row in rows)
    dram = sum(abs(row.dram_bytes) <= 0.1 for row in rows)
    l2 = sum(abs(row.l2_sectors) <= 0.1 for row in rows)
    stalls = sum(row.same_top_stall for row in rows)
    cells = [name, len(rows), f"{mean:.1%}", f"{worst:.1%}", covered, dram, l2, stalls]
    print("| " + " | ".join(map(str, cells)) + " |")
    are_counters_met = dram == l2 == stalls == len(rows)
    return mean <= 0.015 and worst <= 0.04 and covered >= 0.9 * len(rows) and are_counters_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="keep the cases or group with this")
    parser.add_argument("--binary", default=str(ROOT / "build/bin/hgemmsim"))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the full runs for next time")
    parser.add_argument("--budget", help="passed on as --fast-budget")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()

    print("| Case | Simulated | Cycles | Error bar | Time | DRAM bytes | L2 sectors | Top stall |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    rows = []
    for group, case in read_cases():
        if options.word not in f"{group} {case}":
            continue
        rows.append(row := compare(options, group, case))
        print(
            f"| `{case.rpartition('/')[2]}` | {row.share:.1%} | {row.cycles:+.1%} "
            f"| {row.error_bar:.1%} | {row.time:+.1%} | {row.dram_bytes:+.0%} "
            f"| {row.l2_sectors:+.0%} | {'same' if row.same_top_stall else 'OTHER'} |",
            flush=True,
        )
    if not rows:
        sys.exit(f"no case has '{options.word}'")

    print("\n| Group | Cases | Mean error | Worst | In the error bar | DRAM | L2 | Top stall |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for group in dict.fromkeys(row.group for row in rows):
        summarise(group, [row for row in rows if row.group == group])
    return int(not summarise("all", rows))


if __name__ == "__main__":
    sys.exit(main())
