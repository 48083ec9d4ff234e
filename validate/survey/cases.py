"""What the set consists of: families of cases, each of which is one launch."""

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parent.parent

Item = TypeVar("Item")
Size = tuple[int, int, int]


class Inputs(Protocol):
    """Makes PyTorch tensors without launching a kernel."""

    def random(self, *shape: int, dtype: str = "float16") -> Any:
        """Values between -1 and 1."""

    def empty(self, *shape: int, dtype: str = "float16") -> Any: ...

    def indices(self, limit: int, *shape: int) -> Any:
        """The same random numbers below the limit on every machine."""


# Launches the kernel. If it launches several, the case is the first. If its result has an `asm`,
# as Triton's has, that holds the kernel's "ptx" and perhaps its "cubin".
Launch = Callable[[], Any]


@dataclass(frozen=True)
class Case:
    family: str
    variant: str
    problem: str
    prepare: Callable[[Inputs], Launch]
    library: Any = None
    """The Library that `prepare` loads, if any."""

    @property
    def name(self) -> str:
        return f"{self.family}/{self.variant}/{self.problem}"


def pick(items: Iterable[Item], count: int | None, salt: str) -> list[Item]:
    """A random sample that depends on nothing but the items and the salt."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{salt} {item}".encode()).digest())[
        :count
    ]


def label(numbers: Iterable[object]) -> str:
    return "x".join(map(str, numbers))


def cache_folder() -> Path:
    """The set's part of the simulator's cache."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HGEMMSIM_CACHE") or caches / "hgemmsim").absolute() / "survey"
