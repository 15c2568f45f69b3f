"""The daemon as a service: starting, reloading, stopping, failing, and being watched."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT, program, refusal, run
from harness import FAULTY_DAEMON, PATIENT, SANITIZED, Daemon, eventually, headers, in_namespaces, install
from mdctrig import write_frames
from peers import RECEIVER, Load, RawPeer, Systemd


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


def test_a_thousand_reloads_under_load_lose_and_repeat_nothing(rig):
    install(rig.sample.libraries[0])
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon("--library", "library.tpl", *PATIENT, env=systemd.env)
    receiver = rig.receive(daemon.output, "kept.hits", *PATIENT)
    with Load(daemon.input) as load:
        for index in range(1000):
            install(rig.sample.libraries[index % 2])
            assert f"library {rig.sample.hashes[index % 2]:016x}" in systemd.reload(daemon)
            if index < 2:  # More than can be on its way under the old library.
                daemon.await_more_events(daemon.metrics()["budget_events"] + 1)
    metrics = daemon.metrics()
    assert metrics['reloads_total{result="success"}'] == 1000
    assert metrics["events_total"] == load.repeats * rig.sample.EVENTS
    assert "repeated" not in receiver.stop()
    rig.sample.assert_delivered("kept.hits", repeat=load.repeats)
    assert {header.decision for header in headers("kept.hits")} == set(rig.sample.hashes)
    assert not re.search("error|Interrupted", daemon.stop())


def test_a_hangup_during_start_up_is_a_reload(rig):
    os.mkfifo("library.tpl")  # Holds the daemon in the midst of reading it.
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
    assert stages == [metrics["batch_fill_ratio_count"]] * 7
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


def has_gpu():
    return (
        subprocess.run([program("mdctrigd"), "--check", "--backend", "cuda"], capture_output=True).returncode
        == 0
    )


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_a_broken_device_ends_the_daemon_with_nothing_of_that_batch_out(rig, backend):
    if backend == "cuda" and not has_gpu():
        pytest.skip("needs a GPU")
    daemon = rig.daemon(
        "--backend", backend, "--batch-deadline-ms", 60_000, binary=FAULTY_DAEMON, env={"FAULT": "sticky"}
    )
    rig.receive(daemon.output, "kept.hits")
    rig.send(daemon.input).succeed()
    sender = rig.send(daemon.input)
    assert daemon.wait() == 1
    assert "error: matching failed" in daemon.log()
    rig.sample.assert_delivered("kept.hits")
    assert sender.running()
    rig.daemon("--backend", backend, "--input", daemon.input, "--output", daemon.output)
    sender.succeed()
    assert len(rig.sample.tally("kept.hits")) == 32


def test_the_watchdog_is_fed_when_idle_and_starved_by_a_matcher_that_hangs(rig):
    systemd = rig.enter_context(Systemd(watchdog_seconds=0.1))
    daemon = rig.daemon(*PATIENT, binary=FAULTY_DAEMON, env={"FAULT": "hang"} | systemd.env)
    for _ in range(3):
        systemd.expect("WATCHDOG")
    rig.send(daemon.input, "--repeat", 3)

    daemon.await_metric("pending_events", 2048)

    # Each new consumer changes the status, which goes out with a tick. By the second, the hang is known.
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
    assert "daemon/pipeline.cpp" in alone
    assert commands("ON") == alone
    assert "torch" not in subprocess.check_output(["ldd", program("mdctrigd")], text=True)


def test_settings_come_from_a_file_as_editors_save_it_and_flags_win(rig):
    Path("etc").mkdir()
    install(rig.sample.libraries[1], "etc/my library.tpl")
    cpu = min(os.sched_getaffinity(0))
    Path("etc/gpu0.conf").write_bytes(
        b"\xef\xbb\xbf# Node 7\r\nLibrary = my library.tpl\r\n\r\nINPUT=ipc://one\r\nthreads = 3 # spare\r\n"
        b'input = ipc://two\r\noutput = ipc://overridden\r\nBackend = "CPU"\r\nbatch_deadline_ms = 1.5\r\n'
        b"metrics = :0\r\ncpus = %d" % cpu
    )
    daemon = rig.start([program("mdctrigd"), "--config", "etc/gpu0.conf", "--output", "ipc://out"], Daemon)
    daemon.await_ready()
    assert "listening on ipc://one, listening on ipc://two" in daemon.log()
    assert "3 threads" in daemon.log()
    assert "overridden" not in daemon.log()
    assert daemon.library_hash() == rig.sample.hashes[1]
    assert daemon.metrics()["batch_deadline_seconds"] == 0.0015
    assert all(
        os.sched_getaffinity(int(task)) == {cpu} for task in os.listdir(f"/proc/{daemon.pid}/task")[-3:]
    )
    assert "the settings are good" in run("--config", "etc/gpu0.conf", "--check", name="mdctrigd")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("treads = 2", "line 2: there is no setting 'treads'"),
        ("check = true", "no setting 'check'"),
        ("threads = 2\nthreads = 3", "line 3: threads is set on line 2"),
        ("threads = -1", "line 2: --threads"),
        ("threads = 1.5", "line 2: .*threads"),
        ("batch-deadline-ms = nan", "line 2: --batch-deadline-ms"),
        ("library =", "line 2: library has no value"),
        ("library = missing.tpl", "missing.tpl"),
        ("forward = all", "both or hits or segments"),
        ("input = 5555", "expected .*tcp://HOST:PORT"),
        ("input = ipc://a\noutput = ipc://a", "given twice"),
        ("cpus = 1023", "CPU 1023"),
        ("key = a.key", "needs --allowed-keys"),
        ("reject-directory = bad.conf/rejected", "--reject-directory .*bad.conf is not a folder"),
        ("decision-directory = bad.conf", "--decision-directory .*bad.conf is not a folder"),
        ("runtime-directory = bad.conf", "--runtime-directory .*bad.conf is not a folder"),
        ("metrics = ::1:9555", "line 2: --metrics: expected HOST:PORT"),
        ("input = ipc://bad.conf", "not a socket"),
    ],
)
def test_check_refuses_a_bad_setting_by_name(text, cause):
    Path("bad.conf").write_text(f"# Node 7\n{text}\n")
    assert re.search(cause, refusal("--config", "bad.conf", "--check", name="mdctrigd"))


def test_a_port_that_is_taken_is_one_clear_line(rig):
    daemon = rig.daemon()
    taken = {"--input": daemon.input, "--metrics": "{}:{}".format(*daemon.metrics_address())}
    for flag, address in taken.items():
        second = rig.daemon(flag, address, wait=False)
        assert second.wait() == 1
        assert re.fullmatch(f".*cannot .* on {address}: .*\n", second.log())


def test_by_default_it_listens_on_loopback_only(rig):
    script = 'ip link set lo up && exec "$0" --backend cpu'
    daemon = rig.start([*in_namespaces("--net"), "sh", "-c", script, program("mdctrigd")])
    daemon.await_log("ready\n")
    tables = (Path(f"/proc/{daemon.pid}/net/{name}") for name in ("tcp", "tcp6"))
    listeners = [
        line.split()[1] for table in tables if table.exists() for line in table.read_text().splitlines()[1:]
    ]
    assert sorted(listeners) == [f"0100007F:{port:04X}" for port in (5555, 5556, 9555)]


def test_a_settings_file_can_name_the_shipped_library():
    Path("etc").mkdir()
    Path("etc/cpu.conf").write_text("library = shipped\n")
    assert "the settings are good" in run("--config", "etc/cpu.conf", "--check", name="mdctrigd")
