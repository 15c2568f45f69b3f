"""Input past a limit, much of it endless, is refused by name before it can use up memory or time."""

import os
import resource
import struct
import subprocess
from pathlib import Path

import mdctrig
import pytest
from conftest import refusal, run
from frame_header import Header, bare_frame_size
from harness import SANITIZED
from xxhash import xxh3_64_intdigest

GEOMETRY = "layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n"
HITS = "event,layer,wire\n"


def capped_refusal(*arguments, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (60 if SANITIZED else 5,) * 2)
        if not SANITIZED:  # A sanitizer reserves terabytes.
            resource.setrlimit(resource.RLIMIT_DATA, (200 << 20,) * 2)

    return refusal(*arguments, preexec_fn=cap, **options)


@pytest.mark.parametrize(
    ("command", "start", "repeated", "cause"),
    [
        ("convert in.csv -o out.hits", HITS, "1,2,3\n", "too many hits for a frame of 4 MiB"),
        ("convert in.csv -o out.hits", HITS, "1", "longer than the limit of 1 MiB"),
        ("convert in.csv -o out.hits", HITS, ",", "longer than the limit of 1 MiB"),
        ("convert in.csv -o out.hits", HITS + '"', "1\n", "longer than the limit of 1 MiB"),
        ("convert in.csv -o out.hits", "", "a title\n", "no header line"),
        ("convert in.csv -o out.hits", "", "x", "no header line"),
        ("convert hits.csv --geometry in.csv -o out.hits", GEOMETRY, "0,0,8,1,0,0\n", "comes twice"),
        ("library import in.csv -o out.tpl", "trigger,recovery\n", "0x1,0x1\n", "4096"),
        ("library show in.tpl", "MDCL", "x", "larger than the limit"),
    ],
)
def test_endless_input(command, start, repeated, cause):
    Path("hits.csv").write_text(HITS)
    for name in "in.csv", "in.tpl":
        os.symlink("/dev/stdin", name)
    script = 'printf %s "$1"; while printf %s "$2"; do :; done'
    with subprocess.Popen(
        ["sh", "-c", script, "sh", start, repeated * 4096], stdout=subprocess.PIPE
    ) as source:
        assert cause in capped_refusal(*command.split(), stdin=source.stdout)


@pytest.mark.parametrize(
    ("layers", "rows", "wires", "cause"),
    [(64, 8, 1024, None), (65, 8, 8, "63"), (1, 1, 1025, "1024"), (9, 9, 8, "8 layers"), (33, 1, 8, "31")],
)
def test_chamber_at_and_past_its_limits(layers, rows, wires, cause):
    table = "".join(f"{layer},{layer // rows},{wires},{100 + layer},0,0\n" for layer in range(layers))
    Path("g.csv").write_text(GEOMETRY + table)
    Path("hits.csv").write_text(HITS + "1,63,1023\n")
    command = "convert", "hits.csv", "--geometry", "g.csv", "-o", "out.hits"
    if cause:
        assert cause in capped_refusal(*command)
    else:
        assert "65536 wires" in run(*command)


@pytest.mark.parametrize(("events", "hits"), [(1025, 0), (1, 129 << 20), (1, 2**31 - 1024)])
def test_frame_that_claims_too_much(events, hits):
    header = Header.from_bytes(next(mdctrig.pack_hits({"event": [1], "layer": [0], "wire": [0]})).to_bytes())
    header = header._replace(events=events, hits=hits, size=bare_frame_size(events, hits))
    Path("in.hits").write_bytes(header.to_bytes())
    os.truncate("in.hits", header.size)
    assert "oversized" in capped_refusal("match", "in.hits", "--threads", 1, "-o", "out.hits")


@pytest.mark.parametrize("offset", [8, 12, 16], ids=["layers", "templates", "notes"])
def test_blob_that_claims_too_much(offset):
    Path("l.csv").write_text("trigger,recovery\n0x1,0xffffffffffff\n")
    run("library", "import", "l.csv", "-o", "l.tpl")
    blob = bytearray(Path("l.tpl").read_bytes()[:-8])
    struct.pack_into("<I", blob, offset, 2**32 - 1)
    Path("l.tpl").write_bytes(blob + struct.pack("<Q", xxh3_64_intdigest(blob)))
    assert "malformed" in capped_refusal("library", "show", "l.tpl")


@pytest.mark.parametrize("flag", ["--config", "--library", "--key"])
def test_endless_file_given_to_the_daemon(flag):
    assert "/dev/zero is larger than the limit" in capped_refusal(
        "--check", flag, "/dev/zero", name="mdctrigd"
    )
