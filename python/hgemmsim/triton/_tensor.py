"""Presents NumPy arrays to Triton, which expects the methods of PyTorch's tensors."""

import copy
import math
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from .._arrays import DTYPES, Array, Buffer
from .._errors import BadInput
from .._memory import address_of


def triton_module(name: str = "triton") -> Any:
    if "triton" not in sys.modules and find_spec("triton") is None:
        raise ModuleNotFoundError("hgemmsim.triton needs Triton: pip install triton==3.6.0")
    return import_module(name)


@cache
def _triton_dtype(dtype: np.dtype[Any]) -> Any:
    name = triton_module("triton._utils").type_canonicalisation_dict.get(dtype.name)
    if name is None:
        raise BadInput(f"Triton has no type for an array of {dtype}")
    result = copy.copy(triton_module("triton.language").str_to_ty(name, None))
    result.is_floating_point = result.is_floating()
    return result


class Tensor:
    """An array as Triton, its descriptors, heuristics and hooks see it. Strides count elements."""

    def __init__(self, array: Array | Buffer) -> None:
        if not isinstance(array, np.ndarray | Buffer):
            raise TypeError(f"expected a NumPy array, not a {type(array).__name__}")
        self.array = array
        self.shape = tuple(array.shape)
        self.ndim = len(self.shape)
        self._dtype = DTYPES[array.type] if isinstance(array, Buffer) else array.dtype
        self.dtype = _triton_dtype(self._dtype)

    def data_ptr(self) -> int:
        """Triton asks only to learn the alignment, which the simulated pointer shares."""
        return 0 if isinstance(self.array, Buffer) else address_of(self.array)

    def element_size(self) -> int:
        return self._dtype.itemsize

    def numel(self) -> int:
        return math.prod(self.shape)

    def dim(self) -> int:
        return self.ndim

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def stride(self, dim: int | None = None) -> Any:
        if isinstance(self.array, Buffer):
            strides = tuple(math.prod(self.shape[axis + 1 :]) for axis in range(self.ndim))
        else:
            strides = tuple(stride // self.array.itemsize for stride in self.array.strides)
        return strides if dim is None else strides[dim]

    def is_contiguous(self) -> bool:
        return isinstance(self.array, Buffer) or self.array.flags.c_contiguous

    def zero_(self) -> "Tensor":
        if not isinstance(self.array, Buffer):
            self.array[...] = 0
        elif self.array.seed is not None:
            raise BadInput(f"a hook zeroes {self.array.name}, so that buffer must have no seed")
        return self


def descriptor(array: Array | Buffer, block_shape: Sequence[int], padding: str = "zero") -> Any:
    """A host-side TMA descriptor of the array: Triton's `TensorDescriptor.from_tensor`."""
    descriptors = triton_module("triton.tools.tensor_descriptor")
    try:
        return descriptors.TensorDescriptor.from_tensor(Tensor(array), list(block_shape), padding)
    except (AssertionError, ValueError) as error:
        raise BadInput(f"this array and block cannot have a descriptor: {error}") from None


def for_triton(value: Any) -> Any:
    """A launch's argument, with a Tensor for each array and Python's numbers for NumPy's."""
    if isinstance(value, np.ndarray | Buffer):
        return Tensor(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(for_triton, value))
    return value
