"""Matching time against the size of the library."""

import re
from statistics import median

from .lab import SHIPPED_TEMPLATES, AnyLibrary, Json, Lab, Library, Sample
from .recipes import CHANNELS
from .report import Section, panels, series

BATCH_EVENTS = 1024
PAPER_POINT = (200, 16)  # Templates, and ms a batch.
LARGEST_FOR_REFERENCE = 256


def time_batch(lab: Lab, library: AnyLibrary, backend: str, repeats: int) -> Json:
    events = lab.size.timing_events
    sample = lab.sample(Sample(events, CHANNELS[0], options=("--no-truth",)))
    command = (
        "match",
        sample,
        *lab.library(library),
        "--backend",
        backend,
        "--threads",
        1,
        "-o",
        lab.scratch / "kept.hits",
    )
    summaries = [lab.run("mdctrig", *command) for _ in range(repeats)]
    seconds = median(float(re.findall(r"matching took ([\d.]+) s", summary)[0]) for summary in summaries)
    name = re.findall(r"^backend (\w+)", summaries[0], re.MULTILINE)[0]
    return {
        "matcher": f"{name}, {'shipped-templates' if library == SHIPPED_TEMPLATES else 'TOP-N'}",
        "templates": len(lab.templates(library)),
        "batch_ms": 1e3 * seconds * BATCH_EVENTS / events,
        "events_per_second": round(events / seconds),
    }


def batch_times(lab: Lab) -> Section:
    counts = lab.size.scan((16, 32, 64, 128, 256, 512, 1024, 2048, 4096))
    libraries = [Library("frequent", count, efficiency=0.95) for count in counts]
    lab.map(lab.library, libraries)  # First, so that nothing runs beside the timings.
    rows = [time_batch(lab, library, "auto", 5) for library in libraries]
    rows += [
        time_batch(lab, library, "reference", 1)
        for library in libraries
        if library.templates <= LARGEST_FOR_REFERENCE
    ]
    rows.append(time_batch(lab, SHIPPED_TEMPLATES, "auto", 5))

    plot, (axis,) = panels()
    for label, points in series(rows, "matcher").items():
        axis.plot(
            [point["templates"] for point in points],
            [point["batch_ms"] for point in points],
            "o-",
            label=label,
        )
    axis.plot(*PAPER_POINT, "kx", label="the paper: one A16 GPU, other events")
    axis.set(xscale="log", yscale="log", xlabel="templates", ylabel=f"ms for {BATCH_EVENTS} events")
    axis.xaxis.set_major_formatter("{x:g}")
    axis.yaxis.set_major_formatter("{x:g}")
    axis.minorticks_off()
    axis.legend()
    caption = (
        "Nominal events, from a list of hits to kept hits and segments, on one thread of this machine. The "
        "time depends on how often templates fire as well as on their number."
    )
    return Section("figure7", "Figure 7: time for a batch", caption, rows, plot)
