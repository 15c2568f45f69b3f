"""The installed tree and the Debian packages, away from the checkout and the build folder."""

import gzip
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from conftest import BIN, ROOT, call
from harness import CONDA, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is never installed")

RUNTIME = "libstdc++.so.6", "libgcc_s.so.1"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if CONDA:
        pytest.skip("Debian's packages are made with Debian's libraries")
    folder = tmp_path_factory.mktemp("packages")
    call("cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


@pytest.fixture(scope="module")
def root(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    if CONDA:
        call("cmake", "--install", BIN.parent, "--prefix", folder / "usr")
        call("env", f"DESTDIR={folder}", "cmake", "--install", BIN.parent, "--component", "settings")
    else:
        for package in request.getfixturevalue("packages").values():
            call("dpkg-deb", "--extract", package, folder)
    return folder


def test_the_daemons_package_needs_no_libtorch_and_spares_edited_settings(packages, root):
    depends = call("dpkg-deb", "--field", packages["mdctrig"], "Depends")
    assert "libzmq5" in depends and not re.search("torch|blas|cuda|nvidia", depends)
    conffiles = call("dpkg-deb", "--info", packages["mdctrig"], "conffiles").split()
    assert sorted(conffiles) == sorted(
        f"/etc/mdctrig/{path.name}" for path in (root / "etc/mdctrig").iterdir()
    )


@pytest.mark.parametrize("package", ["mdctrig", "mdctrig-trainer"])
def test_a_packages_programs_bring_their_own_cpp_runtime_and_load_no_other(packages, package):
    call("dpkg-deb", "--extract", packages[package], "node")
    # Put unusable runtime libraries on LD_LIBRARY_PATH, to show that the programs load their own.
    Path("old").mkdir()
    for name in RUNTIME:
        Path("old", name).write_text("no library")
    environment = os.environ | {"LD_LIBRARY_PATH": str(Path("old").resolve())}

    programs = list(Path("node/usr/bin").iterdir())
    assert programs
    for program in programs:
        assert "mdctrig" in call(program, "--version", env=environment)
        loaded = dict(re.findall(r"(\S+) => (\S+)", call("ldd", program)))
        for name in RUNTIME:
            assert Path(loaded[name]).resolve() == Path("node/usr/lib", package, name).resolve()
    assert "Runtime Library Exception" in Path("node/usr/share/doc", package, "gcc-runtime.txt").read_text()


def test_manual_pages_cover_options_and_subcommands(root):
    for name, text in ("mdctrigd", r"\-\-batch\-deadline\-ms"), ("mdctrig", "MDCTRIG LIBRARY IMPORT"):
        assert text in gzip.decompress((root / f"usr/share/man/man1/{name}.1.gz").read_bytes()).decode()


def test_units_verify_and_are_well_confined(root):
    shutil.copytree("/usr/lib/systemd/system", "host/usr/lib/systemd/system", symlinks=True)
    shutil.copytree(root, "host", dirs_exist_ok=True)
    analyze = "systemd-analyze", f"--root={Path('host').resolve()}"
    assert call(*analyze, "verify", "--man=no", "mdctrigd@gpu0.service", "mdctrig-nvidia.service") == ""
    report = call(
        *analyze, "security", "--offline=yes", "--threshold=29", "--json=short", "mdctrigd@gpu0.service"
    )
    settings = {row["json_field"]: row["set"] for row in json.loads(report.splitlines()[0])}
    assert settings["UserOrDynamicUser"]
    assert not any(settings[name] for name in ("PrivateDevices", "ProcSubset", "MemoryDenyWriteExecute"))


def test_examples_build_against_the_installed_tree_and_run_the_main_job(root, rig):
    for path in (root / "usr/lib").rglob("*.cmake"):
        assert str(ROOT) not in path.read_text(), path
    call(
        "cmake",
        "-S",
        root / "usr/share/mdctrig/examples",
        "-B",
        "b",
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={root}/usr",
    )
    call("cmake", "--build", "b")

    shutil.copytree(root / "etc/mdctrig", "etc")
    shutil.copy(root / "usr/share/mdctrig/stcf.tpl", "etc/library.tpl")
    mdctrig, mdctrigd = root / "usr/bin/mdctrig", root / "usr/bin/mdctrigd"
    assert "are good" in call(mdctrigd, "--config", "etc/gpu0.conf", "--backend", "cpu", "--check")
    daemon = rig.daemon("--config", "etc/cpu.conf", "--library", "etc/library.tpl", binary=mdctrigd)

    producer = rig.start(["b/producer", daemon.input])
    printed = rig.start(["b/consumer", daemon.output]).succeed()
    assert "acknowledged" in producer.succeed()
    # Each of the 1000 tracks crosses all eight superlayers.
    assert len(set(re.findall(r"event (\d+) superlayer (\d)", printed))) == 8000

    call(mdctrig, "simulate", "--events", 50, "-o", "in.hits")
    counts = call("b/in_process", "in.hits").strip()
    assert counts.startswith("50 events") and counts in call(mdctrig, "match", "in.hits", "-o", "kept.hits")


def test_the_installed_headers_are_those_that_the_manual_and_the_examples_lead_to(root):
    pages = [
        *(ROOT / "docs").glob("*.md"),
        ROOT / "tools/python/README.md",
        *(ROOT / "tools/examples").iterdir(),
    ]
    named = {name for page in pages for name in re.findall(r"mdctrig/\w+/\w+\.hpp", page.read_text())}
    Path("all.cpp").write_text("".join(f"#include <{name}>\n" for name in named))
    include = root / "usr/include"
    used = call(os.environ.get("CXX", "c++"), "-std=c++23", "-M", "-I", include, "all.cpp").split()
    assert {name for name in used if name.startswith(str(include))} == set(map(str, include.rglob("*.hpp")))


def test_cmake_install_stays_within_its_prefix():
    call(
        "env",
        "DESTDIR=stage",
        "cmake",
        "--install",
        BIN.parent,
        "--prefix",
        "/opt/m",
        "--component",
        "runtime",
    )
    assert [path.name for path in Path("stage").iterdir()] == ["opt"]
    assert "a network" in call("stage/opt/m/bin/mdctrigd", "--check", "--backend", "cpu")
