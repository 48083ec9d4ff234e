"""Runs families on a real GPU for measure.py, and writes a line of JSON for each case.

Usage: on_gpu.py METHOD STEM FAMILY...

Several of these start at once, and take turns at the GPU. This one starts its turn when the file
STEM.turn appears, which holds its seconds, and ends it by making STEM.done.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import metrics
from cases import Case, Launch, pick
from compile_ahead import compile_triton
from families import FAMILIES
from machine_code import code_hashes
from profiler import Profiler
from tensors import RandomTensors, torch

REPEATS = 5
Batch = dict[str, Launch]
Results = Iterator[tuple[str, dict[str, Any]]]


def wait_for(file: Path) -> str:
    while not file.exists():
        time.sleep(0.02)
    return file.read_text()


def shuffled(cases: list[Case]) -> list[Case]:
    """Whatever a lack of time cuts off is a random sample. A problem's candidates stay together."""
    problems = pick(dict.fromkeys((case.family, case.problem) for case in cases), None, "")
    return sorted(cases, key=lambda case: problems.index((case.family, case.problem)))


def launchable(batch: Batch) -> Results:
    """Launches each case once, and drops those that cannot be launched."""
    for name, launch in list(batch.items()):
        try:
            yield name, getattr(launch(), "asm", {})
        except Exception as error:
            print(f"{name}: {error}", file=sys.stderr)
            del batch[name]


class Identify:
    """The code, grid and block of each case's first kernel."""

    def __init__(self) -> None:
        self.modules = Path(tempfile.mkdtemp(dir="."))
        self.hashes: dict[str, str] = {}
        self.profiler = Profiler(self.modules)

    def __call__(self, batch: Batch) -> Results:
        self.profiler.take_launches()
        for name, asm in launchable(batch):
            launches = self.profiler.take_launches()
            for module in self.modules.iterdir():
                if (image := module.read_bytes()).startswith(b"\x7fELF"):
                    self.hashes |= code_hashes(image)
                module.unlink()
            kernel, grid, block = launches[0] if launches else ("", "", "")
            # The variants of a Triton kernel have one name.
            own = list(code_hashes(asm["cubin"]).values()) if "cubin" in asm else []
            code = own[0] if own else self.hashes.get(kernel, "")
            yield name, {"code": code, "grid": grid, "block": block}


class Count:
    """All metrics once, and the times of further launches."""

    def __init__(self) -> None:
        self.profiler = Profiler()

    def __call__(self, batch: Batch) -> Results:
        list(launchable(batch))
        launches = list(batch.values())
        counters = self.profiler.read(launches, metrics.ALL)
        times = self.profiler.read(launches * (REPEATS - 1), metrics.TIMES)
        for index, name in enumerate(batch):
            readings = [counters[index], *times[index :: len(batch)]]
            yield (
                name,
                counters[index] | {key: [one[key] for one in readings] for key in metrics.TIMES},
            )


def mark(batch: Batch) -> Results:
    """Launches each case once for Nsight Compute, in a range that has its name."""
    for name in batch:
        with torch.cuda.nvtx.range(name):
            list(launchable({name: batch[name]}))
    return iter(())


def main() -> None:
    method, stem, *families = sys.argv[1:]
    cases = shuffled([case for name in families for case in FAMILIES[name].cases()])
    inputs = RandomTensors()
    torch.cuda.synchronize()  # Makes the context.
    if triton_cases := [case for case in cases if case.family.startswith("triton")]:
        wait_for(Path(stem).with_name("compiled"))
        for case in triton_cases:
            compile_triton(case, also_load=True)
    Path(f"{stem}.ready").touch()
    seconds = float(wait_for(Path(f"{stem}.turn")))
    deadline = time.monotonic() + seconds
    run: Callable[[Batch], Results] = (
        mark if method == "ncu" else Count() if method == "count" else Identify()
    )
    batch_size = 4 if method == "ncu" else 128
    with open(f"{stem}.jsonl", "w") as output:
        for _, numbered in groupby(enumerate(cases), lambda pair: pair[0] // batch_size):
            if time.monotonic() > deadline:
                break
            batch = {case.name: case.prepare(inputs) for _, case in numbered}
            for name, result in run(batch):
                print(json.dumps({"case": name} | result), file=output, flush=True)
    torch.cuda.synchronize()
    Path(f"{stem}.done").touch()


if __name__ == "__main__":
    main()
