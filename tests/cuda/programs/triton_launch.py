"""Autotunes and launches a Triton kernel through Triton's own launcher, without PyTorch."""

# mypy: ignore-errors

import ctypes

import triton
import triton.language as tl
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher, CudaUtils

COUNT = 4096
runtime = ctypes.CDLL("libcudart.so.13")


class Driver(CudaDriver):
    """Answers what Triton would ask of PyTorch."""

    def __init__(self):
        self.utils, self.launcher_cls = CudaUtils(), CudaLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0
        self.get_device_capability = lambda device: (9, 0)


class Buffer:
    dtype = tl.int32

    def __init__(self, on_device):
        self.values = (ctypes.c_int * COUNT)(*range(COUNT))
        if on_device:
            address = ctypes.c_void_p()
            runtime.cudaMallocManaged(ctypes.byref(address), ctypes.c_size_t(4 * COUNT), 1)
            ctypes.memmove(address, self.values, 4 * COUNT)
            self.values = (ctypes.c_int * COUNT).from_address(address.value)

    def data_ptr(self):
        return ctypes.addressof(self.values)


def time_by_events(launch, quantiles):
    start, end, time = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_float()
    for event in start, end:
        runtime.cudaEventCreate(ctypes.byref(event))
    runtime.cudaEventRecord(start, None)
    launch()
    runtime.cudaEventRecord(end, None)
    runtime.cudaEventSynchronize(end)
    runtime.cudaEventElapsedTime(ctypes.byref(time), start, end)
    return [time.value for _ in quantiles]


@triton.autotune(
    [triton.Config({"block": block}, num_warps=1) for block in (1, 256)],
    key=[],
    do_bench=time_by_events,
)
@triton.jit
def triple(source, target, block: tl.constexpr):
    index = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + index, 3 * tl.load(source + index))


def grid(config):
    return (COUNT // config["block"],)


triton.runtime.driver.set_active(Driver())
source, target = Buffer(True), Buffer(True)
triple[grid](source, target)
runtime.cudaDeviceSynchronize()
print(triple.best_config.kwargs, list(target.values) == [3 * i for i in range(COUNT)])
try:
    triple[grid](Buffer(False), target)
except ValueError as error:
    print(error)
