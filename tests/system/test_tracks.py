"""Tracks through match, convert, the daemon, Python, evaluate and display."""

import json
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import mdctrig
import numpy as np
import pandas as pd
import pytest
from conftest import refusal, run
from peers import GOODBYE, RECEIVER, RawPeer

COLUMNS = (
    "run,event,found_track,charge,pt_mev,phi_rad,tan_lambda,d0_mm,z0_mm,hits,layers,stereo_layers,"
    "first_layer,chi2,timed,t0_ns"
)


@pytest.fixture
def events():
    run("simulate", "--channel", "mix", "--events", 200, "--seed", 5, "-o", "in.hits")
    return "in.hits"


def conditions(*rows, name="c.csv"):
    Path(name).write_text("\n".join(["condition,layer,wire,value", *rows, ""]))
    return name


def figures(*simulation):
    run("simulate", *simulation, "--seed", 77, "--full-truth", "-o", "sample.hits")
    return json.loads(run("evaluate", "sample.hits", "--json"))["tracking"]


def test_the_track_table_agrees_with_the_hits_in_csv_frames_and_python(events):
    run("match", events, "-o", "kept.csv", "--tracks", "tracks.csv")
    assert Path("tracks.csv").read_text().split()[0] == COLUMNS
    hits, tracks = pd.read_csv("kept.csv"), pd.read_csv("tracks.csv")
    assert len(tracks) > 600
    assert (tracks["found_track"] == tracks.groupby("event").cumcount() + 1).all()
    layers = hits[hits["found_track"] > 0].groupby(["event", "found_track"])["layer"]
    assert np.array_equal(layers.agg(["size", "nunique", "min"]), tracks[["hits", "layers", "first_layer"]])

    run("match", events, "--forward", "both,tracks", "-o", "kept.hits")
    run("convert", "kept.hits", "-o", "again.csv", "--tracks", "tracks-again.csv")
    run("convert", "kept.csv", "-o", "read-back.csv")
    assert Path("again.csv").read_text() == Path("read-back.csv").read_text() == Path("kept.csv").read_text()
    assert Path("tracks-again.csv").read_text() == Path("tracks.csv").read_text()

    matched = mdctrig.match(events, forward="hits,tracks")
    from_python = matched.tracks()
    counts = pd.DataFrame(matched.hits()).groupby(["event", "found_track"]).size().rename("count")
    assert pd.DataFrame(from_python).join(counts, on=["event", "found_track"]).eval("hits == count").all()
    assert ",".join(from_python) == COLUMNS
    for name, values in from_python.items():
        assert np.array_equal(values, tracks[name].to_numpy().astype(values.dtype)), name


def test_tracks_change_no_kept_hit_and_do_not_depend_on_backend_or_threads(events):
    outputs = set()
    for options in ("--backend", "reference", "--threads", 1), ("--backend", "cpu", "--threads", 3):
        run("match", events, "--forward", "both,tracks", *options, "-o", "kept.hits")
        outputs.add(Path("kept.hits").read_bytes())
    assert len(outputs) == 1
    assert np.array_equal(mdctrig.read_hits("kept.hits")["wire"], mdctrig.match(events).hits()["wire"])


def test_the_field_is_in_the_decision_only_with_tracks(events):
    field = conditions("field,,,1.5")
    run("match", events, "-o", "plain.hits")
    run("match", events, "--conditions", field, "-o", "field.hits")
    assert Path("plain.hits").read_bytes() == Path("field.hits").read_bytes()
    cases = (None, "both"), (None, "tracks"), (field, "tracks")
    assert len({mdctrig.Matcher(conditions=given, forward=forward).decision for given, forward in cases}) == 3


def test_events_that_go_on_whole_or_are_past_the_limit_say_so(events):
    hits = pd.DataFrame(mdctrig.read_hits(events))[["event", "layer", "wire"]].query("event < 20")
    every_wire = [(20, layer, wire) for layer in range(48) for wire in range(128 + 32 * (layer // 6))]
    hits = pd.concat([hits, pd.DataFrame([*every_wire, (19, 0, 1000)], columns=hits.columns)])
    options = {"library": "shipped-templates", "forward": "hits,tracks"}
    with pytest.warns(UserWarning, match="1 events (are past the tracker's limits|have a wire)") as said:
        filtered = mdctrig.match(hits, **options)
        passed = mdctrig.match(hits, conditions=conditions("prescale,,,1"), **options)
    assert len(said) == 4
    assert list(filtered.table("events")["outcome"]) == ["accepted"] * 20 + ["past_limit"]
    assert set(filtered.tracks()["event"]) == set(range(19))
    assert (filtered.hits()["event"] == 20).sum() > 4096

    assert len(passed.hits()["wire"]) == len(hits)
    on_tracks = (pd.DataFrame(matched.hits()).query("found_track > 0") for matched in (filtered, passed))
    assert np.array_equal(*(table[["event", "layer", "wire", "found_track"]] for table in on_tracks))


def test_another_chamber_gives_tracks_once_its_field_is_named():
    run("geometry", "-o", "stcf.csv")
    geometry = pd.read_csv("stcf.csv").query("layer < 36")
    geometry.assign(radius_mm=1.3 * geometry["radius_mm"]).to_csv("other.csv", index=False)
    Path("all.csv").write_text(
        "trigger,recovery\n" + "".join(f"{1 << 8 * row:#x},{1 << 8 * row:#x}\n" for row in range(6))
    )
    run("library", "import", "all.csv", "--geometry", "other.csv", "-o", "other.tpl")
    muons = "--channel", "muon", "--pt-min", 500, "--pt-max", 500, "--events", 100
    run("simulate", "--geometry", "other.csv", "--field", 1.5, *muons, "-o", "in.hits")
    match = "match", "in.hits", "--library", "other.tpl", "-o", "kept.hits", "--tracks", "tracks.csv"
    assert "field,,,1.5" in refusal(*match)
    assert json.loads(run("evaluate", "in.hits", "--library", "other.tpl", "--json"))["tracking"] is None
    run(*match, "--conditions", conditions("field,,,1.5"))
    tracks = pd.read_csv("tracks.csv").query("layers > 30")
    assert len(tracks) > 70 and not tracks["timed"].any()
    assert tracks["pt_mev"].median() == pytest.approx(500, rel=0.03)


def test_the_daemon_gives_the_tracks_of_match_counts_them_and_refuses_a_released_consumer(rig, events):
    daemon = rig.daemon("--library", "shipped", "--forward", "hits,tracks", "--threads", 2)
    released = rig.enter_context(RawPeer(daemon.output))
    released.greet(RECEIVER, frame_version=1)
    assert "frame version 2" in released.expect(GOODBYE).decode()
    daemon.await_log("frame version 2")

    receiver = rig.receive(daemon.output, "kept.hits", "--tracks", "received.csv", "--events", 200)
    rig.tool("send", events, "--to", daemon.input).succeed()
    receiver.succeed()
    run("match", events, "-o", "offline.hits", "--tracks", "offline.csv")
    assert sorted(Path("received.csv").read_text().split()) == sorted(Path("offline.csv").read_text().split())
    assert (
        len({frame.decision for name in ("kept.hits", "offline.hits") for frame in mdctrig.read_frames(name)})
        == 1
    )
    tracks, metrics = pd.read_csv("offline.csv"), daemon.metrics()
    assert (metrics["tracks_total"], metrics["timed_tracks_total"]) == (len(tracks), tracks["timed"].sum())
    assert f"{len(tracks) / 200:.2f} an event" in run("status", daemon.address())


@pytest.mark.parametrize("times", [(), ("--no-tdc",)])
def test_most_particles_of_collisions_are_found_once(times):
    found = figures("--channel", "mix", "--events", 1500, *times)
    assert found["efficiency"] > 0.96 and found["prompt_efficiency"] > 0.985
    assert found["fakes"] < 0.025 and found["clones"] < 0.02
    assert found["signal_hits_on_tracks"] > 0.93
    limits = (
        {"pt_percent": 9, "z0_mm": 55, "d0_mm": 4} if times else {"pt_percent": 0.9, "z0_mm": 3, "d0_mm": 0.4}
    )
    assert all(found["resolution"][name] < limit for name, limit in limits.items()), found["resolution"]


@pytest.mark.parametrize(("channel", "least"), [("displaced", 0.955), ("cosmic", 0.98)])
def test_tracks_from_elsewhere_are_found_once(channel, least):
    found = figures("--channel", channel, "--pt-min", 150, "--events", 1000)
    assert found["efficiency"] > least and found["clones"] < 0.04


def test_evaluate_reports_tracks_unless_told_not_to():
    run("simulate", "--channel", "mix", "--events", 200, "--full-truth", "-o", "in.hits")
    text = run("evaluate", "in.hits", "--report", "page.html", "--threads", 1)
    assert "findable particles found" in text
    assert text == run("evaluate", "in.hits", "--threads", 3)
    for quantity in "pT", "polar angle", "radius of origin":
        for title in "Track finding", "Fakes and clones", "Resolution of pT":
            assert f"{title} against {quantity}" in Path("page.html").read_text()
    assert "findable" not in run("evaluate", "in.hits", "--no-tracks")


@pytest.mark.parametrize("forward", [None, "hits,tracks", "tracks"])
def test_display_draws_each_track_through_its_hits(forward):
    muons = "--channel", "muon", "--tracks", 3, "--pt-min", 200, "--pt-max", 300, "--background", 0
    run("simulate", *muons, "--events", 1, "-o", "event.hits")
    if forward:
        run("match", "event.hits", "--forward", forward, "-o", "kept.hits")
    assert "3 tracks" in run("display", "kept.hits" if forward else "event.hits", "-o", "tracks.svg")
    run("display", "event.hits", "-o", "hits.svg")
    lines = ElementTree.parse("tracks.svg").findall("{*}g[@class='tracks']/{*}polyline")
    drawn = np.array(
        [complex(*map(float, point.split(","))) for line in lines for point in line.get("points").split()]
    )
    circles = ElementTree.parse("hits.svg").findall("{*}g[@class='signal kept']/{*}circle")
    hits = np.array([complex(float(circle.get("cx")), float(circle.get("cy"))) for circle in circles])
    assert len(lines) == 3 and len(hits) > 100
    assert np.median(abs(hits[:, None] - drawn).min(axis=1)) < 10
