"""What a launch and a sweep return."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from . import _notebook
from ._arrays import Array
from ._options import suggestion

Json = dict[str, Any]


class Buffers(dict[str, Array]):
    """Arrays by name. Its KeyError says why one is absent."""

    def __missing__(self, name: str) -> NoReturn:
        if not self:
            raise KeyError(f"{name}: this run computed no values; pass timing_only=False")
        raise KeyError(f"there is no buffer '{name}'{suggestion(str(name), self)}")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One simulated launch. `print` shows its report, and a notebook draws it."""

    report: Json
    """The whole report, as `hgemmsim run --json` writes it."""
    text: str
    """The report, or the profile, as the command line prints it."""
    buffers: Mapping[str, Array]
    """The arrays after the launch. Empty if no values were computed."""
    printed: str = ""
    """The output of the kernel's `printf` calls."""
    profile: Json | None = None
    """With `profile=True`, the document of `hgemmsim profile --json`."""
    html: str | None = None
    """With `profile=True` and without `fast`, a web page that needs no other file."""

    @property
    def cycles(self) -> int:
        return int(self.report["cycles"])

    @property
    def time_us(self) -> float:
        """The time of one launch on its own, with the launch overhead."""
        return float(self.report["time_us"])

    @property
    def back_to_back_us(self) -> float:
        """The time of each launch in a queue, as CUDA events measure it."""
        return float(self.report["back_to_back_us"])

    @property
    def tflops(self) -> float | None:
        """None unless the workload says which product it computes."""
        return float(self.report["throughput"]["tflops"]) if "throughput" in self.report else None

    @property
    def counters(self) -> dict[str, int]:
        return dict(self.report["counters"])

    @property
    def warp_stalls(self) -> dict[str, float]:
        """Warp cycles for each issued instruction, by stall reason."""
        return dict(self.report["warp_stalls"])

    @property
    def utilisation(self) -> dict[str, float]:
        """The share of the time for which each kind of unit was busy."""
        return dict(self.report["utilisation"])

    @property
    def estimated(self) -> bool:
        """Whether the figures come from a sample. `report["fast"]` has the error bar."""
        return bool(self.report["mode"] == "estimate")

    @property
    def verdict(self) -> str | None:
        """The product check's "correct", "wrong", "undefined" or "inconclusive", if it ran."""
        return str(self.report["check"]["verdict"]) if "check" in self.report else None

    @property
    def hazards(self) -> list[Json]:
        return list(self.report.get("hazards", []))

    @property
    def findings(self) -> list[Json]:
        """With `profile=True`, what wastes time and what bounds the launch, with advice."""
        return list(self.profile["findings"]) if self.profile else []

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return (
            f"<Run of {self.report['workload']} on {self.report['gpu']}: "
            f"{'about ' * self.estimated}{self.cycles:,} cycles, {self.time_us:,.1f} us>"
        )

    def _repr_html_(self) -> str:
        return _notebook.run_html(self.report, self.text, self.findings, self.html)


class Table(list[Json]):
    """A list of rows, each a dict with the same keys, as `pandas.DataFrame` takes it."""

    def __init__(
        self,
        rows: Iterable[Json] = (),
        reports: Iterable[Json | None] = (),
        html: str | None = None,
    ) -> None:
        rows = list(rows)
        self.columns = list(dict.fromkeys(name for row in rows for name in row))
        super().__init__({name: row.get(name) for name in self.columns} for row in rows)
        self.reports = list(reports)
        """Each row's whole report, in the rows' first order. None for a row that failed."""
        self.html = html
        """A sweep's web page, with its plots."""

    def _repr_html_(self) -> str:
        return _notebook.table_html(self.columns, self, self.html)
