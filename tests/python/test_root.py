from pathlib import Path

import awkward as ak
import mdctrig
import numpy as np
import pytest
import uproot
from mdctrig.root import main, read_root

from .samples import IRREGULAR, lists, random_hits, rows, write_geometry

BRANCHES = {"event": "evtNo", "layer": "layerId", "wire": "cellId", "pt_mev": "pt"}
OPTIONS = ["--event", "evtNo", "--layer", "layerId", "--wire", "cellId", "--pt-mev", "pt"]


def convert(branches, *options, kind="mktree"):
    with uproot.recreate("in.root") as file:
        getattr(file, kind)("mdc", branches)
    main(["in.root", "-o", "out.hits", *options])


@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
@pytest.mark.parametrize("entry", ["hit", "event"])
def test_both_shapes_of_tree_give_the_hits(kind, entry):
    hits = random_hits(30)
    branches = {BRANCHES.get(name, name): column for name, column in hits.items()}
    if entry == "event":
        branches = {
            name: column[::108] if name in ("run", "evtNo") else ak.unflatten(column, np.full(30, 108))
            for name, column in branches.items()
        }
    convert(branches, *OPTIONS, kind=kind)
    assert lists(mdctrig.read_hits("out.hits"), hits) == lists(hits)


def test_entries_can_number_the_events_and_empty_ones_stay():
    counts = np.arange(9000) % 2
    convert(
        {name: ak.unflatten(np.ones(4500, int), counts) for name in ("layer", "wire")}, "--event", "@entry"
    )
    frames = list(mdctrig.read_frames("out.hits"))
    assert np.concatenate([frame.numbers for frame in frames]).tolist() == list(range(9000))
    assert mdctrig.read_hits("out.hits")["event"].tolist() == list(range(1, 9000, 2))


@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
@pytest.mark.parametrize(
    ("branches", "options", "expected"),
    [
        pytest.param(
            {"event": [3, 3], "RUN": [8, 9], "Layer": [0, 4], "wire": [2, 7], "TDC": [5, 6], "Track": [2, 0]},
            [],
            {"run": [8, 9], "event": [3, 3], "layer": [0, 4], "tdc": [5, 6], "track": [2, 0]},
            id="capitals",
        ),
        pytest.param(
            {
                "event": [1, 2, 3],
                "n": [1, 0, 2],
                "layer": np.arange(9).reshape(3, 3),
                "wire": np.ones((3, 3)),
            },
            ["--count", "n"],
            {"event": [1, 3, 3], "layer": [0, 6, 7]},
            id="fixed_arrays",
        ),
        pytest.param(
            {"event": [[4], [2]], "layer": [[9], [8, 7]], "wire": [[1], [2, 3]]},
            [],
            {"event": [4, 2, 2], "layer": [9, 8, 7], "wire": [1, 2, 3]},
            id="event_in_vector",
        ),
        pytest.param(
            {"event": [1, 1, 1], "id": [127, 128, 11519]},
            ["--channel", "id"],
            {"layer": [0, 1, 47], "wire": [127, 0, 351]},
            id="channel",
        ),
        pytest.param(
            {"event": [1], "cellID": [[3 | 40 << 5 | 300 << 16]]},
            ["--bit-field", "cellID=system:5,layer:11,cell:16", "--wire", "cell"],
            {"layer": [40], "wire": [300]},
            id="bit_field",
        ),
        pytest.param(
            {
                "event": [1],
                "layer": [[1, 48]],
                "cell": [[128, 1]],
                "tdc": [[101.5, -0.26]],
                "adc": [[0.5, 1]],
            },
            [
                "--column",
                "wire=cell",
                "--column",
                "adc=",
                "--count-from-1",
                "layer,wire",
                "--scale",
                "tdc=10",
            ],
            {"layer": [0, 47], "wire": [127, 0], "tdc": [1015, -3]},
            id="names_origins_and_scales",
        ),
    ],
)
def test_trees_as_experiments_store_them(branches, options, expected, kind):
    arrays = {
        name: ak.Array(values) if isinstance(values, list) else values for name, values in branches.items()
    }
    convert(arrays, *options, kind=kind)
    assert lists(mdctrig.read_hits("out.hits"), expected) == expected


@pytest.mark.parametrize(("kind", "mark"), [("mktree", "_"), ("mkrntuple", ".")])
def test_of_two_detectors_one_must_be_named_and_lends_nothing_to_the_other(kind, mark):
    branches = {
        "event": ak.Array([1]),
        "tof": ak.Array([[{"layer": 1, "wire": 2, "tdc": 3}]]),
        "dc": ak.Array([[{"layer": 20, "wire": 30}]]),
    }
    with pytest.raises(SystemExit, match=f"tof{mark}(layer|wire)"):
        convert(branches, kind=kind)
    convert(branches, "--layer", f"dc{mark}layer", "--wire", f"dc{mark}wire", kind=kind)
    hits = mdctrig.read_hits("out.hits")
    assert rows(hits, "layer", "wire") == [(20, 30)] and "tdc" not in hits


@pytest.mark.parametrize("entries", [3, 9000], ids=["in_one_read", "in_two"])
def test_two_entries_with_one_number_are_refused(entries):
    ones = ak.unflatten(np.ones(entries, int), np.ones(entries, int))
    with pytest.raises(SystemExit, match=r"entry 0|two entries are event 0"):
        convert({"event": np.arange(entries) % (entries - 1), "layer": ones, "wire": ones})
    assert not Path("out.hits").exists()


def test_another_chamber_may_count_from_1_and_its_table_is_never_replaced():
    write_geometry("g.csv", IRREGULAR, first=1)
    options = "--geometry", "g.csv", "--geometry-from-1"
    convert({"event": np.array([1]), "id": np.array([41])}, "--channel", "id", *options)
    [frame] = read_root("in.root", branches={"channel": "id"}, chamber=IRREGULAR)
    assert frame.to_bytes() == Path("out.hits").read_bytes()
    assert (frame.chamber, rows(frame.hits(), "layer", "wire")) == (IRREGULAR.id, [(1, 1)])
    with pytest.raises(SystemExit, match=r"would replace the input g\.csv"):
        main(["in.root", "--channel", "id", "-o", "g.csv", *options])


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, ["--tdc", "time"], "lacks these columns: time; it has event, "),
        ({}, ["--tree", "ecal"], "--tree must name one of its trees: mdc"),
        ({"wire": [[1, 128]]}, [], "layer 0 wire 128, which the chamber STCF"),
        ({"layer": [[0, 48]]}, [], "layer 48 wire 2, which the chamber STCF"),
        ({"tdc": [[0.0, 0.5]]}, [], "tdc.*0.5"),
        ({"adc": [[1]]}, [], "adc has 1 values, where 2 are needed"),
        ({"layer": np.zeros((1, 2), int), "wire": np.zeros((1, 2), int)}, [], "padding"),
        ({"layer": [0], "wire": [0]}, ["--event", "@entry"], "one entry a hit"),
    ],
)
def test_a_mistake_is_named_and_the_output_stays(change, options, cause):
    Path("out.hits").write_text("old")
    branches = {"event": [1], "layer": [[0, 0]], "wire": [[1, 2]]} | change
    with pytest.raises(SystemExit, match=f"^mdctrig-root: in.root: .*{cause}"):
        convert({name: ak.Array(values) for name, values in branches.items()}, *options)
    assert Path("out.hits").read_text() == "old"


def test_a_cut_file_is_refused():
    convert(random_hits(30))
    Path("in.root").write_bytes(Path("in.root").read_bytes()[:9000])
    with pytest.raises(SystemExit, match=r"^mdctrig-root: in\.root: the file is cut short[^\n]+$"):
        main(["in.root", "-o", "out.hits"])


def test_two_files_may_not_have_the_same_event():
    convert({name: np.array([1]) for name in ("event", "layer", "wire")})
    with pytest.raises(SystemExit, match="an earlier file has event 1 of run 0"):
        main(["in.root", "in.root", "-o", "two.hits"])
    assert not Path("two.hits").exists()
