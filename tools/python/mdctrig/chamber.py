"""As much of a chamber as a frame needs."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

MAX_LAYERS = 64
MAX_WIRES = 1024  #: In one layer.


@dataclass(frozen=True)
class Chamber:
    name: str
    wires: tuple[int, ...]  #: In each layer, innermost first.

    def __post_init__(self) -> None:
        if not 1 <= len(self.wires) <= MAX_LAYERS or not all(1 <= n <= MAX_WIRES for n in self.wires):
            raise ValueError(
                f"{self.name}: a chamber has 1 to {MAX_LAYERS} layers of up to {MAX_WIRES} wires"
            )

    def __str__(self) -> str:
        return f"{self.name} ({len(self.wires)} layers, {sum(self.wires)} wires)"

    @property
    def id(self) -> int:
        """The hash by which frames and links name this chamber."""
        return xxh3_64_intdigest(np.array(self.wires, "<u2").tobytes())

    @classmethod
    def from_csv(cls, path: str | Path) -> Self:
        """Reads the columns `layer` and `wires` of a geometry table."""
        lines = Path(path).read_text("utf-8-sig", errors="replace").lower().splitlines()
        for start, line in enumerate(lines):
            for separator in ",;\t| ":
                names = [name.strip(' "#') for name in line.split(separator)]
                if "layer" in names and "wires" in names:
                    body = ("" if row.startswith("#") else row for row in lines[start + 1 :])
                    rows = csv.DictReader(body, names, restval="", delimiter=separator)
                    return cls(str(path), _wire_counts(path, rows, start + 1))
        raise ValueError(f"{path}: no line names the columns layer and wires, as a UTF-8 table would")


def _wire_counts(path: str | Path, rows: "csv.DictReader[str]", lines_before: int) -> tuple[int, ...]:
    layers = []
    for row in rows:
        cells = row["layer"].strip(), row["wires"].strip()
        numbers = [int(match[1]) for cell in cells if (match := re.fullmatch(r"(\d+)([.,]0{1,2})?", cell))]
        if len(numbers) == 2:
            layers.append(numbers)
        elif any(cells):
            raise ValueError(
                f"{path}, line {lines_before + rows.line_num}: layer and wires must be whole numbers"
            )
    layers.sort()
    if [layer for layer, _ in layers] != list(range(len(layers))):
        raise ValueError(f"{path}: layers must count from 0, each once and without gaps")
    return tuple(wires for _, wires in layers)


STCF = Chamber("STCF", tuple(128 + 32 * (layer // 6) for layer in range(48)))
