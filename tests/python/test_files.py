"""Frames and event files. The package and the programs each read what the other wrote."""

import pickle
from dataclasses import replace
from pathlib import Path

import mdctrig
import numpy as np
import pytest
from conftest import run

from .samples import lists, random_hits, read_csv


def test_both_languages_write_the_same_bytes():
    hits = random_hits(1030)
    assert mdctrig.write_frames("python.hits", mdctrig.pack_hits(hits)) == 1030
    run("convert", "python.hits", "-o", "all.csv")
    assert lists(read_csv("all.csv"), hits) == lists(hits)
    run("convert", "all.csv", "-o", "cpp.hits")
    assert Path("cpp.hits").read_bytes() == Path("python.hits").read_bytes()


def test_output_of_the_trigger_reads_as_its_csv_does():
    mdctrig.write_frames("in.hits", mdctrig.pack_hits(random_hits(20), events_per_frame=7))
    run("match", "in.hits", "-o", "kept.hits")
    run("match", "in.hits", "-o", "kept.csv", "--segments", "segments.csv")
    assert lists(mdctrig.read_hits("kept.hits")) == read_csv("kept.csv")
    assert lists(mdctrig.read_segments("kept.hits")) == read_csv("segments.csv")
    mdctrig.write_frames("copy.hits", mdctrig.read_frames("kept.hits"))
    assert Path("copy.hits").read_bytes() == Path("kept.hits").read_bytes()


def test_every_cut_and_every_changed_byte_is_refused():
    data = next(mdctrig.pack_hits({"event": [1], "layer": [2], "wire": [3], "tdc": [4]})).to_bytes()
    for at in range(len(data)):
        Path("cut.hits").write_bytes(data + data[: at or 1])
        with pytest.raises(mdctrig.FrameError, match=f"cut.hits: the frame at byte {len(data)} is cut short"):
            mdctrig.read_hits("cut.hits")
        with pytest.raises(mdctrig.FrameError):
            mdctrig.Frame.from_bytes(data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :])


def test_a_csv_is_read_and_written_and_a_missing_file_is_pythons_error():
    Path("hits.csv").write_text("Event;Layer;Cell\n1;2;3\n")
    frames = mdctrig.read_frames("hits.csv", layout=mdctrig.Layout(columns={"wire": "cell"}))
    mdctrig.write_frames("out.csv", frames)
    assert read_csv("out.csv") == {"run": [0], "event": [1], "layer": [2], "wire": [3], "flags": [0]}
    with pytest.raises(FileNotFoundError):
        mdctrig.read_hits("none.hits")
    with pytest.raises(FileNotFoundError):
        mdctrig.write_frames("none/out.hits", [])


def test_columns_are_views_that_keep_their_frame_alive():
    mdctrig.write_frames("in.hits", mdctrig.pack_hits(hits := random_hits(3)))
    [frame] = mdctrig.read_frames("in.hits")
    assert frame.tdc.ctypes.data - frame.wires.ctypes.data == frame.wires.nbytes
    data, tdc = frame.to_bytes(), frame.tdc
    assert pickle.loads(pickle.dumps(frame)).to_bytes() == data
    del frame
    list(mdctrig.pack_hits(random_hits(3, seed=2)))  # This would reuse the memory, had it been freed.
    assert tdc.tolist() == hits["tdc"].tolist()

    view = mdctrig.Frame.from_bytes(data).tdc
    assert np.shares_memory(view, np.frombuffer(data, np.uint8)) and not view.flags.writeable
    assert mdctrig.Frame.from_bytes(memoryview(b"-" + data)[1:]).to_bytes() == data


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"numbers": []}, "1 to 1024 events, not 0"),
        ({"flags": None}, "flags has 0 values, and the frame needs 2"),
        ({"hit_begin": [0, 300, 216]}, "hit_begin does not rise from 0 to 216"),
        ({"segment_windows": [1]}, "segment_begin has 0 values"),
        ({"wires": [65536] * 216}, "wires has 65536"),
        ({"source": -1}, "source is not a whole number"),
    ],
)
def test_a_frame_that_contradicts_itself_never_reaches_the_chain(change, cause):
    [frame] = mdctrig.pack_hits(random_hits(2))
    with pytest.raises(mdctrig.FrameError, match=cause):
        mdctrig.match(replace(frame, **change))


def test_a_failed_write_leaves_the_old_file(tmp_path):
    Path("out.hits").write_text("old")
    good, bad = mdctrig.pack_hits(random_hits(2), events_per_frame=1)
    bad.tdc = bad.tdc[1:]
    with pytest.raises(mdctrig.FrameError, match="tdc has 107 values"):
        mdctrig.write_frames("out.hits", [good, bad])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.hits", "old")]
