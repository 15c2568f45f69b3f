"""A table is read as it was meant, or refused."""

import gzip
import json
from pathlib import Path

import mdctrig
import numpy as np
import pytest
from conftest import refusal, run

TRACK = [(layer, wires // 8) for layer, wires in enumerate(mdctrig.STCF.wires)]


def table(header, rows, name="table.csv"):
    Path(name).write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return name


def read(path, *flags):
    run("convert", path, *flags, "-o", "read.hits")
    return mdctrig.read_hits("read.hits")


def wires(hits):
    return list(zip(hits["layer"], hits["wire"], strict=True))


@pytest.mark.parametrize("period", [6, 48], ids=["within superlayers", "through the chamber"])
def test_layers_may_count_either_way_beside_a_superlayer(period):
    rows = [(0, layer // 6, layer % period, wire) for layer, wire in TRACK]
    assert wires(read(table("event,superlayer,layer,wire", rows))) == TRACK
    packed = [(0, 3 | superlayer << 5 | layer << 10 | wire << 16) for _, superlayer, layer, wire in rows]
    flags = "--bit-field", "cellID=system:5,superlayer:5,layer:6,nphi:11", "--column", "wire=nphi"
    assert wires(read(table("event,cellID", packed), *flags)) == TRACK


def test_a_superlayer_that_fits_neither_way_is_refused():
    path = table("event,superlayer,layer,wire", [(0, 7 - layer // 6, layer, wire) for layer, wire in TRACK])
    assert "--column superlayer=" in refusal("convert", path, "-o", "out.hits")
    assert wires(read(path, "--column", "superlayer=")) == TRACK


@pytest.mark.parametrize(
    "flags", [("--scale", "tdc=2"), ("--column", "wire=cell"), ("--count-from-1", "wire")]
)
def test_options_for_tables_are_refused_where_there_is_none(flags):
    run("simulate", "--events", 1, "-o", "in.hits")
    assert "no effect" in refusal("convert", "in.hits", *flags, "-o", "out.hits")
    assert "no effect" in refusal("simulate", *flags, "-o", "out.hits")


def test_so_is_a_layout_in_python():
    run("simulate", "--events", 1, "-o", "in.hits")
    layout = mdctrig.Layout(scales={"tdc": 2})
    with pytest.raises(mdctrig.FrameError, match="no effect"):
        mdctrig.read_hits("in.hits", layout=layout)
    with pytest.raises(mdctrig.FrameError, match="no effect"):
        mdctrig.match(mdctrig.read_frames("in.hits"), layout=layout)

    with pytest.raises(mdctrig.FrameError, match="no effect"):
        mdctrig.read_hits("in.hits", layout=mdctrig.Layout(count="n"))


def test_a_library_column_that_nearly_has_a_known_name_is_refused():
    path = table("trigger,recovery,superlayer", [("0x1", "0x1", 3)])
    assert "superlayers" in refusal("library", "import", path, "-o", "out.tpl")


def test_a_track_0_that_looks_like_a_track_is_not_taken_for_background():
    rows = [(0, layer, wire + 40 * track, track) for track in (0, 1) for layer, wire in TRACK]
    path = table("event,layer,wire,track", rows)
    assert "--background-track none" in refusal("evaluate", path)
    assert json.loads(run("evaluate", path, "--background-track", "none", "--json"))["signal_hits"] == 96


def test_barcodes_are_renumbered_and_any_negative_track_may_be_background():
    tracks = [2**52, 2**52, 2**52 + 2**32, 1, 0, -5, -(2**40)]
    path = table("event,layer,wire,track", [(0, 0, wire, track) for wire, track in enumerate(tracks)])
    found = read(path, "--background-track", "negative,0")["track"].tolist()
    assert found[0] == found[1]
    assert len({0, *found[1:4]}) == 4
    assert found[3:] == [1, 0, 0, 0]


def test_identical_events_of_one_name_are_one_in_any_format():
    run("simulate", "--events", 10, "-o", "a.hits")
    run("convert", "a.hits", "-o", "a.csv")
    run("convert", "a.hits", "--event", "3-7", "-o", "b.hits")
    run("simulate", "--events", 2, "--seed", 2, "-o", "namesakes.hits")
    run("convert", "a.csv", "b.hits", "a.hits", "namesakes.hits", "-o", "all.hits")
    assert run("info", "all.hits").startswith("12 events")


def test_salvage_of_a_file_without_a_frame_changes_nothing():
    run("simulate", "--events", 3, "-o", "out.hits")
    before = Path("out.hits").read_bytes()
    for content in gzip.compress(before), before[:-1]:
        Path("in.hits").write_bytes(content)
        refusal("convert", "in.hits", "--salvage", "-o", "out.hits")
        assert Path("out.hits").read_bytes() == before


def test_named_index_levels_and_jagged_arrays_are_columns():
    import awkward
    import pandas

    hits = {"run": [1, 2], "event": [5, 5], "layer": [0, 1], "wire": [3, 4]}
    for index in "run", ["run", "event"]:
        assert [frame.run for frame in mdctrig.pack_hits(pandas.DataFrame(hits).set_index(index))] == [1, 2]
    jagged = awkward.Array({"event": [1, 2, 3], "layer": [[0, 1], [], [2]], "wire": [[3, 4], [], [5]]})
    for given in jagged, {name: jagged[name] for name in jagged.fields}:
        (frame,) = mdctrig.pack_hits(given)
        assert np.array_equal(frame.hit_begin, [0, 2, 2, 3])
        assert wires(frame.hits()) == [(0, 3), (1, 4), (2, 5)]
        assert len(mdctrig.match(given).frames[0]) == 3
