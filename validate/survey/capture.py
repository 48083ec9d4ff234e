"""Turns cases into workloads, by running them under `hgemmsim exec --capture-only`.

As a program, it is what runs there. Usage: capture.py FOLDER CASE...
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from cases import ROOT, Case, cache_folder
from compile_ahead import compile_all
from families import FAMILIES
from machine_code import code_hashes

TYPES = {
    "torch.float16": "f16",
    "torch.bfloat16": "bf16",
    "torch.float32": "f32",
    "torch.float8_e4m3fn": "e4m3",
    "torch.float8_e5m2": "e5m2",
}
BLAS_PREFIX = "hgemmsim_blas_"


def workload_of(name: str, isa: str = "sass") -> Path:
    suffix = ".ptx.yaml" if isa == "ptx" else ".yaml"
    return cache_folder() / "workloads" / (name + suffix)


def value_of(key: str, workload: str) -> str:
    return str(re.findall(f"^{key}: (.*)", workload, re.MULTILINE)[0])


def write_whole(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(file)


def shared_file(content: bytes, suffix: str) -> str:
    """Stores the content once for all workloads, and returns its path from their folders."""
    file = cache_folder() / "files" / (hashlib.sha256(content).hexdigest()[:16] + suffix)
    if not file.exists():
        write_whole(file, content)
    return f"../../../files/{file.name}"


def with_random_inputs(workload: str, randoms: dict[int, tuple[str, int]]) -> str:
    """Declares the buffers at these addresses to be so many random elements of a type.

    All buffers but variables move to their default addresses, so that a workload does not depend on
    the cases that were captured before it.
    """

    def declare(buffer: re.Match[str]) -> str:
        address = int(buffer["address"], 16)
        if address not in randoms:
            return f"{{{buffer['contents']}}}"
        element, count = randoms[address]
        seed = list(randoms).index(address) + 1
        return f"{{type: {element}, shape: [{count}], init: random, seed: {seed}}}"

    return re.sub(r"\{(?P<contents>type: u8, .*), address: (?P<address>0x\w+)\}", declare, workload)


def ptx_of(kernel: str, result: Any) -> str | None:
    """PyTorch holds no PTX for Hopper."""
    if not kernel.startswith(BLAS_PREFIX):
        return getattr(result, "asm", {}).get("ptx")
    listings = (ROOT / "traces/listings/blas").glob(f"{kernel.removeprefix(BLAS_PREFIX)}.*.ptx")
    return max(listings).read_text()


def capture_case(case: Case, folder: Path) -> None:
    inputs = import_module("tensors").Tensors("cuda")
    result = case.prepare(inputs)()
    import_module("torch").cuda.synchronize()
    first = min(folder.glob("*.yaml"), key=lambda file: int(file.name.split("-")[0]))
    randoms = {one.data_ptr(): (TYPES[str(one.dtype)], one.numel()) for one in inputs.randoms}
    text = with_random_inputs(first.read_text(), randoms)
    kernel, cubin = value_of("kernel", text), (folder / value_of("source", text)).read_bytes()
    text += f"description: {code_hashes(cubin)[kernel]}\n"
    for file in first.with_suffix("").iterdir():
        text = text.replace(
            f"{first.stem}/{file.name}", shared_file(file.read_bytes(), file.suffix)
        )
    if ptx := ptx_of(kernel, result):
        from_ptx = text.replace(value_of("source", text), shared_file(ptx.encode(), ".ptx"))
        write_whole(workload_of(case.name, "ptx"), from_ptx.encode())
    write_whole(workload_of(case.name), text.encode())


def capture_missing(cases: Sequence[Case], program: str, jobs: int) -> None:
    """A case that cannot be captured is left without a workload, and a message says why."""
    missing = [case for case in cases if not workload_of(case.name).exists()]
    if not missing:
        return
    print(f"Compiling and capturing {len(missing)} cases", file=sys.stderr)
    compile_all(missing, jobs)

    def capture_some(some: list[Case]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = [program, "exec", "--quiet", "--no-checks", "--host-clock", "real"]
            command += [
                "--capture",
                folder,
                "--capture-only",
                "--",
                sys.executable,
                __file__,
                folder,
            ]
            # Each tensor is then an allocation of its own.
            environment = os.environ | {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}
            subprocess.run([*command, *(case.name for case in some)], env=environment, check=False)

    size = -(-len(missing) // jobs)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(capture_some, (missing[i : i + size] for i in range(0, len(missing), size))))


def main() -> None:
    folder, names = Path(sys.argv[1]), sys.argv[2:]
    cases = {case.name: case for family in FAMILIES.values() for case in family.cases()}
    for name in names:
        try:
            capture_case(cases[name], folder)
        except Exception as error:
            print(f"{name}: {error}", file=sys.stderr)
        for file in folder.iterdir():
            shutil.rmtree(file) if file.is_dir() else file.unlink()


if __name__ == "__main__":
    main()
