"""The next stage in outline: joins the trigger's segments into tracks that come from the beam line.

Usage: python find_tracks.py EVENTS.hits [LIBRARY]
"""

import sys
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import mdctrig
import numpy as np


class Track(NamedTuple):
    azimuth_rad: float  #: At the beam line.
    curvature: float  #: In 1/mm. At radius r the track has turned by asin(curvature × r / 2) in azimuth.
    segments: list[int]  #: Indices into the event's.


def candidates(event: mdctrig.Event, chamber: mdctrig.Chamber) -> Iterator[tuple[float, Track]]:
    """A circle through the beam line for each pair of axial segments, with a score and what lies on it."""
    superlayer = np.array([segment.superlayer for segment in event.segments], int)
    hits = np.array([len(segment.rows) for segment in event.segments])
    fits = [(segment.radius_mm, segment.azimuth_rad, segment.direction_rad) for segment in event.segments]
    radius, azimuth, direction = np.reshape(fits, (-1, 3)).T
    # A stereo wire is up to half its length times its angle to the side of where a track met it.
    layers = [chamber.layers[chamber.superlayers[index].first_layer] for index in superlayer]
    sideways = np.array([abs(layer.stereo_rad) * (layer.z_max_mm - layer.z_min_mm) / 2 for layer in layers])
    for a, b in combinations(np.flatnonzero(sideways == 0), 2):
        if superlayer[a] == superlayer[b] or np.cos(azimuth[b] - azimuth[a]) < 0:
            continue
        chord = abs(radius[b] * np.exp(1j * (azimuth[b] - azimuth[a])) - radius[a])
        curvature = 2 * np.sin(azimuth[b] - azimuth[a]) / chord
        turned = np.arcsin(np.clip(curvature * radius / 2, -1, 1))  # It is also the track's direction there.
        start = azimuth[a] - turned[a]
        miss = abs(np.angle(np.exp(1j * (azimuth - turned - start)))) * radius / (sideways + 20)
        near = np.flatnonzero((miss < 1) & (abs(direction - turned) < 0.5))
        worth = np.minimum(hits, 6) * (1 - miss / 2)
        best = {superlayer[index]: int(index) for index in sorted(near, key=worth.__getitem__)}
        yield worth[list(best.values())].sum(), Track(start % (2 * np.pi), curvature, list(best.values()))


def find_tracks(event: mdctrig.Event, chamber: mdctrig.Chamber) -> Iterator[Track]:
    """The best candidates that cross most superlayers, and share at most two segments with better ones."""
    taken: set[int] = set()
    for _, track in sorted(candidates(event, chamber), reverse=True):
        if 2 * len(track.segments) > len(chamber.superlayers) and len(taken & set(track.segments)) <= 2:
            taken.update(track.segments)
            yield track


if __name__ == "__main__":
    matched = mdctrig.match(*sys.argv[1:3])
    for event in matched.events():
        for azimuth, curvature, segments in find_tracks(event, matched.chamber):
            rows = np.concatenate([event.segments[index].rows for index in segments])
            layers = len(set(event.hits["layer"][rows]))
            print(f"event {event.number}: azimuth {azimuth:.3f}, {1e3 * curvature:+.2f}/m, {layers} layers")
