"""Compiles variants of a CUDA source into a shared library, which is cached."""

import ctypes
import hashlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cases import FOLDER, Launch, Size, cache_folder

FLAGS = shlex.split("""-std=c++17 -gencode=arch=compute_90a,code=sm_90a -DNDEBUG
    --expt-relaxed-constexpr -w -shared -Xcompiler=-fPIC -cudart=shared --keep""")


class Problem(ctypes.Structure):
    _fields_ = [(name, ctypes.c_void_p) for name in "abc"] + [
        (name, ctypes.c_int) for name in "mnk"
    ]


def text_with_headers(file: Path) -> str:
    """Without comments and layout, which do not change the code."""
    text = file.read_text()
    headers = [file.parent / name for name in re.findall(r'#include "(.*)"', text)]
    return re.sub(r"//.*|\s", "", text) + "".join(map(text_with_headers, headers))


@dataclass
class Library:
    """Each call is a C++ expression in `const Problem& p` that gives 0 if it launched a kernel."""

    source: Path
    calls: list[str]
    flags: tuple[str, ...] = ()

    @staticmethod
    def of(source: str, calls: Iterable[str], *flags: str) -> "Library":
        return Library(FOLDER / "kernels" / source, list(dict.fromkeys(calls)), flags)

    @cached_property
    def folder(self) -> Path:
        key = repr((text_with_headers(self.source), self.calls, FLAGS, self.flags))
        name = f"{self.source.stem}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return cache_folder() / "libraries" / name

    def build(self) -> Path:
        library = self.folder / "variants.so"
        if library.exists():
            return library
        lines = [f'#include "{self.source.name}"'] + [
            f'extern "C" int variant_{i}(const Problem& p) {{ return {call}; }}'
            for i, call in enumerate(self.calls)
        ]
        command = ["nvcc", *FLAGS, f"-I{self.source.parent}", "variants.cu", "-o", library.name]
        if self.source.name.startswith("cutlass"):
            if "CUTLASS_PATH" not in os.environ:
                raise RuntimeError("CUTLASS_PATH must name a copy of CUTLASS 4.2")
            command.append(f"-I{Path(os.environ['CUTLASS_PATH'], 'include').absolute()}")
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as drafts:
            Path(drafts, "variants.cu").write_text("\n".join(lines) + "\n")
            subprocess.run([*command, *self.flags], cwd=drafts, check=True)
            for name in ("variants.ptx", library.name):
                Path(drafts, name).replace(self.folder / name)
        return library

    @cached_property
    def functions(self) -> ctypes.CDLL:
        return ctypes.CDLL(str(self.build()))

    @cached_property
    def asm(self) -> dict[str, str]:
        return {"ptx": (self.folder / "variants.ptx").read_text()}

    def launch(self, call: str, tensors: list[Any], size: Size) -> Launch:
        function = getattr(self.functions, f"variant_{self.calls.index(call)}")

        def run() -> Library:
            problem = Problem(*(tensor.data_ptr() for tensor in tensors), *size)
            if error := function(ctypes.byref(problem)):
                raise RuntimeError(f"{call} gave the error {error}")
            return self

        return run
