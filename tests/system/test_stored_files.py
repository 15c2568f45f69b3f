"""The files that release 1.2 wrote still open, whole, and mean the same."""

import mdctrig
import pandas as pd
import pytest
from conftest import ROOT, run

STORED = ROOT / "tests/shared/stored/release-1.2"
LIBRARY = ROOT / "tests/shared/stored/release-1.1/stcf.tpl"


def test_a_stored_frame_of_version_2_has_its_tracks_lines_and_outcomes():
    tables = ["--tracks", "tracks.csv", "--lines", "lines.csv", "--event-table", "events.csv"]
    run("convert", STORED / "kept.hits", "-o", "hits.csv", *tables)

    assert len(pd.read_csv("hits.csv")) == 381
    assert list(pd.read_csv("events.csv").outcome) == ["accepted", "rejected", "accepted", "rejected"]
    tracks = pd.read_csv("tracks.csv")
    assert list(tracks.charge) == [1, 1, -1, -1, 1, -1, -1]
    assert list(tracks.pt_mev) == pytest.approx([744, 1197, 873, 213, 1189, 448, 1205], abs=0.5)
    lines = pd.read_csv("lines.csv").query("event == 2")
    assert list(lines.line) == ["prompt", "long_track", "two_tracks", "jpsi", "unbiased"]
    assert list(lines.accepted) == [1, 1, 1, 1, 0]


def test_a_stored_menu_and_drift_relation_give_the_stored_decision():
    rule = ["--library", LIBRARY, "--conditions", STORED / "conditions.csv", "--menu", STORED / "menu.csv"]
    run("match", STORED / "events.hits", *rule, "--forward", "hits,segments,tracks", "-o", "kept.hits")

    (now,) = mdctrig.read_frames("kept.hits")
    (stored,) = mdctrig.read_frames(STORED / "kept.hits")
    assert now.decision == stored.decision == 0xA28800DCE16F5E10
    assert list(now.outcome) == list(stored.outcome) == [0, 1, 0, 1]
