"""Runs the programs. Samples and libraries are recipes, each of which is made once, when first needed."""

import csv
import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
U = TypeVar("U")
Json = dict[str, Any]


class ProgramError(Exception):
    pass


@dataclass(frozen=True)
class Size:
    training_events: int
    muon_events: int
    channel_events: int
    timing_events: int
    trainer_options: dict[str, tuple[object, ...]]  # By method.
    every_point: bool

    def scan(self, values: Sequence[T]) -> Sequence[T]:
        return values if self.every_point else values[:1]


FULL = Size(3000, 60_000, 3000, 8192, {}, every_point=True)
QUICK = Size(
    300,
    1000,
    50,
    256,
    {
        "paper": ("--steps", 20),
        "default": ("--steps", 20, "--rounds", 2),
        "two stages": ("--steps", 20, "--rounds", 2, "--network-steps", 30),
    },
    every_point=False,
)


@dataclass(frozen=True)
class Sample:
    events: int
    channel: str
    background: float = 1
    efficiency: float = 0.95
    seed: int = 1
    options: tuple[object, ...] = ()
    timed: bool = False


@dataclass(frozen=True)
class Library:
    method: str  # The trainer's, where "default" makes templates only; or "two stages".
    templates: int  # 0 leaves it to the trainer.
    options: tuple[object, ...] = ()
    pt: tuple[int, int] = (120, 1500)
    efficiency: float = 1  # The detector efficiency of its training sample.
    sample: Sample | None = None  # If given, it is trained on this at any pT, instead of on muons.


@dataclass(frozen=True)
class Merged:
    parts: tuple[Library, ...]


SHIPPED_TEMPLATES = "shipped-templates"
AnyLibrary = Library | Merged | str  # A string is a shipped library, or a file.
TRAINING_SEED = 1001  # No sample that judges a library has it.


class Lab:
    def __init__(self, programs: Path, scratch: Path, size: Size) -> None:
        self.size = size
        self.scratch = scratch
        self.cores = len(os.sched_getaffinity(0))
        self._programs = programs
        self._registry = threading.Lock()
        self._products: dict[object, tuple[Path, threading.Lock]] = {}

    def run(self, program: str, *arguments: object) -> str:
        done = subprocess.run(
            [self._programs / program, *map(str, arguments)], capture_output=True, text=True, errors="replace"
        )
        if done.returncode != 0:
            raise ProgramError((done.stderr.splitlines() or [f"{program} ended with {done.returncode}"])[-1])
        return done.stdout

    def map(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """Works on one item for each core at a time, since each program is given one thread."""
        jobs = list(items)
        with ThreadPoolExecutor(self.cores) as pool:
            return list(tqdm(pool.map(work, jobs), total=len(jobs), leave=False, unit="job", disable=None))

    def _make(self, recipe: object, suffix: str, *command: Any) -> Path:
        with self._registry:
            fresh = (self.scratch / f"{len(self._products)}{suffix}", threading.Lock())
            path, making = self._products.setdefault(recipe, fresh)
        with making:
            if not path.exists():
                self.run(*command, "-o", path)
        return path

    def sample(self, sample: Sample) -> Path:
        return self._make(
            sample, ".hits", "mdctrig", "simulate", "--threads", 1, "--events", sample.events,
            "--channel", sample.channel, "--background", sample.background, "--efficiency", sample.efficiency,
            "--seed", sample.seed, "--no-adc" if sample.timed else "--no-tdc", *sample.options,
        )  # fmt: skip

    def library(self, library: AnyLibrary) -> list[str]:
        """The command-line option that names the library, which is trained first if need be."""
        return ["--library", library if isinstance(library, str) else str(self._train(library))]

    def _train(self, library: Library | Merged) -> Path:
        if isinstance(library, Merged):
            parts = map(self._train, library.parts)
            return self._make(library, ".tpl", "mdctrig", "library", "merge", "--allow-blind-layers", *parts)
        pt = ("--pt-min", library.pt[0], "--pt-max", library.pt[1])
        muons = Sample(
            self.size.training_events, "muon", 1, library.efficiency, TRAINING_SEED, ("--tracks", 4, *pt)
        )
        methods = {"default": ["--templates-only"], "two stages": []}
        command: list[object] = ["mdctrig-train", *methods.get(library.method, ["--method", library.method])]
        command += ["--threads", 1, "--allow-blind-layers", *library.options]
        if library.sample is None:
            command += pt
        if library.templates:
            command += ["--templates", library.templates]
        command += self.size.trainer_options.get(library.method, ())
        if library.method != "geometric":
            command.append(self.sample(library.sample or muons))
        return self._make(library, ".tpl", *command)

    def evaluate(self, library: AnyLibrary, events: Sample | Path, *options: object) -> Json:
        path = self.sample(events) if isinstance(events, Sample) else events
        result: Json = json.loads(
            self.run(
                "mdctrig",
                "evaluate",
                path,
                *self.library(library),
                "--threads",
                1,
                "--json",
                "--no-tracks",
                *options,
            )
        )
        return result

    def templates(self, library: AnyLibrary) -> list[dict[str, int]]:
        rows = csv.DictReader(
            self.run("mdctrig", "library", "export", *self.library(library)[1:]).splitlines()
        )
        return [{name: int(mask, 16) for name, mask in row.items()} for row in rows]
