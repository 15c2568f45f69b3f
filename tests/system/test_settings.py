"""The daemon's settings: their file, their defaults and their check."""

import os
import re
from pathlib import Path

import pytest
from conftest import program, refusal, run
from harness import Daemon, in_namespaces, install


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
        ("forward = all", "both, or some of hits, segments"),
        ("input = 5555", "expected .*tcp://HOST:PORT"),
        ("input = ipc://a\noutput = ipc://a", "given twice"),
        ("cpus = 1023", "CPU 1023"),
        ("key = a.key", "cannot open a.key"),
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
