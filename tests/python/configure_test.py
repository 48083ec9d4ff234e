"""What someone sees who has pip compile hgemmsim on a machine without its libraries."""

import subprocess
from pathlib import Path


def test_one_message_names_every_missing_package(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("hwy", "Boost", "Python")]
    done = subprocess.run(
        ["cmake", "-G", "Ninja", "-S", Path(__file__).parents[2], "-B", tmp_path]
        + ["-DHGEMMSIM_PYTHON=ON", *hidden],
        capture_output=True,
        text=True,
    )
    assert done.returncode != 0 and done.stderr.count("CMake Error") == 1
    assert "apt-get install libhwy-dev libboost-program-options-dev python3-dev\n" in done.stderr
