"""Prints each speed figure beside its baseline from the same run."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import chain_sections, daemon_sections, gpu_section, tool_section, track_section
from .rig import Case, Rig, Rows

SECTIONS: dict[str, Callable[[Rig], Rows]] = {
    "chain": chain_sections.chain,
    "scaling": chain_sections.scaling,
    "tracks": track_section.tracks,
    "stream": daemon_sections.stream,
    "memory": daemon_sections.memory,
    "tools": tool_section.tools,
    "menus": track_section.menus,
    "gpu": gpu_section.gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=SECTIONS, default=SECTIONS, metavar="SECTION", help=", ".join(SECTIONS))
    add("--runs", type=int, choices=range(1, 100), default=3, metavar="N", help="of each figure (default: 3)")
    add("--events", type=Path, help="instead of the sections, time each backend on this .hits or .csv file")
    add("--library", help="for --events (default: shipped)")
    add("--conditions", type=Path, help="for --events")
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    add("--release", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()

    sections = {name: SECTIONS[name] for name in options.only}
    if options.events:
        case = Case(options.events, options.library or "shipped", options.conditions)
        sections = {str(options.events): partial(chain_sections.backends, case=case)}
    elif options.library or options.conditions:
        parser.error("--library and --conditions need --events")
    if not options.release and sections.keys() & {"chain", "tools"}:
        parser.error("the sections chain and tools need release 1.0, which tools/bench builds")

    cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
    print(
        next(line for line in cpuinfo if "model name" in line.lower() or "CPU part" in line).partition(": ")[
            2
        ]
    )
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(options.programs.resolve(), Path(scratch), options.runs, options.release)
        for name, section in sections.items():
            print(f"\n{name}")
            for what, figure, comparison in section(rig):
                print(f"  {what:52}{figure:38}{comparison}".rstrip(), flush=True)


main()
