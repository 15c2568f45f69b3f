"""mdctrig convert, library and match, as users call them."""

import json
import signal
from pathlib import Path

import pytest
from conftest import refusal, run
from harness import eventually

GEOMETRY = "layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n0,0,8,100,0,0\n1,0,16,110,0,0\n"


def write(name, text):
    Path(name).write_text(text)
    return name


def test_the_rule_on_a_chamber_small_enough_to_work_out_by_hand():
    write("g.csv", GEOMETRY)
    # Wire 7 of layer 0 is in column 14, so the window from there wraps around to wires 0 and 1 of layer 1.
    run(
        "library",
        "import",
        write("l.csv", "trigger,recovery\n0x0401,0x0c01\n"),
        "--geometry",
        "g.csv",
        "-o",
        "l.tpl",
    )
    write("in.csv", "event,layer,wire,tdc\n4,1,1,10\n4,1,2,11\n5,0,7,12\n4,0,7,13\n4,1,0,14\n")
    summary = run("match", "in.csv", "--library", "l.tpl", "-o", "kept.csv", "--segments", "seg.csv")
    assert "g.csv (2 layers, 24 wires)" in summary
    (decision,) = json.loads(run("info", "l.tpl", "--json"))["decisions"]
    rows = "".join(f"0,4,{hit},0,0x{decision}\n" for hit in ("1,1,10", "0,7,13", "1,0,14"))
    assert Path("kept.csv").read_text() == "run,event,layer,wire,tdc,flags,decision\n" + rows
    assert (
        Path("seg.csv").read_text()
        == "run,event,superlayer,column,template,hits\n0,4,0,14,0,0x000000000c01\n"
    )


@pytest.fixture
def events():
    run("simulate", "--events", 1500, "-o", "events.hits")
    return Path("events.hits")


def test_backends_threads_and_formats_agree(events):
    run("match", events, "--backend", "reference", "--threads", 1, "-o", "a.csv", "--segments", "a-seg.csv")
    run("convert", events, "-o", "events.csv")
    run("match", "events.csv", "--threads", 5, "-o", "b.hits")
    run("convert", "b.hits", "-o", "b.csv", "--segments", "b-seg.csv")
    assert Path("a.csv").stat().st_size > 1e6
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert Path("a-seg.csv").read_bytes() == Path("b-seg.csv").read_bytes()


def test_a_note_in_a_library_stays_text():
    name = write("a\x1b[2J\nb.csv", "trigger,recovery\n0x1,0x1\n")
    run("library", "import", name, "--allow-blind-layers", "-o", "l.tpl")
    shown = run("library", "show", "l.tpl")
    assert "[2J" in shown
    assert "\x1b" not in shown
    assert "\nb.csv" not in shown


def test_files_join_and_lose_columns_on_request(events):
    Path("twice.hits").write_bytes(2 * events.read_bytes())
    assert "3000 repeated events dropped" in run("convert", "twice.hits", events, "-o", "all.hits")
    run("convert", events, "--wires-only", "-o", "wires.csv")
    assert Path("wires.csv").read_text().startswith("run,event,layer,wire,flags\n")


@pytest.mark.parametrize("command", ["match", "convert"])
def test_a_failure_leaves_existing_output_as_it_was(events, command):
    events.write_bytes(events.read_bytes()[:-1])
    assert "is cut short" in refusal(command, events, "-o", write("out.csv", "precious"))
    assert Path("out.csv").read_text() == "precious"
    assert sorted(path.name for path in Path().iterdir()) == ["events.hits", "out.csv"]


def test_an_interrupt_leaves_the_old_output_and_no_draft(rig):
    Path("out").mkdir()
    endless = rig.tool("simulate", "--events", 10**8, "-o", write("out/events.hits", "precious"))
    eventually(lambda: any(path.stat().st_size for path in Path("out").glob("*.part")))
    endless.signal(signal.SIGTERM)
    assert endless.wait() == -signal.SIGTERM
    assert [path.read_text() for path in Path("out").iterdir()] == ["precious"]


def test_a_forgotten_geometry_is_named_as_the_cause():
    write("g.csv", GEOMETRY.replace(",16,", ",999,"))
    write("in.csv", "event,layer,wire\n0,1,998\n")
    run("convert", "in.csv", "--geometry", "g.csv", "-o", "in.hits")
    for name in "in.csv", "in.hits":
        assert "--geometry or --library" in refusal("match", name, "-o", "kept.hits")


def test_match_does_not_overwrite_its_input(events):
    assert "both input and output" in refusal("match", events, "-o", "./events.hits")


def test_libraries_export_import_and_merge():
    run("library", "export", "shipped-templates", "-o", "shipped.csv")
    imported = run("library", "import", "shipped.csv", "-o", "a.tpl")
    assert run("library", "show", "shipped-templates").startswith(imported)

    write("low.csv", "trigger,recovery\n0x1,0xff\n0x3,0x0f\n")
    assert "--allow-blind-layers" in refusal("library", "import", "low.csv", "-o", "low.tpl")
    run("library", "import", "low.csv", "--allow-blind-layers", "-o", "low.tpl")
    run(
        "library",
        "import",
        write("high.csv", "trigger,recovery\n0x100,0xffffffffff00\n"),
        "--allow-blind-layers",
        "-o",
        "high.tpl",
    )
    assert "2 templates" in run("library", "merge", "low.tpl", "high.tpl", "low.tpl", "-o", "both.tpl")

    run(
        "library",
        "import",
        "low.csv",
        "--geometry",
        write("g.csv", GEOMETRY),
        "--allow-blind-layers",
        "-o",
        "other.tpl",
    )
    assert "other.tpl is for the chamber" in refusal("library", "merge", "a.tpl", "other.tpl", "-o", "x.tpl")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "subcommand"),
        (("frobnicate",), "frobnicate"),
        (("match", "missing.hits", "-o", "o.hits"), "missing.hits: No such file"),
        (("match", "in.hits", "--threads", "-1", "-o", "o.hits"), "--threads"),
        (("match", "in.hits", "--library", "", "-o", "o.hits"), "empty"),
        (("convert", "in.hits", "-o", "o.root"), ".hits or .csv"),
    ],
)
def test_misuse_gets_one_line(arguments, cause):
    assert cause in refusal(*arguments)
