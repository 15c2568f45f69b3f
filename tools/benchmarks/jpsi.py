"""The J/ψ peak in the lepton pairs of a track CSV. It needs only the standard library."""

import csv
import math
import statistics
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

LEAST_LEPTON_MEV = 800


class Lepton(NamedTuple):
    charge: int
    momentum: tuple[float, float, float]  #: In MeV/c. Its mass is neglected.

    @classmethod
    def of(cls, track: dict[str, str]) -> "Lepton":
        pt, phi, tan_lambda = (float(track[name]) for name in ("pt_mev", "phi_rad", "tan_lambda"))
        return cls(int(track["charge"]), (pt * math.cos(phi), pt * math.sin(phi), pt * tan_lambda))

    @property
    def energy(self) -> float:
        return math.hypot(*self.momentum)


class Peak(NamedTuple):
    pairs: int
    position_mev: float  #: The median mass.
    width_mev: float  #: Half the range of the central 68%.


def pair_masses(tracks: Path) -> Iterator[float]:
    """The mass of each event's two fastest tracks, if they can be a lepton pair."""
    with tracks.open() as file:
        for _, rows in groupby(csv.DictReader(file), lambda row: (row["run"], row["event"])):
            match sorted(map(Lepton.of, rows), key=lambda lepton: lepton.energy):
                case [*_, a, b] if a.energy > LEAST_LEPTON_MEV and a.charge != b.charge:
                    momentum = math.hypot(*map(sum, zip(a.momentum, b.momentum, strict=True)))
                    yield math.sqrt(max((a.energy + b.energy) ** 2 - momentum**2, 0))


def peak_of(tracks: Path) -> Peak:
    masses = list(pair_masses(tracks))
    percentiles = statistics.quantiles(masses, n=100)
    return Peak(len(masses), statistics.median(masses), (percentiles[83] - percentiles[15]) / 2)
