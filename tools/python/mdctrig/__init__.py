"""Event files and links of the mdctrig drift-chamber trigger, as NumPy arrays."""

from .chamber import STCF, Chamber
from .files import read_frames, read_hits, read_segments, write_frames
from .frame import PASSTHROUGH, UNJUDGED, Frame, FrameError, Table
from .packing import pack_events, pack_hits

__all__ = [
    "PASSTHROUGH",
    "STCF",
    "UNJUDGED",
    "Chamber",
    "Frame",
    "FrameError",
    "Table",
    "pack_events",
    "pack_hits",
    "read_frames",
    "read_hits",
    "read_segments",
    "write_frames",
]
