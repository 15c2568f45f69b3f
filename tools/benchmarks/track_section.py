"""`mdctrig match` with tracks, beside the same command without them, by user CPU time on one core."""

import statistics
from functools import partial
from pathlib import Path

from .rig import BARE_WIRES, TDC_AND_ADC, Rig, Rows, speed

EVENTS = 30_000
SAMPLES = {
    "pipijpsi-ee": ("--channel", "pipijpsi-ee"),
    "mix": ("--channel", "mix"),
    "mix at 3 × background": ("--channel", "mix", "--background", 3),
}


def tracks(rig: Rig) -> Rows:
    def match(events: Path, forward: str) -> float:
        options = ("--forward", forward, "--backend", "cpu", "--threads", 1, "-o", rig.scratch / "out.hits")
        return rig.user_seconds("mdctrig", "match", events, *options)

    for name, sample in SAMPLES.items():
        for fit, columns in ("wires", BARE_WIRES), ("drift times", TDC_AND_ADC):
            events = rig.simulate(EVENTS, *sample, *columns)
            measures = partial(match, events, "both"), partial(match, events, "both,tracks")
            without, with_tracks = map(statistics.mean, rig.in_turn(2 * rig.runs, *measures))
            comparison = f"{with_tracks / without:6.2f} × no tracks ({1e6 * without / EVENTS:.3g} µs)"
            yield f"{name}, {fit}", speed(EVENTS / with_tracks), comparison
