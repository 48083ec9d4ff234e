"""Draws reports in a notebook. Every text is escaped, and only a sandboxed frame runs scripts."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

MAX_BARS = 6
MAX_ROWS = 200
# Text keeps the notebook's own colour, and these suit its light and its dark theme.
BLUE, ORANGE, RED = "#4c8dd6", "#e0893c", "#d9534f"
MUTED = "opacity:.7"
CELL = "padding:.2em .6em;text-align:right"


def _element(tag: str, content: str, style: str = "") -> str:
    """`content` is HTML."""
    return f'<{tag} style="{style}">{content}</{tag}>' if style else f"<{tag}>{content}</{tag}>"


def _text(tag: str, text: object, style: str = "") -> str:
    return _element(tag, escape(str(text)), style)


def _side_by_side(parts: Iterable[str]) -> str:
    return _element(
        "div", "".join(parts), "display:flex;flex-wrap:wrap;gap:.5em 2.5em;margin:.7em 0"
    )


def _folded(title: str, content: str) -> str:
    return _element("details", _text("summary", title, "cursor:pointer") + content)


def _frame(page: str) -> str:
    # Without this base, a link to a section would load the notebook's own address in the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = "width:100%;height:720px;border:1px solid #8884"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _figures(report: Mapping[str, Any]) -> Iterable[str]:
    error = report.get("fast", {}).get("error_percent")
    figures = {
        "time" if error is None else f"estimated time, ±{error:.0f}%": (
            f"{report['time_us']:,.2f} µs"
        ),
        "cycles": f"{report['cycles']:,}",
    }
    if throughput := report.get("throughput"):
        figures[f"TFLOP/s, {throughput['share_of_peak']:.1%} of peak"] = (
            f"{throughput['tflops']:.4g}"
        )
    figures["warps on an SM"] = "{warps_per_sm} of {max_warps_per_sm}".format_map(
        report["occupancy"]
    )
    if check := report.get("check"):
        figures["product"] = check["verdict"]
    if hazards := report.get("hazards"):
        figures["hazards"] = str(len(hazards))
    for label, value in figures.items():
        is_bad = label == "hazards" or (label == "product" and value != "correct")
        style = "font-size:1.5em" + (f";color:{RED}" if is_bad else "")
        yield _element("div", _text("div", value, style) + _text("div", label, MUTED))


def _bars(title: str, values: Mapping[str, float], full: float, form: str, colour: str) -> str:
    cells = ""
    for name, value in sorted(values.items(), key=lambda item: -item[1])[:MAX_BARS]:
        if value > 0:
            width = min(value / full, 1)
            bar = _element("div", "", f"width:{width:.1%};height:.8em;background:{colour}")
            cells += _text("span", name) + _element("div", bar, "background:#8882")
            cells += _text("span", format(value, form), "text-align:right")
    grid = "display:grid;grid-template-columns:auto 11em auto;gap:.1em .7em;align-items:center"
    return _element("div", _text("div", title, MUTED) + _element("div", cells, grid))


def _finding(finding: Mapping[str, Any]) -> str:
    place = f" ({finding['place']})" if "place" in finding else ""
    advice = "".join(_text("li", line) for line in finding["advice"])
    content = _text("b", finding["title"]) + escape(f"{place}. {finding['detail']}")
    return _element("li", content + _element("ul", advice))


def run_html(
    report: Mapping[str, Any], text: str, findings: Sequence[Mapping[str, Any]], page: str | None
) -> str:
    params = [f"{name}={value}" for name, value in report.get("params", {}).items()]
    heading = _text("b", f"{report['workload']} on {report['gpu']}")
    heading += _text("span", " ".join(["", *params, *report["settings"]]), MUTED)
    if page is not None:
        return _element("div", _element("div", heading) + _frame(page))
    stalls = report["warp_stalls"]
    charts = [
        _bars("Busiest units", report["utilisation"], 1, ".1%", BLUE),
        _bars("Warp cycles per instruction", stalls, sum(stalls.values()), ".2f", ORANGE),
    ]
    parts = [_element("div", heading), _side_by_side(_figures(report)), _side_by_side(charts)]
    if findings:
        parts.append(_element("ol", "".join(map(_finding, findings))))
    return _element("div", "".join(parts) + _folded("The whole report", _text("pre", text)))


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "✓" if value else ""
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def table_html(columns: Sequence[str], rows: Sequence[Mapping[str, Any]], page: str | None) -> str:
    shown = [name for name in columns if any(row.get(name) is not None for row in rows)]
    lines = [_element("tr", "".join(_text("th", name, CELL) for name in shown))]
    for row in rows[:MAX_ROWS]:
        cells = "".join(_text("td", _cell_text(row.get(name)), CELL) for name in shown)
        lines.append(_element("tr", cells, "font-weight:bold" if row.get("best") else ""))
    table = _element("table", "".join(lines), "white-space:nowrap;table-layout:auto")
    parts = _element("div", table, "overflow:auto;max-height:32em")
    if len(rows) > MAX_ROWS:
        parts += _text("div", f"The first {MAX_ROWS} of {len(rows):,} rows", MUTED)
    return _element("div", parts + (_folded("Plots", _frame(page)) if page else ""))
