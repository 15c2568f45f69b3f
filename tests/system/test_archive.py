"""The relocatable archive, in a root that holds nothing else but a C library.

Under `tools/test conda` that is glibc 2.34, and otherwise the host's.
"""

import os
import shutil
from pathlib import Path

import pytest
from conftest import BIN, call
from harness import CONDA, SANITIZED, in_namespaces

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is never packed")

LOADER = "ld-linux-x86-64.so.2"
C_LIBRARY = LOADER, "libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "libresolv.so.2", "librt.so.1"
PLACE = "opt/any place"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    said = call("cmake", "--build", BIN.parent, "--target", "archive")
    assert not CONDA or "for glibc 2.34 or later" in said
    archive = max(BIN.parent.glob("packages/*.tar.gz"), key=os.path.getmtime)
    (folder / PLACE).mkdir(parents=True)
    call("tar", "--directory", folder / PLACE, "--strip-components=1", "-xf", archive)

    source = Path(os.environ["CONDA_BUILD_SYSROOT"], "lib64") if CONDA else Path("/lib/x86_64-linux-gnu")
    (folder / "lib64").mkdir()
    (folder / "lib").symlink_to("lib64")
    (folder / "proc").mkdir()
    for name in C_LIBRARY:
        shutil.copy(source / name, folder / "lib64")
    return folder


def test_it_streams_events_through_the_daemon_with_nothing_but_a_c_library(root, rig):
    # The loader learns from /proc where a program is.
    inside = *in_namespaces("--pid", "--kill-child", "--mount-proc"), f"--root={root}"
    mdctrig, mdctrigd = f"/{PLACE}/bin/mdctrig", f"/{PLACE}/bin/mdctrigd"
    if CONDA:
        assert "version 2.34" in call(*inside, "/lib64/libc.so.6")

    call(*inside, mdctrig, "simulate", "--events", 500, "-o", "in.hits")
    daemon = rig.daemon("--library", f"/{PLACE}/share/mdctrig/stcf.tpl", binary=mdctrigd, prefix=inside)
    receive = "receive", "--from", daemon.output, "--events", 500, "-o", "kept.csv"
    consumer = rig.start([mdctrig, *receive], prefix=inside)
    rig.start([mdctrig, "send", "in.hits", "--to", daemon.input], prefix=inside).succeed()
    consumer.succeed()

    call(BIN / "mdctrig", "match", root / "in.hits", "--backend", "reference", "-o", "expected.csv")
    kept, expected = (
        sorted(Path(name).read_text().splitlines()) for name in (root / "kept.csv", "expected.csv")
    )
    assert len(kept) > 10_000 and kept == expected


def test_it_has_the_units_and_the_licences_of_what_it_bundles(root):
    assert (root / PLACE / "lib/systemd/system/mdctrigd@.service").exists()
    licences = root / PLACE / "share/doc/mdctrig/licences"
    index = (licences / "README").read_text()
    packages = [line.split("\t")[0] for line in index.splitlines() if "\t" in line]
    for part in "zmq", "sodium", "krb5", "systemd", "tbb", "fmt", "gcc", "boost", "cli11", "json", "chart":
        assert any(part in package for package in packages), part
    for package in packages:
        texts = (
            file.read_text(errors="replace") for file in (licences / package).rglob("*") if file.is_file()
        )
        assert any("licen" in text.lower() or "copyright" in text.lower() for text in texts), package
