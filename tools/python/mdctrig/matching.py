"""The trigger's chain of stages, in this process."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, cast

from . import _core
from .chamber import Chamber
from .errors import FrameError, raising
from .files import open_file
from .frame import Event, Frame, Table, join, view_of
from .tables import Columns, Layout, is_table, open_table, read_options, refuse_count

Events = Columns | Frame | Iterable[Frame] | str | Path
Forward = Literal["both", "hits", "segments"]
Backend = Literal["cpu", "cuda", "auto", "reference"]

_EVENTS_BEFORE_REFUSING = 1000  # After these, a long input need not be read to its end to be refused.


@dataclass(frozen=True, eq=False)
class Matched:
    """The trigger's output. Iterating over it gives its frames, one for each input frame."""

    frames: list[Frame] = field(repr=False)
    chamber: Chamber
    chain_seconds: float  #: The chain's own share of the call's time.

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames)

    def hits(self) -> Table:
        """The kept hits, a row a hit."""
        return join("the output", (frame.hits() for frame in self.frames))

    def segments(self, chamber: Chamber | None = None) -> Table:
        """A row a segment, as `Frame.segments` gives them."""
        return join("the output", (frame.segments(chamber) for frame in self.frames))

    def events(self) -> Iterator[Event]:
        """Each event with its kept hits and its segments."""
        for frame in self.frames:
            yield from frame.events(self.chamber)


class Matcher:
    """A library and conditions, loaded once for many calls. Threads may share one, and then run at once."""

    def __init__(
        self,
        library: str | Path = "shipped",
        conditions: str | Path | None = None,
        *,
        forward: Forward = "both",
        backend: Backend = "cpu",
    ) -> None:
        if forward not in _core.Forward.__members__:
            raise ValueError(f"forward is both, hits or segments, not {forward!r}")
        self._forward = _core.Forward[forward]
        with raising(ValueError):
            self._rule = _core.Rule(library, conditions or "", backend)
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
        frames: list[Frame] = []
        with raising(FrameError):
            matching = _core.Matching(self._rule, self._forward)
            for fields in self._outputs(matching, events, options, layout):
                frames.append(Frame(**fields))
                if matching.statistics().events >= _EVENTS_BEFORE_REFUSING and not as_daemon:
                    matching.refuse_unsuited(source)
            if not as_daemon:
                matching.refuse_unsuited(source)
        self._warn_of_unjudged(matching.statistics())
        return Matched(frames, self.chamber, matching.statistics().seconds)

    def _outputs(
        self, matching: _core.Matching, events: Events, options: _core.ReadOptions, layout: Layout | None
    ) -> Iterator[dict[str, Any]]:
        if is_table(events):
            reader = open_table("the table", events, self.chamber, options, layout, borrow=True)
        elif isinstance(events, str | Path):
            refuse_count(layout)
            reader = open_file(events, self.chamber, options)
        else:
            refuse_count(layout)
            for frame in [events] if isinstance(events, Frame) else cast(Iterable[Frame], events):
                yield from matching.match_frame(view_of(frame), options)
            return
        while outputs := matching.match_next(reader):
            yield from outputs

    def _warn_of_unjudged(self, statistics: _core.Statistics) -> None:
        for events, why in (
            (statistics.unjudged - statistics.lacking_columns, "have a wire that the chamber lacks"),
            (statistics.lacking_columns, f"lack a column that the library needs ({self._rule.columns()})"),
        ):
            if events:
                warnings.warn(f"{events} events {why}, and went on whole and flagged", stacklevel=3)


def match(
    events: Events,
    library: str | Path = "shipped",
    conditions: str | Path | None = None,
    *,
    forward: Forward = "both",
    backend: Backend = "cpu",
    chamber: Chamber | None = None,
    layout: Layout | None = None,
    as_raw: bool = False,
    as_daemon: bool = False,
) -> Matched:
    """Makes a `Matcher`, and calls its `match` once."""
    matcher = Matcher(library, conditions, forward=forward, backend=backend)
    return matcher.match(events, chamber=chamber, layout=layout, as_raw=as_raw, as_daemon=as_daemon)
