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


def _menu(rig: Rig, lines: int) -> Path:
    """Every line has a cut on tracks, and every other line one on pairs."""
    rows = (
        f"line_{i},pt_mev > {50 + 10 * i} && abs(d0_mm) < 20 && abs(z0_mm) < {100 + i},{1 + i % 3},"
        + (f"charge == 0 && mass_mev > {40 * i}" if i % 2 else "")
        for i in range(lines)
    )
    path = rig.scratch / f"menu-{lines}.csv"
    path.write_text("\n".join(["line,track,at_least,pair", *rows, ""]))
    return path


def menus(rig: Rig) -> Rows:
    events = rig.simulate(EVENTS, *SAMPLES["mix"], *BARE_WIRES)
    options = ("--forward", "both,tracks", "--backend", "cpu", "--threads", 1, "-o", rig.scratch / "out.hits")
    match = partial(rig.user_seconds, "mdctrig", "match", events, *options)
    for lines in 5, 64:
        without, with_menu = rig.medians(match, partial(match, "--menu", _menu(rig, lines)))
        yield f"mix, wires, {lines} lines", speed(EVENTS / with_menu), f"{with_menu / without:6.2f} × no menu"
