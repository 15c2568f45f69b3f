"""Cut cables, stalled and vanished peers, and peers that do not fit."""

import re
import signal
from dataclasses import replace
from pathlib import Path

import pytest
import zmq
from harness import PATIENCE, PATIENT, eventually, free_endpoint, headers
from load import Load
from mdctrig import Consumer, PlainConsumer, PlainProducer, Producer
from peers import FRAMES, GOODBYE, GREETING, RECEIPT, RECEIVER, REJECTION, SENDER, Cable, RawPeer, Systemd

PLAIN = "--link", "plain"
QUICK = "--link-timeout", 0.4


def test_every_event_arrives_through_cuts_of_both_hops(rig):
    daemon = rig.daemon(*QUICK)
    cables = [rig.enter_context(Cable(end)) for end in (daemon.input, daemon.output)]
    receiver = rig.receive(cables[1].endpoint, "kept.hits", *QUICK)
    sender = rig.send(cables[0].endpoint, "--repeat", 40, *QUICK)
    assert "frames were sent again" in sender.succeed()
    receiver.stop()
    assert all(cable.was_cut for cable in cables)
    rig.sample.assert_delivered("kept.hits", repeat=40)
    assert daemon.metrics()['resent_frames_total{reason="peer_lost"}'] > 0


def test_a_plain_receiver_reports_exactly_what_a_cut_lost(rig):
    endpoint = free_endpoint()
    receiver = rig.receive(f"bind:{endpoint}", "got.hits", *PLAIN)
    eventually(Path("got.hits").exists)
    cable = rig.enter_context(Cable(endpoint))
    with PlainProducer(cable.endpoint) as producer:
        eventually(lambda: producer.send(rig.sample.frames[0], PATIENCE) or "are missing" in receiver.log())
    log = receiver.stop()
    arrived = [header.sequence for header in headers("got.hits")]
    assert f"warning: {max(arrived) + 1 - len(arrived)} frames are missing" in log


def test_a_stalled_consumer_slows_the_producer_and_the_daemon_stays_healthy(rig):
    systemd = rig.enter_context(Systemd(watchdog_seconds=0.2))
    daemon = rig.daemon(*PATIENT, env=systemd.env)
    with Consumer(daemon.output, peer_timeout=3600):
        sender = rig.send(daemon.input, "--repeat", 100, *PATIENT)
        daemon.await_metric("pending_events", daemon.metrics()["budget_events"])
        daemon.await_metric("backpressure_seconds_total", 0.2)
        systemd.forget()
        for _ in range(6):
            systemd.expect("WATCHDOG")
        metrics = daemon.metrics()
        assert (
            metrics['link_events_total{link="input"}']
            == metrics["pending_events"]
            == metrics["budget_events"]
        )
        assert metrics['link_lost_peers_total{link="input"}'] == 0
    rig.receive(daemon.output, "kept.hits")
    sender.succeed()
    rig.sample.assert_delivered("kept.hits", repeat=100)


def test_a_plain_consumer_that_is_absent_slows_the_producer_too(rig):
    daemon = rig.daemon(*PLAIN)
    sender = rig.send(daemon.input, "--repeat", 300, *PLAIN)
    daemon.await_metric("backpressure_seconds_total", 0.001)
    assert daemon.metrics()['link_events_total{link="input"}'] <= daemon.metrics()["budget_events"]
    rig.receive(daemon.output, "kept.hits", "--events", 300 * rig.sample.EVENTS, *PLAIN).succeed()
    sender.succeed()
    rig.sample.assert_delivered("kept.hits", repeat=300)


def test_a_healthy_consumer_takes_over_from_one_that_is_slow(rig):
    daemon = rig.daemon("--link-timeout", 1)
    rig.receive(daemon.output, "kept.hits")
    with Consumer(daemon.output), Load(daemon.input) as load:  # This consumer never answers.
        daemon.await_metric('resent_frames_total{reason="overdue"}', 1)
    rig.sample.assert_delivered("kept.hits", repeat=load.repeats)


def test_a_healthy_consumer_takes_over_from_one_that_is_frozen(rig):
    daemon = rig.daemon("--link-timeout", 1)
    frozen = rig.receive(daemon.output, "frozen.hits")
    rig.receive(daemon.output, "kept.hits")
    daemon.await_consumers(2)
    frozen.signal(signal.SIGSTOP)
    rig.send(daemon.input, "--repeat", 20).succeed()
    rig.sample.assert_delivered("kept.hits", repeat=20)


def test_a_healthy_daemon_takes_over_from_one_that_is_frozen(rig):
    frozen = rig.daemon()  # With no consumer, it answers nothing.
    sender = rig.send(frozen.input, "--to", "ipc://healthy", "--repeat", 20, *QUICK)
    frozen.await_metric("pending_events", 1)
    frozen.signal(signal.SIGSTOP)
    rig.receive(rig.daemon("--input", "ipc://healthy").output, "kept.hits")
    assert "frames were sent again" in sender.succeed()
    rig.sample.assert_delivered("kept.hits", repeat=20)


def test_consumers_that_share_a_stream_each_learn_the_run_from_the_frame(rig):
    daemon = rig.daemon(*PATIENT)
    consumers = [rig.enter_context(RawPeer(daemon.output)) for _ in range(2)]
    rig.send(daemon.input, *PATIENT)
    for consumer in consumers:
        consumer.greet(RECEIVER)
    for run, credit in (7, 256), (8, 512):  # Each run has 512 events.
        for consumer in consumers:
            consumer.grant(credit)
            assert [header.run for header in consumer.frame_headers(4)] == [run] * 4


@pytest.mark.parametrize("kind", ["acknowledged", "plain"])
def test_the_whole_of_each_burst_comes_out_before_the_next(rig, kind):
    # No heartbeat or tick comes for minutes, so a missed wake-up from ZeroMQ would hang the test.
    flags = "--link", kind, *PATIENT
    daemon = rig.daemon(*flags, env=rig.enter_context(Systemd(watchdog_seconds=3600)).env)
    rig.receive(daemon.output, "kept.hits", *flags)
    producer = rig.enter_context(
        PlainProducer(daemon.input) if kind == "plain" else Producer(daemon.input, peer_timeout=3600)
    )
    for burst in range(1, 61):
        for frame in rig.sample.frames:
            producer.send(frame)
        eventually(lambda burst=burst: daemon.metrics()['link_frames_total{link="output"}'] == 16 * burst)


def test_frames_for_a_consumer_that_has_vanished_are_not_dropped(rig):
    daemon = rig.daemon("--link-timeout", 3600)  # Only a failed send can reveal the lost peer.
    with RawPeer(daemon.output) as ghost:
        ghost.greet(RECEIVER)
        ghost.expect(GREETING)
        ghost.grant(1 << 20)
        ghost.vanish()
    with Load(daemon.input) as load:
        daemon.await_log("is lost: it is unreachable")
        rig.receive(daemon.output, "kept.hits")
    rig.sample.assert_delivered("kept.hits", repeat=load.repeats)


@pytest.mark.parametrize(("ours", "theirs"), [("acknowledged", "plain"), ("plain", "acknowledged")])
def test_both_ends_name_the_other_link_kind(rig, ours, theirs):
    daemon = rig.daemon("--link", ours)
    for tool in (
        rig.send(daemon.input, "--link", theirs, *QUICK),
        rig.receive(daemon.output, "k.hits", "--link", theirs, *QUICK),
    ):
        assert tool.wait() == 1
        assert re.fullmatch(rf"mdctrig: .*the other link kind \(this end's is {theirs}\).*\n", tool.log())
    for link in "input", "output":
        said = re.compile(rf"{link}: .*the other link kind \(this end's is {ours}\)")
        eventually(lambda said=said: said.search(daemon.log()), daemon)
    assert not Path("k.hits").exists()


@pytest.mark.parametrize(
    ("version", "greeting", "cause"),
    [
        (2, {"role": SENDER}, "link version 2"),
        (1, {"role": SENDER, "frame_version": 2}, "frame version 2"),
        (1, {"role": SENDER, "chamber": 5}, "different chambers"),
        (1, {"role": RECEIVER}, "both ends receive"),
    ],
)
def test_a_greeting_that_does_not_fit_is_refused_with_its_cause(rig, version, greeting, cause):
    daemon = rig.daemon()
    peer = rig.enter_context(RawPeer(daemon.input, version))
    peer.greet(**greeting)
    assert cause in peer.expect(GOODBYE).decode()
    daemon.await_log(cause)


def test_send_fails_in_one_line_on_events_of_another_chamber(rig):
    Path("foreign.hits").write_bytes(replace(rig.sample.frames[0], chamber=5).to_bytes())
    Path("mixed.hits").write_bytes(rig.sample.path.read_bytes() + Path("foreign.hits").read_bytes())
    daemon = rig.daemon()
    for file, cause in (
        ("foreign.hits", "different chambers"),
        ("mixed.hits", "frame 16 was rejected.*another chamber"),
    ):
        sender = rig.tool("send", file, "--to", daemon.input)
        assert sender.wait() == 1
        assert re.fullmatch(f"mdctrig: .*{cause}.*\n", sender.log())


def bad_frames(rig):
    good = rig.sample.frames[0].to_bytes()
    huge = replace(rig.sample.frames[0], hit_begin=[0] * 64 + [2 << 20], wires=bytearray(2 << 20))
    return {
        "cut": good[:-11],
        "not_a_frame": b"hello",
        "newer_version": good[:4] + b"\3" + good[5:],
        "corrupt": good[:-1] + b"\xff",
        "malformed": good + bytes(8),
        "oversized": huge.to_bytes(),
        "other_chamber": replace(rig.sample.frames[0], chamber=5).to_bytes(),
    }


def assert_counted_and_set_aside(daemon, bad):
    for reason, frame in bad.items():
        daemon.await_metric(f'rejected_frames_total{{reason="{reason}"}}', 1)
        [kept] = eventually(lambda reason=reason: list(Path("mdctrig-rejected").glob(f"*-{reason}.frame")))
        assert kept.read_bytes() == frame
    assert daemon.stop().count("rejected a frame") == len(bad)


def test_bad_frames_are_rejected_and_their_neighbours_go_on(rig):
    daemon = rig.daemon(*PATIENT)
    rig.receive(daemon.output, "kept.hits")
    peer = rig.enter_context(RawPeer(daemon.input))
    peer.greet(SENDER)
    peer.expect(RECEIPT)
    bad, good = bad_frames(rig), rig.sample.frames[0].to_bytes()
    for index, frame in enumerate(bad.values()):
        peer.send_frames({index: frame, 100 + index: good})
    answers = peer.answers(2 * len(bad))
    assert {id for id, why in answers.items() if why} == set(range(len(bad)))
    assert "format version" in answers[2]
    assert rig.sample.tally("kept.hits") == {(0, 0): len(bad)}
    assert_counted_and_set_aside(daemon, bad)


def test_bad_frames_on_a_plain_link_are_set_aside(rig):
    daemon = rig.daemon(*PLAIN)
    with PlainConsumer(daemon.output) as consumer, zmq.Context.instance().socket(zmq.PUSH) as push:
        push.connect(daemon.input)
        bad = bad_frames(rig)
        for frame in *bad.values(), rig.sample.frames[1].to_bytes():
            push.send(frame)
        assert consumer.receive(30).numbers[0] == 64
    assert_counted_and_set_aside(daemon, bad)


def test_a_flood_of_bad_frames_fills_neither_log_nor_disk(rig):
    folder = Path("rejects")
    folder.mkdir()
    for name in "notes.txt", *(f"rejected-0{index:03}-cut.frame" for index in range(100)):
        (folder / name).touch()
    daemon = rig.daemon("--reject-directory", folder, *PATIENT)
    peer = rig.enter_context(RawPeer(daemon.input))
    peer.greet(SENDER)
    peer.send_frames({id: b"MDCF" if id % 2 else b"junk" for id in range(3000)})
    assert all(peer.answers(3000).values())
    assert daemon.stop().count("rejected a frame") <= 30
    assert len(list(folder.glob("*.frame"))) == 100
    assert list(folder.glob("*not_a_frame*"))
    assert (folder / "notes.txt").exists()


def test_a_sender_that_ignores_its_credit_is_cut_off(rig):
    daemon = rig.daemon(*PATIENT)
    peer = rig.enter_context(RawPeer(daemon.input))
    peer.greet(SENDER)
    peer.expect(RECEIPT)
    peer.send_frames(dict.fromkeys(range(200), rig.sample.frames[0].to_bytes()))
    assert b"more than its credit" in peer.expect(GOODBYE)
    assert daemon.metrics()['link_events_total{link="input"}'] == daemon.metrics()["budget_events"]


def test_a_consumers_rejection_reaches_the_producer(rig):
    daemon = rig.daemon(*PATIENT)
    peer = rig.enter_context(RawPeer(daemon.output))
    peer.greet(RECEIVER)
    peer.grant(1, 1)
    sender = rig.send(daemon.input)
    peer.send(REJECTION, peer.expect(FRAMES)[:8] + b"no\nthanks")
    assert sender.wait() == 1
    assert sender.log() == "mdctrig: frame 0 was rejected: a consumer rejected the result: no thanks\n"


def test_a_producer_that_starts_again_is_not_taken_for_a_repeat(rig):
    daemon = rig.daemon(*PATIENT)
    rig.receive(daemon.output, "kept.hits")
    for _ in range(2):
        rig.send(daemon.input, *PATIENT).succeed()
    copies = rig.sample.tally("kept.hits")
    assert sorted(sequence for _, sequence in copies) == sorted([*range(16), *range(16)])
    assert daemon.metrics()["repeated_frames_total"] == 0


@pytest.mark.parametrize("kind", ["acknowledged", "plain"])
def test_the_daemon_can_connect_to_tools_that_listen(rig, kind):
    inlet, outlet = free_endpoint(), "ipc://outlet"
    rig.daemon("--input", f"connect:{inlet}", "--output", f"connect:{outlet}", "--link", kind)
    receiver = rig.receive(f"bind:{outlet}", "kept.hits", "--events", 1024, "--link", kind)
    rig.send(f"bind:{inlet}", "--link", kind).succeed()
    receiver.succeed()
    rig.sample.assert_delivered("kept.hits")
