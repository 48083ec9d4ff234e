"""Starts the `hgemmsim` program that the wheel carries.

This is a package of its own so that the command does not wait for NumPy to load.
"""

import os
import signal
import sys
from importlib.util import find_spec
from typing import NoReturn


def program_file() -> str:
    """The program lies in the package's folder, of which an editable installation has two."""
    package = find_spec("hgemmsim")
    for folder in (package and package.submodule_search_locations) or []:
        if os.path.isfile(file := os.path.join(folder, "bin", "hgemmsim")):
            return file
    raise FileNotFoundError("the package hgemmsim lacks its program; install it again")


def announce_site_packages() -> None:
    """Tells the simulator where this environment keeps NVIDIA's and Triton's compilers."""
    folders = [
        folder
        for folder in sys.path
        if os.path.isabs(folder)
        and any(os.path.isdir(os.path.join(folder, name)) for name in ("nvidia", "triton"))
    ]
    os.environ["HGEMMSIM_SITE_PACKAGES"] = os.pathsep.join(folders)


def main() -> NoReturn:
    announce_site_packages()
    # Python ignores these signals, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program_file(), ["hgemmsim", *sys.argv[1:]])
