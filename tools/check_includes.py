#!/usr/bin/env python3
"""Checks that includes go one way: a folder includes only itself and the libraries that it links.

The layers are read from the CMake files, where a library may link only those declared before it.

It also checks that sim/ reaches the operating system only through sim/base/platform, so that the
rest of it can be compiled to WebAssembly.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CMAKE_FOLDERS = ["sim", "validate", "tools"]

# The shims are loaded into other programs, and link none of the simulator's libraries.
PLATFORM_FOLDERS = {Path("sim/base/platform"), Path("sim/cuda/shim"), Path("sim/cuda/blas")}
# Standard headers that start threads or handle signals. Locks and atomics are portable.
PLATFORM_STANDARD_HEADERS = {"csignal", "execution", "future", "thread"}
# Any other header that is not a C++ standard header counts as the platform's.
PORTABLE_HEADERS = re.compile(
    r"(boost|fmt|hwy|nlohmann|spdlog|yaml-cpp)/.+|(cxxabi|elf|lz4|zstd)\.h|\w+\.def"
)


def read_layers() -> dict[Path, set[Path]]:
    """For each folder, those that it may include."""
    folders: dict[str, Path] = {}
    layers: dict[Path, set[Path]] = {}
    for parent in CMAKE_FOLDERS:
        text = (ROOT / parent / "CMakeLists.txt").read_text()
        for name, place, links in re.findall(r"hgemmsim_library\((\w+) (\S+)([^)]*)\)", text):
            folder = Path(parent) / place
            layers[folder] = {folder}
            for link in re.findall(r"hgemmsim_(\w+)", links):
                if link not in folders:
                    sys.exit(f"{parent}/CMakeLists.txt: {name} links {link}, which comes later")
                layers[folder] |= layers[folders[link]]
            folders[name] = folder
    for allowed in layers.values():  # The table of the library's kernels, and their arguments.
        if folders["workload"] in allowed:
            allowed.add(Path("kernels/blas"))
    layers[Path("tools")] = {Path("tools"), *layers}
    layers[Path("sim/api")] = {Path("hgemmsim"), *layers[folders["driver"]]}
    layers[Path("python/core")] = {Path("python/core"), *layers[folders["analysis"]]}
    return layers


def faults_in(folder: Path, allowed: set[Path]) -> list[str]:
    return [
        f"{file.relative_to(ROOT)}:{number}: {folder} may not use {operand[1:-1]}"
        for file in sorted((ROOT / folder).rglob("*.[ch]pp"))
        for number, operand in includes_of(file)
        if operand.startswith('"')
        and (".." in operand or allowed.isdisjoint(Path(operand[1:-1]).parents))
    ]


def includes_of(file: Path) -> list[tuple[int, str]]:
    """The line number and the operand, with its brackets or quotes, of each #include."""
    lines = enumerate(file.read_text().splitlines(), 1)
    matches = ((n, re.match(r'\s*#\s*include\s*(<.+?>|".+?")', line)) for n, line in lines)
    return [(number, found[1]) for number, found in matches if found]


def exposes_platform(operand: str) -> bool:
    """Whether including this declares the platform's calls, directly or through its includes."""
    name = operand[1:-1]
    if operand.startswith("<"):
        is_standard = re.fullmatch(r"\w+", name) and name not in PLATFORM_STANDARD_HEADERS
        return not is_standard and not PORTABLE_HEADERS.fullmatch(name)
    if PLATFORM_FOLDERS.isdisjoint(Path(name).parents):
        return False
    return any(exposes_platform(inner) for _, inner in includes_of(ROOT / name))


def platform_faults() -> list[str]:
    return [
        f"{file.relative_to(ROOT)}:{number}: only sim/base/platform may use {operand}"
        for file in sorted((ROOT / "sim").rglob("*.[ch]pp"))
        if PLATFORM_FOLDERS.isdisjoint(file.relative_to(ROOT).parents)
        for number, operand in includes_of(file)
        if exposes_platform(operand)
    ]


def main() -> int:
    faults = [fault for layer in read_layers().items() for fault in faults_in(*layer)]
    faults += platform_faults()
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
