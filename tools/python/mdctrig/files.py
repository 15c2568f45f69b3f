"""Event files: `.hits`, which is frames back to back, and hit CSV."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from . import _core
from .chamber import Chamber
from .errors import FrameError, raising
from .frame import Frame, Table, join, view_of
from .links import no_receiving
from .tables import Layout, frames_from, read_options, refuse_count


def read_frames(
    path: str | Path, chamber: Chamber | None = None, *, layout: Layout | None = None
) -> Iterator[Frame]:
    """Streams the frames of an event file. Raises FrameError on reaching a truncated or corrupt frame."""
    refuse_count(layout)
    yield from frames_from(open_file(path, None, read_options(chamber, layout)))


def read_hits(path: str | Path, chamber: Chamber | None = None, *, layout: Layout | None = None) -> Table:
    """All hits of an event file, one row per hit. A file without frames gives no columns."""
    return join(path, (frame.hits() for frame in read_frames(path, chamber, layout=layout)))


def read_segments(path: str | Path, chamber: Chamber | None = None) -> Table:
    """All segments of a `.hits` file that the trigger wrote, as `Frame.segments` gives them."""
    return join(path, (frame.segments(chamber) for frame in read_frames(path)))


def write_frames(path: str | Path, frames: Iterable[Frame]) -> int:
    """Writes an event file, which replaces `path` only once it is whole. Returns the number of events."""
    Path(path).parent.stat()
    events = 0
    with raising(FrameError), no_receiving() as refuse_if_received, closing(_core.Writer(path)) as writer:
        for frame in frames:
            writer.write(view_of(frame))
            refuse_if_received(frame)
            events += len(frame)
        writer.commit()
    return events


def open_file(path: str | Path, chamber: Chamber | None, options: _core.ReadOptions) -> _core.EventReader:
    Path(path).stat()  # A missing file raises Python's usual FileNotFoundError.
    with raising(FrameError):
        return _core.read_file(path, chamber.core if chamber else None, options)
