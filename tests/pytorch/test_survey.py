"""The generators of validate/survey still give the code and the launches that were measured."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = [
    "blas-wgmma/64x16-1x1-2/16x4096x4096-NT-float16",
    "torch-indexing/take/8x4096-float32",
    "triton-descriptors/64x256x64-w4-s5/1008x752x528-TT-float16",
    "tutorial-memory/copy-int-1-0xffffffff/128x512",
]


class Survey(unittest.TestCase):
    def test_cases_are_captured_and_scored(self):
        with tempfile.TemporaryDirectory() as folder:
            for options, count in (([], 4), (["--isa", "ptx"], 3)):
                run = subprocess.run(
                    [sys.executable, "-B", ROOT / "validate/survey/score.py", *options, *CASES],
                    env=os.environ | {"HGEMMSIM_CACHE": folder, "TRITON_CACHE_DIR": folder},
                    capture_output=True,
                    text=True,
                )
                self.assertIn(f"{count} measured, {count} scored", run.stdout, run.stderr)
