"""Variants of the CUDA sources in kernels/: tutorial-style kernels, CUTLASS and our cuBLAS."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from cases import Case, Inputs, Launch, Size, label, pick
from library import Library

from . import products


@dataclass(frozen=True)
class Variant:
    library: Library
    call: str
    dtype: str
    is_product: bool = True

    def prepare(self, size: Size) -> Callable[[Inputs], Launch]:
        m, n, k = size

        def prepare_launch(inputs: Inputs) -> Launch:
            a, b = (m * k, k * n) if self.is_product else (m * n, 1)
            tensors = [inputs.random(count, dtype=self.dtype) for count in (a, b)]
            return self.library.launch(
                self.call, [*tensors, inputs.empty(m, n, dtype=self.dtype)], size
            )

        return prepare_launch


def instances(template: str, arguments: Iterable[Sequence[object]]) -> list[str]:
    return [f"{template}<{', '.join(map(str, one))}>" for one in arguments]


def template_cases(
    family: str,
    source: str,
    functions: list[str],
    sizes: Callable[[str], Sequence[Size]],
    is_product: bool = True,
) -> Iterator[Case]:
    """Each function on its sizes. Its elements are halves unless it names `float`."""
    library = Library.of(source, (f"{function}(p)" for function in functions))
    for function in functions:
        dtype = "float32" if "<float" in function else "float16"
        variant = Variant(library, f"{function}(p)", dtype, is_product)
        for size in sizes(function):
            problem = label(size if is_product else size[:2])
            yield Case(
                family,
                "-".join(re.findall(r"\w+", function)),
                problem,
                variant.prepare(size),
                library,
            )


def direct(family: str) -> Iterator[Case]:
    """Rows that are a power of two apart, and rows that are not."""
    blocks = [(32, 8), (16, 16), (8, 8), (128, 1)]
    space = [
        (t, *block, m, b)
        for t in ("half", "float")
        for block in blocks
        for m in (0, 1)
        for b in (0, 1)
    ]
    sizes = [(256, 256, 256), (128, 128, 1024), (250, 250, 250), (16, 1024, 512), (512, 384, 72)]
    functions = instances("direct", pick(space, 14, family))
    return template_cases(family, "simt.cu", functions, lambda name: pick(sizes, 3, name))


def tiled(family: str) -> Iterator[Case]:
    tiles = [(16, 16, 16, 1, 1), (32, 32, 32, 1, 1), (32, 32, 8, 4, 8), (64, 64, 8, 8, 1)]
    tiles += [(64, 64, 16, 4, 4), (128, 64, 16, 8, 4), (128, 128, 8, 8, 8)]
    space = [(t, *tile, padding) for t in ("half", "float") for tile in tiles for padding in (0, 4)]
    sizes = [(512, 512, 256), (1024, 1024, 128), (500, 300, 333), (32, 2048, 512), (128, 128, 2048)]
    functions = instances("tiled", pick(space, 12, family))
    return template_cases(family, "simt.cu", functions, lambda name: pick(sizes, 3, name))


def mma(family: str) -> Iterator[Case]:
    tiles = [(32, 32, 1, 1), (32, 64, 1, 2), (64, 64, 2, 2), (64, 128, 2, 4), (128, 128, 2, 2)]
    tiles += [(128, 128, 2, 4), (256, 128, 4, 2)]
    copies = [(16, 0), (16, 1), (8, 1), (4, 1)]
    space = [
        (m, n, k, down, across, stages, padding, *copy)
        for (m, n, down, across), k, stages in product(tiles, (16, 32, 64), (2, 3, 4))
        for padding, copy in product((0, 8), copies)
        if copy[0] == 16 or (padding and k <= 32)
        if padding or k <= 32
        if 2 * (m + n) * (k + padding) * stages < 200_000
    ]
    functions = instances("pipelined", pick(space, 16, family))
    return template_cases(family, "mma.cu", functions, lambda _: products.sizes(5, family))


def wmma(family: str) -> Iterator[Case]:
    tiles = [(1, 1, 1, 1), (4, 1, 1, 2), (2, 2, 2, 2), (2, 4, 4, 2), (4, 2, 2, 2), (1, 1, 4, 4)]
    space = [(*tile, *stage) for tile in tiles for stage in [(0, 0), (16, 0), (32, 8), (64, 8)]]
    sizes = [
        (1024, 1024, 512),
        (1008, 752, 528),
        (64, 4096, 1024),
        (256, 256, 2048),
        (2048, 2048, 64),
    ]
    functions = instances("fragments", pick(space, 12, family))
    return template_cases(family, "wmma.cu", functions, lambda _: sizes)


def memory(family: str) -> Iterator[Case]:
    lanes = ["0xffffffff", "0x0000ffff", "0x55555555"]
    copies = [(t, stride, lanes[0]) for t in ("short", "int", "uint4") for stride in (1, 2, 16)]
    functions = instances("copy", [*copies, *(("uint4", 1, some) for some in lanes[1:])])
    functions += instances("gather", [(1, 1), (2, 8), (8, 4), (32, 16)])
    functions += instances(
        "transpose", [(32, 8, -1), (32, 8, 0), (32, 32, 2), (64, 4, 2), (16, 2, 0)]
    )
    functions += instances("sum", [(32, 4, 0), (256, 1, 0), (256, 16, 1), (1024, 2, 0), (64, 2, 1)])
    sizes = [(128, 512, 1), (1000, 1208, 1), (2048, 2048, 1), (4096, 3072, 1)]
    return template_cases(family, "memory.cu", functions, lambda name: pick(sizes, 2, name), False)


def gemv(family: str) -> Iterator[Case]:
    functions = instances(
        "along_k", [(128, 32, 8), (32, 32, 2), (256, 32, 1), (256, 8, 8), (64, 1, 8)]
    )
    functions += instances("along_n", [(4, 1), (8, 2), (16, 8), (32, 4)])
    sizes = [(1, 4096, 2048), (1, 11008, 1024), (4, 1000, 3000), (1, 256, 8192), (2, 768, 768)]
    return template_cases(family, "gemv.cu", functions, lambda name: pick(sizes, 4, name))


def cutlass_cases(family: str, source: str, template: str, *arguments: str) -> Iterator[Case]:
    functions = [f"{template}<{one}>" for one in arguments]
    return template_cases(family, source, functions, lambda name: products.sizes(9, name))


def multistage(family: str) -> Iterator[Case]:
    return cutlass_cases(
        *(family, "cutlass_2.cu", "multistage"),
        "N, T, 128, 256, 64, 64, 64, 3",
        "N, N, 128, 128, 32, 64, 64, 5",
        "T, N, 128, 64, 32, 64, 32, 4",
        "N, T, 64, 64, 64, 32, 32, 4",
    )


def turing(family: str) -> Iterator[Case]:
    arguments = ["N, T, 128, 128, 64, 64", "N, N, 64, 128, 32, 64", "T, T, 256, 128, 64, 64"]
    return cutlass_cases(family, "cutlass_2.cu", "turing", *arguments)


def cooperative(family: str) -> Iterator[Case]:
    arguments = ["N, T, 128, 256, 2, 1", "N, N, 128, 128, 1, 1", "T, N, 256, 64, 1, 2"]
    return cutlass_cases(family, "cutlass_3.cu", "cooperative", *arguments)


def pingpong(family: str) -> Iterator[Case]:
    arguments = ["N, T, 64, 256, 2, 1", "N, N, 64, 128, 1, 1", "N, T, 128, 128, 2, 2"]
    return cutlass_cases(family, "cutlass_3.cu", "pingpong", *arguments)


BLAS_TYPES = {
    "float16": "CUDA_R_16F, CUBLAS_COMPUTE_32F",
    "bfloat16": "CUDA_R_16BF, CUBLAS_COMPUTE_32F",
    "float32": "CUDA_R_32F, CUBLAS_COMPUTE_32F",
    "tf32": "CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32",
}


def blas_cases(family: str, rows: list[tuple[Size, str, str, str]]) -> Iterator[Case]:
    """A row has the size, the layout, the type and the algorithm."""
    calls = [
        f'matmul(p, {BLAS_TYPES[kind]}, "{layout}", "{name}")' for _, layout, kind, name in rows
    ]
    library = Library.of("blas.cu", calls, "-Xlinker=-l:libcublasLt.so.13")
    for (size, layout, kind, name), call in zip(rows, calls, strict=True):
        prepare = Variant(library, call, kind.replace("tf32", "float32")).prepare(size)
        variant = name.replace("/", "-") or "first"
        yield Case(family, variant, f"{label(size)}-{layout}-{kind}", prepare, library)


def blas_wgmma(family: str) -> Iterator[Case]:
    """Each tile that suits a problem, with some cluster and some split of K."""
    tiles = [(64, 16), (64, 32), (64, 64), (64, 128), (128, 64), (128, 128), (128, 256)]
    rows = []
    for i, (m, n, k) in enumerate(products.sizes(18, family)):
        layout = ["NT", "NN", "NT", "TN", "NT"][i % 5]
        # The library's tile goes down N and across M.
        for down, across in tiles:
            if (across < 64 and (layout[0] == "T" or m > 256)) or across > 4 * m:
                continue
            blocks = -(-n // down) * -(-m // across)
            plans = [
                f"{down}x{across}/{x}x{y}/{splits}"
                for x, y, splits in product((1, 2), (1, 2), (1, 2, 4))
                if n >= x * down and m >= y * across or x * y == 1
                if x * y * splits <= 8 and (splits == 1 or (blocks * splits <= 264 and k >= 768))
            ]
            rows.append(((m, n, k), layout, "float16", pick(plans, 1, f"{m} {n} {k}")[0]))
    return blas_cases(family, rows)


def blas_others(family: str) -> Iterator[Case]:
    """What TMA cannot load, 32-bit operands, and products with a vector."""
    odd = [(1001, 751, 527), (77, 3001, 1003), (130, 130, 2050), (2047, 2047, 255)]
    vectors = [(1, 4097, 2049), (1, 1001, 8191)]
    even = [(512, 512, 512), (1024, 2048, 256), (64, 4096, 512), (4, 4096, 2048)]
    problems = [*product(odd + vectors, ["float16"]), *product(even, ["float32", "tf32"])]
    rows = [(size, layout, kind, "") for size, kind in problems for layout in ("NN", "NT")]
    return blas_cases(family, rows)
