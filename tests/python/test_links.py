"""The package's links against the real daemon."""

import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

import mdctrig
import pytest
import zmq
from conftest import PACKAGE, ROOT, run
from harness import PATIENCE, PATIENT
from mdctrig import Consumer, Keys, LinkError, PlainConsumer, PlainProducer, Producer
from peers import RECEIPT, SENDER, RawPeer

from .samples import IRREGULAR, random_hits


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


def stamped(rig, sequence, lowest_pending=0):
    return replace(
        rig.sample.frames[0], source=5, sequence=sequence, lowest_pending=lowest_pending
    ).to_bytes()


@pytest.mark.parametrize("ahead", [0, 10], ids=["honest", "lowest_pending_above_sequence"])
def test_each_frame_is_seen_once(rig, ahead):
    with Consumer("bind:ipc://in", peer_timeout=3600) as consumer, RawPeer("ipc://in") as peer:
        peer.greet(SENDER)
        peer.expect(RECEIPT)
        sequences = [0, 1, 0, 2]
        peer.send_frames({id: stamped(rig, n, ahead and n + ahead) for id, n in enumerate(sequences)})
        assert [consumer.receive(PATIENCE).sequence for _ in range(3)] == [0, 1, 2]


def test_a_plain_consumer_counts_the_gaps(rig):
    with PlainConsumer("bind:ipc://in") as consumer, zmq.Context.instance().socket(zmq.PUSH) as push:
        push.connect("ipc://in")
        for sequence in 0, 1, 4:
            push.send(stamped(rig, sequence))
            assert consumer.receive(PATIENCE).sequence == sequence
    assert consumer.missing_frames == 2


@pytest.mark.parametrize("kind", ["acknowledged", "plain"])
def test_close_delivers_every_frame(rig, kind):
    daemon = rig.daemon("--input-link", kind, *PATIENT)
    receiver = rig.receive(daemon.output, "kept.hits", "--events", 20 * rig.sample.EVENTS, *PATIENT)
    producer = PlainProducer(daemon.input) if kind == "plain" else Producer(daemon.input, peer_timeout=3600)
    for frame in rig.sample.frames * 20:
        producer.send(frame, PATIENCE)
    producer.close(PATIENCE)
    receiver.succeed()
    rig.sample.assert_delivered("kept.hits", repeat=20)


@pytest.mark.parametrize("make", [Producer, PlainProducer])
def test_close_raises_if_it_cannot_deliver(rig, make):
    producer = make("ipc://nobody")
    producer.send(rig.sample.frames[0])
    with pytest.raises(TimeoutError, match="64 events were not delivered"):
        producer.close(0.01)
    with pytest.raises(LinkError, match="closed"):
        producer.send(rig.sample.frames[0])


def python(rig, code):
    return rig.start([sys.executable, "-c", code], env={"PYTHONPATH": str(PACKAGE)})


def test_a_producer_that_is_never_closed_says_what_it_lost(rig):
    code = f"""
import mdctrig
producer = mdctrig.Producer("ipc://nobody")
producer.send(next(mdctrig.read_frames("{rig.sample.path}")))
"""
    assert "64 of its events were not delivered" in python(rig, code).succeed()


def test_a_forked_child_is_refused_and_leaves_the_link_alone(rig):
    daemon = rig.daemon(*PATIENT)
    rig.receive(daemon.output, "kept.hits", *PATIENT)
    code = f"""
import mdctrig, os
frames = list(mdctrig.read_frames("{rig.sample.path}"))
with mdctrig.Producer("{daemon.input}", peer_timeout=3600) as producer:
    if os.fork() != 0:
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 1
    for frame in frames:
        producer.send(frame)
"""
    assert "LinkError: the link belongs to the process that opened it" in python(rig, code).succeed()
    rig.sample.assert_delivered("kept.hits")


@pytest.mark.parametrize("make", [Producer, PlainProducer, Consumer, PlainConsumer])
def test_a_port_is_never_wrapped(make):
    with pytest.raises(LinkError, match="a port from 1 to 65535"):
        make("tcp://127.0.0.1:86636")


@pytest.mark.parametrize(
    "waiting",
    [
        "Consumer('ipc://nobody').receive()",
        "with Producer('ipc://nobody') as producer: producer.send(frame)",
        "with PlainProducer('ipc://nobody') as producer: [producer.send(frame) for _ in range(99)]",
        "match(itertools.repeat(frame), forward='segments')",
    ],
)
def test_other_threads_run_during_a_call_and_ctrl_c_ends_it(rig, waiting):
    code = f"""
import itertools, os, signal, threading
from mdctrig import *
signal.signal(signal.SIGINT, signal.default_int_handler)
[frame] = pack_hits(dict(event=[1] * 10**5, layer=[0] * 10**5, wire=[0] * 10**5))
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
{waiting}
"""
    process = python(rig, code)
    assert process.wait() == -signal.SIGINT and "KeyboardInterrupt" in process.log()


def test_closing_ends_another_threads_wait():
    consumer = Consumer("ipc://nobody")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(consumer.receive)
        consumer.close()
        with pytest.raises(LinkError, match="closed"):
            waiting.result(PATIENCE)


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
    other, frame = IRREGULAR, rig.sample.frames[0]
    with pytest.raises(LinkError, match=r"1 rejected.*another chamber"), Producer(daemon.input) as producer:
        producer.send(replace(frame, chamber=other.id))
    with (
        pytest.raises(LinkError, match=r"refuses.*chamber"),
        Producer(daemon.input, chamber=other) as producer,
    ):
        producer.send(frame)
    with pytest.raises(LinkError, match="refus"), Consumer(daemon.input) as consumer:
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
    *offline, producer, consumer = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert "[5 5 6]" in python(rig, "\n".join(offline)).succeed()
    consuming = python(rig, consumer)
    python(rig, producer).succeed()
    assert "2 events" in consuming.log()


def test_a_file_that_would_never_be_kept_takes_no_frame_from_a_consumer():
    with Consumer("bind:ipc://out") as consumer, pytest.raises(TypeError, match="mdctrig receive"):
        mdctrig.write_frames("out.hits", consumer)


def test_two_threads_cannot_wait_for_the_same_frame():
    with ThreadPoolExecutor(2) as pool, Consumer("bind:ipc://out") as consumer:
        waits = [pool.submit(consumer.receive, PATIENCE) for _ in range(2)]
        refused = next(as_completed(waits))
        assert "another thread" in str(refused.exception())
        [frame] = mdctrig.pack_hits(random_hits(3))
        with Producer("ipc://out") as producer:
            producer.send(frame)
            waits.remove(refused)
            assert len(waits[0].result()) == 3
            consumer.acknowledge()
