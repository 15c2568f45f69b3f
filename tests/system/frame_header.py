"""A frame's header as docs/formats.md gives it, read and written without the project's code."""

import struct
from typing import NamedTuple, Self

from xxhash import xxh3_64_intdigest

HEADER_BYTES = 96
_FIELDS = struct.Struct("<4sHHIIIIQQQQqQQQ")  # All but the header's own checksum.


class Header(NamedTuple):
    magic: bytes
    version: int
    content: int
    size: int
    events: int
    hits: int
    segments: int
    source: int
    sequence: int
    lowest_pending: int
    created_ns: int
    run: int
    chamber: int
    decision: int
    body_checksum: int

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header = cls(*_FIELDS.unpack_from(data))
        assert (header.magic, header.version) == (b"MDCF", 1)
        assert header.to_bytes() == data[:HEADER_BYTES]
        return header

    def to_bytes(self) -> bytes:
        packed = _FIELDS.pack(*self)
        return packed + xxh3_64_intdigest(packed).to_bytes(8, "little")


def bare_frame_size(events: int, hits: int) -> int:
    """The size of a frame without optional columns."""
    return HEADER_BYTES + sum(size + -size % 8 for size in (8 * events, 4 * events, 4 * events + 4, 2 * hits))
