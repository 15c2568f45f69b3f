"""What libraries keep of unusual tracks, and in a faulty chamber. Run it as tools/study-robustness.

The cases are made here with NumPy, and share no code with the hard cases that the trainer derives.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import mdctrig
import numpy as np
from numpy.typing import NDArray

from .lab import FULL, Lab, ProgramError, Sample

Hits = dict[str, NDArray[np.int64]]
Mask = NDArray[np.bool_]

ROOT = Path(__file__).resolve().parents[2]
WIRES = np.array(mdctrig.STCF.wires)
SUPERLAYERS = range(len(mdctrig.STCF.superlayers))
ROWS = 6
EFFICIENCY = 0.95
DRIFT_MM_PER_NS = 0.03


@dataclass(frozen=True)
class Figures:
    retention: float
    rejection: float


@dataclass(frozen=True)
class Case:
    """A case with several samples stands for the one of which a library keeps least."""

    name: str
    samples: Callable[[], Iterator[Hits]]


def where(hits: Hits, mask: Mask) -> Hits:
    return {name: column[mask] for name, column in hits.items()}


def superlayer(hits: Hits) -> NDArray[np.int64]:
    return hits["layer"] // ROWS


def cell_keys(hits: Hits) -> NDArray[np.int64]:
    return (hits["event"] * 64 + hits["layer"]) * 1024 + hits["wire"]


def one_on_a_wire(hits: Hits) -> Hits:
    """A wire that is hit twice gives one hit, with its track and the earlier time."""
    order = np.argsort(cell_keys(hits), kind="stable")
    first = np.flatnonzero(np.diff(cell_keys(hits)[order], prepend=-1))
    result = {name: column[order[first]] for name, column in hits.items()}
    result["track"] = np.maximum.reduceat(hits["track"][order], first)
    result["tdc"] = np.minimum.reduceat(hits["tdc"][order], first)
    return result


def joined(hits: Hits, more: Hits) -> Hits:
    return one_on_a_wire({name: np.concatenate([hits[name], more[name]]) for name in hits})


def tracks_within(hits: Hits, first_layer: int, last_layer: int) -> Hits:
    return where(
        hits, (hits["track"] == 0) | ((hits["layer"] >= first_layer) & (hits["layer"] <= last_layer))
    )


def turned(hits: Hits, mask: Mask, wires: NDArray[np.int64] | int) -> Hits:
    return one_on_a_wire({**hits, "wire": (hits["wire"] + mask * wires) % WIRES[hits["layer"]]})


def on_firing_boards(hits: Hits) -> Hits:
    """In each event a board of 3 × 16 wires fires around a hit of a track. Only its hits count as signal."""
    random = np.random.default_rng(1)
    signal = random.permutation(np.flatnonzero(hits["track"]))
    chosen = signal[np.unique(hits["event"][signal], return_index=True)[1]]
    rows, columns = np.divmod(np.arange(48), 16)
    boards = {
        "event": np.repeat(hits["event"][chosen], 48),
        "layer": (hits["layer"][chosen, None] // 3 * 3 + rows).ravel(),
        "wire": (hits["wire"][chosen, None] // 16 * 16 + columns).ravel(),
        "tdc": random.integers(-500, 500, 48 * len(chosen)),
        "track": np.zeros(48 * len(chosen), np.int64),
    }
    return joined({**hits, "track": hits["track"] * np.isin(cell_keys(hits), cell_keys(boards))}, boards)


def with_straight_pairs(background: Hits, least_mm: int, most_mm: int) -> Hits:
    """Adds two straight tracks to each event. They fly outward from one point, 0.2 rad apart."""
    random = np.random.default_rng(least_mm)
    events = np.unique(background["event"])
    radii = np.array([layer.radius_mm for layer in mdctrig.STCF.layers])
    first_wires = np.array([layer.phi0_rad for layer in mdctrig.STCF.layers])
    half_cell = (radii[-1] - radii[-2]) / 2

    # Points along the tracks, as complex numbers, by event, track and millimetre of path.
    outward = np.exp(2j * np.pi * random.random((len(events), 1, 1)))
    steps = np.exp([[-0.1j], [0.1j]]) * np.arange(radii[-1] + 2 * half_cell - least_mm)
    points = outward * (random.uniform(least_mm, most_mm, outward.shape) + steps)
    layer = np.searchsorted((radii[1:] + radii[:-1]) / 2, abs(points))
    pitch = 2 * np.pi / WIRES[layer]
    wire = np.rint((np.angle(points) - first_wires[layer]) / pitch).astype(np.int64)
    drift_mm = abs(points - radii[layer] * np.exp(1j * (first_wires[layer] + wire * pitch)))
    event, track, _ = np.indices(points.shape)
    tdc = (drift_mm / DRIFT_MM_PER_NS).astype(np.int64)
    hits = {
        "event": events[event],
        "layer": layer,
        "wire": wire % WIRES[layer],
        "tdc": tdc,
        "track": track + 1,
    }
    hits = one_on_a_wire(where(hits, abs(abs(points) - radii[layer]) < half_cell))
    return joined(background, where(hits, random.random(len(hits["wire"])) < EFFICIENCY))


class Cases:
    def __init__(self, lab: Lab, events: int, seed: int) -> None:
        self._lab = lab
        self._sample = Sample(events, "mix", seed=seed, timed=True)

    def simulated(
        self, channel: str, *options: object, background: int = 1, efficiency: float = EFFICIENCY
    ) -> Hits:
        sample = replace(
            self._sample, channel=channel, options=options, background=background, efficiency=efficiency
        )
        hits = mdctrig.read_hits(self._lab.sample(sample))
        return {name: hits[name].astype(np.int64) for name in ("event", "layer", "wire", "tdc", "track")}

    def ee(self) -> Hits:
        return self.simulated("pipijpsi-ee")

    def muons(self) -> Hits:
        return self.simulated("muon", "--pt-min", 200)

    def pairs(self, radii: range) -> Iterator[Hits]:
        background = self.simulated("none")
        for radius in radii:
            yield with_straight_pairs(background, radius, radius + radii.step)

    def dead_superlayers(self, channel: str, width: int = 1) -> Iterator[Hits]:
        hits = self.simulated(channel)
        for first in SUPERLAYERS[: len(SUPERLAYERS) - width + 1]:
            yield where(hits, (superlayer(hits) < first) | (superlayer(hits) >= first + width))

    def shifted(self, *shifts: int) -> Iterator[Hits]:
        hits = self.ee()
        for shift in shifts:
            yield {**hits, "tdc": hits["tdc"] + shift}

    def trained_for(self) -> list[Case]:
        """Collisions, and the kinds of case that the trainer derives."""

        def stretched(hits: Hits) -> Hits:
            return {**hits, "tdc": np.where(hits["track"], hits["tdc"] * 3 // 2, hits["tdc"])}

        far_and_fast = "--min-distance", 680, "--max-distance", 750, "--pt-min", 1000, "--pt-max", 3000
        return [
            one("mix", lambda: self.simulated("mix")),
            one("mix, three times the background", lambda: self.simulated("mix", background=3)),
            Case("two tracks from 680 to 750 mm", lambda: self.pairs(range(680, 750, 70))),
            Case("the same, in the worst 10 mm", lambda: self.pairs(range(680, 750, 10))),
            one("v0 anywhere", lambda: self.simulated("v0")),
            one("v0 from 680 to 750 mm, above 1 GeV/c", lambda: self.simulated("v0", *far_and_fast)),
            one("a muon that ends after superlayer 0", lambda: tracks_within(self.muons(), 0, ROWS - 1)),
            Case("pipijpsi-ee, worst dead superlayer", lambda: self.dead_superlayers("pipijpsi-ee")),
            Case("mix, worst dead superlayer", lambda: self.dead_superlayers("mix")),
            one("hits on a board that fires whole", lambda: on_firing_boards(self.ee())),
            Case("times 200 ns early or late", lambda: self.shifted(-200, 200)),
            one("drift times 1.5 times as long", lambda: stretched(self.ee())),
        ]

    def not_trained_for(self) -> list[Case]:
        """Neither the trainer's hard cases nor the shipped libraries' samples have any of these."""

        def wrong_map(hits: Hits) -> Hits:
            return turned(hits, superlayer(hits) == 1, 32)

        def swapped_cables(hits: Hits) -> Hits:
            return turned(hits, hits["layer"] // 3 == 7, 16 - hits["wire"] // 16 % 2 * 32)

        def kinked(hits: Hits) -> Hits:
            """Beyond layer 20, a track moves two thirds of a cell in a layer, and hits each crossed cell."""
            beyond = np.maximum(hits["layer"] - 20, 0)
            moved = (hits["track"] != 0) & (beyond > 0)
            return joined(turned(hits, moved, beyond * 2 // 3), turned(hits, moved, (beyond + 1) * 2 // 3))

        def dead_stereo(hits: Hits) -> Hits:
            return where(hits, np.isin(superlayer(hits), (0, 3, 6, 7)))

        def own_zeros(hits: Hits) -> Hits:
            zeros = np.random.default_rng(2).integers(-150, 150, len(WIRES))
            return {**hits, "tdc": hits["tdc"] + zeros[hits["layer"]]}

        def ee_with(*options: object) -> Callable[[], Hits]:
            return lambda: self.simulated("pipijpsi-ee", *options)

        noisy = self._lab.scratch / "noisy.csv"
        noisy.write_text("condition,layer,wire,value\nnoisy,8,all,\nnoisy,27,all,\nnoisy,28,all,\n")
        jet = ("--tracks", 40, "--pt-min", 200)
        return [
            one("superlayer 1's map turned by 32 wires", lambda: wrong_map(self.ee())),
            one("cables swapped in three layers", lambda: swapped_cables(self.ee())),
            Case("two dead superlayers side by side", lambda: self.dead_superlayers("pipijpsi-ee", 2)),
            one("all stereo superlayers dead", lambda: dead_stereo(self.ee())),
            one("three layers noisy, and not masked", ee_with("--conditions", noisy)),
            one("cross-talk of 20%", ee_with("--cross-talk", 0.2)),
            one("80% efficiency", lambda: self.simulated("pipijpsi-ee", efficiency=0.8)),
            one("no field", ee_with("--field", 0)),
            one("a field of 1.5 T", ee_with("--field", 1.5)),
            one("a muon with a kink of 35°", lambda: kinked(self.muons())),
            one("40 muons at once", lambda: self.simulated("muon", *jet)),
            one("beam-gas", lambda: self.simulated("beam-gas")),
            one("a bent drift with a long tail", ee_with("--drift-bend", 0.7, "--drift-tail", 0.1, 300)),
            one("each layer's zero off by up to 150 ns", lambda: own_zeros(self.ee())),
        ]


def one(name: str, make: Callable[[], Hits]) -> Case:
    return Case(name, lambda: iter([make()]))


def figures_of(matcher: mdctrig.Matcher, frames: list[mdctrig.Frame], hits: Hits) -> Figures:
    kept = matcher.match(frames, as_daemon=True).hits()["track"]
    signal, kept_signal = np.count_nonzero(hits["track"]), np.count_nonzero(kept)
    return Figures(kept_signal / signal, 1 - (len(kept) - kept_signal) / (len(hits["track"]) - signal))


def judge(case: Case, matchers: list[mdctrig.Matcher]) -> list[Figures]:
    """Each library's figures on the case."""
    by_sample = []
    for hits in case.samples():
        frames = list(mdctrig.pack_hits(hits, chamber=mdctrig.STCF))
        by_sample.append([figures_of(matcher, frames, hits) for matcher in matchers])
    return [min(figures, key=lambda each: each.retention) for figures in zip(*by_sample, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser("tools/study-robustness", description=__doc__.splitlines()[0])
    parser.add_argument(
        "libraries",
        nargs="*",
        default=["shipped-templates", "shipped", "shipped-timed"],
        help="libraries for STCF (default: the shipped ones)",
    )
    parser.add_argument("--events", type=int, default=5000, help="in each sample (default: 5000)")
    parser.add_argument("--seed", type=int, default=201, help="of the simulation (default: 201)")
    arguments = parser.parse_args()
    matchers = [mdctrig.Matcher(library, forward="hits") for library in arguments.libraries]
    programs = Path(os.environ.get("MDCTRIG_BIN", ROOT / "build" / "bin"))

    with tempfile.TemporaryDirectory() as scratch:
        cases = Cases(Lab(programs, Path(scratch), FULL), arguments.events, arguments.seed)
        print("Retention / rejection in percent, of", ", ".join(arguments.libraries))
        for heading, group in (
            ("Trained for", cases.trained_for()),
            ("Not trained for", cases.not_trained_for()),
        ):
            print(f"{heading}:")
            for case in group:
                cells = (f"{100 * f.retention:8.2f} /{100 * f.rejection:6.2f}" for f in judge(case, matchers))
                print(f"  {case.name:40}", *cells, flush=True)


if __name__ == "__main__":
    try:
        main()
    except (ProgramError, OSError, ValueError) as error:
        sys.exit(f"tools/study-robustness: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
