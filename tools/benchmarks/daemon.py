"""Measures the running daemon between `mdctrig send` and `mdctrig receive --discard`, over loopback TCP.

It needs only the standard library, so that it also runs on a GPU host.
"""

import math
import re
import signal
import statistics
import struct
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Setup:
    programs: Path  #: The folder of mdctrig, mdctrigd and mdctrig-bench-relay.
    events: Path  #: A .hits file.
    library: Path  #: A .tpl file.
    backend: str = "cpu"
    threads: int = 2

    def repeats_for(self, events: float) -> int:
        data = self.events.read_bytes()
        offset = in_file = 0
        while offset < len(data):
            size, count = struct.unpack_from("<II", data, offset + 8)
            offset, in_file = offset + size, in_file + count
        return math.ceil(events / in_file)


class Latency(NamedTuple):
    """In seconds, from an event's arrival until its result is on the output link. Each is the upper bound of
    the histogram bucket that holds the quantile."""

    median: float
    p99: float
    deadline: float
    events_a_second: float  #: That were really reached.
    reloads: int
    scrapes: int


class Memory(NamedTuple):
    """The daemon's resident bytes."""

    early: int  #: After a tenth of the events.
    late: int
    peak: int
    events: int


class Startup(NamedTuple):
    """Median seconds."""

    start: float  #: From exec until ready.
    reload: float  #: From SIGHUP until the new library is in use.


@contextmanager
def running_process(*command: object) -> Iterator[subprocess.Popen[str]]:
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass
class _Daemon:
    setup: Setup
    process: subprocess.Popen[str]
    start_seconds: float
    input: str
    output: str
    metrics_address: str

    def await_line(self, text: str) -> str:
        return _read_until(self.process, text)

    def scrape(self) -> str:
        with closing(HTTPConnection(self.metrics_address)) as http:
            http.request("GET", "/metrics")
            return http.getresponse().read().decode()

    def metrics(self) -> dict[str, float]:
        samples = (line.rsplit(" ", 1) for line in self.scrape().splitlines() if not line.startswith("#"))
        return {name.removeprefix("mdctrig_"): float(value) for name, value in samples}

    def reload(self) -> None:
        self.process.send_signal(signal.SIGHUP)
        self.await_line("reloaded")

    @contextmanager
    def streaming(self, events: float, *options: object) -> Iterator[subprocess.Popen[str]]:
        tool = self.setup.programs / "mdctrig"
        with running_process(tool, "receive", "--from", self.output, "--discard"):
            self.await_line("connected")
            repeat = self.setup.repeats_for(events)
            with running_process(
                tool, "send", self.setup.events, "--to", self.input, "--repeat", repeat, *options
            ) as send:
                yield send


def _read_until(process: subprocess.Popen[str], text: str) -> str:
    lines = ""
    for line in process.stdout or ():
        lines += line
        if text in line:
            return lines
    raise RuntimeError(f"{process.args!r} ended early:\n{lines}")


def _rate_of(send: subprocess.Popen[str]) -> float:
    return float(re.findall(r"(\d+) events/s", _read_until(send, "events/s"))[0])


@contextmanager
def running_daemon(setup: Setup) -> Iterator[_Daemon]:
    started = time.perf_counter()
    with running_process(
        setup.programs / "mdctrigd",
        *("--library", setup.library, "--backend", setup.backend, "--threads", setup.threads),
        *("--input", "tcp://127.0.0.1:*", "--output", "tcp://127.0.0.1:*", "--metrics", "127.0.0.1:0"),
    ) as process:
        log = _read_until(process, "info: ready")
        seconds = time.perf_counter() - started
        inlet, outlet = re.findall(r"listening on (\S+)", log)
        yield _Daemon(setup, process, seconds, inlet, outlet, re.findall(r"http://([^/]+)/metrics", log)[0])


def throughput(setup: Setup, events_per_frame: int = 64, events: float = 1e6, runs: int = 5) -> float:
    """Events a second, until the producer has the last acknowledgement: the median of the runs."""

    def once() -> float:
        with (
            running_daemon(setup) as daemon,
            daemon.streaming(events, "--events-per-frame", events_per_frame) as send,
        ):
            return _rate_of(send)

    return statistics.median(once() for _ in range(runs))


def relay_throughput(setup: Setup, events_per_frame: int = 64, events: float = 1e6, runs: int = 5) -> float:
    """The same for a bare ZeroMQ relay that does no work, with a message a frame."""
    command = (
        setup.programs / "mdctrig-bench-relay",
        setup.events,
        events_per_frame,
        setup.repeats_for(events),
    )
    return statistics.median(float(subprocess.check_output(list(map(str, command)))) for _ in range(runs))


def latency(setup: Setup, rate: float, disturbed: bool = False, seconds: float = 4) -> Latency:
    """At `rate` events a second. If `disturbed`, with 100 scrapes and 10 reloads a second."""
    scrapes = 0
    with running_daemon(setup) as daemon, daemon.streaming(rate * seconds, "--rate", rate) as send:
        start = time.perf_counter()
        while disturbed and send.poll() is None:
            daemon.scrape()
            scrapes += 1
            if scrapes % 10 == 0:
                daemon.reload()
            time.sleep(max(0, start + scrapes / 100 - time.perf_counter()))
        reached = _rate_of(send)
        metrics = daemon.metrics()

    prefix = 'latency_seconds_bucket{le="'
    buckets = [
        (float(name[len(prefix) : -2]), count) for name, count in metrics.items() if name.startswith(prefix)
    ]
    median, p99 = (min(bound for bound, count in buckets if count >= q * buckets[-1][1]) for q in (0.5, 0.99))
    reloads = int(metrics['reloads_total{result="success"}'])
    return Latency(median, p99, metrics["batch_deadline_seconds"], reached, reloads, scrapes)


def memory(setup: Setup, events: float = 100e6) -> Memory:
    """At full load, which keeps all the credit in use."""
    with running_daemon(setup) as daemon, daemon.streaming(events) as send:

        def resident(field: str) -> int:
            status = Path(f"/proc/{daemon.process.pid}/status").read_text()
            return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024

        while send.poll() is None and daemon.metrics()["events_total"] < events / 10:
            time.sleep(0.1)
        early = resident("VmRSS")
        _rate_of(send)
        return Memory(early, resident("VmRSS"), resident("VmHWM"), int(daemon.metrics()["events_total"]))


def startup(setup: Setup, runs: int = 5) -> Startup:
    starts, reloads = [], []
    for _ in range(runs):
        with running_daemon(setup) as daemon:
            starts.append(daemon.start_seconds)
            asked = time.perf_counter()
            daemon.reload()
            reloads.append(time.perf_counter() - asked)
    return Startup(statistics.median(starts), statistics.median(reloads))
