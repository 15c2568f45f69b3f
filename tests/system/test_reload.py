"""Reloading the library and conditions."""

import os
import re
import signal
from pathlib import Path

from conftest import program, refusal, run
from harness import PATIENT, eventually, headers, install
from load import Load
from peers import Systemd


def test_a_thousand_reloads_under_load_lose_and_repeat_nothing(rig):
    install(rig.sample.libraries[0])
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon("--library", "library.tpl", *PATIENT, env=systemd.env)
    receiver = rig.receive(daemon.output, "kept.hits", *PATIENT)
    with Load(daemon.input) as load:
        for index in range(1000):
            install(rig.sample.libraries[index % 2])
            assert f"library {rig.sample.hashes[index % 2]:016x}" in systemd.reload(daemon)
            if index < 2:  # Wait for more events than can be in flight under the old library.
                daemon.await_more_events(daemon.metrics()["budget_events"] + 1)
    metrics = daemon.metrics()
    assert metrics['reloads_total{result="success"}'] == 1000
    assert metrics["events_total"] == load.repeats * rig.sample.EVENTS
    assert "repeated" not in receiver.stop()
    rig.sample.assert_delivered("kept.hits", repeat=load.repeats)
    assert {header.decision for header in headers("kept.hits")} == set(rig.sample.hashes)
    assert not re.search("error|Interrupted", daemon.stop())


def test_a_hangup_during_start_up_is_a_reload(rig):
    os.mkfifo("library.tpl")  # A pipe blocks the daemon while it reads the library.
    daemon = rig.daemon("--library", "library.tpl", wait=False)
    with open("library.tpl", "wb") as pipe:
        install(rig.sample.libraries[1])
        daemon.signal(signal.SIGHUP)
        pipe.write(rig.sample.libraries[0].read_bytes())
    daemon.await_ready()
    eventually(lambda: daemon.library_hash() == rig.sample.hashes[1])


def test_a_hangup_during_a_reload_leaves_the_newest_file_in_use(rig):
    old, new = rig.sample.libraries
    install(old)
    daemon = rig.daemon("--library", "library.tpl", "--runtime-directory", ".")
    rig.receive(daemon.output, "kept.hits")
    os.mkfifo("pipe")
    os.replace("pipe", "library.tpl")
    daemon.signal(signal.SIGHUP)
    with open("library.tpl", "wb") as pipe:
        install(new)
        client = rig.start([program("mdctrigd"), "--reload", daemon.pid, "--runtime-directory", "."])
        rig.send(daemon.input).succeed()  # A reload that hangs does not pause the stream.
        assert client.running()
        pipe.write(old.read_bytes())
    assert f"{rig.sample.hashes[1]:016x}" in client.succeed()
    rig.send(daemon.input).succeed()
    assert len(rig.sample.tally("kept.hits")) == 32
    assert [header.decision for header in headers("kept.hits")] == [
        h for h in rig.sample.hashes for _ in range(16)
    ]


def test_a_bad_reload_keeps_the_old_library_and_shows_everywhere(rig):
    Path("geometry.csv").write_text("layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n0,0,100,200,0,0\n")
    Path("tiny.csv").write_text("trigger,recovery\n0x1,0x1\n")
    run("library", "import", "tiny.csv", "--geometry", "geometry.csv", "-o", "foreign.tpl")
    blob = rig.sample.libraries[1].read_bytes()
    bad = {
        "No such file": None,
        "cut": blob[:-9],
        "corrupt": blob[:200] + bytes([blob[200] ^ 1]) + blob[201:],
        "format version 3": blob[:4] + b"\3" + blob[5:],
        "another chamber": Path("foreign.tpl").read_bytes(),
    }
    library = Path("library.tpl")
    install(rig.sample.libraries[0])
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon("--library", library, env=systemd.env)
    for failures, (cause, content) in enumerate(bad.items(), 1):
        library.unlink(missing_ok=True)
        if content:
            library.write_bytes(content)
        assert cause in refusal("--reload", daemon.pid, "--runtime-directory", ".", name="mdctrigd")
        systemd.expect("RELOADING")
        assert re.search(f"RELOAD FAILED: .*{cause}", systemd.expect("READY")["STATUS"])
        daemon.await_log("error: reload failed", times=failures)
        assert re.search(f"error: reload failed.*{cause}", daemon.log())
        metrics = daemon.metrics()
        assert (metrics['reloads_total{result="failure"}'], metrics["last_reload_successful"]) == (
            failures,
            0,
        )

    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    assert {header.decision for header in headers("kept.hits")} == {rig.sample.hashes[0]}
    library.write_bytes(blob)
    run("--reload", daemon.pid, "--runtime-directory", ".", name="mdctrigd")
    systemd.expect("RELOADING")
    assert "FAILED" not in systemd.expect("READY")["STATUS"]
    assert daemon.metrics()["last_reload_successful"] == 1


def test_reload_signals_nothing_but_the_daemon_of_that_directory(rig):
    bystander = rig.start(["sleep", "60"])
    rig.daemon("--runtime-directory", ".")
    assert "is not a daemon" in refusal(
        "--reload", bystander.pid, "--runtime-directory", ".", name="mdctrigd"
    )
    assert bystander.running()


def test_conditions_are_reloaded_with_the_library_and_agree_with_match(rig):
    conditions = Path("conditions.csv")
    conditions.write_text("condition,layer,wire,value\n")
    daemon = rig.daemon("--conditions", conditions, "--runtime-directory", ".")
    conditions.write_text("condition,layer,wire,value\nnoisy,0,17,\ndead,8,30,\nprescale,,,10\n")
    run("--reload", daemon.pid, "--runtime-directory", ".", name="mdctrigd")
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    run(
        "match",
        rig.sample.path,
        "--library",
        rig.sample.libraries[0],
        "--conditions",
        conditions,
        "-o",
        "offline.hits",
    )
    online, offline = (
        [(h.decision, h.body_checksum) for h in headers(file)] for file in ("kept.hits", "offline.hits")
    )
    assert online == offline
    assert online[0][0] not in rig.sample.hashes
    assert daemon.metrics()['flagged_events_total{flag="passthrough"}'] > 0


def test_a_reload_whose_file_hangs_fails_and_the_next_works(rig):
    install(rig.sample.libraries[0])
    daemon = rig.daemon("--library", "library.tpl")
    os.mkfifo("pipe")
    os.replace("pipe", "library.tpl")
    daemon.signal(signal.SIGHUP)
    daemon.await_log("library.tpl could not be read within 10 s")
    assert daemon.metrics()["last_reload_successful"] == 0
    install(rig.sample.libraries[1])
    daemon.signal(signal.SIGHUP)
    eventually(lambda: daemon.library_hash() == rig.sample.hashes[1])
    daemon.stop()
