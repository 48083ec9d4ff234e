"""The correspondence between NumPy's arrays and a workload's buffers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ._errors import BadInput

Array = NDArray[Any]
Bytes = NDArray[np.uint8]

DTYPES: dict[str, np.dtype[Any]] = {
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "i8": np.dtype(np.int8),
    "u8": np.dtype(np.uint8),
    "i32": np.dtype(np.int32),
    "u32": np.dtype(np.uint32),
    "e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "e5m2": np.dtype(ml_dtypes.float8_e5m2),
}
# A .npy file holds the types that NumPy lacks as their bits.
STORED_DTYPES = DTYPES | {"bf16": np.dtype(np.uint16), "e4m3": DTYPES["u8"], "e5m2": DTYPES["u8"]}
TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


@dataclass(frozen=True)
class Buffer:
    """Stands for a dense array that exists only on the simulated GPU.

    It holds a workload's `random` values if it has a seed, and otherwise zeros. After a launch, its
    contents are in `run.buffers[name]`.
    """

    name: str
    type: str
    shape: tuple[int, ...]
    seed: int | None = None

    def __post_init__(self) -> None:
        if self.type not in DTYPES:
            choices = ", ".join(DTYPES)
            raise BadInput(f"{self.name}: unknown type '{self.type}'; the choices are {choices}")


def buffer_contents(name: str, element: str, shape: Sequence[int], given: object) -> Bytes:
    """The row-major bytes of an array that has the buffer's type and shape. No value is rounded."""
    array = np.asarray(given)
    dtype = array.dtype.newbyteorder("=")
    if dtype not in (DTYPES[element], STORED_DTYPES[element]):
        wanted = DTYPES[element].type
        raise BadInput(
            f"buffer {name} holds {element}, but its array holds {array.dtype}; "
            f"convert it with .astype({wanted.__module__}.{wanted.__name__})"
        )
    if array.shape != tuple(shape):
        raise BadInput(
            f"buffer {name} has the shape {tuple(shape)}, but its array has {array.shape}"
        )
    return np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8)
