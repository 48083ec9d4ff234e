#!/usr/bin/env python3
"""Measure the simulator's speed and memory against its targets, and print a Markdown table.

Times are compared with those of the release, commit 1be699a, in the same run. T is the release's
time for mma-4-stages at 4096³ with --timing-only. Exits 1 if a target is missed. Run it on an idle
machine; it needs nvcc and nvdisasm, and for autotuning the Python package and Triton, as .ci/run
leaves them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
RELEASE = "1be699a"

MMA = "corpus/mma-4-stages"
WGMMA = "corpus/wgmma-256-4-stages"
TRITON = "triton-matmul"
TENSOR_KERNELS = (
    *("wmma", "wmma-staged", "double-buffered", "mma-pipelined"),
    *("wgmma", "warp-specialised", "persistent"),
    *("corpus/wmma-direct", "corpus/wmma-staged", "corpus/wmma-padded"),
    *("corpus/mma-2-stages", MMA, "corpus/mma-unswizzled"),
    *("corpus/wgmma-128-2-stages", "corpus/wgmma-128-5-stages", WGMMA, TRITON),
)
SIMT_KERNELS = (
    *("naive", "coalesced", "tiled", "unrolled", "register-tiled"),
    *("corpus/naive-uncoalesced", "corpus/naive", "corpus/tiled-16", "corpus/tiled-32"),
    "corpus/register-tiled",
)


@dataclass(frozen=True)
class Run:
    seconds: float
    report: Any

    @property
    def peak_mb(self) -> float:
        return float(self.report["host"]["peak_memory_bytes"]) / 1e6


@dataclass(frozen=True)
class Figure:
    value: float
    source: str = ""  # The times that a ratio comes from.


@dataclass(frozen=True)
class Row:
    label: str
    unit: str
    target: float
    figure: Callable[[], Figure]
    is_minimum: bool = True


def call(*command: str | Path) -> bytes:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        output = (done.stdout + done.stderr).decode(errors="replace")[-4000:]
        sys.exit(f"{' '.join(map(str, command))} ended with status {done.returncode}\n{output}")
    return done.stdout


def fastest(*command: str | Path) -> tuple[float, bytes]:
    """The wall time and output of a whole process, which is repeated if it is short."""
    runs: list[tuple[float, bytes]] = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < 1.5:
        start = time.perf_counter()
        output = call(*command)
        runs.append((time.perf_counter() - start, output))
    return min(runs)


@cache
def build_release() -> Path:
    """Builds the release from the project's history, once, in the user's cache folder."""
    caches = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    folder = caches / "hgemmsim-benchmark" / RELEASE
    program = folder / "build/bin/hgemmsim"
    if not program.exists():
        print(f"building commit {RELEASE} in {folder}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        call("git", "-C", ROOT, "archive", "--output", folder / "source.tar", RELEASE)
        call("tar", "-C", folder, "-xf", folder / "source.tar")
        call("cmake", "-S", folder, "--preset", "release", "-DHGEMMSIM_TESTS=OFF")
        call("cmake", "--build", folder / "build", "--target", "hgemmsim")
    return program


def workload(kernel: str, *, is_release: bool) -> str:
    """The release has no built-in corpus, so it gets the corpus's files."""
    if is_release and kernel.startswith("corpus/"):
        return str(ROOT / "validate" / f"{kernel}.yaml")
    file = HERE / "workloads" / f"{kernel}.yaml"
    return str(file) if file.exists() else kernel


@cache
def run(program: Path, threads: int, name: str, *words: str) -> Run:
    gpu = words[words.index("--gpu") :][:2] if "--gpu" in words else ()
    call(program, "occupancy", name, *gpu)  # This fills the compile cache.
    seconds, output = fastest(
        program, "run", name, *words, "--json", "-", "--threads", str(threads)
    )
    return Run(seconds, json.loads(output))


def ratio(numerator: float, denominator: float) -> Figure:
    return Figure(numerator / denominator, f"{numerator:.3g} s / {denominator:.3g} s")


@dataclass(frozen=True)
class Benchmark:
    program: Path
    release_program: Path | None
    threads: int

    def today(self, kernel: str, *words: str) -> Run:
        return run(self.program, self.threads, workload(kernel, is_release=False), *words)

    def release(self, kernel: str, *words: str) -> Run:
        program = self.release_program or build_release()
        done = run(program, self.threads, workload(kernel, is_release=True), *words)
        if kernel.startswith("corpus/") and done.report["isa"] != "sass":
            sys.exit("the release ran PTX in place of SASS; put nvdisasm on the PATH")
        return done

    def full(self, kernel: str, shape: str) -> Run:
        return self.today(kernel, "--mnk", shape, "--timing-only")

    def fast(self, kernel: str, shape: str) -> Run:
        return self.today(kernel, "--mnk", shape, "--fast")

    def t_over(self, seconds: float) -> Figure:
        return ratio(self.release(MMA, "--mnk", "4096", "--timing-only").seconds, seconds)

    def against_release(self, kernel: str, *words: str) -> Figure:
        return ratio(self.release(kernel, *words).seconds, self.today(kernel, *words).seconds)

    def peer(self, name: str) -> Figure:
        words = (f"peer-{name}", "--gpu", "v100")
        return ratio(self.today(*words).seconds, self.release(*words).seconds)

    def values(self, *words: str) -> Figure:
        command = [str(self.program), "exec", "--fast", "--threads", str(self.threads), *words]
        source = HERE / "workloads/mma-program.cu"
        call(*command, source, "128")  # This fills the compile cache.
        return self.t_over(fastest(*command, source, "4096")[0])

    def projection(self, kernel: str) -> Figure:
        # One thread leaves a core to the system, so that no task is preempted while it is timed.
        scaling = replace(self, threads=1).full(kernel, "4096").report["host"]["scaling"]
        source = f"serial share {scaling['serial_share']:.1%}, imbalance {scaling['imbalance']:.2f}"
        return Figure(scaling["projected_speedup"], source)

    def autotuning(self) -> Figure:
        package = f"PYTHONPATH={self.program.parents[1] / 'python'}"
        script = (ROOT / ".tools/venv/bin/python", HERE / "autotune.py")
        figures = json.loads(call("env", package, *script, "--threads", str(self.threads)))
        return Figure(figures["seconds"], f"{figures['cpu_seconds']:.3g} s of CPU time")

    def trace_mb(self) -> Figure:
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "run.trace.zst")
            call(self.program, "trace", MMA, "--mnk", "4096", "-o", trace)
            return Figure(trace.stat().st_size / 1e6)

    def fast_against_t(self, kernel: str) -> Figure:
        return self.t_over(self.fast(kernel, "4096").seconds)

    def fast_against_full(self, kernel: str, shape: str) -> Figure:
        return ratio(self.full(kernel, shape).seconds, self.fast(kernel, shape).seconds)

    def fast_growth(self, kernel: str, shape: str) -> Figure:
        return ratio(self.fast(kernel, shape).seconds, self.fast(kernel, "4096").seconds)

    def fast_mb(self, kernel: str, shape: str) -> Figure:
        return Figure(self.fast(kernel, shape).peak_mb)

    def full_mb(self) -> Figure:
        return Figure(self.full(MMA, "4096").peak_mb)

    def full_mb_growth(self) -> Figure:
        short, long = (self.full(MMA, f"1024,1024,{k}").peak_mb for k in (2048, 20480))
        return Figure(long / short)


def sizes(shape: str) -> str:
    return shape.replace(",", "×") if "," in shape else f"{shape}³"


def full_detail_rows(bench: Benchmark) -> Iterator[Row]:
    for kernel, target in ((WGMMA, 2), (MMA, 1.4)):
        figure = partial(bench.against_release, kernel, "--mnk", "4096", "--timing-only")
        yield Row(f"Full detail: `{kernel}` 4096³", "times the release's speed", target, figure)
    for name in ("tiled", "wmma"):
        label = f"Full detail with values: `peer-{name}`, v100"
        yield Row(label, "of the release's time", 0.6, partial(bench.peer, name), is_minimum=False)
    for kernel in (WGMMA, MMA):
        label = f"Projection to 16 cores: `{kernel}` 4096³"
        yield Row(label, "times one core", 8, partial(bench.projection, kernel))
    yield Row(f"Memory: `{MMA}` 4096³", "MB", 400, bench.full_mb, is_minimum=False)
    label = "Memory at ten times K, from 1024×1024×2048"
    yield Row(label, "times", 1.25, bench.full_mb_growth, is_minimum=False)
    yield Row(f"Compressed trace: `{MMA}` 4096³", "MB", 50, bench.trace_mb, is_minimum=False)


def fast_rows(bench: Benchmark) -> Iterator[Row]:
    per_t = "runs in T"
    yield Row(f"Values: `exec --fast`, `{MMA}` 4096³", per_t, 3, bench.values)
    yield Row("Values: the same with `--no-checks`", per_t, 3, partial(bench.values, "--no-checks"))
    label = "Autotuning: 16 Triton candidates at 2048³"
    yield Row(label, "s", 30, bench.autotuning, is_minimum=False)
    for kernels, target in ((TENSOR_KERNELS, 40), (SIMT_KERNELS, 20)):
        for kernel in kernels:
            figure = partial(bench.fast_against_t, kernel)
            yield Row(f"Estimate: `{kernel}` 4096³", per_t, target, figure)
    for kernel in (MMA, WGMMA, TRITON):
        for shape in ("32768", "16384,4096,14336"):
            label = f"Large estimate: `{kernel}` {sizes(shape)}"
            growth = partial(bench.fast_growth, kernel, shape)
            yield Row(label, "times that of 4096³", 2, growth, is_minimum=False)
            yield Row(label, "MB", 200, partial(bench.fast_mb, kernel, shape), is_minimum=False)
        for shape in ("1024", "1536", "2048"):
            figure = partial(bench.fast_against_full, kernel, shape)
            label = f"Small estimate: `{kernel}` {sizes(shape)}"
            yield Row(label, "times the full run's speed", 5, figure)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="keep the rows whose label has this")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/bin/hgemmsim")
    parser.add_argument(
        "--release", type=Path, metavar="PROGRAM", help=f"a build of commit {RELEASE}"
    )
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    # The release does not know where this project's setup puts nvdisasm.
    os.environ["PATH"] += f"{os.pathsep}{ROOT / '.tools/bin'}"
    release = options.release and options.release.absolute()
    bench = Benchmark(options.binary.absolute(), release, options.threads)
    rows = [*full_detail_rows(bench), *fast_rows(bench)]
    chosen = [row for row in rows if options.word.lower() in row.label.lower()]
    if not chosen:
        sys.exit(f"no row has '{options.word}'")

    print("| Run | Measured | From | Target | Met |\n|---|--:|--:|--:|---|")
    missed = 0
    for row in chosen:
        figure = row.figure()
        met = figure.value >= row.target if row.is_minimum else figure.value <= row.target
        missed += not met
        target = f"{'≥' if row.is_minimum else '≤'} {row.target:g}"
        cells = (row.label, f"{figure.value:.3g} {row.unit}", figure.source, target)
        print(f"| {' | '.join(cells)} | {'yes' if met else 'no'} |", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
