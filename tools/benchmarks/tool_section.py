"""The other commands, by their user CPU time."""

import statistics
from functools import partial

from .rig import TDC_AND_ADC, Rig, Rows, beside, speed

SMALL, LARGE = 1000, 10_000


def tools(rig: Rig) -> Rows:
    assert rig.release
    out = rig.scratch / "out.hits"
    tables = {count: rig.scratch / f"{count}.csv" for count in (SMALL, LARGE)}
    for count, table in tables.items():
        rig.run("mdctrig", "convert", rig.simulate(count), "-o", table)
    new = partial(partial, rig.user_seconds, "mdctrig")

    small, large, old = rig.medians(
        *(new("convert", table, "-o", out) for table in tables.values()),
        partial(rig.user_seconds, rig.release / "mdctrig", "convert", tables[LARGE], "-o", out),
    )
    yield beside("convert, CSV to .hits", LARGE / large, LARGE / old, "release 1.0")
    yield "  a tenth of the events", speed(SMALL / small), f"{small / large:6.2f} × the time"
    writing, simulating = rig.medians(
        new("convert", rig.simulate(LARGE), "-o", out.with_suffix(".csv")),
        new("simulate", "--events", LARGE, "--threads", 1, "-o", out),
    )
    yield "convert, .hits to CSV", speed(LARGE / writing), ""
    yield "simulate", speed(LARGE / simulating), ""

    count = 10 * LARGE
    for library in "shipped", "shipped-templates":
        options = (rig.simulate(count), "--library", library, "--backend", "cpu", "--threads", 1)
        times = rig.in_turn(
            2 * rig.runs, new("evaluate", *options, "--no-tracks"), new("match", *options, "-o", out)
        )
        evaluating, matching = map(statistics.mean, times)
        yield (
            f"evaluate --no-tracks, {library}",
            speed(count / evaluating),
            f"{evaluating / matching:6.2f} × the time of match",
        )

    # Here, since a GPU host runs the other sections without the package.
    from .python_match import time_match

    for kind, timing in time_match(rig.simulate(3 * LARGE, *TDC_AND_ADC), repeats=rig.runs).items():
        yield (
            f"Python's match, on {kind}",
            speed(1e6 / timing.microseconds),
            f"{timing.ratio:6.2f} × the chain's time",
        )
