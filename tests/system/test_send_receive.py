"""The producer and consumer tools."""

import re
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import refusal, run
from harness import free_endpoint, headers
from mdctrig import UNJUDGED, read_frames, write_frames
from peers import RECEIPT, SENDER, RawPeer

NOWHERE = "ipc://nowhere"


@pytest.mark.parametrize(
    ("kind", "events_per_frame"), [("acknowledged", 1), ("acknowledged", 1024), ("plain", 7)]
)
def test_the_daemon_gives_the_files_that_match_gives(rig, kind, events_per_frame):
    run("simulate", "--events", 40, "-o", "events.csv")
    Path("library.csv").write_text("trigger,recovery\n0x010101,0x030303030303\n0x0302,0x0707\n")
    run("library", "import", "library.csv", "-o", "library.tpl")
    run(
        "match",
        "events.csv",
        "--library",
        "library.tpl",
        "-o",
        "offline.csv",
        "--segments",
        "offline-segments.csv",
    )
    daemon = rig.daemon("--library", "library.tpl", "--link", kind)
    receiver = rig.receive(
        daemon.output, "kept.csv", "--segments", "segments.csv", "--events", 40, "--link", kind
    )
    run("send", "events.csv", "--to", daemon.input, "--events-per-frame", events_per_frame, "--link", kind)
    assert f"received 40 events in {-(-40 // events_per_frame)} frames" in receiver.succeed()
    assert Path("kept.csv").read_text() == Path("offline.csv").read_text()
    assert Path("segments.csv").read_text() == Path("offline-segments.csv").read_text()


@pytest.mark.parametrize("forward", ["hits", "segments"])
def test_forward_leaves_the_other_out_but_an_unjudged_event_goes_on_whole(rig, forward):
    wires = rig.sample.frames[0].wires.copy()
    wires[0] = 1023
    write_frames("odd.hits", [replace(rig.sample.frames[0], wires=wires)])
    daemon = rig.daemon("--forward", forward)
    rig.receive(daemon.output, "kept.hits")
    run("send", "odd.hits", "--to", daemon.input)
    [frame] = read_frames("kept.hits")
    assert (frame.flags[0], list(frame.wires[:24])) == (UNJUDGED, list(wires[:24]))
    assert (len(frame.wires) > 24, frame.segment_begin is None) == (forward == "hits",) * 2
    assert daemon.metrics()['flagged_events_total{flag="unjudged"}'] == 1


def test_what_a_killed_receiver_acknowledged_is_in_its_file(rig):
    daemon = rig.daemon("--link-timeout", 0.4)
    sender = rig.send(daemon.input, "--repeat", 100, "--rate", 200_000)
    for round in range(1, 4):
        receiver = rig.receive(daemon.output, "kept.hits")
        daemon.await_metric('link_events_total{link="output"}', 10_000 * round)
        receiver.kill()
    rig.receive(daemon.output, "kept.hits")
    sender.succeed()
    rig.sample.assert_delivered("kept.hits", repeat=100)


@pytest.mark.parametrize("torn", [3, 96, 200])
def test_receive_trims_a_torn_tail_and_does_not_take_stored_frames_again(rig, torn):
    frames = [
        replace(frame, source=9, sequence=index).to_bytes()
        for index, frame in enumerate(rig.sample.frames[:3])
    ]
    Path("kept.hits").write_bytes(frames[0] + frames[1][:torn])
    endpoint = free_endpoint()
    receiver = rig.receive(f"bind:{endpoint}", "kept.hits")
    peer = rig.enter_context(RawPeer(endpoint))
    peer.greet(SENDER)
    peer.expect(RECEIPT)
    peer.send_frames(dict(enumerate(frames)))
    assert peer.answers(3) == {0: "", 1: "", 2: ""}
    assert Path("kept.hits").read_bytes() == b"".join(frames)
    receiver.signal(signal.SIGINT)
    assert f"trimmed {torn} bytes" in receiver.succeed()


def test_receive_leaves_a_file_alone_that_it_cannot_append_to(rig):
    small = replace(rig.sample.frames[0], hit_begin=[0] * 65, wires=[]).to_bytes()
    whole = rig.sample.frames[0].to_bytes()
    for name, content, cause in [
        ("a.hits", b"my notes", "not an mdctrig frame"),
        ("b.hits", whole[:40] + b"\xff" + whole[41:] + whole, "corrupt"),
        ("c.hits", whole[:200] + small, "--salvage"),
        ("d.csv", b"event,layer,wire\n1,2,3", "not the header"),
        ("e.txt", b"", "must end in .hits or .csv"),
    ]:
        Path(name).write_bytes(content)
        assert cause in refusal("receive", "--from", NOWHERE, "-o", name, "--segments", "segments.csv")
        assert Path(name).read_bytes() == content
    assert not Path("segments.csv").exists()


def test_two_receivers_cannot_share_a_file(rig):
    daemon = rig.daemon()
    rig.receive(daemon.output, "kept.hits")
    daemon.await_consumers(1)
    assert "another receiver" in refusal("receive", "--from", daemon.output, "-o", "kept.hits")
    assert Path("kept.hits").exists()


def test_receive_stops_at_its_count_and_the_next_one_appends_the_rest(rig):
    run("match", rig.sample.path, "--library", rig.sample.libraries[0], "-o", "offline.csv")
    daemon = rig.daemon()
    sender = rig.send(daemon.input)
    assert "received 128 events" in run("receive", "--from", daemon.output, "-o", "kept.csv", "--events", 100)
    assert "received 896 events" in run(
        "receive", "--from", daemon.output, "-o", "kept.csv", "--events", 896, "--sync"
    )
    sender.succeed()
    assert Path("kept.csv").read_text() == Path("offline.csv").read_text()


@pytest.mark.parametrize("cause", ["No space left on device", "File too large"])
def test_a_full_disk_stops_receive_and_nothing_acknowledged_is_missing(rig, cause):
    daemon = rig.daemon()
    sender = rig.send(daemon.input, "--repeat", 8, "--rate", 30_000)
    if cause == "File too large":
        prefix = "prlimit", "--fsize=200000"
    else:
        own_mounts = "unshare", "--map-root-user", "--mount"
        if (
            subprocess.run([*own_mounts, "mount", "-t", "tmpfs", "none", "."], capture_output=True).returncode
            != 0
        ):
            pytest.skip("needs a mount namespace for a small disk")
        script = 'mount -t tmpfs -o size=200k none disk && "$@"; status=$?; cp disk/* .; exit $status'
        prefix = *own_mounts, "sh", "-c", script, "sh"
    Path("disk").mkdir()
    receiver = rig.receive(daemon.output, "disk/full.hits", prefix=prefix)
    assert receiver.wait() == 1
    assert receiver.log() == f"mdctrig: cannot write disk/full.hits: {cause}\n"
    rig.receive(daemon.output, "rest.hits")
    sender.succeed()
    rig.sample.assert_delivered(*Path().rglob("*.hits"), repeat=8)


def test_send_keeps_to_its_rate(rig):
    daemon = rig.daemon()
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input, "--rate", 4000).succeed()
    stamps = [header.created_ns for header in headers("kept.hits")]
    assert stamps[-1] - stamps[0] >= 15 * 64 / 4000 * 1e9


def test_send_can_give_up(rig):
    line = refusal("send", rig.sample.path, "--to", NOWHERE, "--give-up", 0.05)
    assert re.search(r"gave up with \d+ events not delivered: no receiver is connected", line)


def test_send_refuses_a_cut_file(rig):
    Path("cut.hits").write_bytes(rig.sample.path.read_bytes()[:-5])
    assert "cut short" in refusal("send", "cut.hits", "--to", NOWHERE)


@pytest.mark.parametrize(
    "flags",
    [
        ("--rate", "nan"),
        ("--rate", "0"),
        ("--repeat", "-1"),
        ("--events-per-frame", "1025"),
        ("--link", "udp"),
        ("--link-timeout", "inf"),
    ],
)
def test_send_refuses_absurd_options_by_name(flags):
    assert flags[0] in refusal("send", "events.hits", "--to", NOWHERE, *flags)


def test_receive_must_be_told_to_keep_or_discard():
    assert "--discard" in refusal("receive", "--from", NOWHERE)
    assert "--discard" in refusal("receive", "--from", NOWHERE, "-o", "a.hits", "--discard")
    assert "--events" in refusal("receive", "--from", NOWHERE, "--discard", "--events", "-1")


def test_the_tools_say_what_they_are_waiting_for(rig):
    daemon = rig.daemon()
    alone = rig.send(NOWHERE), rig.receive(NOWHERE, "none.hits")
    sender = rig.send(daemon.input)
    for tool in alone:
        tool.await_log(f"waiting for a daemon at {NOWHERE}")
    sender.await_log("does a consumer receive from the daemon?")
    rig.receive(daemon.output, "kept.hits")
    sender.succeed()
