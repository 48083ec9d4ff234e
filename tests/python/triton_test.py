"""hgemmsim.triton, against NumPy and against what Triton launched on an H100."""

import hashlib
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import hgemmsim
import numpy as np
import pytest
from hgemmsim.triton import descriptor, export, launch
from ml_dtypes import bfloat16, float8_e4m3fn

triton = pytest.importorskip("triton")
tl = triton.language

RECORDED = Path(__file__).parents[2] / "validate/triton"
sys.path.append(str(RECORDED))
import record_triton  # noqa: E402
from triton_kernels import matmul, matmul_device_descriptors, matmul_host_descriptors  # noqa: E402


@triton.jit
def axpy(x, y, n, x_stride, y_stride, alpha, BLOCK: tl.constexpr, EVEN: tl.constexpr = False):
    tl.static_assert(BLOCK != 16)
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = None if EVEN else i < n
    tl.store(
        y + i * y_stride,
        alpha * tl.load(x + i * x_stride, mask) + tl.load(y + i * y_stride, mask),
        mask,
    )


@triton.jit
def scalars(out, pair, flag, large, half: tl.float16, brain: tl.bfloat16, low, absent, warm):
    tl.store(out, tl.load(pair[0]) + pair[1])
    tl.store(out + 1, flag)
    tl.store(out + 2, large)
    tl.store(out + 3, half)
    tl.store(out + 4, brain)
    tl.store(out + 5, low)
    tl.store(out + 6, warm if absent is None else 0)


def blocks(meta):
    return (triton.cdiv(meta["n"], meta["BLOCK"]),)


def product(a, b):
    return (a.astype(np.float32) @ b.astype(np.float32)).astype(a.dtype)


@pytest.mark.parametrize(("gpu", "isa"), [("h100", "sass"), ("a100", "sass"), ("v100", "ptx")])
def test_a_product_is_written_in_place(integers, gpu, isa):
    a, b, c = integers(72, 48), integers(48, 80), np.zeros((72, 80), np.float16)
    tiles = {"tile_m": 32, "tile_n": 32, "tile_k": 16}
    run = launch(matmul, (3, 3), a, b, c, 72, 80, 48, gpu=gpu, **tiles, num_warps=2)
    np.testing.assert_array_equal(c, product(a, b))
    assert run.buffers["c"] is c
    assert (run.report["gpu"], run.report["isa"]) == (gpu, isa)
    assert (run.report["launch"]["block"], run.config) == ([64, 1, 1], {})


def test_views_keep_their_strides_and_alignment(integers):
    x, y = integers(300, dtype=np.float32), integers(100, 3, dtype=np.float32)
    expected = y.copy()
    expected[:, 1] += 2 * x[::-3]
    launch(axpy, blocks, x[::-3], y[:, 1], np.int64(100), -3, 3, np.float32(2), BLOCK=64)
    np.testing.assert_array_equal(y, expected)
    # Triton would use 16-byte accesses if it took these pointers to be aligned.
    expected = 2 * x[1:257]
    launch(axpy, 2, x[1:], x[1:], 256, 1, 1, 1.0, BLOCK=128, num_warps=1)
    np.testing.assert_array_equal(x[1:257], expected)


def test_scalars_and_tuples_have_tritons_types():
    out = np.zeros(7)
    args = ((np.array([5], np.int64), 2), True, 2**63 + 2**12, 1.5, -2.5, -np.inf, None)
    run = launch(scalars, (1,), out, *args, warm=9)
    assert out.tolist() == [7, 1, 2**63 + 2**12, 1.5, -2.5, -np.inf, 9]
    assert run.report["caches"] == "cold"  # The kernel has a parameter of that option's name.


def test_options_reach_the_simulator(integers):
    x, y = integers(256, dtype=np.float32), np.zeros(256, np.float32)
    args = (axpy, (2,), x, y, 256, 1, 1, 1.0, 128)
    timed = launch(*args, timing_only=True)
    assert not y.any()
    assert launch(*args, timing_only=True, set={"l2.latency": "4x"}).cycles > timed.cycles
    assert launch(*args, timing_only=True, isa="ptx").report["isa"] == "ptx"
    run = launch(*args, fast=True, profile=True)
    np.testing.assert_array_equal(y, x)
    assert run.cycles == timed.cycles
    assert any("tl.store(" in line["text"] for line in run.profile["lines"])


@pytest.mark.parametrize("gpu", ["h100", "a100", "b200", "rtx5090"])
def test_host_descriptors_may_be_of_views(integers, gpu):
    both, c = integers(100, 128, dtype=bfloat16), np.zeros((2, 100, 80), bfloat16)
    a, b = both[:, :48], both[20:, 64:112]
    tiles = ([64, 32], [64, 32], [64, 64])
    launch(matmul_host_descriptors, (2, 2), *map(descriptor, (a, b, c[1]), tiles), 48, gpu=gpu)
    np.testing.assert_array_equal(c[1], product(a, b.T))
    assert not c[0].any()


@pytest.mark.parametrize("dtype", [np.float16, float8_e4m3fn])
@pytest.mark.parametrize("gpu", ["b200", "rtx4090", "h100"])
def test_products_use_the_tensor_cores_of_each_generation(integers, gpu, dtype):
    a, b = integers(200, 144, dtype=dtype), integers(144, 272, dtype=dtype)
    c = np.zeros((200, 272), np.float32)
    run = launch(matmul, (2, 3), a, b, c, 200, 272, 144, 128, 128, 64, gpu=gpu)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))
    assert run.counters["tensor_multiply_adds"] == 256 * 384 * 192
    assert (run.counters["tcgen05_cycles"] > 0) == (gpu == "b200")


def test_a_pair_of_blocks_shares_a_product(integers):
    a, b, c = integers(256, 128), integers(128, 128), np.zeros((256, 128), np.float32)
    launch(matmul, (1, 1), a, b, c, 256, 128, 128, 256, 128, 64, num_ctas=2, gpu="b200")
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))


@pytest.mark.parametrize("gpu", ["h100", "b200", "rtx5090"])
def test_device_descriptors_need_no_allocator(integers, gpu):
    a, b, c = integers(64, 64), integers(128, 64), np.zeros((64, 128), np.float16)
    run = launch(matmul_device_descriptors, (1, 2), a, b, c, 64, 128, 64, 64, 64, 32, gpu=gpu)
    assert run.report["isa"] == "sass"
    np.testing.assert_array_equal(c, product(a, b.T))


def test_autotuning_picks_the_fastest_and_runs_it_once(integers):
    sizes = (16, 32, 256, 4096, 8192)
    seen = []

    def prune(configs, named, **keywords):
        seen.append(named["x"].stride(0))
        return configs[:-1]

    kernel = triton.autotune(
        [triton.Config({"BLOCK": size}, num_warps=1) for size in sizes],
        key=["n"],
        prune_configs_by={"early_config_prune": prune},
        restore_value=["y"],
    )(triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})(axpy))
    x, y = integers(8192, dtype=np.float32), np.ones(8192, np.float32)
    args = (blocks, x, y, 8192, 1, 1, 1.0)
    few_sms = {"sm.count": 2, "sm.gpcs": 1}
    run = launch(kernel, *args, set=few_sms, estimate_candidates=False)
    np.testing.assert_array_equal(y, x + 1)

    times = {
        size: launch(axpy, *args, size, True, num_warps=1, set=few_sms, timing_only=True).time_us
        for size in sizes[1:-1]
    }
    assert {row["BLOCK"]: row["time_us"] for row in run.candidates} == {16: None} | times
    assert "static_assert" in run.candidates[0]["reason"]
    assert run.config["BLOCK"] == kernel.best_config.kwargs["BLOCK"] == min(times, key=times.get)
    assert run.time_us == min(times.values())
    assert "refused" in run._repr_html_()

    # The choice is kept for one key on one GPU.
    launch(kernel, *args, set=few_sms, estimate_candidates=False)
    assert seen == [1]
    launch(kernel, *args)
    launch(kernel, blocks, x, y, 4096, 1, 1, 1.0)
    assert seen == [1, 1, 1]


def test_hooks_set_descriptors_and_what_does_not_fit_is_passed_over(integers):
    def tiles(m):
        def set_blocks(args):
            args["a"].block_shape, args["c"].block_shape = [m, 32], [m, 64]

        return set_blocks

    configs = [
        triton.Config({}, num_stages=stages, pre_hook=tiles(m)) for m, stages in ((128, 8), (64, 2))
    ]
    kernel = triton.autotune(configs, key=["k"], reset_to_zero=[])(matmul_host_descriptors)
    a, b, c = integers(128, 64), integers(64, 64), np.zeros((128, 64), np.float16)
    args = (*map(descriptor, (a, b, c), ([1, 8], [64, 32], [1, 8])), 64)

    def grid(meta):
        return (128 // meta["c"].block_shape[0],)

    run = launch(kernel, grid, *args, set={"shared.max_block_size": "48KiB"})
    np.testing.assert_array_equal(c, product(a, b.T))
    assert [row["status"] for row in run.candidates] == ["refused", "ok"]
    assert "shared memory" in run.candidates[0]["reason"]
    with pytest.raises(hgemmsim.BadInput, match="no configuration can run"):
        launch(kernel, grid, *args, set={"shared.max_block_size": "1KiB"})


def test_reset_to_zero_applies_after_tuning(integers):
    configs = [triton.Config({"BLOCK": size}) for size in (64, 128)]
    kernel = triton.autotune(configs, key=[], reset_to_zero=["y"])(axpy)
    x, y = integers(256, dtype=np.float32), np.ones(256, np.float32)
    launch(kernel, blocks, x, y, 256, 1, 1, 1.0)
    np.testing.assert_array_equal(y, x)
    with pytest.raises(hgemmsim.BadInput, match="the autotuner chooses BLOCK"):
        launch(kernel, blocks, x, y, 256, 1, 1, 1.0, BLOCK=64)


def test_ctrl_c_ends_the_candidates():
    configs = [triton.Config({"BLOCK": size}) for size in (64, 128)]
    kernel = triton.autotune(configs, key=[])(axpy)
    x = hgemmsim.Buffer("x", "f32", (2**31 - 128,))
    once = threading.Lock()

    def interrupt(done, total):
        if once.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        args = (blocks, x, x, *x.shape, 1, 1, 1.0)
        launch(kernel, *args, estimate_candidates=False, progress=interrupt)
    signal.signal(signal.SIGINT, previous)
    assert threading.active_count() == threads


def test_mistakes_raise():
    x = np.zeros(256, np.float32)
    args = (x, x, 256, 1, 1, 1.0, 128)
    with pytest.raises(hgemmsim.KernelFailed, match=r"triton_test.py:\d+"):
        launch(axpy, (3,), *args, True)
    with pytest.raises(TypeError, match="under @triton.jit"):
        launch(print, (1,), *args)
    with pytest.raises(TypeError, match="missing a required argument: 'BLOCK'"):
        launch(axpy, (1,), *args[:-1])
    with pytest.raises(TypeError, match="num_wraps"):
        launch(axpy, (1,), *args, num_wraps=4)
    with pytest.raises(hgemmsim.BadInput, match="integers"):
        launch(axpy, (256 / 128,), *args)
    with pytest.raises(hgemmsim.BadInput, match="complex64"):
        launch(axpy, (1,), x.astype(np.complex64), *args[1:])
    with pytest.raises(hgemmsim.BadInput, match="16-byte aligned"):
        descriptor(x[1:], [64])
    assert triton.runtime.driver._active is None


def test_an_exported_launch_runs_on_the_command_line(tmp_path, integers, cli_json):
    x, y = integers(256, dtype=np.float32), integers(2, 256, dtype=np.float32)
    args = (axpy, (2,), x, y[1], 256, 1, 1, 1.0, 128)
    export(tmp_path / "mine.yaml", *args)
    report = cli_json("run", tmp_path / "mine.yaml", "--dump", f"y={tmp_path}/y.bin")
    assert launch(*args).cycles == report["cycles"]
    assert (tmp_path / "y.bin").read_bytes() == y.tobytes()


def test_exporting_gives_the_files_that_ran_on_an_h100(tmp_path):
    script = RECORDED / "record_triton.py"
    subprocess.run([sys.executable, script, "--compile-only", tmp_path], check=True)
    files = sorted(os.listdir(tmp_path))
    assert len(files) == 3 * 11
    for name in files:
        assert (tmp_path / name).read_bytes() == (RECORDED / name).read_bytes(), name


def test_a_launch_has_the_bits_of_an_h100():
    hashes = dict(line.split()[:2] for line in (RECORDED / "hashes.txt").read_text().splitlines())
    recorded = record_triton.launches()["wgmma-bf16"]
    run = launch(recorded.kernel, recorded.grid, *recorded.args, **recorded.options)
    assert hashlib.sha256(run.buffers["C"].tobytes()).hexdigest()[:16] == hashes["wgmma-bf16"]
