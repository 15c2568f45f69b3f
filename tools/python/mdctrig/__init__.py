"""The mdctrig drift-chamber trigger in Python: matching, event files and links, on NumPy arrays."""

from ._core import VERSION
from .chamber import STCF, Chamber, Layer, Superlayer
from .errors import FrameError, LinkError
from .files import read_frames, read_hits, read_segments, write_frames
from .frame import PASSTHROUGH, UNJUDGED, Event, Frame, Segment, Table
from .links import Consumer, Keys, PlainConsumer, PlainProducer, Producer
from .matching import Matched, Matcher, match
from .tables import Layout, pack_events, pack_hits

__version__ = VERSION

__all__ = [
    "PASSTHROUGH",
    "STCF",
    "UNJUDGED",
    "Chamber",
    "Consumer",
    "Event",
    "Frame",
    "FrameError",
    "Keys",
    "Layer",
    "Layout",
    "LinkError",
    "Matched",
    "Matcher",
    "PlainConsumer",
    "PlainProducer",
    "Producer",
    "Segment",
    "Superlayer",
    "Table",
    "match",
    "pack_events",
    "pack_hits",
    "read_frames",
    "read_hits",
    "read_segments",
    "write_frames",
]
