"""A producer, three daemons and three consumers, each in its own network namespace, under random faults.

Three more consumers are alive but useless: one rejects all, one answers nothing, one has a full disk.

MDCTRIG_FARM=full runs 1000 faults over a million events, in about a quarter of an hour.
"""

import math
import os
import random
import sched
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest
from conftest import run
from harness import PATIENCE, Process, Rig, Sample, eventually, headers
from mdctrig import write_frames

FULL = os.environ.get("MDCTRIG_FARM") == "full"
FAULTS, EVENTS, TIMEOUT = (1000, 1_000_000, 1.0) if FULL else (16, 100_000, 0.3)
#: A fault lasts up to 1.5 timeouts, so some pass unnoticed, some lose a peer, and several overlap.
INTERVAL = 0.6 * TIMEOUT

PRODUCER, CONSUMERS, DAEMONS = "producer", ["store0", "store1", "table"], ["node0", "node1", "node2"]
SPARES = ["spare0", "spare1"]
USELESS = ["rejects", "ignores", "full"]
FILES = {"store0": "store0.hits", "store1": "store1.hits", "table": "table.csv"}


class Network:
    """Hosts on one switch, which nothing else can reach."""

    def __init__(self, rig: Rig, hosts: list[str]) -> None:
        self._switch = self._namespace(rig, "unshare", "--map-root-user", "--net")
        self._hosts = {
            name: self._namespace(rig, *self._enter(self._switch), "unshare", "--net") for name in hosts
        }
        self.address = {name: f"10.0.0.{index}" for index, name in enumerate(hosts, 1)}
        self._ip(self._switch, "link add switch up type bridge")
        for name, host in self._hosts.items():
            cable = f"link add {name} up master switch type veth peer name eth0 netns {host.pid}"
            self._ip(self._switch, cable)
            self._ip(host, f"address add {self.address[name]}/24 dev eth0", "link set eth0 up")

    def on(self, host: str) -> tuple[object, ...]:
        return self._enter(self._hosts[host])

    def plug(self, host: str, plugged: bool) -> None:
        self._ip(self._switch, f"link set {host} {'master switch' if plugged else 'nomaster'}")

    @staticmethod
    def _namespace(rig: Rig, *unshare: object) -> Process:
        holder: Process = rig.start([*unshare, "sh", "-c", "echo made; exec sleep 3600"])
        holder.await_log("made")
        return holder

    @staticmethod
    def _enter(holder: Process) -> tuple[object, ...]:
        return "nsenter", "--target", holder.pid, "--user", "--net", "--preserve-credentials"

    def _ip(self, holder: Process, *commands: str) -> None:
        command = [*map(str, self._enter(holder)), "ip", "-batch", "-"]
        subprocess.run(command, input="\n".join(commands), text=True, check=True)


class Farm:
    """The producer and the consumers listen, so daemons come and go without anyone being told.

    Each fault acts on a host, and returns the action that repairs it.
    """

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.network = Network(rig, [PRODUCER, *CONSUMERS, *USELESS, *DAEMONS, *SPARES])
        self.inlet = f"tcp://{self.network.address[PRODUCER]}:5555"
        self.outlets = {name: f"tcp://{self.network.address[name]}:5556" for name in CONSUMERS + USELESS}
        self.processes: dict[str, Process] = {}
        self.kills_within_a_write = 0
        self.libraries = dict.fromkeys([*DAEMONS, *SPARES], 0)
        for host in self.libraries:
            shutil.copy(rig.sample.libraries[0], f"{host}.tpl")
        for habit in "rejects", "ignores":
            rig.useless_consumer(self.outlets[habit], habit, prefix=self.network.on(habit))
        # The shell restarts this consumer whenever it exits, as systemd would.
        os.symlink("/dev/full", "full.hits")
        again = "sh", "-c", f'while ! "$@"; do sleep {TIMEOUT}; done', "sh"
        prefix = (*self.network.on("full"), "unshare", "--pid", "--kill-child", *again)
        self.full = rig.receive(f"bind:{self.outlets['full']}", "full.hits", prefix=prefix)
        for host in *CONSUMERS, *DAEMONS:
            self.start(host)

    def start(self, host: str) -> None:
        flags, options = ("--link-timeout", TIMEOUT), {"prefix": self.network.on(host)}
        if host in CONSUMERS:
            self.processes[host] = self.rig.receive(
                f"bind:{self.outlets[host]}", FILES[host], *flags, **options
            )
        else:
            outputs = [part for outlet in self.outlets.values() for part in ("--output", f"connect:{outlet}")]
            flags += "--library", f"{host}.tpl", "--metrics", "off", "--drain-deadline", TIMEOUT
            self.processes[host] = self.rig.daemon(
                "--input", f"connect:{self.inlet}", *outputs, *flags, **options
            )

    def kill(self, host):
        assert self.processes[host].running(), str(self.processes[host])
        self.processes[host].kill()
        return lambda: self.start(host)

    def kill_while_writing(self, host, patience=TIMEOUT / 4):
        """Kills a consumer during a write, which is when its CSV's journal does not end with a checkpoint."""
        journal = Path(FILES[host] + ".journal")

        def is_writing():
            with suppress(OSError), journal.open("rb") as file:
                file.seek(-64, os.SEEK_END)
                return file.read(4) != b"MDCJ"

        deadline = time.monotonic() + patience  # Other faults may be holding the stream up.
        while time.monotonic() < deadline:
            if is_writing():
                self.processes[host].signal(signal.SIGSTOP)
                time.sleep(0.005)  # Check again, in case the write has just ended.
                if is_writing():
                    break
                self.processes[host].signal(signal.SIGCONT)
            time.sleep(0.0001)
        mend = self.kill(host)
        self.kills_within_a_write += bool(is_writing())
        return mend

    def freeze(self, host):
        self.processes[host].signal(signal.SIGSTOP)
        return lambda: self.processes[host].signal(signal.SIGCONT)

    def restart(self, host):
        self.processes[host].signal(signal.SIGTERM)
        return lambda: (self.processes[host].succeed(), self.start(host))

    def add(self, host):
        self.start(host)
        return lambda: self.processes.pop(host).stop()

    def cut(self, host):
        self.network.plug(host, False)
        return lambda: self.network.plug(host, True)

    def swap_library(self, host: str) -> None:
        self.libraries[host] ^= 1
        os.replace(shutil.copy(self.rig.sample.libraries[self.libraries[host]], "draft"), f"{host}.tpl")
        self.processes[host].signal(signal.SIGHUP)


def runs_in_hits(sample: Sample, path: str) -> list[int]:
    """Checks each frame against the offline result for its library."""
    found = list(headers(path))
    for header in found:
        assert header.body_checksum == sample.results[header.decision][header.run % sample.FRAMES][1]
    return [header.run for header in found]


def runs_in_csv(sample: Sample, path: str) -> list[int]:
    """Checks that each frame has all its rows, by one library or the other."""

    def frames(path):
        with open(path) as file:
            next(file)
            for number, rows in groupby((line.split(",", 1) for line in file), lambda row: row[0]):
                yield int(number), "".join(row[1] for row in rows)

    write_frames("once.hits", (replace(frame, run=index) for index, frame in enumerate(sample.frames)))
    results = set()
    for library in sample.libraries:
        run("match", "once.hits", "--library", library, "-o", "once.csv")
        results |= set(frames("once.csv"))
    found = []
    for number, rows in frames(path):
        assert (number % sample.FRAMES, rows) in results
        found.append(number)
    return found


def test_a_farm_loses_nothing(rig):
    probe = "unshare --map-root-user --net sh -c 'ip link add type veth && ip link add type bridge'"
    if subprocess.run(probe, shell=True, capture_output=True).returncode != 0:
        pytest.skip("needs network namespaces with veth and bridge devices")
    farm = Farm(rig)
    # Each frame is a run of its own, so that a CSV too can tell them apart.
    sample, frames = rig.sample, EVENTS // 64
    write_frames(
        "in.hits", (replace(sample.frames[index % sample.FRAMES], run=index) for index in range(frames))
    )
    # The rate keeps the stream going past the last fault.
    flags = "--rate", EVENTS / (1.4 * FAULTS * INTERVAL), "--link-timeout", TIMEOUT
    sender = rig.tool(
        "send", "in.hits", "--to", f"bind:{farm.inlet}", *flags, prefix=farm.network.on(PRODUCER)
    )
    eventually(lambda: any(path.stat().st_size for path in Path().glob("store*.hits")))
    farm.kill_while_writing("table", PATIENCE)()

    kinds = [
        (farm.kill, DAEMONS),
        (farm.freeze, DAEMONS),
        (farm.restart, DAEMONS),
        (farm.add, SPARES),
        (farm.kill, CONSUMERS),
        (farm.kill_while_writing, ["table"]),
        (farm.freeze, CONSUMERS),
        (farm.cut, [PRODUCER, *CONSUMERS, *DAEMONS]),
    ]
    dice = random.Random(int(os.environ.get("MDCTRIG_FARM_SEED", 1)))
    plan = [kind for _ in range(math.ceil(FAULTS / len(kinds))) for kind in dice.sample(kinds, len(kinds))]
    # Each wait is relative, so a slow step cannot reorder the plan, and a seed always gives the same faults.
    now = 0.0

    def pass_time(seconds):
        nonlocal now
        now += seconds
        time.sleep(seconds)

    agenda = sched.scheduler(lambda: now, pass_time)
    mended_at: dict[str, float] = {}
    during_stream = []

    def strike(fault, hosts):
        well = [host for host in hosts if mended_at.get(host, -1) < now]
        if not well:
            agenda.enter(INTERVAL / 3, 1, strike, (fault, hosts))
            return
        host = dice.choice(well)
        mended_at[host] = now + dice.uniform(0.05, 1.1 if host in CONSUMERS + SPARES else 1.5) * TIMEOUT
        during_stream.append(sender.running())
        agenda.enterabs(mended_at[host], 0, fault(host))
        farm.swap_library(dice.choice(DAEMONS))

    for index, (fault, hosts) in enumerate(plan[:FAULTS]):
        agenda.enterabs(index * INTERVAL, 1, strike, (fault, hosts))
    agenda.run()

    summary = sender.succeed(patience=600 if FULL else 60)
    for process in farm.processes.values():
        process.stop()
    stored = [
        (runs_in_csv if file.endswith(".csv") else runs_in_hits)(sample, file) for file in FILES.values()
    ]
    assert all(0 < len(runs) == len(set(runs)) for runs in stored)
    decisions = {header.decision for path in Path().glob("store*.hits") for header in headers(path)}
    assert decisions == set(sample.hashes)
    assert set().union(*stored) == set(range(frames))
    assert "frames were sent again" in summary
    assert all(during_stream) if FULL else any(during_stream)
    assert farm.kills_within_a_write > 0
    assert "No space left" in farm.full.log()
    logs = "".join(path.read_text() for path in Path().glob("*.log"))
    assert "rejects a frame: not today" in logs
    assert f"{farm.outlets['ignores']}) is slow" in logs
    print(
        f"\n{sum(during_stream)} faults, with {farm.kills_within_a_write} kills within a write of the CSV;",
        f"{sum(map(len, stored)) - frames} frames reached a second consumer;",
        *summary.splitlines()[-2:],
    )
