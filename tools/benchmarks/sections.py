"""What is measured. Each section yields rows: what, the figure, and the figure set beside its baseline."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from . import daemon, daemon_sections
from .rig import Case, Rig, Rows, Wire, resized

STCF_WIRES = [(layer, wire) for layer in range(48) for wire in range(128 + 32 * (layer // 6))]


def speed(rate: float) -> str:
    return f"{rate:12,.0f} events/s {1e6 / rate:8.3f} µs"


def beside(what: str, rate: float, baseline: float, name: str = "the baseline") -> tuple[str, str, str]:
    return what, speed(rate), f"{rate / baseline:6.2f} × {name} ({1e6 / baseline:.3g} µs)"


@dataclass
class Sections:
    rig: Rig
    events: list[list[Wire]]
    background: list[list[Wire]]
    templates: list[str]
    more_templates: list[str]
    chambers: list[list[Path]]

    @cached_property
    def standard(self) -> Case:
        return self.rig.case("standard", self.events, self.templates)

    @cached_property
    def large(self) -> Case:
        return self.rig.case("large", self.events, self.more_templates)

    @property
    def best(self) -> str:
        return self.rig.backends[0]

    def against_baseline(self, what: str, case: Case, measure: Callable[[], float]) -> tuple[str, str, str]:
        rate, baseline = self.rig.medians(measure, partial(self.rig.baseline, case))
        return beside(what, rate, baseline)

    def against_reference(self, what: str, case: Case) -> tuple[str, str, str]:
        rate, reference = (self.rig.rate(case, f"match/{name}") for name in (self.best, "reference/.*"))
        return beside(what, rate, reference, "the reference")

    def matcher(self) -> Rows:
        rig, standard = self.rig, self.standard
        cases = [
            (backend, standard, backend)
            for backend in rig.backends
            if "AVX" in backend or backend == self.best
        ]
        cases.append((f"{len(self.more_templates)} templates", self.large, self.best))
        if any(self.background):
            noisy = [
                sorted({*event, *self.background[i - 1], *self.background[i - 2]})
                for i, event in enumerate(self.events)
            ]
            cases.append(("3 × background", rig.case("noisy", noisy, self.templates), self.best))
        for what, case, backend in cases:
            yield self.against_baseline(what, case, partial(rig.rate, case, f"match/{backend}"))
        if rig.baseline_program:
            yield self.against_baseline(
                "reference", standard, partial(rig.rate, standard, "match/reference/.*")
            )
        two, one = rig.medians(*(partial(rig.rate, standard, f"match/{self.best}", n) for n in (2, 1)))
        yield beside("two threads", two, one, "one thread")

    def files(self) -> Rows:
        rig, case = self.rig, self.standard

        def match(events: Path, count: int, threads: int) -> float:
            options = ("--library", case.library, "--backend", "cpu", "--threads", threads)
            return count / rig.seconds("mdctrig", "match", events, *options, "-o", rig.scratch / "out.hits")

        for wanted, threads in ((50_000, 1), (500_000, 1), (500_000, 2)):
            times = -(-wanted // case.count)
            measure = partial(match, rig.repeated(case.events, times), times * case.count, threads)
            yield self.against_baseline(
                f"match, {times * case.count:,} events, {threads} thread(s)", case, measure
            )

    def stream(self) -> Rows:
        return daemon_sections.stream(self.rig)

    def memory(self) -> Rows:
        return daemon_sections.memory(self.rig)

    def gpu(self) -> Rows:
        rig, case = self.rig, self.large
        if not (cuda := next((name for name in rig.backends if name.startswith("cuda/")), None)):
            yield "no GPU", "not measured", ""
            return
        pattern = "^copies|^kernels|^match/cuda|^filter/cuda.*/1024/"
        runs = [rig.in_memory(case, pattern) for _ in range(rig.runs)]

        def median(name: str, counter: str = "items_per_second") -> float:
            return sorted(run[name][counter] for run in runs)[len(runs) // 2]

        copies = "copies/real_time"
        yield (
            f"{cuda}, copies alone",
            speed(median(copies)),
            f"{median(copies, 'bytes_up'):.0f} B up, {median(copies, 'bytes_down'):.0f} B down an event",
        )
        for threads in (1, 2, 4, 8):
            rate = median(f"match/{cuda}/real_time/threads:{threads}")
            yield beside(f"pinned to pinned, {threads} stream(s)", rate, median(copies), "the copy limit")
        yield beside(
            "kernels alone",
            median("kernels/screened/real_time"),
            median("kernels/plain/real_time"),
            "a thread a window",
        )
        for threads in (1, 2, 4, 8):
            name = f"filter/{cuda}/1024/real_time/threads:{threads}"
            shares = f"{median(name, 'packing'):.0%} packing, {median(name, 'unpacking'):.0%} unpacking"
            yield f"frames to frames, {threads} thread(s)", speed(median(name)), shares
        for threads in (2, 4):
            on_gpu, on_cpu = (
                daemon.throughput(
                    daemon.Setup(rig.programs, case.events, case.library, backend, threads), 256, 2e6, 3
                )
                for backend in ("cuda", "cpu")
            )
            yield beside(f"send → daemon → receive, {threads} threads", on_gpu, on_cpu, "the CPU backend")

    def scaling(self) -> Rows:
        rig, standard = self.rig, self.standard
        for size in (1, 16, 256, 1024, 4096):
            case = rig.case("sized", self.events, resized(self.templates, size))
            yield self.against_reference(f"{size} templates", case)
        (prepared,) = rig.in_memory(case, f"^prepare/{self.best}/").values()
        yield "  preparing those", f"{1e3 / prepared['items_per_second']:.1f} ms", ""

        rng = random.Random(1)
        for percent in (0.01, 1, 5, 22, 100):
            lit = [
                sorted(rng.sample(STCF_WIRES, int(115.2 * percent))) for _ in range(int(64 / percent) + 32)
            ]
            yield self.against_reference(f"{percent}% of wires hit", rig.case("lit", lit, self.templates))
        shuffled = [rng.sample(event, len(event)) for event in self.events]
        yield self.against_reference("hits in random order", rig.case("shuffled", shuffled, self.templates))
        for geometry, path in self.chambers:
            events, _ = rig.read_events(path, "--geometry", geometry)
            case = rig.case("other", events, self.templates, "--geometry", geometry)
            yield self.against_reference(f"{path.parent.name}/{path.name}", case)

        whole = rig.rate(standard, f"filter/{self.best}/1024")
        yield "frames to frames, batches of 1024", speed(whole), ""
        for size in (64, 4, 1):
            yield beside(
                f"  batches of {size}", rig.rate(standard, f"filter/{self.best}/{size}"), whole, "that"
            )

        timed = rig.case("timed", self.events[:1], self.templates)
        lines = standard.events_csv.read_text().splitlines()
        timed.events_csv.write_text(
            f"{lines[0]},tdc,adc\n"
            + "".join(f"{line},{rng.randrange(1000)},{rng.randrange(256)}\n" for line in lines[1:])
        )
        rig.run("mdctrig", "convert", timed.events_csv, "-o", timed.events)
        yield beside("  with tdc and adc", rig.rate(timed, f"filter/{self.best}/1024"), whole, "that")
        conditions = rig.scratch / "conditions.csv"
        faulty = (
            f"{('noisy', 'dead')[i % 2]},{layer},{wire},\n"
            for i, (layer, wire) in enumerate(rng.sample(STCF_WIRES, 230))
        )
        conditions.write_text(
            "condition,layer,wire,value\ntdc_max,,,900\nprescale,,,1000\n" + "".join(faulty)
        )
        yield beside(
            "  and conditions on 2% of wires",
            rig.rate(timed, f"filter/{self.best}/1024", 1, conditions),
            whole,
            "that",
        )

    def tools(self) -> Rows:
        rig = self.rig
        hits, table, out = (rig.scratch / name for name in ("tools.hits", "tools.csv", "out.hits"))
        seconds: dict[str, list[float]] = {}
        for count in (3000, 30_000):
            rig.run("mdctrig", "simulate", "--events", count, "-o", hits)
            rig.run("mdctrig", "convert", hits, "-o", table)
            commands = {
                "simulate, 1 thread": ("simulate", "--events", count, "--threads", 1, "-o", out),
                "CSV to .hits": ("convert", table, "-o", out),
                ".hits to CSV": ("convert", hits, "-o", out.with_suffix(".csv")),
                "evaluate, 1 thread": ("evaluate", hits, "--threads", 1),
            }
            for name, arguments in commands.items():
                seconds.setdefault(name, []).extend(rig.medians(partial(rig.seconds, "mdctrig", *arguments)))
            if (rig.programs / "mdctrig-train").exists():
                once = rig.seconds("mdctrig-train", hits, "-o", out.with_suffix(".tpl"))
                seconds.setdefault("train (one run)", []).append(once)
        for name, (small, big) in seconds.items():
            yield (
                f"{name}, 30,000 events",
                speed(30_000 / big),
                f"{big / small:6.2f} × the time of 3000 ({small:.3g} s)",
            )
