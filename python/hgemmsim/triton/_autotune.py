"""Resolves @triton.heuristics and @triton.autotune, with simulated times for measured ones."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from .._errors import BadInput
from .._options import Options, describe_gpu
from .._results import Json, Run, Table
from ._compile import CompiledLaunch, compile_launch
from ._tensor import triton_module


@dataclass(frozen=True)
class Tuning:
    best: Any
    """A triton.Config."""
    candidates: Table


# Triton's own cache in the kernel is left to real GPUs.
_tunings: WeakKeyDictionary[Any, dict[str, Tuning]] = WeakKeyDictionary()


def _row(config: Any, outcome: "Future[Run] | Exception") -> tuple[Json, Json | None]:
    """A candidate's row and report. Like Triton, it passes over one that does not fit the GPU."""
    error = outcome if isinstance(outcome, Exception) else outcome.exception()
    row = {**config.all_kwargs(), "status": "ok", "time_us": None, "cycles": None}
    if isinstance(outcome, Exception) or isinstance(error, BadInput):
        return row | {"status": "refused", "reason": str(error)}, None
    run = outcome.result()
    error_percent = run.report.get("fast", {}).get("error_percent", 0.0)
    row |= {"time_us": run.time_us, "cycles": run.cycles, "error_percent": error_percent}
    return row, run.report


class Resolver:
    """Turns a call of a decorated kernel into one compiled launch."""

    def __init__(self, grid: Any, args: Sequence[Any], options: Options, *, estimate: bool) -> None:
        self._grid, self._args = grid, args
        self._gpu = describe_gpu(options.get("gpu", "h100"), options.get("set"))
        self._jobs = options.get("threads", len(os.sched_getaffinity(0)))
        self._progress = options.get("progress", lambda done, blocks: None)
        shared: Any = {
            name: value
            for name, value in options.items()
            if name in ("gpu", "set", "isa", "warm", "max_warp_instructions")
        }
        self._candidate_options: Options = shared
        self._candidate_options.update({"timing_only": True, "fast": estimate})
        self.tuning: Tuning | None = None
        """That of the outermost autotuner."""

    def resolve(self, kernel: Any, keywords: Mapping[str, Any]) -> CompiledLaunch:
        runtime = triton_module().runtime
        if isinstance(kernel, runtime.JITFunction):
            return compile_launch(kernel, self._gpu["isa.target"], self._grid, self._args, keywords)
        if isinstance(kernel, runtime.Heuristics):
            for name, heuristic in kernel.values.items():
                keywords = {**keywords, name: heuristic(self._named(kernel, keywords))}
            return self.resolve(kernel.fn, keywords)
        if not isinstance(kernel, runtime.Autotuner):
            raise TypeError(f"the kernel must be a function under @triton.jit, not {kernel!r}")
        tuning = self._tuning_for(kernel, keywords)
        kernel.best_config = tuning.best
        launch = self._resolve_config(kernel, tuning.best, keywords)
        self.tuning = tuning
        return launch

    def _named(self, kernel: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
        return {**dict(zip(kernel.arg_names, self._args, strict=False)), **keywords}

    def _resolve_config(
        self, tuner: Any, config: Any, keywords: Mapping[str, Any]
    ) -> CompiledLaunch:
        if twice := sorted(keywords.keys() & config.all_kwargs().keys()):
            raise BadInput(f"the autotuner chooses {', '.join(twice)}, so a launch must not")
        keywords = {**keywords, **config.all_kwargs()}
        if config.pre_hook is not None:
            config.pre_hook(self._named(tuner, keywords))
        return self.resolve(tuner.fn, keywords)

    def _tuning_for(self, tuner: Any, keywords: Mapping[str, Any]) -> Tuning:
        if len(tuner.configs) == 1:
            return Tuning(tuner.configs[0], Table())
        named = self._named(tuner, keywords)
        key = repr(
            (
                [named.get(name) for name in tuner.keys],
                [str(value.dtype) for value in named.values() if hasattr(value, "dtype")],
                [str(config) for config in tuner.configs],
                self._gpu,
                self._candidate_options,
            )
        )
        known = _tunings.setdefault(tuner, {})
        if key not in known:
            tuner.nargs = self._named(tuner, {})
            configs = tuner.prune_configs(dict(keywords))
            tuner.nargs = None
            known[key] = self._tune(tuner, configs, keywords)
            # This applies `reset_to_zero`. No candidate wrote anything that must be restored.
            tuner.pre_hook({**named, **known[key].best.all_kwargs()}, reset_only=True)
        return known[key]

    def _tune(self, tuner: Any, configs: Sequence[Any], keywords: Mapping[str, Any]) -> Tuning:
        """Compiles the candidates one by one, while other threads simulate them."""
        does_not_compile = (
            triton_module("triton.compiler.errors").CompileTimeAssertionFailure,
            triton_module("triton.runtime.errors").OutOfResources,
            triton_module("triton.runtime.errors").PTXASError,
        )
        abandoned = threading.Event()

        def poll(done: int, blocks: int) -> None:
            if abandoned.is_set():
                raise CancelledError
            self._progress(done, blocks)

        options = self._candidate_options.copy()
        options.update({"threads": max(self._jobs // len(configs), 1), "progress": poll})
        outcomes: list[Future[Run] | Exception] = []
        pool = ThreadPoolExecutor(self._jobs)
        try:
            for config in configs:
                try:
                    launch = self._resolve_config(tuner, config, keywords)
                except does_not_compile as error:
                    outcomes.append(error)
                else:
                    outcomes.append(pool.submit(launch.run, options))
            rows, reports = zip(*map(_row, configs, outcomes), strict=True)
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)

        ran = [index for index, row in enumerate(rows) if row["status"] == "ok"]
        if not ran:
            raise BadInput(f"no configuration can run. For {configs[0]}: {rows[0]['reason']}")
        best = min(ran, key=lambda index: rows[index]["time_us"])
        marked = (
            row | {"best": index == best, "reason": row.get("reason")}
            for index, row in enumerate(rows)
        )
        return Tuning(configs[best], Table(marked, reports))
