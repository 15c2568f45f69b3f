"""mdctrig-train as its users run it, and the library that was shipped from it."""

import csv
import json
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, program, refusal, run

needs_trainer = pytest.mark.skipif(not (BIN / "mdctrig-train").exists(), reason="built without the trainer")

QUICK = ("--steps", 60, "--batch", 128)
QUICK_SEARCH = (*QUICK, "--templates-only", "--templates", 24, "--rounds", 6, "--copies", 1)


def simulate(path, *options):
    run("simulate", *options, "-o", path)
    return path


def train(*arguments, output="out.tpl"):
    return run(*arguments, "-o", output, name="mdctrig-train")


def refused(*arguments):
    return refusal(*arguments, "-o", "out.tpl", name="mdctrig-train")


def evaluate(events, *options, library="out.tpl"):
    return json.loads(run("evaluate", events, "--library", library, "--json", *options))


def provenance(library="out.tpl"):
    return dict(line.split(": ", 1) for line in run("library", "show", library).splitlines()[1:])


def templates(library="out.tpl"):
    run("library", "export", library, "-o", "exported.csv")
    with open("exported.csv") as file:
        return [(int(row["trigger"], 16), int(row["recovery"], 16)) for row in csv.DictReader(file)]


def by_pt(figures):
    return {part["pt_min_mev"]: part["hit_on_track_efficiency"] for part in figures["by_pt"] if part["hits"]}


MUONS = ("--channel", "muon", "--tracks", 4, "--pt-min", 150)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("train") / "sample.hits", *MUONS, "--events", 600, "--seed", 1)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("train") / "unseen.hits", *MUONS, "--events", 1000, "--seed", 2)


def test_the_shipped_templates_keep_single_muons_in_every_pt_interval():
    muons = simulate("muons.hits", "--channel", "muon", "--background", 0, "--events", 30000, "--seed", 11)
    figures = evaluate(muons, library="shipped-templates")
    assert figures["templates"] <= 104
    efficiencies = by_pt(figures)
    assert len(efficiencies) >= 9
    for pt, efficiency in efficiencies.items():
        assert efficiency >= (0.99 if pt >= 150 else 0.97), pt


@pytest.mark.parametrize("background", [1, 2, 3])
@pytest.mark.parametrize("channel", ["pipijpsi-ee", "pipijpsi-mumu", "kkjpsi", "lambda", "xi"])
def test_the_shipped_templates_keep_every_channel(channel, background):
    events = simulate("in.hits", "--channel", channel, "--background", background, "--events", 1500)
    figures = evaluate(events, "--pt-edges", 150, library="shipped-templates")
    assert by_pt(figures)[150] >= 0.99
    assert figures["background_rejection"] >= (0.7 if background == 1 else 0.55)


@needs_trainer
class TestMethods:
    def test_default_meets_the_retention_on_unseen_events_and_beats_the_paper(self, sample, unseen):
        summary = train(sample, *QUICK_SEARCH, "--retention", 0.98)
        train(sample, *QUICK, "--templates", 24, "--method", "paper", output="paper.tpl")
        ours, papers = evaluate(unseen), evaluate(unseen, library="paper.tpl")
        assert ours["templates"] <= 24
        assert ours["signal_retention"] >= max(0.98, papers["signal_retention"])
        assert ours["background_rejection"] > papers["background_rejection"]
        for part in ("paper", "recoveries", "triggers", "exchange", "150-200 MeV/c", "superlayer 7"):
            assert f"\n  {part} " in summary

    def test_the_seed_decides_the_library_and_the_threads_do_not(self, sample):
        options = (sample, *QUICK, "--templates", 12, "--rounds", 2, "--retention", 0.8, "--best-effort")
        options += ("--templates-only",)
        train(*options, "--threads", 1, output="one.tpl")
        train(*options, "--threads", 3, output="three.tpl")
        train(*options, "--threads", 1, "--seed", 2, output="other.tpl")
        assert Path("one.tpl").read_bytes() == Path("three.tpl").read_bytes()
        assert templates("one.tpl") != templates("other.tpl")

    def test_paper_learns_shows_its_loss_and_records_its_settings(self, sample, unseen):
        command = [program("mdctrig-train"), sample, "--method", "paper", "--steps", "300", "--beta", "1.5"]
        done = subprocess.run([*command, "--seed", "5", "-o", "out.tpl"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        totals = [float(line.split()[-1]) for line in done.stderr.splitlines() if " total " in line]
        assert len(totals) == 10
        assert totals[-1] < totals[0]
        figures = evaluate(unseen)
        assert figures["signal_retention"] > 0.94
        assert figures["background_rejection"] > 0.6
        made = provenance()
        assert (made["method"], made["seed"], made["beta"], made["batch"]) == ("paper", "5", "1.5", "512")
        assert "retention" not in made

    def test_the_sample_hash_names_the_hits_and_not_their_format(self, sample, unseen):
        run("convert", sample, "-o", "sample.csv")
        hashes = []
        for events in (sample, "sample.csv", unseen):
            train(events, "--method", "frequent")
            hashes.append(provenance()["sample-hash"])
        assert hashes[0] == hashes[1] != hashes[2]

    def test_frequent_recovers_only_its_trigger(self, sample):
        train(sample, "--method", "frequent", "--templates", 300)
        made = templates()
        assert len(set(made)) == 300
        assert all(trigger == recovery for trigger, recovery in made)

    def test_geometric_needs_its_variants_when_hits_go_missing(self):
        options = (*MUONS, "--background", 0, "--events", 300, "--efficiency")
        perfect, lossy = simulate("perfect.hits", *options, 1), simulate("lossy.hits", *options, 0.9)
        train("--method", "geometric", "--templates", 206)
        assert evaluate(perfect)["signal_retention"] > 0.95
        assert evaluate(lossy)["signal_retention"] < 0.8
        train("--method", "geometric", "--templates", 206, "--missing-hits")
        assert evaluate(lossy)["signal_retention"] > 0.9

    def test_runs_on_shape_groups_merge_into_a_wider_library(self, sample, unseen):
        for shape in ("straight", "inclined"):
            train(
                sample,
                *QUICK,
                "--method",
                "paper",
                "--shape",
                shape,
                "--templates",
                20,
                output=f"{shape}.tpl",
            )
        run("library", "merge", "straight.tpl", "inclined.tpl", "-o", "out.tpl")
        assert by_pt(evaluate(unseen))[150] > by_pt(evaluate(unseen, library="straight.tpl"))[150] + 0.05

    def test_superlayers_may_differ_in_height_and_layers_in_wires(self):
        rows = ["layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad"]
        for layer, superlayer in enumerate([0] * 8 + [1] * 3 + [2] * 5):
            wires = 96 + 32 * superlayer + (8 * (layer % 2) if superlayer == 2 else 0)
            rows.append(f"{layer},{superlayer},{wires},{200 + 15 * layer},{layer % 2 * 3.14159 / wires},0")
        Path("chamber.csv").write_text("\n".join(rows))
        options = (*MUONS, "--geometry", "chamber.csv", "--background", 0.3, "--events", 1000)
        train(simulate("in.hits", *options), "--geometry", "chamber.csv", *QUICK_SEARCH, "--retention", 0.95)
        figures = evaluate(simulate("unseen.hits", *options, "--seed", 2))
        assert figures["signal_retention"] >= 0.95
        assert figures["background_rejection"] > 0.5
        assert all(part["signal_retention"] > 0.84 for part in figures["by_superlayer"])


@needs_trainer
class TestFailures:
    def test_a_retention_out_of_reach_is_written_only_on_request(self, sample):
        Path("out.tpl").write_text("before")
        options = [sample, *QUICK, "--templates", 3, "--rounds", 1, "--retention", 0.9999, "--copies", 1]
        options.append("--templates-only")
        done = subprocess.run(
            [program("mdctrig-train"), *map(str, options), "-o", "out.tpl"], capture_output=True, text=True
        )
        assert done.returncode == 1
        assert "--retention 0.9999 cannot be reached" in done.stderr.splitlines()[-1]
        assert Path("out.tpl").read_text() == "before"
        assert "cannot be reached" in train(*options, "--best-effort")
        assert "cannot be reached" in provenance()["shortfall"]

    def test_an_interrupt_leaves_the_old_library_and_nothing_else(self, sample):
        Path("out.tpl").write_text("before")
        command = [program("mdctrig-train"), sample, "--steps", "1000000", "-o", "out.tpl"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as trainer:
            assert "segments" in trainer.stderr.readline()
            trainer.send_signal(signal.SIGTERM)
        assert trainer.returncode != 0
        assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out.tpl", "before")]

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            (("--no-truth",), "no truth"),
            (("--channel", "none"), "no hit of a track"),
            (("--background", 0), "no background"),
            (("--channel", "muon", "--events", 20), "too few segments"),
        ],
    )
    def test_a_sample_that_cannot_teach_is_refused(self, options, cause):
        assert cause in refused(simulate("in.hits", *options))

    def test_a_wire_that_the_chamber_lacks_is_refused(self):
        Path("in.csv").write_text("event,layer,wire,track\n0,0,128,1\n")
        assert "wire 128" in refused("in.csv")

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ("--retention nan", "--retention"),
            ("--retention 99", "--retention"),
            ("--templates 4097", "--templates"),
            ("--pt-floor 150 99", "--pt-floor"),
            ("--pt-min 500 --pt-max 200", "--pt-min must be below"),
            ("--method frequent --retention 0.9", "--retention has no effect"),
        ],
    )
    def test_bad_options_are_refused_by_name(self, sample, options, cause):
        assert cause in refused(sample, *options.split())
