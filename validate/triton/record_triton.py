#!/usr/bin/env python3
"""Launches the kernels of triton_kernels.py through Triton, on this machine's GPU.

For each launch, the folder gets the cubin that ran, its PTX, a workload, and a line of hashes.txt
with the hash of the last buffer. `hgemmsim measure` then adds cycles and counters. It needs the
Python package hgemmsim.
"""

import argparse
import hashlib
import math
import os
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import triton_kernels as kernels
from hgemmsim import Buffer
from hgemmsim.triton import descriptor, export

triton = import_module("triton")
TensorDescriptor = import_module("triton.tools.tensor_descriptor").TensorDescriptor

TORCH_TYPES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
}


@dataclass
class Launch:
    kernel: Any
    grid: tuple[int, ...]
    args: list[Any]
    options: dict[str, Any]


Extents = tuple[int, int, int]


def tile_grid(size: Extents, tile: Extents) -> tuple[int, int]:
    return triton.cdiv(size[0], tile[0]), triton.cdiv(size[1], tile[1])


def matrices(element: str, size: Extents, b_transposed: bool) -> list[Buffer]:
    m, n, k = size
    return [
        Buffer("A", element, (m, k), seed=1),
        Buffer("B", element, (n, k) if b_transposed else (k, n), seed=2),
        Buffer("C", "f16" if element in ("e4m3", "e5m2") else element, (m, n)),
    ]


def matmul(element: str, size: Extents, tile: Extents, **options: Any) -> Launch:
    args = [*matrices(element, size, b_transposed=False), *size, *tile]
    return Launch(kernels.matmul, tile_grid(size, tile), args, options)


def device_descriptors(element: str, size: Extents, tile: Extents, **options: Any) -> Launch:
    args = [*matrices(element, size, b_transposed=True), *size, *tile]
    return Launch(kernels.matmul_device_descriptors, tile_grid(size, tile), args, options)


def host_descriptors(element: str, size: Extents, tile: Extents, **options: Any) -> Launch:
    blocks = [[tile[0], tile[2]], [tile[1], tile[2]], [tile[0], tile[1]]]
    descriptors = map(descriptor, matrices(element, size, True), blocks)
    args = [*descriptors, size[2]]
    return Launch(kernels.matmul_host_descriptors, tile_grid(size, tile), args, options)


def attention(element: str, shape: Extents, queries: int, keys: int, **options: Any) -> Launch:
    heads, length, width = shape
    inputs = [Buffer(name, element, shape, seed) for seed, name in enumerate("QKV", 1)]
    args = [*inputs, Buffer("O", element, shape), length, width**-0.5, width, queries, keys]
    return Launch(kernels.attention, (triton.cdiv(length, queries), heads), args, options)


def launches() -> dict[str, Launch]:
    small, large = (200, 144, 176), (1000, 752, 528)
    return {
        "matmul": matmul("f16", large, (128, 128, 64), num_warps=8, num_stages=4),
        "device-descriptors": device_descriptors("bf16", large, (128, 128, 64), num_warps=8),
        "host-descriptors": host_descriptors("bf16", large, (128, 128, 64), num_warps=8),
        "attention": attention("f16", (8, 496, 64), 64, 64),
        "wgmma-bf16": matmul("bf16", small, (64, 64, 32)),
        "mma-f16": matmul("f16", small, (32, 32, 32), num_warps=2),
        "mma-tf32": matmul("f32", small, (32, 32, 32)),
        "matmul-e4m3": matmul("e4m3", large, (128, 128, 128), num_warps=8),
        "descriptors-e4m3": host_descriptors(
            "e4m3", (2048, 2048, 2048), (128, 256, 128), num_warps=8
        ),
        "descriptors-e5m2": host_descriptors("e5m2", large, (64, 128, 128)),
        "mma-e5m2": matmul("e5m2", small, (32, 32, 64), num_warps=2),
    }


def to_tensor(buffer: Buffer) -> Any:
    """On the GPU, with the values that the workload gives the buffer."""
    numpy, torch = import_module("numpy"), import_module("torch")
    dtype = getattr(torch, TORCH_TYPES[buffer.type])
    if buffer.seed is None:
        return torch.zeros(buffer.shape, dtype=dtype, device="cuda")
    x = numpy.arange(1, math.prod(buffer.shape) + 1, dtype=numpy.uint64)
    x = (x + numpy.uint64(buffer.seed << 48)) * numpy.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> 30) * numpy.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> 27) * numpy.uint64(0x94D049BB133111EB)
    bits = ((x ^ x >> 31) >> 40).astype(numpy.int64)
    values = bits / 2**23 - 1 if dtype.is_floating_point else bits
    return torch.from_numpy(values).to(dtype).reshape(buffer.shape).cuda()


def record(path: Path, launch: Launch) -> str:
    """Runs the exported workload's launch, and returns the hash of the last buffer."""
    torch = import_module("torch")
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda"))
    tensors: list[Any] = []

    def on_gpu(argument: Any) -> Any:
        if isinstance(argument, TensorDescriptor):
            return replace(argument, base=on_gpu(argument.base.array))
        if isinstance(argument, Buffer):
            tensors.append(to_tensor(argument))
            return tensors[-1]
        return argument

    compiled = launch.kernel[launch.grid](*map(on_gpu, launch.args), **launch.options)
    if compiled.asm["cubin"] != path.with_suffix(".cubin").read_bytes():
        raise SystemExit(f"{path}: this GPU ran other code than an H100 would")
    return hashlib.sha256(tensors[-1].view(torch.uint8).cpu().numpy().tobytes()).hexdigest()[:16]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--compile-only", action="store_true", help="need no GPU, and write no hashes.txt"
    )
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    # Line information would put this machine's paths into the cubins.
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
    for name, one in launches().items():
        export(folder / f"{name}.yaml", one.kernel, one.grid, *one.args, **one.options)
    if arguments.compile_only:
        return
    lines = [f"version 1 gpu {import_module('torch').cuda.get_device_name()}"]
    for name, launch in launches().items():
        lines.append(f"{name} {record(folder / f'{name}.yaml', launch)}")
    (folder / "hashes.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
