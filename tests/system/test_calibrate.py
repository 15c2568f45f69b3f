"""`mdctrig calibrate`."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import refusal, run
from mdctrig import STCF, pack_hits, read_hits, write_frames
from pages import page_data, series


def simulate(*options, events=2000, name="in.hits"):
    run("simulate", "--events", events, *options, "-o", name)
    return name


def wires_of(row):
    first, _, last = row["wire"].partition("..")
    return [(int(row["layer"]), wire) for wire in range(int(first), int(last or first) + 1)]


def calibrate(*arguments):
    """Runs `calibrate`, and returns its summary, the noisy wires, the dead wires and the time window."""
    Path("conditions.csv").unlink(missing_ok=True)
    summary = run("calibrate", *arguments, "--no-drift", "-o", "conditions.csv")
    with open("conditions.csv") as file:
        rows = list(csv.DictReader(file))
    noisy, dead = (
        {wire for row in rows if row["condition"] == kind for wire in wires_of(row)}
        for kind in ("noisy", "dead")
    )
    return summary, noisy, dead, [int(row["value"]) for row in rows if row["condition"].startswith("tdc")]


@pytest.mark.parametrize("events", [1, 10, 300, 30000])
def test_a_clean_sample_of_any_size_has_no_faulty_wire(events):
    summary, noisy, dead, _ = calibrate(
        simulate("--no-truth", "--no-tdc", "--channel", "mix", events=events), "--window"
    )
    assert not noisy | dead
    assert ("too small to find dead wires" in summary) == (events <= 300)
    assert "no tdc" in summary


def test_dead_wires_a_board_and_a_whole_layer_are_found():
    sample = simulate("--no-truth", "--dead-wires", 0.02, "--dead-boards", 1, "--dead-layers", 1, events=3000)
    _, noisy, dead, _ = calibrate(sample, "--report", "page.html")
    plotted = series(page_data("page.html"), "Wire occupancy")
    assert not noisy
    assert len(dead) == len(plotted["dead"]) > 128 + 48 + 150
    assert {point[1] for point in plotted["dead"]} == {0}
    assert min(point[1] for point in plotted["other wires"]) > 0


def edited(keep, more=()):
    """A table of 1500 events, with the hits that `keep` selects, plus hits on `more` in every event."""
    with open(simulate("--no-truth", "--no-tdc", "--channel", "mix", events=1500, name="clean.csv")) as file:
        hits = [(int(row["event"]), int(row["layer"]), int(row["wire"])) for row in csv.DictReader(file)]
    hits = [hit for hit in hits if keep(hit[1:])] + [(event, *wire) for event in range(1500) for wire in more]
    Path("edited.csv").write_text("event,layer,wire\n" + "".join("{},{},{}\n".format(*hit) for hit in hits))
    return "edited.csv"


@pytest.mark.parametrize(("layers", "wires"), [(range(18, 24), 130), (range(18, 24), 215), (range(48), 100)])
def test_the_wires_that_a_large_trip_leaves_are_not_taken_for_noisy(layers, wires):
    off = {(layer, wire) for layer in layers for wire in range(wires)}
    _, noisy, dead, _ = calibrate(edited(lambda wire: wire not in off))
    assert (noisy, dead) == (set(), off)


def test_the_healthy_wires_of_a_mostly_noisy_layer_are_not_taken_for_dead():
    hot = {(20, wire) for wire in range(140)}
    _, noisy, dead, _ = calibrate(edited(lambda wire: wire not in hot, hot))
    assert (noisy, dead) == (hot, set())


def test_noisy_wires_are_found_and_leave_the_window_alone():
    simulate("--no-truth", "--no-adc", events=400, name="clean.csv")
    with open("clean.csv") as file:
        hits = [(int(row["event"]), row["layer"], row["wire"], row["tdc"]) for row in csv.DictReader(file)]
    hot = {(0, 5), (47, 351)} | {(20, wire) for wire in range(40)}
    chance = random.Random(1)
    hits += [(event, *wire, -200) for event in range(400) for wire in hot if chance.random() < 0.7]
    hits.sort(key=lambda hit: hit[0])
    Path("hot.csv").write_text(
        "event,layer,wire,tdc\n" + "".join("{},{},{},{}\n".format(*hit) for hit in hits)
    )
    _, noisy, dead, window = calibrate("hot.csv", "--window")
    assert (noisy, dead) == (hot, set())
    assert window == pytest.approx(calibrate("clean.csv", "--window")[3], abs=15)


@pytest.mark.parametrize("unit", [(0, 1), (4900, -1), (-70000, 40)])
def test_the_window_keeps_the_tracks_and_drops_most_background_in_any_unit(unit):
    options = ("--channel", "mix", "--tdc-unit", *unit)
    calibrate(simulate(*options, "--no-truth", events=500), "--window", "--report", "page.html")
    assert set(series(page_data("page.html"), "tdc spectrum")) == {"all hits", "window"}
    Path("all.csv").write_text(
        "trigger,recovery\n" + "".join(f"{1 << 8 * row:#x},{1 << 8 * row:#x}\n" for row in range(6))
    )
    run("library", "import", "all.csv", "-o", "all.tpl")
    sample = simulate(*options, "--seed", 2, events=500)
    figures = json.loads(
        run("evaluate", sample, "--library", "all.tpl", "--conditions", "conditions.csv", "--json")
    )
    # Earlier background hits hide the times of the other signal hits.
    assert figures["signal_retention"] > 0.965
    assert figures["background_rejection"] > 0.55


@pytest.mark.parametrize(
    ("options", "events", "cause"),
    [
        (("--channel", "none"), 2000, "no clear peak"),
        (("--background", 0), 2000, "no clear peak"),
        ((), 20, "too small for a time window"),
    ],
)
def test_no_window_is_guessed(options, events, cause):
    summary, _, _, window = calibrate(simulate(*options, events=events), "--geometry", "stcf", "--window")
    assert cause in summary
    assert not window


def test_there_is_no_window_unless_it_is_asked_for():
    sample = simulate(events=200)
    assert calibrate(sample, "--window")[3]
    assert not calibrate(sample)[3]
    assert not calibrate(sample, "--no-window")[3]


def rewritten(change, events=600):
    """A sample whose table of hits has been through `change`."""
    hits = read_hits(simulate("--channel", "mix", events=events))
    write_frames("changed.hits", pack_hits(change(hits)))
    return "changed.hits"


@pytest.mark.parametrize(
    ("part", "is_in"),
    [
        ("superlayer 3", lambda hits: hits["layer"] // 6 == 3),
        ("layer 1 ", lambda hits: hits["layer"] == 1),
        ("run 1", lambda hits: hits["event"] >= 500),
    ],
)
def test_no_window_is_written_that_would_cut_a_part_with_another_zero(part, is_in):
    def shift(hits):
        return hits | {"tdc": hits["tdc"] + 600 * is_in(hits), "run": (hits["event"] >= 500).astype(int)}

    summary, _, _, window = calibrate(rewritten(shift), "--window")
    assert not window
    assert "No time window" in summary
    assert part in summary or "no clear peak" in summary


def test_nor_one_that_would_cut_a_part_without_times_and_an_old_one_goes():
    def mark(hits):
        return hits | {
            "tdc": np.select([hits["layer"] == 20, hits["wire"] == 5], [2**31 - 1, 65535], hits["tdc"])
        }

    sample = rewritten(mark)
    for flag, said in (
        ("--window", "most hits of layer 20 have no time"),
        ("--no-window", "time window: removed"),
    ):
        assert calibrate("in.hits", "--window")[3]
        assert said in run("calibrate", sample, flag, "-o", "conditions.csv")
        assert "tdc" not in Path("conditions.csv").read_text()


@pytest.mark.parametrize("marker", [2**31 - 1, -(2**31), 65535])
def test_a_marker_for_no_time_is_named_and_left_out(marker):
    def mark(hits):
        return hits | {"tdc": np.where(np.arange(len(hits["tdc"])) % 200 == 0, marker, hits["tdc"])}

    summary, _, _, window = calibrate(rewritten(mark), "--window")
    assert f"tdc of {marker} " in summary
    assert window == pytest.approx(calibrate("in.hits", "--window")[3], abs=25)


@pytest.mark.parametrize("superlayer", [0, 3, 7])
def test_the_healthy_wires_of_a_mostly_noisy_superlayer_are_not_taken_for_dead(superlayer):
    dice = np.random.default_rng(1)
    layers = range(6 * superlayer, 6 * superlayer + 6)
    hot = [(layer, wire) for layer in layers for wire in range(STCF.wires[layer]) if dice.random() < 0.6]

    def add_noise(hits):
        event, index = np.nonzero(dice.random((1500, len(hot))) < (0.33 if superlayer else 0.7))
        noise = {
            "event": event.astype(np.uint64),
            "layer": np.array(hot)[index, 0],
            "wire": np.array(hot)[index, 1],
        }
        return {name: np.concatenate([hits[name], column]) for name, column in noise.items()}

    _, noisy, dead, _ = calibrate(rewritten(add_noise, 1500))
    assert (noisy, dead) == (set(hot), set())


@pytest.mark.parametrize("distance", [20, 500])
def test_cosmic_rays_show_no_faulty_wire(distance):
    sample = simulate("--channel", "cosmic", "--background", 0, "--max-distance", distance, events=20000)
    assert calibrate(sample)[1:3] == (set(), set())


def test_a_repeated_event_counts_once():
    once = Path(simulate(events=300)).read_bytes()
    Path("again.hits").write_bytes(20 * once)
    summary, noisy, dead, _ = calibrate("again.hits")
    assert not noisy | dead
    assert "5700 more events repeat" in summary


def test_the_rows_that_the_sample_cannot_judge_stay_as_they_were_written():
    mine = "# Night shift\r\nNote;Wire;Layer;Condition;Value\r\nHV off;all;20;dead;\r\n"
    mine += ";;;prescale;100\r\n;;;tdc_max;900"
    Path("mine.csv").write_bytes(mine.encode())
    summary = run("calibrate", simulate(events=50), "-o", "mine.csv")
    assert Path("mine.csv").read_bytes() == mine.encode()
    assert "dead wires: 224 kept, 0 added, 0 removed" in summary

    summary = run(
        "calibrate", edited(lambda wire: wire[0] != 20 or wire[1] >= 100, [(3, 7)]), "-o", "mine.csv"
    )
    expected = mine.replace("HV off;all;20;dead;\r\n", "") + "\r\n;7;3;noisy;\r\n;0..99;20;dead;\r\n"
    assert Path("mine.csv").read_bytes() == expected.encode()
    assert "dead wires: 100 kept, 0 added, 124 removed" in summary


def test_a_file_that_is_not_conditions_is_left_alone():
    Path("notes.csv").write_text("a,b\n1,2\n")
    assert "choose another name" in refusal("calibrate", simulate(events=5), "-o", "notes.csv")
    assert Path("notes.csv").read_text() == "a,b\n1,2\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("kept.hits -o c.csv", "output"),
        ("in.hits -o c.txt", ".csv"),
        ("in.hits -o c.csv --report c.svg", ".html"),
        ("in.hits -o c.csv --significance 0", "--significance"),
        ("in.csv -o in.csv", "in.csv"),
    ],
)
def test_bad_input_is_refused(command, cause):
    run("match", simulate(events=20), "-o", "kept.hits")
    before = Path(simulate(events=20, name="in.csv")).read_bytes()
    assert cause in refusal("calibrate", *command.split())
    assert not list(Path().glob("c.*"))
    assert Path("in.csv").read_bytes() == before
