"""The set's Triton kernels, in the styles of Triton's tutorials and of PyTorch's compiler."""

# Triton reads the annotations of a kernel, and takes none but its own.
# mypy: disable-error-code="no-untyped-def, name-defined, untyped-decorator"

from importlib import import_module

triton = import_module("triton")
tl = import_module("triton.language")


@triton.jit
def tile_position(tile, m, n, BM: tl.constexpr, BN: tl.constexpr):
    """The first row and column of a tile. Tiles are numbered down bands of eight rows of tiles."""
    band_tiles = 8 * tl.cdiv(n, BN)
    top = tile // band_tiles * 8
    height = tl.minimum(tl.cdiv(m, BM) - top, 8)
    return (top + tile % band_tiles % height) * BM, tile % band_tiles // height * BN


@triton.jit
def pointers(
    a, b, c, m, n, k, a_m, a_k, b_k, b_n, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    """Rows and columns wrap around at the edges, so only K needs a mask."""
    row, column = tile_position(tl.program_id(0), m, n, BM, BN)
    rows, columns, depth = row + tl.arange(0, BM), column + tl.arange(0, BN), tl.arange(0, BK)
    left = a + (rows % m)[:, None] * a_m + depth[None, :] * a_k
    right = b + depth[:, None] * b_k + (columns % n)[None, :] * b_n
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(k, BK)):
        is_inside = depth < k - step * BK
        x, y = tl.load(left, is_inside[None, :], 0.0), tl.load(right, is_inside[:, None], 0.0)
        total = tl.dot(x, y, total)
        left += BK * a_k
        right += BK * b_k
    is_result = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(c.dtype.element_ty), is_result)


@triton.jit
def masked_tile(matrix, rows, columns, height, width):
    is_inside = (rows[:, None] < height) & (columns[None, :] < width)
    return tl.load(matrix + rows[:, None] * width + columns[None, :], is_inside, 0.0)


@triton.jit
def split_k(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """Each block along y adds its share of K to C, with atomics. B may hold 8-bit integers."""
    row, column = tile_position(tl.program_id(0), m, n, BM, BN)
    rows, columns = row + tl.arange(0, BM), column + tl.arange(0, BN)
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(tl.program_id(1) * BK, k, tl.num_programs(1) * BK):
        depth = tl.multiple_of(start, BK) + tl.arange(0, BK)
        x = masked_tile(a, rows, depth, m, k)
        total = tl.dot(x, masked_tile(b, depth, columns, k, n).to(x.dtype), total)
    is_result = (rows[:, None] < m) & (columns[None, :] < n)
    tl.atomic_add(c + rows[:, None] * n + columns[None, :], total, is_result, sem="relaxed")


@triton.jit
def gated(a, gate, up, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """silu(A * gate^T) * (A * up^T), as in a transformer's feed-forward layer."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    columns = tl.program_id(1) * BN + tl.arange(0, BN)
    gates, ups = tl.zeros((BM, BN), tl.float32), tl.zeros((BM, BN), tl.float32)
    for start in range(0, k, BK):
        depth = start + tl.arange(0, BK)
        x = masked_tile(a, rows, depth, m, k)
        gates = tl.dot(x, masked_tile(gate, columns, depth, n, k).T, gates)
        ups = tl.dot(x, masked_tile(up, columns, depth, n, k).T, ups)
    result = (gates * tl.sigmoid(gates) * ups).to(c.dtype.element_ty)
    is_result = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * n + columns[None, :], result, is_result)


@triton.jit
def linear(
    a, b, bias, c, m, n, k, a_m, a_k, b_k, b_n, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr
):
    """relu(A * B + bias) through block pointers, on a grid of two dimensions."""
    row, column = tl.program_id(1) * BM, tl.program_id(0) * BN
    left = tl.make_block_ptr(a, (m, k), (a_m, a_k), (row, 0), (BM, BK), (1, 0))
    right = tl.make_block_ptr(b, (k, n), (b_k, b_n), (0, column), (BK, BN), (1, 0))
    total = tl.zeros((BM, BN), tl.float32)
    for _ in range(0, k, BK):
        x = tl.load(left, boundary_check=(0, 1), padding_option="zero")
        y = tl.load(right, boundary_check=(0, 1), padding_option="zero")
        total = tl.dot(x, y, total)
        left, right = tl.advance(left, (0, BK)), tl.advance(right, (BK, 0))
    columns = column + tl.arange(0, BN)
    total = tl.maximum(total + tl.load(bias + columns, columns < n, 0.0)[None, :], 0.0)
    result = tl.make_block_ptr(c, (m, n), (n, 1), (row, column), (BM, BN), (1, 0))
    tl.store(result, total.to(c.dtype.element_ty), boundary_check=(0, 1))


@triton.jit
def descriptor_tile(a, b, c, tile, m, n, k, TA: tl.constexpr, TB: tl.constexpr):
    """One tile of C. TA and TB say that an operand is stored transposed."""
    BM: tl.constexpr = c.block_shape[0]
    BN: tl.constexpr = c.block_shape[1]
    BK: tl.constexpr = a.block_shape[0] if TA else a.block_shape[1]
    row, column = tile_position(tile, m, n, BM, BN)
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(k, BK)):
        x = a.load([step * BK, row]).T if TA else a.load([row, step * BK])
        y = b.load([column, step * BK]).T if TB else b.load([step * BK, column])
        total = tl.dot(x, y, total)
    c.store([row, column], total.to(c.dtype))


@triton.jit
def descriptors(a, b, c, m, n, k, TA: tl.constexpr, TB: tl.constexpr):
    descriptor_tile(a, b, c, tl.program_id(0), m, n, k, TA, TB)


@triton.jit
def persistent(a, b, c, m, n, k, TA: tl.constexpr, TB: tl.constexpr):
    tiles = tl.cdiv(m, c.block_shape[0]) * tl.cdiv(n, c.block_shape[1])
    for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), flatten=True):
        descriptor_tile(a, b, c, tile, m, n, k, TA, TB)


@triton.jit
def device_descriptors(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [BM, BK])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [BN, BK])
    result = tl.make_tensor_descriptor(c, [m, n], [n, 1], [BM, BN])
    descriptor_tile(left, right, result, tl.program_id(0), m, n, k, False, True)


@triton.jit
def softmax_step(scores, value, peak, weight_sum, total):
    """Adds one tile of keys to an online softmax."""
    new_peak = tl.maximum(peak, tl.max(scores, 1))
    weights, decay = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
    total = tl.dot(weights.to(value.dtype), value, total * decay[:, None])
    return new_peak, weight_sum * decay + tl.sum(weights, 1), total


@triton.jit
def attention(
    q, k, v, out, length, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr, CAUSAL: tl.constexpr
):
    """Each tensor is [head, position, D]."""
    head = tl.program_id(1) * length * D
    rows, features = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, D)
    query = masked_tile(q + head, rows, features, length, D)
    peak, weight_sum = tl.full((BM,), float("-inf"), tl.float32), tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    end = tl.minimum((tl.program_id(0) + 1) * BM, length) if CAUSAL else length
    for start in range(0, end, BN):
        keys = start + tl.arange(0, BN)
        scores = tl.dot(query, masked_tile(k + head, keys, features, length, D).T) * 0.18
        is_seen = keys[None, :] <= rows[:, None] if CAUSAL else keys[None, :] < length
        scores = tl.where(is_seen, scores, float("-inf"))
        value = masked_tile(v + head, keys, features, length, D)
        peak, weight_sum, total = softmax_step(scores, value, peak, weight_sum, total)
    result = (total / weight_sum[:, None]).to(out.dtype.element_ty)
    tl.store(out + head + rows[:, None] * D + features[None, :], result, rows[:, None] < length)


@triton.jit
def descriptor_attention(q, k, v, out, length):
    """Without a mask. Each tensor is [head * position, D], and the tiles divide the length."""
    BM: tl.constexpr = q.block_shape[0]
    D: tl.constexpr = q.block_shape[1]
    BN: tl.constexpr = k.block_shape[0]
    head = tl.program_id(1) * length
    query = q.load([head + tl.program_id(0) * BM, 0])
    peak, weight_sum = tl.full((BM,), float("-inf"), tl.float32), tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    for start in range(head, head + length, BN):
        scores = tl.dot(query, k.load([start, 0]).T) * 0.18
        peak, weight_sum, total = softmax_step(scores, v.load([start, 0]), peak, weight_sum, total)
    out.store([head + tl.program_id(0) * BM, 0], (total / weight_sum[:, None]).to(out.dtype))


@triton.jit
def softmax(x, _weights, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * width + columns
    row = tl.load(x + offsets, columns < width, float("-inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + offsets, powers / tl.sum(powers), columns < width)


@triton.jit
def rms_norm(x, weights, y, width, BLOCK: tl.constexpr):
    """Reads its row twice, BLOCK / 4 columns at a time."""
    first = tl.program_id(0) * width
    squares = tl.zeros((BLOCK // 4,), tl.float32)
    for start in range(0, width, BLOCK // 4):
        columns = start + tl.arange(0, BLOCK // 4)
        part = tl.load(x + first + columns, columns < width, 0.0).to(tl.float32)
        squares += part * part
    scale = tl.rsqrt(tl.sum(squares) / width + 1e-6)
    for start in range(0, width, BLOCK // 4):
        columns = start + tl.arange(0, BLOCK // 4)
        part = tl.load(x + first + columns, columns < width).to(tl.float32)
        result = part * scale * tl.load(weights + columns, columns < width)
        tl.store(y + first + columns, result, columns < width)


@triton.jit
def matrix_vector(x, weights, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    row = tl.load(x + tl.program_id(0) * width + columns, columns < width, 0.0).to(tl.float32)
    tl.store(y + tl.program_id(0), tl.sum(row * tl.load(weights + columns, columns < width, 0.0)))
