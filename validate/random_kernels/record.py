#!/usr/bin/env python3
"""Runs the random kernels on this machine's GPU, and writes each one's output hash.

It needs nvcc and CuPy. The outputs themselves stay in the folder, as outputs.npz.
"""

import argparse
import hashlib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import generate


def compile_batch(folder: Path, batch: int, architecture: str) -> Path:
    cubin = folder / f"batch{batch}.cubin"
    command = ["nvcc", "-O3", "-std=c++17", "-w", "-cubin", f"-arch=sm_{architecture}"]
    command += [*generate.BATCH_FLAGS[batch], "-o", str(cubin), str(cubin.with_suffix(".cu"))]
    subprocess.run(command, check=True)
    return cubin


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the sources and the outputs")
    parser.add_argument("hashes", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    folder: Path = arguments.folder

    cupy = import_module("cupy")
    architecture = cupy.cuda.Device().compute_capability
    generate.generate(folder, arguments.seed)
    with ThreadPoolExecutor() as pool:
        batches = range(len(generate.BATCH_FLAGS))
        cubins = list(pool.map(lambda batch: compile_batch(folder, batch, architecture), batches))

    inputs = cupy.load(folder / "inputs.npy")
    gpu = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    lines = [f"version 1 seed {arguments.seed} gpu {gpu}"]
    outputs = {}
    for batch, cubin in enumerate(cubins):
        module = cupy.RawModule(path=str(cubin))
        for name in generate.kernel_names(batch):
            out = outputs[name] = cupy.zeros((generate.RESULTS, generate.THREADS), cupy.uint32)
            module.get_function(name)((generate.BLOCKS,), (generate.BLOCK_THREADS,), (inputs, out))
            lines.append(f"{name} {hashlib.sha256(out.get().tobytes()).hexdigest()[:16]}")
    cupy.savez_compressed(folder / "outputs.npz", **outputs)
    arguments.hashes.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
