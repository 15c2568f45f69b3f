"""No command destroys what it did not make, writes what would be misread, or guesses what a file means."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import program, refusal, run

SMALL_CHAMBER = "layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n" + "".join(
    f"{layer},{layer // 4},{80 + 2 * layer},{100 + 10 * layer},0,0\n" for layer in range(40)
)
needs_trainer = pytest.mark.skipif(not Path(program("mdctrig-train")).exists(), reason="needs the trainer")


def write(name, text):
    Path(name).write_text(text)
    return name


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def refused_in_place(*arguments, **options):
    before = folder()
    line = refusal(*arguments, **options)
    assert folder() == before
    return line


def info(*arguments):
    return json.loads(run("info", "--json", *arguments))


@pytest.fixture
def events():
    run("simulate", "--events", 40, "-o", "events.hits")
    return "events.hits"


@pytest.mark.parametrize(
    "command",
    [
        "match events.hits --conditions c.csv -o kept.hits --segments c.csv",
        "match events.hits --conditions c.csv -o ./c.csv",
        "match events.hits -o link.hits",
        "convert events.hits -o events.hits",
        "convert events.hits --geometry g.csv -o g.csv",
        "simulate --geometry g.csv -o g.csv",
        "simulate --overlay events.hits -o twin.hits",
        "calibrate events.hits --geometry g.csv -o g.csv",
        "library merge l.tpl shipped-templates -o l.tpl",
        "receive --from ipc://nowhere --key c.csv -o c.csv",
    ],
)
def test_no_output_replaces_an_input(events, command):
    write("c.csv", "condition,layer,wire,value\nnoisy,0,1,\n")
    run("geometry", "-o", "g.csv")
    run("library", "merge", "shipped-templates", "-o", "l.tpl")
    os.symlink(events, "link.hits")
    os.link(events, "twin.hits")
    assert "both input and output" in refused_in_place(*command.split())


def test_two_outputs_cannot_share_a_file(events):
    os.symlink("a.csv", "b.csv")
    assert "written twice" in refused_in_place("match", events, "-o", "a.csv", "--segments", "b.csv")


@needs_trainer
def test_the_trainer_reads_and_writes_by_the_same_rules(events):
    run("geometry", "-o", "g.csv")
    os.symlink("g.csv", "l.tpl")
    run("match", events, "-o", "kept.hits")
    write("negative.csv", "event,layer,wire,track\n0,0,0,-1\n")
    for command, cause in [
        ("events.hits --geometry g.csv -o l.tpl", "both input and output"),
        ("kept.hits -o new.tpl", "the trigger's output"),
        ("negative.csv -o new.tpl", "--background-track -1"),
    ]:
        assert cause in refused_in_place(*command.split(), name="mdctrig-train")


def test_a_dangling_link_is_written_through(events):
    Path("store").mkdir()
    os.symlink("store/copy.hits", "link.hits")
    run("convert", events, "-o", "link.hits")
    assert Path("link.hits").is_symlink()
    assert Path("store/copy.hits").read_bytes() == Path(events).read_bytes()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_and_mode(events):
    os.chown(write("old.hits", ""), 12, 34)
    os.chmod("old.hits", 0o640)
    run("convert", events, "-o", "old.hits")
    status = os.stat("old.hits")
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (12, 34, 0o640)
    assert status.st_size > 0


@pytest.mark.parametrize(
    ("at", "missing"),
    [
        (0, "an unknown number of events is"),
        (13, "an unknown number of events is"),
        (200, "5 events of run 2 are"),
    ],
)
def test_salvage_saves_the_other_frames_and_says_what_is_missing(at, missing):
    for number in 1, 2, 3:
        run("simulate", "--events", 5, "--run", number, "-o", f"{number}.hits")
    first, second, third = (bytearray(Path(f"{number}.hits").read_bytes()) for number in (1, 2, 3))
    second[at] ^= 1
    Path("bad.hits").write_bytes(first + second + third + first[:301] + third + first[:150])
    assert "convert --salvage" in refused_in_place("convert", "bad.hits", "-o", "saved.hits")
    summary = run("convert", "bad.hits", "--salvage", "-o", "saved.hits")
    assert f"{missing} missing after event 4 of run 1: the frame at byte {len(first)}" in summary
    assert summary.count("5 events of run 1 are missing after event 4 of run 3") == 2
    assert Path("saved.hits").read_bytes() == first + third


def test_events_that_a_csv_would_fuse_are_refused(events):
    run("simulate", "--events", 3, "--seed", 2, "-o", "more.hits")
    assert "event 0 of run 0 comes twice" in refused_in_place("convert", events, "more.hits", "-o", "all.csv")
    run("convert", events, "more.hits", "-o", "all.hits")
    assert "comes twice" in refused_in_place("match", "all.hits", "-o", "kept.csv")


@pytest.mark.parametrize("kept", ["kept.hits", "kept.csv"])
def test_filtered_output_is_not_raw_data(events, kept):
    if kept.endswith(".csv"):
        try:
            os.setxattr(events, "user.probe", b"")
        except OSError:
            pytest.skip("needs a file system with extended attributes")
    run("match", events, "--conditions", write("c.csv", "condition,value\nprescale,4\n"), "-o", kept)
    run("convert", kept, "-o", "copy.hits")
    for command in [
        f"evaluate {kept}",
        "evaluate copy.hits",
        f"match {kept} -o again.hits",
        f"send {kept} --to ipc://nowhere",
        f"simulate --overlay {kept} -o mixed.hits",
        f"calibrate {kept} -o new.csv",
    ]:
        assert "the trigger's output, not raw events" in refused_in_place(*command.split())
    run("match", kept, "--as-raw", "-o", "again.hits")

    run("convert", kept, "--flag", "passthrough", "-o", "whole.csv")
    numbers = {row.split(",")[1] for row in Path("whole.csv").read_text().splitlines()[1:]}
    assert 0 < len(numbers) < 40
    run("convert", events, "--event", ",".join(numbers), "-o", "raw.hits")
    whole, raw = (json.loads(run("evaluate", "--json", name)) for name in ("whole.csv", "raw.hits"))
    assert whole == raw


def test_a_csv_that_is_overwritten_is_no_longer_taken_for_filtered(events):
    run("match", events, "-o", "a.csv")
    run("convert", events, "-o", "raw.csv")
    Path("a.csv").write_bytes(Path("raw.csv").read_bytes())
    assert info("a.csv")["filtered_events"] == 0


def test_convert_shows_what_a_file_of_segments_records(events):
    run("match", events, "--forward", "segments", "-o", "seg.hits", "--segments", "expected.csv")
    segments = len(Path("expected.csv").read_text().splitlines()) - 1
    assert segments > 0
    assert "segments only" in refused_in_place("convert", "seg.hits", "-o", "hits.csv")
    assert f"0 hits, {segments} segments" in run(
        "convert", "seg.hits", "-o", "hits.csv", "--segments", "seg.csv"
    )
    assert Path("seg.csv").read_text() == Path("expected.csv").read_text()


def test_a_negative_track_must_be_explained(events):
    run("convert", events, "-o", "events.csv")
    header, *rows = (line.split(",") for line in Path("events.csv").read_text().splitlines())
    at = header.index("track")
    for row in rows:
        row[at] = str(int(row[at]) - 1)  # Noise is -1, and tracks count from 0.
    write("shifted.csv", "".join(",".join(row) + "\n" for row in [header, *rows]))
    run("convert", "shifted.csv", "-o", "shifted.hits")
    run("match", "shifted.hits", "-o", "kept.hits")  # It only passes truth on.
    expected = json.loads(run("evaluate", "--json", events))
    for name in "shifted.csv", "shifted.hits":
        for command in f"evaluate {name}", f"display {name} -o e.svg", f"simulate --overlay {name} -o o.hits":
            assert "--background-track -1" in refused_in_place(*command.split())
        assert json.loads(run("evaluate", "--json", name, "--background-track", -1)) == expected


def test_a_smaller_chamber_does_not_pass_for_stcf():
    write("g.csv", SMALL_CHAMBER)
    random = np.random.default_rng(1)
    layers = random.integers(0, 40, 3000)
    hits = zip(layers, random.integers(0, 80 + 2 * layers), strict=True)
    write(
        "in.csv",
        "event,layer,wire\n" + "".join(f"{i // 300},{hit[0]},{hit[1]}\n" for i, hit in enumerate(hits)),
    )
    for command in "match in.csv -o out.hits", "convert in.csv -o out.hits", "evaluate in.csv":
        assert "smaller chamber than STCF" in refused_in_place(*command.split())
        assert "STCF" in run(*command.split(), "--geometry", "stcf")
    assert "g.csv (40 layers" in run("convert", "in.csv", "--geometry", "g.csv", "-o", "out.hits")
    assert "the library is for STCF" in refusal("match", "in.csv", "--geometry", "g.csv", "-o", "out.hits")


@pytest.mark.parametrize("events", [1, 3, 30])
def test_a_few_tracks_without_background_do_pass(events):
    for seed in range(8):
        run(
            "simulate",
            "--channel",
            "muon",
            "--background",
            0,
            "--events",
            events,
            "--seed",
            seed,
            "-o",
            "in.csv",
        )
        assert info("in.csv")["events"] == events


def test_match_says_which_events_a_csv_lacks():
    write("in.csv", "event,layer,wire\n0,0,5\n" + "".join(f"1,{layer},9\n" for layer in range(6)))
    assert "1 events have no hits, and so no rows" in run(
        "match", "in.csv", "--library", "shipped-templates", "-o", "o.csv"
    )


def test_a_row_that_lacks_a_cell_is_refused():
    write("in.csv", "event,layer,wire,track,pt_mev\n0,18,1,250\n")
    assert "line 2: the row has 4 cells" in refused_in_place("convert", "in.csv", "-o", "out.hits")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "# event,layer,wire,tdc,adc\n0,0,1,2,3\n# event,layer,wire,adc,tdc\n1,0,1,3,2\n",
            "line 3: this is a second",
        ),
        ("0,0,1\nevent,layer,wire,tdc\n1,0,1,2\n", "line 1: there is no header line above"),
    ],
)
def test_tables_that_were_joined_are_not_misread(text, cause):
    assert cause in refusal("convert", write("in.csv", text), "-o", "out.hits")
    assert "2 events" in run(
        "info", write("in.csv", "# event,layer,wire\n0,0,1\n# event,layer,wire\n1,0,1\n")
    )


def test_a_comment_ends_with_its_line():
    write("in.csv", "event,layer,wire\n0,0,1\n1,0,2\n")
    rows = '# log,"HV trip\nnoisy,0,1\nnoisy,0,2,\n# until Monday"\n# a "hot" wire\ndead,3,4,\n'
    write("c.csv", "condition,layer,wire,value\n" + rows)
    assert "2 noisy and 1 dead" in run("match", "in.csv", "--conditions", "c.csv", "-o", "out.hits")


def test_a_count_may_have_an_exponent():
    assert "\n20 events" in run("simulate", "--events", "2e1", "-o", "out.hits")
    assert "expected a whole number, not '2.5'" in refusal("simulate", "--events", "2.5", "-o", "out.hits")


def test_standard_output_is_no_output_file(events):
    os.symlink("/dev/stdout", "out.csv")
    for name in "/dev/stdout", "out.csv", "-":
        assert "is standard output" in refusal("convert", events, "-o", name)


def test_a_named_pipe_is_an_output_file(events):
    os.mkfifo("pipe.hits")
    with subprocess.Popen([program("mdctrig"), "convert", events, "-o", "pipe.hits"]) as writer:
        assert Path("pipe.hits").read_bytes() == Path(events).read_bytes()
    assert writer.returncode == 0


def test_a_file_of_another_kind_is_named_for_what_it_is(events):
    for name in "a.csv.gz", "b.csv", "c.hits":
        Path(name).write_bytes(gzip.compress(b"event,layer,wire\n0,0,0\n"))
        assert "unpack it" in refusal("convert", name, "-o", "out.hits")
    assert "is an event file" in refusal("library", "show", events)
    os.rename(events, "events.csv")
    assert "is an event file" in refusal("convert", "events.csv", "-o", "out.hits")


def test_info_describes_an_event_file(events):
    run("simulate", "--events", 5, "--run", 7, "--no-tdc", "-o", "bare.hits")
    write("odd.csv", "run,event,layer,wire,flags\n7,90,0,0,256\n7,91,0,1,0\n7,92,0,999,0\n")
    run("convert", "bare.hits", "odd.csv", "-o", "raw.hits")
    run("match", "raw.hits", "--library", "shipped-templates", "-o", "kept.hits")
    run("convert", events, "kept.hits", "-o", "all.hits")
    found = info("all.hits")
    [decision] = info("shipped-templates")["decisions"]
    assert (found["events"], found["runs"], found["chamber"], found["decisions"]) == (
        48,
        [0, 7],
        "STCF",
        [decision],
    )
    assert found["columns"] == found["partial_columns"] == ["tdc", "adc", "track", "pt_mev"]
    assert found["by_run"][1] == {"run": 7, "events": 8, "lowest": 0, "highest": 92}
    assert (found["by_flag"], found["filtered_events"]) == ({"unjudged": 1, "0x100": 1}, 7)
    text = run("info", "all.hits")
    for line in (
        "run 7: 8 events, from 0 to 92",
        "flag unjudged: 1 events",
        f"decision {decision} (shipped",
    ):
        assert line in text
    assert info(write("empty.hits", ""))["events"] == 0


def test_info_describes_a_library():
    write("l.csv", "trigger,recovery\n0x1,0xffffffff\n")
    summary = run("library", "import", "l.csv", "--geometry", write("g.csv", SMALL_CHAMBER), "-o", "l.tpl")
    found = info("l.tpl")
    assert (found["chamber"], found["templates"], found["columns"], found["events"]) == ("g.csv", 1, [], 0)
    assert found["decisions"][0] in summary
    assert "g.csv (40 layers" in run("info", "l.tpl")


def test_convert_selects_events_with_their_hits_and_segments(events):
    run("simulate", "--events", 40, "--run", 3, "--seed", 2, "-o", "more.hits")
    run("convert", events, "more.hits", "-o", "both.hits")
    run("match", "both.hits", "-o", "kept.hits")
    run("convert", "kept.hits", "-o", "all.csv", "--segments", "all-segments.csv")
    selection = "--run", "1-5", "--event", "2,37-90", "--event", "007"
    summary = run("convert", *selection, "kept.hits", "-o", "some.csv", "--segments", "some-segments.csv")
    assert "75 events were not selected" in summary
    wanted = ("run,", *(f"3,{number}," for number in (2, 7, 37, 38, 39)))
    for kind in ".csv", "-segments.csv":
        expected = [row for row in Path("all" + kind).read_text().splitlines() if row.startswith(wanted)]
        assert Path("some" + kind).read_text().splitlines() == expected
    for flags, cause in [
        (("--run", 1), "events 0 to 39 of run 0, events 0 to 39 of run 3"),
        (("--flag", "unjudged"), "no event is selected"),
        (("--event", "9-3"), "rising range"),
        (("--flag", "odd"), "passthrough"),
    ]:
        assert cause in refused_in_place("convert", "kept.hits", *flags, "-o", "none.hits")
