"""PyTorch under `hgemmsim exec`, against the results of an H100. tools/test_pytorch.sh runs it."""

# mypy: allow-untyped-defs, allow-untyped-calls

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HGEMMSIM = ROOT / "build/bin/hgemmsim"
PROGRAMS = ROOT / "tests/pytorch/programs"
VALIDATE = ROOT / "validate/pytorch"


def simulate(*arguments, options=()):
    """Runs Python under exec. PyTorch and Triton compile afresh, as for a new user."""
    with tempfile.TemporaryDirectory() as folder:
        caches = ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH")
        return subprocess.run(
            [
                HGEMMSIM,
                "exec",
                "--summary",
                "--host-clock=real",
                *options,
                "--",
                sys.executable,
                *arguments,
            ],
            env=os.environ | dict.fromkeys(caches, folder),
            capture_output=True,
            text=True,
            timeout=1800,
        )


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def recorded(name):
    return rows((VALIDATE / "recorded" / f"{name}.jsonl").read_text())


class PyTorch(unittest.TestCase):
    def output_of(self, *arguments, options=()):
        """The output of a program that must succeed, with no warning of a hazard."""
        run = simulate(*arguments, options=options)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertNotIn("hgemmsim: warning", run.stderr)
        return run.stdout

    def test_operations_give_the_bits_of_an_h100(self):
        simulated = {row["case"]: row for row in rows(self.output_of(VALIDATE / "operations.py"))}
        for real in recorded("operations"):
            with self.subTest(real["case"]):
                self.assertEqual(simulated.pop(real["case"])["hash"], real["hash"])
        # The cases with cuBLAS calls are held to one rounding of their type instead.
        bounds = {"blas_linear": 2**-10, "blas_compiled": 2**-10, "blas_batched": 2**-7}
        self.assertEqual(len(simulated), 6)
        for case, row in simulated.items():
            with self.subTest(case):
                self.assertLess(row["error"], bounds.get(case, 2**-20))

    def test_scaled_products_of_8_bit_floats_are_as_exact_as_on_an_h100(self):
        simulated = rows(self.output_of(VALIDATE / "scaled_mm.py"))
        for ours, real in zip(simulated, recorded("scaled_mm"), strict=True):
            with self.subTest(real["case"]):
                self.assertLess(ours["error"], 1.5 * real["error"])

    def test_a_language_model_gives_the_tokens_of_an_h100(self):
        tokens = 12
        for dtype in "float16", "float32":
            real = recorded(f"pythia-14m-{dtype}")[0]
            output = self.output_of(
                *(VALIDATE / "generate.py", "EleutherAI/pythia-14m", "--dtype", dtype),
                *("--tokens", str(tokens), "--prompts", real["prompt"]),
            )
            with self.subTest(dtype):
                self.assertEqual(rows(output)[0]["tokens"], real["tokens"][:tokens])

    def test_a_decoder_layer_takes_the_time_of_an_h100(self):
        run = subprocess.run(
            [sys.executable, VALIDATE / "compare.py"], capture_output=True, text=True, timeout=1800
        )
        print("\n" + run.stdout)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertNotIn("hgemmsim: warning", run.stderr)

    def test_training_follows_the_cpu(self):
        on_cpu, on_gpu = (
            [float(loss) for loss in line.split()]
            for line in self.output_of(PROGRAMS / "train.py").splitlines()
        )
        self.assertLess(on_gpu[-1], 0.8 * on_gpu[0])
        for expected, loss in zip(on_cpu, on_gpu, strict=True):
            self.assertAlmostEqual(loss, expected, delta=0.002)

    def test_triton_autotune_picks_the_deeper_tile(self):
        self.assertEqual(self.output_of(PROGRAMS / "autotune.py", options=["--fast"]), "64\n")

    def test_cudnn_is_refused_with_advice(self):
        run = simulate("-c", "import torch; x = torch.ones(1, 1, 4, 4).cuda(); torch.conv2d(x, x)")
        self.assertEqual(run.returncode, 1)
        self.assertIn("torch.backends.cudnn.enabled = False", run.stderr)
