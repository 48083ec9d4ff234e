"""The keyword arguments that choose the GPU and the kind of simulation."""

import difflib
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, SupportsIndex, TypedDict

import numpy as np

from . import _core
from ._errors import BadInput

PathLike = str | os.PathLike[str]
Shape = int | str | Sequence[int]
Isa = Literal["auto", "sass", "ptx"]


class Options(TypedDict, total=False):
    """The keyword arguments that `run`, `launch` and `triton.launch` share.

    gpu: a built-in GPU or a description file. The default is "h100".
    set: changes to the GPU's keys, such as {"sm.count": 54, "l2.size": "20MiB"}.
    timing_only: skip the values that timing does not need. No array is written.
    fast, fast_budget: estimate the time of a large launch from a sample of this size.
    profile: also find out what limits each source line, and make the web page.
    isa: the code to run. The default, "auto", is SASS if it can be had.
    warm: find the caches as an earlier launch left them.
    checks, check_races: look for hazards (the default), and also for races in shared memory.
    threads: host threads, on which no result depends. The default is one for each core.
    max_warp_instructions: a warp that issues more is taken to loop for ever.
    progress: called with (blocks done, blocks) during a long run. An exception ends the run.
    """

    gpu: PathLike
    set: Mapping[str, object] | None
    timing_only: bool
    fast: bool
    fast_budget: int
    profile: bool
    isa: Isa
    warm: bool
    checks: bool
    check_races: bool
    threads: int
    max_warp_instructions: int
    progress: Callable[[int, int], object]


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = list(known)
    if near := difflib.get_close_matches(name, names, 1):
        return f"; did you mean '{near[0]}'?"
    return f"; the choices are {', '.join(names)}" if names else ""


def value_text(value: object) -> str:
    """A value as the command line takes it."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(value_text, value))}]"
    return str(value)


def assignments(what: str, values: Mapping[str, object] | None) -> list[str]:
    """NAME=VALUE for each entry."""
    if values is None:
        return []
    if not isinstance(values, Mapping):
        raise TypeError(f"{what} must be a dict of names and values, not {values!r}")
    return [f"{name}={value_text(value)}" for name, value in values.items()]


def flag_list(flags: str | Sequence[str]) -> list[str]:
    return flags.split() if isinstance(flags, str) else list(flags)


def shape_text(mnk: Shape) -> str:
    if isinstance(mnk, str) or not isinstance(mnk, Iterable):
        return str(mnk)
    return "x".join(map(str, mnk))


def positive(what: str, value: SupportsIndex, most: int = 2**63 - 1) -> int:
    if not isinstance(value, int | np.integer):
        raise TypeError(f"{what} must be an integer, not {value!r}")
    if not 1 <= (number := operator.index(value)) <= most:
        raise BadInput(f"{what} must be from 1 to {most:,}, not {number}")
    return number


def chosen_gpu(options: Options) -> tuple[str, list[str]]:
    return os.fspath(options.get("gpu", "h100")), assignments("set", options.get("set"))


def core_options(options: Options) -> _core.Options:
    """Checks the options, and converts those that are not about the GPU."""
    for name in options:
        if name not in Options.__annotations__:
            hint = suggestion(name, Options.__annotations__)
            raise TypeError(f"unexpected keyword argument '{name}'{hint}")
    given: Mapping[str, Any] = options
    core = _core.Options()
    core.isa = str(given.get("isa", core.isa))
    for name in ("timing_only", "fast", "profile", "warm", "checks", "check_races"):
        setattr(core, name, bool(given.get(name, getattr(core, name))))
    for name in ("fast_budget", "max_warp_instructions"):
        if name in given:
            setattr(core, name, positive(name, given[name]))
    if "threads" in given:
        core.threads = positive("threads", given["threads"], _core.max_threads)
    if "progress" in given and not callable(given["progress"]):
        raise TypeError(f"progress must be a function, not {given['progress']!r}")
    if core.fast_budget is not None and not core.fast:
        raise BadInput("fast_budget needs fast=True")
    if core.check_races and (core.fast or core.timing_only):
        raise BadInput("check_races must see every access, which fast and timing_only skip")
    return core


def describe_gpu(gpu: PathLike = "h100", set: Mapping[str, object] | None = None) -> dict[str, Any]:
    """Every key of a GPU's description, such as "sm.count". Sizes are in bytes."""
    return _core.gpu_keys(*chosen_gpu({"gpu": gpu, "set": set}))
