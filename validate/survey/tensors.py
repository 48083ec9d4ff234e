"""The inputs of the cases: on a GPU, in the simulator, and for compiling alone."""

import math
from importlib import import_module
from typing import Any

torch = import_module("torch")


class Tensors:
    """Leaves random values unset. On the device "meta", tensors have no memory."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.randoms: list[Any] = []

    def empty(self, *shape: int, dtype: str = "float16") -> Any:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=self.device)

    def random(self, *shape: int, dtype: str = "float16") -> Any:
        self.randoms.append(self.empty(*shape, dtype=dtype))
        return self.randoms[-1]

    def indices(self, limit: int, *shape: int) -> Any:
        x = torch.arange(1, math.prod(shape) + 1, dtype=torch.int64)
        for _ in range(3):
            x = (x ^ x >> 15) * 0x2C1B3C6D % 2**32
        return (x * limit >> 32).view(shape).to(self.device)


class RandomTensors(Tensors):
    """Copies the values from a pool, since a kernel that made them would be profiled too."""

    POOL = 24 << 20

    def __init__(self) -> None:
        super().__init__("cuda")
        values = (torch.rand(self.POOL // 12) * 2 - 1).repeat(12)
        types = ("float16", "bfloat16", "float32", "float8_e4m3fn", "float8_e5m2")
        self.host_pools = {name: values.to(getattr(torch, name)) for name in types}
        self.pools: dict[str, Any] = {}

    def random(self, *shape: int, dtype: str = "float16") -> Any:
        if dtype not in self.pools:
            self.pools[dtype] = self.host_pools.pop(dtype).cuda()
        return self.pools[dtype][: math.prod(shape)].clone().view(shape)
