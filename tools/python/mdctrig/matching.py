"""The trigger's chain of stages, in this process."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import tee, zip_longest
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from . import _core
from .chamber import Chamber
from .errors import FrameError, raising
from .files import open_file
from .frame import PASSTHROUGH, UNJUDGED, Event, Frame, Table, join, view_of
from .tables import Columns, Layout, frames_from, is_table, open_table, read_options, refuse_count

Events = Columns | Frame | Iterable[Frame] | str | Path
Forward = str  #: "both", or names of tables with commas between them.
Backend = Literal["cpu", "cuda", "auto", "reference"]
_Input = _core.EventReader | Iterable[Frame]

_DROPPING_STAGES = np.array(["", "conditions", "templates", "network", ""], object)  # By the C++ enum Fate.
_EVENTS_BEFORE_REFUSING = 1000  # After these, a long input need not be read to its end to be refused.


@dataclass(frozen=True, eq=False)
class Matched:
    """The trigger's output. Iterating over it gives its frames, one for each input frame."""

    frames: list[Frame] = field(repr=False)
    chamber: Chamber
    chain_seconds: float  #: The chain's own share of the call's time.
    _judge_input: Callable[[], Iterator[Table]] = field(repr=False)

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames)

    def table(self, name: str) -> Table:
        """The rows of a table, as `Frame.table` gives them."""
        return join("the output", (frame.table(name) for frame in self.frames))

    def verdicts(self) -> Table:
        """A row for each input hit, with its `score`, the `stage` that dropped it, and whether it was `kept`.

        This reads the input again, so that must not have changed.
        """
        with raising(FrameError):
            return join("the input", self._judge_input())

    def hits(self) -> Table:
        """The kept hits, a row a hit."""
        return join("the output", (frame.hits() for frame in self.frames))

    def segments(self, chamber: Chamber | None = None) -> Table:
        """A row a segment, as `Frame.segments` gives them."""
        return join("the output", (frame.segments(chamber) for frame in self.frames))

    def tracks(self) -> Table:
        """A row a track. `forward` must have named the tracks."""
        return self.table("tracks")

    def lines(self) -> Table:
        """A row for each event and each line of the menu that held for it."""
        return self.table("lines")

    def event_table(self) -> Table:
        """A row an event, with its flags and, if there were tracks or a menu, its outcome."""
        return self.table("events")

    def events(self) -> Iterator[Event]:
        """Each event with its kept hits and its segments."""
        for frame in self.frames:
            yield from frame.events(self.chamber)


class _Remembered:
    """The frames of an iterator, for going through more than once."""

    def __init__(self, frames: Iterator[Frame]) -> None:
        self._frames = frames

    def __iter__(self) -> Iterator[Frame]:
        self._frames, again = tee(self._frames)
        return again


def _outputs(
    matching: _core.Matching, inputs: _Input, options: _core.ReadOptions
) -> Iterator[dict[str, Any]]:
    if isinstance(inputs, _core.EventReader):
        while outputs := matching.match_next(inputs):
            yield from outputs
    else:
        for frame in inputs:
            yield from matching.match_frame(view_of(frame), options)


class Matcher:
    """A library and conditions, loaded once for many calls. Threads may share one, and then run at once."""

    def __init__(
        self,
        library: str | Path = "shipped",
        conditions: str | Path | None = None,
        *,
        menu: str | Path | None = None,
        forward: Forward = "both",
        backend: Backend = "cpu",
    ) -> None:
        with raising(ValueError):
            self._rule = _core.Rule(library, conditions or "", menu or "", backend, _core.Forward(forward))
        self.chamber = Chamber.from_core(self._rule.chamber())
        self.decision = self._rule.hash()  #: What its output frames carry under this name.

    def __repr__(self) -> str:
        return f"<Matcher {self._rule.describe()}>"

    def match(
        self,
        events: Events,
        *,
        chamber: Chamber | None = None,
        layout: Layout | None = None,
        as_raw: bool = False,
        as_daemon: bool = False,
    ) -> Matched:
        """Decides a table, a frame, several frames or an event file, exactly as the daemon would.

        Naming the `chamber` vouches for a table that does not look like the library's. The trigger's own
        output is refused, unless `as_raw`. So are events that do not suit the library or the time window,
        unless `as_daemon`.
        """
        options = read_options(chamber, layout)
        options.needs_raw, options.as_raw = True, as_raw
        source = os.fspath(events) if isinstance(events, str | Path) else "the input"
        if not is_table(events) and isinstance(events, Iterator):
            events = _Remembered(events)
        open_input = partial(self._open, events, options, layout)
        frames: list[Frame] = []
        with raising(FrameError):
            matching = _core.Matching(self._rule)
            for fields in _outputs(matching, open_input(), options):
                frames.append(Frame(**fields))
                if matching.statistics().events >= _EVENTS_BEFORE_REFUSING and not as_daemon:
                    matching.refuse_unsuited(source)
            if not as_daemon:
                matching.refuse_unsuited(source)
        self._warn_of_exceptions(matching.statistics())
        judge_input = partial(self._verdicts, source, open_input, frames)
        return Matched(frames, self.chamber, matching.statistics().seconds, judge_input)

    def _open(self, events: Events, options: _core.ReadOptions, layout: Layout | None) -> _Input:
        if is_table(events):
            return open_table("the table", events, self.chamber, options, layout, borrow=True)
        refuse_count(layout)
        if isinstance(events, str | Path):
            return open_file(events, self.chamber, options)
        return [events] if isinstance(events, Frame) else cast(Iterable[Frame], events)

    def _verdicts(
        self, source: str, open_input: Callable[[], _Input], outputs: list[Frame]
    ) -> Iterator[Table]:
        if Path(source).is_fifo():
            raise FrameError(f"{source} is a pipe, which cannot be read again; match read_frames() of it")
        matching, inputs = _core.Matching(self._rule), open_input()
        for frame, output in zip_longest(
            frames_from(inputs) if isinstance(inputs, _core.EventReader) else inputs, outputs
        ):
            if frame is None or output is None or not np.array_equal(frame.numbers, output.numbers):
                raise FrameError(f"{source} has changed since it was matched")
            fates, scores = matching.judge(view_of(frame))
            flags = np.repeat(output.flags, np.diff(frame.hit_begin))
            kept = (fates == 0) | (flags & (UNJUDGED | PASSTHROUGH) != 0)
            if output.outcome is not None:
                kept &= np.repeat(
                    output.outcome != _core.OUTCOMES.index("rejected"), np.diff(frame.hit_begin)
                )
            if not output.hits_omitted and not np.array_equal(frame.wires[kept], output.wires):
                raise FrameError(f"{source} has changed since it was matched")
            yield frame.hits() | {
                "flags": flags,
                "score": scores,
                "stage": _DROPPING_STAGES[fates],
                "kept": kept,
            }

    def _warn_of_exceptions(self, statistics: _core.Statistics) -> None:
        for events, why in (
            (statistics.unjudged - statistics.lacking_columns, "have a wire that the chamber lacks"),
            (statistics.lacking_columns, f"lack a column that the library needs ({self._rule.columns()})"),
        ):
            if events:
                warnings.warn(f"{events} events {why}, and went on whole and flagged", stacklevel=3)
        if events := statistics.past_limit:
            warnings.warn(f"{events} events are past the tracker's limits, and have no tracks", stacklevel=3)


def match(
    events: Events,
    library: str | Path = "shipped",
    conditions: str | Path | None = None,
    *,
    menu: str | Path | None = None,
    forward: Forward = "both",
    backend: Backend = "cpu",
    chamber: Chamber | None = None,
    layout: Layout | None = None,
    as_raw: bool = False,
    as_daemon: bool = False,
) -> Matched:
    """Makes a `Matcher`, and calls its `match` once."""
    matcher = Matcher(library, conditions, menu=menu, forward=forward, backend=backend)
    return matcher.match(events, chamber=chamber, layout=layout, as_raw=as_raw, as_daemon=as_daemon)
