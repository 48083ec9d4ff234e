"""Identifies a kernel by its instructions."""

import hashlib
import struct

TEXT = b".text."


def code_hashes(cubin: bytes) -> dict[str, str]:
    """A hash of each kernel's instructions, by its mangled name."""
    (table,), (size, count, names) = (
        struct.unpack_from("<Q", cubin, 40),
        struct.unpack_from("<3H", cubin, 58),
    )
    # The offset of its name, and the offset and size of its contents.
    sections = [struct.unpack_from("<I20xQQ", cubin, table + i * size) for i in range(count)]
    hashes = {}
    for name_offset, offset, length in sections:
        start = sections[names][1] + name_offset
        if cubin.startswith(TEXT, start):
            name = cubin[start + len(TEXT) : cubin.index(0, start)].decode()
            hashes[name] = hashlib.sha256(cubin[offset : offset + length]).hexdigest()[:12]
    return hashes
