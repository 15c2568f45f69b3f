"""Prints each speed figure beside its baseline from the same run."""

import argparse
import tempfile
from pathlib import Path

from .rig import Rig, resized
from .sections import Sections

SECTIONS = ("matcher", "files", "stream", "gpu", "scaling", "tools", "memory")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SECTIONS, default=SECTIONS, metavar="SECTION", help=", ".join(SECTIONS))
    add("--events", type=Path, help="STCF events, .hits or .csv (default: 1024 simulated ones)")
    add("--library", type=Path, help="an STCF library, .tpl or .csv (default: the shipped one)")
    add("--large-library", type=Path, help="the same (default: --library, extended to 200 templates)")
    add(
        "--chamber",
        type=Path,
        nargs=2,
        action="append",
        default=[],
        metavar=("GEOMETRY", "EVENTS"),
        help="also time another chamber",
    )
    add(
        "--baseline",
        type=Path,
        metavar="PROGRAM",
        help="run as PROGRAM HITS.csv LIBRARY.csv, it prints µs an event (default: the reference matcher)",
    )
    add(
        "--runs",
        type=int,
        choices=range(1, 100),
        default=5,
        metavar="N",
        help="to take the median of (default: 5)",
    )
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(
            options.programs, Path(scratch), options.runs, options.baseline and options.baseline.resolve()
        )
        if not options.events:
            options.events = rig.scratch / "simulated.hits"
            rig.run("mdctrig", "simulate", "--events", 1024, "-o", options.events)
        events, background = rig.read_events(options.events)
        templates = rig.read_templates(options.library)
        more = rig.read_templates(options.large_library) if options.large_library else resized(templates, 200)
        sections = Sections(rig, events, background, templates, more, options.chamber)

        processor = next(
            line
            for line in Path("/proc/cpuinfo").read_text().splitlines()
            if "model name" in line.lower() or "CPU part" in line
        )
        hits = sum(map(len, events)) / len(events)
        print(f"{processor.partition(': ')[2]}; {hits:.0f} hits an event; {len(templates)} templates")
        for name in options.only:
            print(f"\n{name}")
            for what, figure, comparison in getattr(sections, name)():
                print(f"  {what:48}{figure:38}{comparison}".rstrip(), flush=True)


main()
