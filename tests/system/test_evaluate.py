"""`mdctrig evaluate` and `mdctrig display`."""

import json
import math
import os
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import refusal, run
from pages import page_data, series

# Three cells up one column, which keep that column; and three along the first row, which keep themselves.
UPRIGHT = (0x010101, 0x010101010101)
FLAT = (0x07, 0x07)

# Track 1 is kept. Track 2000 keeps three hits of four. The arc of background wraps around, and is kept.
EVENT = (
    [(layer, 10, 1, 500) for layer in range(6)]
    + [(6, 20, 2000, 125), (7, 20, 2000, 125), (8, 20, 2000, 125), (9, 21, 2000, 125)]
    + [(0, 127, 0, 0), (0, 0, 0, 0), (0, 1, 0, 0), (3, 60, 0, 0), (47, 5, 0, 0)]
)


def library(name, templates, *options):
    Path("templates.csv").write_text("trigger,recovery\n" + "".join(f"{t:#x},{r:#x}\n" for t, r in templates))
    run("library", "import", "templates.csv", "--allow-blind-layers", *options, "-o", name)
    return name


def sample(events, name="hits.csv", header="event,layer,wire,track,pt_mev"):
    lines = [",".join(map(str, (number, *hit))) for number, hits in enumerate(events) for hit in hits]
    Path(name).write_text("\n".join([header, *lines]) + "\n")
    return name


def evaluate(*arguments):
    return json.loads(run("evaluate", *arguments, "--json"))


@pytest.fixture
def both():
    return ("--library", library("both.tpl", [UPRIGHT, FLAT]))


def test_every_figure_of_an_event_counted_on_paper(both):
    result = evaluate(sample([EVENT]), *both, "--clusters", "--by-template")
    assert result["signal_retention"] == pytest.approx(9 / 10)
    assert result["background_rejection"] == pytest.approx(2 / 5)
    assert result["output_fraction"] == pytest.approx(12 / 15)
    assert result["signal_retention_error"] is None
    assert result["mean_track_efficiency"] == pytest.approx((1 + 3 / 4) / 2)
    assert (result["tracks_losing_over_a_tenth"], result["tracks_losing_over_half"]) == (0.5, 0)
    assert result["segments_per_event"] == 3
    assert result["segments_per_crossing"] == 1
    assert result["bytes_out_per_byte_in"] == pytest.approx((20 + 12 * 2 + 3 * 12) / (16 + 15 * 2))
    by_pt = {row["pt_min_mev"]: row["hit_on_track_efficiency"] for row in result["by_pt"] if row["tracks"]}
    assert by_pt == {120: 0.75, 400: 1}
    assert [row["signal_retention"] for row in result["by_superlayer"][:3]] == [1, 0.75, None]
    keys = ("firings_per_event", "sole_signal_per_event", "sole_background_per_event")
    assert [[row[key] for key in keys] for row in result["by_template"]] == [[2, 9, 0], [1, 0, 3]]
    assert [row["share_of_hits"] for row in result["background_clusters"]] == [0.4, 0, 0.6, 0, 0, 0]


def test_what_a_template_alone_keeps_is_lost_without_it():
    run("simulate", "--events", 64, "--background", 2, "-o", "x.hits")
    # More than one word of templates; most never fire.
    templates = [(0xFFFFFFFFFFFF - i, 1) for i in range(63)]
    templates += [UPRIGHT, FLAT, (0x010101, 0x03030303), (0x8040000000, 0xC0E060000000), (0x0100, 0x03)]
    choices = [templates] + [templates[:t] + templates[t + 1 :] for t in range(63, 68)]
    names = [word for i, choice in enumerate(choices) for word in ("--library", library(f"{i}.tpl", choice))]
    full, *others = evaluate("x.hits", *names, "--by-template")
    for row, other in zip(full["by_template"][63:], others, strict=True):
        for total, key, sole in (
            ("hits", "output_fraction", "hits"),
            ("signal_hits", "signal_retention", "signal"),
        ):
            lost = (full[key] - other[key]) * full[total]
            assert lost > 0
            assert row[f"sole_{sole}_per_event"] * 64 == pytest.approx(lost)
    # The first of two templates with one trigger hides the second from the segments, not from the count.
    assert full["by_template"][63]["firings_per_event"] == full["by_template"][65]["firings_per_event"]


@pytest.mark.parametrize("events", [100, 3000])
def test_errors_are_those_of_whole_events(both, events):
    # An event's six hits are kept or lost together, so the error is binomial in events, not in hits.
    kept, lost = EVENT[:6], [(layer, 10 * layer, 1, 500) for layer in range(6)]
    outcomes = random.Random(1).choices([kept, lost], k=events)
    result = evaluate(sample(outcomes), *both)
    assert result["signal_retention"] == pytest.approx(outcomes.count(kept) / events)
    assert result["signal_retention_error"] == pytest.approx(0.5 / math.sqrt(events), rel=0.2)


def test_threads_and_backends_give_the_same_report(both):
    run("simulate", "--events", 600, "-o", "x.hits")
    assert evaluate("x.hits", *both, "--threads", 3) == evaluate(
        "x.hits", *both, "--threads", 1, "--backend", "reference"
    )


def test_a_file_without_truth_gives_the_rest_and_says_so(both):
    hits = sample([[hit[:2] for hit in EVENT]], header="event,layer,wire")
    result = evaluate(hits, *both)
    assert result["output_fraction"] == pytest.approx(12 / 15)
    assert result["signal_retention"] is None
    assert result["background_rejection"] is None
    text = run("evaluate", hits, *both, "--by-template")
    assert "no truth" in text
    assert "80.00%" in text
    assert "signal" not in text


def test_conditions_act_as_in_the_daemon(both):
    Path("conditions.csv").write_text("condition,layer,wire,value\ndead,1,10,\nnoisy,0,0,\n")
    without_dead_wire = [hit for hit in EVENT if hit[:2] != (1, 10)]
    assert evaluate(sample([without_dead_wire]), *both)["signal_retention"] == pytest.approx(3 / 9)
    result = evaluate("hits.csv", *both, "--conditions", "conditions.csv", "--by-template")
    assert result["signal_retention"] == pytest.approx(8 / 9)
    assert result["background_rejection"] == 1
    assert result["by_template"][0]["sole_signal_per_event"] == 8


def test_an_event_with_a_foreign_wire_counts_in_no_figure(both):
    hits = sample([[*EVENT, (63, 1000, 0, 0)], EVENT, EVENT])
    assert evaluate(hits, *both, "--clusters")["output_fraction"] == pytest.approx(12 / 15)
    assert "1 events went on whole" in run("evaluate", hits, *both)
    run("display", hits, *both, "--event", 0, "-o", "x.svg")
    assert "lacks" in Path("x.svg").read_text()


def test_an_event_of_very_many_tracks_counts_each(both):
    # Each hit is a track of its own. The full layers are kept, and the hits that stand alone are lost.
    kept = [(layer, wire, 1000 * layer + wire + 1, 200) for layer in (0, 1, 2) for wire in range(128)]
    lost = [(47, wire, 90_000 + wire, 200) for wire in range(0, 320, 20)]
    figures = evaluate(sample([kept + lost]), *both)
    assert figures["tracks_losing_over_a_tenth"] == pytest.approx(len(lost) / (len(kept) + len(lost)))


def test_a_track_is_lost_once_over_half_of_its_hits_are(both):
    def track(number, origin_mm, lost):
        upright = [(layer, 20 * number) for layer in range(6)]
        scattered = [(47, 100 * number + 10 * i) for i in range(lost)]
        return [(*cell, number, origin_mm) for cell in upright + scattered]

    hits = sample([track(1, 0, 6) + track(2, 720, 7)], header="event,layer,wire,track,origin_mm")
    result = evaluate(hits, *both, "--report", "page.html")
    assert (result["tracks_losing_over_a_tenth"], result["tracks_losing_over_half"]) == (1, 0.5)
    by_origin = {row["origin_min_mm"]: row["tracks_losing_over_half"] for row in result["by_origin"]}
    assert (by_origin[0], by_origin[700]) == (0, 1)
    plotted = series(page_data("page.html"), "Lost tracks against radius of origin")["both.tpl"]
    assert [point[1] for point in plotted] == [0, 100]
    assert re.search(r"tracks losing over half +50.00%", run("evaluate", hits, *both))


def test_a_crossing_counts_every_segment_that_holds_its_hits(both):
    # Four cells along a row fire two windows. The slow track and the background count for nothing.
    fast = [(0, wire, 1, 200) for wire in (126, 127, 0, 1)] + [(layer, 50, 1, 200) for layer in (6, 7, 8)]
    others = [(12, wire, 2, 199) for wire in range(6)] + [(18, wire, 0, 0) for wire in range(6)]
    assert evaluate(sample([fast + others]), *both)["segments_per_crossing"] == (2 + 1) / 2


@pytest.mark.parametrize("forward", ["both", "hits", "segments"])
def test_bytes_are_those_that_match_writes(forward):
    Path("conditions.csv").write_text("condition,value\nprescale,10\n")
    run("simulate", "--events", 500, "--no-truth", "-o", "bare.hits")
    run("simulate", "--events", 500, "-o", "x.hits")
    options = ("--forward", forward, "--conditions", "conditions.csv")
    run("match", "bare.hits", *options, "-o", "out.hits")
    written = Path("out.hits").stat().st_size / Path("bare.hits").stat().st_size
    assert evaluate("x.hits", *options)["bytes_out_per_byte_in"] == pytest.approx(written, abs=2e-4)


def test_errors_count_recorded_events_not_their_copies():
    def rejection(stock, events):
        run("simulate", "--channel", "none", "--events", stock, "--seed", 9, "-o", "recorded.hits")
        run("simulate", "--overlay", "recorded.hits", "--events", events, "-o", "x.hits")
        result = evaluate("x.hits", "--library", "shipped-templates")
        return result["repeated_events"], result["background_rejection_error"]

    assert rejection(40, 2000) == (1960, pytest.approx(rejection(40, 40)[1], rel=0.25))
    assert rejection(2000, 2000) == (0, pytest.approx(rejection(40, 40)[1] / math.sqrt(50), rel=0.3))


def test_a_large_stock_of_recorded_events_is_noticed_when_it_starts_again():
    run("simulate", "--channel", "none", "--background", 0.2, "--events", 3000, "-o", "recorded.hits")
    run("simulate", "--channel", "muon", "--overlay", "recorded.hits", "--events", 9000, "-o", "x.hits")
    assert 4900 < evaluate("x.hits")["repeated_events"] <= 6000


def test_the_report_plots_the_truth_that_the_file_has_for_every_library(both):
    kept = [(*hit, 100, 0, -211) for hit in EVENT[:6]]
    lost = [(layer, 10 * layer + 30, 2, 125, 25, 70, 3312) for layer in range(6)]
    header = "event,layer,wire,track,pt_mev,theta_deg,origin_mm,pdg"
    hits = sample([kept + lost + [(*hit, 0, 0, 0) for hit in EVENT[10:]]], header=header)
    name = library("<!--<script>.tpl", [UPRIGHT])
    first, _ = evaluate(hits, *both, "--library", name, "--report", "page.html")
    assert [row["particle"] for row in first["by_particle"] if row["tracks"]] == ["pion", "other"]

    assert "<!--" not in Path("page.html").read_text()
    page = page_data("page.html")
    assert page["table"][0] == ["library", "both.tpl", name]
    plots = {plot["title"]: plot for plot in page["plots"]}
    for quantity, categories, values in (
        ("pT", ["120 to 130", "400 to 600"], [0, 100]),
        ("polar angle", ["20 to 30", "90 to 105"], [0, 100]),
        ("radius of origin", ["0 to 10", "50 to 100"], [100, 0]),
        ("particle type", ["pion", "other"], [100, 0]),
    ):
        title = f"Efficiency against {quantity}"
        assert plots[title]["categories"] == categories
        assert [[point[1] for point in points] for points in series(page, title).values()] == [values] * 2
    rings = series(page, "Retention against rejection")
    assert [rings[one][0][:2] for one in ("both.tpl", name)] == [[40, 50], [100, 50]]
    assert series(page, "Data volume")["both.tpl"][0][1] == first["bytes_out_per_byte_in"]

    run("evaluate", sample([[hit[:2] for hit in EVENT]], header="event,layer,wire"), "--report", "page.html")
    assert [plot["title"] for plot in page_data("page.html")["plots"]] == ["Data volume"]


def test_libraries_stand_side_by_side(both):
    text = run("evaluate", sample([EVENT]), *both, "--library", library("upright.tpl", [UPRIGHT]))
    (line,) = (line for line in text.splitlines() if line.startswith("background rejection"))
    assert line.split()[2:] == ["40.00%", "100.00%"]


def test_the_curve_passes_through_the_working_point():
    run("simulate", "--channel", "mix", "--events", 300, "-o", "x.hits")
    result = evaluate("x.hits", "--report", "page.html")
    curve = [(row["signal_retention"], row["background_rejection"]) for row in result["by_threshold"]]
    assert pytest.approx((result["signal_retention"], result["background_rejection"])) in curve
    retentions, rejections = map(list, zip(*curve, strict=True))
    assert retentions == sorted(retentions, reverse=True)
    assert rejections == sorted(rejections)
    assert retentions[0] - retentions[-1] == pytest.approx(0.05, abs=0.002)
    assert (
        len(series(page_data("page.html"), "Retention against rejection")["shipped, other thresholds"]) > 15
    )
    assert result["segments_per_crossing"] < 1.05


def test_the_curve_survives_a_start_without_tracks():
    run("simulate", "--channel", "none", "--events", 1024, "-o", "a.hits")
    run("simulate", "--channel", "mix", "--events", 100, "--run", 2, "-o", "b.hits")
    Path("x.hits").write_bytes(Path("a.hits").read_bytes() + Path("b.hits").read_bytes())
    assert len(evaluate("x.hits", "--report", "page.html")["by_threshold"]) > 15


def test_a_pipe_is_refused_where_it_would_be_read_twice(both):
    os.mkfifo("pipe.hits")
    for more in ("--report", "page.html"), ("--library", "shipped"):
        assert "only once" in refusal("evaluate", "pipe.hits", *both, *more)


def test_a_library_that_needs_times_is_not_judged_without_them():
    run("simulate", "--no-tdc", "--events", 5, "-o", "x.hits")
    assert "without tdc" in refusal("evaluate", "x.hits", "--library", "shipped-timed")


def groups(path):
    return {group.get("class"): list(group) for group in ElementTree.parse(path).getroot()}


def test_display_tells_hits_apart_and_marks_segments(both):
    run("display", sample([[], EVENT]), *both, "--event", 1, "-o", "x.svg")
    drawn = groups("x.svg")
    kinds = ("signal kept", "signal dropped", "background kept", "background dropped", "segments")
    assert [len(drawn[kind]) for kind in kinds] == [6 + 3, 1, 3, 2, 3]
    first = drawn["signal kept"][0]
    azimuth = math.atan2(500 - float(first.get("cy")), float(first.get("cx")) - 450)
    assert azimuth == pytest.approx(2 * math.pi * 10 / 128, abs=0.002)


def test_display_takes_the_first_event_and_names_the_stage_that_dropped_a_hit(both):
    Path("conditions.csv").write_text("condition,layer,wire\nnoisy,0,0\n")
    summary = run(
        "display", sample([[], EVENT, EVENT]), *both, "--conditions", "conditions.csv", "-o", "x.svg"
    )
    assert (
        "event 1: 15 hits, 9 kept, 2 segments; 1 dropped by the conditions; 5 dropped by the templates"
        in summary
    )
    stages = [hit.get("class") for hit in groups("x.svg")["background dropped"]]
    assert stages == ["templates", "conditions", "templates", "templates", "templates"]


@pytest.mark.parametrize(
    ("output", "forward", "kinds"),
    [
        ("kept.hits", "both", {"signal kept": 9, "background kept": 3, "segments": 3}),
        ("kept.hits", "segments", {"hits kept": 12, "segments": 3}),
        ("kept.csv", "both", {"signal kept": 9, "background kept": 3}),
    ],
)
def test_display_shows_what_a_filtered_file_records(both, output, forward, kinds):
    run("match", sample([EVENT]), *both, "--forward", forward, "-o", output)
    assert "as the file records it" in run("display", output, "-o", "x.svg")
    assert {
        kind: len(items) for kind, items in groups("x.svg").items() if kind and kind != "legend" and items
    } == kinds
    Path("conditions.csv").write_text("condition,layer,wire\nnoisy,0,0\n")
    assert "--as-raw" in refusal("display", output, "--conditions", "conditions.csv", "-o", "x.svg")


def test_display_tells_the_network_from_the_templates():
    run("simulate", "--events", 1, "-o", "x.hits")
    run("display", "x.hits", "-o", "x.svg")
    drawn = groups("x.svg")
    stages = [hit.get("class") for hit in drawn["background dropped"] + drawn["signal dropped"]]
    result = evaluate("x.hits", "--report", "page.html")
    gate = result["by_threshold"][0]
    signal, background = result["signal_hits"], result["background_hits"]
    by_gate = (1 - gate["signal_retention"]) * signal + gate["background_rejection"] * background
    assert stages.count("templates") == round(by_gate) > 0
    assert stages.count("network") == round((1 - result["output_fraction"]) * result["hits"] - by_gate) > 0


def test_display_keeps_a_name_as_text():
    geometry = Path("<b>&\x01.csv")
    geometry.write_text("layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n0,0,8,100,0,0\n")
    hits = sample([[(0, 0), (0, 1), (0, 2), (0, 5)]], header="event,layer,wire")
    run(
        "display",
        hits,
        "--library",
        library("x.tpl", [FLAT], "--geometry", geometry),
        "--event",
        0,
        "-o",
        "x.svg",
    )
    assert "<b>&" in "".join(ElementTree.parse("x.svg").getroot().itertext())
    assert [len(groups("x.svg")[kind]) for kind in ("hits kept", "hits dropped")] == [3, 1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate runs.csv --pt-edges 200,100", "100 follows 200"),
        ("evaluate runs.csv --pt-edges nan", "nan"),
        ("evaluate runs.csv --library missing.tpl", "missing.tpl"),
        ("evaluate empty.hits", "empty.hits"),
        ("display runs.csv --event 6 -o x.svg", "no event 6; it has events 5 to 5 of run 1"),
        ("display runs.csv --event -1 -o x.svg", "--event"),
        ("display runs.csv --event 5 -o x.svg", "--run"),
        ("display runs.csv --event 5 --run 3 -o x.svg", "in run 3"),
        ("display runs.csv --event 5 --run 1 -o x.png", ".svg"),
    ],
)
def test_bad_input_is_refused(both, command, cause):
    Path("runs.csv").write_text("run,event,layer,wire\n1,5,0,0\n2,5,0,0\n")
    Path("empty.hits").touch()
    assert cause in refusal(*command.split(), *both)
    assert not list(Path().glob("x.*"))
