"""A drift chamber's layers, superlayers and wires."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from .arrays import contiguous, exact
from .errors import raising


class Layer(NamedTuple):
    """A row of the geometry table. Wire w has its midpoint at azimuth phi0_rad + 2πw / wires."""

    superlayer: int
    wires: int
    radius_mm: float
    phi0_rad: float
    stereo_rad: float
    z_min_mm: float
    z_max_mm: float


class Superlayer(NamedTuple):
    """A group of adjacent layers, laid out in rows and columns. Its rows are its layers, innermost first."""

    first_layer: int
    rows: int
    columns: int
    radius_mm: float  #: `radius_mm` and `stereo_rad` are the means over its layers.
    stereo_rad: float


class Chamber:
    """A chamber, made of its layers, innermost first. Invalid layers, or too many, raise ValueError."""

    def __init__(self, name: str, layers: Iterable[Layer]) -> None:
        with raising(ValueError):
            self.core = _core.make_chamber(name, list(layers))
        self.name = self.core.name
        self.id = self.core.id  #: The hash by which frames and links name this chamber.
        self.layers = tuple(Layer(*row) for row in self.core.layers())
        self.wires = tuple(layer.wires for layer in self.layers)  #: The number of wires in each layer.
        self.superlayers = tuple(self._superlayer(*row) for row in self.core.superlayers())

    @classmethod
    def from_csv(cls, path: str | Path, *, count_from_1: bool = False) -> Self:
        """Reads a geometry table."""
        with raising(ValueError):
            return cls.from_core(_core.load_chamber(path, int(count_from_1)))

    @classmethod
    def from_library(cls, library: str | Path) -> Self:
        """The chamber that a library was made for. `library` is a file, or the name of a shipped library."""
        with raising(ValueError):
            return cls.from_core(_core.library_chamber(library))

    @classmethod
    def from_core(cls, core: _core.Chamber) -> Self:
        return cls(core.name, (Layer(*row) for row in core.layers()))

    def position(
        self, layer: ArrayLike, wire: ArrayLike, z_mm: ArrayLike | None = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """x and y in mm of wires at `z_mm`, by default at their midpoints. The arguments broadcast."""
        layer, wire, z_mm = np.broadcast_arrays(layer, wire, np.nan if z_mm is None else z_mm)
        with raising(ValueError):
            x, y = self.core.positions(
                exact("layer", layer.ravel(), "i8"),
                exact("wire", wire.ravel(), "i8"),
                contiguous(z_mm.ravel(), "f8"),
            )
        return x.reshape(layer.shape), y.reshape(layer.shape)

    def _superlayer(self, first: int, rows: int, columns: int) -> Superlayer:
        layers = self.layers[first : first + rows]
        radius, stereo = np.mean([(layer.radius_mm, layer.stereo_rad) for layer in layers], axis=0).tolist()
        return Superlayer(first, rows, columns, radius, stereo)

    def __str__(self) -> str:
        return self.core.describe()

    def __repr__(self) -> str:
        return f"<Chamber {self}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chamber) and self.layers == other.layers

    def __hash__(self) -> int:
        return hash(self.layers)

    def __reduce__(self) -> tuple[type[Self], tuple[str, tuple[Layer, ...]]]:
        return type(self), (self.name, self.layers)


STCF = Chamber.from_csv("stcf")
