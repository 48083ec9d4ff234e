"""Compares simulated launches with their records, and groups the errors."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import metrics
from records import Record

# A reason that stalls warps for this share of the top one's time counts as right, as in `validate`.
TOP_STALL_SHARE = 0.9
Row = Sequence[object]


@dataclass(frozen=True)
class Scored:
    record: Record
    simulated: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.record["case"])

    @property
    def family(self) -> str:
        return self.name.split("/")[0]

    @property
    def error(self) -> float:
        return float(100 * (self.simulated["cycles"] / self.record["cycles"] - 1))

    @property
    def top_stall(self) -> str:
        return max(metrics.STALLS, key=self.record.__getitem__)

    @property
    def has_right_stall(self) -> bool:
        stalls = self.simulated["warp_stalls"]
        measured = self.record[max(stalls, key=stalls.get)]
        return bool(measured >= TOP_STALL_SHARE * self.record[self.top_stall])

    @property
    def instruction_mix(self) -> str:
        """What multiplies, and what brings the operands.

        The GPU's count of mma instructions is of no use here, since it includes HFMA2.MMA.
        """
        record = self.record
        if record["wgmma_instructions"]:
            arithmetic = "wgmma"
        elif self.simulated["counters"]["tensor_multiply_adds"]:
            arithmetic = "mma.sync"
        else:
            arithmetic = "no tensor cores"
        if record["tma_load_bytes"]:
            return f"{arithmetic}, TMA"
        return f"{arithmetic}, {'cp.async' if record['cp_async_instructions'] else 'plain loads'}"


def signed(percent: float) -> str:
    return f"{percent:+.1f}%".replace("-", "−")


def mean_bias_worst(errors: Sequence[float]) -> list[str]:
    mean = f"{statistics.mean(map(abs, errors)):.1f}%"
    return [mean, signed(statistics.mean(errors)), signed(max(errors, key=abs))]


def table(heading: Row, rows: Iterable[Row]) -> str:
    """In Markdown, with aligned columns."""
    cells = [[str(cell) for cell in row] for row in (heading, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    lines = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells]
    lines.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def grouped(cases: Iterable[Scored], key: Callable[[Scored], str]) -> dict[str, list[Scored]]:
    groups: dict[str, list[Scored]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return dict(sorted(groups.items()))


def error_table(title: str, groups: dict[str, list[Scored]]) -> str:
    def row(name: str, cases: list[Scored]) -> Row:
        errors = [case.error for case in cases]
        return [
            name,
            len(cases),
            len({case.record["code"] for case in cases}),
            *mean_bias_worst(errors),
            f"{statistics.mean(abs(error) <= 10 for error in errors):.0%}",
            f"{statistics.mean(case.has_right_stall for case in cases):.0%}",
        ]

    heading = [title, "Cases", "Kernels", "Mean", "Bias", "Worst", "Within 10%", "Top stall"]
    return table(heading, (row(*group) for group in groups.items()))


def pick_loss(candidates: Sequence[Scored]) -> float:
    """How much longer than the fastest candidate the simulator's pick takes on the GPU.

    This compares times, because the clock differs between kernels.
    """
    picked = min(candidates, key=lambda case: case.simulated["time_us"])
    fastest = min(case.record["time_ns"] for case in candidates)
    return float(100 * (picked.record["time_ns"] / fastest - 1))


def pick_table(candidates: Iterable[Scored]) -> str:
    losses: dict[str, list[float]] = {}
    problems = grouped(candidates, lambda case: f"{case.family}/{case.name.split('/')[2]}")
    for group in problems.values():
        if len(group) > 1:
            losses.setdefault(group[0].family, []).append(pick_loss(group))
    if not losses:
        return ""
    losses["All"] = [loss for family in losses.values() for loss in family]
    rows = [
        [
            name,
            len(some),
            f"{statistics.mean(some):.1f}%",
            f"{max(some):.1f}%",
            f"{statistics.mean(loss <= 3 for loss in some):.0%}",
        ]
        for name, some in losses.items()
    ]
    return table(["Pick among candidates", "Problems", "Mean loss", "Worst", "Within 3%"], rows)


def counter_table(cases: Sequence[Scored]) -> str:
    rows = []
    for name in ["warp_instructions", *metrics.COUNTERS]:
        counted = [case for case in cases if case.record[name]]
        errors = [
            100 * abs(case.simulated["counters"][name] / case.record[name] - 1) for case in counted
        ]
        if errors:
            over = sum(error > 10 for error in errors)
            rows.append([name, len(errors), f"{statistics.median(errors):.1f}%", over])
    return table(["Counter", "Cases", "Median error", "Off by over 10%"], rows)


def case_table(cases: Sequence[Scored]) -> str:
    def row(case: Scored) -> Row:
        stalls = case.simulated["warp_stalls"]
        cycles = f"{case.record['cycles']:,.0f}"
        error = signed(case.error) + (" (estimate)" if case.simulated["estimated"] else "")
        return [case.name, cycles, error, case.top_stall, max(stalls, key=stalls.get)]

    return table(["Case", "GPU cycles", "Error", "Top stall", "Simulated"], map(row, cases))


def report(cases: list[Scored], families_with_candidates: set[str], worst: int) -> str:
    parts = [
        error_table("Family", grouped(cases, lambda case: case.family) | {"All": cases}),
        error_table("Instruction mix", grouped(cases, lambda case: case.instruction_mix)),
        error_table("The GPU's top stall", grouped(cases, lambda case: case.top_stall)),
        pick_table(case for case in cases if case.family in families_with_candidates),
        counter_table(cases),
        case_table(sorted(cases, key=lambda case: -abs(case.error))[:worst]) if worst else "",
    ]
    return "\n".join(filter(None, parts))
