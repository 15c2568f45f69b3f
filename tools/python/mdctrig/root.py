"""Converts a ROOT tree or RNTuple of drift-chamber hits to a .hits file.

The tree has one entry a hit, or one entry an event with its hits in vectors.
"""

import argparse
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .chamber import STCF, Chamber
from .files import write_frames
from .frame import HIT_COLUMNS, MAX_EVENTS, Frame, Table, exact
from .packing import pack_events, pack_hits

try:
    import awkward as ak
    import uproot
    from tqdm import tqdm
except ModuleNotFoundError as missing:
    raise SystemExit(f"mdctrig-root: {missing}: install this package as mdctrig[root]") from None

_REQUIRED = ("event", "layer", "wire")
_COLUMNS = (*_REQUIRED, "run", *HIT_COLUMNS)
#: Stands for a branch: events are numbered by their entries, from 0.
ENTRY = "@entry"
_ENTRIES_PER_READ = 8 * MAX_EVENTS


def read_root(
    path: str, tree: str | None = None, branches: Mapping[str, str] | None = None, chamber: Chamber = STCF
) -> Iterator[Frame]:
    """Reads a tree, by default the file's only one. `branches` gives the branch for a hit CSV's column.

    A column that it leaves out is taken from the branch of the same name, where there is one.
    """
    # A handle, since uproot would take a colon in the path for the start of a tree's name.
    with open(path, "rb") as handle:
        if handle.read(4) != b"root":
            raise ValueError(f"{path}: not a ROOT file")
        try:
            source = _find_tree(uproot.open(handle), tree)
            names = _find_branches(source, branches or {})
            jagged = source[names["wire"]].array(entry_stop=1).ndim > 1
            yield from (_read_events if jagged else _read_hits)(source, names, chamber)
        except Exception as error:  # A damaged file raises whatever the decompressor in use does.
            raise ValueError(f"{path}: {' '.join(str(error).split())}") from error


def _find_tree(file: Any, name: str | None) -> Any:
    trees = file.keys(filter_classname=["TTree", "TNtuple*", "ROOT::RNTuple"], cycle=False)
    if name is None and len(trees) == 1:
        return file[trees[0]]
    if name not in trees:
        raise ValueError(f"--tree must name one of its trees: {', '.join(trees) or 'it has none'}")
    return file[name]


def _find_branches(tree: Any, chosen: Mapping[str, str]) -> dict[str, str]:
    present = [*tree.keys(), *tree.keys(full_paths=False)]
    names = {column: column for column in _COLUMNS if column in present or column in _REQUIRED} | dict(chosen)
    for column, name in names.items():
        if name not in present and (column, name) != ("event", ENTRY):
            option = column.replace("_", "-")
            raise ValueError(f"no branch '{name}': --{option} must name one of {', '.join(tree.keys())}")
    return names


def _read_hits(tree: Any, names: dict[str, str], chamber: Chamber) -> Iterator[Frame]:
    """An event's entries may lie anywhere in a flat tree, so it is read at once."""
    if names["event"] == ENTRY:
        raise ValueError("the tree has one entry a hit, so --event must name a branch")
    hits = {column: _numbers(name, tree[name].array()) for column, name in names.items()}
    _check_wires(hits, chamber)
    return pack_hits(hits, chamber)


def _read_events(tree: Any, names: dict[str, str], chamber: Chamber) -> Iterator[Frame]:
    for start in range(0, tree.num_entries, _ENTRIES_PER_READ):
        stop = min(start + _ENTRIES_PER_READ, tree.num_entries)
        arrays = {
            column: tree[name].array(entry_start=start, entry_stop=stop)
            if name != ENTRY
            else ak.Array(np.arange(start, stop))
            for column, name in names.items()
        }
        counts = ak.num(arrays["wire"])
        events, hits = {"hits": counts.to_numpy()}, {}
        for column, array in arrays.items():
            if column in ("event", "run"):
                events[column] = _numbers(names[column], array)
            elif array.ndim == 2 and ak.all(ak.num(array) == counts):
                hits[column] = _numbers(names[column], ak.flatten(array))
            else:
                raise ValueError(f"branch '{names[column]}' lacks one value for each of '{names['wire']}'")
        _check_wires(hits, chamber)
        yield from pack_events(events, hits, chamber)


def _numbers(branch: str, array: Any) -> Any:
    if array.ndim != 1:
        raise ValueError(f"branch '{branch}' has a vector where one number is needed")
    return array.to_numpy()


def _check_wires(hits: Table, chamber: Chamber) -> None:
    """Numbering from 1, or across layers, would otherwise pass for hits elsewhere in the chamber."""
    layer, wire = (exact(name, hits[name], "<u2") for name in ("layer", "wire"))
    lacking = wire >= np.array([*chamber.wires, 0]).take(layer, mode="clip")
    if lacking.any():
        raise ValueError(
            f"the chamber has no wire {wire[lacking][0]} in layer {layer[lacking][0]}: "
            "both count from 0, and --geometry gives another chamber than STCF"
        )


def main(command_line: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="mdctrig-root", description=__doc__)
    parser.add_argument("input", nargs="+", metavar="IN.root")
    parser.add_argument("-o", "--output", required=True, metavar="OUT.hits")
    parser.add_argument("--tree", help="needed if a file has several")
    parser.add_argument("--geometry", metavar="G.csv", help="the chamber (default: STCF)")
    group = parser.add_argument_group(
        "branches", f"Each defaults to the branch of its own name. --event {ENTRY} numbers events by entry."
    )
    for column in _COLUMNS:
        need = "required" if column in _REQUIRED else "optional"
        group.add_argument(f"--{column.replace('_', '-')}", metavar="BRANCH", help=need)
    arguments = parser.parse_args(command_line)
    branches = {column: name for column in _COLUMNS if (name := getattr(arguments, column))}
    if arguments.event == ENTRY and len(arguments.input) > 1:
        parser.error(f"--event {ENTRY} would give the events of several files the same numbers")

    def frames(chamber: Chamber) -> Iterator[Frame]:
        with tqdm(unit=" events", disable=None, leave=False) as progress:
            for path in arguments.input:
                for frame in read_root(path, arguments.tree, branches, chamber):
                    progress.update(len(frame))
                    yield frame

    try:
        chamber = Chamber.from_csv(arguments.geometry) if arguments.geometry else STCF
        events = write_frames(arguments.output, frames(chamber))
    except (OSError, ValueError) as error:
        sys.exit(f"mdctrig-root: {error}")
    print(f"{arguments.output}: {events} events of {chamber}")
