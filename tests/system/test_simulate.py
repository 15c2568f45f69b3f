import csv
import hashlib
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


@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ("--channel mix", "1b47d09d2376ee27"),
        ("--channel muon,none --tracks 3 --pt-min 50 --background 3 --efficiency 0.9", "0d7dfe3cf1702410"),
    ],
)
def test_a_seed_gives_the_wires_and_tracks_of_release_1_0(options, digest):
    run("simulate", *options.split(), "--events", 50, "--seed", 7, "-o", "x.csv")
    text = "".join("{event},{layer},{wire},{track}\n".format(**hit) for hit in rows("x.csv"))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == digest


def test_dead_wires_give_no_hits_and_change_no_others():
    common = ("simulate", "--channel", "cosmic,displaced", "--events", 100)
    run(*common, "-o", "whole.csv")
    run(*common, "--dead-layers", 1, "--dead-boards", 2, "--dead-wires", 0.02, "-o", "damaged.csv")
    whole, damaged = rows("whole.csv"), rows("damaged.csv")
    alive = {(hit["layer"], hit["wire"]) for hit in damaged}
    assert [hit for hit in whole if (hit["layer"], hit["wire"]) in alive] == damaged
    assert len({layer for layer, _ in alive}) == 47
    assert 0.9 < len(damaged) / len(whole) < 0.98


def test_the_conditions_dead_wires_give_no_hits_and_their_noisy_ones_fire_at_the_rate():
    Path("conditions.csv").write_text("condition,layer,wire,value\ndead,3,all,\nnoisy,40,0..49,\n")
    common = ("simulate", "--channel", "v0,beam-gas", "--background", 0, "--events", 200)
    run(*common, "-o", "healthy.csv")
    run(*common, "--conditions", "conditions.csv", "--noisy-rate", 0.3, "-o", "faulty.csv")
    healthy, faulty = rows("healthy.csv"), rows("faulty.csv")

    def tracks(hits):
        return [(hit["event"], hit["layer"], hit["wire"]) for hit in hits if hit["track"] != "0"]

    assert [hit for hit in tracks(healthy) if hit[1] != "3"] == tracks(faulty) != tracks(healthy)
    noise = [(hit["layer"], int(hit["wire"])) for hit in faulty if hit["track"] == "0"]
    assert set(noise) == {("40", wire) for wire in range(50)}
    assert len(noise) / (200 * 50) == pytest.approx(0.3, abs=0.02)


def test_default_events_are_nominal_labelled_and_timed():
    run("simulate", "--events", 200, "-o", "x.csv")
    hits = rows("x.csv")
    assert 520 < len(hits) / 200 < 600
    assert len({(hit["event"], hit["layer"], hit["wire"]) for hit in hits}) == len(hits)
    signal = sorted(int(hit["tdc"]) for hit in hits if hit["track"] != "0")
    background = sorted(int(hit["tdc"]) for hit in hits if hit["track"] == "0")
    assert -30 <= signal[len(signal) // 20] < signal[-1] < 550
    assert signal[len(signal) // 200] < -100  # Masked by earlier background.
    assert min(int(hit["adc"]) for hit in hits) > 0
    assert background[len(background) // 10] < -200
    assert background[-len(background) // 10] > 400


def test_columns_can_be_left_out():
    run("simulate", "--events", 2, "--no-truth", "--no-tdc", "-o", "x.csv")
    assert not {"tdc", "adc", "track", "pt_mev"} & set(rows("x.csv")[0])


def test_full_truth_names_each_track_as_it_was_made():
    run("simulate", "--channel", "lambda,muon", "--full-truth", "--events", 200, "-o", "x.csv")
    signal = [hit for hit in rows("x.csv") if hit["track"] != "0"]
    muons = [hit for hit in signal if int(hit["event"]) % 2 == 1]
    assert {(hit["pdg"], float(hit["origin_mm"])) for hit in muons} == {("13", 0), ("-13", 0)}
    angles = [float(hit["theta_deg"]) for hit in muons]
    assert 20 <= min(angles) < 40 < 140 < max(angles) <= 160
    protons = [float(hit["origin_mm"]) for hit in signal if hit["pdg"] in ("2212", "-2212")]
    assert 45 < sum(protons) / len(protons) < 75  # cτ × p/m × π/4 is 60 mm.


def test_efficiency_thins_the_signal_and_never_recorded_hits():
    run("simulate", "--channel", "none", "--events", 50, "-o", "recorded.csv")
    for efficiency in (1, 0.5):
        options = ("--overlay", "recorded.csv", "--events", 50, "--efficiency", efficiency)
        run("simulate", *options, "-o", f"{efficiency}.csv")
    places = [
        {(hit["event"], hit["layer"], hit["wire"]) for hit in rows(name)}
        for name in ("recorded.csv", "0.5.csv")
    ]
    assert places[0] <= places[1]
    thinned, whole = (sum(hit["track"] != "0" for hit in rows(name)) for name in ("0.5.csv", "1.csv"))
    assert thinned / whole == pytest.approx(0.5, abs=0.02)


def test_overlay_invents_no_column_and_mixes_no_units():
    Path("bare.csv").write_text("event,layer,wire\n0,0,1\n")
    assert "tdc is left out: bare.csv has none" in run(
        "simulate", "--overlay", "bare.csv", "-o", "x.csv", "--events", 5
    )
    assert not {"tdc", "adc"} & set(rows("x.csv")[0])

    # A whole layer of early hits, in a tdc that counts down from 4900.
    Path("timed.csv").write_text(
        "event,layer,wire,tdc,adc\n" + "".join(f"0,0,{w},5000,7\n" for w in range(128))
    )
    options = ("simulate", "--overlay", "timed.csv", "--events", 20, "-o", "x.csv")
    summary = run(*options)
    assert "--tdc-unit" in summary
    assert "--adc-unit" in summary
    assert not {"tdc", "adc"} & set(rows("x.csv")[0])

    run(*options, "--tdc-unit", 4900, -1, "--adc-unit", 3)
    hits = rows("x.csv")
    assert {(hit["tdc"], hit["adc"]) for hit in hits if hit["track"] == "0"} == {("5000", "7")}
    assert {hit["tdc"] for hit in hits if hit["track"] != "0" and hit["layer"] == "0"} == {"5000"}
    assert all(4400 < int(hit["tdc"]) < 4950 for hit in hits if hit["layer"] != "0")


def test_overlay_takes_recorded_background_in_turn():
    Path("recorded.csv").write_text(
        "event,layer,wire,tdc,track\n7,0,1,-30,0\n7,5,5,0,2\n8,1,2,40,0\n9,2,3,50,0\n"
        "10,2,4,60,0\n11,2,5,70,0\n"
    )
    options = ("--channel", "none", "--background", 2, "--events", 600, "--threads", 2)
    run("simulate", *options, "--overlay", "recorded.csv", "-o", "x.csv")
    times = defaultdict(set)
    for hit in rows("x.csv"):
        times[int(hit["event"])].add(int(hit["tdc"]))
    assert [times[event] for event in range(600)] == [{-30, 40}, {50, 60}] * 300


def test_overlay_starts_again_at_the_end_of_a_file_larger_than_its_buffer():
    common = ("simulate", "--channel", "none", "--no-truth")
    run(*common, "--background", 10, "--events", 768, "-o", "recorded.hits")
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
        ("--channel muon --tracks 0", "number of tracks"),
        ("--max-distance 100", "needs --channel displaced or cosmic"),
        ("--channel v0 --min-distance 900", "least distance for v0"),
        ("--channel displaced --min-distance 600", "from 0 to 500"),
        ("--noisy-rate 0.1", "requires --conditions"),
        ("--cross-talk 2", "cross-talk"),
        ("--drift-bend -1", "drift relation"),
        ("--drift-tail 2 100", "late pulses"),
        ("--dead-layers 49", "dead layers"),
        ("--dead-wires 2", "dead wires"),
        ("--start-time-error -1", "start time"),
        ("--overlay missing.csv", "missing.csv"),
        ("--overlay foreign.csv", "wire 999"),
        ("--overlay foreign.csv --background 1.5", "whole number"),
        ("--overlay bare.csv --background 2", "only 1 of the 2 events"),
        ("--overlay bare.csv --tdc-unit 0 1", "has no tdc"),
        ("--tdc-unit 0 0", "counts a ns"),
        ("--overlay x.hits", "both"),
        ("--geometry inward.csv", "layer 1"),
    ],
)
def test_bad_input_is_refused_and_the_output_stays(options, cause):
    Path("foreign.csv").write_text("event,layer,wire\n0,0,999\n")
    Path("bare.csv").write_text("event,layer,wire\n0,0,9\n")
    Path("inward.csv").write_text(
        "layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n0,0,64,200,0,0\n1,0,64,190,0,0\n"
    )
    Path("x.hits").write_text("precious")
    assert cause in refusal("simulate", *options.split(), "-o", "x.hits")
    assert Path("x.hits").read_text() == "precious"


def test_a_fault_late_in_the_overlay_stops_every_thread_and_writes_nothing():
    Path("recorded.csv").write_text(
        "event,layer,wire\n" + "".join(f"{event},0,{999 if event == 900 else 1}\n" for event in range(901))
    )
    assert "wire 999" in refusal("simulate", "--overlay", "recorded.csv", "--threads", 2, "-o", "x.hits")
    assert not Path("x.hits").exists()


def test_cosmic_rays_can_be_faster_than_the_gun():
    run("simulate", "--channel", "cosmic", "--pt-min", 2000, "--background", 0, "--events", 5, "-o", "x.csv")
    with open("x.csv") as file:
        assert min(float(row["pt_mev"]) for row in csv.DictReader(file)) >= 2000
