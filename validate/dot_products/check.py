#!/usr/bin/env python3
"""Checks a simulated GPU's tensor cores, bit for bit, against recorded dot products.

The CSV file has the columns a_f16, b_f16, c_f32, d_f32, c_f16 and d_f16, in hexadecimal bits.
a and b are up to 16 factors each, separated by spaces, and d = a . b + c.
Exits with 1 if any result differs, and with 2 for bad input.
"""

import argparse
import csv
import json
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TILE = 16
COLUMNS = ["a_f16", "b_f16", "c_f32", "d_f32", "c_f16", "d_f16"]
BYTES = {"f16": 2, "f32": 4}
Record = dict[str, list[bytes]]


def type_of(column: str) -> str:
    return column.split("_")[1]


def parse_record(row: dict[str, str]) -> Record:
    """The values of each column, as little-endian bytes."""
    record = {}
    for column in COLUMNS:
        words = (row.get(column) or "").split()
        limit = TILE if column[0] in "ab" else 1
        if not 1 <= len(words) <= limit:
            raise ValueError(f"{column} has {len(words)} values, not 1 to {limit}")
        record[column] = [int(w, 16).to_bytes(BYTES[type_of(column)], "little") for w in words]
    if len(record["a_f16"]) != len(record["b_f16"]):
        raise ValueError("a_f16 and b_f16 differ in length")
    return record


def read_records(file: Path) -> dict[int, Record]:
    """The records, by line number."""
    records = {}
    with file.open(encoding="utf-8-sig", newline="") as stream:
        reader = csv.DictReader(stream)
        try:
            for row in reader:
                records[reader.line_num] = parse_record(row)
        except (ValueError, OverflowError, csv.Error) as error:
            raise ValueError(f"{file}:{reader.line_num}: {error}") from error
    if not records:
        raise ValueError(f"{file}: there is no dot product")
    return records


def diagonal_offset(row: int, size: int) -> int:
    return (row * TILE + row % TILE) * size


def write_matrix(file: Path, column: str, records: list[Record], rows: int) -> None:
    """Writes a .npy file with a row per record: its factors, or its addend on the diagonal."""
    size = BYTES[type_of(column)]
    data = bytearray(rows * TILE * size)
    for row, record in enumerate(records):
        start = diagonal_offset(row, size) if column[0] == "c" else row * TILE * size
        values = b"".join(record[column])
        data[start : start + len(values)] = values
    header = f"{{'descr': '<f{size}', 'fortran_order': False, 'shape': ({rows}, {TILE})}}\n"
    file.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data)


def simulate(hgemmsim: str, gpu: str, records: list[Record]) -> dict[str, bytes]:
    """The matrix of results for each accumulator type."""
    tiles = -(-len(records) // TILE)
    inputs = [column for column in COLUMNS if column[0] != "d"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        buffers = {}
        for name in inputs:
            write_matrix(folder / f"{name}.npy", name, records, tiles * TILE)
            shape = [tiles * TILE, TILE]
            buffers[name] = {"type": type_of(name), "shape": shape, "init": f"{name}.npy"}
        source = str(Path(__file__).resolve().parent / "diagonal.ptx")
        workload = {"source": source, "grid": [tiles], "block": [32], "buffers": buffers}
        (folder / "dots.yaml").write_text(json.dumps({**workload, "args": inputs}))
        command = [hgemmsim, "run", str(folder / "dots.yaml"), "--gpu", gpu, "--isa", "ptx"]
        command += [f"--dump=c_{kind}={folder / kind}" for kind in BYTES]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return {kind: (folder / kind).read_bytes() for kind in BYTES}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpu", help="a built-in GPU or a GPU description")
    parser.add_argument("file", type=Path, help="the recorded dot products")
    parser.add_argument("--hgemmsim", default="build/bin/hgemmsim")
    arguments = parser.parse_args()
    try:
        records = read_records(arguments.file)
        results = simulate(arguments.hgemmsim, arguments.gpu, list(records.values()))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")

    passed = True
    for kind, size in BYTES.items():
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
