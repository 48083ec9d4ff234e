#!/usr/bin/env python3
"""Checks a simulated GPU's tensor cores, bit for bit, against recorded dot products.

The CSV file has the columns a_f16, b_f16, c_f32, d_f32, c_f16 and d_f16, in hexadecimal bits.
a and b are up to 32 bytes of factors each, separated by spaces, and d = a . b + c. The factors may
also be bf16, tf32, e4m3 or e5m2, as in a_e4m3. The columns for f16 sums may be left out.
Exits with 1 if any result differs, and with 2 for bad input.
"""

import argparse
import csv
import json
import struct
import subprocess
import sys
import tempfile
from collections.abc import Container
from pathlib import Path
from string import Template

FOLDER = Path(__file__).resolve().parent
TILE = 16
ROW_BYTES = 32
BYTES = {"f16": 2, "bf16": 2, "tf32": 4, "e4m3": 1, "e5m2": 1, "f32": 4}
Record = dict[str, list[bytes]]


def sum_types(columns: Container[str]) -> list[str]:
    return ["f32", "f16"] if "d_f16" in columns else ["f32"]


def type_of(column: str) -> str:
    return column.split("_")[1]


def parse_record(row: dict[str, str], factor: str) -> Record:
    """The values of each column, as little-endian bytes."""
    record = {}
    sums = [f"{letter}_{kind}" for kind in sum_types(row) for letter in "cd"]
    for column in [f"a_{factor}", f"b_{factor}", *sums]:
        words = (row.get(column) or "").split()
        limit = 1 if column in sums else ROW_BYTES // BYTES[factor]
        if not 1 <= len(words) <= limit:
            raise ValueError(f"{column} has {len(words)} values, not 1 to {limit}")
        record[column] = [int(w, 16).to_bytes(BYTES[type_of(column)], "little") for w in words]
    if len(record[f"a_{factor}"]) != len(record[f"b_{factor}"]):
        raise ValueError(f"a_{factor} and b_{factor} differ in length")
    return record


def read_records(file: Path) -> tuple[str, dict[int, Record]]:
    """The type of the factors, and the records by line number."""
    records = {}
    with file.open(encoding="utf-8-sig", newline="") as stream:
        reader = csv.DictReader(stream)
        try:
            factor = next(
                (kind for kind in BYTES if f"a_{kind}" in (reader.fieldnames or [])), "f16"
            )
            for row in reader:
                records[reader.line_num] = parse_record(row, factor)
        except (ValueError, OverflowError, csv.Error) as error:
            raise ValueError(f"{file}:{reader.line_num}: {error}") from error
    if not records:
        raise ValueError(f"{file}: there is no dot product")
    return factor, records


def diagonal_offset(row: int, size: int) -> int:
    return (row * TILE + row % TILE) * size


def write_matrix(file: Path, column: str, records: list[Record], rows: int) -> int:
    """Writes a .npy file of bytes, and returns their number.

    It has a row for each record, with its factors, or with its addend on the diagonal.
    """
    size = BYTES[type_of(column)]
    data = bytearray(rows * (TILE * size if column[0] == "c" else ROW_BYTES))
    for row, record in enumerate(records):
        start = diagonal_offset(row, size) if column[0] == "c" else row * ROW_BYTES
        values = b"".join(record.get(column, []))
        data[start : start + len(values)] = values
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({len(data)},)}}\n"
    file.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data)
    return len(data)


def kernel_for(factor: str, sums: list[str]) -> tuple[str, int]:
    """The kernel's PTX, and its blocks for each tile."""
    if factor == "f16":
        return (FOLDER / "diagonal.ptx").read_text(), 1
    return Template((FOLDER / "diagonal_mma.ptx").read_text()).substitute(
        target="sm_89" if BYTES[factor] == 1 else "sm_80",
        depth=ROW_BYTES // BYTES[factor],
        factor=factor,
        if_f16_sums="" if "f16" in sums else "//",
    ), 2


def simulate(hgemmsim: str, gpu: str, factor: str, records: list[Record]) -> dict[str, bytes]:
    """The matrix of results for each accumulator type."""
    tiles, sums = -(-len(records) // TILE), sum_types(records[0])
    inputs = [f"a_{factor}", f"b_{factor}", "c_f32", "c_f16"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        buffers = {}
        for name in inputs:
            size = write_matrix(folder / f"{name}.npy", name, records, tiles * TILE)
            buffers[name] = {"type": "u8", "shape": [size], "init": f"{name}.npy"}
        ptx, blocks = kernel_for(factor, sums)
        (folder / "dots.ptx").write_text(ptx)
        workload = {
            "source": "dots.ptx",
            "grid": [tiles, blocks],
            "block": [32],
            "buffers": buffers,
        }
        (folder / "dots.yaml").write_text(json.dumps({**workload, "args": inputs}))
        command = [hgemmsim, "run", str(folder / "dots.yaml"), "--gpu", gpu, "--isa", "ptx"]
        command += [f"--dump=c_{kind}={folder / kind}" for kind in sums]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return {kind: (folder / kind).read_bytes() for kind in sums}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpu", help="a built-in GPU or a GPU description")
    parser.add_argument("file", type=Path, help="the recorded dot products")
    parser.add_argument("--hgemmsim", default="build/bin/hgemmsim")
    arguments = parser.parse_args()
    try:
        factor, records = read_records(arguments.file)
        results = simulate(arguments.hgemmsim, arguments.gpu, factor, list(records.values()))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")

    passed = True
    for kind in results:
        size = BYTES[kind]
        wrong = []
        for row, (line, record) in enumerate(records.items()):
            start = diagonal_offset(row, size)
            if results[kind][start : start + size] != record[f"d_{kind}"][0]:
                wrong.append(line)
        note = f"; the first to differ is on line {wrong[0]}" if wrong else ""
        print(f"{kind}: {len(records) - len(wrong)} of {len(records)} have the recorded bits{note}")
        passed = passed and not wrong
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
