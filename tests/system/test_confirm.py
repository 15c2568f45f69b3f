"""The shipped two-stage libraries; training both stages, and tuning a threshold, as users do them."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, program, refusal, run
from mdctrig import pack_hits, read_hits, write_frames
from test_train import MUONS, QUICK, evaluate, needs_trainer, provenance, refused, simulate, train

QUICK_GATE = (*QUICK, "--rounds", 4)
BOTH_STAGES = (*QUICK_GATE, "--network-steps", 800)
CONDITIONS = "condition,layer,wire,value\nnoisy,3,all,\ndead,20,0..63,\ntdc_min,,,-50\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("confirm")


@pytest.fixture(scope="module")
def sample(folder):
    return simulate(folder / "sample.hits", *MUONS, "--events", 700, "--seed", 1)


@pytest.fixture(scope="module")
def unseen(folder):
    return simulate(folder / "unseen.hits", *MUONS, "--events", 1000, "--seed", 2)


@pytest.fixture(scope="module")
def trained(folder, sample):
    train(sample, *BOTH_STAGES, "--retention", 0.98, output=folder / "trained.tpl")
    return folder / "trained.tpl"


@pytest.fixture(scope="module")
def plain(folder, sample):
    """Without hard cases, so the retention alone has set its threshold."""
    train(sample, *BOTH_STAGES, "--retention", 0.98, "--no-hard-cases", output=folder / "plain.tpl")
    return folder / "plain.tpl"


def figures(events, library, *options):
    result = evaluate(events, *options, library=library)
    return result["signal_retention"], result["background_rejection"]


class TestShipped:
    @pytest.mark.parametrize(
        ("library", "background", "retention", "rejection"),
        [("shipped", 1, 0.992, 0.93), ("shipped", 3, 0.99, 0.85), ("shipped-timed", 1, 0.992, 0.965)],
    )
    def test_on_the_five_channels(self, library, background, retention, rejection):
        events = simulate("in.hits", "--channel", "mix", "--background", background, "--events", 3000)
        kept, rejected = figures(events, library)
        assert kept >= retention
        assert rejected >= rejection

    @pytest.mark.parametrize("channel", ["pipijpsi-ee", "pipijpsi-mumu", "kkjpsi", "lambda", "xi"])
    def test_each_channel_keeps_its_slow_tracks(self, channel):
        assert figures(simulate("in.hits", "--channel", channel, "--events", 3000), "shipped")[0] >= 0.99

    @pytest.mark.parametrize(
        "options",
        [
            "--channel cosmic --pt-min 150",
            "--channel displaced --pt-min 150",
            "--channel mix --efficiency 0.9",
            "--channel mix --dead-wires 0.02",
            "--channel mix --dead-boards 1",
            "--channel mix --dead-layers 1",
        ],
    )
    def test_odd_tracks_and_damage_cost_no_more_than_with_templates_alone(self, options):
        events = simulate("in.hits", *options.split(), "--events", 1000)
        templates_keep = figures(events, "shipped-templates")[0]
        for library in ("shipped", "shipped-timed"):
            assert figures(events, library)[0] >= templates_keep


@needs_trainer
class TestTraining:
    def test_both_stages_keep_the_promise_and_leave_a_third_of_what_templates_do(self, trained, unseen):
        retention, rejection = figures(unseen, trained)
        assert 0.98 <= retention < 0.99
        assert 1 - rejection < (1 - figures(unseen, "shipped-templates")[1]) / 3

    def test_times_and_charges_are_read_only_on_request(self, sample, unseen, trained):
        assert "a network on wires," in run("library", "show", trained)
        summary = train(sample, *BOTH_STAGES, "--retention", 0.98, "--use", "tdc,adc")
        assert "a network on wires, tdc and adc" in summary
        for kind in ("pairs from a decay", "shifted times", "another gain"):
            assert re.search(rf"\n  {kind} .* hits, floor ", summary)
        retention, rejection = figures(unseen, "out.tpl")
        assert retention >= 0.98
        assert 1 - rejection < 0.8 * (1 - figures(unseen, trained)[1])

    def test_hard_cases_save_tracks_that_the_sample_lacks(self, trained, plain):
        decays = "--channel", "v0", "--min-distance", 650, "--pt-min", 800, "--max-distance", 750
        decays = simulate("decays.hits", *decays, "--events", 500)
        assert 1 - figures(decays, trained)[0] < (1 - figures(decays, plain)[0]) / 2

    def test_conditions_count_in_the_promise(self, sample, unseen):
        Path("conditions.csv").write_text(CONDITIONS)
        conditions = ("--conditions", "conditions.csv")
        assert "conditions.csv alone drops" in refused(sample, *conditions, "--retention", 0.99)
        assert "a network on wires," in train(sample, *BOTH_STAGES, *conditions, "--retention", 0.93)
        assert 0.93 <= figures(unseen, "out.tpl", *conditions)[0] < 0.95

    def test_the_seed_decides_the_library_and_the_threads_do_not(self, sample):
        options = (sample, *QUICK, "--rounds", 1, "--templates", 8, "--network-steps", 20, "--retention", 0.5)
        train(*options, "--threads", 1, output="one.tpl")
        train(*options, "--threads", 3, output="three.tpl")
        assert Path("one.tpl").read_bytes() == Path("three.tpl").read_bytes()

    def test_a_retention_out_of_reach_is_written_only_on_request(self, sample):
        options = (
            sample,
            *QUICK,
            "--rounds",
            1,
            "--templates",
            4,
            "--network-steps",
            5,
            "--retention",
            0.9999,
        )
        command = [program("mdctrig-train"), *map(str, options), "-o", "out.tpl"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert "--retention 0.9999 cannot be reached" in done.stderr.splitlines()[-1]
        assert (done.returncode, Path("out.tpl").exists()) == (1, False)
        train(*options, "--best-effort")
        assert "cannot be reached" in provenance()["shortfall"]

    def test_tuning_on_the_training_sample_judges_by_its_held_out_events(self, sample, plain):
        run("library", "tune", plain, sample, "--retention", 0.98, "-o", "out.tpl")
        assert provenance()["tuned-on"].startswith("250 events")
        assert provenance()["held-out-result"] == provenance(plain)["held-out-result"]
        Path("window.csv").write_text("condition,layer,wire,value\ntdc_max,,,100000\n")
        tune = "library", "tune", plain, sample
        run(*tune, "--retention", 0.9, "--conditions", "window.csv", "-o", "out.tpl")
        assert provenance()["tuned-on"].startswith("250 events")
        hits = read_hits(sample)
        order = np.lexsort((hits["tdc"], hits["event"]))
        write_frames("sorted.hits", pack_hits({name: column[order] for name, column in hits.items()}))
        run("library", "tune", plain, "sorted.hits", "--retention", 0.98, "-o", "out.tpl")
        assert provenance()["tuned-on"].startswith("250 events")
        more = simulate("more.hits", "--events", 10, "--seed", 9)
        assert "was trained on" in refusal(*tune, more, "--retention", 0.9, "-o", "out.tpl")

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ("--use time", "--use"),
            ("--use adc", "no adc column"),
            ("--use tdc --templates-only", "--use has no effect with --templates-only"),
            ("--templates-only --method paper", "--templates-only has no effect"),
            ("--gate-share 0", "--gate-share"),
        ],
    )
    def test_bad_options_are_refused_by_name(self, options, cause):
        assert cause in refused(simulate("in.hits", "--no-adc", "--events", 10), *options.split())


class TestTune:
    def test_a_threshold_moves_both_ways_and_holds_on_unseen_events(self, sample, unseen):
        rejections = []
        for retention in (0.9, 0.995):
            run("library", "tune", "shipped", sample, "--retention", retention, "-o", "out.tpl")
            kept, rejected = figures(unseen, "out.tpl")
            assert 0.6 < (1 - kept) / (1 - retention) <= 1
            assert provenance()["retention"] == str(retention)
            rejections.append(rejected)
        assert rejections[0] > rejections[1]

    def test_a_threshold_that_loses_hard_cases_is_reported(self, sample):
        old = ROOT / "tests" / "shared" / "stored" / "release-1.1" / "stcf.tpl"
        summary = run("library", "tune", old, sample, "--retention", 0.99, "-o", "out.tpl")
        assert re.search(r"pairs from a decay .* under its floor of 93%", summary)

    def test_a_library_keeps_the_pt_range_that_it_was_tuned_for(self, sample):
        options = sample, "--retention", 0.97
        run("library", "tune", "shipped", *options, "--pt-min", 300, "--pt-max", 800, "-o", "first.tpl")
        run("library", "tune", "first.tpl", *options, "-o", "out.tpl")
        assert (provenance()["pt-min"], provenance()["pt-max"]) == ("300", "800")
        assert Path("out.tpl").read_bytes() == Path("first.tpl").read_bytes()

    def test_the_retention_holds_at_a_level_of_background_that_few_events_have(self, unseen):
        busy = (*MUONS, "--background", 4, "--events")
        samples = (unseen, simulate("busy.hits", *busy, 200, "--seed", 3))
        summary = run("library", "tune", "shipped", *samples, "--retention", 0.97, "-o", "out.tpl")
        assert "1 × usual" in summary
        assert figures(simulate("fresh.hits", *busy, 500, "--seed", 4), "out.tpl")[0] >= 0.97

    @pytest.mark.parametrize(
        ("library", "events", "retention", "cause"),
        [
            ("shipped-templates", (), 0.9, "no network"),
            ("shipped", (), 0.9999, "cannot be reached"),
            ("shipped", ("--no-truth",), 0.9, "no truth"),
            ("shipped-timed", ("--no-tdc",), 0.9, "no tdc column"),
            ("shipped-timed", ("--tdc-unit", 4900, -1), 0.9, "far from the range"),
        ],
    )
    def test_what_cannot_be_tuned_is_refused(self, library, events, retention, cause):
        sample = simulate("in.hits", "--events", 100, *events)
        assert cause in refusal("library", "tune", library, sample, "--retention", retention, "-o", "out.tpl")
        assert not Path("out.tpl").exists()
