"""Figures from few or repeated events say how little they know."""

import re

from conftest import run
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
