"""Frames, in which events travel and are stored. docs/formats.md gives the bytes."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

from .chamber import MAX_WIRES, STCF

VERSION = 1
MAX_EVENTS = 1024
MAX_INPUT_BYTES = 4 << 20
MAX_OUTPUT_BYTES = 256 << 20
HEADER_BYTES = 96

#: Bits of an event's flags. The trigger forwards such an event whole.
UNJUDGED = 1
PASSTHROUGH = 2

#: The optional hit columns, each with its bit in the header's `content` and its type.
HIT_COLUMNS = {"tdc": (1, "<i4"), "adc": (2, "<i4"), "track": (4, "<i4"), "pt_mev": (8, "<f4")}
_SEGMENTS = 16
_HITS_OMITTED = 32

_MAGIC = b"MDCF"
_HEADER = struct.Struct("<4sHHIIIIQQQQqQQQ")  # All but the header's own checksum.
_IDENTITY = ("source", "sequence", "lowest_pending", "created_ns", "run", "chamber", "decision")

#: Columns of equal length by name, as `pandas.DataFrame` takes them.
Table = dict[str, NDArray[Any]]


class FrameError(ValueError):
    """Bytes that are not one whole frame, or columns that do not make one."""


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
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        """Checks the header that `data` starts with, after which its `size` can be trusted."""
        if not _MAGIC.startswith(data[: len(_MAGIC)]):
            raise FrameError("the frame does not start with MDCF")
        if len(data) < HEADER_BYTES:
            raise FrameError("the frame is cut short")
        header = cls(*_HEADER.unpack_from(data))
        if header.version != VERSION:
            raise FrameError(
                f"the frame is of format version {header.version}, and this package reads {VERSION}"
            )
        if header.to_bytes() != data[:HEADER_BYTES]:
            raise FrameError("the frame is corrupt: its header does not match its checksum")
        if header.size > MAX_OUTPUT_BYTES:
            raise FrameError(f"the frame is larger than {MAX_OUTPUT_BYTES} bytes")
        if (
            not 1 <= header.events <= MAX_EVENTS
            or header.content >= 2 * _HITS_OMITTED
            or (header.segments and not header.content & _SEGMENTS)
            or header.size != frame_size(header.content, header.events, header.hits, header.segments)
        ):
            raise FrameError("the frame is malformed: its header contradicts itself")
        return header

    def to_bytes(self) -> bytes:
        packed = _HEADER.pack(*self)
        return packed + xxh3_64_intdigest(packed).to_bytes(8, "little")


def _layout(content: int, events: int, hits: int, segments: int) -> Iterator[tuple[str, str, int]]:
    """The name, type and length of each column that a frame has, in their order on the wire."""
    yield "numbers", "<u8", events
    yield "flags", "<u4", events
    yield "hit_begin", "<u4", events + 1
    yield "wires", "<u2", hits
    yield from ((name, dtype, hits) for name, (bit, dtype) in HIT_COLUMNS.items() if content & bit)
    if content & _SEGMENTS:
        yield "segment_begin", "<u4", events + 1
        yield "segment_windows", "<u2", segments
        yield "segment_templates", "<u2", segments
        yield "segment_hits", "<u8", segments


def _padded(dtype: str, length: int) -> int:
    return (np.dtype(dtype).itemsize * length + 7) & ~7


def frame_size(content: int, events: int, hits: int, segments: int = 0) -> int:
    return HEADER_BYTES + sum(_padded(*column[1:]) for column in _layout(content, events, hits, segments))


def exact(name: str, values: ArrayLike, dtype: str) -> NDArray[Any]:
    """Converts a column, and refuses the values that NumPy would silently wrap or truncate."""
    given = np.asarray(values)
    if given.ndim != 1 or given.dtype.kind not in "biuf":
        raise FrameError(f"{name} is not a column of numbers")
    if given.dtype == dtype:
        return given
    with np.errstate(invalid="ignore", over="ignore"):
        column = given.astype(dtype)
    if column.dtype.kind != "f" and (changed := column != given).any():
        limits = np.iinfo(dtype)
        raise FrameError(
            f"{name} has {given[changed][0]}, not a whole number from {limits.min} to {limits.max}"
        )
    return column


@dataclass(kw_only=True, eq=False)
class Frame:
    """1 to 1024 events. Event `e` has the hits `hit_begin[e]:hit_begin[e + 1]`, and likewise its segments."""

    numbers: NDArray[np.uint64]
    flags: NDArray[np.uint32]
    hit_begin: NDArray[np.uint32]
    wires: NDArray[np.uint16]  #: 1024 × layer + the wire's number in that layer.
    tdc: NDArray[np.int32] | None = None
    adc: NDArray[np.int32] | None = None
    track: NDArray[np.int32] | None = None
    pt_mev: NDArray[np.float32] | None = None
    segment_begin: NDArray[np.uint32] | None = None
    segment_windows: NDArray[np.uint16] | None = None  #: 1024 × superlayer + the window's first column.
    segment_templates: NDArray[np.uint16] | None = None
    segment_hits: NDArray[np.uint64] | None = None
    hits_omitted: bool = False
    source: int = 0
    sequence: int = 0
    lowest_pending: int = 0
    created_ns: int = 0
    run: int = 0
    chamber: int = STCF.id
    decision: int = 0  #: The hash of the library and conditions that decided; 0 in input.

    def __len__(self) -> int:
        return len(self.numbers)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        """Checks one whole frame. The columns are views of `data`, not copies."""
        header = Header.from_bytes(data)
        if len(data) != header.size:
            raise FrameError(
                "the frame is cut short" if len(data) < header.size else "bytes follow the frame"
            )
        if xxh3_64_intdigest(memoryview(data)[HEADER_BYTES:]) != header.body_checksum:
            raise FrameError("the frame is corrupt: its columns do not match their checksum")
        fields = {name: getattr(header, name) for name in _IDENTITY}
        offset = HEADER_BYTES
        for name, dtype, length in _layout(header.content, header.events, header.hits, header.segments):
            fields[name] = np.frombuffer(data, dtype, length, offset)
            offset += _padded(dtype, length)
        _check_offsets(fields, header.hits, header.segments)
        return cls(hits_omitted=bool(header.content & _HITS_OMITTED), **fields)

    def to_bytes(self) -> bytes:
        if not 1 <= len(self) <= MAX_EVENTS:
            raise FrameError(f"a frame has 1 to {MAX_EVENTS} events, not {len(self)}")
        content = sum(bit for name, (bit, _) in HIT_COLUMNS.items() if getattr(self, name) is not None)
        content += _SEGMENTS * (self.segment_begin is not None) + _HITS_OMITTED * self.hits_omitted
        counts = len(self), len(self.wires), 0 if self.segment_windows is None else len(self.segment_windows)
        columns = {}
        for name, dtype, length in _layout(content, *counts):
            columns[name] = exact(name, getattr(self, name), dtype)
            if len(columns[name]) != length:
                raise FrameError(f"{name} has {len(columns[name])} values, and the frame needs {length}")
        _check_offsets(columns, *counts[1:])
        body = b"".join(column.tobytes() + bytes(-column.nbytes % 8) for column in columns.values())
        identity = {name: getattr(self, name) for name in _IDENTITY}
        size = HEADER_BYTES + len(body)
        header = Header(
            _MAGIC, VERSION, content, size, *counts, **identity, body_checksum=xxh3_64_intdigest(body)
        )
        return header.to_bytes() + body

    def hits(self) -> Table:
        """A row a hit, with the columns of a hit CSV."""
        counts = np.diff(self.hit_begin)
        layer, wire = np.divmod(self.wires, MAX_WIRES)
        optional = {name: column for name in HIT_COLUMNS if (column := getattr(self, name)) is not None}
        flags = np.repeat(self.flags, counts)
        return {**self._owners(counts), "layer": layer, "wire": wire, **optional, "flags": flags}

    def segments(self) -> Table:
        """A row a segment, with the columns of a segment CSV."""
        begin, windows = self.segment_begin, self.segment_windows
        if begin is None or windows is None or self.segment_templates is None or self.segment_hits is None:
            raise FrameError("the frame carries no segments")
        superlayer, column = np.divmod(windows, MAX_WIRES)
        found: Table = {"template": self.segment_templates, "hits": self.segment_hits}
        return {**self._owners(np.diff(begin)), "superlayer": superlayer, "column": column, **found}

    def _owners(self, counts: NDArray[np.uint32]) -> Table:
        events = np.repeat(self.numbers, counts)
        return {"run": np.full(len(events), self.run, np.int64), "event": events}


def _check_offsets(columns: dict[str, Any], hits: int, segments: int) -> None:
    for name, total in ("hit_begin", hits), ("segment_begin", segments):
        begin = columns.get(name)
        if begin is not None and (begin[0] != 0 or begin[-1] != total or (begin[1:] < begin[:-1]).any()):
            raise FrameError(f"the frame is malformed: {name} does not rise from 0 to {total}")
