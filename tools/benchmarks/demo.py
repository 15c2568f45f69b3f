"""Streams simulated events through the daemon, reloads its library under load, and prints what came out."""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from . import daemon
from .rig import Rig

EVENTS = 20_000


def stream_and_reload(rig: Rig, setup: daemon.Setup, templates: list[str]) -> None:
    tool, kept = rig.programs / "mdctrig", rig.scratch / "kept.hits"
    with (
        daemon.running_daemon(setup) as running,
        daemon.running_process(
            tool, "receive", "--from", running.output, "--events", EVENTS, "-o", kept
        ) as receive,
        daemon.running_process(tool, "send", setup.events, "--to", running.input, "--rate", EVENTS) as send,
    ):
        while send.poll() is None and running.metrics()["events_total"] < EVENTS / 3:
            time.sleep(0.01)
        install_library(rig, templates[::-1], Path(setup.library))
        running.reload()
        reloaded_at = int(running.metrics()["events_total"])
        for process in (send, receive):
            if process.wait(timeout=60) != 0:
                raise SystemExit(f"demo: {process.communicate()[0]}")

    before, after = (
        json.loads(rig.run("mdctrig", "evaluate", file, "--json")) for file in (setup.events, kept)
    )
    print(f"events in             {before['events']:,}")
    print(f"events out            {after['events']:,}, with the library reloaded after {reloaded_at:,}")
    print(f"signal retention      {after['signal_hits'] / before['signal_hits']:.2%}")
    print(f"background rejection  {1 - after['background_hits'] / before['background_hits']:.2%}")
    if after["events"] != before["events"]:
        raise SystemExit("demo: events were lost")


def install_library(rig: Rig, templates: list[str], path: Path) -> None:
    rig.case("library", [], templates).library.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/demo", description=__doc__)
    parser.add_argument("--backend", default="auto", choices=("auto", "cuda", "cpu", "reference"))
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(options.programs, Path(scratch), 1, None)
        setup = daemon.Setup(
            rig.programs, rig.scratch / "events.hits", rig.scratch / "live.tpl", options.backend
        )
        print(rig.run("mdctrig", "simulate", "--events", EVENTS, "-o", setup.events))
        templates = rig.read_templates(None)
        install_library(rig, templates, Path(setup.library))
        stream_and_reload(rig, setup, templates)

        bare = replace(setup, events=rig.scratch / "wires.hits")
        rig.run("mdctrig", "convert", setup.events, "--wires-only", "-o", bare.events)
        rate = daemon.throughput(bare, events=25 * EVENTS, runs=1)
        print(f"throughput            {rate:,.0f} events/s from producer to consumer, without truth")
        latency = daemon.latency(bare, round(rate / 2), seconds=1)
        print(f"latency at half that  median ≤ {1e3 * latency.median:g} ms, p99 ≤ {1e3 * latency.p99:g} ms")


main()
