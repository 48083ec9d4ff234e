"""Runs the ```python blocks of a page of the manual, in order, as one script."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/triton.md"])
def test_the_examples_run(page, tmp_path, request):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert blocks
    script = "\n".join(blocks)
    if "import triton" in script:
        pytest.importorskip("triton")
    if "__global__" in script:
        request.getfixturevalue("toolkit")
    (tmp_path / "examples.py").write_text(script)
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "examples.py"], cwd=tmp_path, check=True
    )
