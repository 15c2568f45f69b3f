"""Times Python's `match` against the chain's own time, for each kind of input."""

from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

import mdctrig
from mdctrig.matching import Events


class Timing(NamedTuple):
    microseconds: float  #: Of the whole call, for an event.
    ratio: float  #: To the chain's own time in the same call.


def time_match(path: str | Path, library: str = "shipped", repeats: int = 5) -> dict[str, Timing]:
    """Medians, by kind of input. The table has the columns and types that `read_hits` gives."""
    frames = list(mdctrig.read_frames(path))
    count = sum(map(len, frames))

    def once(events: Events) -> Timing:
        start = perf_counter()
        matched = mdctrig.match(events, library)
        seconds = perf_counter() - start
        return Timing(1e6 * seconds / count, seconds / matched.chain_seconds)

    table = mdctrig.read_hits(path)
    as_pandas_reads = {name: table[name].astype("i8") for name in table.keys() - {"run", "flags"}}
    inputs: dict[str, Events] = {
        "frames": frames,
        "a file": path,
        "a table": table,
        "a table of 64-bit integers": as_pandas_reads,
    }
    runs = {kind: [once(events) for _ in range(repeats)] for kind, events in inputs.items()}
    return {kind: Timing(*map(median, zip(*timings, strict=True))) for kind, timings in runs.items()}
