"""Runs and autotunes Triton kernels on NumPy arrays, with neither PyTorch nor a GPU.

    run = hgemmsim.triton.launch(kernel, grid, a, b, c, m, n, k, gpu="h100", BLOCK=128, num_warps=8)

Triton itself is imported at the first call. The extra `hgemmsim[triton]` installs it.
"""

from ._entry import TunedRun, export, launch
from ._tensor import Tensor, descriptor

__all__ = ["Tensor", "TunedRun", "descriptor", "export", "launch"]
