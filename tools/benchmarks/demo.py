"""Streams simulated events through the daemon, finds their tracks, reloads under load, and reports."""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import daemon, jpsi
from .rig import BARE_WIRES, Rig

EVENTS = 20_000


def stream(rig: Rig, setup: daemon.Setup, reloads: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Returns what `mdctrig info` says of the output. Each of `reloads` takes over in its turn."""
    tool, kept = rig.programs / "mdctrig", rig.scratch / "kept.hits"
    kept.unlink(missing_ok=True)
    with (
        daemon.running_daemon(setup) as running,
        daemon.running_process(
            tool, "receive", "--from", running.output, "--events", EVENTS, "-o", kept
        ) as receive,
        daemon.running_process(tool, "send", setup.events, "--to", running.input, "--rate", EVENTS) as send,
    ):
        for turn, library in enumerate(reloads, 1):
            while send.poll() is None and running.metrics()["events_total"] < EVENTS * turn / (
                len(reloads) + 1
            ):
                time.sleep(0.01)
            library.replace(setup.library)
            running.reload()
        for process in (send, receive):
            if process.wait(timeout=60) != 0:
                raise SystemExit(f"demo: {process.communicate()[0]}")
    found: dict[str, Any] = json.loads(rig.run("mdctrig", "info", kept, "--json"))
    if found["events"] != EVENTS:
        raise SystemExit(f"demo: {EVENTS} events went in, and {found['events']} came out")
    return found


def show_tracks(rig: Rig, setup: daemon.Setup) -> None:
    found = stream(rig, replace(setup, forward="hits,tracks"))["tracks"]
    tracks = rig.scratch / "tracks.csv"
    rig.run(
        "mdctrig", "convert", rig.scratch / "kept.hits", "--tracks", tracks, "-o", rig.scratch / "copy.hits"
    )
    figures = json.loads(rig.run("mdctrig", "evaluate", setup.events, "--json"))["tracking"]
    if found != figures["tracks"]:
        raise SystemExit(f"demo: the daemon found {found} tracks, and evaluate {figures['tracks']}")
    peak = jpsi.peak_of(tracks)
    print(f"They went through again, and the daemon found and fitted {found:,} tracks")
    print(f"  efficiency            {figures['efficiency']:.2%}, with {figures['fakes']:.2%} fakes")
    print(f"  J/ψ peak              {peak.position_mev:.1f} MeV/c², from {peak.pairs:,} lepton pairs")
    print(f"  its width             {peak.width_mev:.1f} MeV/c²")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/demo", description=__doc__)
    parser.add_argument("--backend", default="auto", choices=("auto", "cuda", "cpu", "reference"))
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(options.programs, Path(scratch))
        setup = daemon.Setup(rig.programs, rig.simulate(EVENTS), "shipped", options.backend)
        before = json.loads(rig.run("mdctrig", "info", setup.events, "--json"))
        after = stream(rig, setup)
        signal = after["signal_hits"] / before["signal_hits"]
        background = (after["hits"] - after["signal_hits"]) / (before["hits"] - before["signal_hits"])
        print(f"{EVENTS:,} simulated events went through both stages of the shipped library")
        print(f"  signal retention      {signal:.2%}")
        print(f"  background rejection  {1 - background:.2%}")

        bare = replace(setup, events=rig.simulate(EVENTS, *BARE_WIRES))
        cost = daemon.cost(bare, events=25 * EVENTS)
        print(f"  bytes out for one in  {cost.bytes_out_for_a_byte_in:.2f}, for bare wires")
        print(f"  throughput            {cost.events_a_second:,.0f} events/s from producer to consumer")
        latency = daemon.latency(bare, round(cost.events_a_second / 2), seconds=1)
        print(f"  latency at half that  median ≤ {1e3 * latency.median:g} ms, p99 ≤ {1e3 * latency.p99:g} ms")

        show_tracks(rig, setup)

        live, *reloads = (rig.scratch / f"{turn}.tpl" for turn in range(3))
        for path, name in zip((live, *reloads), ("shipped", "shipped-templates", "shipped"), strict=True):
            rig.run("mdctrig", "library", "export", name, "-o", path)
        decided = stream(rig, replace(bare, library=live), tuple(reloads))["by_decision"]
        print("They went through again, with a reload to the templates alone and one back, and none was lost")
        for name in "shipped", "shipped-templates":
            (decision,) = json.loads(rig.run("mdctrig", "info", name, "--json"))["decisions"]
            print(f"  {name:22}{decided.get(decision, 0):,} events")


main()
