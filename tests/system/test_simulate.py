import csv
import os
import pty
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from conftest import program, refusal, run


def rows(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def test_the_seed_alone_decides_the_bytes():
    for name, seed, threads in (("a", 5, 1), ("b", 5, 3), ("c", 6, 1)):
        run(
            "simulate",
            "--channel",
            "mix",
            "--events",
            900,
            "--seed",
            seed,
            "--threads",
            threads,
            "-o",
            f"{name}.hits",
        )
    a, b, c = (Path(f"{name}.hits").read_bytes() for name in "abc")
    assert a == b
    assert a != c


def test_default_events_are_nominal_labelled_and_timed():
    run("simulate", "--events", 200, "-o", "x.csv")
    hits = rows("x.csv")
    assert 520 < len(hits) / 200 < 600
    assert len({(hit["event"], hit["layer"], hit["wire"]) for hit in hits}) == len(hits)
    signal = sorted(int(hit["tdc"]) for hit in hits if hit["track"] != "0")
    background = sorted(int(hit["tdc"]) for hit in hits if hit["track"] == "0")
    assert 0 <= signal[0] < signal[-1] < 500
    assert background[len(background) // 10] < -200
    assert background[-len(background) // 10] > 400


def test_columns_can_be_left_out():
    run("simulate", "--events", 2, "--no-truth", "--no-tdc", "-o", "x.csv")
    assert not {"tdc", "track", "pt_mev"} & set(rows("x.csv")[0])


def test_overlay_takes_recorded_background_in_turn():
    Path("recorded.csv").write_text(
        "event,layer,wire,tdc,track\n7,0,1,-30,0\n7,5,5,0,2\n8,1,2,40,0\n9,2,3,50,0\n"
    )
    options = ("--channel", "none", "--efficiency", 1, "--background", 2, "--events", 600, "--threads", 2)
    run("simulate", *options, "--overlay", "recorded.csv", "-o", "x.csv")
    times = defaultdict(set)
    for hit in rows("x.csv"):
        times[int(hit["event"])].add(int(hit["tdc"]))
    assert [times[event] for event in range(600)] == [{-30, 40}, {50, -30}, {40, 50}] * 200


def test_overlay_starts_again_at_the_end_of_a_file_larger_than_its_buffer():
    common = ("simulate", "--channel", "none", "--efficiency", 1, "--no-truth")
    run(*common, "--background", 20, "--events", 768, "-o", "recorded.hits")
    assert Path("recorded.hits").stat().st_size > 20 << 20
    run(*common, "--overlay", "recorded.hits", "--events", 768, "-o", "once.hits")
    run(*common, "--overlay", "recorded.hits", "--events", 1536, "-o", "twice.hits")
    assert Path("once.hits").read_bytes() == Path("recorded.hits").read_bytes()
    assert Path("twice.hits").stat().st_size == 2 * Path("once.hits").stat().st_size


def test_progress_shows_on_a_terminal_only():
    command = [program("mdctrig"), "simulate", "--events", "300", "-o", "x.hits"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    ours, theirs = pty.openpty()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    while not shown.endswith(b"*\r\n"):
        shown += os.read(ours, 4096)
    os.close(ours)
    assert b"100%" in shown


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--channel tau", "no channel 'tau'"),
        ("--events 0", "--events"),
        ("--events -3", "--events"),
        ("--seed -1", "--seed"),
        ("--background -1", "background"),
        ("--background nan", "background"),
        ("--efficiency 95", "efficiency"),
        ("--field inf", "field"),
        ("--pt-min 100", "needs --channel muon"),
        ("--channel muon --pt-min 300 --pt-max 200", "highest pT"),
        ("--channel muon --tracks 0", "muons"),
        ("--overlay missing.csv", "missing.csv"),
        ("--overlay foreign.csv", "wire 999"),
        ("--overlay foreign.csv --background 1.5", "whole number"),
        ("--overlay x.hits", "both"),
        ("--geometry inward.csv", "layer 1"),
    ],
)
def test_bad_input_is_refused_and_the_output_stays(options, cause):
    Path("foreign.csv").write_text("event,layer,wire\n0,0,999\n")
    Path("inward.csv").write_text(
        "layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n0,0,64,200,0,0\n1,0,64,190,0,0\n"
    )
    Path("x.hits").write_text("precious")
    assert cause in refusal("simulate", *options.split(), "-o", "x.hits")
    assert Path("x.hits").read_text() == "precious"
