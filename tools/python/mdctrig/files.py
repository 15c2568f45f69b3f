"""Event files: frames back to back."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .frame import HEADER_BYTES, Frame, FrameError, Header, Table


def read_frames(path: str | Path) -> Iterator[Frame]:
    """Streams the frames of a `.hits` file. A cut or corrupt one raises FrameError when it is reached."""
    if Path(path).suffix.lower() == ".csv":
        raise FrameError(f"{path}: only .hits files are read; give a CSV's columns to pack_hits")
    with open(path, "rb") as file:
        offset = 0
        while start := file.read(HEADER_BYTES):
            try:
                size = Header.from_bytes(start).size
                frame = Frame.from_bytes(start + file.read(size - HEADER_BYTES))
            except FrameError as error:
                raise FrameError(f"{path}, byte {offset}: {error}") from None
            yield frame
            offset += size


def write_frames(path: str | Path, frames: Iterable[Frame]) -> int:
    """Writes a `.hits` file, which replaces `path` only once it is whole. Returns the number of events."""
    target = Path(path).resolve()
    if target.suffix.lower() != ".hits":
        raise ValueError(f"{path}: the name of an event file ends in .hits")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no folder {target.parent}")
    events = 0
    with TemporaryDirectory(prefix=".mdctrig-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            for frame in frames:
                file.write(frame.to_bytes())
                events += len(frame)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    return events


def read_hits(path: str | Path) -> Table:
    """All hits of a `.hits` file, a row a hit. A file without frames gives no columns."""
    return _join(path, [frame.hits() for frame in read_frames(path)])


def read_segments(path: str | Path) -> Table:
    """All segments of a `.hits` file that the trigger wrote, a row a segment."""
    return _join(path, [frame.segments() for frame in read_frames(path)])


def _join(path: str | Path, tables: list[Table]) -> Table:
    if len({tuple(table) for table in tables}) > 1:
        raise FrameError(f"{path}: its frames differ in their columns; take them singly from read_frames")
    return {name: np.concatenate([table[name] for table in tables]) for name in (tables[0] if tables else ())}
