"""Hit and geometry tables as experiments store them."""

from pathlib import Path

import pytest
from conftest import refusal, run

CELL_ID = "--bit-field cellID=system:5,layer:11,cell:16 --column wire=cell"
HITS = "run,event,layer,wire,flags\n0,4,0,0,0\n0,4,1,72,0\n"


def cell_id(layer, cell, system=7):
    return system | layer << 5 | cell << 16


def convert(table, flags, call=run):
    Path("in.csv").write_text(table)
    return call("convert", "in.csv", *flags.split(), "-o", "out.csv")


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("Evt,Layer,Cell\n4,0,0\n4,1,72\n", "--column event=evt,Wire=CELL"),
        ("event,layer,wire,pdg\n4,0,0,mu\n4,1,72,pi\n", "--column pdg="),
        ("event,mdc.layer,mdc.wire,tof.tdc\n4,0,0,5\n4,1,72,6\n", ""),
        ("event,id\n4,0\n4,200\n", "--column channel=id"),
        ("event,id\n4,1\n4,201\n", "--column channel=id --count-from-1 channel"),
        ("event,layer,wire\n4,0,1\n4,1,73\n", "--count-from-1 wire"),
        ("event,layer,wire\n4,1,1\n4,2,73\n", "--count-from-1 layer,wire"),
        (f"event,cellID\n4,{cell_id(0, 0)}\n4,{cell_id(1, 72) | 1 << 63}\n", CELL_ID),
        (f"event,cellID\n4,{cell_id(0, 0):#x}\n4,{cell_id(1, 72) - (1 << 63)}\n", CELL_ID),
        (
            f"event,id\n4,{1 << 48}\n4,{2 << 48 | 72}\n",
            "--bit-field id=wire:-16,layer:48:16 --count-from-1 layer",
        ),
    ],
)
def test_other_forms_give_the_same_hits(table, flags):
    convert(table, flags)
    assert Path("out.csv").read_text() == HITS


def test_decimal_values_take_a_scale():
    convert(
        "event,layer,wire,t,pt\n4,0,0,101.5,0.25\n4,0,1,-0.26,\n",
        "--column tdc=t,pt_mev=pt --scale tdc=10,pt_mev=1000",
    )
    assert Path("out.csv").read_text().splitlines()[1:] == ["0,4,0,0,1015,250,0", "0,4,0,1,-3,0,0"]


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        ("event,layer,cell\n4,0,0\n", "", "columns: wire; for other names"),
        (HITS, "--column tdc=time", "columns: time"),
        (HITS, "--scale tdc=10", "columns: tdc"),
        (HITS, "--column cell=wire", "not 'cell'"),
        (HITS, "--column wire", "OURS=THEIRS"),
        (HITS, "--column wire=", "needs a name"),
        (HITS, "--scale tdc=0", "needs a factor"),
        (HITS, "--count-from-1 wire", 'wire "0" is outside 1 to 1024'),
        (HITS, "--count-from-1 event", "not 'event'"),
        (HITS, "--bit-field id=layer:40,wire:40", "within 64 bits"),
        (HITS, "--bit-field id=layer:8,cell:8", "--column wire=FIELD"),
        ("event,layer,wire,tdc\n4,0,0,101.5\n", "", "--scale"),
        ("event,layer,wire,tdc\n4,0,0,3e8\n", "--scale tdc=10", "is out of range"),
        ("event,id\n4,11520\n", "--column channel=id", "0 to 11519, the channels of STCF"),
        (f"event,cellID\n4,{cell_id(70, 0)}\n", CELL_ID, "has layer 70"),
        (f"event,cellID\n4,{cell_id(0, 0)}\n4,{cell_id(0, 0, 8)}\n", CELL_ID, "is of system 8"),
        ("event,a.layer,a.wire,b.wire\n4,0,0,0\n", "", "a.wire and b.wire"),
        (
            "event,layer,wire\n" + "".join(f"{n},{n % 6},{128 - n // 6}\n" for n in range(60)),
            "",
            "--count-from-1 wire",
        ),
        (
            "event,layer,wire\n" + "".join(f"{n},{48 - n // 6},{n}\n" for n in range(60)),
            "",
            "--count-from-1 layer",
        ),
    ],
)
def test_what_stays_out_of_reach_is_named(table, flags, cause):
    assert cause in convert(table, flags, refusal)


@pytest.mark.parametrize(
    "command",
    [
        "match in.csv -o o.hits",
        "evaluate in.csv",
        "display in.csv -o o.svg",
        "info in.csv",
        "simulate --events 1 --overlay in.csv -o o.hits",
    ],
)
def test_every_command_takes_the_options(command):
    Path("in.csv").write_text("event,id\n4,0\n4,200\n")
    assert "--column" in refusal(*command.split())
    assert "STCF" in run(*command.split(), "--column", "channel=id")


def test_the_built_in_chamber_comes_back_from_its_table():
    run("geometry", "-o", "g.csv")
    assert run("geometry") == Path("g.csv").read_text()
    for flags, output in ((), "a.hits"), (("--geometry", "g.csv"), "b.hits"):
        run("simulate", "--events", 5, *flags, "-o", output)
    assert Path("a.hits").read_bytes() == Path("b.hits").read_bytes()


@pytest.mark.parametrize("first_superlayer", [0, 1])
def test_a_geometry_table_may_count_from_1(first_superlayer):
    header, *rows = (line.split(",") for line in run("geometry").splitlines())
    shifted = ([int(row[0]) + 1, int(row[1]) + first_superlayer, *row[2:]] for row in rows)
    Path("g.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *shifted]))
    run("library", "export", "shipped-templates", "-o", "l.csv")
    command = "library", "import", "l.csv", "--geometry", "g.csv", "-o", "l.tpl"
    assert "--geometry-from-1" in refusal(*command)
    run(*command, "--geometry-from-1")
    assert run("geometry", "--library", "l.tpl") == run("geometry")
