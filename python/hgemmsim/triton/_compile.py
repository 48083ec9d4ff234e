"""Compiles a Triton kernel for a simulated GPU, and lays out its arguments as Triton does."""

import math
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import DTYPES, TYPE_NAMES, Array, Buffer
from .._errors import BadInput, UnsupportedSass, warn
from .._launch import Launch, bits_argument, extent_list, integer_argument
from .._memory import Memory
from .._options import Options
from .._results import Run
from .._workload import Source
from ._tensor import Tensor, triton_module

WARP_SIZE = 32
SWIZZLE_BYTES = (0, 32, 64, 128)
FLOAT_TYPES = {"fp16": "f16", "bf16": "bf16", "fp32": "f32", "f32": "f32", "fp64": "f64"}

# Triton has one active driver for all threads.
_driver_lock = threading.RLock()


@dataclass(frozen=True)
class CompileOnlyDriver:
    """What Triton needs to know of a GPU to compile for it."""

    capability: int

    def get_current_target(self) -> Any:
        backends = triton_module("triton.backends.compiler")
        return backends.GPUTarget("cuda", self.capability, WARP_SIZE)

    def get_current_device(self) -> str:
        """Triton keeps compiled kernels under this key."""
        return f"sm_{self.capability}"

    def get_current_stream(self, _device: str) -> None:
        return None


@dataclass(frozen=True)
class CompiledLaunch:
    launch: Launch
    """With Triton's cubin as its source."""
    ptx: Source
    takes_sass: bool

    def run(self, options: Options) -> Run:
        isa = options.get("isa", "auto")
        if isa == "sass" or (isa == "auto" and self.takes_sass):
            try:
                return self.launch.run(options)
            except UnsupportedSass as refusal:
                if isa == "sass":
                    raise
                warn([f"{refusal}\nTrying its PTX instead, which is timed less well."])
                isa = "ptx"
        return replace(self.launch, source=self.ptx).run(options | {"isa": isa})


def _flattened(name: str, kind: Any, value: Any) -> Iterator[tuple[str, str, Any]]:
    """The name, type and value of each argument that Triton has not compiled in."""
    if isinstance(kind, tuple):
        for index, field in enumerate(zip(kind, value, strict=True)):
            yield from _flattened(f"{name}_{index}", *field)
    elif kind != "constexpr":
        yield name, kind, value


def _array_of(name: str, value: Any) -> Array | Buffer:
    """The array behind a pointer, a descriptor, or the result of `triton.reinterpret`."""
    tensor = value if isinstance(value, Tensor) else getattr(value, "base", None)
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name} must be a NumPy array, not a {type(value).__name__}")
    return tensor.array


def _scalar(kind: str, value: Any) -> object:
    if kind not in FLOAT_TYPES:
        return integer_argument(int(value))
    if FLOAT_TYPES[kind] == "f32" and math.isfinite(value):
        return float(value)
    return bits_argument(DTYPES[FLOAT_TYPES[kind]].type(value))


def _tensor_map(memory: Memory, name: str, value: Any, layout: Mapping[str, Any]) -> dict[str, Any]:
    """Triton chooses the box and the swizzle of a descriptor when it compiles the kernel."""
    array = _array_of(name, value)
    buffer, offset = memory.locate(array)
    size = value.base.element_size()
    element = array.type if isinstance(array, Buffer) else TYPE_NAMES.get(array.dtype)
    if element in (None, "i8"):
        element = "i64" if value.base.dtype.name == "int64" else f"u{8 * size}"
    entry = {"buffer": buffer}
    if element != memory.entries[buffer]["type"]:
        entry["type"] = str(element)
    return entry | {
        **({"offset": offset // size} if offset else {}),
        "shape": list(value.shape),
        "strides": list(value.strides),
        "box": list(layout["block_size"]),
        "swizzle": SWIZZLE_BYTES[layout["swizzle"]],
        "fill": value.padding,
    }


def _describe(compiled: Any, grid: Sequence[Any], values: Mapping[str, Any]) -> Launch:
    metadata = compiled.metadata
    arguments = [
        argument
        for name, kind in compiled.src.signature.items()
        for argument in _flattened(name, kind, values[name])
    ]
    memory = Memory(
        (name, _array_of(name, value))
        for name, kind, value in arguments
        if kind.startswith(("*", "tensordesc"))
    )
    tensor_maps: dict[str, Any] = {}
    args: list[object] = []
    for name, kind, value in arguments:
        if kind.startswith("*"):
            args.append(memory.argument(_array_of(name, value)))
        elif not kind.startswith("tensordesc"):
            args.append(_scalar(kind, value))
        elif metadata.tensordesc_meta:
            layout = metadata.tensordesc_meta[len(tensor_maps)]
            map_name = memory.unused_name(f"{name}_map")
            tensor_maps[map_name] = _tensor_map(memory, name, value, layout)
            args += [map_name, *value.shape, *value.strides]
        else:  # Without a TMA, the kernel gets the descriptor's fields, and then its shape again.
            view = [*value.shape, *value.strides]
            pointer = memory.argument(_array_of(name, value))
            args += [pointer, *view, int(value.padding == "nan"), *view]

    # A program of several blocks is a cluster along x.
    blocks = [grid[0] * metadata.num_ctas, *grid[1:]]
    # Triton adds two pointers: to where each block builds its descriptors, and for its profiler.
    for wish, size in (
        ("scratch", metadata.global_scratch_size),
        ("profile_scratch", metadata.profile_scratch_size),
    ):
        args.append(memory.unused_name(wish) if size else 0)
        if size:
            entry = {"type": "u8", "shape": [*reversed(blocks), size], "holds_addresses": True}
            memory.entries[str(args[-1])] = entry
    document = {
        "grid": blocks,
        "block": [WARP_SIZE * metadata.num_warps],
        **({"cluster": [metadata.num_ctas]} if metadata.num_ctas > 1 else {}),
        "shared_bytes": metadata.shared,
        "buffers": memory.entries,
        **({"tensor_maps": tensor_maps} if tensor_maps else {}),
        "args": args,
    }
    name = compiled.name
    return Launch(name, Source(f"{name}.cubin", compiled.asm["cubin"]), document, memory)


def compile_launch(
    function: Any, target: str, grid: Any, args: Sequence[Any], keywords: Mapping[str, Any]
) -> CompiledLaunch:
    """Compiles `function[grid](*args, **keywords)` for a GPU's `isa.target`, such as "sm_90a"."""
    given = {name: value for name, value in keywords.items() if name in function.arg_names}
    bound = function.signature.bind(*args, **given)
    bound.apply_defaults()
    drivers = triton_module().runtime.driver
    with _driver_lock:
        previous = drivers._active  # Reading `active` would start a real GPU's driver.
        drivers.set_active(CompileOnlyDriver(int(re.sub(r"\D", "", target))))
        try:
            compiled = function.run(*args, grid=grid, warmup=True, **keywords)
        except KeyError as error:
            if "unrecognised" not in str(error):
                raise
            raise TypeError(error.args[0]) from None
        finally:
            drivers.set_active(previous)
    extents = extent_list(grid(bound.arguments) if callable(grid) else grid)
    if not extents or not all(isinstance(extent, int | np.integer) for extent in extents):
        raise BadInput(f"the grid must be one to three integers, not {tuple(extents)}")
    launch = _describe(compiled, extents, bound.arguments)
    ptx = Source(f"{launch.name}.ptx", compiled.asm["ptx"].encode())
    return CompiledLaunch(launch, ptx, target.startswith("sm_"))
