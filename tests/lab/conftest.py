import contextlib
import os
import re
import subprocess

import pytest

PROGRAM = os.environ["HGEMMSIM_PROGRAM"]


@contextlib.contextmanager
def serving(*options, environment=None):
    """Runs `hgemmsim lab` on a free port, and gives the address that it prints."""
    command = [PROGRAM, "lab", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def served():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "a lab"
    subprocess.run([PROGRAM, "lab", "-o", folder], check=True, stdout=subprocess.DEVNULL)
    return folder
