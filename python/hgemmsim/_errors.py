"""The exceptions and the warning through which the simulator's messages reach Python."""

import inspect
import re
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base class of hgemmsim's exceptions."""


class BadInput(Error, ValueError):
    """An argument, or a file that it names, cannot be used. The message gives the cause."""


class UnsupportedSass(BadInput):
    """The kernel's machine code has an instruction that the simulator lacks. Its PTX may run."""


class KernelFailed(Error, RuntimeError):
    """The simulated kernel faulted or hung. The message names the source line and the thread."""


class SimulationWarning(UserWarning):
    """A wrong product, a hazard, a compiler's warning, or a fallback from SASS to PTX."""


for _public in (Error, BadInput, KernelFailed, SimulationWarning):
    _public.__module__ = "hgemmsim"

_KEYWORDS = {"param": "params", "flag": "flags", "column": "columns"}
_OPTION = re.compile(
    r"(?<!\S)--(check|column|cost|fast|flag|gpu|isa|max-warp-instructions|mnk|param|pareto|sample"
    r"|seed|set|shapes|timeout|timing-only|vary|jobs|threads)(?![\w-])"
)


def in_python_terms(message: str) -> str:
    """Replaces the command line's options with this package's keywords."""
    return _OPTION.sub(lambda match: _KEYWORDS.get(match[1], match[1].replace("-", "_")), message)


def warn(messages: Iterable[str]) -> None:
    """Issues each message as a warning about the line that called this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "hgemmsim":
        frame, level = frame.f_back, level + 1
    for message in dict.fromkeys(messages):
        warnings.warn(in_python_terms(message), SimulationWarning, stacklevel=level)
