"""The daemon as a service: starting, stopping, failing, and being watched."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT, program, run
from harness import EMULATED_DAEMON, FAULTY_DAEMON, PATIENT, SANITIZED, has_gpu, headers, install
from load import Load
from mdctrig import write_frames
from peers import RECEIVER, RawPeer, Systemd


def test_a_stop_forwards_a_batch_that_is_half_full(rig):
    write_frames("half.hits", rig.sample.frames[:8])
    daemon = rig.daemon("--batch-deadline-ms", 60_000, "--drain-deadline", 60)
    rig.receive(daemon.output, "kept.hits")
    sender = rig.tool("send", "half.hits", "--to", daemon.input)
    daemon.await_metric("pending_events", 512)
    assert daemon.metrics()["events_total"] == 0
    assert "stopped after delivering 512 events" in daemon.stop()
    sender.succeed()
    assert len(rig.sample.tally("kept.hits")) == 8


def test_a_successor_gets_what_a_daemon_stopped_under_load_did_not_take(rig):
    daemon = rig.daemon("--drain-deadline", 60, *PATIENT)
    rig.receive(daemon.output, "kept.hits", *PATIENT)
    with Load(daemon.input) as load:
        daemon.await_metric('link_events_total{link="output"}', 2000)
        assert "not delivered" not in daemon.stop()
        rig.daemon("--input", daemon.input, "--output", daemon.output).await_more_events()
    rig.sample.assert_delivered("kept.hits", repeat=load.repeats)


@pytest.mark.parametrize(
    ("kind", "status", "fate"),
    [("acknowledged", 0, "their producers still hold them"), ("plain", 1, "they are lost")],
)
def test_a_stop_with_no_consumer_keeps_its_deadline_and_says_what_is_left(rig, kind, status, fate):
    daemon = rig.daemon("--drain-deadline", 0.2, "--link", kind)
    rig.send(daemon.input, "--link", kind)
    daemon.await_metric("events_total", 1024)
    daemon.signal(signal.SIGTERM)
    assert daemon.wait() == status
    assert f"1024 events were not delivered; {fate}" in daemon.log()


def test_systemd_is_asked_to_wait_for_a_long_drain_and_a_second_stop_ends_it(rig):
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon("--drain-deadline", 3600, env=systemd.env)
    rig.send(daemon.input)
    daemon.await_metric("events_total", 1024)
    daemon.signal(signal.SIGTERM)
    assert int(systemd.expect("STOPPING")["EXTEND_TIMEOUT_USEC"]) > 3600e6
    assert daemon.metrics()["pending_events"] == 1024
    assert "1024 events were not delivered" in daemon.stop()


@pytest.mark.skipif(SANITIZED, reason="the sanitizer has its own costs")
def test_an_idle_daemon_takes_under_a_hundredth_of_a_core(rig):
    daemon = rig.daemon()
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()

    def cpu_seconds():
        tasks = Path(f"/proc/{daemon.pid}/task").iterdir()
        return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9

    start, before = time.monotonic(), cpu_seconds()
    time.sleep(1)
    assert (cpu_seconds() - before) / (time.monotonic() - start) < 0.01  # A busy machine only lowers it.


def test_systemd_hears_of_start_reload_and_stop(rig):
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon(env=systemd.env)
    ready = systemd.next()
    assert ready["READY"] == "1"
    assert f"library {rig.sample.hashes[0]:016x} on cpu" in ready["STATUS"]

    before = time.monotonic_ns() // 1000
    assert "reloaded" in run("--reload", daemon.pid, name="mdctrigd", env=os.environ | systemd.env)
    reloading = systemd.next()
    assert reloading["RELOADING"] == "1"
    assert before <= int(reloading["MONOTONIC_USEC"]) <= time.monotonic_ns() // 1000
    assert systemd.next()["READY"] == "1"
    daemon.stop()
    assert systemd.next()["STOPPING"] == "1"


def test_the_counts_only_rise_and_add_up(rig):
    daemon = rig.daemon(*PATIENT)
    rig.receive(daemon.output, "kept.hits", *PATIENT)
    with Load(daemon.input) as load:
        counts = [0]
        while len(set(counts)) < 20:
            counts.append(daemon.metrics()["events_total"])
    assert counts == sorted(counts)
    rig.sample.assert_delivered("kept.hits", repeat=load.repeats)

    metrics, kept, events = daemon.metrics(), list(headers("kept.hits")), load.repeats * rig.sample.EVENTS
    for name in "events_total", "latency_seconds_count", "end_to_end_latency_seconds_count":
        assert metrics[name] == events
    assert metrics["hits_total"] == 24 * events
    assert metrics["kept_hits_total"] == sum(header.hits for header in kept)
    assert metrics["segments_total"] == sum(header.segments for header in kept)
    assert metrics["batch_fill_ratio_sum"] * 1024 == events
    stages = [count for name, count in metrics.items() if name.startswith("stage_duration_seconds_count")]
    assert stages == [metrics["batch_fill_ratio_count"]] * 8
    assert sum(hits for name, hits in metrics.items() if name.startswith("occupancy_hits")) == pytest.approx(
        24 * events / 64, rel=0.01
    )


def with_little_lockable_memory():
    drop_privilege = (
        ("setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock") if os.geteuid() == 0 else ()
    )
    return "prlimit", "--memlock=65536", *drop_privilege


@pytest.mark.skipif(SANITIZED, reason="sanitizers turn mlock into nothing")
def test_the_cpu_path_works_with_little_lockable_memory_and_names_the_setting(rig):
    daemon = rig.daemon(prefix=with_little_lockable_memory())
    assert re.search(r"warning: cannot lock \d+ MiB.*LimitMEMLOCK", daemon.log())
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    rig.sample.assert_delivered("kept.hits")


def test_a_device_that_cannot_pin_is_refused_before_ready(rig):
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon(binary=FAULTY_DAEMON, env={"FAULT": "pin"} | systemd.env, wait=False)
    assert daemon.wait() == 1
    assert re.fullmatch(r".*cannot pin \d+ bytes.*\n", daemon.log())
    assert "READY" not in systemd.next()


@pytest.mark.parametrize("device", ["cpu", "emulated", "gpu"])
def test_a_broken_device_ends_the_daemon_with_nothing_of_that_batch_out(rig, device):
    if device == "gpu" and not has_gpu():
        pytest.skip("needs a GPU")
    backend = "--backend", "cpu" if device == "cpu" else "cuda"
    binary = EMULATED_DAEMON if device == "emulated" else FAULTY_DAEMON
    daemon = rig.daemon(*backend, "--batch-deadline-ms", 60_000, binary=binary, env={"FAULT": "sticky"})
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    sender = rig.send(daemon.input)
    assert daemon.wait() == 1
    assert "error: matching failed" in daemon.log()
    rig.sample.assert_delivered("kept.hits")
    assert sender.running()
    rig.daemon(*backend, "--input", daemon.input, "--output", daemon.output, binary=binary)
    sender.succeed()
    assert len(rig.sample.tally("kept.hits")) == 32


def test_the_watchdog_is_fed_when_idle_and_starved_by_a_matcher_that_hangs(rig):
    systemd = rig.enter_context(Systemd(watchdog_seconds=0.1))
    daemon = rig.daemon(*PATIENT, binary=FAULTY_DAEMON, env={"FAULT": "hang"} | systemd.env)
    for _ in range(3):
        systemd.expect("WATCHDOG")
    rig.send(daemon.input, "--repeat", 3)

    daemon.await_metric("pending_events", 2048)

    # Each new consumer changes the status, which is sent on a tick. By the second tick, the daemon has
    # noticed the hang.
    for consumers in 1, 2, 3:
        rig.enter_context(RawPeer(daemon.output)).greet(RECEIVER)
        notifications = [systemd.next()]
        while f"consumers: {consumers}" not in notifications[-1].get("STATUS", ""):
            notifications.append(systemd.next())
    assert not any("WATCHDOG" in notification for notification in notifications)


def test_logs_carry_priorities_for_the_journal(rig):
    Path("1.log").touch()
    stream = Path("1.log").stat()
    install(rig.sample.libraries[0])
    daemon = rig.daemon(
        "--library", "library.tpl", env={"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
    )
    os.remove("library.tpl")
    daemon.signal(signal.SIGHUP)
    daemon.await_log("<3>reload failed")
    assert "\n<6>ready\n" in daemon.log()


@pytest.mark.skipif(SANITIZED, reason="runs no program of the build")
def test_the_trainer_changes_no_flag_or_library_of_the_daemon():
    def commands(trainer):
        flags = f"-DMDCTRIG_TRAINER={trainer}", "-DMDCTRIG_TESTS=OFF", "-DMDCTRIG_CUDA=OFF"
        subprocess.run(
            ["cmake", "-S", ROOT, "-B", "build", "--fresh", "-GNinja", *flags],
            check=True,
            capture_output=True,
        )
        assert ("mdctrig-train" in Path("build/build.ninja").read_text()) == (trainer == "ON")
        return subprocess.check_output(
            ["ninja", "-C", "build", "-t", "commands", "mdctrigd", "mdctrig"], text=True
        )

    alone = commands("OFF")
    assert "mdctrig_daemon.dir" in alone
    assert commands("ON") == alone
    assert "torch" not in subprocess.check_output(["ldd", program("mdctrigd")], text=True)
