"""hgemmsim.launch: NumPy arrays as pointers."""

import ctypes
import platform
from pathlib import Path

import hgemmsim
import numpy as np
import pytest
from ml_dtypes import bfloat16

PTX = Path(__file__).with_name("kernels.ptx").read_text()

CUDA = r"""
#include <cuda_bf16.h>
#include <cstdio>
struct Pair { short small; double* out; long large; };
__global__ void fields(Pair pair, __nv_bfloat16 b, double d, float f, bool flag, int* null) {
  double values[] = {double(pair.small), double(pair.large), float(b), d, f, double(flag),
                     double(null == nullptr), VALUE};
  for (int i = 0; i < 8; ++i) pair.out[i] = values[i];  // The stores.
  int unused;
  printf("%d fields\n", 8);
}
"""


def scale(source, target, factor=2.0, **options):
    strides = [array.strides[0] // 4 for array in (source, target)]
    args = (source, strides[0], target, strides[1], factor)
    return hgemmsim.launch(PTX, 1, len(source), *args, kernel="scale", isa="ptx", **options)


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def test_a_kernel_writes_through_views():
    x, y = floats(8, 5), np.zeros((8, 3), np.float32)
    run = scale(x[::-1, 3], y[:, 1])
    expected = np.zeros_like(y)
    expected[:, 1] = 2 * x[::-1, 3]
    np.testing.assert_array_equal(y, expected)
    assert np.shares_memory(run.buffers["arg2"], y)


def test_arguments_that_share_memory_still_do():
    memory = bytearray(floats(65).tobytes())
    # Two owners of one range, which starts off a 16-byte boundary.
    first, second = (np.frombuffer(memory, np.float32, 40, 4 * start) for start in (1, 25))
    scale(first[:32], second[8:])
    np.testing.assert_array_equal(np.frombuffer(memory, np.float32)[33:], 2 * floats(33)[1:])
    x = floats(32)
    scale(x, x)
    np.testing.assert_array_equal(x, 2 * floats(32))


def test_a_view_keeps_its_alignment_within_its_array():
    x, y = floats(64), floats(32)
    sectors = [scale(x[start:][:32], y).counters["global_load_sectors"] for start in (0, 1, 4, 8)]
    assert sectors == [4, 5, 5, 4]


def test_a_read_only_array_may_only_be_read():
    ones, y = np.broadcast_to(np.float32(1), 32), floats(32)
    scale(ones, y)
    np.testing.assert_array_equal(y, 2)
    y.flags.writeable = False
    with pytest.raises(hgemmsim.BadInput, match="arg2, whose array is read-only"):
        scale(floats(32), y)
    np.testing.assert_array_equal(y, 2)


def test_timing_only_writes_nothing():
    x = floats(32)
    assert scale(x, x, timing_only=True).cycles == scale(*[floats(32)] * 2).cycles
    np.testing.assert_array_equal(x, floats(32))


def test_a_fault_raises_and_writes_nothing():
    x, y = floats(64), np.zeros(32, np.float32)
    with pytest.raises(hgemmsim.KernelFailed, match=r"kernel.ptx:\d+.*arg2"):
        scale(x, y)
    assert not y.any()


def test_a_hazard_warns():
    with pytest.warns(hgemmsim.SimulationWarning, match=r"kernel.ptx:\d+"):
        run = hgemmsim.launch(PTX, 1, 1, floats(1), kernel="unwritten", isa="ptx")
    assert len(run.hazards) == 1
    assert not hgemmsim.launch(
        PTX, 1, 1, floats(1), kernel="unwritten", isa="ptx", checks=False
    ).hazards


def test_a_buffer_exists_only_on_the_gpu():
    x, y = hgemmsim.Buffer("x", "f32", (32,), seed=1), hgemmsim.Buffer("y", "f32", (32,))
    buffers = hgemmsim.launch(PTX, 1, 32, x, 1, y, 1, -1.0, kernel="scale", isa="ptx").buffers
    assert buffers["x"].all()
    np.testing.assert_array_equal(buffers["y"], -buffers["x"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets a flag of x86")
def test_subnormals_survive_a_host_that_flushes_them():
    libm = ctypes.CDLL("libm.so.6")
    saved, flushing = (ctypes.c_uint32 * 8)(), (ctypes.c_uint32 * 8)()
    libm.fegetenv(saved), libm.fegetenv(flushing)
    flushing[7] |= 0x8040  # The flush-to-zero and denormals-are-zero bits of MXCSR.
    x = np.arange(32, dtype=np.uint32)
    libm.fesetenv(flushing)
    try:
        scale(x.view(np.float32), x.view(np.float32))
        still_flushes = np.array([1], np.uint32).view(np.float32) * 2 == 0
    finally:
        libm.fesetenv(saved)
    assert still_flushes
    np.testing.assert_array_equal(x, 2 * np.arange(32))


@pytest.mark.parametrize(
    ("args", "error", "message"),
    [
        ((floats(1),), hgemmsim.BadInput, "^scale: the kernel takes 5 arguments"),
        ((floats(1), 1, floats(1), 1, 2), hgemmsim.BadInput, "is an integer, but"),
        ((floats(1), 1 << 40, floats(1), 1, 2.0), hgemmsim.BadInput, "does not fit"),
        (([1.0], 1, floats(1), 1, 2.0), TypeError, "arg0 is a list"),
        ((np.array([None]), 1, floats(1), 1, 2.0), hgemmsim.BadInput, "array of object"),
        ((floats(1).astype(">f4"), 1, floats(1), 1, 2.0), hgemmsim.BadInput, "array of >f4"),
        ((floats(0), 1, floats(1), 1, 2.0), hgemmsim.KernelFailed, "0x0"),
    ],
)
def test_bad_arguments_raise(args, error, message):
    with pytest.raises(error, match=message):
        hgemmsim.launch(PTX, 1, 1, *args, kernel="scale", isa="ptx")


@pytest.mark.parametrize("number", [-(2**63), 2**63, 2**64 - 1, np.uint64(2**63 + 5)])
def test_an_integer_argument_has_all_its_64_bits(number):
    args = (number, 1, floats(1), 1, 2.0)
    with pytest.raises(hgemmsim.KernelFailed, match=f"at {int(number) % 2**64:#x}"):
        hgemmsim.launch(PTX, 1, 1, *args, kernel="scale", isa="ptx")


def test_cuda_text_takes_every_kind_of_argument(toolkit, capsys):
    out = np.zeros(8)
    args = ((np.int16(-3), out, np.int64(-(1 << 40))), bfloat16(1.5), 0.1, -np.inf, True, None)
    with pytest.warns(hgemmsim.SimulationWarning, match='variable "unused" was declared'):
        run = hgemmsim.launch(CUDA, 1, 1, *args, flags="-DVALUE=7", profile=True)
    assert out.tolist() == [-3, -(1 << 40), 1.5, 0.1, -np.inf, 1, 1, 7]
    assert run.report["isa"] == "sass"
    assert run.printed == capsys.readouterr().out == "8 fields\n"
    assert any("// The stores." in line["text"] for line in run.profile["lines"])


def test_a_compilers_error_names_the_line(toolkit):
    with pytest.raises(hgemmsim.BadInput, match=r'kernel.cu\(2\).*"absent" is undefined'):
        hgemmsim.launch("\n__global__ void f() { absent(); }", 1, 1)
