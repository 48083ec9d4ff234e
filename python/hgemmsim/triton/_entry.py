"""The functions that users of hgemmsim.triton call."""

import io
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import STORED_DTYPES
from .._errors import BadInput
from .._options import Options, PathLike, core_options
from .._results import Run, Table
from .._workload import workload_text
from ._autotune import Resolver, Tuning
from ._compile import CompiledLaunch
from ._tensor import for_triton, triton_module

Grid = int | Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]


@dataclass(frozen=True, eq=False, repr=False)
class TunedRun(Run):
    """A Triton kernel's launch. Without @triton.autotune, these two fields are empty."""

    config: dict[str, Any] = field(default_factory=dict)
    """The configuration that ran, with `num_warps` and Triton's other options."""
    candidates: Table = field(default_factory=Table)
    """A row for each configuration, with its time or the reason why it cannot run."""

    def _repr_html_(self) -> str:
        return super()._repr_html_() + (self.candidates._repr_html_() if self.candidates else "")


def _prepare(
    kernel: Any, grid: Grid, args: Sequence[Any], keywords: Mapping[str, Any], options: Any
) -> tuple[CompiledLaunch, Tuning | None]:
    """Moves the simulator's keywords into `options`. The kernel's own names take precedence."""
    unfilled = getattr(kernel, "arg_names", [])[len(args) :]
    for_kernel = {}
    estimate = True
    for name, value in keywords.items():
        if name in Options.__annotations__ and name not in unfilled:
            options[name] = value
        elif name == "estimate_candidates":
            estimate = bool(value)
        else:
            for_kernel[name] = for_triton(value)
    core_options(options)  # Refuses a bad option before any time goes into tuning.
    resolver = Resolver(grid, list(map(for_triton, args)), options, estimate=estimate)
    return resolver.resolve(kernel, for_kernel), resolver.tuning


def launch(
    kernel: Any,
    grid: Grid,
    /,
    *args: Any,
    gpu: PathLike = "h100",
    set: Mapping[str, object] | None = None,
    fast: bool = False,
    timing_only: bool = False,
    **keywords: Any,
) -> TunedRun:
    """Simulates `kernel[grid](*args, **keywords)`. Arrays are pointers, and are written in place.

    The kernel may be under @triton.autotune and @triton.heuristics. Each candidate's time is
    estimated without values, or with `estimate_candidates=False` simulated in full. Only the best
    one then runs on the arrays.

    The keywords of `hgemmsim.Options` go to the simulator, and all others to Triton. With `fast`,
    the values are still exact. Raises BadInput, KernelFailed, or Triton's compilation errors.
    """
    options: Options = {"gpu": gpu, "set": set, "fast": fast, "timing_only": timing_only}
    compiled, tuning = _prepare(kernel, grid, args, keywords, options)
    run = vars(compiled.run(options))
    if tuning is None:
        return TunedRun(**run)
    return TunedRun(**run, config=tuning.best.all_kwargs(), candidates=tuning.candidates)


def export(
    path: PathLike,
    kernel: Any,
    grid: Grid,
    /,
    *args: Any,
    gpu: PathLike = "h100",
    set: Mapping[str, object] | None = None,
    **keywords: Any,
) -> None:
    """Writes a launch as the workload `path`, for the command line. The arguments are `launch`'s.

    Beside it go Triton's cubin and PTX, and a .npy file for each array.
    """
    compiled, _ = _prepare(kernel, grid, args, keywords, {"gpu": gpu, "set": set})
    described, file = compiled.launch, Path(path)
    files = {
        f"{file.stem}.cubin": described.source.content,
        f"{file.stem}.ptx": compiled.ptx.content,
    }
    buffers = dict(described.memory.entries)
    for name, data in described.memory.contents(copy=False).items():
        entry = buffers[name] = buffers[name] | {"init": f"{file.stem}-{name}.npy"}
        dtype = STORED_DTYPES[entry["type"]]
        np.save(stream := io.BytesIO(), data.view(dtype).reshape(entry["shape"]))
        files[entry["init"]] = stream.getvalue()
    heading = {
        "version": 1,
        "description": f"Compiled by Triton {triton_module().__version__}",
        "source": f"{file.stem}.{'cubin' if compiled.takes_sass else 'ptx'}",
    }
    if file.name in files:
        raise BadInput(f"{file}: the kernel's code needs this name; give the workload's as .yaml")
    files[file.name] = workload_text(heading | described.document | {"buffers": buffers}).encode()
    # No file gets its name until all have been written.
    with tempfile.TemporaryDirectory(dir=file.parent) as drafts:
        for name, content in files.items():
            Path(drafts, name).write_bytes(content)
        for name in files:
            os.replace(Path(drafts, name), file.with_name(name))
