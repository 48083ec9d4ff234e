#!/usr/bin/env python3
"""Times every command of the lessons in the lab: benchmark.py SITE_FOLDER HGEMMSIM

For each browser, it prints the slowest commands, and how many times longer the page takes over all
`run` and `profile` commands than the native program does on one thread. It exits with 1 if that
ratio is over its target.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from browser import PROGRAMS, ROOT, LabPage

MAX_RATIO = 4
TIME_COMMAND = """
    const began = performance.now();
    await lab.bench.open(stateOfCommand(args[0], lab.catalogue));
    return (performance.now() - began) / 1000;
"""


def native_seconds(program: str, command: str, folder: str) -> float:
    words = command.split("#")[0].split()[1:]
    began = time.perf_counter()
    subprocess.run(
        [program, *words, "--threads", "1"], cwd=folder, capture_output=True, check=False
    )
    return time.perf_counter() - began


def page_seconds(browser: str, site: Path, folder: str) -> dict[str, float]:
    """Each lesson starts in a fresh page, whose first run also pays for compiling the module."""
    page = LabPage(browser, (site / "index.html").as_uri(), Path(folder))
    seconds = {}
    try:
        for lesson in sorted(ROOT.glob("docs/lessons/[0-9]*.md")):
            page.load(f"page=docs/lessons/{lesson.name}")
            page.evaluate("lab.showBench(true)")
            for command in re.findall(r"(?m)^hgemmsim .*", lesson.read_text()):
                seconds[command] = page.evaluate(TIME_COMMAND, command)
    finally:
        page.driver.quit()
    return seconds


def main() -> int:
    site, program = (Path(argument).resolve() for argument in sys.argv[1:])
    size = sum(file.stat().st_size for file in site.rglob("*") if file.is_file())
    print(f"The site has {size / 1e6:.1f} MB.")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for browser in PROGRAMS:
            seconds = page_seconds(browser, site, folder)
            runs = [command for command in seconds if command.split()[1] in ("run", "profile")]
            native = sum(native_seconds(str(program), command, folder) for command in runs)
            ratios.append(sum(seconds[command] for command in runs) / native)
            print(f"{browser}: {len(seconds)} commands, {ratios[-1]:.1f} times the native time")
            for command in sorted(seconds, key=seconds.__getitem__, reverse=True)[:4]:
                print(f"  {seconds[command]:.2f} s  {command}")
    return int(max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
