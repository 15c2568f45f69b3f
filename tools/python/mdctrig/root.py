"""Converts a ROOT tree or RNTuple of drift-chamber hits to an event file.

The tree has one entry a hit, or one entry an event with its hits in vectors or arrays.
"""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from . import _core
from .chamber import STCF, Chamber
from .errors import FrameError
from .files import write_frames
from .frame import Frame
from .tables import Layout, Lists, frames_from, from_awkward, open_table, read_options

try:
    import uproot
    from tqdm import tqdm
except ModuleNotFoundError as missing:
    raise SystemExit(f"mdctrig-root: {missing}: install this package as mdctrig[root]") from None

#: A pseudo-branch whose value is the entry's index, for numbering events from 0.
ENTRY = "@entry"
_COLUMNS = ("event", "superlayer", "layer", "wire", "channel", "run", "flags", *_core.HIT_COLUMNS)
_ENTRIES_PER_READ = 8 * _core.MAX_EVENTS


def read_root(
    path: str | Path,
    tree: str | None = None,
    branches: Mapping[str, str] | None = None,
    chamber: Chamber | None = None,
    *,
    layout: Layout | None = None,
) -> Iterator[Frame]:
    """Reads a tree, by default the file's only one.

    `branches` maps the column names of a hit CSV to branches. Any other column is read from the branch of the
    same name, if there is one.
    """
    layout = layout or Layout()
    layout = replace(layout, columns={**layout.columns, **(branches or {})})
    # Open the file here, since uproot would read a colon in the path as the start of a tree's name.
    with open(path, "rb") as handle:
        if handle.read(4) != b"root":
            raise ValueError(f"{path}: not a ROOT file")
        _refuse_cut_file(path, handle)
        try:
            yield from _read_tree(_find_tree(uproot.open(handle), tree), chamber, layout)
        except FrameError as error:
            raise FrameError(f"{path}: {error}") from None
        except Exception as error:  # Each decompressor raises its own exception on a damaged file.
            detail = " ".join(str(error).split())
            raise FrameError(
                f"{path}: the file is damaged, or of a kind that uproot cannot read ({detail})"
            ) from error


def _refuse_cut_file(path: str | Path, handle: BinaryIO) -> None:
    """Checks the file's size against its header, which has the version and the records' start and end."""
    fields = handle.read(16).ljust(16, b"\xff")
    is_large = int.from_bytes(fields[:4]) >= 1_000_000
    size = os.fstat(handle.fileno()).st_size
    if size < int.from_bytes(fields[8 : 16 if is_large else 12]):
        raise ValueError(f"{path}: the file is cut short, at {size} bytes; copy it again")


def _find_tree(file: Any, name: str | None) -> Any:
    trees = file.keys(filter_classname=["TTree", "TNtuple*", "ROOT::RNTuple"], cycle=False)
    if name is None and len(trees) == 1:
        return file[trees[0]]
    if name not in trees:
        raise FrameError(f"--tree must name one of its trees: {', '.join(trees) or 'it has none'}")
    return file[name]


def _short_name(key: str) -> str:
    """The name that ROOT shows: "mdc.wire" for the member "mdc/mdc.wire" of a split branch."""
    last = key.rpartition("/")[2]
    return last if "." in last else key


class _Entries:
    """A range of a tree's entries as a table. Each branch is read only when it is requested."""

    def __init__(self, tree: Any, start: int, stop: int, numbered: bool) -> None:
        self._tree, self._start, self._stop = tree, start, stop
        keys = tree.keys()
        parents = {key[:at] for key in keys for at, character in enumerate(key) if character in "./"}
        self._keys = {_short_name(key): key for key in keys if key not in parents}
        self._numbered = numbered

    def keys(self) -> Iterable[str]:
        return [*self._keys, ENTRY] if self._numbered else self._keys

    def __getitem__(self, name: str) -> Any:
        if name == ENTRY:
            return np.arange(self._start, self._stop)
        branch = self._tree[self._keys[name]]
        try:
            array = branch.array(entry_start=self._start, entry_stop=self._stop)
        except (uproot.interpretation.objects.CannotBeAwkward, NotImplementedError) as error:
            raise FrameError(
                f"branch {name} holds {branch.typename}, not numbers or a list of them"
            ) from error
        return from_awkward(f"branch {name}", array)


def _read_tree(tree: Any, chamber: Chamber | None, layout: Layout) -> Iterator[Frame]:
    layout = replace(layout, columns={ours: _short_name(theirs) for ours, theirs in layout.columns.items()})
    options = read_options(chamber, layout)
    numbered = ENTRY in layout.columns.values()

    first = _Entries(tree, 0, min(1, tree.num_entries), numbered)
    needed = _core.hit_table_columns(list(first.keys()), options.table, layout.count, "the tree")
    entry_is_event = any(isinstance(column := first[name], Lists) or column.ndim > 1 for name in needed)
    if numbered and not entry_is_event:
        raise FrameError("the tree has one entry a hit, so --event must name a branch")

    # A tree with one entry a hit is read at once, since an event's entries may lie anywhere. Other trees are
    # read in equal parts: the reader's checks go by the majority of a part's events, so a small last part
    # could fail them by chance.
    parts = max(1, -(-tree.num_entries // _ENTRIES_PER_READ)) if entry_is_event else 1
    seen = _core.EventSet()
    for start, stop in pairwise(tree.num_entries * part // parts for part in range(parts + 1)):
        source = f"the tree from entry {start} on" if start else "the tree"
        entries = _Entries(tree, start, stop, numbered)
        for frame in frames_from(open_table(source, entries, chamber or STCF, options, layout)):
            if (number := seen.add(frame.run, frame.numbers)) is not None:
                raise FrameError(
                    f"two entries are event {number} of run {frame.run}; name a branch with --run, "
                    f"or give --event {ENTRY}"
                )
            yield frame


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not '{text}'")
    return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mdctrig-root", description=__doc__)
    parser.add_argument("input", nargs="+", metavar="IN.root")
    parser.add_argument("-o", "--output", required=True, metavar="OUT.hits")
    parser.add_argument("--tree", help="needed if a file has several")
    parser.add_argument("--geometry", metavar="G.csv", help="the chamber's table, or 'stcf' (default: STCF)")
    parser.add_argument("--geometry-from-1", action="store_true", help="its layers count from 1")

    names = parser.add_argument_group(
        "branches",
        f"Each defaults to the branch of its own name. --event {ENTRY} numbers events by entry. --channel "
        "takes wires that are numbered through all layers, in place of --layer and --wire.",
    )
    for column in _COLUMNS:
        names.add_argument(f"--{column.replace('_', '-')}", metavar="BRANCH")

    forms = parser.add_argument_group("hits in other forms")
    for flag, form, text in (
        ("--column", "OURS=THEIRS", "as in wire=cell, which is --wire cell; tdc= leaves a column out"),
        ("--scale", "COLUMN=FACTOR", "multiply a hit column, and round it if it is an integer"),
    ):
        forms.add_argument(flag, metavar=form, help=text, type=_pair, action="append", default=[])
    for flag, form, text in (
        ("--bit-field", "BRANCH=FIELDS", "packs layer and wire, as in cellID=system:5,layer:11,wire:16"),
        ("--count", "BRANCH", "how much of each entry's fixed-size arrays is not padding"),
    ):
        forms.add_argument(flag, metavar=form, help=text, default="")
    forms.add_argument(
        "--count-from-1", metavar="layer|wire|channel", help="as in layer,wire", action="append", default=[]
    )
    return parser


def _layout(arguments: argparse.Namespace) -> Layout:
    named = {column: name for column in _COLUMNS if (name := getattr(arguments, column)) is not None}
    return Layout(
        columns=dict(arguments.column) | named,
        bit_field=arguments.bit_field,
        count_from_1=[name for names in arguments.count_from_1 for name in names.split(",")],
        scales={column: float(factor) for column, factor in arguments.scale},
        count=arguments.count,
    )


def _convert(arguments: argparse.Namespace) -> str:
    layout = _layout(arguments)
    if ENTRY in layout.columns.values() and len(arguments.input) > 1:
        raise ValueError(f"--event {ENTRY} would give the events of several files the same numbers")
    chamber = None
    if arguments.geometry:
        chamber = Chamber.from_csv(arguments.geometry, count_from_1=arguments.geometry_from_1)
    for path in filter(os.path.exists, [*arguments.input, arguments.geometry or ""]):
        if os.path.exists(arguments.output) and os.path.samefile(path, arguments.output):
            raise ValueError(f"the output would replace the input {path}")

    def frames() -> Iterator[Frame]:
        seen = _core.EventSet()
        with tqdm(unit=" events", disable=None, leave=False) as progress:
            for path in arguments.input:
                for frame in read_root(path, arguments.tree, chamber=chamber, layout=layout):
                    if (number := seen.add(frame.run, frame.numbers)) is not None:
                        raise ValueError(
                            f"{path}: an earlier file has event {number} of run {frame.run} too; "
                            "name a branch with --run, or convert each file on its own"
                        )
                    progress.update(len(frame))
                    yield frame

    return f"{arguments.output}: {write_frames(arguments.output, frames())} events of {chamber or STCF}"


def main(command_line: list[str] | None = None) -> None:
    try:
        print(_convert(_parser().parse_args(command_line)))
    except (OSError, ValueError) as error:
        sys.exit(f"mdctrig-root: {error}")
