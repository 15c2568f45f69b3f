"""A consumer that is alive but stores nothing causes no loss of events."""

import signal
from pathlib import Path

import pytest
from conftest import refusal
from harness import PATIENT, free_endpoint

PLAIN = "--link", "plain"
REJECTIONS = 'rejected_frames_total{reason="by_consumer"}'


def test_a_receiver_whose_file_takes_nothing_leaves_the_run_to_the_other(rig):
    rows = "run,event,layer,wire,tdc,flags\n1,1,0,0,5,0\n"
    Path("other.csv").write_text(rows)
    daemon = rig.daemon("--input-link", "plain")
    unfit = rig.receive(daemon.output, "other.csv")
    rig.receive(daemon.output, "kept.hits")
    daemon.await_consumers(2)
    rig.send(daemon.input, *PLAIN, "--repeat", 4).succeed()
    assert unfit.wait() == 1
    assert "differ in their columns" in unfit.log()
    daemon.await_metric('link_events_total{link="output"}', 4 * rig.sample.EVENTS)
    rig.sample.assert_delivered("kept.hits", repeat=4)
    assert Path("other.csv").read_text() == rows


@pytest.mark.parametrize("link", ["acknowledged", "plain"])
def test_a_rejected_frame_waits_for_a_consumer_that_is_still_to_come(rig, link):
    picky, healthy = free_endpoint(), free_endpoint()
    rig.useless_consumer(picky, "rejects")
    outputs = "--output", f"connect:{picky}", "--output", f"connect:{healthy}"
    daemon = rig.daemon("--input-link", link, *outputs)
    sender = rig.send(daemon.input, "--link", link)
    daemon.await_metric(REJECTIONS, rig.sample.FRAMES)
    rig.receive(f"bind:{healthy}", "kept.hits", "--events", rig.sample.EVENTS).succeed()
    sender.succeed()
    rig.sample.assert_delivered("kept.hits")
    assert daemon.metrics()['resent_frames_total{reason="rejected"}'] == rig.sample.FRAMES
    assert "not today" in daemon.log()


def test_the_producer_hears_of_a_frame_that_every_consumer_rejects(rig):
    endpoints = free_endpoint(), free_endpoint()
    for endpoint in endpoints:
        rig.useless_consumer(endpoint, "rejects")
    daemon = rig.daemon(*(part for endpoint in endpoints for part in ("--output", f"connect:{endpoint}")))
    daemon.await_consumers(2)
    assert "not today" in refusal("send", rig.sample.path, "--to", daemon.input)
    assert daemon.metrics()[REJECTIONS] >= 2


def test_results_that_nobody_wants_and_no_producer_holds_are_saved_and_the_stream_goes_on(rig):
    picky = free_endpoint()
    rig.useless_consumer(picky, "rejects")
    daemon = rig.daemon(
        "--output", f"connect:{picky}", "--input-link", "plain", "--reject-directory", "aside", *PATIENT
    )
    repeat = 2 * int(daemon.metrics()["budget_events"]) // rig.sample.EVENTS
    rig.send(daemon.input, *PLAIN, "--repeat", repeat).succeed()
    daemon.await_metric(REJECTIONS, repeat * rig.sample.FRAMES)
    assert "are saved in" in daemon.stop()
    rig.sample.assert_delivered(*Path("aside").glob("undelivered-*.hits"), repeat=repeat)


def test_so_are_those_that_no_consumer_has_taken_at_a_stop(rig):
    daemon = rig.daemon("--input-link", "plain", "--drain-deadline", 0.3, "--reject-directory", "aside")
    rig.send(daemon.input, *PLAIN).succeed()
    daemon.await_metric("events_total", rig.sample.EVENTS)
    daemon.signal(signal.SIGTERM)
    assert daemon.wait() == 1
    (saved,) = Path("aside").glob("undelivered-*.hits")
    assert saved.name in daemon.log()
    rig.sample.assert_delivered(saved)
