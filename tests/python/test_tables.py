"""Dictionaries and data frames obey the rules of a hit CSV."""

from pathlib import Path

import mdctrig
import numpy as np
import pandas as pd
import pytest
from conftest import run
from mdctrig import Layout

from .samples import lists, random_hits, rows

HIT = {"event": [1], "layer": [2], "wire": [3]}


def packed(table, **options):
    return b"".join(frame.to_bytes() for frame in mdctrig.pack_hits(table, **options))


def test_rows_of_an_event_need_not_be_adjacent():
    hits = {"run": [1, 1, 2, 1, 1], "event": [9, 3, 9, 9, 3], "layer": [0] * 5, "wire": [4, 3, 2, 1, 0.0]}
    assert [
        (f.run, *lists(vars(f), ["numbers", "hit_begin", "wires"]).values()) for f in mdctrig.pack_hits(hits)
    ] == [
        (1, [9, 3], [0, 2, 4], [4, 1, 3, 0]),
        (2, [9], [0, 1], [2]),
    ]
    assert packed({name: [] for name in hits}) == b""


@pytest.mark.parametrize(
    "kind", ["int64", "int16", ">i4", "float16", "float64", "Int64", "category", "str", "O"]
)
def test_a_data_frame_gives_what_its_csv_gives(kind):
    table = pd.DataFrame(random_hits(20)).sample(frac=1, random_state=1).rename(columns=str.title)
    table["Pt_Mev"] = table["Pt_Mev"].where(table["Track"] != 0).astype("Float64")
    table["note"] = pd.Timestamp(0)
    table.to_csv("in.csv")
    run("convert", "in.csv", "-o", "cpp.hits")
    wires = table["Wire"].to_numpy().astype(kind) if kind == ">i4" else table["Wire"].astype(kind)
    assert packed({**table, "Wire": wires}) == packed(table) == Path("cpp.hits").read_bytes()


def test_a_row_may_be_an_event_with_lists():
    table = {"event": [7, 8, 9], "layer": [[1, 2], [], [3]], "wire": [[5, 6], [], [7]]}
    [frame] = mdctrig.pack_hits(table)
    assert (frame.numbers.tolist(), frame.hit_begin.tolist()) == ([7, 8, 9], [0, 2, 2, 3])
    assert packed(pd.DataFrame(table)) == frame.to_bytes()
    events = {"Event": [7, 8, 9], "Hits": [2, 0, 1]}
    assert next(mdctrig.pack_events(events, frame.hits())).to_bytes() == frame.to_bytes()


@pytest.mark.parametrize(
    ("table", "layout"),
    [
        ({"Layer": [2], "cell": [3], "tdc": [8]}, Layout(columns={"Wire": "cell"})),
        ({"id": [259], "tdc": [8]}, Layout(columns={"channel": "id"})),
        ({"id": [2 << 5 | 3 << 16], "tdc": [8]}, Layout(bit_field="id=system:5,layer:11,wire:16")),
        ({"layer": [3], "wire": [4], "tdc": [8]}, Layout(count_from_1=["layer", "wire"])),
        ({"layer": [2], "wire": [3], "tdc": [0.79]}, Layout(scales={"tdc": 10})),
        (
            {"N": [1], "layer": np.array([[2, 0]]), "wire": [[3]], "tdc": np.array([[8, 0]])},
            Layout(count="n"),
        ),
    ],
)
def test_a_layout_gives_the_ways_in(table, layout):
    [frame] = mdctrig.pack_hits({"event": [1]} | table, layout=layout)
    assert rows(frame.hits(), "layer", "wire", "tdc") == [(2, 3, 8)]


def test_frames_end_at_the_size_limit_or_at_the_events_asked_for():
    assert [len(frame) for frame in mdctrig.pack_hits(random_hits(1100), events_per_frame=500)] == [
        500,
        500,
        100,
    ]
    hits = {"layer": np.zeros(3_000_000, np.uint16), "wire": np.zeros(3_000_000, np.uint16)}
    frames = mdctrig.pack_events({"event": [0, 1, 2, 3], "hits": [1_000_000, 0, 1_000_000, 1_000_000]}, hits)
    assert [len(frame) for frame in frames] == [3, 1]
    with pytest.raises(mdctrig.FrameError, match="too many hits for a frame of 4 MiB"):
        mdctrig.pack_events({"event": [5], "hits": [3_000_000]}, hits)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"wire": [1024]}, "wire.*1024"),
        ({"wire": [65536]}, "wire.*65536"),
        ({"layer": [64]}, "layer.*64"),
        ({"event": [-1]}, "event.*-1"),
        ({"event": np.array([2.0**24], np.float32)}, "event.*round"),
        ({"tdc": [1.5]}, "tdc.*1.5"),
        ({"adc": [np.nan]}, "adc.*(empty|missing)"),
        ({"adc": np.ma.array([1], mask=True)}, "adc.*(empty|missing)"),
        ({"track": ["one"]}, "track.*one"),
        ({"tdc": [1j]}, "tdc is not a column of numbers"),
        ({"tdc": 1}, "tdc is not a column of numbers"),
        ({"wire": [1, 2]}, "wire has 2 entries, but event has 1"),
        ({"Wire": [3]}, "two columns are named wire"),
    ],
)
def test_values_are_never_wrapped_truncated_or_guessed(change, cause):
    with pytest.raises(mdctrig.FrameError, match=cause):
        packed(HIT | change)


def test_a_table_of_a_smaller_chamber_passes_only_if_the_chamber_is_named():
    hits = random_hits(100)
    hits["wire"] //= 2
    with pytest.raises(mdctrig.FrameError, match="smaller chamber"):
        mdctrig.match(hits)
    assert len(mdctrig.match(hits, chamber=mdctrig.STCF).frames[0]) == 100


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ({"event": [8, 8, 7]}, "hit 0 has event 8, but .* 7"),
        ({"Run": [0, 5, 5]}, "hit 1 has run 5, but .* 0"),
    ],
)
def test_hits_may_not_contradict_their_table_of_events(column, cause):
    hits = {"layer": [0, 1, 2], "wire": [3, 4, 5], **column}
    with pytest.raises(mdctrig.FrameError, match=cause):
        mdctrig.pack_events({"event": [7, 8], "hits": [1, 2]}, hits)


def test_a_masked_value_in_a_list_is_no_hit():
    with pytest.raises(mdctrig.FrameError, match="wire is empty"):
        mdctrig.pack_hits({"event": [1], "layer": [[0, 1]], "wire": [np.ma.array([0, 1], mask=[0, 1])]})
