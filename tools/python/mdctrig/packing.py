"""From columns of hits to input frames."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .chamber import MAX_LAYERS, MAX_WIRES, STCF, Chamber
from .frame import HIT_COLUMNS, MAX_EVENTS, MAX_INPUT_BYTES, Frame, FrameError, Table, exact, frame_size

_EVENT_TYPES = {"event": "<u8", "run": "<i8", "flags": "<u4"}
_HIT_TYPES = {"layer": "<u2", "wire": "<u2"} | {name: dtype for name, (_, dtype) in HIT_COLUMNS.items()}


def pack_hits(
    hits: Mapping[str, ArrayLike], chamber: Chamber = STCF, events_per_frame: int = MAX_EVENTS
) -> Iterator[Frame]:
    """Makes frames of a table with a row a hit and the columns of a hit CSV.

    An event's rows need not be adjacent. Events keep the order of their first rows, hits their own.
    """
    table = _columns(hits, _EVENT_TYPES | _HIT_TYPES, "event", "layer", "wire")
    names = [table[name] for name in ("event", "run") if name in table]
    # Rows mostly come in long stretches of one event, so it is the stretches that are sorted.
    starts = np.flatnonzero(_changes(names))
    order = starts[np.lexsort([column[starts] for column in names])]  # Stable: an event's first row leads it.
    leads = _changes([column[order] for column in names])
    first_of_stretch = order[leads][np.cumsum(leads) - 1][np.argsort(order)]
    first_row = np.repeat(first_of_stretch, np.diff(starts, append=len(names[0])))
    rows = np.argsort(first_row, kind="stable")
    firsts = np.sort(order[leads])
    counts = np.diff(np.searchsorted(first_row, firsts, sorter=rows), append=len(rows))
    return pack_events(
        {name: column[firsts] for name, column in table.items() if name in _EVENT_TYPES} | {"hits": counts},
        {name: column[rows] for name, column in table.items() if name in _HIT_TYPES},
        chamber,
        events_per_frame,
    )


def pack_events(
    events: Mapping[str, ArrayLike],
    hits: Mapping[str, ArrayLike],
    chamber: Chamber = STCF,
    events_per_frame: int = MAX_EVENTS,
) -> Iterator[Frame]:
    """Makes frames of events that may be empty, and of their hits in the same order.

    `events` has `event`, `hits` (how many), and optionally `run` and `flags`. `hits` has `layer`, `wire`, and
    optionally `tdc`, `adc`, `track` and `pt_mev`. A frame also ends where the run changes, and at 4 MiB.
    """
    if not 1 <= events_per_frame <= MAX_EVENTS:
        raise FrameError(f"a frame has 1 to {MAX_EVENTS} events, not {events_per_frame}")
    by_event = _columns(events, _EVENT_TYPES | {"hits": "<u4"}, "event", "hits")
    by_hit = _columns(hits, _HIT_TYPES, "layer", "wire")
    numbers = by_event["event"]
    runs = by_event.get("run", np.zeros(len(numbers), np.int64))
    flags = by_event.get("flags", np.zeros(len(numbers), np.uint32))
    begin = np.concatenate([[0], np.cumsum(by_event["hits"], dtype=np.int64)])
    layer, wire = by_hit.pop("layer"), by_hit.pop("wire")
    if begin[-1] != len(wire):
        raise FrameError(f"the events count {begin[-1]} hits, and {len(wire)} are given")
    for name, column, limit in ("layer", layer, MAX_LAYERS), ("wire", wire, MAX_WIRES):
        if column.max(initial=0) >= limit:
            raise FrameError(f"{name} has {column.max()}, and the format ends at {limit - 1}")
    content = sum(HIT_COLUMNS[name][0] for name in by_hit)
    wires = layer * np.uint16(MAX_WIRES) + wire

    first = 0
    while first < len(numbers):
        ahead = runs[first : first + events_per_frame]
        same_run = int(np.argmax(ahead != ahead[0])) or len(ahead)
        end = first + _fitting(content, begin[first + 1 : first + same_run + 1] - begin[first])
        if end == first:
            raise FrameError(f"event {numbers[first]} is larger than a frame's {MAX_INPUT_BYTES} bytes")
        rows = slice(begin[first], begin[end])
        frame = Frame(
            numbers=numbers[first:end],
            flags=flags[first:end],
            hit_begin=(begin[first : end + 1] - begin[first]).astype(np.uint32),
            wires=wires[rows],
            run=int(runs[first]),
            chamber=chamber.id,
        )
        for name, column in by_hit.items():
            setattr(frame, name, column[rows])
        yield frame
        first = end


def _changes(columns: list[NDArray[Any]]) -> NDArray[np.bool_]:
    """Whether each row is the first, or differs from the one before."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return changes


def _fitting(content: int, hit_ends: NDArray[np.int64]) -> int:
    """How many of the events whose hits end at `hit_ends` fit an input frame."""
    counts = range(1, len(hit_ends) + 1)
    return bisect_right(counts, MAX_INPUT_BYTES, key=lambda n: frame_size(content, n, int(hit_ends[n - 1])))


def _columns(given: Mapping[str, ArrayLike], types: dict[str, str], *required: str) -> Table:
    """The columns of `given` that `types` names, in those types."""
    table = {name: exact(name, given[name], dtype) for name, dtype in types.items() if name in given}
    if missing := [name for name in required if name not in table]:
        raise FrameError(f"there is no column '{missing[0]}'")
    if len({len(column) for column in table.values()}) > 1:
        lengths = ", ".join(f"{name} {len(column)}" for name, column in table.items())
        raise FrameError(f"the columns differ in length: {lengths}")
    return table
