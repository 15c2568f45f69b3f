import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tqdm import tqdm

from . import background, libraries, momentum, second_stage, speed
from .lab import FULL, QUICK, Lab, ProgramError
from .report import Section, write_report

ROOT = Path(__file__).resolve().parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/study", description="Redoes the paper's study on our simulation.")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=ROOT / "build" / "study",
        metavar="FOLDER",
        help="for report.html, the CSV files and the plots (default: build/study)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="a smoke test, too small to draw conclusions from"
    )
    parser.add_argument(
        "--compare",
        nargs=4,
        action="append",
        default=[],
        metavar=("NAME", "HITS", "GEOMETRY", "TESLA"),
        help="compare the background's clusters with those of a labelled file; repeatable",
    )
    return parser.parse_args()


def study(arguments: argparse.Namespace) -> None:
    start = time.monotonic()
    arguments.output.mkdir(parents=True, exist_ok=True)
    parts: list[Callable[[Lab], Section]] = [
        partial(
            background.clusters, recordings=[background.Recording(*words) for words in arguments.compare]
        ),
        background.hit_ratios,
        momentum.training_ranges,
        momentum.shape_groups,
        momentum.detector_efficiencies,
        momentum.trigger_sizes,
        libraries.output_fractions,
        libraries.methods,
        libraries.curves,
        libraries.channels,
        second_stage.same_sample,
        second_stage.shipped_libraries,
        speed.batch_times,
        libraries.gallery,
    ]
    programs = Path(os.environ.get("MDCTRIG_BIN", ROOT / "build" / "bin"))
    with tempfile.TemporaryDirectory(prefix="samples-", dir=arguments.output) as scratch:
        lab = Lab(programs, Path(scratch), QUICK if arguments.quick else FULL)
        sections = [part(lab) for part in tqdm(parts, desc="study", unit="section")]
        shipped = lab.run("mdctrig", "library", "show").splitlines()[0]

    cost = f"{time.monotonic() - start:.0f} s on {lab.cores} cores, {sum(os.times()[:4]):.0f} s of CPU time"
    preface = (
        f"{'A quick run: its samples and trainings are too small to judge by. ' if arguments.quick else ''}"
        "The events are those of mdctrig simulate, so the figures compare with the paper's in trend, not "
        "number for number. No library is judged on events that it was trained on. Errors are one standard "
        "deviation, from the scatter between events; they leave out how a library varies with its training "
        f"seed. Shipped: {shipped}. The study took {cost}."
    )
    print(f"{write_report(sections, preface, arguments.output)} ({cost})")


if __name__ == "__main__":
    try:
        study(parse_arguments())
    except (ProgramError, OSError) as error:
        sys.exit(f"tools/study: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
