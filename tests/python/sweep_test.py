"""hgemmsim.sweep, and how it and a run draw themselves in a notebook."""

import os
import signal
import threading
import time
from html.parser import HTMLParser
from pathlib import Path

import hgemmsim
import pytest


def test_rows_have_the_figures_of_single_runs():
    rows = hgemmsim.sweep(
        ["naive", "wmma"], mnk=[32, (32, 64, 16)], gpu="a100", vary={"sm.count": range(2, 4)}
    )
    assert len(rows) == 8 and all(list(row) == rows.columns for row in rows)
    row = rows[-1]
    assert (row["kernel"], row["N"], row["sm.count"], row["status"]) == ("wmma", 64, 3, "ok")
    run = hgemmsim.run("wmma", mnk=(32, 64, 16), gpu="a100", set={"sm.count": 3})
    assert (row["cycles"], row["time_us"], row["tflops"]) == (run.cycles, run.time_us, run.tflops)
    assert isinstance(row["cycles"], int)
    assert rows.reports[-1]["counters"] == run.counters
    assert sum(row["best"] for row in rows) == 4


def test_a_refused_point_is_a_row_and_a_warning(tmp_path):
    with pytest.warns(hgemmsim.SimulationWarning, match="1 of 2 points failed"):
        rows = hgemmsim.sweep(
            "wgmma",
            mnk=(128, 128, 64),
            gpu=["a100", "h100"],
            check=True,
            columns="warp_stalls.barrier",
            jsonl=tmp_path / "rows.jsonl",
        )
    assert [row["status"] for row in rows] == ["refused", "ok"]
    assert "lacks" in rows[0]["reason"] and rows[0]["cycles"] is None and rows.reports[0] is None
    assert rows[1]["check.verdict"] == "correct" and rows[1]["warp_stalls.barrier"] > 0
    assert len((tmp_path / "rows.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize(
    ("kernel", "keywords", "message"),
    [
        ("naive", {"vary": {"sm.cont": [1]}}, "^vary sm.cont=1: .*sm.count"),
        ("naive", {"vary": {"sm.count": []}}, "empty"),
        ("--help", {}, "--help: cannot read it"),
        ("wgmma", {"gpu": "t4"}, "every point was refused"),
    ],
)
@pytest.mark.filterwarnings("ignore:1 of 1 points")
def test_bad_input_raises(kernel, keywords, message):
    with pytest.raises(hgemmsim.BadInput, match=message):
        hgemmsim.sweep(kernel, **keywords)


def test_ctrl_c_ends_the_workers():
    size = str(8192 + os.getpid() % 1000).encode()
    seen = []

    def workers():
        found = []
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                found += [file] if b"--task" in (text := file.read_bytes()) and size in text else []
            except OSError:
                continue
        return found

    def interrupt():
        while not seen:
            time.sleep(0.05)
            seen.extend(workers())
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt, daemon=True).start()
        hgemmsim.sweep("tiled", mnk=size.decode())
    signal.signal(signal.SIGINT, previous)
    for _ in range(200):
        if not workers():
            return
        time.sleep(0.05)
    pytest.fail("a worker is still running")


class Markup(HTMLParser):
    def __init__(self, drawn):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(drawn._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, data):
        self.text += data


def test_a_notebook_shows_users_text_as_text(tmp_path):
    hostile = '<img src=x onerror="alert(1)">'
    gpu = tmp_path / f"{hostile}.yaml"
    gpu.write_text(f"extends: h100\nname: '{hostile}'\n")
    run = hgemmsim.run("naive", mnk=16, gpu=gpu)
    profile = hgemmsim.run("naive", mnk=16, gpu=gpu, profile=True)
    estimate = hgemmsim.run("wmma", mnk=1024, gpu=gpu, profile=True, fast=True, fast_budget=10_000)
    rows = hgemmsim.sweep("naive", mnk=16, gpu=gpu)
    for drawn in (run, profile, estimate, rows):
        markup = Markup(drawn)
        assert hostile in markup.text
        assert not {"img", "script"} & markup.tags.keys()
    assert f"{run.cycles:,}cycles" in Markup(run).text
    assert estimate.findings[0]["title"] in Markup(estimate).text
    for drawn in (profile, rows):
        frame = Markup(drawn).tags["iframe"]
        assert frame["sandbox"] == "allow-scripts"
        assert frame["srcdoc"].endswith(drawn.html[-1000:]) and hostile not in frame["srcdoc"]
