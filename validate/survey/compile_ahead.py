"""Compiles the kernels of cases in parallel, without a GPU. The results are cached.

Usage: compile_ahead.py FILE FAMILY...  It makes FILE when the families are compiled.
"""

import multiprocessing
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from cases import Case
from families import FAMILIES

_cases: Sequence[Case] = ()


def compile_triton(case: Case, also_load: bool = False) -> None:
    """For Triton's active driver. A case that does not compile fails again when it is launched."""
    try:
        launch = case.prepare(import_module("tensors").Tensors("meta"))
        kernel = launch(warmup=True)  # type: ignore[call-arg]
        if also_load:
            kernel._init_handles()
    except Exception as error:
        print(f"{case.name}: {error}")


def _use_no_gpu() -> None:
    target = import_module("triton.backends.compiler").GPUTarget("cuda", 90, 32)
    import_module("triton").runtime.driver.set_active(
        SimpleNamespace(
            get_current_target=lambda: target,
            get_current_device=lambda: 0,
            get_current_stream=lambda _: None,
        )
    )


def _compile(indices: list[int]) -> None:
    if library := _cases[indices[0]].library:
        library.build()
        return
    _use_no_gpu()
    for index in indices:
        compile_triton(_cases[index])


def compile_all(cases: Sequence[Case], jobs: int) -> None:
    """This process must not have used CUDA, since it forks."""
    global _cases
    _cases = cases
    tasks: dict[object, list[int]] = {}
    for index, case in enumerate(cases):
        if case.library:
            tasks.setdefault(case.library.folder, []).append(index)
        elif case.family.startswith("triton"):
            import_module("tensors"), import_module("families.triton_kernels")
            tasks.setdefault((case.family, case.variant), []).append(index)
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        pool.map(_compile, tasks.values(), chunksize=1)


if __name__ == "__main__":
    try:
        everything = [case for name in sys.argv[2:] for case in FAMILIES[name].cases()]
        compile_all(everything, len(os.sched_getaffinity(0)))
    finally:
        Path(sys.argv[1]).touch()
