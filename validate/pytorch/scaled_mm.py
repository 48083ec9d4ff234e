#!/usr/bin/env python3
"""Multiplies 8-bit floats with torch._scaled_mm, and prints each case's error and time as JSON.

The error is the largest difference from the product in f64, over that product's largest element.
"""

import argparse
import json
from importlib import import_module
from typing import Any

torch = import_module("torch")


def operands(size: list[int], type_of_b: Any) -> tuple[Any, Any]:
    m, n, k = size
    generator = torch.Generator().manual_seed(1)
    a = torch.randn(m, k, generator=generator).to(torch.float8_e4m3fn)
    return a, torch.randn(n, k, generator=generator).to(type_of_b).t()


def run_case(name: str, size: list[int], repeats: int) -> dict[str, Any]:
    m, n, _ = size
    a, b = operands(size, torch.float8_e5m2 if name == "mixed" else torch.float8_e4m3fn)
    scale_a, scale_b = torch.tensor(0.5), torch.tensor(0.375)
    if name == "rows":
        scale_a, scale_b = torch.linspace(0.5, 1, m)[:, None], torch.linspace(1, 2, n)[None, :]
    bias = torch.linspace(-8, 8, n).bfloat16() if name == "bias" else None
    inputs = [tensor.cuda() for tensor in (a, b, scale_a, scale_b)]
    options = {
        "bias": None if bias is None else bias.cuda(),
        "out_dtype": torch.bfloat16 if name in ("rows", "bias") else torch.float32,
        "use_fast_accum": name == "fast",
    }
    result = torch._scaled_mm(*inputs, **options).cpu().double()
    exact = (a.double() * scale_a) @ (b.double() * scale_b) + (0 if bias is None else bias.double())
    line = {"case": name, "error": float((result - exact).abs().max() / exact.abs().max())}
    if repeats > 0:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(repeats):
                torch._scaled_mm(*inputs, **options)
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        graph.replay()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        line["us"] = 1000 * start.elapsed_time(end) / repeats
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["plain", "fast", "mixed", "bias", "rows"])
    parser.add_argument(
        "--size", type=int, nargs=3, default=[200, 272, 400], metavar=("M", "N", "K")
    )
    parser.add_argument("--repeats", type=int, default=0, help="time a graph of this many products")
    arguments = parser.parse_args()
    for name in arguments.cases:
        print(json.dumps(run_case(name, arguments.size, arguments.repeats)), flush=True)


if __name__ == "__main__":
    main()
