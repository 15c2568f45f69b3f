"""Figures from few or repeated events are reported with honest errors."""

import csv
import re
from pathlib import Path

import pytest
from conftest import refusal, run
from test_train import MUONS, QUICK, needs_trainer, refused, simulate, train


def overlaid(stock, events=600):
    simulate("recorded.hits", "--channel", "none", "--events", stock, "--seed", 9)
    return simulate("in.hits", *MUONS, "--overlay", "recorded.hits", "--events", events)


def rejection_error(summary):
    return float(re.search(r"held-out events: .*rejection \S+ ± (\S+)%", summary)[1])


@needs_trainer
def test_held_out_events_share_no_recorded_background_and_errors_count_it():
    options = (*QUICK, "--method", "paper", "--templates", 24, "--held-out", 0.2)
    few = train(overlaid(30), *options)
    assert "On 120 held-out events" in few
    assert "repeat 6 backgrounds" in few
    many = train(overlaid(600), *options)
    assert "repeat" not in many
    assert rejection_error(few) > 2 * rejection_error(many)


@needs_trainer
def test_too_few_recorded_events_are_refused():
    assert "repeat the background of only 3" in refused(overlaid(3))


@needs_trainer
def test_only_the_default_method_merges_segments():
    sample = simulate("in.hits", *MUONS, "--events", 200)
    train(sample, *QUICK, "--templates", 12, "--rounds", 1, "--retention", 0.8, "--best-effort")
    assert "merged segments" in run("library", "show", "out.tpl")
    train(sample, *QUICK, "--templates", 12, "--method", "paper")
    assert "merged segments" not in run("library", "show", "out.tpl")


READERS = {
    "overlay": ("mdctrig", "simulate", "--events", 5, "-o", "out.hits", "--overlay"),
    "evaluate": ("mdctrig", "evaluate"),
    "display": ("mdctrig", "display", "-o", "out.svg"),
    "train": ("mdctrig-train", "--method", "frequent", "-o", "out.tpl"),
}


@pytest.fixture(params=["overlay", "evaluate", "display", pytest.param("train", marks=needs_trainer)])
def reader(request):
    return READERS[request.param]


def test_a_negative_track_is_background_only_if_the_user_says_so(reader):
    name, *command = reader
    with open(simulate("clean.csv", *MUONS, "--events", 100)) as file:
        hits = list(csv.DictReader(file))
    Path("in.csv").write_text(
        "event,layer,wire,track\n"
        + "".join(f"{hit['event']},{hit['layer']},{hit['wire']},{int(hit['track']) or -1}\n" for hit in hits)
    )
    assert "--background-track" in refusal(*command, "in.csv", name=name)
    run(*command, "in.csv", "--background-track=-1", name=name)


def test_a_smaller_chamber_does_not_pass_for_stcf(reader):
    name, *command = reader
    layers = "".join(f"{i},{i // 4},64,{200 + 20 * i},0,0\n" for i in range(24))
    Path("small.csv").write_text("layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n" + layers)
    assert "--geometry" in refusal(
        *command, simulate("in.csv", "--geometry", "small.csv", "--events", 100), name=name
    )


@pytest.mark.parametrize("use", ["overlay", "evaluate", pytest.param("train", marks=needs_trainer)])
def test_the_triggers_output_is_not_raw_data(use):
    name, *command = READERS[use]
    run("match", simulate("in.hits", "--events", 100), "-o", "kept.hits")
    assert "trigger's output" in refusal(*command, "kept.hits", name=name)
