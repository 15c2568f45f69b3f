"""The programs under test, the files that they are given, and ways to time them."""

import csv
import json
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

Wire = tuple[int, int]
Rows = Iterator[tuple[str, str, str]]  #: What was measured, the figure, and what to set it beside.


@dataclass(frozen=True)
class Case:
    """Events and a library, as CSV for a baseline program and in the project's own formats."""

    events_csv: Path
    library_csv: Path
    events: Path
    library: Path
    count: int


@dataclass
class Rig:
    programs: Path
    scratch: Path
    runs: int
    baseline_program: Path | None

    def run(self, program: str, *arguments: object) -> str:
        command = [str(self.programs / program), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"bench: {' '.join(command)}: {done.stderr.strip()}")
        return done.stdout

    def medians(self, *measures: Callable[[], float]) -> list[float]:
        """Takes the measures in turn, so that a slow spell of the machine falls on all of them."""
        rounds = [[measure() for measure in measures] for _ in range(self.runs)]
        return [statistics.median(column) for column in zip(*rounds, strict=True)]

    def seconds(self, program: str, *arguments: object) -> float:
        """Of a whole command. Files named out.* are removed afterwards, so that each run writes anew."""
        start = time.perf_counter()
        self.run(program, *arguments)
        elapsed = time.perf_counter() - start
        for output in self.scratch.glob("out.*"):
            output.unlink()
        return elapsed

    def in_memory(self, case: Case, pattern: str, *more: object) -> dict[str, dict[str, float]]:
        """The counters of each benchmark of mdctrig-bench whose name matches."""
        options = (f"--benchmark_filter={pattern}", "--benchmark_min_time=0.25", "--benchmark_format=json")
        results = json.loads(self.run("mdctrig-bench", case.events, case.library, *more, *options))[
            "benchmarks"
        ]
        for result in results:
            if "error_message" in result:
                raise SystemExit(f"bench: {result['name']}: {result['error_message']}")
        return {result["name"]: result for result in results}

    def rate(self, case: Case, name: str, threads: int = 1, *more: object) -> float:
        """Events a second."""
        (result,) = self.in_memory(case, f"^{name}/real_time/threads:{threads}$", *more).values()
        return result["items_per_second"]

    def baseline(self, case: Case) -> float:
        if self.baseline_program is None:
            return self.rate(case, "match/reference/.*")
        output = subprocess.check_output([self.baseline_program, case.events_csv, case.library_csv])
        return 1e6 / float(output.split()[0])

    @cached_property
    def backends(self) -> list[str]:
        """Such as "cpu/AVX2", with the best instruction set first."""
        self.run("mdctrig", "simulate", "--events", 1, "-o", self.scratch / "one.hits")
        names = self.run(
            "mdctrig-bench", self.scratch / "one.hits", "", "--benchmark_list_tests"
        ).splitlines()
        return ["/".join(name.split("/")[1:3]) for name in names if name.startswith("prepare/")]

    def case(
        self, name: str, events: Sequence[Iterable[Wire]], templates: list[str], *geometry: object
    ) -> Case:
        stem = self.scratch / name
        files = [stem.with_suffix(suffix) for suffix in (".events.csv", ".library.csv", ".hits", ".tpl")]
        rows = (f"{number},{layer},{wire}\n" for number, event in enumerate(events) for layer, wire in event)
        files[0].write_text("event,layer,wire\n" + "".join(rows))
        files[1].write_text("\n".join(["trigger,recovery,superlayers", *templates, ""]))
        self.run("mdctrig", "convert", files[0], *geometry, "-o", files[2])
        self.run("mdctrig", "library", "import", files[1], *geometry, "--allow-blind-layers", "-o", files[3])
        return Case(files[0], files[1], files[2], files[3], len(events))

    def read_events(self, path: Path, *geometry: object) -> tuple[list[list[Wire]], list[list[Wire]]]:
        """Each event's hits, and those of them that are labelled as background."""
        self.run("mdctrig", "convert", path, *geometry, "-o", self.scratch / "read.csv")
        events: dict[tuple[str, str], tuple[list[Wire], list[Wire]]] = {}
        with (self.scratch / "read.csv").open() as file:
            for row in csv.DictReader(file):
                hits, background = events.setdefault((row["run"], row["event"]), ([], []))
                hits.append((int(row["layer"]), int(row["wire"])))
                if row.get("track") == "0":
                    background.append(hits[-1])
        return [hits for hits, _ in events.values()], [background for _, background in events.values()]

    def read_templates(self, path: Path | None) -> list[str]:
        """As rows of a library CSV. No path means the shipped library."""
        if path and path.suffix.lower() == ".csv":
            self.run(
                "mdctrig", "library", "import", path, "--allow-blind-layers", "-o", self.scratch / "read.tpl"
            )
            path = self.scratch / "read.tpl"
        return self.run("mdctrig", "library", "export", *([path] if path else [])).splitlines()[1:]

    def repeated(self, path: Path, times: int) -> Path:
        longer = self.scratch / f"repeated{path.suffix}"
        data = path.read_bytes()
        with longer.open("wb") as file:
            file.writelines(data for _ in range(times))
        return longer


def resized(templates: list[str], size: int) -> list[str]:
    """The first templates; past the end, copies with each row of the trigger moved by up to a column."""
    rng = random.Random(size)
    rows = templates[:size]
    while len(rows) < size:
        trigger, rest = rng.choice(templates).split(",", 1)
        cells = int(trigger, 16).to_bytes(8, "little")
        moved = bytes(
            rng.choice([b for b in (c, c * 2, c // 2) if b < 256 and b.bit_count() == c.bit_count()])
            for c in cells
        )
        rows.append(f"{int.from_bytes(moved, 'little'):#x},{rest}")
    return rows
