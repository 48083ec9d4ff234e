"""The Triton kernels whose cubins the simulator is held to."""

# Triton reads the annotations of a kernel, and takes none but its own.
# mypy: disable-error-code="no-untyped-def, name-defined, untyped-decorator"

from importlib import import_module

triton = import_module("triton")
tl = import_module("triton.language")


@triton.jit
def matmul(a, b, c, m, n, k, tile_m: tl.constexpr, tile_n: tl.constexpr, tile_k: tl.constexpr):
    """C = A * B through pointers, all row-major, with masks at the edges."""
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)[:, None]
    columns = tl.program_id(1) * tile_n + tl.arange(0, tile_n)[None, :]
    total = tl.zeros((tile_m, tile_n), tl.float32)
    for start in range(0, k, tile_k):
        depth = start + tl.arange(0, tile_k)
        left = tl.load(a + rows * k + depth[None, :], (rows < m) & (depth[None, :] < k), 0.0)
        right = tl.load(b + depth[:, None] * n + columns, (depth[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total.to(c.dtype.element_ty), (rows < m) & (columns < n))


@triton.jit
def matmul_host_descriptors(a, b, c, k):
    """C = A * B^T through TMA descriptors, whose blocks give the tile."""
    tile_m: tl.constexpr = c.block_shape[0]
    tile_n: tl.constexpr = c.block_shape[1]
    tile_k: tl.constexpr = a.block_shape[1]
    row, column = tl.program_id(0) * tile_m, tl.program_id(1) * tile_n
    total = tl.zeros((tile_m, tile_n), tl.float32)
    for start in range(0, k, tile_k):
        total = tl.dot(a.load([row, start]), b.load([column, start]).T, total)
    c.store([row, column], total.to(c.dtype))


@triton.jit
def matmul_device_descriptors(
    a, b, c, m, n, k, tile_m: tl.constexpr, tile_n: tl.constexpr, tile_k: tl.constexpr
):
    """The same, with descriptors that each block builds in global memory."""
    matmul_host_descriptors(
        tl.make_tensor_descriptor(a, [m, k], [k, 1], [tile_m, tile_k]),
        tl.make_tensor_descriptor(b, [n, k], [k, 1], [tile_n, tile_k]),
        tl.make_tensor_descriptor(c, [m, n], [n, 1], [tile_m, tile_n]),
        k,
    )


@triton.jit
def attention(
    q, k, v, out, length, scale, width: tl.constexpr, queries: tl.constexpr, keys: tl.constexpr
):
    """Causal attention with an online softmax. Each tensor is [head, position, width]."""
    head = tl.program_id(1) * length * width
    rows = tl.program_id(0) * queries + tl.arange(0, queries)[:, None]
    features = tl.arange(0, width)[None, :]
    query = tl.load(q + head + rows * width + features, rows < length, 0.0)
    peak = tl.full((queries,), float("-inf"), tl.float32)
    weight_sum = tl.zeros((queries,), tl.float32)
    total = tl.zeros((queries, width), tl.float32)
    for start in range(0, tl.minimum((tl.program_id(0) + 1) * queries, length), keys):
        seen = start + tl.arange(0, keys)
        offsets = head + seen[:, None] * width + features
        key = tl.load(k + offsets, seen[:, None] < length, 0.0)
        value = tl.load(v + offsets, seen[:, None] < length, 0.0)
        scores = tl.where(seen[None, :] <= rows, tl.dot(query, key.T) * scale, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        weight_sum = weight_sum * decay + tl.sum(weights, 1)
        total = tl.dot(weights.to(value.dtype), value, total * decay[:, None])
        peak = new_peak
    result = (total / weight_sum[:, None]).to(out.dtype.element_ty)
    tl.store(out + head + rows * width + features, result, rows < length)
