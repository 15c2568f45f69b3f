"""Measures the running daemon between `mdctrig send` and `mdctrig receive --discard`, over loopback TCP.

It needs only the standard library, so that it also runs on a GPU host.
"""

import math
import re
import signal
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

Process = subprocess.Popen[str]


@dataclass(frozen=True)
class Setup:
    programs: Path  #: The folder of mdctrig, mdctrigd and mdctrig-bench-relay.
    events: Path  #: A .hits file.
    library: Path | str  #: A .tpl file, or the name of a shipped library.
    backend: str = "cpu"
    threads: int = 2
    peers: int = 1  #: The number of producers, and also of consumers.
    forward: str = "both"

    @cached_property
    def events_in_file(self) -> int:
        data = self.events.read_bytes()
        offset = events = 0
        while offset < len(data):
            size, count = struct.unpack_from("<II", data, offset + 8)
            offset, events = offset + size, events + count
        return events

    def repeats_for(self, events: float) -> int:
        """How often each producer must repeat the file for all producers together to send `events`."""
        return math.ceil(events / self.peers / self.events_in_file)


class Latency(NamedTuple):
    """The time in seconds from an event's arrival until its result is on the output link. Each quantile is
    the upper bound of the histogram bucket that holds it."""

    median: float
    p99: float
    deadline: float
    events_a_second: float  #: The rate that was actually reached.
    reloads: int
    scrapes: int


class Cost(NamedTuple):
    """The cost of a stream at full load. CPU times are user plus system time, in seconds per event."""

    events_a_second: float
    chain: float
    beyond_chain: float  #: The CPU time of all threads, minus the chain's.
    loop: float
    busiest_network_thread: float
    bytes_out_for_a_byte_in: float


@contextmanager
def running_process(*command: object) -> Iterator[Process]:
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass
class _Daemon:
    setup: Setup
    process: Process

    input: str
    output: str
    metrics_address: str

    def scrape(self) -> str:
        with closing(HTTPConnection(self.metrics_address)) as http:
            http.request("GET", "/metrics")
            return http.getresponse().read().decode()

    def metrics(self) -> dict[str, float]:
        samples = (line.rsplit(" ", 1) for line in self.scrape().splitlines() if not line.startswith("#"))
        return {name.removeprefix("mdctrig_"): float(value) for name, value in samples}

    def reload(self) -> None:
        self.process.send_signal(signal.SIGHUP)
        _read_until(self.process, "reloaded")

    def start_consumers(self, stack: ExitStack) -> None:
        for _ in range(self.setup.peers):
            stack.enter_context(_receive(self.setup, self.output))
        while self.metrics()['link_peers{link="output"}'] < self.setup.peers:
            time.sleep(0.005)

    def start_producers(self, stack: ExitStack, events: float, *options: object) -> list[Process]:
        return [
            stack.enter_context(_send(self.setup, self.input, events, *options))
            for _ in range(self.setup.peers)
        ]


def _send(setup: Setup, to: str, events: float, *options: object) -> AbstractContextManager[Process]:
    repeat = setup.repeats_for(events)
    return running_process(
        setup.programs / "mdctrig", "send", setup.events, "--to", to, "--repeat", repeat, *options
    )


def _receive(setup: Setup, source: str, *options: object) -> AbstractContextManager[Process]:
    return running_process(setup.programs / "mdctrig", "receive", "--from", source, "--discard", *options)


def _cpu_seconds(process: Process) -> dict[Path, float]:
    """The CPU time of each thread, keyed by the thread's folder in /proc."""
    threads = Path(f"/proc/{process.pid}/task").iterdir()
    return {thread: int((thread / "schedstat").read_text().split()[0]) / 1e9 for thread in threads}


def _read_until(process: Process, text: str) -> str:
    lines = ""
    for line in process.stdout or ():
        lines += line
        if text in line:
            return lines
    raise RuntimeError(f"{process.args!r} ended early:\n{lines}")


def _await_end(producers: list[Process]) -> float:
    """Waits for the producers to finish, and returns their combined rate in events per second."""
    said = (
        re.findall(r"sent (\d+) events.* in ([\d.]+) s", _read_until(send, "events/s"))[0]
        for send in producers
    )
    events, seconds = zip(*said, strict=True)
    return sum(map(int, events)) / max(map(float, seconds))


@contextmanager
def running_daemon(setup: Setup) -> Iterator[_Daemon]:
    with (
        tempfile.TemporaryDirectory() as decisions,
        running_process(
            setup.programs / "mdctrigd",
            *("--library", setup.library, "--backend", setup.backend, "--threads", setup.threads),
            *("--input", "tcp://127.0.0.1:*", "--output", "tcp://127.0.0.1:*", "--metrics", "127.0.0.1:0"),
            *("--decision-directory", decisions, "--forward", setup.forward),
        ) as process,
    ):
        log = _read_until(process, "info: ready")
        inlet, outlet = re.findall(r"listening on (\S+)", log)
        yield _Daemon(setup, process, inlet, outlet, re.findall(r"http://([^/]+)/metrics", log)[0])


def cost(setup: Setup, events_per_frame: int = 64, events: float = 1e6) -> Cost:
    with running_daemon(setup) as daemon, ExitStack() as stack:
        daemon.start_consumers(stack)
        before = _cpu_seconds(daemon.process)
        rate = _await_end(daemon.start_producers(stack, events, "--events-per-frame", events_per_frame))
        after, metrics = _cpu_seconds(daemon.process), daemon.metrics()
        spent = {thread: (after[thread] - before[thread]) / metrics["events_total"] for thread in after}
        chain = metrics["filter_cpu_seconds_total"] / metrics["events_total"]
        return Cost(
            rate,
            chain,
            sum(spent.values()) - chain,
            next(seconds for thread, seconds in spent.items() if thread.name == str(daemon.process.pid)),
            max(seconds for thread, seconds in spent.items() if "ZMQbg/IO" in (thread / "comm").read_text()),
            metrics['link_bytes_total{link="output"}'] / metrics['link_bytes_total{link="input"}'],
        )


def throughput(setup: Setup, events_per_frame: int = 64, events: float = 1e6, runs: int = 5) -> float:
    """The median rate in events per second. A run lasts until the last acknowledgement."""
    return statistics.median(cost(setup, events_per_frame, events).events_a_second for _ in range(runs))


def relay_cost(setup: Setup, events_per_frame: int = 64, events: float = 1e6) -> float:
    """CPU seconds per event for a bare ZeroMQ relay of the daemon's input, with one frame per message."""
    total, plain = setup.repeats_for(events) * setup.events_in_file, ("--link", "plain")
    with running_process(setup.programs / "mdctrig-bench-relay") as relay:
        inlet, outlet = re.findall(r"listening on (\S+)", _read_until(relay, "ready"))
        before = sum(_cpu_seconds(relay).values())
        with (
            _receive(setup, outlet, "--events", total, *plain) as receive,
            _send(setup, inlet, events, "--events-per-frame", events_per_frame, *plain),
        ):
            _read_until(receive, "received")
        return (sum(_cpu_seconds(relay).values()) - before) / total


def latency(setup: Setup, rate: float, disturbed: bool = False, seconds: float = 4) -> Latency:
    """Measures at `rate` events per second. `disturbed` adds 100 scrapes and 10 reloads per second."""
    scrapes = 0
    with running_daemon(setup) as daemon, ExitStack() as stack:
        daemon.start_consumers(stack)
        producers = daemon.start_producers(stack, rate * seconds, "--rate", rate / setup.peers)
        start = time.perf_counter()
        while disturbed and producers[0].poll() is None:
            daemon.scrape()
            scrapes += 1
            if scrapes % 10 == 0:
                daemon.reload()
            time.sleep(max(0, start + scrapes / 100 - time.perf_counter()))
        reached = _await_end(producers)
        metrics = daemon.metrics()

    prefix = 'latency_seconds_bucket{le="'
    buckets = [
        (float(name[len(prefix) : -2]), count) for name, count in metrics.items() if name.startswith(prefix)
    ]
    median, p99 = (min(bound for bound, count in buckets if count >= q * buckets[-1][1]) for q in (0.5, 0.99))
    reloads = int(metrics['reloads_total{result="success"}'])
    return Latency(median, p99, metrics["batch_deadline_seconds"], reached, reloads, scrapes)


def peak_memory(setup: Setup, events: float = 1e6) -> int:
    """Peak resident bytes when the consumers stall until all credit is used, and then catch up."""
    with running_daemon(setup) as daemon, ExitStack() as stack:
        producers = daemon.start_producers(stack, events)
        while daemon.metrics()["backpressure_seconds_total"] < 0.5:
            time.sleep(0.05)
        daemon.start_consumers(stack)
        _await_end(producers)
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024
