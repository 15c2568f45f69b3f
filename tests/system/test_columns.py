"""A hit column of any width, added as one line, works everywhere: see tests/columns."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN, run
from peers import FRAMES, RECEIPT, RECEIVER, SENDER, RawPeer

PROGRAM = BIN.parent / "tests" / "bin" / "mdctrig-more-columns"


def convert(source, target):
    subprocess.run([PROGRAM, "convert", source, target], check=True)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_new_columns_travel_through_csv_frames_the_daemon_and_the_compaction(rig, backend):
    run("simulate", "--events", 20, "--no-tdc", "--no-truth", "-o", "wires.csv")
    run("match", "wires.csv", "-o", "kept-wires.csv")
    hits, kept = (Path(name).read_text().splitlines()[1:] for name in ("wires.csv", "kept-wires.csv"))
    decision = "," + kept[0].rsplit(",", 1)[1]
    kept = [row.removesuffix(decision) for row in kept]
    assert 0 < len(kept) < len(hits)
    random = np.random.default_rng(1)
    values = {
        hit: f"{index},{random.integers(-128, 128)},{random.integers(1 << 16)},{random.uniform(1, 2)!r}"
        for index, hit in enumerate(hits)
    }

    def table(rows, decision=""):
        header = f"run,event,layer,wire,tdc,quality,width,weight,flags{decision and ',decision'}\n"
        return header + "".join(f"{row.removesuffix(',0')},{values[row]},0{decision}\n" for row in rows)

    Path("in.csv").write_text(table(hits))
    convert("in.csv", "in.hits")
    assert Path("in.hits").read_bytes()[4:6] == b"\2\0"  # Version 1 cannot hold the new columns.
    daemon = rig.daemon("--backend", backend, "--library", "shipped", "--link-timeout", 3600, binary=PROGRAM)
    producer, consumer = (rig.enter_context(RawPeer(end)) for end in (daemon.input, daemon.output))
    consumer.greet(RECEIVER)
    consumer.send(RECEIPT, struct.pack("<QQ", 1024, 1 << 24))
    producer.greet(SENDER)
    producer.expect(RECEIPT)
    producer.send_frames({0: Path("in.hits").read_bytes()})
    Path("out.hits").write_bytes(consumer.expect(FRAMES)[16:])
    convert("out.hits", "out.csv")
    assert Path("out.csv").read_text() == table(kept, decision)
