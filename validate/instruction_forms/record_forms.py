#!/usr/bin/env python3
"""Runs each form of PTX's scalar arithmetic on corner values, on this machine's GPU.

The forms are all combinations of the types and modifiers below that ptxas accepts. Each gets a line
of the output: the hash of what it leaves in frame.ptx, then its statement. It needs CuPy.
"""

import argparse
import hashlib
import re
import subprocess
import tempfile
from collections.abc import Iterator
from importlib import import_module
from itertools import product
from pathlib import Path

INTEGERS = "u16|s16|u32|s32|u64|s64"
REALS = "f32|f64"
HALVES = "f16|f16x2|bf16|bf16x2"
FLOATS = f"{REALS}|{HALVES}"
SCALARS = f"u8|s8|{INTEGERS}|f16|bf16|{REALS}"
NARROW = f"{HALVES}|tf32|e4m3x2|e5m2x2"
ROUNDINGS = "rn|rz|rm|rp"
COMPARISONS = "eq|ne|lt|ge|equ|neu|gtu|num|nan"

# A pattern has a choice between each two dots, which may be empty. A letter gives each operand's
# register: t by the last type, s by the type before it, w twice as wide as t, else as written.
FAMILIES = [
    (f"cvt.|{ROUNDINGS}|rni|rzi|rmi|rpi.|ftz.|sat.{SCALARS}.{SCALARS}", "st"),
    (f"cvt.rn|rz|rna.|relu.|satfinite.{NARROW}.f32|f16x2|e4m3x2|e5m2x2", "st"),
    (f"cvt.rn|rz.|relu.|satfinite.{NARROW}.f32", "stt"),
    (f"add|sub|mul.|{ROUNDINGS}.|ftz.|sat.{FLOATS}", "ttt"),
    (f"add|sub.|sat.{INTEGERS}|u16x2|s16x2", "ttt"),
    (f"fma|mad.{ROUNDINGS}.|ftz.|sat.{REALS}", "tttt"),
    # ptxas also takes other roundings for bf16, which PTX does not define.
    (f"fma.rn.|ftz.|sat|relu.{HALVES}", "tttt"),
    (f"div.{ROUNDINGS}|approx|full.|ftz.{REALS}", "ttt"),
    (f"div|rem.{INTEGERS}", "ttt"),
    (f"rcp|sqrt|rsqrt|ex2|lg2|sin|cos|tanh.{ROUNDINGS}|approx.|ftz.{FLOATS}", "tt"),
    (f"neg|abs.|ftz.{INTEGERS}|{FLOATS}", "tt"),
    (f"min|max.|ftz.|NaN.{FLOATS}", "ttt"),
    (f"min|max.|ftz.|NaN.xorsign.abs.{FLOATS}", "ttt"),
    (f"min|max.|relu.{INTEGERS}|u16x2|s16x2", "ttt"),
    (f"copysign.{REALS}", "ttt"),
    (f"testp.finite|infinite|number|notanumber|normal|subnormal.{REALS}", "pt"),
    (f"setp.{COMPARISONS}.|ftz.{INTEGERS}|{REALS}|f16|bf16", "ptt"),
    (f"set.lt|neu.|ftz.u32|f32|{HALVES}.s16|u32|s64|{FLOATS}", "stt"),
    ("slct.|ftz.b16|b32|b64.s32|f32", "ssst"),
    (f"mul|mul24.lo|hi.{INTEGERS}", "ttt"),
    (f"mad|mad24.lo|hi.|sat.{INTEGERS}", "tttt"),
    ("mul.wide.u16|s16|u32|s32", "wtt"),
    ("mad.wide.u16|s16|u32|s32", "wttw"),
    (f"sad.{INTEGERS}", "tttt"),
    ("dp4a|dp2a.|lo|hi.u32|s32.u32|s32", "tttt"),
    (f"shl|shr.b16|b32|b64|{INTEGERS}", "ttr"),
    ("shf.l|r.clamp|wrap.b32", "tttr"),
    (f"bfe.{INTEGERS}", "ttrr"),
    ("bfi.b32|b64", "tttrr"),
    (f"bfind.|shiftamt.{INTEGERS}", "rt"),
    ("bmsk|szext.clamp|wrap.b32|u32|s32", "ttt"),
    ("clz|popc.b32|b64", "rt"),
    ("brev|cnot.b16|b32|b64", "tt"),
    ("prmt.b32.|f4e|b4e|rc8|ecl|ecr|rc16", "rrrr"),
]


def register_of(type_name: str) -> str:
    if type_name in ("e4m3x2", "e5m2x2"):
        return "h"
    if type_name.endswith(("32", "x2")):
        return "r"
    return "l" if type_name.endswith("64") else "h"


def candidates() -> Iterator[str]:
    for pattern, letters in FAMILIES:
        for choice in product(*(part.split("|") for part in pattern.split("."))):
            last = register_of(choice[-1])
            named = {"t": last, "s": register_of(choice[-2]), "w": "r" if last == "h" else "l"}
            result, *sources = (named.get(letter, letter) for letter in letters)
            operands = [result, *(f"{source}{i}" for i, source in enumerate(sources))]
            yield f"{'.'.join(filter(None, choice))} {', '.join(operands)}"


def module_of(statements: list[str]) -> str:
    """Kernel number i is called form_i."""
    head, entry, body = Path(__file__).with_name("frame.ptx").read_text().partition(".visible")
    return head + "".join(
        entry + body.replace("NAME", f"form_{i}").replace("STATEMENT", statement)
        for i, statement in enumerate(statements)
    )


def assemble(ptx: str, cubin: Path) -> subprocess.CompletedProcess[str]:
    source = cubin.with_suffix(".ptx")
    source.write_text(ptx)
    command = ["ptxas", "-arch=sm_90", str(source), "-o", str(cubin)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def accepted_forms(cubin: Path) -> list[str]:
    """One run of ptxas names the line of every statement that it refuses."""
    statements = list(dict.fromkeys(candidates()))
    ptx = module_of([";\n".join(statements)])
    lines = ptx.splitlines()
    numbers = re.findall(r"line (\d+); error", assemble(ptx, cubin).stderr)
    refused = {lines[int(number) - 1].strip(" ;") for number in numbers}
    return [statement for statement in statements if statement not in refused]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output: Path = parser.parse_args().output
    cupy = import_module("cupy")
    lines = [f"version 1 gpu {cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}"]
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder) / "forms.cubin"
        statements = accepted_forms(cubin)
        assemble(module_of(statements), cubin).check_returncode()
        module = cupy.RawModule(path=str(cubin))
        results = cupy.zeros(16 * 4096, cupy.uint8)
        for i, statement in enumerate(statements):
            module.get_function(f"form_{i}")((16,), (256,), (results,))
            lines.append(f"{hashlib.sha256(results.get().tobytes()).hexdigest()[:8]} {statement}")
    output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
