"""`calibrate` learns a drift relation without truth, and a wrong relation does no harm."""

import json
from pathlib import Path

import mdctrig
import numpy as np
import pandas as pd
import pytest
from conftest import run

REAL_DRIFT = "--drift-bend", 1, "--drift-tail", 0.05, 200, "--tdc-unit", 5000, -2


def tracking(events, *options):
    return json.loads(run("evaluate", events, *options, "--json"))["tracking"]


def with_layer_offsets(source, target, offsets):
    frames = list(mdctrig.read_frames(source))
    for frame in frames:
        frame.tdc = frame.tdc + offsets[frame.wires // 1024]
    mdctrig.write_frames(target, frames)


def test_a_bent_falling_relation_with_a_zero_for_each_layer_is_learned():
    offsets = np.random.default_rng(1).integers(-200, 200, 48, np.int32)
    for name, options in ("raw", ("--no-truth", "--seed", 1)), ("test", ("--full-truth", "--seed", 2)):
        run("simulate", "--channel", "mix", "--events", 800, *REAL_DRIFT, *options, "-o", "even.hits")
        with_layer_offsets("even.hits", f"{name}.hits", offsets)
    said = run("calibrate", "raw.hits", "--tdc-per-ns", 2, "-o", "c.csv", "--report", "page.html")
    assert "tdc falls with time" in said
    assert all(title in Path("page.html").read_text() for title in ("Drift curves", "Drift residuals"))
    zeros = pd.read_csv("c.csv").query("condition == 'drift_tdc_zero'")["value"].astype(float)
    assert abs(zeros - offsets - 5000).max() < 16

    found = tracking("test.hits", "--conditions", "c.csv")
    assert found["timed"] > 0.85
    for name, limit in {"pt_percent": 0.95, "z0_mm": 3.2, "d0_mm": 0.43}.items():
        assert found["resolution"][name] < limit

    learned = Path("c.csv").read_text()
    run("simulate", "--channel", "none", "--events", 20, "-o", "empty.hits")
    said = run("calibrate", "empty.hits", "-o", "c.csv")
    assert "No drift relation: it needs 20" in said and "drift relation: kept" in said
    assert Path("c.csv").read_text() == learned


def test_the_relation_in_force_stays_unless_the_sample_shows_a_better_one():
    for zero, stays in (0, True), (30, False), (30, True):
        run("simulate", "--events", 300, "--tdc-unit", zero, 1, "-o", "in.hits")
        assert ("fits as well" in run("calibrate", "in.hits", "-o", "c.csv")) == stays
        assert ("drift_curve" in Path("c.csv").read_text()) == (zero != 0)


def test_times_that_say_nothing_give_no_relation():
    run("simulate", "--events", 100, "-o", "in.hits")
    frames = list(mdctrig.read_frames("in.hits"))
    for frame in frames:
        frame.tdc = np.random.default_rng(1).permutation(frame.tdc)
    mdctrig.write_frames("shuffled.hits", frames)
    assert "No drift relation" in run("calibrate", "shuffled.hits", "-o", "c.csv")
    assert "Drift relation" not in run("calibrate", "in.hits", "--no-drift", "--field", 1.5, "-o", "c.csv")
    assert Path("c.csv").read_text().split() == ["condition,layer,wire,value", "field,,,1.5"]


@pytest.mark.parametrize("unit", [(0, 1.2), (0, 0.5), (100, 1), (250, -1)])
def test_a_relation_that_does_not_fit_is_no_worse_than_wires_alone(unit):
    sample = "simulate", "--channel", "mix", "--events", 600, "--full-truth"
    run(*sample, "--no-tdc", "-o", "wires.hits")
    run(*sample, "--tdc-unit", *unit, "-o", "other.hits")
    wires, other = tracking("wires.hits"), tracking("other.hits")
    assert other["efficiency"] > wires["efficiency"] - 0.002
    assert other["fakes"] + other["clones"] < wires["fakes"] + wires["clones"] + 0.003
    for name, from_wires in wires["resolution"].items():
        assert other["resolution"][name] < 1.02 * from_wires
