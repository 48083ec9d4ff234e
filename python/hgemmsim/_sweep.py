"""Runs `hgemmsim sweep`, whose points each have a process of their own, and reads its rows."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hgemmsim_command import program_file

from . import _core
from ._errors import BadInput, Error, in_python_terms, warn
from ._options import Isa, PathLike, Shape, assignments, flag_list, shape_text, value_text
from ._results import Json, Table

BAD_INPUT_STATUS = 2


def _listed(value: PathLike | Iterable[PathLike]) -> list[str]:
    return [os.fspath(one) for one in ([value] if isinstance(value, str | os.PathLike) else value)]


def _shapes(mnk: Shape | Iterable[Shape]) -> list[str]:
    """A tuple of three numbers is one shape. Any other collection lists shapes."""
    if isinstance(mnk, str) or not isinstance(mnk, Iterable):
        return [shape_text(mnk)]
    shapes = [shape_text(one) for one in mnk]
    is_one = isinstance(mnk, tuple) and len(shapes) == 3 and all(map(str.isdigit, shapes))
    return ["x".join(shapes)] if is_one else shapes


def _axis(name: str, values: Iterable[object]) -> str:
    if not isinstance(values, Iterable):
        raise TypeError(f"vary['{name}'] must be a list of values, not {values!r}")
    if isinstance(values, str):
        return f"{name}={values}"
    is_shape = name.lower() in ("shape", "mnk")
    texts = (value_text(value) for value in values)
    if is_shape:
        texts = (text.strip("[]").replace(", ", "x") for text in texts)
    return f"{name}={','.join(texts)}"


def _label(text: str) -> object:
    """An axis's value, as a number if it is one."""
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d+\.\d+", text) else text


def _rows(points: Sequence[Json]) -> list[Json]:
    axes = dict.fromkeys(name for point in points for name in point.get("axes", {}))
    columns = dict.fromkeys(name for point in points for name in point.get("columns", {}))
    return [
        {"point": point["point"], **axes, "status": point["status"], **columns}
        | point.get("columns", {})
        | {name: _label(text) for name, text in point.get("axes", {}).items()}
        | {name: point.get(name) for name in ("speedup", "best", "pareto", "reason", "command")}
        for point in points
    ]


def _run_program(words: Sequence[str], scratch: str) -> None:
    """On Ctrl-C, subprocess kills the program, whose workers end with it."""
    done = subprocess.run(
        [program_file(), *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"HGEMMSIM_LOG": "warning", "TMPDIR": scratch},
        check=False,
    )
    parts = re.split(r"^hgemmsim: (warning|error): ", done.stderr, flags=re.MULTILINE)
    messages = [(level, text.strip()) for level, text in zip(parts[1::2], parts[2::2], strict=True)]
    if done.stdout:  # The summary is printed last, after the rows have been written.
        return warn(text for _, text in messages)
    errors = in_python_terms("\n".join(text for level, text in messages if level == "error"))
    if done.returncode == BAD_INPUT_STATUS:
        raise BadInput(errors)
    raise Error(errors or f"the sweep ended with status {done.returncode}\n{done.stderr}")


def sweep(
    kernels: PathLike | Iterable[PathLike],
    /,
    *,
    mnk: Shape | Iterable[Shape] = (),
    gpu: PathLike | Iterable[PathLike] = (),
    vary: Mapping[str, Iterable[object]] | None = None,
    shapes: PathLike | None = None,
    set: Mapping[str, object] | None = None,
    params: Mapping[str, object] | None = None,
    flags: str | Sequence[str] = (),
    isa: Isa | None = None,
    warm: bool = False,
    fast: bool = False,
    check: bool = False,
    sample: int | None = None,
    seed: int | None = None,
    cost: str | None = None,
    pareto: str | Iterable[str] = (),
    columns: str | Iterable[str] = (),
    jobs: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    jsonl: PathLike | None = None,
) -> Table:
    """Simulates every combination of some kernels, shapes, GPUs and keys: a row for each.

    kernels: built-in kernels, workload files or traces. The first may be a study file.
    mnk: a list of shapes, each (M, N, K) or one size for all three; or one shape.
    vary: the other axes, such as {"sm.count": [66, 132], "l2.size": "8..64*2MiB"}.
    jsonl: a file that keeps the rows, so that a repeated or interrupted sweep reuses them.

    The other keywords are the options of `hgemmsim sweep`. A point that fails gives a row with its
    `status` and `reason`, and a warning. Raises BadInput if no point could run.
    """
    if vary is not None and not isinstance(vary, Mapping):
        raise TypeError(f"vary must be a dict of names and lists of values, not {vary!r}")
    repeated = {
        "mnk": _shapes(mnk),
        "gpu": _listed(gpu),
        "vary": [_axis(name, values) for name, values in (vary or {}).items()],
        "set": assignments("set", set),
        "param": assignments("params", params),
        "flag": flag_list(flags),
        "column": _listed(columns),
    }
    single = {
        **{"shapes": shapes and os.fspath(shapes), "isa": isa, "sample": sample, "seed": seed},
        **{"cost": cost, "pareto": ",".join(_listed(pareto)) or None},
        **{"jobs": jobs, "threads": threads, "timeout": timeout},
    }
    words = [f"--{name}={value}" for name, values in repeated.items() for value in values]
    words += [f"--{name}={value}" for name, value in single.items() if value is not None]
    words += [f"--{name}" for name, on in (("warm", warm), ("fast", fast), ("check", check)) if on]
    with tempfile.TemporaryDirectory() as scratch:
        rows_file = Path(jsonl or Path(scratch, "rows.jsonl")).absolute()
        page_file = Path(scratch, "plots.html")
        words.append(f"--jsonl={rows_file}")
        if _core.can_make_pages():
            words.append(f"--html={page_file}")
        inputs = [f"./{name}" if name.startswith("-") else name for name in _listed(kernels)]
        _run_program(["sweep", *inputs, *words], scratch)
        points = [json.loads(line) for line in rows_file.read_bytes().splitlines()]
        page = page_file.read_text("utf-8") if page_file.exists() else None
    if all(point["status"] == "refused" for point in points):
        raise BadInput(in_python_terms(f"every point was refused: {points[0]['reason']}"))
    return Table(_rows(points), (point.get("report") for point in points), page)
