"""`mdctrig calibrate`."""

import csv
import json
import random
from pathlib import Path

import pytest
from conftest import refusal, run
from pages import page_data, series


def simulate(*options, events=2000, name="in.hits"):
    run("simulate", "--events", events, *options, "-o", name)
    return name


def wires_of(row):
    first, _, last = row["wire"].partition("..")
    return [(int(row["layer"]), wire) for wire in range(int(first), int(last or first) + 1)]


def calibrate(*arguments):
    """What it printed, the noisy wires, the dead wires and the window."""
    summary = run("calibrate", *arguments, "-o", "conditions.csv")
    with open("conditions.csv") as file:
        rows = list(csv.DictReader(file))
    noisy, dead = (
        {wire for row in rows if row["condition"] == kind for wire in wires_of(row)}
        for kind in ("noisy", "dead")
    )
    return summary, noisy, dead, [int(row["value"]) for row in rows if row["condition"].startswith("tdc")]


@pytest.mark.parametrize("events", [1, 10, 300, 30000])
def test_a_clean_sample_of_any_size_has_no_faulty_wire(events):
    summary, noisy, dead, _ = calibrate(simulate("--no-truth", "--no-tdc", "--channel", "mix", events=events))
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
    """A table of 1500 events, with the hits on the wires to `keep`, and on `more` in every event."""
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
    _, noisy, dead, window = calibrate("hot.csv")
    assert (noisy, dead) == (hot, set())
    assert window == pytest.approx(calibrate("clean.csv")[3], abs=15)


@pytest.mark.parametrize("unit", [(0, 1), (4900, -1), (-70000, 40)])
def test_the_window_keeps_the_tracks_and_drops_most_background_in_any_unit(unit):
    options = ("--channel", "mix", "--tdc-unit", *unit)
    calibrate(simulate(*options, "--no-truth", events=500), "--report", "page.html")
    assert set(series(page_data("page.html"), "tdc spectrum")) == {"all hits", "window"}
    Path("all.csv").write_text(
        "trigger,recovery\n" + "".join(f"{1 << 8 * row:#x},{1 << 8 * row:#x}\n" for row in range(6))
    )
    run("library", "import", "all.csv", "-o", "all.tpl")
    sample = simulate(*options, "--seed", 2, events=500)
    figures = json.loads(
        run("evaluate", sample, "--library", "all.tpl", "--conditions", "conditions.csv", "--json")
    )
    assert figures["signal_retention"] > 0.965  # Earlier background masks the time of the rest.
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
    summary, _, _, window = calibrate(simulate(*options, events=events), "--geometry", "stcf")
    assert cause in summary
    assert not window


def test_the_window_can_be_left_out():
    sample = simulate(events=200)
    assert calibrate(sample)[3]
    assert not calibrate(sample, "--no-window")[3]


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
