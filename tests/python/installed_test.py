"""What pip installs, in a fresh environment outside the checkout.

HGEMMSIM_PACKAGE names a wheel, as tools/wheel.sh makes it, or a git URL.
"""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = os.environ.get("HGEMMSIM_PACKAGE", "")
pytestmark = pytest.mark.skipif(not PACKAGE, reason="HGEMMSIM_PACKAGE names no wheel or git URL")

PROGRAM = r"""
#include <cuda_fp16.h>
#include <cstdio>
__global__ void twice(float* x) { x[threadIdx.x] = __float2half(2.0f * threadIdx.x); }
int main() {
  float* x;
  cudaMallocManaged(&x, 32 * sizeof(float));
  twice<<<1, 32>>>(x);
  cudaDeviceSynchronize();
  printf("%g\n", x[21]);
}
"""


class Environment:
    """Its commands get no variable of this process, and a PATH without the CUDA Toolkit."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        url = PACKAGE if "://" in PACKAGE else Path(PACKAGE).absolute().as_uri()
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python", "install", "--quiet"]
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([*pip, "--no-compile", f"hgemmsim[cuda] @ {url}"], check=True, env=variables)
        self.package = next(folder.glob("venv/lib/*/site-packages/hgemmsim"))

    def run(self, *words, status=0, **variables):
        variables |= {"PATH": f"{self.bin}:/usr/bin:/bin", "HOME": str(self.folder)}
        done = subprocess.run(words, cwd=self.folder, env=variables, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def parts(self, **variables):
        parts = json.loads(self.run("hgemmsim", "doctor", "--json", "-", **variables))["parts"]
        return {name: part["detail"] for name, part in parts.items() if part["found"]}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Environment(tmp_path_factory.mktemp("installed"))


def test_every_part_comes_from_the_environment(installed):
    parts = installed.parts()
    for name in ("data", "stand-ins", "chart.js"):
        assert parts[name].startswith(str(installed.package))
    for name in ("nvcc", "ptxas", "nvdisasm"):
        assert parts[name].startswith(str(installed.package.parent / "nvidia"))
    for file in ("py.typed", "_core.pyi", "share/doc/hgemmsim/docs/python.md"):
        assert (installed.package / file).exists()
    listings = [os.walk(top / "traces") for top in (ROOT, installed.package / "share/hgemmsim")]
    assert len({sum(len(files) for _, _, files in walk) for walk in listings}) == 1


@pytest.mark.skipif(not PACKAGE.endswith(".whl"), reason="pip's own build uses the system's")
def test_a_wheel_needs_only_the_c_and_cpp_runtimes(installed):
    runtime = r"lib(c|m|dl|rt|z|pthread|atomic|gcc_s|stdc\+\+)\.so"
    binaries = [installed.package / "bin/hgemmsim", *installed.package.rglob("*.so*")]
    assert len(binaries) >= 4
    for binary in binaries:
        for name, place in re.findall(r"(\S+) => (\S+)", installed.run("ldd", binary)):
            assert re.match(runtime, name) or place.startswith(str(installed.folder)), binary


@pytest.mark.skipif(not PACKAGE.endswith(".whl"), reason="pip's own build has no lab")
def test_a_wheel_has_the_lab(installed):
    installed.run("hgemmsim", "lab", "-o", "site")
    assert (installed.folder / "site/simulator.js").stat().st_size > 1_000_000
    libraries = installed.run("ldd", installed.package / "lib/hgemmsim/hgemmsim-lab-server")
    assert re.search(r"httplib\S* => (\S+)", libraries)[1].startswith(str(installed.folder))


def test_the_command_runs_and_gives_its_status(installed):
    assert "correct" in installed.run(
        "hgemmsim", "run", "wgmma", "--mnk", "128", "--html", "a.html"
    )
    assert "Chart.js" in (installed.folder / "a.html").read_text()
    installed.run("hgemmsim", "run", "absent", status=2)
    code = "import importlib.metadata as m; print('hgemmsim', m.version('hgemmsim'))"
    assert installed.run("python", "-m", "hgemmsim", "--version") == installed.run(
        "python", "-c", code
    )


def test_the_module_runs_cuda_text_and_sweeps(installed):
    code = f"""if True:
        import hgemmsim, numpy
        x = numpy.zeros(32, "f4")
        run = hgemmsim.launch({PROGRAM!r}, 1, 32, x)
        rows = hgemmsim.sweep("naive", mnk=8)
        print(x[21], run.report["isa"], rows[0]["status"], hgemmsim.__file__)"""
    expected = f"42.0 sass ok {installed.package}/__init__.py\n"
    assert installed.run("python", "-W", "error", "-c", code) == expected


def test_exec_builds_and_runs_a_program(installed):
    (installed.folder / "twice.cu").write_text(PROGRAM)
    assert installed.run("hgemmsim", "exec", "--isa", "sass", "twice.cu") == "42\n"


def test_exec_gives_python_one_driver_under_each_name(installed):
    code = """if True:
        import ctypes
        runtime, driver = ctypes.CDLL("libcudart.so.13"), ctypes.CDLL("libcuda.so")
        pointer, word = ctypes.c_void_p(), ctypes.c_uint()
        statuses = [runtime.cudaMalloc(ctypes.byref(pointer), 4), runtime.cudaMemset(pointer, 1, 4),
                    driver.cuMemcpyDtoH_v2(ctypes.byref(word), pointer, 4)]
        print(statuses, hex(word.value))"""
    assert installed.run("hgemmsim", "exec", "--", "python", "-c", code) == "[0, 0, 0] 0x1010101\n"


def test_exec_gives_python_a_cublas_that_finds_its_kernels(installed):
    code = """if True:
        from ctypes import CDLL, byref, c_float, c_size_t, c_void_p
        runtime, blas = CDLL("libcudart.so.13"), CDLL("libcublas.so.13")
        handle, x, y, value = c_void_p(), c_void_p(), c_void_p(), c_float(3)
        runtime.cudaMalloc(byref(x), c_size_t(4)), runtime.cudaMalloc(byref(y), c_size_t(4))
        runtime.cudaMemcpy(x, byref(value), c_size_t(4), 1)
        blas.cublasCreate_v2(byref(handle))
        alpha, beta = byref(c_float(2)), byref(c_float(0))
        blas.cublasSgemm_v2(handle, 0, 0, 1, 1, 1, alpha, x, 1, x, 1, beta, y, 1)
        runtime.cudaMemcpy(byref(value), y, c_size_t(4), 2)
        print(value.value)"""
    assert installed.run("hgemmsim", "exec", "--", "python", "-c", code) == "18.0\n"


@pytest.mark.skipif(not find_spec("triton"), reason="there is no Triton")
@pytest.mark.parametrize(("tool", "file"), [("nvdisasm", "nvdisasm"), ("ptxas", "ptxas-blackwell")])
def test_tritons_tools_come_last(installed, tmp_path, tool, file):
    (tmp_path / "triton").symlink_to(Path(find_spec("triton").origin).parent)
    assert "/nvidia/cu13/" in installed.parts(PYTHONPATH=str(tmp_path))[tool]
    nvidias = next(installed.package.parent.glob(f"nvidia/*/bin/{tool}"))
    hidden = nvidias.rename(nvidias.with_name("hidden"))
    try:
        if tool in installed.parts():
            pytest.skip(f"the system has {tool}")
        found = installed.parts(PYTHONPATH=str(tmp_path))[tool]
        assert found.startswith(f"{tmp_path}/triton/backends/nvidia/bin/{file},")
    finally:
        hidden.rename(nvidias)
