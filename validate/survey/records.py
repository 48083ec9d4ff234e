"""The files of measurements: a comment that names the GPU, and then a CSV row for each case."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import metrics

TEXTS = ["case", "code", "grid", "block"]
COLUMNS = [*TEXTS, "ncu_cycles", "spread_percent", *metrics.ALL]
Record = dict[str, Any]


def write(file: Path, device: str, rows: Mapping[str, Record]) -> None:
    def cell(column: str, value: Any) -> Any:
        if column in TEXTS:
            return value
        is_ratio = column in metrics.STALLS or column == "spread_percent"
        return f"{round(value, 2):g}" if is_ratio else round(value)

    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for name, row in sorted(rows.items()):
        writer.writerow({"case": name} | {key: cell(key, value) for key, value in row.items()})
    draft = file.with_name(file.name + ".draft")
    draft.write_text(f"# {device}\n{text.getvalue()}")
    draft.replace(file)


def read(file: Path) -> dict[str, Record]:
    """By the case's name. A record lacks what was not measured."""
    rows = {}
    for number, row in enumerate(csv.DictReader(file.read_text().splitlines()[1:]), 3):
        try:
            rows[row["case"]] = {
                column: value if column in TEXTS else float(value)
                for column, value in row.items()
                if value != ""
            }
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{file}:{number}: this is no row of records ({error})") from None
    return rows
