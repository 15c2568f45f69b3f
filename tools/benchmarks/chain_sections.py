"""The chain on one core: through `mdctrig match` beside release 1.0, and in memory beside the reference."""

import filecmp
import random
import statistics
from functools import partial
from pathlib import Path

from .rig import BARE_WIRES, STCF_WIRES, TDC_AND_ADC, Case, Rig, Rows, beside, speed

EVENTS = 100_000


def chain(rig: Rig) -> Rows:
    """T is the user CPU time of release 1.0 on bare wires, on the same instruction set."""
    assert rig.release
    bare, measured = rig.simulate(EVENTS, *BARE_WIRES), rig.simulate(EVENTS, *TDC_AND_ADC)
    cases = {
        "shipped-templates, bare wires": Case(bare, "shipped-templates"),
        "  with tdc and adc": Case(measured, "shipped-templates"),
        "  and conditions": Case(measured, "shipped-templates", rig.conditions),
        "shipped, bare wires": Case(bare, "shipped"),
        "  at 3 × background": Case(rig.simulate(EVENTS, *BARE_WIRES, "--background", 3), "shipped"),
        "shipped-timed, tdc, adc and conditions": Case(measured, "shipped-timed", rig.conditions),
    }
    old = rig.release / "mdctrig"
    for path, program, library in ("old.hits", old, "shipped"), ("new.hits", "mdctrig", "shipped-templates"):
        options = Case(rig.simulate(4096, *TDC_AND_ADC), library, rig.conditions).options
        rig.run(program, "match", rig.simulate(4096, *TDC_AND_ADC), *options, "-o", rig.scratch / path)
    if not filecmp.cmp(rig.scratch / "old.hits", rig.scratch / "new.hits", shallow=False):
        raise SystemExit("bench: shipped-templates does not give what release 1.0 gives")

    sets = [name.removeprefix("cpu/") for name in rig.backends if name.startswith("cpu/")]
    for name in [name for name in sets if "AVX" in name] or sets[:1]:
        env = {"LD_PRELOAD": str(rig.programs / "mdctrig-bench-isa.so"), "MDCTRIG_BENCH_AT_MOST": name}

        def match(program: str | Path, case: Case, env: dict[str, str] = env) -> float:
            options = (*case.options, "--backend", "cpu", "--threads", 1, "-o", rig.scratch / "out.hits")
            runs = range(3 if case.events == bare else 1)  # The shorter a run, the less certain its time.
            return statistics.mean(
                rig.user_seconds(program, "match", case.events, *options, env=env) for _ in runs
            )

        for program in old, "mdctrig":
            said = rig.run(
                program, "match", rig.simulate(1), "--backend", "cpu", "-o", rig.scratch / "out.hits", env=env
            )
            if f"({name})" not in said:
                raise SystemExit(f"bench: {program} does not keep to {name}:\n{said}")

        # The kernel tells user from system time by sampling, so it takes the mean of many runs to know it.
        measures = [
            partial(match, old, Case(bare, "shipped")),
            *(partial(match, "mdctrig", case) for case in cases.values()),
        ]
        t, *times = map(statistics.mean, rig.in_turn(3 * rig.runs, *measures))
        yield f"{name}: T", speed(EVENTS / t), ""
        for what, seconds, before in zip(cases, times, [t, *times], strict=False):
            nominal = f", {seconds / before:.2f} × nominal" if "background" in what else ""
            yield f"  {what}", speed(EVENTS / seconds), f"{seconds / t:6.2f} T{nominal}"


def backends(rig: Rig, case: Case) -> Rows:
    """From frames to frames on each backend."""
    reference = rig.rate(case, "filter/reference/.*/1024")
    for backend in rig.backends:
        if not backend.startswith("reference"):
            yield beside(backend, rig.rate(case, f"filter/{backend}/1024"), reference, "the reference")


def _resized(rig: Rig, size: int) -> Path:
    """The first of shipped-templates, and then copies with each trigger row moved by up to a column."""
    header, *templates = rig.run("mdctrig", "library", "export", "shipped-templates").splitlines()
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
    table, library = rig.scratch / "resized.csv", rig.scratch / "resized.tpl"
    table.write_text("\n".join([header, *rows, ""]))
    rig.run("mdctrig", "library", "import", table, "--allow-blind-layers", "-o", library)
    return library


def _lit_at_random(rig: Rig, percent: float) -> Path:
    """With each event's hits in no order."""
    rng, hits = random.Random(1), round(len(STCF_WIRES) * percent / 100)
    rows = (
        f"{event},{layer},{wire}\n"
        for event in range(32 + int(64 / percent))
        for layer, wire in rng.sample(STCF_WIRES, hits)
    )
    table, events = rig.scratch / "lit.csv", rig.scratch / "lit.hits"
    table.write_text("event,layer,wire\n" + "".join(rows))
    rig.run("mdctrig", "convert", table, "-o", events)
    return events


def scaling(rig: Rig) -> Rows:
    """From frames to frames on the best instruction set, with one thing changed."""
    filtering = f"filter/{rig.backends[0]}"
    standard = Case(rig.simulate(4096, *BARE_WIRES), "shipped")
    nominal = rig.rate(standard, f"{filtering}/1024")
    yield beside(
        "shipped, bare wires", nominal, rig.rate(standard, "filter/reference/.*/1024"), "the reference"
    )

    def row(what: str, case: Case, events_per_frame: int = 1024, threads: int = 1) -> tuple[str, str, str]:
        return beside(what, rig.rate(case, f"{filtering}/{events_per_frame}", threads), nominal, "that")

    yield row("  two threads", standard, threads=2)
    for size in 64, 4, 1:
        yield row(f"  batches of {size}", standard, size)
    yield row("  the channel mix", Case(rig.simulate(4096, *BARE_WIRES, "--channel", "mix"), "shipped"))
    for percent in 0.01, 1, 5, 22, 100:
        yield row(f"  {percent}% of wires hit at random", Case(_lit_at_random(rig, percent), "shipped"))
    for size in 16, 256, 4096:
        yield row(f"{size} templates alone", Case(standard.events, _resized(rig, size)))
