"""Launches a kernel whose pointer arguments are NumPy arrays, by describing it as a workload."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from . import _core
from ._arrays import DTYPES, Array, Buffer
from ._errors import BadInput
from ._memory import Memory
from ._options import Options, chosen_gpu, flag_list
from ._results import Run
from ._run import make_run, simulate
from ._workload import Source, SourceLike, workload_text

Extents = int | Sequence[int]


@dataclass(frozen=True)
class Launch:
    name: str
    source: Source
    document: dict[str, Any]
    """The workload, without its `source`."""
    memory: Memory

    def run(self, options: Options, flags: Sequence[str] = ()) -> Run:
        """Simulates the launch, and writes the kernel's results into the arrays."""
        has_values = not options.get("timing_only")
        contents = self.memory.contents(copy=has_values)
        file, text, source = f"{self.name}.yaml", workload_text(self.document), self.source
        try:
            request = _core.Request(
                *chosen_gpu(options), file, [], flags, text, source.name, source.content
            )
            outcome = simulate(request, contents, options)
        except BadInput as error:
            # The caller has never seen the workload, so its line numbers would only confuse.
            message = re.sub(rf"^{re.escape(file)}(:\d+)?", self.name, str(error))
            raise type(error)(message) from None
        arrays = self.memory.write_back(contents, outcome["buffers"]) if has_values else {}
        return make_run(outcome, arrays)


def extent_list(extents: Extents) -> list[Any]:
    return list(extents) if isinstance(extents, Sequence | np.ndarray) else [extents]


def bits_argument(value: np.generic) -> dict[str, int | str]:
    """A number of exactly this type, as an item of a workload's `args`."""
    size = value.dtype.itemsize
    bits = int(np.array(value).view(f"i{size}"))
    # A workload's integers are signed, and the least of them has no literal.
    return {f"u{8 * size}": f"{bits + 1} - 1" if bits == -(2**63) else bits}


def integer_argument(value: int) -> object:
    """An integer that takes the size of the kernel's parameter, unless it needs all 64 bits."""
    needs_all_bits = value == -(2**63) or 2**63 <= value < 2**64
    return bits_argument(np.uint64(value % 2**64)) if needs_all_bits else value


def _pointers(name: str, value: object) -> Iterator[tuple[str, Array | Buffer]]:
    if isinstance(value, np.ndarray | Buffer):
        yield name, value
    elif isinstance(value, tuple):
        for index, field in enumerate(value):
            yield from _pointers(f"{name}_{index}", field)


def _argument(memory: Memory, name: str, value: object, *, is_field: bool = False) -> object:
    """A kernel's parameter gives a number its size. In a struct, the number's own type must."""
    if isinstance(value, np.ndarray | Buffer):
        return memory.argument(value)
    if isinstance(value, tuple):
        return [_argument(memory, name, field, is_field=True) for field in value]
    if value is None:
        return {"u64": 0}
    if isinstance(value, bool | np.bool_):
        return {"u8": int(value)} if is_field else int(value)
    if isinstance(value, int) or (isinstance(value, np.integer) and not is_field):
        return integer_argument(int(value))
    if isinstance(value, np.generic) and value.dtype == DTYPES["bf16"]:
        return bits_argument(value)
    if isinstance(value, np.integer | np.floating):
        return bits_argument(value) if is_field or not np.isfinite(value) else value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return bits_argument(np.float32(value))
    if isinstance(value, float):
        return value
    raise TypeError(
        f"{name} is a {type(value).__name__}; a kernel takes NumPy arrays, numbers, None and tuples"
    )


def launch(
    source: SourceLike,
    grid: Extents,
    block: Extents,
    /,
    *args: object,
    kernel: str | None = None,
    shared_bytes: int = 0,
    cluster: Extents | None = None,
    flags: str | Sequence[str] = (),
    **options: Unpack[Options],
) -> Run:
    """Simulates `kernel<<<grid, block, shared_bytes>>>(*args)`.

    source: CUDA C++, PTX or SASS as text, a cubin's bytes, or the path of such a file.
    args: NumPy arrays stand for pointers, and are written in place. A tuple is a struct.
    kernel: the kernel's name, if the source has several.

    `Options` lists the other keywords. Raises BadInput or KernelFailed.
    """
    named = {f"arg{index}": value for index, value in enumerate(args)}
    memory = Memory(pointer for item in named.items() for pointer in _pointers(*item))
    document = {
        "kernel": kernel,
        "grid": extent_list(grid),
        "block": extent_list(block),
        "cluster": None if cluster is None else extent_list(cluster),
        "shared_bytes": shared_bytes,
        "buffers": memory.entries,
        "args": [_argument(memory, *item) for item in named.items()],
    }
    code = Source.of(source)
    name = (kernel or Path(code.name).stem).replace("/", "_")
    return Launch(name, code, document, memory).run(options, flag_list(flags))
