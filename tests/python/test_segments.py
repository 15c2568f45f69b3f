"""What the next stage takes: the chamber, and each segment's hits and place."""

import pickle
import runpy
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import mdctrig
import numpy as np
import pytest
from conftest import PACKAGE, ROOT, run
from mdctrig import STCF, Chamber

from .samples import IRREGULAR, rows, write_geometry

EXAMPLE = ROOT / "tools/examples/find_tracks.py"


def keep_all(chamber, *flags):
    """A library whose segments hold every hit of a track."""
    write_geometry("g.csv", chamber)
    Path("l.csv").write_text("trigger,recovery\n0x10,0xffffffff\n")
    run("library", "import", "l.csv", "--geometry", "g.csv", *flags, "-o", "l.tpl")
    return "l.tpl"


def angle(radians):
    return np.angle(np.exp(1j * radians))


def test_a_chamber_comes_alike_from_a_table_and_a_library():
    run("geometry", "-o", "stcf.csv")
    assert Chamber.from_csv("stcf.csv") == Chamber.from_library("shipped") == STCF != IRREGULAR
    assert Chamber.from_library(keep_all(IRREGULAR)) == pickle.loads(pickle.dumps(IRREGULAR)) == IRREGULAR
    assert IRREGULAR.superlayers == ((0, 4, 56, 94.25, 0.05), (4, 4, 160, 280, -0.07))
    with pytest.raises(ValueError, match="layer 0 must have 8 to 1024 wires"):
        Chamber("small", [IRREGULAR.layers[0]._replace(wires=7)])


def test_a_stereo_wire_is_a_straight_line_through_its_midpoint():
    x, y = IRREGULAR.position(4, 40, [-400, 250, 900])
    assert (x[1], y[1]) == IRREGULAR.position(4, 40)
    seen_from_midpoint = (x + 1j * y) / np.exp(1j * (0.177 + np.pi / 2))
    assert seen_from_midpoint == pytest.approx(253 + 650j * np.tan(-0.07) * np.array([-1, 0, 1]))
    with pytest.raises(ValueError, match="has no wire 40 in layer 0"):
        IRREGULAR.position([0, 0], [39, 40])


@pytest.mark.parametrize("flags", [[], ["--merged-segments"]], ids=["by_window", "merged"])
def test_segments_of_an_irregular_chamber_have_their_tracks_hits_and_place(flags):
    # In each event a spiral, of which some cross azimuth 0, with two hits on each wire.
    start, slope = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 2 * np.pi, 200), [-1e-3, 0, 1e-3]))
    event, layer = np.divmod(np.random.default_rng(1).permutation(16 * len(start)) // 2, 8)
    _, wires, radius, phi0, *_ = np.array(IRREGULAR.layers)[layer].T
    wire = np.round((start[event] + slope[event] * radius - phi0) * wires / (2 * np.pi)) % wires
    matched = mdctrig.match({"event": event, "layer": layer, "wire": wire}, keep_all(IRREGULAR, *flags))

    fits = []
    for _, number, _, hits, segments in matched.events():
        assert [segment.superlayer for segment in segments] == [0, 1]
        for segment in segments:
            assert segment.rows.tolist() == np.flatnonzero(hits["layer"] // 4 == segment.superlayer).tolist()
            assert len(segment.rows) == 8
            x, y = IRREGULAR.position(hits["layer"][segment.rows], hits["wire"][segment.rows])
            off_track = angle(np.arctan2(y, x) - start[number])
            gradient, offset = np.polyfit(np.hypot(x, y) - segment.radius_mm, off_track, 1)
            assert segment.radius_mm == IRREGULAR.superlayers[segment.superlayer].radius_mm
            assert abs(offset - slope[number] * segment.radius_mm) < np.pi / 40
            assert angle(segment.azimuth_rad - start[number]) == pytest.approx(offset)
            assert 0 <= segment.azimuth_rad <= 2 * np.pi
            assert np.tan(segment.direction_rad) == pytest.approx(gradient * segment.radius_mm, abs=1e-9)
            fits.append(segment[-3:])
    assert rows(matched.segments(IRREGULAR), "radius_mm", "azimuth_rad", "direction_rad") == fits


def test_a_segment_has_its_place_without_hits_but_no_direction_in_one_layer():
    hit = {"event": [1], "layer": [0], "wire": [10]}
    [event] = mdctrig.match(hit, keep_all(IRREGULAR), forward="segments").events()
    [segment] = event.segments
    assert segment.rows.size == 0 and np.isnan(segment.direction_rad)
    assert (segment.radius_mm, segment.azimuth_rad) == pytest.approx((76, np.pi / 2 - 0.196))


def test_segments_are_never_read_with_the_wrong_chamber():
    [frame] = mdctrig.match({"event": [1], "layer": [0], "wire": [10]}, keep_all(IRREGULAR))
    for wrong, chamber, cause in [
        (frame, STCF, "another chamber than STCF"),
        (replace(frame, segment_windows=[2 * 1024]), IRREGULAR, "superlayer 2"),
        (replace(frame, segment_hits=[1 << 40]), IRREGULAR, "has no wire"),
    ]:
        with pytest.raises(mdctrig.FrameError, match=cause):
            list(wrong.events(chamber))
        with pytest.raises(mdctrig.FrameError, match=cause):
            wrong.segments(chamber)


def test_the_example_finds_the_simulated_tracks():
    run("simulate", "--events", 100, "-o", "in.hits")
    truth = mdctrig.read_hits("in.hits")
    fast = (truth["track"] != 0) & (truth["pt_mev"] > 200)
    crossed = set(zip(truth["event"][fast], truth["track"][fast], truth["layer"][fast] // 6, strict=True))
    wanted = {track for track, count in Counter(key[:2] for key in crossed).items() if count >= 7}

    find_tracks = runpy.run_path(str(EXAMPLE))["find_tracks"]
    found, momentum_errors, tracks = set(), [], 0
    for event in mdctrig.match("in.hits").events():
        for track in find_tracks(event, STCF):
            tracks += 1
            hits = np.concatenate([event.segments[index].rows for index in track.segments])
            labels = event.hits["track"][hits]
            [(label, count)] = Counter(labels).most_common(1)
            if label != 0 and count > 0.6 * len(hits):
                found.add((event.number, label))
                pt_mev = event.hits["pt_mev"][hits][labels == label][0]
                momentum_errors.append(abs(abs(track.curvature) * pt_mev / 0.3 - 1))  # In a field of 1 T.
    assert len(wanted) > 150 and len(wanted & found) > 0.93 * len(wanted)
    assert len(found) > 0.9 * tracks and np.median(momentum_errors) < 0.15

    run("convert", "in.hits", "--event", 0, "-o", "one.hits")
    printed = subprocess.check_output([sys.executable, EXAMPLE, "one.hits"], env={"PYTHONPATH": PACKAGE})
    assert printed.startswith(b"event 0: azimuth")
