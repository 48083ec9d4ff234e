#!/usr/bin/env python3
"""Writes seeded random CUDA kernels, their inputs, and a workload for each batch of them."""

import argparse
import random
import re
import struct
from pathlib import Path

from operations import ACROSS_BLOCK, ACROSS_LANES, ATOMICS, EXPRESSIONS, TYPES

BLOCKS = 2
BLOCK_THREADS = 64
THREADS = BLOCKS * BLOCK_THREADS
RESULTS = 64
KERNELS_IN_BATCH = 52
STATEMENTS = 9
DEEPEST_NESTING = 2

BATCH_FLAGS = [
    [],
    ["-use_fast_math"],
    ["-maxrregcount=24"],
    ["-Xptxas=-O1"],
    ["-Xptxas=-O2", "-use_fast_math", "-maxrregcount=32"],
    ["-Xptxas=-O0"],
    ["-fmad=false"],
    ["-Xptxas=-O1", "-maxrregcount=24", "-ftz=true"],
    ["-Xptxas=-O2"],
    ["-use_fast_math", "-maxrregcount=24"],
]

# The input has this many rows of each kind of word, with one word a thread in each row.
ROWS = 8
CORNERS = {
    "u": [0, 1, 2, 31, 32, 0x7F, 0x80, 0xFFFF, 0x8000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF],
    "f": [0, 1, 0x7FFFFF, 0x800000, 0x3F000000, 0x3FC00000, 0x40200000, 0x477FF000, 0x4F000000]
    + [0x5F000000, 0x7F7FFFFF, 0x7F800000, 0x7FC00000],
    "d": [0, 1, 0x100000, 0x3FE00000, 0x41E00000, 0x43E00000, 0x7FEFFFFF, 0x7FF00000, 0x7FF80000],
    "h": [0, 1, 0x3FF, 0x400, 0x3800, 0x3C00, 0x7BFF, 0x7C00, 0x7E00],
    "b": [0, 1, 0x7F, 0x80, 0x3F00, 0x3F80, 0x7F7F, 0x7F80, 0x7FC0],
}
# The bits of a floating-point word's upper part, and the range of its ordinary magnitudes.
ORDINARY = {
    "f": (32, 0x3C000000, 0x45000000),
    "d": (32, 0x3F800000, 0x40A00000),
    "h": (16, 0x2800, 0x5800),
    "b": (16, 0x3C00, 0x4500),
}


class Dice:
    """Draws only on random.random(), the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._source = random.Random(seed)

    def below(self, end: int) -> int:
        return int(self._source.random() * end)

    def pick(self, choices: list[str] | str) -> str:
        return choices[self.below(len(choices))]


def input_word(dice: Dice, kind: str) -> int:
    """A corner value one time in four, and otherwise an ordinary one."""

    def number(low: int, high: int) -> int:
        corners = CORNERS[kind]
        is_corner = dice.below(4) == 0
        return corners[dice.below(len(corners))] if is_corner else low + dice.below(high - low)

    if kind == "u":
        return number(0, 1 << (8 if dice.below(4) == 0 else 32))
    width, low, high = ORDINARY[kind]
    parts = [number(low, high) | dice.below(2) << (width - 1) for _ in range(32 // width)]
    return sum(part << (width * i) for i, part in enumerate(parts))


def input_file(dice: Dice) -> bytes:
    """The inputs in NumPy's format."""
    words = [input_word(dice, kind) for kind in CORNERS for _ in range(ROWS * THREADS)]
    header = f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({len(words)},), }}"
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", 118) + f"{header:117}\n".encode()
    return start + struct.pack(f"<{len(words)}I", *words)


class KernelWriter:
    """One kernel. It has three variables of each type, and stores those that a statement sets."""

    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.kinds = "uu" + dice.pick("ulfdhb") * 2 + dice.pick("lfh")
        self.used: set[str] = set()
        self.assigned: set[str] = set()

    def variable(self, kind: str) -> str:
        name = f"{kind}{self.dice.below(3)}"
        self.used.add(name)
        return name

    def operand(self, kind: str) -> str:
        if kind == "n":
            return str(self.dice.below(32))
        return f"({self.expression('p')})" if kind == "p" else self.variable(kind)

    def fill(self, template: str) -> str:
        return re.sub(r"\$(\w)", lambda match: self.operand(match[1]), template)

    def expression(self, kind: str) -> str:
        return self.fill(self.dice.pick(EXPRESSIONS[kind]))

    def assign(self, kind: str, value: str) -> str:
        name = self.variable(kind)
        self.assigned.add(name)
        return f"{name} = {value};"

    def arithmetic(self, depth: int) -> str:
        kind = self.dice.pick(self.kinds)
        return self.assign(kind, self.expression(kind))

    def body(self, depth: int) -> str:
        return " ".join(self.statement(depth + 1) for _ in range(1 + self.dice.below(2)))

    def branch(self, depth: int) -> str:
        text = f"if {self.operand('p')} {{ {self.body(depth)} }}"
        return text + (f" else {{ {self.body(depth)} }}" if self.dice.below(2) else "")

    def loop(self, depth: int) -> str:
        leave = f"if {self.operand('p')} {self.dice.pick(['break', 'continue'])};"
        head = self.fill('_Pragma("unroll 1") for (u32 i = $u % 5; i > 0; --i)')
        return f"{head} {{ {self.body(depth)} {leave} {self.arithmetic(depth)} }}"

    def switch(self, depth: int) -> str:
        endings = ["break;", "break;", ""]
        cases = (f"case {i}: {self.arithmetic(depth)} {self.dice.pick(endings)}" for i in range(6))
        return f"switch ({self.variable('u')} % 7) {{ {' '.join(cases)} }}"

    def local_array(self, depth: int) -> str:
        update = self.dice.pick(["a[$u % 6] += $u;", "exchange(a + $u % 6, $u);"])
        text = self.fill(f"u32 a[6] = {{$u, $u, $n, $u, t, $u}}; {update}")
        return f"{{ {text} {self.assign('u', self.fill('a[$u % 6]'))} }}"

    def across_lanes(self) -> str:
        statement = self.assign("u", self.fill(self.dice.pick(ACROSS_LANES)))
        if self.dice.below(2):
            return f"{{ const u32 members = kAll; {statement} }}"
        vote = f"const bool in_group = {self.operand('p')}; "
        vote += "const u32 members = __ballot_sync(kAll, in_group);"
        return f"{{ {vote} if (in_group) {statement} }}"

    def across_block(self) -> str:
        return self.assign("u", self.fill(self.dice.pick(ACROSS_BLOCK)))

    def shared_memory(self) -> str:
        update = self.dice.pick([self.dice.pick(ATOMICS), "exchange(tile + threadIdx.x, $u)", ""])
        reads = ["tile[$u % 64]", "((short*)tile)[$u % 128]", "bits(((u64*)tile)[$u % 32])"]
        steps = [
            self.fill("tile[threadIdx.x] = $u;"),
            self.fill(f"{update};"),
            self.assign("u", self.fill(self.dice.pick(reads))),
        ]
        return " ".join(f"{step} __syncthreads();" for step in steps)

    def statement(self, depth: int) -> str:
        together = [self.across_lanes, self.across_block, self.shared_memory]
        if depth == 0 and self.dice.below(5) == 0:
            return together[self.dice.below(len(together))]()
        compound = [self.branch] * 3 + [self.loop] * 2
        compound += [self.switch, self.local_array]
        if depth < DEEPEST_NESTING and self.dice.below(5) == 0:
            return compound[self.dice.below(len(compound))](depth)
        return self.arithmetic(depth)

    def first_value(self, kind: str) -> str:
        def word(row_kind: str) -> str:
            row = list(CORNERS).index(row_kind) * ROWS + self.dice.below(ROWS)
            return f"in[{row} * kThreads + t]"

        if kind == "l":
            return f"join({word('u')}, {word('u')})"
        if kind == "d":
            return f"__hiloint2double({word('d')}, {word('u')})"
        return f"as<{TYPES[kind]}>({word(kind)})"

    def write(self, name: str) -> str:
        lines = []
        results = 0
        for _ in range(STATEMENTS):
            lines.append(self.statement(0))
            for variable in sorted(self.assigned)[: RESULTS - results]:
                lines.append(f"out[{results} * kThreads + t] = bits({variable});")
                results += 1
            self.assigned.clear()
        start = [
            "__shared__ __align__(8) u32 tile[kBlockThreads];",
            "const u32 t = blockIdx.x * blockDim.x + threadIdx.x;",
            "int same;",
            *(f"{TYPES[v[0]]} {v} = {self.first_value(v[0])};" for v in sorted(self.used)),
        ]
        body = "".join(f"  {line}\n" for line in start + lines)
        return f'extern "C" __global__ void {name}(const u32* in, u32* out) {{\n{body}}}\n'


def kernel_names(batch: int) -> list[str]:
    return [f"k{batch}_{i}" for i in range(KERNELS_IN_BATCH)]


def workload(batch: int) -> str:
    return f"""version: 1
source: batch{batch}.cu
kernel: {kernel_names(batch)[0]}
flags: [{", ".join(["-w", *BATCH_FLAGS[batch]])}]
grid: [{BLOCKS}]
block: [{BLOCK_THREADS}]
buffers:
  in: {{type: u32, shape: [{len(CORNERS) * ROWS * THREADS}], init: inputs.npy}}
  out: {{type: u32, shape: [{RESULTS}, {THREADS}]}}
args: [in, out]
"""


def generate(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    dice = Dice(seed)
    prelude = Path(__file__).with_name("prelude.cuh").read_text()
    (folder / "inputs.npy").write_bytes(input_file(dice))
    for batch in range(len(BATCH_FLAGS)):
        kernels = [KernelWriter(dice).write(name) for name in kernel_names(batch)]
        (folder / f"batch{batch}.cu").write_text("\n".join([prelude, *kernels]))
        (folder / f"batch{batch}.yaml").write_text(workload(batch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    generate(arguments.folder, arguments.seed)


if __name__ == "__main__":
    main()
