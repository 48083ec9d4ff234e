"""hgemmsim.run, against NumPy and the command line."""

import ast
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hgemmsim
import numpy as np
import pytest

PTX = Path(__file__).with_name("kernels.ptx")
SCALE = {
    "source": PTX,
    "kernel": "scale",
    "params": {"factor": 2.0},
    "grid": [1],
    "block": [32],
    "buffers": {"x": {"type": "f32", "shape": [32]}},
    "args": ["x", 1, "x", 1, "factor"],
}
# Without an interruption, this would run for hours.
ENDLESS = {"mnk": 8192, "timing_only": True, "threads": 1}


def test_arrays_go_in_and_out(integers):
    a, b = integers(128, 128), integers(128, 128)
    given = {"A": a.copy(), "B": b.copy()}
    run = hgemmsim.run(
        "tiled", mnk=(128, 128, 128), gpu="a100", set={"sm.count": 54}, buffers=given
    )
    np.testing.assert_array_equal(run.buffers["C"], a @ b, strict=True)
    np.testing.assert_array_equal(given["A"], a)
    assert not np.shares_memory(run.buffers["A"], given["A"])
    assert (run.verdict, run.hazards, run.estimated) == ("correct", [], False)


def test_the_report_is_that_of_the_command_line(cli_json):
    run = hgemmsim.run(
        "naive",
        mnk=(17, 33, 20),
        params={"beta": np.float32(0.5)},
        gpu="t4",
        set={"l2.size": "2MiB", "clocks.pinned": True},
        warm=True,
    )
    expected = cli_json(
        *["run", "naive", "--mnk", "17,33,20", "--param", "beta=0.5", "--gpu", "t4", "--warm"],
        *["--set", "l2.size=2MiB", "--set", "clocks.pinned=true"],
    )
    assert {key: value for key, value in run.report.items() if key != "host"} == expected
    for name in ("cycles", "time_us", "back_to_back_us", "counters", "warp_stalls", "utilisation"):
        assert getattr(run, name) == expected[name]
    assert run.tflops == expected["throughput"]["tflops"]
    assert f"{run.cycles:,} cycles" in str(run)
    assert pickle.loads(pickle.dumps(run)).cycles == run.cycles


def test_any_memory_layout_is_taken_and_gives_the_sizes(integers):
    a = integers(24, 40)[::-1, ::2]
    b = np.asfortranarray(integers(20, 9)).astype(">f2")
    run = hgemmsim.run("tiled", buffers={"A": a, "B": b})
    assert run.report["params"] == {"M": 24, "N": 9, "K": 20}
    np.testing.assert_array_equal(run.buffers["C"], a @ b)


def test_bf16_is_an_ml_dtype_or_its_bits():
    from ml_dtypes import bfloat16

    workload = SCALE | {"buffers": {"x": {"type": "bf16", "shape": [32, 2]}}}
    # The kernel doubles f32 words, whose upper halves are the second column.
    x = np.stack([np.zeros(32), np.arange(32)], axis=1).astype(bfloat16)
    for given in (x, x.view(np.uint16)):
        result = hgemmsim.run(workload, buffers={"x": given}, isa="ptx").buffers["x"]
        np.testing.assert_array_equal(result, x + x, strict=True)


def test_a_workload_is_a_dict_text_or_a_file(tmp_path):
    text = "kernel: scale\ngrid: [1]\nblock: [32]\nbuffers:\n  x: {type: f32, shape: [32]}\n"
    text += "params: {factor: 2.0}\nargs: [x, 1, x, 1, factor]\n"
    (tmp_path / "it's mine.yaml").write_text(f"{text}source: {PTX}\n")
    x = np.arange(32, dtype=np.float32)
    for workload, source in (
        (SCALE, None),
        (text, PTX.read_text()),
        (text, PTX),
        (tmp_path / "it's mine.yaml", None),
    ):
        run = hgemmsim.run(
            workload, source=source, params={"factor": 3.0}, buffers={"x": x}, isa="ptx"
        )
        np.testing.assert_array_equal(run.buffers["x"], 3 * x)


def test_timing_only_has_the_same_cycles_and_no_values():
    run = hgemmsim.run("wmma", mnk=64, timing_only=True)
    assert run.cycles == hgemmsim.run("wmma", mnk=64).cycles
    with pytest.raises(KeyError, match="timing_only=False"):
        run.buffers["C"]


def test_fast_computes_values_only_for_given_arrays(integers):
    large = hgemmsim.run("wgmma", mnk=16384, fast=True, fast_budget=100_000)
    assert large.estimated and not large.buffers
    a, b = integers(512, 128), integers(128, 512)
    run = hgemmsim.run("wmma", buffers={"A": a, "B": b}, fast=True, fast_budget=10_000)
    assert run.estimated
    np.testing.assert_array_equal(run.buffers["C"], a.astype(np.float32) @ b.astype(np.float32))


def test_a_profile_is_that_of_the_command_line(cli_json):
    run = hgemmsim.run("wmma-staged", mnk=128, profile=True)
    expected = cli_json("profile", "wmma-staged", "--mnk", "128")
    assert run.findings == expected["findings"]
    assert run.profile["lines"] == expected["lines"]
    assert run.findings[0]["title"] in run.html


def test_the_gpu_is_described_in_pythons_types():
    keys = hgemmsim.describe_gpu("a100", set={"sm.count": "0.5x", "l2.size": "20MiB"})
    assert (keys["sm.count"], keys["l2.size"], keys["isa.target"]) == (54, 20 << 20, "sm_80")
    assert "h100" in hgemmsim.gpus() and hgemmsim.kernels()[0] == "naive"


@pytest.mark.parametrize(
    ("kernel", "keywords", "message"),
    [
        ("tiledd", {}, "did you mean 'tiled'"),
        ("absent.yaml", {}, "absent.yaml: cannot read it"),
        ("__global__ void f() {}", {}, "hgemmsim.launch"),
        ("grid: [1\nblock: 2\n", {}, r"workload:\d"),
        ("tiled", {"gpu": "h10"}, "^gpu: .*did you mean 'h100'"),
        ("tiled", {"set": {"sm.cont": 1}}, "^set sm.cont=1: .*sm.count"),
        ("tiled", {"set": {"sm.count": -1}}, "sm.count"),
        ("tiled", {"params": {"Q": 1}}, "^params Q=1: .*no parameter"),
        ("tiled", {"mnk": (1, 2)}, "not three positive sizes"),
        ("tiled", {"mnk": 0}, "not three positive sizes"),
        ("tiled", {"isa": "amd"}, "^isa: "),
        ("tiled", {"threads": 0}, "threads must be from 1"),
        ("tiled", {"fast_budget": 5}, "needs fast"),
        ("tiled", {"check_races": True, "timing_only": True}, "check_races"),
        ("tiled", {"flags": ["-ccbin=sh"]}, "^flags: "),
        ("tiled", {"source": "absent.cu"}, "absent.cu: cannot read it"),
        ("tiled", {"source": b"\xff no cubin"}, "kernel.cubin"),
        ("wgmma", {"gpu": "a100"}, "lacks"),
        ("tiled", {"buffers": {"D": np.zeros(1)}}, "no buffer 'D'.*A, B, C"),
        ("tiled", {"buffers": {"A": np.zeros((4, 4))}}, r"float64.*astype\(numpy.float16\)"),
        ("tiled", {"buffers": {"A": np.zeros((4, 4), np.int16)}}, "int16"),
        ("tiled", {"mnk": (4, 4, 8), "buffers": {"A": np.zeros((8, 4), "f2")}}, r"\(4, 8\)"),
        ("tiled", {"buffers": {"A": np.zeros((4, 8), "f2"), "B": np.zeros((4, 8), "f2")}}, "B has"),
    ],
)
def test_bad_input_raises(kernel, keywords, message):
    with pytest.raises(hgemmsim.BadInput, match=message):
        hgemmsim.run(kernel, **keywords)


@pytest.mark.parametrize(
    ("kernel", "keywords", "message"),
    [
        (3, {}, "the kernel is"),
        ("tiled", {"timing_onyl": True}, "did you mean 'timing_only'"),
        ("tiled", {"set": ["sm.count=2"]}, "set must be a dict"),
        ("tiled", {"buffers": [np.zeros(1)]}, "buffers must be a dict"),
        ("tiled", {"threads": 1.5}, "integer"),
        ("tiled", {"progress": True}, "function"),
    ],
)
def test_a_wrong_type_raises(kernel, keywords, message):
    with pytest.raises(TypeError, match=message):
        hgemmsim.run(kernel, **keywords)


def test_a_wrong_product_warns_at_the_callers_line():
    workload = SCALE | {
        "buffers": {"x": {"type": "f32", "shape": [8, 8], "init": "random"}},
        "gemm": "x = x * x",
    }
    for _ in range(2):
        with pytest.warns(hgemmsim.SimulationWarning, match="failed its check") as caught:
            assert hgemmsim.run(workload, isa="ptx").verdict == "wrong"
        assert caught[0].filename == __file__


def test_logged_warnings_reach_python_and_not_the_terminal(capfd):
    with pytest.warns(hgemmsim.SimulationWarning, match="real GPU could not run it"):
        workload = SCALE | {"buffers": {"x": {"type": "f32", "shape": [1 << 35]}}}
        hgemmsim.run(workload, isa="ptx", timing_only=True)
    assert capfd.readouterr() == ("", "")


def test_threads_give_the_results_of_one():
    def cycles(banks):
        return hgemmsim.run("wmma-staged", mnk=128, set={"shared.banks": banks}).cycles

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(cycles, [4, 8, 16, 32]))
    assert together == [cycles(banks) for banks in (4, 8, 16, 32)] == sorted(set(together))[::-1]


def test_python_runs_meanwhile_and_progress_can_end_a_run():
    calls, has_called, may_end = [], threading.Event(), threading.Event()

    def progress(done, blocks):
        calls.append((done, blocks))
        if may_end.is_set():
            raise StopIteration
        has_called.set()

    # With this interval, only a thread that gives up the GIL lets another one run.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(hgemmsim.run, "tiled", progress=progress, **ENDLESS)
            has_called.wait()
            may_end.set()
            assert isinstance(future.exception(), StopIteration)
    finally:
        sys.setswitchinterval(interval)
    assert calls[0][1] == 512 * 512


@pytest.mark.parametrize(
    "options",
    [ENDLESS, {"mnk": 4096, "fast": True, "fast_budget": 1000, "timing_only": False}],
    ids=["timing", "values"],
)
def test_ctrl_c_raises_and_leaves_the_module_usable(options):
    timer = threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        hgemmsim.run("tiled", **options)
    signal.signal(signal.SIGINT, previous)
    assert hgemmsim.run("tiled", mnk=16).verdict == "correct"


def test_an_interrupted_compiler_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    ptxas = tmp_path / "ptxas"
    ptxas.write_text(
        f"#!/bin/sh\necho >> '{tmp_path}/calls'\nexec env --default-signal sh -c 'kill -INT $$'\n"
    )
    ptxas.chmod(0o755)
    monkeypatch.setenv("HGEMMSIM_PTXAS", str(ptxas))
    monkeypatch.setenv("HGEMMSIM_CACHE", str(tmp_path / "cache"))
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            hgemmsim.run(SCALE, isa="ptx")
    assert (tmp_path / "calls").read_text() == "\n\n"


def test_the_stub_names_what_the_extension_defines():
    def declared(body):
        names = {getattr(node, "name", None) or node.target.id for node in body}
        return names - {"Outcome", "__init__"}

    def defined(scope):
        return {name for name in vars(scope) if not name.startswith("_")}

    stub = ast.parse(Path(hgemmsim.__file__).with_name("_core.pyi").read_text())
    body = [node for node in stub.body if hasattr(node, "name") or hasattr(node, "target")]
    assert declared(body) == defined(hgemmsim._core)
    for node in body:
        if isinstance(node, ast.ClassDef) and node.name != "Outcome":
            assert declared(node.body) == defined(getattr(hgemmsim._core, node.name))


def test_importing_loads_neither_triton_nor_pytorch():
    code = (
        "import hgemmsim, sys; hgemmsim.triton.launch; print({'triton', 'torch'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
