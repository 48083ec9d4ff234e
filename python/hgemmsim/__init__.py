"""A cycle-level GPU simulator for half-precision matrix multiplication.

    run = hgemmsim.run("tiled", mnk=128, gpu="a100", buffers={"A": a, "B": b})
    run.cycles, run.time_us, run.counters, run.buffers["C"]

`launch` runs source text on NumPy arrays, `triton.launch` a Triton kernel, and `sweep` many
designs. The manual is in this package's share/doc/hgemmsim/docs, and starts at python.md.
"""

from hgemmsim_command import announce_site_packages as _announce_site_packages

from . import _core, triton
from ._arrays import Buffer
from ._core import gpus, kernels
from ._errors import BadInput, Error, KernelFailed, SimulationWarning
from ._launch import launch
from ._options import Options, describe_gpu
from ._results import Run, Table
from ._run import run
from ._sweep import sweep

__version__ = _core.version
__all__ = [
    "BadInput",
    "Buffer",
    "Error",
    "KernelFailed",
    "Options",
    "Run",
    "SimulationWarning",
    "Table",
    "describe_gpu",
    "gpus",
    "kernels",
    "launch",
    "run",
    "sweep",
    "triton",
]

_announce_site_packages()
