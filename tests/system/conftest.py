"""Black-box tests run the programs in $MDCTRIG_BIN, by default build/bin."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("MDCTRIG_BIN", ROOT / "build" / "bin")).resolve()

#: The folder with the built Python package. A sanitized build has none, and borrows the release build's.
PACKAGE = BIN.parent / "python" if (BIN.parent / "python").is_dir() else ROOT / "build" / "python"
sys.path.insert(0, str(PACKAGE))


def program(name):
    return str(BIN / name)


def run(*arguments, name="mdctrig", **options):
    """Runs a command that must succeed, and returns what it printed."""
    done = subprocess.run([program(name), *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def call(*command, **options):
    """Runs any command that must succeed, and returns all that it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def refusal(*arguments, name="mdctrig", **options):
    """Runs a command that must fail with one line, and returns that line."""
    done = subprocess.run([program(name), *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode > 0, done.stdout + done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rig(in_scratch_folder):
    """Starts daemons and their peers, and kills what is left of them afterwards."""
    from harness import Rig

    with Rig() as started:
        yield started
