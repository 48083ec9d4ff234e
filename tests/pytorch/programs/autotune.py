"""Tunes a Triton GEMM with triton.autotune's own benchmark, and compares it with torch.matmul."""

# mypy: ignore-errors

import torch
import triton
import triton.language as tl

SIZE = 256


@triton.autotune([triton.Config({"tile": 64, "depth": depth}) for depth in (16, 64)], key=["size"])
@triton.jit
def matmul(a, b, c, size, tile: tl.constexpr, depth: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, size, depth):
        k = start + tl.arange(0, depth)
        left, right = (
            tl.load(a + rows * size + k[None, :]),
            tl.load(b + k[:, None] * size + columns),
        )
        total = tl.dot(left, right, total)
    tl.store(c + rows * size + columns, total.to(tl.float16))


a, b, c = torch.randn(3, SIZE, SIZE).half().cuda()
matmul[lambda config: (SIZE // config["tile"],) * 2](a, b, c, SIZE)
torch.testing.assert_close(c.cpu(), (a @ b).cpu(), rtol=1e-3, atol=1e-2)
print(matmul.best_config.kwargs["depth"])
