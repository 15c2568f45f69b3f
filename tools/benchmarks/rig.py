"""The programs under test, the files that they are given, and ways to time them."""

import json
import os
import random
import resource
import statistics
import subprocess
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

Rows = Iterator[tuple[str, str, str]]  #: What was measured, the figure, and what to set it beside.

STCF_WIRES = [(layer, wire) for layer in range(48) for wire in range(128 + 32 * (layer // 6))]
BARE_WIRES = ("--no-tdc", "--no-truth")
TDC_AND_ADC = ("--no-truth",)


class Case(NamedTuple):
    events: Path
    library: Path | str  #: A .tpl file, or the name of a shipped library.
    conditions: Path | None = None

    @property
    def options(self) -> tuple[object, ...]:
        return ("--library", self.library, *(("--conditions", self.conditions) if self.conditions else ()))


def speed(rate: float) -> str:
    return f"{rate:12,.0f} events/s {1e6 / rate:8.3f} µs"


def beside(what: str, rate: float, baseline: float, name: str) -> tuple[str, str, str]:
    return what, speed(rate), f"{rate / baseline:6.2f} × {name} ({1e6 / baseline:.3g} µs)"


@dataclass
class Rig:
    programs: Path
    scratch: Path
    runs: int = 1
    release: Path | None = None  #: The programs of release 1.0.
    _simulated: dict[tuple[object, ...], Path] = field(default_factory=dict)

    def run(self, program: str | Path, *arguments: object, env: Mapping[str, str] = {}) -> str:
        command = [str(self.programs / program), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **env})
        if done.returncode != 0:
            raise SystemExit(f"bench: {' '.join(command)}: {done.stderr.strip()}")
        return done.stdout

    def simulate(self, events: int, *options: object) -> Path:
        key = (events, *options)
        if key not in self._simulated:
            self._simulated[key] = self.scratch / f"simulated-{len(self._simulated)}.hits"
            self.run("mdctrig", "simulate", "--events", events, *options, "-o", self._simulated[key])
        return self._simulated[key]

    @cached_property
    def conditions(self) -> Path:
        """A time window, a prescale, and 2% of the wires noisy or dead."""
        faulty = random.Random(1).sample(STCF_WIRES, len(STCF_WIRES) // 50)
        rows = [f"{('noisy', 'dead')[i % 2]},{layer},{wire}," for i, (layer, wire) in enumerate(faulty)]
        path = self.scratch / "conditions.csv"
        header = ["condition,layer,wire,value", "tdc_min,,,-50", "tdc_max,,,600", "prescale,,,1000"]
        path.write_text("\n".join([*header, *rows, ""]))
        return path

    def in_turn(self, rounds: int, *measures: Callable[[], float]) -> list[tuple[float, ...]]:
        """Each measure's values. They take turns, so that a slow spell of the machine falls on all."""
        return list(zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True))

    def medians(self, *measures: Callable[[], float]) -> list[float]:
        return [statistics.median(values) for values in self.in_turn(self.runs, *measures)]

    def user_seconds(self, program: str | Path, *arguments: object, env: Mapping[str, str] = {}) -> float:
        """Of a whole command. Files named out.* are removed first, so that each run writes anew."""
        for output in self.scratch.glob("out.*"):
            output.unlink()
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        self.run(program, *arguments, env=env)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    def in_memory(self, case: Case, pattern: str) -> dict[str, dict[str, float]]:
        """The counters of each benchmark of mdctrig-bench whose name matches."""
        options = (f"--benchmark_filter={pattern}", "--benchmark_min_time=0.25", "--benchmark_format=json")
        results = json.loads(self.run("mdctrig-bench", *filter(None, case), *options))["benchmarks"]
        for result in results:
            if "error_message" in result:
                raise SystemExit(f"bench: {result['name']}: {result['error_message']}")
        return {result["name"]: result for result in results}

    def rate(self, case: Case, name: str, threads: int = 1) -> float:
        """Events a second."""
        (result,) = self.in_memory(case, f"^{name}/real_time/threads:{threads}$").values()
        return result["items_per_second"]

    @cached_property
    def backends(self) -> list[str]:
        """Such as "cpu/AVX2", with the best instruction set first."""
        names = self.run("mdctrig-bench", self.simulate(1), "", "--benchmark_list_tests").splitlines()
        return ["/".join(name.split("/")[1:3]) for name in names if name.startswith("prepare/")]
