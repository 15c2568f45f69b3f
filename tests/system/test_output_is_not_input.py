"""The trigger's output is never mistaken for raw events, and figures show what the chain decided."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

import mdctrig
import pytest
from conftest import refusal, run
from harness import headers


@pytest.fixture(autouse=True)
def sample(in_scratch_folder):
    run("simulate", "--events", 40, "-o", "raw.hits")
    run("match", "raw.hits", "-o", "kept.hits")


def figures(path, *flags):
    return json.loads(run("evaluate", path, "--json", *flags))


def test_a_copy_of_a_csv_is_known_by_its_decision_column():
    run("match", "raw.hits", "-o", "kept.csv")
    shutil.copyfile("kept.csv", "copy.csv")
    assert "trigger's output" in refusal("evaluate", "copy.csv")
    run("convert", "copy.csv", "-o", "back.hits")
    assert next(headers("back.hits")).decision == next(headers("kept.hits")).decision


@pytest.mark.parametrize("spelling", ["{}", "{:.5e}", "0x{:016X}"])
def test_so_is_one_that_another_program_has_saved(spelling):
    decision = spelling.format(next(headers("kept.hits")).decision)
    Path("saved.csv").write_text(f"event,layer,wire,Decision\n0,0,1,{decision}\n")
    assert "trigger's output" in refusal("match", "saved.csv", "-o", "again.hits")


def test_so_is_a_table_in_python():
    kept = mdctrig.read_hits("kept.hits")
    with pytest.raises(mdctrig.FrameError, match="trigger's output"):
        mdctrig.match(kept)
    assert len(mdctrig.match(kept, as_raw=True).hits()["wire"]) > 0


def test_the_daemon_takes_output_only_as_raw(rig):
    daemon = rig.daemon()
    rig.receive(daemon.output, "again.hits")
    (frame,) = mdctrig.read_frames("kept.hits")
    with pytest.raises(mdctrig.LinkError, match="output"), mdctrig.Producer(daemon.input) as producer:
        producer.send(frame)
    with mdctrig.Producer(daemon.input) as producer:
        producer.send(frame, as_raw=True)
    assert [header.events for header in headers("again.hits")] == [40]


def test_segments_alone_are_neither_raw_events_nor_a_hit_csv():
    run("match", "raw.hits", "--forward", "segments", "-o", "segments.hits")
    assert "no hits to take as raw" in refusal("match", "segments.hits", "--as-raw", "-o", "again.hits")
    assert "segments only" in refusal("convert", "segments.hits", "-o", "none.csv")
    with pytest.raises(mdctrig.FrameError, match="segments only"):
        mdctrig.write_frames("none.csv", mdctrig.read_frames("segments.hits"))
    assert not Path("none.csv").exists()


def test_the_prescale_flatters_no_figure_and_no_picture():
    Path("cut.csv").write_text("condition,layer,wire,value\ntdc_max,,,100\n")
    Path("both.csv").write_text(Path("cut.csv").read_text() + "prescale,,,1\n")
    run("match", "raw.hits", "--conditions", "both.csv", "-o", "all.hits")
    run("convert", "all.hits", "--flag", "passthrough", "-o", "whole.hits")
    retention = figures("whole.hits", "--conditions", "both.csv")["signal_retention"]
    assert retention == figures("raw.hits", "--conditions", "cut.csv")["signal_retention"] < 0.7
    marks = []
    for conditions in "both.csv", "cut.csv":
        run("display", "raw.hits", "--conditions", conditions, "-o", "event.svg")
        marks.append(Path("event.svg").read_text().count("<"))
    assert marks[0] == marks[1]
    assert "--conditions" in refusal("display", "all.hits", "-o", "event.svg")
    run("display", "all.hits", "--conditions", "both.csv", "-o", "event.svg")
    assert Path("event.svg").read_text().count("<") == marks[0]


def test_nor_does_it_hide_a_daemon_that_keeps_nothing(rig):
    Path("conditions.csv").write_text("condition,layer,wire,value\ntdc_max,,,-9999\nprescale,,,2\n")
    daemon = rig.daemon("--conditions", "conditions.csv")
    rig.receive(daemon.output, "out.hits")
    run("send", "raw.hits", "--to", daemon.input)
    assert sum(header.hits for header in headers("out.hits")) > 0
    assert daemon.metrics()["kept_hits_total"] == 0


def test_a_decision_on_events_that_did_not_suit_it_can_be_repeated():
    Path("conditions.csv").write_text("condition,layer,wire,value\ntdc_max,,,100\n")
    run("simulate", "--events", 3, "--no-tdc", "-o", "untimed.hits")
    command = "match", "untimed.hits", "--conditions", "conditions.csv", "-o", "again.hits"
    assert "--as-daemon" in refusal(*command)
    run(*command, "--as-daemon")
    with pytest.raises(mdctrig.FrameError, match="as_daemon"):
        mdctrig.match("untimed.hits", conditions="conditions.csv")
    (frame,) = mdctrig.match("untimed.hits", conditions="conditions.csv", as_daemon=True)
    assert frame.to_bytes() == Path("again.hits").read_bytes()


def test_write_frames_draws_no_frame_from_a_consumer(rig):
    daemon = rig.daemon()
    sender = rig.send(daemon.input)
    with closing(mdctrig.Consumer(daemon.output)) as consumer:
        with pytest.raises(TypeError, match="mdctrig receive"):
            mdctrig.write_frames("some.hits", islice(consumer, 3))
        with ThreadPoolExecutor() as pool, pytest.raises(TypeError, match="mdctrig receive"):
            mdctrig.write_frames("some.hits", (pool.submit(consumer.receive).result() for _ in range(3)))
    # Neither attempt has acknowledged a frame.
    rig.receive(daemon.output, "kept-all.hits", "--events", rig.sample.EVENTS).succeed()
    sender.succeed()
