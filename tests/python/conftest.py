import json
import subprocess
import sys

import numpy as np
import pytest


def command(*words):
    return subprocess.run(
        [sys.executable, "-m", "hgemmsim", *map(str, words)], capture_output=True, text=True
    )


@pytest.fixture
def cli_json():
    """The JSON that a command prints, without the figures of the host."""

    def run(*words):
        done = command(*words, "--json", "-")
        assert done.returncode == 0, done.stderr
        document = json.loads(done.stdout)
        document.pop("host", None)
        return document

    return run


@pytest.fixture(scope="session")
def toolkit():
    parts = json.loads(command("doctor", "--json", "-").stdout)["parts"]
    for tool in ("nvcc", "ptxas", "nvdisasm"):
        if not parts[tool]["found"]:
            pytest.skip(f"there is no {tool}")


@pytest.fixture
def integers():
    """Arrays of small integers, whose products are exact in every type and order."""
    generator = np.random.default_rng(1)
    return lambda *shape, dtype=np.float16: generator.integers(-2, 3, shape).astype(dtype)
