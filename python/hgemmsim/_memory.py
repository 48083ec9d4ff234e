"""The device memory of a launch whose pointer arguments are NumPy arrays.

A view is a pointer into the array that owns its memory, as a tensor is on a GPU. That whole array
becomes one buffer, so strides and offsets keep their meaning, and arguments that alias still do.
"""

import ctypes
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from ._arrays import DTYPES, TYPE_NAMES, Array, Buffer, Bytes
from ._errors import BadInput

# Compilers specialise for pointers with this alignment, so a pointer keeps its host address modulo
# this. NumPy aligns its allocations so too, and they start at the start of their buffers.
ALIGNMENT = 16
MAX_DIMENSIONS = 5


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def allocation_bounds(array: Array) -> tuple[int, int]:
    """The host addresses that the array, and the arrays that it is a view of, span."""
    start, end = byte_bounds(array)
    base: object = array.base
    while base is not None:
        if isinstance(base, np.ndarray):
            low, high = byte_bounds(base)
            start, end = min(start, low), max(end, high)
        base = getattr(base, "base", None)
    return start, end


@dataclass
class Allocation:
    """A range of host memory, with the arguments that point into it and keep it alive."""

    name: str
    start: int
    end: int
    arrays: list[Array]

    @property
    def padding(self) -> int:
        return self.start % ALIGNMENT

    def host_bytes(self) -> Bytes:
        memory = (ctypes.c_uint8 * (self.end - self.start)).from_address(self.start)
        return np.frombuffer(memoryview(memory), np.uint8)

    def device_bytes(self, *, copy: bool) -> Bytes:
        host = self.host_bytes()
        return np.pad(host, (self.padding, 0)) if copy or self.padding else host

    def entry(self) -> dict[str, Any]:
        """The workload's buffer: typed if the first argument covers it, and otherwise bytes."""
        array, size = self.arrays[0], self.padding + self.end - self.start
        is_whole = array.nbytes == size and array.flags.c_contiguous
        if is_whole and array.dtype in TYPE_NAMES and 1 <= array.ndim <= MAX_DIMENSIONS:
            return {"type": TYPE_NAMES[array.dtype], "shape": array.shape}
        return {"type": "u8", "shape": [size]}


class Memory:
    """The buffers behind a launch's pointers, which are given with their parameters' names."""

    def __init__(self, pointers: Iterable[tuple[str, Array | Buffer]]) -> None:
        self.entries: dict[str, dict[str, Any]] = {}
        self.arrays: dict[str, Array] = {}
        self._buffers: dict[str, Buffer] = {}
        self._allocations: list[Allocation] = []
        for name, pointer in pointers:
            if isinstance(pointer, Buffer):
                self._add_buffer(pointer)
            else:
                self._add_array(name, pointer)
        for allocation in self._allocations:
            allocation.name = self.unused_name(allocation.name)
            self.entries[allocation.name] = allocation.entry()

    def _add_buffer(self, buffer: Buffer) -> None:
        if self._buffers.setdefault(buffer.name, buffer) != buffer:
            raise BadInput(f"two different buffers have the name {buffer.name}")
        init = {} if buffer.seed is None else {"init": "random", "seed": buffer.seed}
        self.entries[buffer.name] = {"type": buffer.type, "shape": buffer.shape, **init}

    def _add_array(self, name: str, array: Array) -> None:
        if array.dtype.hasobject or not array.dtype.isnative:
            raise BadInput(f"{name}: a GPU cannot read an array of {array.dtype}")
        self.arrays[name] = array
        if array.size == 0:
            return
        start, end = allocation_bounds(array)
        joined = [one for one in self._allocations if one.start < end and start < one.end]
        joined.append(Allocation(name, start, end, [array]))
        merged = joined[0]
        merged.start = min(one.start for one in joined)
        merged.end = max(one.end for one in joined)
        merged.arrays = [view for one in joined for view in one.arrays]
        if len(joined) == 1:
            self._allocations.append(merged)
        absorbed = set(map(id, joined[1:]))
        self._allocations = [one for one in self._allocations if id(one) not in absorbed]

    def unused_name(self, wish: str) -> str:
        """A name that a workload accepts, and that no buffer has yet."""
        name = re.sub(r"\W", "_", wish, flags=re.ASCII)
        while name in self.entries or name == "SM_COUNT":
            name += "_"
        return name

    def locate(self, pointer: Array | Buffer) -> tuple[str, int]:
        """The buffer that a pointer points into, and its offset in bytes."""
        if isinstance(pointer, Buffer):
            return pointer.name, 0
        address = address_of(pointer)
        found = next(one for one in self._allocations if one.start <= address < one.end)
        return found.name, found.padding + address - found.start

    def argument(self, pointer: Array | Buffer) -> object:
        """A pointer as an item of a workload's `args`. An empty array is a null pointer."""
        if math.prod(pointer.shape) == 0:
            return {"u64": 0}
        name, offset = self.locate(pointer)
        return {"address": name, "offset": offset} if offset else name

    def contents(self, *, copy: bool) -> dict[str, Bytes]:
        """The initial bytes of each buffer that stands for arrays."""
        return {one.name: one.device_bytes(copy=copy) for one in self._allocations}

    def write_back(
        self, before: Mapping[str, Bytes], after: Mapping[str, Bytes]
    ) -> dict[str, Array]:
        """Stores the bytes that the kernel changed, and returns every argument's array by name.

        Other bytes are left alone: another thread may be using another part of the same array.
        """
        changes = []
        for one in self._allocations:
            new = after[one.name][one.padding :]
            changed = new != before[one.name][one.padding :]
            if not changed.any():
                continue
            if not any(array.flags.writeable for array in one.arrays):
                raise BadInput(f"the kernel writes to {one.name}, whose array is read-only")
            changes.append((one, new, changed))
        for one, new, changed in changes:
            np.copyto(one.host_bytes(), new, where=changed)
        return self.arrays | {
            name: after[name].view(DTYPES[buffer.type]).reshape(buffer.shape)
            for name, buffer in self._buffers.items()
        }
