"""Sections, and the HTML page, CSV files and plots that they become."""

import base64
import csv
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .lab import Json

matplotlib.style.use(
    ["petroff10", {"axes.grid": True, "grid.alpha": 0.3, "legend.fontsize": 9, "text.parse_math": False}]
)

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #222 }
img { max-width: 100% } h2 { margin-top: 2em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; text-align: right; border-bottom: 1px solid #ddd }
:is(th, td):first-child { text-align: left }
"""


@dataclass
class Section:
    name: str  # Names its CSV file and its plot.
    title: str
    caption: str
    rows: list[Json]  # A column's standard error is in the column of that name with "_error".
    plot: Figure | None = None


def figures(result: Json, *keys: str) -> Json:
    """The named figures of an evaluation, each with its error."""
    return {name: result[name] for key in keys for name in (key, f"{key}_error")}


def series(rows: Sequence[Json], key: str) -> dict[Any, list[Json]]:
    return {
        value: [row for row in rows if row[key] == value] for value in dict.fromkeys(row[key] for row in rows)
    }


def percents(rows: Sequence[Json], key: str) -> list[float]:
    return [float("nan") if row[key] is None else 100 * row[key] for row in rows]


def panels(count: int = 1) -> tuple[Figure, list[Axes]]:
    plot = Figure(figsize=(8 if count == 1 else 10, 4.2), layout="constrained")
    return plot, [plot.add_subplot(1, count, i + 1) for i in range(count)]


def cell(row: Json, key: str) -> str:
    value, error = row[key], row.get(f"{key}_error")
    if value is None:
        return "–"
    if not isinstance(value, float):
        return escape(str(value))
    return f"{value:.4g}" if error is None else f"{value:.4f} ± {error:.4f}"


def table(rows: Sequence[Json]) -> str:
    keys = [key for key in rows[0] if not key.endswith("_error")]
    head = "".join(f"<th>{escape(key.replace('_', ' '))}</th>" for key in keys)
    body = "\n".join("<tr>" + "".join(f"<td>{cell(row, key)}</td>" for key in keys) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>\n{body}</table>"


def write_section(section: Section, folder: Path) -> str:
    with open(folder / f"{section.name}.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(section.rows[0]))
        writer.writeheader()
        writer.writerows(section.rows)
    body = table(section.rows)
    if section.plot:
        picture = folder / f"{section.name}.png"
        section.plot.savefig(picture, dpi=100)
        source = f"data:image/png;base64,{base64.b64encode(picture.read_bytes()).decode()}"
        body = f'<img alt="{escape(section.title)}" src="{source}">'
        body += f"<details><summary>Numbers</summary>{table(section.rows)}</details>"
    caption = f"{escape(section.caption)} <code>{section.name}.csv</code>"
    return f"<h2>{escape(section.title)}</h2>\n<p>{caption}</p>\n{body}\n"


def write_report(sections: Sequence[Section], preface: str, folder: Path) -> Path:
    title = "Template matching in the STCF drift chamber"
    body = "".join(write_section(section, folder) for section in sections)
    page = folder / "report.html"
    page.write_text(
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>\n'
        f"<style>{STYLE}</style>\n<h1>{title}</h1>\n<p>{escape(preface)}</p>\n{body}</html>\n",
        encoding="utf-8",
    )
    return page
