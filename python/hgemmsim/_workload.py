"""Workloads and kernel sources that are held in memory, in the form that the simulator reads."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import BadInput

SourceLike = str | bytes | os.PathLike[str]
SOURCE_SUFFIXES = (".cu", ".ptx", ".sass", ".cubin")


@dataclass(frozen=True)
class Source:
    """A kernel's code. The suffix of `name` gives its kind."""

    name: str
    content: bytes

    @staticmethod
    def of(source: SourceLike) -> "Source":
        """Reads a file, or recognises a cubin's bytes, PTX, a SASS listing or CUDA C++."""
        if isinstance(source, bytes):
            return Source("kernel.cubin", source)
        is_file_name = isinstance(source, str) and source.endswith(SOURCE_SUFFIXES)
        if isinstance(source, os.PathLike) or (is_file_name and "\n" not in source):
            file = Path(source)
            try:
                return Source(str(file.absolute()), file.read_bytes())
            except OSError as error:
                raise BadInput(f"{file}: cannot read it: {error.strerror}") from None
        if not isinstance(source, str):
            raise TypeError(f"a source is text, a cubin's bytes or a path, not {source!r}")
        if re.search(r"^\s*\.version\s+\d", source, re.MULTILINE):
            return Source("kernel.ptx", source.encode())
        if re.search(r"^\s*\.section\s+\.text\.", source, re.MULTILINE):
            return Source("kernel.sass", source.encode())
        return Source("kernel.cu", source.encode())


def _flow_text(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        pairs = (f"{_flow_text(key)}: {_flow_text(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flow_text, value))}]"
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    is_plain = isinstance(value, str) and re.fullmatch(r"\w[\w. -]*", value, re.ASCII)
    return (
        str(value)
        if is_plain and value.lower() != "null"
        else json.dumps(value, ensure_ascii=False)
    )


def workload_text(document: Mapping[str, Any]) -> str:
    """The YAML of a workload, with a line for each key, buffer and tensor map."""
    lines = []
    for key, value in document.items():
        if isinstance(value, Mapping) and value:
            lines.append(f"{_flow_text(key)}:")
            lines += [f"  {_flow_text(name)}: {_flow_text(item)}" for name, item in value.items()]
        else:
            lines.append(f"{_flow_text(key)}: {_flow_text(value)}")
    return "\n".join(lines) + "\n"
