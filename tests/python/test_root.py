from pathlib import Path

import awkward as ak
import mdctrig
import numpy as np
import pytest
import uproot
from mdctrig.root import main

from .samples import lists, random_hits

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


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({}, ["--tdc", "time"], "no branch 'time': --tdc must name one of event, "),
        ({}, ["--tree", "ecal"], "--tree must name one of its trees: mdc"),
        ({"wire": [[1, 128]]}, [], "no wire 128 in layer 0"),
        ({"layer": [[0, 48]]}, [], "no wire 2 in layer 48"),
        ({"tdc": [[0.0, 0.5]]}, [], "tdc has 0.5"),
        ({"adc": [[1]]}, [], "branch 'adc' lacks one value for each of 'wire'"),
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
    with pytest.raises(SystemExit, match=r"^mdctrig-root: in\.root: [^\n]+$"):
        main(["in.root", "-o", "out.hits"])
