#!/usr/bin/env python3
"""Compiles Triton matrix products on this machine's GPU, and writes what the tests compare with.

For each variant, the folder gets its PTX, a workload, and a line of hashes.txt.
"""

import argparse
import hashlib
import os
from importlib import import_module
from pathlib import Path
from typing import Any

os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
numpy = import_module("numpy")
torch = import_module("torch")
triton = import_module("triton")
tl = import_module("triton.language")

M, N, K = 200, 144, 176


# Triton reads the annotations, and takes none but its own.
def matmul(a, b, c, m, n, k, tile: tl.constexpr) -> None:  # type: ignore[no-untyped-def,name-defined]
    """C = A * B, all row-major, with masks at the edges."""
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, k, 32):
        depth = start + tl.arange(0, 32)
        left = tl.load(a + rows * k + depth[None, :], (rows < m) & (depth[None, :] < k), 0.0)
        right = tl.load(b + depth[:, None] * n + columns, (depth[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total.to(c.dtype.element_ty), (rows < m) & (columns < n))


def random_matrix(seed: int, rows: int, columns: int, dtype: Any) -> Any:
    """What `init: random` gives in a workload."""
    x = numpy.arange(1, rows * columns + 1, dtype=numpy.uint64) + numpy.uint64(seed << 48)
    x *= numpy.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> 30) * numpy.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> 27) * numpy.uint64(0x94D049BB133111EB)
    values = ((x ^ x >> 31) >> 40) / 2**23 - 1
    return torch.from_numpy(values.astype(numpy.float32)).to(dtype).reshape(rows, columns).cuda()


def record(folder: Path, name: str, element: str, tile: int, warps: int) -> str:
    dtype = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}[element]
    a, b = random_matrix(1, M, K, dtype), random_matrix(2, K, N, dtype)
    c = torch.zeros((M, N), dtype=dtype, device="cuda")
    grid = (triton.cdiv(M, tile), triton.cdiv(N, tile))
    compiled = triton.jit(matmul)[grid](a, b, c, M, N, K, tile, num_warps=warps, num_stages=3)
    ptx: str = compiled.asm["ptx"]
    (folder / f"{name}.ptx").write_text(ptx)
    # Triton adds pointers to scratch memory, which these kernels do not use.
    scratch = ", 0" * (ptx[: ptx.index(")\n", ptx.index(".entry"))].count(".param ") - 6)
    (folder / f"{name}.yaml").write_text(f"""version: 1
description: Compiled by Triton {triton.__version__}
source: {name}.ptx
grid: [{grid[0]}, {grid[1]}]
block: [{32 * warps}]
shared_bytes: {compiled.metadata.shared}
buffers:
  A: {{type: {element}, shape: [{M}, {K}], init: random, seed: 1}}
  B: {{type: {element}, shape: [{K}, {N}], init: random, seed: 2}}
  C: {{type: {element}, shape: [{M}, {N}]}}
args: [A, B, C, {M}, {N}, {K}{scratch}]
""")
    output = c.view(torch.uint8).cpu().numpy().tobytes()
    return f"{name} {hashlib.sha256(output).hexdigest()[:16]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    lines = [
        f"version 1 gpu {torch.cuda.get_device_name()}",
        record(folder, "wgmma-f16", "f16", 128, 8),
        record(folder, "wgmma-bf16", "bf16", 64, 4),
        record(folder, "mma-f16", "f16", 32, 2),
        record(folder, "mma-tf32", "f32", 32, 4),
    ]
    (folder / "hashes.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
