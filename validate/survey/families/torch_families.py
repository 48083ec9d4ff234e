"""PyTorch's own kernels. Of an operation that launches several, the first is the case."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

from cases import Case, Inputs, Launch, label, pick

# Takes the module torch, a maker of inputs, and a random tensor.
Operation = Callable[[Any, Inputs, Any], Launch]
Shape = tuple[int, ...]

MATRICES = [(8, 4096), (197, 768), (1000, 1003), (2048, 2048), (16384, 128), (512, 14336)]


def prepare(operation: Operation, shape: Shape, dtype: str, inputs: Inputs) -> Launch:
    return operation(import_module("torch"), inputs, inputs.random(*shape, dtype=dtype))


def cases_of(
    family: str,
    operations: Mapping[str, Operation],
    shapes: Sequence[Shape],
    count: int,
    dtypes: Sequence[str] = ("float16", "bfloat16", "float32"),
) -> Iterator[Case]:
    for name, operation in operations.items():
        for shape in pick(shapes, count, name):
            [dtype] = pick(dtypes, 1, f"{name} {shape}")
            prepare_case = partial(prepare, operation, shape, dtype)
            yield Case(family, name, f"{label(shape)}-{dtype}", prepare_case)


def like(inputs: Inputs, x: Any, *shape: int) -> Any:
    """Another random tensor of the type of x, and by default of its shape."""
    return inputs.random(*(shape or x.shape), dtype=str(x.dtype).removeprefix("torch."))


def elementwise(family: str) -> Iterator[Case]:
    operations: dict[str, Operation] = {
        "add": lambda t, i, x: partial(t.add, x, like(i, x)),
        "add-bias": lambda t, i, x: partial(t.add, x, like(i, x, x.shape[1])),
        "addcmul": lambda t, i, x: partial(t.addcmul, x, like(i, x), like(i, x)),
        "gelu": lambda t, i, x: partial(t.nn.functional.gelu, x, approximate="tanh"),
        "silu": lambda t, i, x: partial(t.nn.functional.silu, x),
        "fill": lambda t, i, x: partial(x.fill_, 1),
        "to-double": lambda t, i, x: x.double,
        "transpose": lambda t, i, x: x.T.contiguous,
        "every-other-column": lambda t, i, x: x[:, ::2].contiguous,
        "fill-every-other-column": lambda t, i, x: partial(x[:, ::2].fill_, 1),
    }
    return cases_of(family, operations, MATRICES, 3)


def reductions(family: str) -> Iterator[Case]:
    operations: dict[str, Operation] = {
        "sum": lambda t, i, x: x.sum,
        "sum-rows": lambda t, i, x: partial(x.sum, 1),
        "sum-columns": lambda t, i, x: partial(x.sum, 0),
        "argmax": lambda t, i, x: partial(x.argmax, 1),
        "variance": lambda t, i, x: partial(x.var, 1),
        "norm": lambda t, i, x: partial(t.linalg.vector_norm, x, dim=1),
        "cumsum-rows": lambda t, i, x: partial(x.cumsum, 1),
        "cumsum-columns": lambda t, i, x: partial(x[:1024].cumsum, 0),
    }
    return cases_of(family, operations, MATRICES, 3)


def indexing(family: str) -> Iterator[Case]:
    operations: dict[str, Operation] = {
        "embedding": lambda t, i, x: partial(t.embedding, x, i.indices(len(x), 512)),
        "index": lambda t, i, x: partial(x.__getitem__, i.indices(len(x), 300)),
        "select-columns": lambda t, i, x: partial(x.index_select, 1, i.indices(x.shape[1], 96)),
        "gather": lambda t, i, x: partial(x.gather, 1, i.indices(x.shape[1], len(x), 32)),
        "take": lambda t, i, x: partial(x.take, i.indices(x.numel(), 100_000)),
        "index-add": lambda t, i, x: partial(
            x.index_add_, 0, i.indices(len(x), 64), like(i, x, 64, x.shape[1])
        ),
        "cat": lambda t, i, x: partial(t.cat, [x, like(i, x)], 1),
        "triu": lambda t, i, x: x.triu,
    }
    return cases_of(family, operations, MATRICES, 3)


def normalisation(family: str) -> Iterator[Case]:
    operations: dict[str, Operation] = {
        "softmax": lambda t, i, x: partial(x.softmax, 1),
        "log-softmax": lambda t, i, x: partial(x.log_softmax, 1),
        "softmax-columns": lambda t, i, x: partial(x[:1024].softmax, 0),
        "layer-norm": lambda t, i, x: partial(
            t.layer_norm, x, x.shape[1:], like(i, x, x.shape[1]), like(i, x, x.shape[1])
        ),
        "rms-norm": lambda t, i, x: partial(t.rms_norm, x, x.shape[1:], like(i, x, x.shape[1])),
        "group-norm": lambda t, i, x: partial(t.group_norm, x[None], len(x)),
        "softmax-backward": lambda t, i, x: partial(
            t._softmax_backward_data, x, like(i, x), 1, x.dtype
        ),
    }
    return cases_of(family, operations, MATRICES, 4)


def images(family: str) -> Iterator[Case]:
    operations: dict[str, Operation] = {
        "max-pool": lambda t, i, x: partial(t.max_pool2d, x, 3, 2),
        "average-pool": lambda t, i, x: partial(t.nn.functional.avg_pool2d, x, 2),
        "nearest": lambda t, i, x: partial(t.nn.functional.interpolate, x, scale_factor=2),
        "bilinear": lambda t, i, x: partial(
            t.nn.functional.interpolate, x, scale_factor=1.5, mode="bilinear"
        ),
        "reflect": lambda t, i, x: partial(t.nn.functional.pad, x, (2, 2, 2, 2), "reflect"),
        "depthwise": lambda t, i, x: partial(
            t.ops.aten._conv_depthwise2d,
            *(x, like(i, x, x.shape[1], 1, 3, 3), [3, 3], None, [1, 1], [1, 1], [1, 1]),
        ),
        "unfold": lambda t, i, x: partial(t.nn.functional.unfold, x[:1], 3),
    }
    shapes = [(1, 3, 224, 224), (4, 64, 56, 56), (8, 256, 14, 14), (2, 32, 75, 101)]
    return cases_of(family, operations, shapes, 3)


# Batch, heads, positions and features.
ATTENTION = [
    (1, 32, 512, 128),
    (4, 12, 197, 64),
    (2, 16, 1024, 64),
    (16, 8, 128, 32),
    (2, 16, 600, 96),
]


def attention_cases(family: str, attend: Callable[..., Any]) -> Iterator[Case]:
    def prepare_attention(shape: Shape, mask: str, dtype: str, inputs: Inputs) -> Launch:
        q, k, v = (inputs.random(*shape, dtype=dtype) for _ in "qkv")
        if mask == "one-query":
            q = inputs.random(*shape[:2], 1, shape[3], dtype=dtype)
        return partial(attend, import_module("torch").ops.aten, q, k, v, mask == "causal")

    for shape, mask in product(ATTENTION, ("full", "causal", "one-query")):
        [dtype] = pick(["float16", "bfloat16"], 1, str(shape))
        prepare_case = partial(prepare_attention, shape, mask, dtype)
        yield Case(family, mask, f"{label(shape)}-{dtype}", prepare_case)


def flash_attention(family: str) -> Iterator[Case]:
    def attend(aten: Any, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        return aten._scaled_dot_product_flash_attention(q, k, v, is_causal=is_causal)

    return attention_cases(family, attend)


def efficient_attention(family: str) -> Iterator[Case]:
    def attend(aten: Any, q: Any, k: Any, v: Any, is_causal: bool) -> Any:
        return aten._scaled_dot_product_efficient_attention(q, k, v, None, False, 0.0, is_causal)

    return attention_cases(family, attend)
