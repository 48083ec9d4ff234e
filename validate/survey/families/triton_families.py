"""Triton kernels, over samples of the space that an autotuner would search."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

from cases import Case, Inputs, Launch, Size, label, pick

from . import products

SHARED_BYTES = 227 * 1024
SMS = 132
# N is a row-major operand and T a transposed one, for A and then for B.
LAYOUTS = ["NN", "NT", "TN", "TT"]


@dataclass(frozen=True)
class Config:
    m: int
    n: int
    k: int
    warps: int
    stages: int

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}-w{self.warps}-s{self.stages}"

    @property
    def uses_wgmma(self) -> bool:
        return self.m >= 64 and self.warps >= 4

    @property
    def sums_per_thread(self) -> int:
        return self.m * self.n // (32 * self.warps)

    @property
    def pipeline_bytes(self) -> int:
        return 2 * (self.m + self.n) * self.k * self.stages

    def tiles(self, size: Size) -> tuple[int, int]:
        return -(-size[0] // self.m), -(-size[1] // self.n)

    def grid(self, size: Size) -> tuple[int]:
        down, across = self.tiles(size)
        return (down * across,)


def configs(
    count: int, salt: str, suits: Callable[[Config], bool] = lambda _: True
) -> list[Config]:
    """As many for each number of stages. One in five is small enough for mma.sync, if any suits."""
    sides = [16, 32, 64, 128, 256]
    space = [
        config
        for numbers in product(sides, sides[1:], [32, 64, 128], [2, 4, 8], [2, 3, 4, 5])
        if (config := Config(*numbers)).pipeline_bytes <= SHARED_BYTES
        and (32 if config.uses_wgmma else 8) <= config.sums_per_thread <= 128
        and (config.uses_wgmma or config.m * config.n <= 4096)
        and suits(config)
    ]
    left = pick(space, None, salt)
    chosen = []
    for i in range(count):
        wanted = (2 + i % 4, i % 5 != 4)
        chosen.append(max(left, key=lambda c: (c.stages == wanted[0], c.uses_wgmma == wanted[1])))
        left.remove(chosen[-1])
    return chosen


def launch(kernel: str, grid: tuple[int, ...], warps: int, stages: int, *args: Any) -> Launch:
    """`warmup=True` makes it only compile."""
    function = getattr(import_module("families.triton_kernels"), kernel)
    return partial(function.run, *args, grid=grid, warmup=False, num_warps=warps, num_stages=stages)


def operands(inputs: Inputs, size: Size, layout: str, dtype: str) -> tuple[Any, Any, Any]:
    m, n, k = size
    a = inputs.random(m, k, dtype=dtype) if layout[0] == "N" else inputs.random(k, m, dtype=dtype).T
    b = inputs.random(k, n, dtype=dtype) if layout[1] == "N" else inputs.random(n, k, dtype=dtype).T
    return a, b, inputs.empty(m, n, dtype="float16" if dtype.startswith("float8") else dtype)


def descriptor(tensor: Any, *box: int) -> Any:
    """Describes the tensor as it is stored."""
    if tensor.stride(1) != 1:
        tensor, box = tensor.T, box[::-1]
    module = import_module("triton.tools.tensor_descriptor")
    return module.TensorDescriptor.from_tensor(tensor, list(box))


def product_cases(
    family: str,
    prepare: Callable[[Config, str, str, Size, Inputs], Launch],
    space: list[Config],
    layout: str,
    dtype: str,
    sizes: list[Size],
) -> Iterator[Case]:
    for size, config in product(sizes, space):
        problem = f"{label(size)}-{layout}-{dtype}"
        yield Case(family, str(config), problem, partial(prepare, config, layout, dtype, size))


def prepare_pointers(c: Config, layout: str, dtype: str, size: Size, inputs: Inputs) -> Launch:
    a, b, out = operands(inputs, size, layout, dtype)
    args = [a, b, out, *size, *a.stride(), *b.stride(), c.m, c.n, c.k]
    return launch("pointers", c.grid(size), c.warps, c.stages, *args)


def pointers(family: str) -> Iterator[Case]:
    for layout, count in zip(LAYOUTS, [16, 16, 8, 8], strict=True):
        space, sizes = configs(count, layout), products.sizes(6 if count > 8 else 4, layout)
        yield from product_cases(family, prepare_pointers, space, layout, "float16", sizes)


def unaligned(family: str) -> Iterator[Case]:
    """Sizes that leave Triton with loads of single elements, and 32-bit operands."""
    space = configs(6, family, lambda c: c.pipeline_bytes < 70_000 and c.sums_per_thread <= 64)
    odd = [(1000, 750, 525), (77, 3001, 1003)]
    yield from product_cases(family, prepare_pointers, space, "NN", "float16", odd)
    aligned = [(1024, 1024, 512), (208, 1040, 2064)]
    yield from product_cases(family, prepare_pointers, space, "NT", "float32", aligned)


def prepare_linear(c: Config, layout: str, dtype: str, size: Size, inputs: Inputs) -> Launch:
    a, b, out = operands(inputs, size, layout, dtype)
    bias = inputs.random(size[1], dtype=dtype)
    args = [a, b, bias, out, *size, *a.stride(), *b.stride(), c.m, c.n, c.k]
    return launch("linear", c.tiles(size)[::-1], c.warps, c.stages, *args)


def linear(family: str) -> Iterator[Case]:
    for layout, count in zip(LAYOUTS, [8, 10, 5, 5], strict=True):
        space, sizes = configs(count, family + layout), products.sizes(5, family + layout)
        yield from product_cases(family, prepare_linear, space, layout, "bfloat16", sizes)


def prepare_gated(c: Config, layout: str, dtype: str, size: Size, inputs: Inputs) -> Launch:
    a, gate, out = operands(inputs, size, layout, dtype)
    args = [a, gate, inputs.random(*size[1:], dtype=dtype), out, *size, c.m, c.n, c.k]
    return launch("gated", c.tiles(size), c.warps, c.stages, *args)


def gated(family: str) -> Iterator[Case]:
    space = configs(8, family, lambda c: c.sums_per_thread <= 64 and c.pipeline_bytes < 110_000)
    yield from product_cases(
        family, prepare_gated, space, "NT", "float16", products.sizes(5, family)
    )


def prepare_split_k(c: Config, splits: int, weights: str, size: Size, inputs: Inputs) -> Launch:
    m, n, k = size
    b = inputs.random(k, n) if weights == "float16" else inputs.empty(k, n, dtype=weights)
    args = [inputs.random(m, k), b, inputs.random(m, n, dtype="float32"), *size, c.m, c.n, c.k]
    return launch("split_k", (*c.grid(size), splits), c.warps, c.stages, *args)


def split_k(family: str) -> Iterator[Case]:
    sizes = [(16, 4096, 4096), (128, 512, 8192), (208, 1040, 2064)]
    for weights in ("float16", "int8"):
        space = configs(5, family + weights, lambda c: c.m <= 64 and c.n <= 128)
        for size, (i, config) in product(sizes, enumerate(space)):
            splits = 2 << i % 3
            prepare = partial(prepare_split_k, config, splits, weights, size)
            yield Case(family, f"{config}-k{splits}", f"{label(size)}-{weights}", prepare)


def prepare_descriptors(
    kernel: str, c: Config, layout: str, dtype: str, size: Size, inputs: Inputs
) -> Launch:
    a, b, out = operands(inputs, size, layout, dtype)
    maps = descriptor(a, c.m, c.k), descriptor(b, c.k, c.n), descriptor(out, c.m, c.n)
    grid = (min(*c.grid(size), SMS),) if kernel == "persistent" else c.grid(size)
    return launch(kernel, grid, c.warps, c.stages, *maps, *size, layout[0] == "T", layout[1] == "T")


def descriptors(family: str) -> Iterator[Case]:
    prepare = partial(prepare_descriptors, "descriptors")
    for layout, count in zip(LAYOUTS, [8, 10, 4, 4], strict=True):
        space, sizes = configs(count, family + layout), products.sizes(5, family + layout)
        yield from product_cases(family, prepare, space, layout, "float16", sizes)


def float8(family: str) -> Iterator[Case]:
    """Tiles twice as deep as those of 16-bit operands, which fill as much shared memory."""
    preparers: list[Callable[..., Launch]] = [
        prepare_pointers,
        partial(prepare_descriptors, "descriptors"),
    ]
    for prepare, dtype in zip(preparers, ["float8_e4m3fn", "float8_e5m2"], strict=True):
        space = [replace(c, k=2 * c.k) for c in configs(10, family + dtype)]
        yield from product_cases(family, prepare, space, "NT", dtype, products.sizes(5, dtype))


def persistent(family: str) -> Iterator[Case]:
    def fits(c: Config) -> bool:
        return c.uses_wgmma and c.pipeline_bytes + 2 * c.m * c.n < SHARED_BYTES - 1024

    prepare = partial(prepare_descriptors, "persistent")
    for layout in LAYOUTS[:2]:
        space, sizes = configs(8, family + layout, fits), products.sizes(5, family + layout)
        yield from product_cases(family, prepare, space, layout, "bfloat16", sizes)


def prepare_device(c: Config, layout: str, dtype: str, size: Size, inputs: Inputs) -> Launch:
    import_module("triton").set_allocator(lambda size, *_: inputs.empty(size, dtype="uint8"))
    args = [*operands(inputs, size, layout, dtype), *size, c.m, c.n, c.k]
    return launch("device_descriptors", c.grid(size), c.warps, c.stages, *args)


def device_descriptors(family: str) -> Iterator[Case]:
    """These cannot be estimated, so they are small."""
    space = configs(6, family, lambda c: c.uses_wgmma)
    sizes = [(1008, 752, 528), (64, 4096, 2048), (2048, 2048, 256)]
    yield from product_cases(family, prepare_device, space, "NT", "float16", sizes)


def attention_configs(count: int, salt: str, width: int) -> list[Config]:
    """M counts queries, N keys, and K the features of a head."""
    tiles = [(64, 32, 4), (64, 64, 4), (64, 128, 4), (128, 32, 4), (128, 64, 8), (128, 128, 8)]
    space = [Config(m, n, width, warps, stages) for m, n, warps in tiles for stages in (2, 3, 4)]
    fitting = [c for c in space if 2 * c.k * (c.m + 2 * c.n * c.stages) < SHARED_BYTES - 1024]
    return pick(fitting, count, salt)


def prepare_attention(
    c: Config, is_causal: bool, heads: int, length: int, inputs: Inputs
) -> Launch:
    tensors = [inputs.random(heads, length, c.k) for _ in "qkvo"]
    grid = (-(-length // c.m), heads)
    return launch("attention", grid, c.warps, c.stages, *tensors, length, c.k, c.m, c.n, is_causal)


def attention(family: str) -> Iterator[Case]:
    for width, mask in product((64, 128), ("causal", "full")):
        salt = f"{family} {width} {mask}"
        shapes = pick([(32, 512), (8, 1024), (12, 784), (2, 2048), (96, 208)], 3, salt)
        for (heads, length), config in product(shapes, attention_configs(4, salt, width)):
            prepare = partial(prepare_attention, config, mask == "causal", heads, length)
            yield Case(family, str(config), f"{heads}x{length}x{width}-{mask}", prepare)


def prepare_descriptor_attention(c: Config, heads: int, length: int, inputs: Inputs) -> Launch:
    maps = [
        descriptor(inputs.random(heads * length, c.k), rows, c.k) for rows in (c.m, c.n, c.n, c.m)
    ]
    return launch("descriptor_attention", (length // c.m, heads), c.warps, c.stages, *maps, length)


def descriptor_attention(family: str) -> Iterator[Case]:
    for width, (heads, length) in product((64, 128), [(24, 512), (4, 1536), (64, 256)]):
        for config in attention_configs(5, family, width):
            prepare = partial(prepare_descriptor_attention, config, heads, length)
            yield Case(family, str(config), f"{heads}x{length}x{width}", prepare)


def prepare_rows(kernel: str, warps: int, height: int, width: int, inputs: Inputs) -> Launch:
    args = [inputs.random(height, width), inputs.random(width), inputs.empty(height, width)]
    return launch(kernel, (height,), warps, 1, *args, width, 1 << (width - 1).bit_length())


def rows(family: str) -> Iterator[Case]:
    shapes = [(4096, 1024), (1823, 781), (16, 4096), (2048, 4096)]
    for kernel, (height, width) in product(("softmax", "rms_norm", "matrix_vector"), shapes):
        for warps in (1, 4) if width < 4096 else (4, 16):
            prepare = partial(prepare_rows, kernel, warps, height, width)
            yield Case(family, f"w{warps}", f"{kernel}-{height}x{width}", prepare)
