"""Event files and links of the mdctrig drift-chamber trigger, as NumPy arrays."""

from .chamber import STCF, Chamber
from .files import read_frames, read_hits, read_segments, write_frames
from .frame import PASSTHROUGH, UNJUDGED, Frame, FrameError, Table
from .link.consumer import Consumer
from .link.plain import PlainConsumer, PlainProducer
from .link.producer import Producer
from .link.sockets import Keys, LinkError
from .packing import pack_events, pack_hits

__all__ = [
    "PASSTHROUGH",
    "STCF",
    "UNJUDGED",
    "Chamber",
    "Consumer",
    "Frame",
    "FrameError",
    "Keys",
    "LinkError",
    "PlainConsumer",
    "PlainProducer",
    "Producer",
    "Table",
    "pack_events",
    "pack_hits",
    "read_frames",
    "read_hits",
    "read_segments",
    "write_frames",
]
