"""The types of the extension module that python/core defines."""

from collections.abc import Callable, Mapping, Sequence
from typing import NotRequired, TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

version: str
max_threads: int

def kernels() -> list[str]:
    """The names of the built-in kernels, from the simplest to the most optimised."""

def gpus() -> list[str]:
    """The names of the built-in GPUs."""

def gpu_keys(
    gpu: str, settings: Sequence[str], /
) -> dict[str, int | float | bool | str | list[int]]: ...
def can_make_pages() -> bool: ...
def mnk_overrides(sizes: str, /) -> list[str]: ...

class Options:
    isa: str
    timing_only: bool
    fast: bool
    warm: bool
    checks: bool
    check_races: bool
    profile: bool
    threads: int
    fast_budget: int | None
    max_warp_instructions: int | None

@type_check_only
class Outcome(TypedDict):
    buffers: dict[str, NDArray[np.uint8]]
    report: str
    text: str
    printed: str
    profile: NotRequired[str]
    profile_text: NotRequired[str]
    page: NotRequired[str]

class Request:
    def __init__(
        self,
        gpu: str,
        settings: Sequence[str],
        name: str,
        params: Sequence[str],
        flags: Sequence[str],
        workload: str,
        source_name: str,
        source: bytes,
        /,
    ) -> None: ...
    def buffers(self) -> list[tuple[str, str, list[int]]]: ...
    def gemm_operands(self) -> list[tuple[str, bool]]: ...
    def run(
        self,
        arrays: Mapping[str, NDArray[np.uint8]],
        options: Options,
        progress: Callable[[int, int], object],
        warnings: list[str],
        /,
    ) -> Outcome: ...
