"""Runs a workload or a trace."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import DTYPES, Array, Bytes, buffer_contents
from ._errors import BadInput, warn
from ._options import (
    Options,
    PathLike,
    Shape,
    assignments,
    chosen_gpu,
    core_options,
    flag_list,
    shape_text,
    suggestion,
)
from ._results import Buffers, Run
from ._workload import Source, SourceLike, workload_text


def simulate(
    request: _core.Request, contents: Mapping[str, Bytes], options: Options
) -> "_core.Outcome":
    """Runs the request, and passes on its warnings and what the kernel printed."""
    messages: list[str] = []
    progress = options.get("progress", lambda done, blocks: None)
    try:
        outcome = request.run(contents, core_options(options), progress, messages)
    finally:
        warn(messages)
    if outcome["printed"]:
        print(outcome["printed"], end="", file=sys.stdout)
    return outcome


def make_run(outcome: "_core.Outcome", buffers: Mapping[str, Array]) -> Run:
    return Run(
        report=json.loads(outcome["report"]),
        text=outcome.get("profile_text", outcome["text"]),
        buffers=Buffers(buffers),
        printed=outcome["printed"],
        profile=json.loads(outcome.get("profile", "null")),
        html=outcome.get("page"),
    )


def _name_and_text(kernel: PathLike | Mapping[str, Any]) -> tuple[str, str]:
    """The workload's name, and its text unless the name leads to a file."""
    if isinstance(kernel, Mapping):
        return "workload", workload_text(kernel)
    if not isinstance(kernel, str | os.PathLike):
        raise TypeError(f"the kernel is a name, a path, YAML text or a dict, not {kernel!r}")
    name = os.fspath(kernel)
    if "__global__" in name or ".entry " in name:
        raise BadInput(
            "source text needs a grid and arguments: call hgemmsim.launch(source, grid, block, ...)"
            ", or give it to a workload with source="
        )
    return ("workload", name) if "\n" in name else (name, "")


def _sizes_of_operands(request: _core.Request, arrays: Mapping[str, Array]) -> list[str]:
    """M, N and K, as far as the arrays for the product's A and B tell them."""
    sizes = []
    for (name, transposed), axes in zip(request.gemm_operands(), ("MK", "KN"), strict=False):
        if name in arrays and arrays[name].ndim >= 2:
            shape = arrays[name].shape[-2:][:: -1 if transposed else 1]
            sizes += [f"{axis}={size}" for axis, size in zip(axes, shape, strict=True)]
    return sizes[::-1]  # A later one wins, so B is blamed if it disagrees with A.


def run(
    kernel: PathLike | Mapping[str, Any],
    /,
    *,
    mnk: Shape | None = None,
    params: Mapping[str, object] | None = None,
    buffers: Mapping[str, ArrayLike] | None = None,
    source: SourceLike | None = None,
    flags: str | Sequence[str] = (),
    **options: Unpack[Options],
) -> Run:
    """Simulates one launch, as `hgemmsim run` does.

    kernel: a built-in kernel's name, a workload or trace file, or a workload as YAML or a dict.
    mnk: (M, N, K), or one size for all three. The default comes from `buffers`, if it has A or B.
    params: other parameters of the workload.
    buffers: initial contents by buffer name. These arrays are only read; see `Run.buffers`.
    source: code in place of the workload's own: CUDA C++, PTX, SASS, a cubin's bytes or a path.
    flags: further flags for nvcc.

    `Options` lists the other keywords. With `fast`, `timing_only` is the default unless there are
    `buffers`. Raises BadInput or KernelFailed. A wrong product or a hazard gives a warning.
    """
    if buffers is not None and not isinstance(buffers, Mapping):
        raise TypeError("buffers must be a dict of names and arrays")
    arrays = {name: np.asarray(array) for name, array in (buffers or {}).items()}
    options.setdefault("timing_only", options.get("fast", False) and not arrays)
    name, text = _name_and_text(kernel)
    code = Source("", b"") if source is None else Source.of(source)

    def load(sizes: list[str]) -> _core.Request:
        overrides = sizes + assignments("params", params)
        return _core.Request(
            *chosen_gpu(options), name, overrides, flag_list(flags), text, code.name, code.content
        )

    request = load([] if mnk is None else _core.mnk_overrides(shape_text(mnk)))
    if mnk is None and (sizes := _sizes_of_operands(request, arrays)):
        request = load(sizes)
    layouts = {name: (element, shape) for name, element, shape in request.buffers()}
    for unknown in arrays.keys() - layouts.keys():
        raise BadInput(f"{name} has no buffer '{unknown}'{suggestion(str(unknown), layouts)}")
    contents = {key: buffer_contents(key, *layouts[key], array) for key, array in arrays.items()}

    outcome = simulate(request, contents, options)
    results = {
        key: data.view(DTYPES[layouts[key][0]]).reshape(layouts[key][1])
        for key, data in outcome["buffers"].items()
    }
    return make_run(outcome, results)
