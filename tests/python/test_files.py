"""The package and the C++ programs each read what the other wrote."""

import csv
from pathlib import Path

import mdctrig
import numpy as np
import pytest
from conftest import run

from .samples import lists, random_hits


def read_csv(path):
    with open(path) as file:
        rows = list(csv.DictReader(file))
    return {name: [float(r[name]) if name == "pt_mev" else int(r[name], 0) for r in rows] for name in rows[0]}


def test_both_languages_write_the_same_bytes():
    hits = random_hits(1030)
    assert mdctrig.write_frames("python.hits", mdctrig.pack_hits(hits)) == 1030
    run("convert", "python.hits", "-o", "all.csv")
    assert lists(read_csv("all.csv"), hits) == lists(hits)
    run("convert", "all.csv", "-o", "cpp.hits")
    assert Path("cpp.hits").read_bytes() == Path("python.hits").read_bytes()


def test_output_of_the_trigger_reads_as_its_csv_does():
    mdctrig.write_frames("in.hits", mdctrig.pack_hits(random_hits(20), events_per_frame=7))
    run("match", "in.hits", "-o", "kept.hits")
    run("match", "in.hits", "-o", "kept.csv", "--segments", "segments.csv")
    assert lists(mdctrig.read_hits("kept.hits")) == read_csv("kept.csv")
    assert lists(mdctrig.read_segments("kept.hits")) == read_csv("segments.csv")
    mdctrig.write_frames("copy.hits", mdctrig.read_frames("kept.hits"))
    assert Path("copy.hits").read_bytes() == Path("kept.hits").read_bytes()


def test_rows_of_an_event_need_not_be_adjacent():
    hits = {"run": [1, 1, 2, 1, 1], "event": [9, 3, 9, 9, 3], "layer": [0] * 5, "wire": [4, 3, 2, 1, 0.0]}
    assert [
        (f.run, *lists(vars(f), ["numbers", "hit_begin", "wires"]).values()) for f in mdctrig.pack_hits(hits)
    ] == [
        (1, [9, 3], [0, 2, 4], [4, 1, 3, 0]),
        (2, [9], [0, 1], [2]),
    ]


def test_shuffled_rows_are_gathered_as_convert_gathers_them():
    random = np.random.default_rng(1)
    hits = {
        name: random.integers(count, size=500)
        for name, count in zip(("run", "event", "layer", "wire"), (2, 9, 48, 128), strict=True)
    }
    np.savetxt("in.csv", np.column_stack(list(hits.values())), "%d", ",", header=",".join(hits))
    run("convert", "in.csv", "-o", "cpp.hits")
    assert b"".join(frame.to_bytes() for frame in mdctrig.pack_hits(hits)) == Path("cpp.hits").read_bytes()
    assert list(mdctrig.pack_hits({name: [] for name in hits})) == []


def test_a_frame_ends_at_the_size_limit():
    hits = {"layer": np.zeros(3_000_000, np.uint16), "wire": np.zeros(3_000_000, np.uint16)}
    frames = mdctrig.pack_events({"event": [0, 1, 2, 3], "hits": [1_000_000, 0, 1_000_000, 1_000_000]}, hits)
    assert [len(frame) for frame in frames] == [3, 1]
    with pytest.raises(mdctrig.FrameError, match="event 5 is larger"):
        list(mdctrig.pack_events({"event": [5], "hits": [3_000_000]}, hits))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"wire": [1024]}, "wire has 1024"),
        ({"wire": [65536]}, "wire has 65536"),
        ({"layer": [64]}, "layer has 64"),
        ({"event": [-1]}, "event has -1"),
        ({"tdc": [1.5]}, "tdc has 1.5"),
        ({"adc": [np.nan]}, "adc has nan"),
        ({"track": ["1"]}, "track is not a column of numbers"),
        ({"wire": [1, 2]}, "differ in length"),
    ],
)
def test_values_are_never_wrapped_or_truncated(change, cause):
    with pytest.raises(mdctrig.FrameError, match=cause):
        list(mdctrig.pack_hits({"event": [1], "layer": [2], "wire": [3]} | change))


def test_every_cut_and_every_changed_byte_is_refused():
    data = next(mdctrig.pack_hits({"event": [1], "layer": [2], "wire": [3], "tdc": [4]})).to_bytes()
    for at in range(len(data)):
        Path("cut.hits").write_bytes(data + data[: at or 1])
        with pytest.raises(mdctrig.FrameError, match=f"cut.hits, byte {len(data)}: the frame is cut short"):
            mdctrig.read_hits("cut.hits")
        with pytest.raises(mdctrig.FrameError):
            mdctrig.Frame.from_bytes(data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :])


def test_a_csv_is_not_taken_for_a_corrupt_event_file():
    Path("hits.csv").write_text("event,layer,wire\n1,2,3\n")
    with pytest.raises(mdctrig.FrameError, match="pack_hits"):
        mdctrig.read_hits("hits.csv")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    Path("out.hits").write_text("old")
    good, bad = mdctrig.pack_hits(random_hits(2), events_per_frame=1)
    bad.tdc = bad.tdc[1:]
    with pytest.raises(mdctrig.FrameError, match="tdc has 107 values"):
        mdctrig.write_frames("out.hits", [good, bad])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.hits", "old")]


def test_a_geometry_from_a_spreadsheet_gives_the_chamber_that_the_programs_see():
    rows = ["My chamber", '"Layer";superlayer;Wires;radius_mm;phi0_rad;stereo_rad', "1;0;20,0;2;0;0", ";;;;;"]
    Path("g.csv").write_text("\r\n".join([*rows, "# inner", "0;0;16;1;0;0"]), "utf-8-sig")
    Path("hits.csv").write_text("event,layer,wire\n1,1,19\n")
    run("convert", "hits.csv", "--geometry", "g.csv", "-o", "out.hits")
    assert next(mdctrig.read_frames("out.hits")).chamber == mdctrig.Chamber.from_csv("g.csv").id
