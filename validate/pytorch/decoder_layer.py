"""Times one decoder layer with the sizes of Llama 3 8B, in f16, replayed as a CUDA graph.

It is an ordinary PyTorch program: it runs on a real GPU, and under `hgemmsim exec`. It prints one
line of JSON for each number of tokens.
"""

# The checks run without PyTorch.
# mypy: disable-error-code="import-not-found, misc, no-any-return"

import argparse
import contextlib
import json
import re
import statistics
import time

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

HIDDEN, FEED_FORWARD = 4096, 14336
HEADS, KEY_HEADS, HEAD_SIZE = 32, 8, 128
BACKENDS = {"flash": SDPBackend.FLASH_ATTENTION, "cudnn": SDPBackend.CUDNN_ATTENTION}


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Applies the rotary position embedding."""
    first, second = x.chunk(2, dim=-1)
    return x * cos + torch.cat((-second, first), dim=-1) * sin


class DecoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.RMSNorm(HIDDEN, eps=1e-5)
        self.query = nn.Linear(HIDDEN, HEADS * HEAD_SIZE, bias=False)
        self.key = nn.Linear(HIDDEN, KEY_HEADS * HEAD_SIZE, bias=False)
        self.value = nn.Linear(HIDDEN, KEY_HEADS * HEAD_SIZE, bias=False)
        self.output = nn.Linear(HEADS * HEAD_SIZE, HIDDEN, bias=False)
        self.feed_forward_norm = nn.RMSNorm(HIDDEN, eps=1e-5)
        self.gate = nn.Linear(HIDDEN, FEED_FORWARD, bias=False)
        self.up = nn.Linear(HIDDEN, FEED_FORWARD, bias=False)
        self.down = nn.Linear(FEED_FORWARD, HIDDEN, bias=False)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        normed = self.attention_norm(x)
        query, key, value = (
            project(normed).unflatten(-1, (-1, HEAD_SIZE)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(
            rotate(query, cos, sin), rotate(key, cos, sin), value, is_causal=True, enable_gqa=True
        )
        x = x + self.output(attended.transpose(1, 2).flatten(2))
        normed = self.feed_forward_norm(x)
        return x + self.down(functional.silu(self.gate(normed)) * self.up(normed))


def capture(layer: DecoderLayer, tokens: int) -> tuple[torch.cuda.CUDAGraph, tuple[Tensor, ...]]:
    """Returns the graph, and the inputs that it reads."""
    inputs = (torch.randn(1, tokens, HIDDEN), *torch.rand(2, tokens, HEAD_SIZE))
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        layer(*inputs)  # Libraries set themselves up in a first run, which a capture forbids.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        layer(*inputs)
    return graph, inputs


def replay_us(graph: torch.cuda.CUDAGraph, replays: int) -> float:
    """The mean time of consecutive replays. One more goes first, to hide the host's latency."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    time.sleep(0.02)  # A real GPU starts each trial below its power limit.
    graph.replay()
    start.record()
    for _ in range(replays):
        graph.replay()
    end.record()
    end.synchronize()
    return float(1000 * start.elapsed_time(end) / replays)


def base_name(kernel: str) -> str:
    """A kernel's name without namespaces, template arguments and parameters."""
    return re.findall(r"\w+", kernel.split("<")[0].replace("(Unknown)", ""))[-1]


def kernel_times(graph: torch.cuda.CUDAGraph) -> list[tuple[str, float, float]]:
    """The name, start and duration in microseconds of each kernel of the last of three replays."""
    replays = 3
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(replays):
            graph.replay()
        torch.cuda.synchronize()
    events = [one for one in profile.events() if one.device_type == torch.autograd.DeviceType.CUDA]
    events.sort(key=lambda event: event.time_range.start)
    events = events[-(len(events) // replays) :]
    first = events[0].time_range.start
    return [
        (base_name(one.name), round(one.time_range.start - first, 2), round(one.device_time, 2))
        for one in events
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokens", type=int, nargs="+")
    parser.add_argument("--attention", choices=BACKENDS, help="the default is PyTorch's choice")
    parser.add_argument("--replays", type=int, default=3, help="replays in each trial")
    parser.add_argument("--trials", type=int, default=1, help="the median trial is printed")
    parser.add_argument("--kernels", action="store_true", help="list kernels; needs a real GPU")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_default_device("cuda")
    torch.set_default_dtype(torch.float16)
    torch.set_grad_enabled(False)
    layer = DecoderLayer()
    backend = BACKENDS.get(arguments.attention)
    with contextlib.nullcontext() if backend is None else sdpa_kernel(backend):
        for tokens in arguments.tokens:
            graph, _inputs = capture(layer, tokens)
            times = [replay_us(graph, arguments.replays) for _ in range(arguments.trials)]
            row = {"tokens": tokens, "time_us": round(statistics.median(times), 1)}
            if arguments.trials > 1:
                row["range_us"] = [round(min(times), 1), round(max(times), 1)]
            if arguments.kernels:
                row["kernels"] = kernel_times(graph)
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
