"""Frames that list their columns, made here from docs/formats.md alone, as a later release might."""

import json
import struct
from pathlib import Path

import mdctrig
import numpy as np
import pytest
import xxhash
from conftest import refusal, run

EVENTS = {
    "events.numbers": np.array([7, 8], "u8"),
    "events.flags": np.array([0, 0x100], "u4"),
    "hits.hit_begin": np.array([0, 2, 3], "u4"),
    "hits.wires": np.array([1, 1025, 2], "u2"),
    "hits.tdc": np.array([10, 20, 30], "i4"),
}
LATER = {"vertices.vertex_begin": np.array([0, 0, 1], "u4"), "vertices.vertex_z_mm": np.array([1.5], "f4")}


def frame(columns, content=1, ending=bytes(40), lengths=None):
    listed = b"".join(
        struct.pack(
            "<34s2sI", name.encode(), values.dtype.str[1:].encode(), (lengths or {}).get(name, len(values))
        )
        for name, values in columns.items()
    )
    body = (
        listed
        + ending
        + b"".join(values.tobytes() + bytes(-values.nbytes % 8) for values in columns.values())
    )
    identity = 0, 0, 0, 0, 5, mdctrig.STCF.id, 0, xxhash.xxh3_64_intdigest(body)
    header = struct.pack("<4sHHIIII4Qq3Q", b"MDCF", 2, content, 96 + len(body), 2, 3, 0, *identity)
    return header + struct.pack("<Q", xxhash.xxh3_64_intdigest(header)) + body


def test_columns_are_found_by_name_and_written_again_as_version_1():
    Path("in.hits").write_bytes(frame(dict(reversed(EVENTS.items()))))
    run("convert", "in.hits", "--event", 8, "-o", "one.hits")
    assert Path("one.hits").read_bytes()[4:6] == b"\1\0"
    run("convert", "in.hits", "-o", "all.csv")
    rows = ["run,event,layer,wire,tdc,flags", "5,7,0,1,10,0", "5,7,1,1,20,0", "5,8,0,2,30,256"]
    assert Path("all.csv").read_text().split() == rows


def test_a_later_releases_table_is_skipped_or_copied_and_never_lost():
    later = frame(EVENTS | LATER)
    Path("in.hits").write_bytes(later)
    assert json.loads(run("info", "in.hits", "--json"))["hits"] == 3
    assert list(mdctrig.read_hits("in.hits")["tdc"]) == [10, 20, 30]
    run("convert", "in.hits", "-o", "copy.hits")
    assert Path("copy.hits").read_bytes() == later

    for command in (
        ("convert", "--event", 8, "-o", "o.hits"),
        ("convert", "-o", "o.csv"),
        ("match", "-o", "o.hits"),
    ):
        assert "a column that this release does not know" in refusal(*command, "in.hits")
    with pytest.raises(mdctrig.FrameError, match="does not know"):
        mdctrig.write_frames("o.hits", mdctrig.read_frames("in.hits"))


@pytest.mark.parametrize(
    "malformed",
    [
        frame(EVENTS, content=0),
        frame(EVENTS, content=3),
        frame(EVENTS, content=0x8001),
        frame(EVENTS, ending=b""),
        frame(EVENTS, ending=bytes(48)),
        frame(EVENTS | LATER, lengths={"vertices.vertex_z_mm": 2**32 - 1}),
        frame(EVENTS | {"hits.tdc": np.array([10, 20], "i4")}),
        frame(EVENTS | {"hits.wires": np.array([1, 2, 3], "u4")}),
        frame(EVENTS | {"hits.hit_begin": np.array([0, 4, 3], "u4")}),
        frame(EVENTS | {f"later.column_{i}": np.array([], "u1") for i in range(251)}),
    ],
    ids=range(10),
)
def test_a_list_that_does_not_fit_the_frame_is_refused(malformed):
    with pytest.raises(mdctrig.FrameError, match="malformed"):
        mdctrig.Frame.from_bytes(malformed)


def test_no_cut_or_changed_byte_goes_unnoticed_and_salvage_finds_the_next_frame():
    whole = frame(EVENTS | LATER)
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            with pytest.raises(mdctrig.FrameError):
                mdctrig.Frame.from_bytes(damaged)
    Path("in.hits").write_bytes(whole[:200] + whole)
    assert "2 events of run 5 are missing" in run("convert", "in.hits", "--salvage", "-o", "out.hits")
    assert Path("out.hits").read_bytes() == whole
