"""Frames, in which events travel and are stored. docs/formats.md gives their fields."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, make_dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from . import _core
from .arrays import exact
from .chamber import STCF, Chamber
from .errors import FrameError, raising

#: Bits of an event's flags. The trigger forwards such an event whole.
UNJUDGED = _core.UNJUDGED
PASSTHROUGH = _core.PASSTHROUGH

#: Columns of equal length by name, as `pandas.DataFrame` takes them.
Table = dict[str, NDArray[Any]]


class Segment(NamedTuple):
    """A track segment, with a line through the midpoints of its wires."""

    superlayer: int
    column: int
    template: int
    rows: NDArray[np.int64]  #: Of its hits, in the event's `hits`.
    radius_mm: float  #: The mean of its wires'.
    azimuth_rad: float  #: At that radius, from 0 to 2π.
    direction_rad: float  #: From the radial one, positive if the azimuth grows outward. NaN in one layer.


class Event(NamedTuple):
    run: int
    number: int
    flags: int
    hits: Table
    segments: list[Segment]


if TYPE_CHECKING:

    @dataclass(kw_only=True, eq=False)
    class _Columns:
        numbers: NDArray[np.uint64]
        flags: NDArray[np.uint32]
        outcome: NDArray[np.uint8] | None = None
        hit_begin: NDArray[np.uint32]
        wires: NDArray[np.uint16]  #: 1024 × layer + the wire's number in that layer.
        tdc: NDArray[np.int32] | None = None
        adc: NDArray[np.int32] | None = None
        track: NDArray[np.int32] | None = None
        pt_mev: NDArray[np.float32] | None = None
        theta_deg: NDArray[np.float32] | None = None
        origin_mm: NDArray[np.float32] | None = None
        pdg: NDArray[np.int32] | None = None
        found_track: NDArray[np.uint8] | None = None
        segment_begin: NDArray[np.uint32] | None = None
        segment_windows: NDArray[np.uint16] | None = None  #: 1024 × superlayer + the window's first column.
        segment_templates: NDArray[np.uint16] | None = None
        segment_hits: NDArray[np.uint64] | None = None
        track_begin: NDArray[np.uint32] | None = None
        track_found_track: NDArray[np.uint8] | None = None
        track_charge: NDArray[np.int8] | None = None
        track_pt_mev: NDArray[np.float32] | None = None
        track_phi_rad: NDArray[np.float32] | None = None
        track_tan_lambda: NDArray[np.float32] | None = None
        track_d0_mm: NDArray[np.float32] | None = None
        track_z0_mm: NDArray[np.float32] | None = None
        track_hits: NDArray[np.uint16] | None = None
        track_layers: NDArray[np.uint8] | None = None
        track_stereo_layers: NDArray[np.uint8] | None = None
        track_first_layer: NDArray[np.uint8] | None = None
        track_chi2: NDArray[np.float32] | None = None
        track_timed: NDArray[np.uint8] | None = None
        track_t0_ns: NDArray[np.float32] | None = None
        line_begin: NDArray[np.uint32] | None = None
        line_index: NDArray[np.uint8] | None = None
        line_accepted: NDArray[np.uint8] | None = None
        line_names: NDArray[np.uint8] | None = None

else:  # The columns that exist are those that the C++ libraries declare.
    _REQUIRED = "numbers", "flags", "hit_begin", "wires"
    _Columns = make_dataclass(
        "_Columns",
        [(name, Any) if name in _REQUIRED else (name, Any, None) for _, name, _, _ in _core.COLUMNS],
        kw_only=True,
        eq=False,
    )


@dataclass(kw_only=True, eq=False)
class Frame(_Columns):
    """1 to 1024 events. Event `e` has the hits `hit_begin[e]:hit_begin[e + 1]`, and likewise its segments."""

    hits_omitted: bool = False
    source: int = 0
    sequence: int = 0
    lowest_pending: int = 0
    created_ns: int = 0
    run: int = 0
    chamber: int = STCF.id
    decision: int = 0  #: The hash of the library and conditions that decided; 0 in input.
    has_unknown_columns: bool = False  #: A later release wrote it, so writing it again would lose those.

    def __len__(self) -> int:
        return len(self.numbers)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Self:
        """Checks one whole frame. The columns are read-only views of `data`, if that is aligned to 8."""
        with raising(FrameError):
            return cls(**_core.parse_frame(np.frombuffer(data, np.uint8)))

    def to_bytes(self) -> bytes:
        return view_of(self).to_bytes()

    def table(self, name: str) -> Table:
        """The rows of a table such as "segments", with their runs and events, under their CSV headings."""
        counts: NDArray[np.uint32] | None = np.ones(len(self), np.uint32) if name == "events" else None
        columns: Table = {}
        for table, column, _, headings in _core.COLUMNS:
            if table != name or (values := getattr(self, column)) is None:
                continue
            if column in ("outcome", "line_index"):
                columns[headings] = self._words(name)[values]
            elif headings:
                parts = np.divmod(values, _core.MAX_WIRES) if "," in headings else [values]
                columns |= zip(headings.split(","), parts, strict=True)
            elif column.endswith("_begin"):
                counts = np.diff(values)
        if counts is None or not columns:
            raise FrameError(f"the frame carries no {name}")
        # C++ gives NumPy's type `ulonglong`, on which pandas cannot join tables.
        events = np.repeat(self.numbers, counts).astype(np.uint64, copy=False).view(np.uint64)
        return {"run": np.full(len(events), self.run, np.int64), "event": events, **columns}

    def hits(self) -> Table:
        """A row a hit, with the columns of a hit CSV."""
        hits = self.table("hits") | {"flags": np.repeat(self.flags, np.diff(self.hit_begin))}
        if self.decision:
            hits["decision"] = np.full(len(self.wires), self.decision, np.uint64)
        return hits

    def segments(self, chamber: Chamber | None = None) -> Table:
        """A row a segment, with the columns of a segment CSV. Given the chamber, it adds the fit of each."""
        segments = self.table("segments")
        if chamber:
            with raising(FrameError):
                fits = view_of(self).segment_fits(chamber.core).reshape(-1, 3)
            segments |= zip(("radius_mm", "azimuth_rad", "direction_rad"), fits.T, strict=True)
        return segments

    def tracks(self) -> Table:
        """A row a track, with the columns of a track CSV."""
        return self.table("tracks")

    def events(self, chamber: Chamber = STCF) -> Iterator[Event]:
        """The events of a frame that the trigger put out, each with its hits and segments."""
        view, hits = view_of(self), self.hits()
        for index, number in enumerate(self.numbers):
            with raising(FrameError):
                segments = [Segment(*row) for row in view.event_segments(chamber.core, index)]
            rows = slice(self.hit_begin[index], self.hit_begin[index + 1])
            own_hits = {name: column[rows] for name, column in hits.items()}
            yield Event(self.run, int(number), int(self.flags[index]), own_hits, segments)

    def _words(self, table: str) -> NDArray[Any]:
        """The texts for the values of the table's column of outcomes or of lines."""
        if table == "events" or self.line_names is None:
            return np.array(_core.OUTCOMES, object)
        return self.line_names.view(f"S{_core.NAME_BYTES}").astype(str).astype(object)


def view_of(frame: Frame) -> _core.FrameView:
    """Checks a frame for C++, which reads its columns where they are."""
    if not isinstance(frame, Frame):
        raise TypeError(f"expected a Frame, not {type(frame).__name__}; pack_hits makes frames of a table")
    fields = vars(frame) | {"hits_omitted": bool(frame.hits_omitted)}
    for _, name, dtype, _ in _core.COLUMNS:
        if (column := fields.pop(name)) is not None:
            fields[name] = exact(name, column, dtype)
    with raising(FrameError):
        return _core.FrameView(fields)


def join(source: object, tables: Iterable[Table]) -> Table:
    """The tables of several frames as one. Without any, it has no columns."""
    parts = list(tables)
    if any("decision" in part for part in parts):
        for part in parts:
            part.setdefault("decision", np.zeros(len(part["event"]), np.uint64))
    if len({tuple(part) for part in parts}) > 1:
        raise FrameError(f"{source}: its frames differ in their columns; take them singly")
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in (parts[0] if parts else ())}
