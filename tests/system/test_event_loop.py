"""Nothing outside the daemon can stall its stream, and binding an endpoint destroys no one's files."""

import os
import re
import resource
import signal
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import program, refusal, run
from harness import FAULTY_DAEMON, PATIENT, Daemon, eventually, free_endpoint, in_namespaces
from peers import Systemd

IPC = "--input", "ipc://in", "--output", "ipc://out"


def assert_streams(rig, inlet, outlet):
    rig.receive(outlet, "kept.hits")
    rig.send(inlet).succeed()
    rig.sample.assert_delivered("kept.hits")


@pytest.fixture
def full_pipe(rig):
    """The reading end of the pipe `stderr`, which has no room for another byte."""
    os.mkfifo("stderr")
    pipe = os.open("stderr", os.O_RDWR | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        while True:
            os.write(pipe, b"\n")
    yield pipe
    os.close(pipe)


class UnheardDaemon(Daemon):
    def address(self):
        return self._popen.args[-1]


def start_unheard(rig, systemd):
    flags = "--backend", "cpu", "--library", rig.sample.libraries[0], "--drain-deadline", 1, *IPC
    command = [program("mdctrigd"), *flags, "--metrics", free_endpoint().removeprefix("tcp://")]
    daemon = rig.start(command, UnheardDaemon, ("sh", "-c", 'exec "$@" 2>stderr', "sh"), env=systemd.env)
    systemd.expect("READY")
    return daemon


def test_a_log_that_nobody_reads_stops_neither_the_stream_nor_the_exit(rig, full_pipe):
    daemon = start_unheard(rig, rig.enter_context(Systemd()))
    assert_streams(rig, "ipc://in", "ipc://out")
    daemon.stop()


def test_dropped_lines_are_counted_and_the_log_says_so_when_it_is_read_again(rig, full_pipe):
    systemd = rig.enter_context(Systemd())
    daemon = start_unheard(rig, systemd)
    for _ in range(300):
        systemd.reload(daemon)
    dropped = daemon.metrics()["dropped_log_lines_total"]
    assert 300 - 256 < dropped < 300
    read = bytearray()

    def has_read(text, times=1):
        with suppress(BlockingIOError):
            read.extend(os.read(full_pipe, 1 << 20))
        return read.decode().count(text) >= times

    eventually(lambda: has_read("reloaded: ", 300 - dropped))
    systemd.reload(daemon)
    eventually(lambda: has_read(f"warning: {dropped:.0f} lines were dropped"))


def test_a_systemd_that_does_not_read_does_not_hold_up_the_stream(rig):
    systemd = rig.enter_context(Systemd())
    systemd.fill()
    daemon = rig.daemon(env=systemd.env)
    assert_streams(rig, daemon.input, daemon.output)


def with_hosts_file():
    """A prefix under which names are looked up in ./hosts, and nowhere else."""
    Path("nsswitch.conf").write_text("hosts: files\n")
    script = 'for file in hosts nsswitch.conf; do mount --bind $file /etc/$file || exit; done; exec "$@"'
    return *in_namespaces("--mount"), "sh", "-c", script, "sh"


def test_a_look_up_that_never_ends_stops_neither_the_stream_nor_the_exit(rig):
    os.mkfifo("hosts")
    outputs = "--output", "ipc://out", "--output", "connect:tcp://slow.invalid:5556"
    daemon = rig.daemon(*outputs, prefix=with_hosts_file())
    assert_streams(rig, daemon.input, "ipc://out")
    assert "stopped after delivering 1024 events" in daemon.stop()


@pytest.mark.parametrize("kind", ["acknowledged", "plain"])
def test_an_unknown_host_is_logged_and_is_found_once_it_has_an_address(rig, kind):
    Path("hosts").touch()
    outlet, link = free_endpoint(), ("--link", kind, "--link-timeout", 0.3)
    named = "connect:" + outlet.replace("127.0.0.1", "store.invalid")
    daemon = rig.daemon("--output", named, *link, prefix=with_hosts_file())
    daemon.await_log("output: cannot look up the host store.invalid: ")
    receiver = rig.receive(f"bind:{outlet}", "kept.hits", "--events", 1024, "--link", kind)
    Path("hosts").write_text("127.0.0.1 store.invalid\n")
    rig.send(daemon.input, "--link", kind).succeed()
    receiver.succeed()
    rig.sample.assert_delivered("kept.hits")


def test_idle_and_half_sent_requests_delay_no_scrape(rig):
    daemon = rig.daemon()
    clients = [rig.enter_context(socket.create_connection(daemon.metrics_address())) for _ in range(200)]
    clients[-1].sendall(b"GET /metr")
    assert daemon.metrics()["events_total"] == 0
    assert clients[0].recv(1) == b""  # The oldest client was closed to make room.
    clients[-1].sendall(b"ics HTTP/1.0\r\n\r\n")
    assert clients[-1].recv(12) == b"HTTP/1.0 200"


def test_an_old_library_that_is_never_freed_does_not_hold_up_the_stream(rig):
    daemon = rig.daemon(binary=FAULTY_DAEMON, env={"FAULT": "free"})
    daemon.signal(signal.SIGHUP)
    daemon.await_log("freeing a library")
    assert_streams(rig, daemon.input, daemon.output)


def test_a_descriptor_limit_too_low_for_the_peers_is_refused_at_the_start(rig):
    daemon = rig.daemon(*IPC, prefix=("prlimit", "--nofile=300"), wait=False)
    assert daemon.wait() == 1
    assert re.fullmatch(r".*need \d+ open files, and the limit is 300; raise LimitNOFILE.*\n", daemon.log())


def test_more_connections_than_descriptors_are_hung_up_on(rig):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    daemon = rig.daemon(*IPC, *PATIENT, prefix=("prlimit", "--nofile=64:800"))
    clients = []
    for _ in range(900):
        clients.append(client := rig.enter_context(socket.socket(socket.AF_UNIX)))
        client.connect("in")
        while len(clients) > 272 and client.recv(100):
            pass
    daemon.await_log("a link has at most 256 peers")
    for client in clients:
        client.close()
    assert_streams(rig, daemon.input, daemon.output)


def test_text_that_is_not_utf8_reaches_systemd_prometheus_and_the_log_as_utf8(rig):
    table = os.fsdecode(b"d\xe9tecteur.csv")
    Path(table).write_text("layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n0,0,100,200,0,0\n")
    Path("tiny.csv").write_text("trigger,recovery\n0x1,0x1\n")
    run("library", "import", "tiny.csv", "--geometry", table, "-o", "tiny.tpl", errors="replace")
    Path("conditions.csv").write_text("condition\n")
    systemd = rig.enter_context(Systemd())
    daemon = rig.daemon("--library", "tiny.tpl", "--conditions", "conditions.csv", env=systemd.env)
    Path("conditions.csv").write_bytes(b"condition\nbruit\xe9\n")
    # Each of these raises if its text is not valid UTF-8.
    assert re.search("RELOAD FAILED: .*bruit", systemd.reload(daemon))
    assert any(re.search('chamber="d.+tecteur', name) for name in daemon.metrics())
    assert re.search("(?s)tecteur.*bruit", run("status", daemon.address()))
    daemon.stop()
    assert re.search("(?s)tecteur.*bruit", Path("1.log").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", ["file", "link", "folder"])
def test_an_ipc_endpoint_never_replaces_what_is_not_a_socket(kind):
    Path("run.hits").write_text("events")
    make = {"file": lambda path: path.write_text("events"), "link": lambda path: path.symlink_to("run.hits")}
    make.get(kind, Path.mkdir)(Path("taken"))
    before = os.lstat("taken")
    assert "not a socket" in refusal("--input", "ipc://taken", "--output", "ipc://out", name="mdctrigd")
    assert "not a socket" in refusal("receive", "--from", "bind:ipc://taken", "--discard")
    assert os.lstat("taken") == before
    assert sorted(os.listdir()) == ["run.hits", "taken"]


def test_a_live_socket_is_left_alone_and_a_dead_one_is_replaced(rig):
    first = rig.daemon(*IPC)
    for flag in "--input", "--output", "--tap":
        second = rig.daemon(flag, f"ipc://{Path.cwd()}/in", wait=False)
        assert second.wait() == 1
        assert re.fullmatch(".*cannot listen on .*/in: it is in use by a running program.*\n", second.log())
    assert "the settings are good" in run("--check", *IPC, name="mdctrigd")
    assert_streams(rig, first.input, first.output)
    assert first.metrics()['link_refused_peers_total{link="input"}'] == 0
    first.kill()
    rig.daemon(*IPC)
    rig.send("ipc://in").succeed()
