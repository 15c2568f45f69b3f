"""`mdctrig.match` decides as the programs do."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import mdctrig
import numpy as np
import pandas as pd
import pytest
from conftest import PACKAGE, call, run

from .samples import IRREGULAR, lists, random_hits

CONDITIONS = "condition,layer,wire,value\nnoisy,3,0..60,\ndead,20,0..99,\ntdc_max,,,500\nprescale,,,7\n"


def stored(frames):
    return b"".join(frame.to_bytes() for frame in frames)


@pytest.mark.parametrize(
    ("library", "conditions", "forward"),
    [
        ("shipped", None, "both"),
        ("shipped-timed", "c.csv", "segments"),
        ("shipped-templates", "c.csv", "hits"),
    ],
)
def test_every_kind_of_input_gives_what_the_program_gives(library, conditions, forward):
    Path("c.csv").write_text(CONDITIONS)
    run("simulate", "--events", 60, "-o", "simulated.hits")
    table = mdctrig.read_hits("simulated.hits")
    [frame] = mdctrig.pack_hits(table)
    mdctrig.write_frames("in.hits", [frame])
    mdctrig.write_frames("in.csv", [frame])
    flags = ["--conditions", conditions] if conditions else []
    run("match", "in.hits", "--library", library, "--forward", forward, *flags, "-o", "kept.hits")
    for events in table, pd.DataFrame(table), frame, iter([frame]), "in.hits", Path("in.csv"):
        matched = mdctrig.match(events, library, conditions, forward=forward)
        assert stored(matched) == Path("kept.hits").read_bytes()
    assert 0 < len(matched.hits()["wire"]) < len(table["wire"])


def test_the_tables_of_several_frames_are_joined():
    frames = list(mdctrig.pack_hits(hits := random_hits(20), events_per_frame=7))
    [whole], parts = mdctrig.match(hits), mdctrig.match(frames)
    assert lists(parts.hits()) == lists(whole.hits())
    assert lists(parts.segments()) == lists(whole.segments())
    assert [event.number for event in parts.events()] == whole.numbers.tolist()


def test_packed_frames_do_not_change_with_their_table():
    hits = dict(random_hits(20))
    hits["tdc"] = np.full(len(hits["wire"]), 7, "i4")
    frames = mdctrig.pack_hits(hits)
    hits["tdc"][:] = 8
    assert set(next(frames).tdc) == {7}


def test_threads_share_a_matcher():
    matcher = mdctrig.Matcher()
    tables = [random_hits(100, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(matcher.match, tables))
    assert list(map(stored, outputs)) == [
        stored(mdctrig.match(table, backend="reference")) for table in tables
    ]
    assert outputs[0].frames[0].decision == matcher.decision


def test_the_interpreter_runs_on_while_a_call_matches():
    """The input is a pipe that another thread fills, so a call that kept the lock would wait for ever."""
    os.mkfifo("pipe.hits")
    mdctrig.write_frames("in.hits", mdctrig.pack_hits(random_hits(500), events_per_frame=100))
    code = """
import mdctrig, shutil, threading
def fill():
    with open("in.hits", "rb") as file, open("pipe.hits", "wb") as pipe:
        shutil.copyfileobj(file, pipe, 4096)
threading.Thread(target=fill).start()
print(sum(map(len, mdctrig.match("pipe.hits"))))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", code], env={"PYTHONPATH": PACKAGE}, timeout=60)
        == b"500\n"
    )


def test_what_does_not_suit_the_rule_is_refused():
    hits = random_hits(5)
    [frame] = mdctrig.pack_hits(hits)
    Path("c.csv").write_text(CONDITIONS)
    with pytest.raises(mdctrig.FrameError, match="without tdc"):
        mdctrig.match(replace(frame, tdc=None), conditions="c.csv")
    with pytest.raises(mdctrig.FrameError, match="far from the range"):
        mdctrig.match(replace(frame, tdc=frame.tdc + 10**6), "shipped-timed")
    with pytest.raises(mdctrig.FrameError, match="another chamber"):
        mdctrig.match(replace(frame, chamber=IRREGULAR.id))
    with pytest.raises(mdctrig.FrameError, match="the trigger's output"):
        mdctrig.match(mdctrig.match(frame))
    assert mdctrig.match(mdctrig.match(frame), as_raw=True).hits()["wire"].size > 0
    with pytest.raises(ValueError, match=r"none\.tpl"):
        mdctrig.match(frame, "none.tpl")


def test_an_event_that_cannot_be_judged_goes_on_whole_with_a_warning():
    hits = random_hits(5)
    hits["wire"][0] = 999
    with pytest.warns(UserWarning, match="1 events have a wire that the chamber lacks"):
        first, *_ = mdctrig.match(hits).events()
    assert (first.flags, len(first.hits["wire"]), first.segments) == (mdctrig.UNJUDGED, 108, [])
    del hits["tdc"]
    with pytest.warns(UserWarning, match="5 events lack a column that the library needs .tdc"):
        assert len(mdctrig.match(hits, "shipped-timed").hits()["wire"]) == 5 * 108


def test_python_exits_cleanly_while_a_daemon_thread_matches():
    program = """
import threading, mdctrig
started = threading.Event()
def work():
    while True:
        mdctrig.match({"event": [1], "layer": [2], "wire": [3]})
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": str(PACKAGE)}, check=True)


def test_the_module_needs_no_cpp_runtime_of_the_host_and_offers_none():
    module = mdctrig._core.__file__
    assert not re.search(r"NEEDED.*lib(stdc\+\+|tbb)", call("objdump", "--private-headers", module))
    assert call("nm", "--dynamic", "--defined-only", module).split()[2:] == ["PyInit__core"]


def test_verdicts_tell_what_became_of_each_input_hit():
    Path("c.csv").write_text(CONDITIONS)
    run("simulate", "--events", 30, "-o", "in.hits")
    table = mdctrig.read_hits("in.hits")
    matched = mdctrig.match("in.hits", conditions="c.csv")
    verdicts = pd.DataFrame(matched.verdicts())
    assert list(verdicts["wire"]) == list(table["wire"])
    assert list(verdicts["tdc"][verdicts["kept"]]) == list(matched.hits()["tdc"])

    stage, score = verdicts["stage"], verdicts["score"]
    assert (stage[verdicts["tdc"] > 500] == "conditions").all()
    assert list(score.isna()) == list(stage.isin(["conditions", "templates"]))
    assert score[stage == "network"].max() < score[stage == ""].min()
    spared = verdicts["kept"] & (stage != "")
    assert spared.any() and (verdicts["flags"][spared] == mdctrig.PASSTHROUGH).all()

    for events in table, mdctrig.read_frames("in.hits"), list(mdctrig.read_frames("in.hits")):
        again = mdctrig.match(events, conditions="c.csv", forward="segments")
        pd.testing.assert_frame_equal(pd.DataFrame(again.verdicts()), verdicts)
    assert np.isnan(mdctrig.match(table, "shipped-templates").verdicts()["score"]).all()

    run("simulate", "--events", 30, "--seed", 9, "-o", "in.hits")
    with pytest.raises(mdctrig.FrameError, match="has changed"):
        matched.verdicts()


def test_forward_is_a_set_of_tables():
    run("simulate", "--events", 3, "-o", "in.hits")
    table = mdctrig.read_hits("in.hits")
    both = stored(mdctrig.match(table))
    for forward in "hits,segments", "Segments, HITS", "hits,both":
        assert stored(mdctrig.match(table, forward=forward)) == both
    for forward in "", "hits,", "events", "segment":
        with pytest.raises(ValueError, match="some of hits, segments"):
            mdctrig.match(table, forward=forward)
