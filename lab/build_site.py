#!/usr/bin/env python3
"""Assembles the lab's static site: build_site.py WASM_FOLDER SITE_FOLDER

The simulator and its data are compressed into scripts. The site then works from any web server,
whatever its settings, and from a folder, where a page may load scripts but no other data.
"""

import base64
import gzip
import json
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SITE = ROOT / "lab/site"
REPORT = ROOT / "sim/report/html/assets"
JAVASCRIPT = Path("/usr/share/javascript")

# The views of a launch are those of `profile --html`.
VIEWS = "parts summary bounds source timeline schedulers accesses copy paths"
OWN = "packing worker commands pages answers editor setup matrices streams results workbench main"
SCRIPTS = [
    REPORT / "page.js",
    *(REPORT / f"profile-{name}.js" for name in VIEWS.split()),
    *(SITE / f"{name}.js" for name in OWN.split()),
]
STYLES = [REPORT / "page.css", REPORT / "profile.css", SITE / "lab.css"]
LIBRARIES = [
    "chart.js/chart.min.js",
    "marked/marked.umd.min.js",
    "codemirror/lib/codemirror.js",
    "codemirror/addon/mode/simple.js",
    "codemirror/mode/clike/clike.js",
    "codemirror/mode/yaml/yaml.js",
]
DATA = [
    "configs/**/*.yaml",
    "kernels/**/*.*",
    "traces/examples/*",
    "traces/listings/*.*",
    "traces/listings/lessons/*",
]
LICENSED_PACKAGES = (
    "libjs-chart.js libjs-codemirror libjs-marked libboost-dev libfmt-dev libhwy-dev libmd0 "
    "libspdlog-dev libyaml-cpp-dev libzstd-dev nlohmann-json3-dev"
)


def joined(files: Iterable[Path]) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def packed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, mtime=0)).decode()


def texts(patterns: list[str]) -> dict[str, str]:
    files = sorted(file for pattern in patterns for file in ROOT.glob(pattern) if file.is_file())
    return {str(file.relative_to(ROOT)): file.read_text(encoding="utf-8") for file in files}


def licences() -> str:
    notices = [
        Path("/usr/share/doc", package, "copyright") for package in LICENSED_PACKAGES.split()
    ]
    return joined([ROOT / "LICENSE", *filter(Path.exists, notices)])


def write_site(wasm: Path, site: Path) -> None:
    simulator = {
        "script": joined([wasm / "simulator.js"]),
        "wasm": packed((wasm / "simulator.wasm").read_bytes()),
    }
    content = {"data": texts(DATA), "manual": texts(["README.md", "docs/**/*.md"])}
    files = {
        "index.html": joined([SITE / "index.html"]),
        "lab.js": joined(SCRIPTS),
        "lab.css": joined(STYLES),
        "libraries.js": joined(JAVASCRIPT / name for name in LIBRARIES),
        "libraries.css": joined([JAVASCRIPT / "codemirror/lib/codemirror.css"]),
        "simulator.js": f"const packedSimulator = {json.dumps(simulator)};\n",
        "content.js": f'const packedContent = "{packed(json.dumps(content).encode())}";\n',
        "licences.txt": licences(),
    }
    shutil.copytree(ROOT / "docs/images", site / "docs/images")
    for name, text in files.items():
        (site / name).write_text(text, encoding="utf-8")


def main() -> None:
    wasm, site = map(Path, sys.argv[1:])
    draft = site.with_suffix(".part")
    shutil.rmtree(draft, ignore_errors=True)
    write_site(wasm, draft)
    shutil.rmtree(site, ignore_errors=True)
    draft.rename(site)


if __name__ == "__main__":
    main()
