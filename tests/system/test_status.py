"""`mdctrig status`, and the daemon's store of the libraries and conditions that it has used."""

import os
import re
import signal
import socket
from pathlib import Path

import pytest
from conftest import refusal, run
from harness import PATIENT, eventually, free_endpoint, headers, install
from load import Load
from peers import GOODBYE, SENDER, RawPeer, Systemd


def status(daemon):
    """Runs `mdctrig status`, and returns the text under each heading."""
    text = run("status", daemon.address(), "--interval", 0.05)
    return dict(re.findall(r"^  (\w+) +(.*(?:\n {14}.*)*)", text, re.MULTILINE))


def test_status_agrees_with_what_came_out(rig):
    daemon = rig.daemon(*PATIENT)
    rig.receive(daemon.output, "kept.hits", *PATIENT)
    with Load(daemon.input) as load:
        busy = eventually(lambda: shown if not (shown := status(daemon))["events"].startswith("0 ") else {})
    assert busy["peers"].startswith("1 producer, ")
    assert re.fullmatch(r"half (within|over) [\d.]+ ms, 99% (within|over) [\d.]+ ms", busy["latency"])

    idle, events = status(daemon), load.repeats * rig.sample.EVENTS
    kept = sum(header.hits for header in headers("kept.hits")) / (24 * events)
    assert idle["trouble"] == "none"
    assert idle["events"] == f"0 a second; {events:,} since the start"
    assert idle["kept"].startswith(f"{kept:.1%} of 24 hits an event")
    assert idle["decision"].startswith(f"{rig.sample.hashes[0]:016x}")


def test_status_names_each_trouble(rig):
    install(rig.sample.libraries[0])
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon("--library", "library.tpl", *PATIENT, env=systemd.env)
    peer = rig.enter_context(RawPeer(daemon.input))
    peer.greet(SENDER)
    peer.send_frames({0: b"junk"})
    peer.answers(1)
    peer.send(GOODBYE, (1).to_bytes(8, "little"))
    rig.send(daemon.input, "--repeat", 100, *PATIENT)
    daemon.await_metric("backpressure_seconds_total", 1e-9)
    os.remove("library.tpl")
    systemd.reload(daemon)

    shown = eventually(lambda: shown if "back-pressure" in (shown := status(daemon))["trouble"] else {})
    for trouble in "RELOAD FAILED.*library.tpl", "no consumer", "stalled":
        assert re.search(trouble, shown["trouble"])
    assert shown["earlier"] == "1 frame rejected: not_a_frame"
    assert "is not an mdctrig frame" in shown["warnings"]


def test_a_time_window_on_events_without_tdc_is_counted_and_shown(rig):
    Path("window.csv").write_text("condition,layer,wire,value\ntdc_max,,,600\n")
    daemon = rig.daemon("--conditions", "window.csv")
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    assert daemon.metrics()["untimed_events_total"] == 1024
    daemon.await_log("warning: input: events have no tdc")
    assert "1,024 events without tdc" in status(daemon)["earlier"]


@pytest.mark.parametrize(
    ("flags", "unjudged", "far", "warning"),
    [
        ((), 0, False, None),
        (("--no-tdc",), 1024, False, "events lack a column"),
        (("--tdc-unit", 5000, 1), 0, True, "tdc or adc is far from"),
    ],
)
def test_events_that_do_not_suit_a_timed_library_are_counted_and_logged(rig, flags, unjudged, far, warning):
    run("simulate", "--events", 1024, "--no-truth", *flags, "-o", "events.hits")
    daemon = rig.daemon("--library", "shipped-timed", *PATIENT)
    rig.tool("receive", "--from", daemon.output, "--discard")
    run("send", "events.hits", "--to", daemon.input, "--events-per-frame", 1024, *PATIENT)
    metrics = daemon.metrics()
    assert metrics['unjudged_events_total{reason="missing_column"}'] == unjudged
    assert metrics['unjudged_events_total{reason="unknown_wire"}'] == 0
    assert (2 * metrics["out_of_range_events_total"] > metrics["range_checked_events_total"]) == far
    said = re.findall("warning: input: (events lack a column|tdc or adc is far from)", daemon.stop())
    assert said == ([warning] if warning else [])


def test_status_says_when_no_daemon_answers(rig):
    address = free_endpoint().removeprefix("tcp://")
    assert f"no daemon answers at {address} (Connection refused)" in refusal("status", address)
    assert "expected HOST:PORT" in refusal("status", "node7")
    with socket.create_server(("127.0.0.1", 0)) as other:
        asking = rig.tool("status", f":{other.getsockname()[1]}")
        with other.accept()[0] as connection:
            connection.sendall(b"HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n")
            assert asking.wait() == 1
    assert "is not a daemon of release 1.1 or later" in asking.log()


def test_watching_goes_on_through_a_restart(rig):
    first = rig.daemon()
    watch = rig.tool("status", first.address(), "--watch", "--interval", 0.05)
    watch.await_log(f"{rig.sample.hashes[0]:016x}, loaded", times=2)
    first.stop()
    watch.await_log("no daemon answers")
    rig.daemon("--metrics", first.address(), "--library", rig.sample.libraries[1])
    watch.await_log(f"{rig.sample.hashes[1]:016x}, loaded")
    assert "\x1b" not in watch.log()


def test_any_frame_can_be_decided_again_from_the_store_and_a_rollback_restores_its_hash(rig):
    conditions = Path("conditions.csv")
    conditions.write_text("# From the night shift\ncondition,layer,wire,value\nnoisy,0,17,\n")
    install(rig.sample.libraries[0])
    systemd = rig.enter_context(Systemd())
    flags = "--library", "library.tpl", "--conditions", conditions
    daemon = rig.daemon(*flags, env=systemd.env | {"STATE_DIRECTORY": "state"})
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    install(rig.sample.libraries[1])
    conditions.write_text("condition,layer,wire,value\n")
    systemd.reload(daemon)
    rig.send(daemon.input).succeed()

    online = [(header.decision, header.body_checksum) for header in headers("kept.hits")]
    folders = [Path(f"state/decisions/{online[index][0]:016x}") for index in (0, -1)]
    assert set(Path("state/decisions").iterdir()) == set(folders)
    offline = []
    for folder in folders:
        stored = "--library", folder / "library.tpl", "--conditions", folder / "conditions.csv"
        run("match", rig.sample.path, *stored, "-o", "again.hits")
        offline += [(header.decision, header.body_checksum) for header in headers("again.hits")]
    assert offline == online

    for file in folders[0].iterdir():
        install(file, file.name)
    assert f"library {folders[0].name}" in systemd.reload(daemon)
    assert "night shift" in conditions.read_text()


def test_the_store_is_bounded_and_removes_only_its_own_files(rig):
    store = Path("mdctrig-decisions")
    for index in range(1001):
        (folder := store / f"{index:016x}").mkdir(parents=True)
        (folder / "library.tpl").touch()
        if index == 0:
            (folder / "notes.txt").touch()
        os.utime(folder, (index, index))
    (store / "mine").mkdir()
    os.utime(store / "mine", (0, 0))
    rig.daemon()
    libraries = {int(file.parent.name, 16) for file in store.glob("*/library.tpl")}
    assert libraries == {*range(2, 1001), rig.sample.hashes[0]}
    assert (store / "mine").exists()
    assert (store / f"{0:016x}" / "notes.txt").exists()


def test_a_store_that_cannot_be_written_shows_but_stops_no_reload(rig):
    install(rig.sample.libraries[0])
    daemon = rig.daemon("--library", "library.tpl")
    assert daemon.metrics()["decision_stored"] == 1
    Path(f"mdctrig-decisions/{rig.sample.hashes[1]:016x}").touch()
    install(rig.sample.libraries[1])
    daemon.signal(signal.SIGHUP)
    daemon.await_log("cannot keep the files in --decision-directory")
    assert daemon.library_hash() == rig.sample.hashes[1]
    assert daemon.metrics()["decision_stored"] == 0
    assert "could not be stored" in status(daemon)["trouble"]


def test_a_store_that_hangs_stops_no_start(rig):
    (folder := Path(f"mdctrig-decisions/{rig.sample.hashes[0]:016x}")).mkdir(parents=True)
    os.mkfifo(folder / "library.tpl")  # Opening it waits for a reader.
    daemon = rig.daemon()
    daemon.await_log("does not answer")
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    rig.sample.assert_delivered("kept.hits")
