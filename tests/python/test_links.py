"""The package's links against the real daemon."""

import re
import signal
import sys
from dataclasses import replace

import mdctrig
import pytest
from conftest import ROOT, run
from harness import PATIENCE
from mdctrig import Consumer, Keys, LinkError, PlainConsumer, PlainProducer, Producer

from .samples import random_hits


def relay(frames, producer, consumer):
    """Sends `frames`, and stores what comes out for them in out.hits."""
    with producer, consumer:
        for frame in frames:
            producer.send(frame, PATIENCE)
        mdctrig.write_frames("out.hits", [consumer.receive(PATIENCE) for _ in frames])


@pytest.mark.parametrize("curve", [False, True], ids=["open", "curve"])
@pytest.mark.parametrize("binder", ["daemon", "python"])
@pytest.mark.parametrize("kind", ["acknowledged", "plain"])
def test_events_come_out_as_match_gives_them(rig, kind, binder, curve):
    flags, keys = ["--link", kind], None
    if curve:
        for name in "daemon", "python":
            run("keygen", "-o", name)
        flags += ["--key", "daemon.key", "--allowed-keys", "python.pub", "--server-key", "python.pub"]
        keys = Keys("python.key", server_key="daemon.pub", allowed_keys="daemon.pub")
    if binder == "daemon":
        daemon = rig.daemon(*flags)
        to, source = daemon.input, daemon.output
    else:
        to, source = "bind:ipc://in", "bind:ipc://out"
    make_producer, make_consumer = (PlainProducer, PlainConsumer) if kind == "plain" else (Producer, Consumer)
    producer, consumer = make_producer(to, keys=keys), make_consumer(source, keys=keys)
    if binder == "python":
        rig.daemon(*flags, "--input", "connect:ipc://in", "--output", "connect:ipc://out")
    relay(rig.sample.frames, producer, consumer)
    rig.sample.assert_delivered("out.hits")


@pytest.mark.parametrize("forward", ["both", "hits", "segments"])
def test_every_column_comes_through(rig, forward):
    [frame] = mdctrig.pack_hits(random_hits(20))
    mdctrig.write_frames("in.hits", [frame])
    run("match", "in.hits", "--library", rig.sample.libraries[0], "-o", "kept.hits")
    [expected] = mdctrig.read_frames("kept.hits")
    daemon = rig.daemon("--forward", forward)
    relay([frame], Producer(daemon.input), Consumer(daemon.output))
    [out] = mdctrig.read_frames("out.hits")
    assert (out.run, out.decision, out.hits_omitted) == (-3, expected.decision, forward == "segments")
    assert out.pt_mev.tolist() == ([] if forward == "segments" else expected.pt_mev.tolist())
    assert (
        (out.segment_hits is None) if forward == "hits" else (out.segment_hits == expected.segment_hits).all()
    )


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_second_daemon_takes_over(rig, fault):
    daemons = [rig.daemon(), rig.daemon()]
    frames = rig.sample.frames
    with (
        Producer(*(daemon.input for daemon in daemons), peer_timeout=1) as producer,
        Consumer(*(daemon.output for daemon in daemons)) as consumer,
    ):
        for daemon in daemons:
            daemon.await_metric('link_peers{link="input"}', 1)
            daemon.await_consumers(1)
        daemons[0].signal(signal.SIGSTOP)
        for frame in frames:
            producer.send(frame, PATIENCE)
        daemons[0].signal(fault)
        mdctrig.write_frames("out.hits", [consumer.receive(PATIENCE) for _ in frames])
    rig.sample.assert_delivered("out.hits")


def test_a_frame_that_comes_twice_is_seen_once(rig):
    daemon = rig.daemon("--input-link", "plain")
    with PlainProducer(daemon.input) as producer, Consumer(daemon.output) as consumer:
        producer._sequence = iter([0, 1, 0, 2])
        for frame in rig.sample.frames[:4]:
            producer.send(frame, PATIENCE)
        assert [consumer.receive(PATIENCE).sequence for _ in range(3)] == [0, 1, 2]


def test_a_plain_consumer_counts_the_gaps(rig):
    daemon = rig.daemon("--link", "plain")
    producer, consumer = PlainProducer(daemon.input), PlainConsumer(daemon.output)
    producer._sequence = iter([0, 1, 4])
    relay(rig.sample.frames[:3], producer, consumer)
    assert consumer.missing_frames == 2


def test_a_frame_that_was_not_finished_goes_to_the_next_consumer(rig):
    daemon = rig.daemon()
    sender = rig.send(daemon.input)
    with pytest.raises(KeyError), Consumer(daemon.output) as consumer:
        mdctrig.write_frames("first.hits", [consumer.receive(PATIENCE) for _ in range(3)][:2])
        raise KeyError
    with Consumer(daemon.output) as consumer:
        mdctrig.write_frames("second.hits", [consumer.receive(PATIENCE) for _ in rig.sample.frames[2:]])
    sender.succeed()
    rig.sample.assert_delivered("first.hits", "second.hits")


def test_back_pressure_blocks_the_producer_and_costs_no_connection(rig):
    daemon = rig.daemon("--link-timeout", 0.4)
    sent = 0
    with Producer(daemon.input) as producer, Consumer(daemon.output) as consumer:
        with pytest.raises(TimeoutError):
            while sent < 10_000:
                producer.send(rig.sample.frames[0], timeout=1)
                sent += 1
        assert sorted(consumer.receive(PATIENCE).sequence for _ in range(sent)) == list(range(sent))
    assert [daemon.metrics()[f'link_connections_total{{link="{link}"}}'] for link in ("input", "output")] == [
        1,
        1,
    ]


def test_rejections_and_refusals_are_raised_with_their_cause(rig):
    daemon = rig.daemon()
    other, frame = mdctrig.Chamber("other", (8, 8)), rig.sample.frames[0]
    with pytest.raises(LinkError, match=r"1 rejected.*another chamber"), Producer(daemon.input) as producer:
        producer.send(replace(frame, chamber=other.id))
    with (
        pytest.raises(LinkError, match=r"refused.*chamber"),
        Producer(daemon.input, chamber=other) as producer,
    ):
        producer.send(frame)
    with pytest.raises(LinkError, match="refused"), Consumer(daemon.input) as consumer:
        consumer.receive(PATIENCE)


def test_an_end_that_binds_admits_only_allowed_keys(rig):
    for name in "python", "friend", "stranger":
        run("keygen", "-o", name)
    with Consumer("bind:ipc://in", keys=Keys("python.key", allowed_keys="friend.pub")) as consumer:
        for flags in ["--key", "stranger.key", "--server-key", "python.pub"], []:
            rig.send("ipc://in", "--link-timeout", 0.2, *flags).await_log("handshake")
        with pytest.raises(TimeoutError):
            consumer.receive(0.1)
        rig.send("ipc://in", "--key", "friend.key", "--server-key", "python.pub")
        assert len(consumer.receive(PATIENCE)) == 64


def test_the_readme_runs(rig):
    daemon = rig.daemon()
    text = (ROOT / "tools/python/README.md").read_text()
    text = text.replace("tcp://127.0.0.1:5555", daemon.input).replace("tcp://127.0.0.1:5556", daemon.output)
    files, producer, consumer = (
        [sys.executable, "-c", code] for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    )
    python = {"env": {"PYTHONPATH": str(ROOT / "tools/python")}}
    assert "[5 5 6]" in rig.start(files, **python).succeed()
    consuming = rig.start(consumer, **python)
    rig.start(producer, **python).succeed()
    assert "2 events" in consuming.log()
