"""Writes the launch of a Triton kernel as a workload, with Triton's own cubin and PTX beside it.

It needs Triton 3.6, and neither a GPU nor PyTorch.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

triton = import_module("triton")
tl = import_module("triton.language")

# The element types of a workload's buffers, under Triton's names.
ELEMENT_TYPES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "i8": "int8",
    "u8": "uint8",
    "i32": "int32",
    "u32": "uint32",
}


@dataclass(frozen=True)
class Buffer:
    """Stands for a dense tensor. It is filled with random values if it has a seed, else zeros."""

    name: str
    type: str
    shape: tuple[int, ...]
    seed: int | None = None

    @property
    def dtype(self) -> Any:
        return getattr(tl, ELEMENT_TYPES[self.type])

    def data_ptr(self) -> int:
        """Triton asks only to learn the alignment, and a workload's buffers are aligned."""
        return 0

    def stride(self) -> list[int]:
        strides = [1]
        for extent in reversed(self.shape[1:]):
            strides.insert(0, strides[0] * extent)
        return strides


class CompileOnlyDriver:
    """What Triton needs to know of a GPU to compile for it."""

    def __init__(self, capability: int) -> None:
        self.capability = capability

    def get_current_target(self) -> Any:
        return import_module("triton.backends.compiler").GPUTarget("cuda", self.capability, 32)

    def get_current_device(self) -> str:
        """Triton keeps compiled kernels under this key."""
        return f"sm_{self.capability}"

    def get_current_stream(self, _device: str) -> None:
        return None


def tensor_map_line(name: str, descriptor: Any, layout: dict[str, Any]) -> str:
    """Triton chooses the box and the swizzle of a descriptor when it compiles the kernel."""
    swizzle = [0, 32, 64, 128][layout["swizzle"]]
    return (
        f"  {name}: {{buffer: {descriptor.base.name}, shape: {list(descriptor.shape)}, "
        f"strides: {list(descriptor.strides)}, box: {list(layout['block_size'])}, "
        f"swizzle: {swizzle}, fill: {descriptor.padding}}}"
    )


def write_workload(
    path: Path, compiled: Any, grid: tuple[int, ...], arguments: dict[str, Any]
) -> None:
    """`arguments` are the kernel's, by name, with a Buffer in place of each tensor."""
    metadata = compiled.metadata
    buffers: dict[str, Buffer] = {}
    tensor_maps: list[str] = []
    args: list[object] = []
    for name, kind in compiled.src.signature.items():
        # Triton also compiles in each integer that is 1.
        if kind == "constexpr":
            continue
        value = arguments[name]
        if kind.startswith("tensordesc"):
            if not metadata.tensordesc_meta:
                raise ValueError(f"{name}: a descriptor made on the host needs capability 90")
            buffers[value.base.name] = value.base
            layout = metadata.tensordesc_meta[len(tensor_maps)]
            tensor_maps.append(tensor_map_line(f"{name}_map", value, layout))
            args += [f"{name}_map", *value.shape, *value.strides]
        elif isinstance(value, Buffer):
            buffers[value.name] = value
            args.append(value.name)
        else:
            args.append(float(value) if kind.startswith("fp") else int(value))

    # A program of several blocks is a cluster along x.
    blocks = [grid[0] * metadata.num_ctas, *grid[1:]]
    lines = [
        "version: 1",
        f"description: Compiled by Triton {triton.__version__}",
        f"source: {path.stem}.cubin",
        f"grid: {blocks}",
        f"block: [{32 * metadata.num_warps}]",
        *([f"cluster: [{metadata.num_ctas}]"] if metadata.num_ctas > 1 else []),
        f"shared_bytes: {metadata.shared}",
        "buffers:",
    ]
    for buffer in buffers.values():
        init = "" if buffer.seed is None else f", init: random, seed: {buffer.seed}"
        lines.append(f"  {buffer.name}: {{type: {buffer.type}, shape: {list(buffer.shape)}{init}}}")
    # Triton adds two pointers: to where each block builds its descriptors, and for its profiler.
    if metadata.global_scratch_size > 0:
        shape = [*reversed(blocks), metadata.global_scratch_size]
        lines.append(f"  scratch: {{type: u8, shape: {shape}, holds_addresses: true}}")
    args += ["scratch" if metadata.global_scratch_size > 0 else 0, 0]
    if tensor_maps:
        lines += ["tensor_maps:", *tensor_maps]
    lines.append(f"args: [{', '.join(map(str, args))}]")

    path.with_suffix(".cubin").write_bytes(compiled.asm["cubin"])
    path.with_suffix(".ptx").write_text(compiled.asm["ptx"])
    path.write_text("\n".join(lines) + "\n")


def export(
    path: Path | str,
    kernel: Any,
    grid: tuple[int, ...],
    *args: Any,
    capability: int = 90,
    **keywords: Any,
) -> None:
    """Compiles `kernel[grid](*args, **keywords)`, with a Buffer in place of each tensor."""
    driver = triton.runtime.driver
    driver.set_active(CompileOnlyDriver(capability))
    try:
        compiled = kernel.warmup(*args, grid=grid, **keywords)
    finally:
        driver.set_active(None)
    arguments = dict(zip(kernel.arg_names, args, strict=False)) | keywords
    write_workload(Path(path), compiled, grid, arguments)
