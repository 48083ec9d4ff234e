#!/usr/bin/env python3
"""Checks that includes go one way: a folder includes only itself and the libraries that it links.

The layers are read from the CMake files, where a library may link only those declared before it.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CMAKE_FOLDERS = ["sim", "validate", "tools"]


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
    layers[Path("tools")] = {Path("tools"), *layers}
    layers[Path("sim/api")] = {Path("hgemmsim"), *layers[folders["driver"]]}
    return layers


def faults_in(folder: Path, allowed: set[Path]) -> list[str]:
    faults = []
    for file in sorted((ROOT / folder).rglob("*.[ch]pp")):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            found = re.match(r'#include "(.+)"', line)
            if found and (".." in found[1] or allowed.isdisjoint(Path(found[1]).parents)):
                faults.append(f"{file.relative_to(ROOT)}:{number}: {folder} may not use {found[1]}")
    return faults


def main() -> int:
    faults = [fault for layer in read_layers().items() for fault in faults_in(*layer)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
