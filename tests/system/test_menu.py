"""Menus, in `match`, `evaluate`, the daemon and Python."""

import json
import re
import signal
from pathlib import Path

import mdctrig
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, refusal, run
from harness import PATIENT
from peers import GOODBYE, RECEIVER, RawPeer
from test_status import status

EXAMPLE = ROOT / "systemd/settings/menu.csv"
HEADER = "line,track,at_least,pair,flags,prescale\n"
MENU = HEADER + (
    "three_fast,pt_mev > 150 && !(abs(d0_mm) >= 2 * 10),3,,,\n"
    'jpsi,pt_mev > 400,,"charge == 0 and max(mass_mev, 0) > 2800",,\n'
    "close,layers >= 30,2,opening_rad < 0.7 && delta_z0_mm < 5,,4\n"
    "calorimeter,,,,0x100,\n"
    "off,,1,,,0\n"
)


@pytest.fixture
def events():
    """Collisions, of which every seventh has the flag 0x100. The file `menu.csv` has MENU."""
    Path("menu.csv").write_text(MENU)
    run("simulate", "--channel", "mix", "--events", 300, "-o", "in.hits")
    frames = list(mdctrig.read_frames("in.hits"))
    for frame in frames:
        frame.flags = np.where(frame.numbers % 7 == 0, 0x100, 0).astype(np.uint32)
    mdctrig.write_frames("in.hits", frames)
    return "in.hits"


def lines_by_hand(tracks):
    """The events for which each line of MENU holds, worked out from the table of tracks."""
    tracks = tracks.assign(
        x=tracks.pt_mev * np.cos(tracks.phi_rad),
        y=tracks.pt_mev * np.sin(tracks.phi_rad),
        z=tracks.pt_mev * tracks.tan_lambda,
    )
    tracks["p"] = np.hypot(tracks.pt_mev, tracks.z)
    pairs = tracks.merge(tracks, on="event", suffixes=("", "2")).query("found_track < found_track2")
    cosine = pairs.eval("(x * x2 + y * y2 + z * z2) / (p * p2)")
    pairs = pairs.assign(mass=np.sqrt(2 * pairs.p * pairs.p2 * (1 - cosine)), opening=np.arccos(cosine))
    fast = tracks.query("pt_mev > 150 and abs(d0_mm) < 20").groupby("event").size()
    return {
        "three_fast": set(fast[fast >= 3].index),
        "jpsi": set(
            pairs.query("pt_mev > 400 and pt_mev2 > 400 and charge + charge2 == 0 and mass > 2800").event
        ),
        "close": set(
            pairs.query("layers >= 30 and layers2 >= 30 and opening < 0.7 and abs(z0_mm - z0_mm2) < 5").event
        ),
        "calorimeter": set(range(0, 300, 7)),
        "off": set(tracks.event),
    }


def test_lines_hold_as_the_tracks_say_and_a_rejected_event_keeps_only_its_row(events):
    run("match", events, "-o", "all.csv", "--tracks", "all-tracks.csv")
    tables = "--lines", "lines.csv", "--event-table", "events.csv", "--tracks", "tracks.csv"
    printed = run("match", events, "--menu", "menu.csv", "-o", "kept.csv", *tables)
    lines, outcomes, all_tracks = map(pd.read_csv, ("lines.csv", "events.csv", "all-tracks.csv"))
    expected = lines_by_hand(all_tracks)
    assert all(expected.values())
    assert {name: set(rows.event) for name, rows in lines.groupby("line")} == expected

    accepting = lines.groupby("line").accepted.mean()
    assert accepting["jpsi"] == 1 and accepting["off"] == 0 and 0 < accepting["close"] < 0.6
    accepted = set(lines.event[lines.accepted == 1])
    assert list(outcomes.event) == list(range(300))
    assert list(outcomes.outcome) == ["accepted" if event in accepted else "rejected" for event in range(300)]
    assert f"{len(accepted)} events accepted, {300 - len(accepted)} rejected" in printed
    for part, whole in ("tracks.csv", "all-tracks.csv"), ("kept.csv", "all.csv"):
        wanted = pd.read_csv(whole).query("event in @accepted").reset_index(drop=True)
        pd.testing.assert_frame_equal(
            *(table.drop(columns="decision", errors="ignore") for table in (pd.read_csv(part), wanted))
        )

    matched = mdctrig.match(events, menu="menu.csv")
    assert list(matched.lines()["line"]) == list(lines.line)
    assert list(matched.event_table()["outcome"]) == list(outcomes.outcome)
    figures = json.loads(run("evaluate", events, "--menu", "menu.csv", "--json"))["menu"]
    assert figures["accepted"] == pytest.approx(len(accepted) / 300)
    alone = (
        lines.query("accepted == 1").groupby("event").filter(lambda rows: len(rows) == 1).line.value_counts()
    )
    assert [round(300 * row["alone"]) for row in figures["lines"]] == [
        alone.get(name, 0) for name in expected
    ]


def test_selection_and_conversion_keep_the_lines(events):
    run("match", events, "--menu", "menu.csv", "-o", "kept.hits", "--lines", "lines.csv")
    run("convert", "kept.hits", "--event", "100-199", "-o", "part.hits", "--lines", "part.csv")
    wanted = pd.read_csv("lines.csv").query("100 <= event < 200").reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("part.csv"), wanted)


def test_lines_past_the_first_64_decide_like_the_others(events):
    Path("long.csv").write_text(
        HEADER + "".join(f"over_{10 * i},pt_mev > {10 * i},,,,\n" for i in range(150))
    )
    matched = mdctrig.match(events, menu="long.csv", forward="tracks")
    fastest = pd.DataFrame(matched.tracks()).groupby("event").pt_mev.max()
    assert (
        pd.DataFrame(matched.lines()).groupby("event").size().to_dict()
        == np.ceil(fastest / 10).clip(0, 150).to_dict()
    )


def test_an_event_that_the_trigger_cannot_judge_or_passes_through_is_never_rejected():
    Path("never.csv").write_text("line,track\nnever,pt_mev < 0\n")
    Path("all.csv").write_text("condition,layer,wire,value\nprescale,,,1\n")
    every_wire = [(layer, wire) for layer, wires in enumerate(mdctrig.STCF.wires) for wire in range(wires)]
    hits = {"event": [0] + [1] * len(every_wire) + [2]}
    hits["layer"], hits["wire"] = zip((0, 0), *every_wire, (0, 0), strict=True)
    (frame,) = mdctrig.pack_hits(hits)
    frame.wires = np.append(frame.wires[:-1], 1000).astype(np.uint16)
    with pytest.warns(UserWarning):
        plain, passed = (
            mdctrig.match(frame, "shipped-templates", conditions, menu="never.csv")
            for conditions in (None, "all.csv")
        )
    assert list(plain.event_table()["outcome"]) == ["rejected", "past_limit", "accepted"]
    assert list(passed.event_table()["outcome"]) == ["accepted", "past_limit", "accepted"]
    assert set(plain.hits()["event"]) == {1, 2} and len(passed.hits()["event"]) == len(frame.wires)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,pt_mev = 5,,,,", "nothing can be assigned"),
        ("a,pt > 5,,,,", "has no 'pt': the variables are found_track, charge, pt_mev"),
        ("a,,,pt_mev > 5,,", "the variables are charge, mass_mev"),
        ("a,0 < d0_mm < 5,,,,", "join comparisons with &&"),
        ("a,abs(d0_mm < 5,,,,", "needs a closing bracket at its end"),
        ("a,pt_mev >,,,,", "needs a number"),
        ("a," + "(" * 40 + "1" + ")" * 40 + ",,,,", "nested too deeply"),
        ("a,pt_mev > 5,0,,,", "would switch off"),
        ("a,,,,1,", "which the trigger sets"),
        ("a,,,,,-1", "prescale"),
        ("first,,,,,", "comes twice"),
        ("=1+1,,,,,", "must start with a letter or digit"),
    ],
    ids=range(12),
)
def test_a_bad_menu_names_its_line_and_the_cause(row, cause):
    Path("bad.csv").write_text(f"{HEADER}first,,,,,\n{row}\n")
    said = refusal("--check", "--backend", "cpu", "--menu", "bad.csv", name="mdctrigd")
    assert "bad.csv, line 3" in said and cause in said


@pytest.mark.parametrize("text", [HEADER, HEADER + "off,,,,,0\n", "line,trak\na,pt_mev > 5\n"])
def test_a_menu_that_would_reject_everything_or_lose_a_cut_is_refused(text):
    Path("bad.csv").write_text(text)
    assert re.search(
        "reject every event|column 2 is none of line, track",
        refusal("--check", "--backend", "cpu", "--menu", "bad.csv", name="mdctrigd"),
    )


def test_the_daemon_decides_as_match_does_and_reloads_archives_and_counts_its_menu(rig, events):
    daemon = rig.daemon(
        "--library", "shipped", "--menu", "menu.csv", "--decision-directory", "decisions", *PATIENT
    )
    released = rig.enter_context(RawPeer(daemon.output))
    released.greet(RECEIVER)
    assert "frame version 2" in released.expect(GOODBYE).decode()

    def stream(name):
        receive = rig.receive(
            daemon.output, f"{name}.hits", "--events", 300, "--lines", f"{name}.csv", *PATIENT
        )
        rig.tool("send", events, "--to", daemon.input, *PATIENT).succeed()
        receive.succeed()
        (decision,) = {frame.decision for frame in mdctrig.read_frames(f"{name}.hits")}
        run(
            "match",
            events,
            "--menu",
            f"decisions/{decision:016x}/menu.csv",
            "-o",
            "again.hits",
            "--lines",
            "again.csv",
        )
        assert Path(f"{name}.csv").read_text() == Path("again.csv").read_text()
        assert next(mdctrig.read_frames("again.hits")).decision == decision
        return pd.read_csv(f"{name}.csv")

    lines = stream("first")
    close = lines.query("line == 'close'")
    metrics = daemon.metrics()
    assert metrics['line_held_events_total{line="close"}'] == len(close)
    assert metrics['line_accepted_events_total{line="close"}'] == close.accepted.sum()
    assert metrics["rejected_events_total"] == 300 - lines.query("accepted == 1").event.nunique()
    assert "three_fast: holds for" in status(daemon)["menu"]

    Path("menu.csv").write_text("line,track\nbad,pt_mev = 1\n")
    daemon.signal(signal.SIGHUP)
    daemon.await_log("menu.csv, line 2")
    assert stream("second").equals(lines)
    Path("menu.csv").write_text("line\nall\n")
    daemon.signal(signal.SIGHUP)
    daemon.await_log("reloaded")
    assert list(stream("third").event) == list(range(300))


@pytest.mark.parametrize(
    ("channel", "least", "most"), [("mix", 0.98, 1), ("none", 0, 0.02), ("cosmic", 0, 0.13)]
)
def test_the_example_menu_takes_collisions_and_little_else(channel, least, most):
    run("simulate", "--channel", channel, "--events", 500, "--seed", 77, "-o", "in.hits")
    menu = json.loads(run("evaluate", "in.hits", "--menu", EXAMPLE, "--json"))["menu"]
    assert least <= menu["efficiency" if channel == "mix" else "accepted"] <= most
