import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BIN, ROOT, program, run

pytestmark = pytest.mark.skipif(
    not Path(program("mdctrig-train")).exists(), reason="built without the trainer"
)


def study(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tools"), "MDCTRIG_BIN": str(BIN)}
    command = [sys.executable, "-m", "studies", "--quick", "-o", "study", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_quick_study_writes_a_whole_report():
    layers = "".join(f"{i},{i // 6},128,{200 + 11 * i},0,0\n" for i in range(12))
    Path("chamber.csv").write_text("layer,superlayer,wires,radius_mm,phi0_rad,stereo_rad\n" + layers)
    run("simulate", "--geometry", "chamber.csv", "--events", 20, "-o", "theirs.csv")
    done = study("--compare", "<i>$x^", "theirs.csv", "chamber.csv", "1")
    assert done.returncode == 0, done.stderr

    page = Path("study/report.html").read_text()
    assert re.findall(r'src="(\w+)', page) == ["data"] * 8
    assert "&lt;i&gt;$x^" in page
    tables = {f"table{n}" for n in (1, 2, 3, 4)} | {f"figure{n}" for n in (4, 5, 6, 7)}
    assert {path.stem for path in Path("study").iterdir()} == tables | {
        "clusters",
        "curves",
        "gallery",
        "second-stage",
        "shipped",
        "triggers",
        "report",
    }
    with open("study/table3.csv") as file:
        geometric = [
            float(row["signal_retention"]) for row in csv.DictReader(file) if row["library"] == "geometric"
        ]
    assert geometric[0] > geometric[1] + 0.05, "missing hits must cost an ideal library dearly"


def test_a_failure_is_named_and_leaves_nothing():
    done = study("--compare", "theirs", "missing.csv", "nowhere.csv", "1")
    assert done.returncode == 1
    assert "nowhere.csv" in done.stderr.splitlines()[-1]
    assert not list(Path("study").iterdir())
