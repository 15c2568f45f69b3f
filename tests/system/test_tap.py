"""The tap gives copies of input events, and never takes from the stream or holds it up."""

import signal
from pathlib import Path

import pytest
from conftest import refusal, run
from harness import PATIENT, headers
from load import Load
from mdctrig import read_frames
from peers import TAP_READER, RawPeer

TAP = "ipc://tap"


def events(frames):
    return [
        (frame.run, number, list(frame.wires[begin:end]))
        for frame in frames
        for number, begin, end in zip(frame.numbers, frame.hit_begin, frame.hit_begin[1:], strict=False)
    ]


def test_each_reader_gets_its_own_copy_of_as_many_events_as_it_asks_for(rig):
    daemon = rig.daemon("--tap", TAP)
    rig.receive(daemon.output, "kept.hits")
    wanted = {"few.hits": 100, "many.hits": 3000}
    with Load(daemon.input) as load:
        readers = [rig.tool("tap", "--from", TAP, "--events", n, "-o", file) for file, n in wanted.items()]
        for reader in readers:
            assert "input events" in reader.succeed()
    rig.sample.assert_delivered("kept.hits", repeat=load.repeats)
    sent = events(rig.sample.frames)
    for file, count in wanted.items():
        copied = events(read_frames(file))
        assert len(copied) == count
        assert all(event == sent[event[1]] for event in copied)
        assert {header.decision for header in headers(file)} == {0}


def test_a_reader_that_hangs_gets_a_bounded_share_and_the_stream_goes_on(rig):
    daemon = rig.daemon("--tap", TAP, *PATIENT)
    hung = rig.enter_context(RawPeer(TAP))
    hung.greet(TAP_READER)
    hung.grant(1 << 40, 1 << 40)
    daemon.await_metric("tap_readers", 1)
    share = (8 << 20) // len(rig.sample.frames[0].to_bytes()) * 64
    rig.tool("receive", "--from", daemon.output, "--discard")
    while daemon.metrics()["tap_events_total"] < share:
        rig.send(daemon.input, "--repeat", 100).succeed()
    rig.send(daemon.input, "--repeat", 100).succeed()
    assert daemon.metrics()["tap_events_total"] == share
    with Load(daemon.input):
        rig.tool("tap", "--from", TAP, "--events", 64, "-o", "sample.hits").succeed()
    daemon.stop()


def test_the_tap_and_the_output_cannot_be_mistaken_for_each_other(rig):
    daemon = rig.daemon("--tap", TAP)
    rig.send(daemon.input)
    daemon.await_metric("events_total", 1024)
    assert "only one end is a tap's" in refusal("tap", "--from", daemon.output, "-o", "sample.hits")
    assert "only one end is a tap's" in refusal("receive", "--from", TAP, "--discard")
    assert daemon.metrics()["pending_events"] == 1024
    assert not list(Path().glob("sample*"))


def test_an_interrupt_keeps_the_events_so_far(rig):
    daemon = rig.daemon("--tap", TAP)
    rig.receive(daemon.output, "kept.hits")
    reader = rig.tool("tap", "--from", TAP, "--events", 10**9, "-o", "sample.hits")
    with Load(daemon.input):
        # More than its credit, so the reader has stored some.
        daemon.await_metric("tap_events_total", 16384 + 64)
    reader.signal(signal.SIGINT)
    said = reader.succeed()
    assert f"copied {len(events(read_frames('sample.hits')))} input events" in said


@pytest.mark.parametrize("reader", ["node", "shift"])
def test_only_allowed_keys_and_the_daemons_own_can_read_it(rig, reader):
    for name in "node", "shift", "stranger":
        run("keygen", "-o", name)
    allowed = ("--allowed-keys", "shift.pub") if reader == "shift" else ()
    links = "--input", "connect:ipc://in", "--output", "connect:ipc://out", "--server-key", "shift.pub"
    rig.daemon("--tap", TAP, "--key", "node.key", *links, *allowed)
    tap = "tap", "--from", TAP, "-o", "sample.hits", "--events", 10
    assert "key" in refusal(*tap, "--link-timeout", 0.2)
    assert "not among" in refusal(
        *tap, "--link-timeout", 0.2, "--key", "stranger.key", "--server-key", "node.pub"
    )

    peer = "--key", "shift.key", "--allowed-keys", "node.pub"
    rig.tool("receive", "--from", "bind:ipc://out", "--discard", *peer)
    rig.send("bind:ipc://in", "--repeat", 10**6, "--rate", 10_000, *peer)
    rig.tool(*tap, "--key", f"{reader}.key", "--server-key", "node.pub").succeed()


def test_it_is_off_unless_set_and_a_settings_file_adds_to_the_flag(rig):
    assert "tap" not in rig.daemon().log()
    Path("node.conf").write_text("tap = ipc://other\n")
    assert (
        f"tap: copies, listening on {TAP}, listening on ipc://other"
        in rig.daemon("--config", "node.conf", "--tap", TAP).log()
    )


def test_readers_that_were_suspended_leave_the_tap_to_others(rig):
    daemon = rig.daemon("--tap", TAP, "--link-timeout", 1)
    rig.tool("receive", "--from", daemon.output, "--discard")
    for index in range(5):
        reader = rig.tool("tap", "--from", TAP, "--events", 10**9, "-o", f"{index}.hits")
        daemon.await_metric("tap_readers", 1)
        reader.signal(signal.SIGSTOP)
        rig.tool("send", heavy_sample(), "--to", daemon.input, "--repeat", 30).succeed()
        daemon.await_log("is lost: silence", index + 1)
    reader = rig.tool("tap", "--from", TAP, "--events", 64, "-o", "sample.hits")
    daemon.await_metric("tap_readers", 1)
    rig.tool("send", heavy_sample(), "--to", daemon.input, "--repeat", 3).succeed()
    reader.succeed()


def heavy_sample():
    if not Path("heavy.hits").exists():
        run("simulate", "--events", 128, "-o", "heavy.hits")
    return "heavy.hits"
