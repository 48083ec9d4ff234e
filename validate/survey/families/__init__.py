"""The families of the set, and which of them are held out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cases import Case

from . import cuda_families as cuda
from . import torch_families as torch
from . import triton_families as triton


@dataclass(frozen=True)
class Family:
    name: str
    make: Callable[[str], Iterator[Case]]
    has_candidates: bool = False
    """Whether the variants that share a problem are alternatives, as in autotuning."""
    is_held_out: bool = False

    def cases(self) -> list[Case]:
        return list(self.make(self.name))


# The held-out families were chosen before any was measured. Never fit the model to one, and never
# move one to the other side.
FAMILIES = {
    family.name: family
    for family in [
        Family("triton-pointers", triton.pointers, has_candidates=True),
        Family("triton-unaligned", triton.unaligned, has_candidates=True),
        Family("triton-split-k", triton.split_k, has_candidates=True),
        Family("triton-descriptors", triton.descriptors, has_candidates=True),
        Family("triton-device-descriptors", triton.device_descriptors, has_candidates=True),
        Family("triton-attention", triton.attention, has_candidates=True),
        Family("triton-rows", triton.rows),
        Family("triton-linear", triton.linear, has_candidates=True, is_held_out=True),
        Family("triton-gated", triton.gated, has_candidates=True, is_held_out=True),
        Family("triton-persistent", triton.persistent, has_candidates=True, is_held_out=True),
        Family(
            "triton-descriptor-attention",
            triton.descriptor_attention,
            has_candidates=True,
            is_held_out=True,
        ),
        Family("triton-float8", triton.float8, has_candidates=True, is_held_out=True),
        Family("cutlass-multistage", cuda.multistage),
        Family("cutlass-cooperative", cuda.cooperative),
        Family("cutlass-turing", cuda.turing, is_held_out=True),
        Family("cutlass-pingpong", cuda.pingpong, is_held_out=True),
        Family("blas-wgmma", cuda.blas_wgmma, has_candidates=True),
        Family("blas-others", cuda.blas_others),
        Family("torch-elementwise", torch.elementwise),
        Family("torch-reductions", torch.reductions),
        Family("torch-indexing", torch.indexing),
        Family("torch-flash-attention", torch.flash_attention),
        Family("torch-normalisation", torch.normalisation, is_held_out=True),
        Family("torch-images", torch.images, is_held_out=True),
        Family("torch-efficient-attention", torch.efficient_attention, is_held_out=True),
        Family("tutorial-direct", cuda.direct),
        Family("tutorial-tiled", cuda.tiled),
        Family("tutorial-mma", cuda.mma, has_candidates=True),
        Family("tutorial-memory", cuda.memory),
        Family("tutorial-wmma", cuda.wmma, has_candidates=True, is_held_out=True),
        Family("tutorial-gemv", cuda.gemv, is_held_out=True),
    ]
}
