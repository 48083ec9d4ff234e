"""Flushes a real GPU's caches, and profiles batches of launches through profiler.cu."""

import ctypes
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

from cases import FOLDER, Launch
from library import Library

LIBRARY = Library(
    FOLDER / "profiler.cu", [], ("-std=c++20", "-lcuda", "-Xlinker=-l:libcupti.so.13")
)
# Over four times an H200's L2.
FLUSH_BYTES = 256 << 20
# No case launches more kernels than this, with the flush before it.
MOST_KERNELS = 8


class Profiler:
    def __init__(self, module_folder: Path | None = None) -> None:
        """With a folder, it saves each module that is loaded there, and notes each launch."""
        if module_folder:
            self._call("watch", bytes(module_folder))
        torch = import_module("torch")
        self.zeros = torch.zeros(FLUSH_BYTES, dtype=torch.uint8, device="cuda")

    def _call(self, function: str, *args: object) -> int:
        sized = (ctypes.c_size_t(one) if isinstance(one, int) else one for one in args)
        result: int = getattr(LIBRARY.functions, function)(*sized)
        if result < 0:
            raise RuntimeError(f"{function} of profiler.cu gave {result}")
        return result

    def flush_caches(self) -> None:
        self._call("flush_caches", self.zeros.data_ptr(), FLUSH_BYTES)

    def take_launches(self) -> list[list[str]]:
        """The kernel, grid and block of each launch since the last call."""
        LIBRARY.functions.take_launches.restype = ctypes.c_char_p
        return [line.split() for line in LIBRARY.functions.take_launches().decode().splitlines()]

    def read(
        self, launches: Sequence[Launch], metrics: Mapping[str, str]
    ) -> list[dict[str, float]]:
        """The metrics of each launch's first kernel, with cold caches."""
        names = (ctypes.c_char_p * len(metrics))(*(name.encode() for name in metrics.values()))
        self._call("begin", names, len(names), MOST_KERNELS * len(launches))
        is_done = False
        while not is_done:
            self._call("start_pass")
            for launch in launches:
                self.flush_caches()
                launch()
            is_done = self._call("stop_pass") == 1
        ranges = []
        for index in range(self._call("end")):
            values = (ctypes.c_double * len(names))()
            self._call("evaluate", index, names, len(names), values)
            ranges.append(dict(zip(metrics, values, strict=True)))
        # Ranges have no names, but every flush executes as many instructions as the first.
        firsts = [
            following
            for one, following in zip(ranges, ranges[1:], strict=False)
            if one["warp_instructions"] == ranges[0]["warp_instructions"]
        ]
        if len(firsts) != len(launches):
            raise RuntimeError(f"{len(firsts)} of {len(launches)} launches were profiled")
        return firsts
