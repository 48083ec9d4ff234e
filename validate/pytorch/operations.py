"""Runs PyTorch's operations on fixed inputs, and prints a line of JSON for each.

`hash` covers the bits of the results, for comparison between a real GPU and `hgemmsim exec`.
`error` is their distance from the CPU's results in f64, as a share of the largest result.
"""

# The checks run without PyTorch.
# mypy: disable-error-code="import-not-found, misc"

import argparse
import hashlib
import json
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Function = Callable[..., Tensor | Sequence[Tensor]]
F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64
FLASH, EFFICIENT = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION


@dataclass
class Case:
    function: Function
    shapes: list[tuple[int, ...]]
    dtype: torch.dtype = F16
    backward: bool = False
    compiled: bool = False
    on_cpu: bool = True  # False if the CPU computes something else, as with random numbers.


def attention(backend: SDPBackend, **options: bool | float) -> Function:
    def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
        with sdpa_kernel(backend if query.is_cuda else SDPBackend.MATH):
            return functional.scaled_dot_product_attention(query, key, value, mask, **options)

    return attend


def random_numbers(x: Tensor) -> list[Tensor]:
    return [torch.rand_like(x), torch.randn_like(x), functional.dropout(x, 0.25)]


def labels(x: Tensor) -> Tensor:
    return torch.arange(x.shape[0], device=x.device) * 7 % x.shape[1]


def train(weight: Tensor, x: Tensor) -> Tensor:
    weight = torch.nn.Parameter(weight.clone())
    optimiser = torch.optim.AdamW([weight], lr=0.01)
    for _ in range(2):
        optimiser.zero_grad()
        (weight * x).square().mean().backward()
        torch.nn.utils.clip_grad_norm_([weight], 1.0)
        optimiser.step()
    return weight


def replayed(x: Tensor) -> Tensor:
    if not x.is_cuda:
        return x * 8
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.mul_(2)
    for _ in range(3):
        graph.replay()
    return x


def convolve(x: Tensor, weight: Tensor) -> Tensor:
    torch.backends.cudnn.enabled = False
    return functional.batch_norm(functional.conv2d(x, weight), None, None, training=True)


def gated_norm(x: Tensor, gate: Tensor) -> Tensor:
    return functional.rms_norm(functional.silu(gate) * x, x.shape[-1:], eps=1e-5).softmax(-1)


def normalise(function: Callable[..., Tensor]) -> Function:
    return lambda x, *parameters: function(x, x.shape[-1:], *parameters, eps=1e-5)


ROWS = (24, 520)
HEADS_64, HEADS_128 = (1, 2, 72, 64), (1, 2, 136, 128)
CASES = {
    "arithmetic": Case(lambda a, b: [a + b, a * b, a / (b.abs() + 1), -a], [ROWS] * 2),
    "arithmetic_bf16": Case(lambda a, b: [a - b, a * b[0], a.t().contiguous()], [ROWS] * 2, BF16),
    "arithmetic_f64": Case(lambda a: [a.exp(), a / 3, a.abs().sqrt(), a.sum()], [ROWS], F64),
    "functions": Case(
        lambda a: [a.exp(), a.abs().log1p(), a.sin(), a.cos(), a.tanh(), a.erf(), a.abs() ** 1.5],
        [ROWS],
        F32,
    ),
    "run_time_compiled": Case(lambda a: [torch.special.i0(a), torch.sinc(a)], [ROWS], F32),
    "integers": Case(
        lambda a: [(a * 64).long() // 7, (a * 64).int() % 5, (a > 0) & (a < 1)], [ROWS], F32
    ),
    "silu": Case(functional.silu, [ROWS], backward=True),
    "gelu": Case(functional.gelu, [ROWS], backward=True),
    "sigmoid": Case(torch.sigmoid, [ROWS], BF16, backward=True),
    "reductions": Case(lambda a: [a.sum(0), a.mean(1), a.amax(), a.var(1), a.norm()], [ROWS], F32),
    "searches": Case(
        lambda a: [a.argmax(1), a.topk(5).values, a.sort().values, (a > 1).nonzero()], [ROWS], F32
    ),
    "scans": Case(lambda a: [a.cumsum(1), a.cumsum(0), (a > 0).flatten().cumsum(0)], [ROWS], F32),
    "indexing": Case(
        lambda a: [
            a[labels(a.t())],
            torch.cat((a, a), 1),
            a.tril(),
            torch.where(a > 0, a, 0),
            a.gather(1, labels(a)[:, None]),
        ],
        [ROWS],
    ),
    "embedding": Case(lambda a: functional.embedding(labels(a.t())[:20], a), [ROWS], backward=True),
    "softmax": Case(lambda a: a.softmax(-1), [ROWS], backward=True),
    "softmax_long": Case(lambda a: a.softmax(-1), [(3, 5000)], backward=True),
    "cross_entropy": Case(
        lambda a: functional.cross_entropy(a, labels(a)), [ROWS], F32, backward=True
    ),
    "layer_norm": Case(normalise(functional.layer_norm), [ROWS, (520,), (520,)], backward=True),
    "rms_norm": Case(normalise(functional.rms_norm), [ROWS, (520,)], BF16, backward=True),
    "group_norm": Case(lambda a: functional.group_norm(a, 2), [(2, 4, 9, 9)], F32, backward=True),
    "pooling": Case(lambda a: functional.max_pool2d(a, 2), [(2, 4, 10, 10)], F32, backward=True),
    "random": Case(random_numbers, [ROWS], on_cpu=False),
    "optimiser": Case(train, [ROWS] * 2, F32),
    "graph": Case(replayed, [ROWS]),
    "flash": Case(attention(FLASH), [HEADS_64] * 3, backward=True),
    "flash_causal": Case(attention(FLASH, is_causal=True), [HEADS_128] * 3, BF16),
    "flash_decode": Case(
        attention(FLASH, enable_gqa=True), [(1, 4, 1, 128), (1, 2, 600, 128), (1, 2, 600, 128)]
    ),
    "flash_dropout": Case(attention(FLASH, dropout_p=0.1), [HEADS_64] * 3, on_cpu=False),
    "efficient": Case(attention(EFFICIENT, is_causal=True), [HEADS_64] * 3, backward=True),
    "efficient_masked": Case(attention(EFFICIENT), [HEADS_128] * 3 + [(136, 136)], BF16),
    "efficient_f32": Case(attention(EFFICIENT), [HEADS_64] * 3, F32, backward=True),
    "compiled": Case(gated_norm, [ROWS] * 2, backward=True, compiled=True),
    # These call cuBLAS, whose order of summation is its own.
    "blas_linear": Case(functional.linear, [(40, 96), (72, 96), (72,)], backward=True),
    "blas_linear_f32": Case(functional.linear, [(5, 33), (17, 33), (17,)], F32, backward=True),
    "blas_batched": Case(torch.matmul, [(3, 20, 48), (3, 48, 24)], BF16, backward=True),
    "blas_vector": Case(torch.mv, [(70, 96), (96,)], F32),
    "blas_convolution": Case(convolve, [(2, 3, 9, 9), (8, 3, 3, 3)], F32, backward=True),
    "blas_compiled": Case(
        lambda x, w: functional.gelu(x @ w) + 1, [(40, 96), (96, 72)], compiled=True
    ),
}


def evaluate(case: Case, device: str, dtype: torch.dtype) -> list[Tensor]:
    """The case's results, and then the gradients of its inputs."""
    generator = np.random.RandomState(0)

    def tensor(shape: Sequence[int]) -> Tensor:
        values = torch.tensor(generator.standard_normal(tuple(shape)), dtype=case.dtype)
        return values.to(dtype).to(device)

    torch.manual_seed(0)
    inputs = [tensor(shape).requires_grad_(case.backward) for shape in case.shapes]
    compiles = case.compiled and device == "cuda"
    output = (torch.compile(case.function) if compiles else case.function)(*inputs)
    results = [output] if isinstance(output, Tensor) else list(output)
    if case.backward:
        results += torch.autograd.grad(results[0], inputs, tensor(results[0].shape))
    return [result.detach().cpu().contiguous() for result in results]


def describe(case: Case, device: str) -> dict[str, object]:
    results = evaluate(case, device, case.dtype)
    bits = (result.flatten().view(torch.uint8).numpy().tobytes() for result in results)
    row: dict[str, object] = {"hash": [hashlib.sha256(one).hexdigest()[:8] for one in bits]}
    if case.on_cpu:
        errors = [
            (result.double() - exact.double()).abs().max() / exact.double().abs().max()
            for result, exact in zip(results, evaluate(case, "cpu", F64), strict=True)
        ]
        row["error"] = float(f"{torch.stack(errors).max():.2g}")
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help="the default is all of them")
    parser.add_argument("--device", default="cuda")
    arguments = parser.parse_args()
    status = 0
    for name in arguments.cases:
        try:
            print(json.dumps({"case": name} | describe(CASES[name], arguments.device)), flush=True)
        except RuntimeError:
            traceback.print_exc()
            status = 1
    return status


if __name__ == "__main__":
    raise SystemExit(main())
