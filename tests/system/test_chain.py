"""The chain through `mdctrig match` and `mdctrig library`."""

import hashlib
import json
import random
import subprocess
from pathlib import Path

import pytest
from conftest import program, refusal, run

STCF = [(layer // 6, 128 + 32 * (layer // 6)) for layer in range(48)]
#: Each layer's superlayer, number of wires and rotation.
CHAMBERS = {
    "aligned": [(superlayer, wires, 0) for superlayer, wires in STCF],
    "turned": [(layer // 8, 160 + 64 * (layer // 8), layer % 5 * 0.11) for layer in range(32)],
    "uneven": [(layer // 4, 40 + 7 * layer, layer % 3 * 0.07) for layer in range(43)],
}
#: The first bytes of the SHA-256 of what release 1.0 writes, without and with the conditions.
RELEASE_1 = {
    "aligned": ("205f48a4267f88f5", "92081e19b7293b40"),
    "turned": ("8ae469b76b9c5274", "43c208fe1b70c466"),
    "uneven": ("ae3a82ba79790692", "99d040b914b200b7"),
}


def write_table(path, header, rows):
    Path(path).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))


def write_case(layers):
    draw = random.Random(1).random  # The one method whose sequence no Python release changes.
    geometry = (
        (layer, superlayer, wires, 100 + layer, turn, 0)
        for layer, (superlayer, wires, turn) in enumerate(layers)
    )
    write_table("geometry.csv", "layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad", geometry)
    wires = [(layer, wire) for layer, (_, count, _) in enumerate(layers) for wire in range(count)]
    hits = [
        (event, *wire, int(1000 * draw()), int(99 * draw()))
        for event in range(30)
        for wire in wires
        if draw() < event / 100
    ]
    write_table("hits.csv", "event,layer,wire,tdc,adc", [*hits, (7, 63, 5, 0, 0)])
    faulty = [("dead" if draw() < 0.7 else "noisy", *wire, "") for wire in wires if draw() < 0.1]
    settings = [("tdc_min", "", "", 100), ("tdc_max", "", "", 800), ("prescale", "", "", 6)]
    write_table("conditions.csv", "condition,layer,wire,value", faulty + settings)
    Path("templates.csv").write_text(run("library", "export", "shipped-templates"))
    run(
        "library",
        "import",
        "templates.csv",
        "--geometry",
        "geometry.csv",
        "--allow-blind-layers",
        "-o",
        "l.tpl",
    )
    run("convert", "hits.csv", "--geometry", "geometry.csv", "-o", "in.hits")


@pytest.mark.parametrize("chamber", CHAMBERS)
def test_a_library_of_templates_gives_the_bytes_of_release_1(chamber):
    write_case(CHAMBERS[chamber])
    for backend in "auto", "cpu", "reference":
        digests = []
        for conditions in (), ("--conditions", "conditions.csv"):
            run("match", "in.hits", "--library", "l.tpl", *conditions, "--backend", backend, "-o", "out.hits")
            digests.append(hashlib.sha256(Path("out.hits").read_bytes()).hexdigest()[:16])
        assert tuple(digests) == RELEASE_1[chamber], backend


def info(path):
    return json.loads(run("info", path, "--json"))


def test_match_forwards_what_is_asked():
    run("simulate", "--events", 20, "-o", "in.hits")
    for forward in "both", "hits", "segments":
        run("match", "in.hits", "--forward", forward, "-o", f"{forward}.hits")
    both, hits, segments = map(info, ("both.hits", "hits.hits", "segments.hits"))
    assert both["hits"] > both["segments"] > 0
    assert (hits["hits"], hits["segments"]) == (both["hits"], 0)
    assert (segments["hits"], segments["segments"]) == (0, both["segments"])
    assert "--segments" in refusal(
        "match", "in.hits", "--forward", "hits", "-o", "o.hits", "--segments", "s.csv"
    )
    assert "--segments" in refusal("match", "in.hits", "--forward", "segments", "-o", "o.csv")


@pytest.mark.parametrize(
    "command", [("match", "-o", "out.hits"), ("evaluate",), ("display", "-o", "out.svg")]
)
def test_a_time_window_on_events_without_tdc_is_refused(command):
    run("simulate", "--events", 5, "--no-tdc", "-o", "in.hits")
    Path("c.csv").write_text("condition,layer,wire,value\ntdc_max,,,600\n")
    assert "without tdc" in refusal(*command, "in.hits", "--conditions", "c.csv")
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize("unit", [(4900, -1), (0, 1000), (0, 0.001), (2000, 1)])
def test_times_in_another_unit_are_refused(unit):
    run("simulate", "--events", 50, "--tdc-unit", *unit, "-o", "in.hits")
    assert "far from the range" in refusal("match", "in.hits", "--library", "shipped-timed", "-o", "out.hits")
    run("match", "in.hits", "--library", "shipped", "-o", "out.hits")


@pytest.mark.parametrize("options", [("--background", 0), ("--background", 5), ("--channel", "cosmic")])
def test_unusual_events_in_the_right_unit_are_taken(options):
    run("simulate", "--events", 50, *options, "-o", "in.hits")
    run("match", "in.hits", "--library", "shipped-timed", "-o", "out.hits")
    assert info("out.hits")["filtered_events"] == 50


def test_events_without_a_column_that_the_library_needs_go_on_whole():
    run("simulate", "--events", 5, "--no-tdc", "-o", "in.hits")
    run("match", "in.hits", "--library", "shipped-timed", "-o", "out.hits")
    assert info("out.hits")["hits"] == info("in.hits")["hits"]
    assert info("out.hits")["by_flag"] == {"unjudged": 5}


def test_no_section_of_a_library_is_dropped_in_silence():
    run("library", "export", "shipped", "-o", "copy.tpl")
    assert info("copy.tpl") == info("shipped")
    assert "network" in run("library", "show", "copy.tpl")
    assert "--templates-only" in refusal(
        "library", "merge", "copy.tpl", "shipped-templates", "-o", "both.tpl"
    )
    merged = run("library", "merge", "copy.tpl", "shipped-templates", "--templates-only", "-o", "both.tpl")
    assert "merged segments" in merged and "network" not in merged
    said = subprocess.run(
        [program("mdctrig"), "library", "export", "copy.tpl"], capture_output=True, text=True
    ).stderr
    assert "network" in said and "--merged-segments" in said
