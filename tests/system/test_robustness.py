"""The shipped libraries lose no kind of track. Those of release 1.1 do, and must still decide as they did."""

import hashlib
import sys
from pathlib import Path

import mdctrig
import pytest
from conftest import BIN, ROOT, run

sys.path.insert(0, str(ROOT / "tools"))
from studies import robustness
from studies.lab import QUICK, Lab

RELEASE_1_1 = ROOT / "tests" / "shared" / "stored" / "release-1.1"
CONDITIONS = "condition,layer,wire,value\nnoisy,3,all,\ndead,20,0..63,\ntdc_min,,,-50\n"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    made = robustness.Cases(Lab(BIN, tmp_path_factory.mktemp("cases"), QUICK), events=500, seed=7)
    return {case.name: case for case in made.trained_for() + made.not_trained_for()}


# The limits leave room for the scatter of 500 events.
@pytest.mark.parametrize(
    ("name", "least", "old_library"),
    [
        ("two tracks from 680 to 750 mm", 0.97, "stcf"),
        ("a muon that ends after superlayer 0", 0.92, "stcf"),
        ("pipijpsi-ee, worst dead superlayer", 0.985, "stcf"),
        ("hits on a board that fires whole", 0.97, "stcf"),
        ("times 200 ns early or late", 0.985, "stcf-timed"),
        ("superlayer 1's map turned by 32 wires", 0.97, "stcf"),
        ("all stereo superlayers dead", 0.95, "stcf"),
        ("a bent drift with a long tail", 0.97, "stcf-timed"),
    ],
)
def test_the_shipped_libraries_keep_what_release_1_1_loses(cases, name, least, old_library):
    libraries = "shipped", "shipped-timed", RELEASE_1_1 / f"{old_library}.tpl"
    shipped, timed, old = robustness.judge(cases[name], [mdctrig.Matcher(one) for one in libraries])
    assert old.retention < least <= min(shipped.retention, timed.retention)


@pytest.mark.parametrize(
    ("library", "conditions", "digest"),
    [
        ("stcf", False, "4601c75f1b436fe4"),
        ("stcf", True, "bcc51f5cf2b12e2d"),
        ("stcf-timed", False, "73c85c2498a98fa8"),
        ("stcf-timed", True, "230ffdea50878b47"),
    ],
)
def test_the_libraries_of_release_1_1_give_their_own_bytes(library, conditions, digest):
    Path("conditions.csv").write_text(CONDITIONS)
    options = ["--library", RELEASE_1_1 / f"{library}.tpl", *["--conditions", "conditions.csv"] * conditions]
    run("match", RELEASE_1_1 / "events.hits", *options, "-o", "kept.hits")
    assert hashlib.sha256(Path("kept.hits").read_bytes()).hexdigest().startswith(digest)
