#!/usr/bin/env python3
"""Simulates decoder_layer.py, and prints its times beside the H100's as a Markdown table.

Run it with a Python that has PyTorch. It exits with 1 if an error exceeds 10%.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TOLERANCE = 0.10
# The two cuBLAS libraries launch different kernels for the same call.
BLAS_PREFIXES = ("hgemmsim_blas_", "nvjet_", "splitKreduce", "Memset", "Fill")

Kernels = list[tuple[str, float]]


def recorded(name: str) -> dict[int, Any]:
    rows = map(json.loads, (HERE / "recorded" / f"{name}.jsonl").read_text().splitlines())
    return {row["tokens"]: row for row in rows}


def simulate(hgemmsim: str, options: list[str], tokens: list[int]) -> list[tuple[float, Kernels]]:
    """For each number of tokens, the time of a replay, and the kernels of the last one."""
    with tempfile.TemporaryDirectory() as folder:
        summary = Path(folder) / "summary.json"
        command = [hgemmsim, "exec", "-q", "--host-clock", "real", "--json", str(summary)]
        command += [*options, "--", sys.executable]
        command += [str(HERE / "decoder_layer.py"), "--replays", "1", *map(str, tokens)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        tasks = json.loads(summary.read_text())["tasks"]
    events = [index for index, task in enumerate(tasks) if task["name"] == "Event"]
    results = []
    for line, start, end in zip(output.splitlines(), events[::2], events[1::2], strict=True):
        kernels = [
            (tasks[i]["name"], tasks[i]["end_us"] - tasks[i - 1]["end_us"])
            for i in range(start + 1, end)
        ]
        results.append((json.loads(line)["time_us"], kernels))
    return results


def measured_kernels(row: Any) -> Kernels:
    """Each kernel's time, from the end of the one before it."""
    ends = [0.0] + [start + duration for _, start, duration in row["kernels"]]
    return [(kernel[0], ends[i + 1] - ends[i]) for i, kernel in enumerate(row["kernels"])]


def merge_blas_calls(kernels: Kernels) -> Kernels:
    merged: Kernels = []
    for name, time in kernels:
        if not name.startswith(BLAS_PREFIXES):
            merged.append((name, time))
        elif merged and merged[-1][0] == "cuBLAS":
            merged[-1] = ("cuBLAS", merged[-1][1] + time)
        else:
            merged.append(("cuBLAS", time))
    return merged


def main() -> int:
    real, profiled = recorded("decoder_layer"), recorded("decoder_layer_kernels")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hgemmsim", default=str(HERE.parent.parent / "build/bin/hgemmsim"))
    parser.add_argument("--tokens", type=int, nargs="+", choices=real, default=list(real))
    parser.add_argument("--kernels", action="store_true", help="also compare each kernel")
    parser.add_argument(
        "options", nargs="*", help="of exec, after --; --fast --timing-only if none"
    )
    arguments = parser.parse_args()
    options = arguments.options or ["--fast", "--timing-only"]
    results = simulate(arguments.hgemmsim, options, arguments.tokens)

    print(
        "| Tokens | H100, µs | Simulated, µs | Error | Of cuBLAS's calls | Of the other kernels |"
    )
    print("|--:|--:|--:|--:|--:|--:|")
    details, worst = "", 0.0
    for tokens, (time, kernels) in zip(arguments.tokens, results, strict=True):
        ours, theirs = map(merge_blas_calls, (kernels, measured_kernels(profiled[tokens])))
        errors = [time / real[tokens]["time_us"] - 1]
        for of_blas in (True, False):
            simulated, measured = (
                sum(part for name, part in side if (name == "cuBLAS") == of_blas)
                for side in (ours, theirs)
            )
            errors.append(simulated / measured - 1)
        worst = max(worst, abs(errors[0]))
        cells = " | ".join(f"{error:+.1%}" for error in errors).replace("-", "−")
        print(f"| {tokens:,} | {real[tokens]['time_us']:,.0f} | {time:,.0f} | {cells} |")
        details += f"\n{tokens} tokens: the H100's and the simulated microseconds\n"
        for (name, simulated), (_, measured) in zip(ours, theirs, strict=True):
            details += f"{measured:8.1f} {simulated:8.1f}  {name}\n"
    if arguments.kernels:
        print(details, end="")
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
