"""Runs the real daemon and tools on loopback, and checks what comes out against `mdctrig match`."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import pytest
from conftest import BIN, program, run
from frame_header import HEADER_BYTES, Header
from mdctrig import STCF, pack_events, write_frames
from xxhash import xxh3_64_intdigest

T = TypeVar("T")

PATIENCE = 30  #: In seconds. No passing test waits this long.
PATIENT = "--link-timeout", 3600  #: Keeps a pause of the host from losing a peer.
ANY_PORT = "tcp://127.0.0.1:*"
FAULTY_DAEMON = BIN.parent / "tests" / "bin" / "faulty-mdctrigd"
EMULATED_DAEMON = FAULTY_DAEMON.with_name("emulated-mdctrigd")  #: The same, with an emulated GPU.
SANITIZED = BIN.parent.name in ("build-address", "build-thread")
CONDA = BIN.parent.name == "build-conda"


def eventually(condition: Callable[[], T], what: object = "a condition", patience: float = PATIENCE) -> T:
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.005)
    return result


def has_gpu() -> bool:
    command = program("mdctrigd"), "--check", "--backend", "cuda"
    return subprocess.run(command, capture_output=True).returncode == 0


def free_endpoint() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def in_namespaces(*kinds: str) -> tuple[str, ...]:
    """A prefix that gives a command namespaces of its own. Skips the test if this host allows none."""
    prefix = "unshare", "--map-root-user", *kinds
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs user namespaces")
    return prefix


def install(library: str | Path, target: str = "library.tpl") -> None:
    shutil.copy(library, "draft")
    os.replace("draft", target)


def headers(path: str | Path) -> Iterator[Header]:
    """The headers of a file's frames, each of which must be whole."""
    with open(path, "rb") as file:
        while start := file.read(HEADER_BYTES):
            header = Header.from_bytes(start)
            assert xxh3_64_intdigest(file.read(header.size - HEADER_BYTES)) == header.body_checksum
            yield header


class Sample:
    """Small events in two runs, framed as by `send`, and two libraries that decide differently on them."""

    FRAMES = 16
    EVENTS = 64 * FRAMES

    def __init__(self) -> None:
        self._folder = TemporaryDirectory()
        folder = Path(self._folder.name)
        random = np.random.default_rng(1)
        stubs = np.repeat(random.integers(0, [8, 120], (4 * self.EVENTS, 2)), 6, axis=0)
        layer = 6 * stubs[:, 0] + np.arange(len(stubs)) % 6
        hits = {"layer": layer, "wire": stubs[:, 1] + random.integers(0, 3, len(stubs))}
        numbers = np.arange(self.EVENTS)
        events = {
            "event": numbers,
            "run": 7 + numbers // (self.EVENTS // 2),
            "hits": np.full(self.EVENTS, 24),
        }
        self.frames = list(pack_events(events, hits, STCF, 64))
        self.path = folder / "sample.hits"
        write_frames(self.path, self.frames)

        self.libraries = [folder / "one.tpl", folder / "other.tpl"]
        self.hashes: list[int] = []
        #: By the library's hash, the run and checksum that each frame's result must have.
        self.results: dict[int, list[tuple[int, int]]] = {}
        for library, trigger in zip(self.libraries, (0x010101, 0x0202020000), strict=True):
            (folder / "library.csv").write_text(f"trigger,recovery\n{trigger:#x},0x030303030303\n")
            run("library", "import", folder / "library.csv", "-o", library)
            run(
                "match", self.path, "--library", library, "--backend", "reference", "-o", folder / "kept.hits"
            )
            kept = list(headers(folder / "kept.hits"))
            assert all(0 < header.hits < 24 * 64 for header in kept)
            self.hashes.append(kept[0].decision)
            self.results[kept[0].decision] = [(header.run, header.body_checksum) for header in kept]

    def tally(self, *paths: str | Path) -> Counter[tuple[int, int]]:
        """Checks each frame against the offline result for its hash, and counts it by source and sequence."""
        copies: Counter[tuple[int, int]] = Counter()
        for path in paths:
            for header in headers(path):
                assert (header.run, header.body_checksum) == self.results[header.decision][
                    header.sequence % self.FRAMES
                ]
                copies[header.source, header.sequence] += 1
        return copies

    def assert_delivered(self, *paths: str | Path, repeat: int = 1) -> None:
        """Asserts that the files hold all frames of one `send --repeat`, and no file has a frame twice."""
        tallies = [self.tally(path) for path in paths]
        assert all(copies == 1 for tally in tallies for copies in tally.values())
        arrived = set().union(*tallies)
        assert sorted(sequence for _, sequence in arrived) == list(range(repeat * self.FRAMES))


@cache
def sample() -> Sample:
    return Sample()


class Process:
    def __init__(self, command: list[object], log: Path, **options: Any) -> None:
        self._log = log
        with log.open("wb") as file:
            self._popen = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
        self.pid = self._popen.pid

    def __str__(self) -> str:
        return f"{self._popen.args!r}, which says:\n{self.log()[-4000:]}"

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def running(self) -> bool:
        return self._popen.poll() is None

    def signal(self, number: int) -> None:
        self._popen.send_signal(number)

    def await_log(self, text: str, times: int = 1) -> None:
        eventually(lambda: self.log().count(text) >= times or not self.running(), text)
        assert self.log().count(text) >= times, str(self)

    def wait(self, patience: float = PATIENCE) -> int:
        eventually(lambda: not self.running(), self, patience)
        return self._popen.returncode

    def succeed(self, patience: float = PATIENCE) -> str:
        assert self.wait(patience) == 0, str(self)
        return self.log()

    def stop(self) -> str:
        self.signal(signal.SIGTERM)
        return self.succeed()

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()
        assert not re.search("Sanitizer|runtime error", self.log()), str(self)


class Daemon(Process):
    def await_ready(self) -> None:
        self.await_log("ready\n")
        self.input, self.output = (
            re.findall(rf"{link}: .*(?:listening on|connecting to) (\S+)", self.log())[0]
            for link in ("input", "output")
        )

    def address(self) -> str:
        """The daemon's metrics address, as HOST:PORT."""
        return re.findall(r"http://(.+)/metrics", self.log())[0]

    def metrics_address(self) -> tuple[str, int]:
        host, port = self.address().rsplit(":", 1)
        return host.strip("[]"), int(port)

    def metrics(self) -> dict[str, float]:
        """The metrics, keyed by name and labels as on the page, without the prefix `mdctrig_`."""
        http = HTTPConnection(*self.metrics_address(), timeout=PATIENCE)
        http.request("GET", "/metrics")
        lines = http.getresponse().read().decode().splitlines()
        http.close()
        samples = (
            line.removeprefix("mdctrig_").rsplit(" ", 1) for line in lines if line.startswith("mdctrig_")
        )
        return {name: float(value) for name, value in samples}

    def await_metric(self, name: str, at_least: float) -> None:
        eventually(lambda: self.metrics()[name] >= at_least, f"{name} >= {at_least}")

    def await_more_events(self, count: int = 1) -> None:
        self.await_metric("events_total", self.metrics()["events_total"] + count)

    def await_consumers(self, count: int) -> None:
        self.await_metric('link_peers{link="output"}', count)

    def library_hash(self) -> int:
        return int(re.findall(r'library_info\{.*?\bhash="(\w+)"', " ".join(self.metrics()))[0], 16)


class Rig(ExitStack):
    """Owns everything that one test starts. `prefix` is a command under which to run a program."""

    def __init__(self) -> None:
        super().__init__()
        self.sample = sample()
        self._started = 0

    def start(
        self,
        command: list[object],
        kind: type[Process] = Process,
        prefix: tuple[object, ...] = (),
        **options: Any,
    ) -> Any:
        self._started += 1
        # If the tests run under systemd, their daemons must not inherit its notification socket.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not re.match("NOTIFY_|WATCHDOG_|(RUNTIME|STATE)_DIR", name)
        }
        options["env"] = inherited | options.get("env", {})
        process = kind([*prefix, *command], Path(f"{self._started}.log"), **options)
        self.callback(process.kill)
        return process

    def daemon(self, *flags: object, binary: Path | None = None, wait: bool = True, **options: Any) -> Daemon:
        defaults = {"--input": ANY_PORT, "--output": ANY_PORT, "--metrics": "127.0.0.1:0"}
        defaults |= {"--backend": "cpu", "--library": str(self.sample.libraries[0])}
        given = [part for flag, value in defaults.items() if flag not in flags for part in (flag, value)]
        daemon: Daemon = self.start([binary or program("mdctrigd"), *given, *flags], Daemon, **options)
        if wait:
            daemon.await_ready()
        return daemon

    def tool(self, *arguments: object, **options: Any) -> Process:
        process: Process = self.start([program("mdctrig"), *arguments], **options)
        return process

    def useless_consumer(self, endpoint: str, habit: str, **options: Any) -> Process:
        script = Path(__file__).with_name("useless_consumer.py")
        process: Process = self.start([sys.executable, script, endpoint, habit], **options)
        return process

    def send(self, to: str, *flags: object, **options: Any) -> Process:
        return self.tool("send", self.sample.path, "--to", to, *flags, **options)

    def receive(self, source: str, output: str, *flags: object, **options: Any) -> Process:
        return self.tool("receive", "--from", source, "-o", output, *flags, **options)
