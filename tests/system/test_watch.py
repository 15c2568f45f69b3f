"""Retention without truth: `mdctrig efficiency`, and the daemon's watch."""

import json
from pathlib import Path

import mdctrig
import pytest
from conftest import ROOT, refusal, run
from harness import PATIENT, eventually
from test_status import status

#: Release 1.1's libraries, which lose tracks in the cases below.
FRAGILE = ROOT / "tests/shared/stored/release-1.1/stcf.tpl"
FRAGILE_TIMED = ROOT / "tests/shared/stored/release-1.1/stcf-timed.tpl"


def sample(fault=None, channel="pipijpsi-ee"):
    """Writes labelled events to `in.hits`, and the same without truth to `raw.hits`."""
    run("simulate", "--channel", channel, "--events", 300, "-o", "in.hits")
    hits = mdctrig.read_hits("in.hits")
    if fault == "late":
        hits["tdc"] = hits["tdc"] + 200
    if fault == "dead":
        hits = {name: column[hits["layer"] // 6 != 1] for name, column in hits.items()}
    mdctrig.write_frames("in.hits", mdctrig.pack_hits(hits))
    mdctrig.write_frames(
        "raw.hits", mdctrig.pack_hits({name: hits[name] for name in ("event", "layer", "wire", "tdc")})
    )


@pytest.mark.parametrize(("fault", "library"), [(None, FRAGILE), ("dead", FRAGILE), ("late", FRAGILE_TIMED)])
def test_efficiency_is_near_the_true_retention(fault, library):
    sample(fault)
    truth = json.loads(
        run("evaluate", "in.hits", "--library", library, "--as-daemon", "--no-tracks", "--json")
    )
    found = json.loads(run("efficiency", "raw.hits", "--library", library, "--json"))
    assert found["track_hit_retention"] == pytest.approx(truth["signal_retention"], abs=0.015)
    assert 0 < found["track_hit_retention_error"] < 0.02
    for parts in "by_superlayer", "by_pt":
        assert sum(part["track_hits"] for part in found[parts]) == found["track_hits"]
    assert f"keeps {100 * found['track_hit_retention']:.2f}%" in run(
        "efficiency", "raw.hits", "--library", library
    )


def test_efficiency_says_when_it_cannot_measure():
    sample(channel="none")
    assert json.loads(run("efficiency", "raw.hits", "--json"))["tracks"] < 10
    run("match", "raw.hits", "-o", "kept.hits")
    assert "the trigger's output" in refusal("efficiency", "kept.hits")


def watched(rig, library, until):
    """Streams `raw.hits` until the daemon's metrics pass a test, and returns what `status` then shows."""
    daemon = rig.daemon("--library", library, *PATIENT)
    rig.tool("receive", "--from", daemon.output, "--discard", *PATIENT)
    rig.tool("send", "raw.hits", "--to", daemon.input, "--rate", 2000, "--repeat", 1000, *PATIENT)
    eventually(lambda: until(daemon.metrics()), daemon)
    return status(daemon)


@pytest.mark.parametrize(
    ("fault", "library", "trouble"),
    [
        (None, FRAGILE, None),
        ("dead", FRAGILE, "in superlayer 0 is"),
        ("late", FRAGILE_TIMED, "the retention is"),
    ],
)
def test_the_watch_names_a_loss_and_only_a_loss(rig, fault, library, trouble):
    sample(fault)
    shown = watched(rig, library, lambda metrics: metrics["watch_tracks"] >= 400)
    assert shown["watch"].startswith("retention ")
    assert trouble in shown["trouble"] if trouble else "LOSING" not in shown["trouble"]


def test_a_stream_without_tracks_is_no_loss(rig):
    sample(channel="none")
    shown = watched(rig, FRAGILE, lambda metrics: metrics["watch_cpu_seconds_total"] > 0.03)
    assert shown["watch"].startswith("too few tracks") and "LOSING" not in shown["trouble"]


def test_status_says_why_the_watch_is_off(rig):
    assert status(rig.daemon("--watch", "off"))["watch"] == "off: the setting watch is off"
    Path("other.csv").write_text("".join(run("geometry").splitlines(keepends=True)[:25]))
    run("library", "export", "shipped-templates", "-o", "templates.csv")
    run("library", "import", "templates.csv", "--geometry", "other.csv", "-o", "other.tpl")
    assert status(rig.daemon("--library", "other.tpl"))["watch"] == "off: the conditions name no field"
