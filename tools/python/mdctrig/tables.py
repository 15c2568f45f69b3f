"""Converts tables of hits to input frames, by passing their columns as arrays to the C++ table reader."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from . import _core
from .arrays import contiguous, exact
from .chamber import STCF, Chamber
from .errors import FrameError, raising
from .frame import Frame

_OF_EVENTS = "event", "run", "flags", "decision"


@runtime_checkable
class Columns(Protocol):
    """A dictionary or a data frame."""

    def keys(self) -> Iterable[Any]: ...
    def __getitem__(self, name: Any, /) -> Any: ...


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How a table holds hits, where that differs from a hit CSV. The fields are the programs' options."""

    #: --column: maps our column names to the table's. "channel" takes wires numbered through all layers.
    columns: Mapping[str, str] = field(default_factory=dict)
    bit_field: str = ""  #: --bit-field, as in "cellID=system:5,layer:11,wire:16".
    count_from_1: Collection[str] = ()  #: --count-from-1: any of "superlayer", "layer", "wire" and "channel".
    scales: Mapping[str, float] = field(default_factory=dict)  #: --scale: a factor for each named hit column.
    count: str = ""  #: --count: the column that says how much of each entry's arrays is not padding.


class Lists(NamedTuple):
    """A column with a list in each entry: all their values, and the length of each."""

    values: Any
    counts: Any


def pack_hits(
    hits: Columns,
    chamber: Chamber | None = None,
    events_per_frame: int = _core.MAX_EVENTS,
    *,
    layout: Layout | None = None,
) -> Iterator[Frame]:
    """Makes frames of a table with a row a hit, or a row an event and its hits in lists.

    An event's rows need not be adjacent. Events keep the order of their first rows, hits their own.
    """
    if not 1 <= events_per_frame <= _core.MAX_EVENTS:
        raise FrameError(f"a frame has 1 to {_core.MAX_EVENTS} events, not {events_per_frame}")
    reader = open_table("the table", hits, chamber or STCF, read_options(chamber, layout), layout)
    return frames_from(reader, events_per_frame)


def pack_events(
    events: Columns,
    hits: Columns,
    chamber: Chamber | None = None,
    events_per_frame: int = _core.MAX_EVENTS,
    *,
    layout: Layout | None = None,
) -> Iterator[Frame]:
    """Makes frames of events that may be empty, and of their hits in the same order.

    `events` has `event`, `hits` (how many), and optionally `run` and `flags`. `hits` has `layer`, `wire`, and
    any optional hit columns. A frame also ends where the run changes, and at 4 MiB.
    """
    events, hits = _as_columns(events), _as_columns(hits)
    event_names = {_core.normal_name(name): key for name, key in _keys(events)}
    if "hits" not in event_names:
        raise FrameError("the table of events lacks the column hits")
    counts = exact("hits", events[event_names["hits"]], "i8")
    for name, key in _keys(hits):
        if (shared := _core.normal_name(name)) in _OF_EVENTS:
            given = events[event_names[shared]] if shared in event_names else 0
            _check_agreement(shared, np.asarray(given), np.asarray(hits[key]), counts)
    of_events = {*_OF_EVENTS, *event_names}
    table = {
        name: Lists(hits[key], counts)
        for name, key in _keys(hits)
        if _core.normal_name(name) not in of_events
    }
    table |= {name: events[key] for name, key in _keys(events)}
    return pack_hits(table, chamber, events_per_frame, layout=layout)


def _check_agreement(name: str, of_events: NDArray[Any], of_hits: NDArray[Any], counts: NDArray[Any]) -> None:
    """Raises if the hits' column disagrees with the events'. The reader reports wrong lengths."""
    if of_events.shape not in ((), counts.shape) or (counts < 0).any() or of_hits.shape != (counts.sum(),):
        return
    expected = np.repeat(np.broadcast_to(of_events, counts.shape), counts)
    if (rows := np.flatnonzero(of_hits != expected)).size:
        row = rows[0]
        raise FrameError(
            f"hit {row} has {name} {of_hits[row]}, but by the table of events it has {expected[row]}"
        )


def read_options(chamber: Chamber | None, layout: Layout | None) -> _core.ReadOptions:
    options = _core.ReadOptions()
    options.needs_raw = False
    options.named_chamber = chamber.core if chamber else None
    if layout:
        from_1 = (
            layout.count_from_1.split(",") if isinstance(layout.count_from_1, str) else layout.count_from_1
        )
        options.table.columns = {_core.normal_name(ours): theirs for ours, theirs in layout.columns.items()}
        options.table.bit_field = layout.bit_field
        options.table.count_from_1 = set(map(_core.normal_name, from_1))
        options.table.scales = {_core.normal_name(name): factor for name, factor in layout.scales.items()}
    return options


def refuse_count(layout: Layout | None) -> None:
    """Raises if `layout.count` is set. Called for inputs that are not tables in memory."""
    if layout and layout.count:
        raise FrameError("count is for tables of arrays, and would have no effect on frames or an event file")


def open_table(
    source: str,
    table: Columns,
    chamber: Chamber,
    options: _core.ReadOptions,
    layout: Layout | None,
    *,
    borrow: bool = False,
) -> _core.EventReader:
    """Reads a whole table, and touches only the columns that it needs.

    With `borrow`, it avoids copies where it can, so the table must not change until the reader has finished.
    """
    table = _as_columns(table)
    keys = _keys(table)
    count = layout.count if layout else ""
    with raising(FrameError):
        needed = _core.hit_table_columns([name for name, _ in keys], options.table, count, source)
        columns = [_column(name, table[key]) for name, key in keys if name in needed]
        read = _core.borrow_table if borrow else _core.read_table
        return read(source, columns, count, chamber.core, options)


def frames_from(reader: _core.EventReader, events_per_frame: int = _core.MAX_EVENTS) -> Iterator[Frame]:
    reframer = _core.Reframer(events_per_frame) if events_per_frame < _core.MAX_EVENTS else None
    with raising(FrameError):
        while frames := reframer.read(reader) if reframer else reader.read():
            yield from (Frame(**fields) for fields in frames)


def _as_columns(table: Any) -> Any:
    """Exposes a data frame's named index levels, or an Awkward array's fields, as columns."""
    if _is_awkward(table):
        return {name: table[name] for name in table.fields}
    levels = getattr(getattr(table, "index", None), "names", ())
    hidden = [name for name in levels if name is not None and name not in table.keys()]  # noqa: SIM118
    return table.reset_index(hidden) if hidden else table


def is_table(given: object) -> TypeGuard[Columns]:
    return isinstance(given, Columns) or _is_awkward(given)


def _is_awkward(given: Any) -> bool:
    return type(given).__module__.startswith("awkward.")


def from_awkward(name: str, array: Any) -> Any:
    """Converts an Awkward array to a NumPy array, or to `Lists` if its entries vary in length."""
    import awkward as ak

    if array.ndim > 2 or array.fields:
        raise FrameError(f"{name} holds {array.type.content}, not numbers or a list of them")
    if array.ndim == 1 or isinstance(array.type.content, ak.types.RegularType):
        return ak.to_numpy(array)
    return Lists(ak.to_numpy(ak.flatten(array)), ak.to_numpy(ak.fill_none(ak.num(array), 0)))


def _keys(table: Columns) -> list[tuple[str, Any]]:
    return [(str(key), key) for key in table.keys()]  # noqa: SIM118  (not every table can be iterated over)


def _column(name: str, given: Any) -> "_core.ArrayColumn":
    if _is_awkward(given):
        given = from_awkward(name, given)
    if not isinstance(given, Lists) and _holds_lists(given):
        entries = [np.asanyarray(entry).ravel() for entry in given]
        # Empty lists are skipped: NumPy types them as floats, which would round large integers.
        concatenate = np.ma.concatenate if any(map(np.ma.isMaskedArray, entries)) else np.concatenate
        values = concatenate([entry for entry in entries if entry.size] or [np.empty(0)])
        given = Lists(values, [entry.size for entry in entries])
    values, counts = given if isinstance(given, Lists) else (given, None)
    array = np.asanyarray(values)
    if array.ndim not in ((1, 2) if counts is None else (1,)) or array.dtype.kind not in "biufOSUT":
        raise FrameError(f"{name} is not a column of numbers, nor of lists of them")
    missing = contiguous(np.ma.getmaskarray(array).ravel(), "?") if np.ma.isMaskedArray(array) else None
    return (
        name,
        _values(np.asarray(array).ravel()),
        None if counts is None else exact(f"the length of {name}", counts, "i8"),
        array.shape[1] if array.ndim == 2 else 0,
        missing,
    )


def _holds_lists(given: Any) -> bool:
    """Whether each entry is a list of its own length, and not a 2-D array's row, which may be padded."""
    holds_objects = isinstance(given, list | tuple) or (
        np.ndim(given) == 1 and np.asarray(given).dtype == object
    )
    return holds_objects and isinstance(next(iter(given), None), list | tuple | np.ndarray)


def _values(array: NDArray[Any]) -> NDArray[Any] | list[str]:
    if array.dtype.kind in "OSUT":
        texts = (
            value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in array
        )
        return ["" if text in ("None", "nan", "<NA>") else text for text in texts]
    if array.dtype.kind == "b":
        return contiguous(array, "u1")
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        return contiguous(array, "f8")
    return contiguous(array, array.dtype.newbyteorder("="))
