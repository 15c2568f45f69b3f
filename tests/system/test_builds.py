"""Checks the CUDA build without a GPU, and builds with toolkits, drivers and libraries unlike ours."""

import json
import os
import re
import shutil
import subprocess
from importlib.metadata import files
from pathlib import Path

import pytest
from conftest import BIN, ROOT, call, program, refusal, run
from harness import SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build has no CUDA")

BARE = "-GNinja", "-DMDCTRIG_TRAINER=OFF", "-DMDCTRIG_TESTS=OFF", "-DMDCTRIG_PYTHON=OFF"


def has_cuda(build):
    return "kernels.cu" in Path(build, "compile_commands.json").read_text()


needs_cuda = pytest.mark.skipif(not has_cuda(BIN.parent), reason="built without CUDA")


def nvidia_program(name):
    """The path of a program from the latest CUDA release, which tools/requirements.txt installs."""
    (path,) = (file.locate() for file in files(f"nvidia-cuda-{name}") if file.name == name)
    return path


def configure_with(script, **environment):
    """Configures a build whose nvcc is this shell script."""
    nvcc = Path("toolkit/nvcc").resolve()
    nvcc.parent.mkdir()
    nvcc.write_text(f"#!/bin/sh\n{script}\n")
    nvcc.chmod(0o755)
    unset = "CUDACXX", "CUDAHOSTCXX", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS"
    environment |= {name: value for name, value in os.environ.items() if name not in unset}
    environment["PATH"] = f"{nvcc.parent}:{os.environ['PATH']}"
    command = "cmake", "-S", ROOT, "-B", "b", *BARE
    done = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return done.returncode, " ".join(done.stdout.split())


@needs_cuda
@pytest.mark.parametrize("name", ["mdctrigd", "mdctrig"])
def test_programs_hold_kernels_for_the_gpus_of_farms_and_ptx_for_later_ones(name):
    cuobjdump = nvidia_program("cuobjdump")
    usage = call(cuobjdump, "--dump-resource-usage", program(name))
    images = [image for image in usage.split("Fatbin ") if image.startswith("elf") and "decide" in image]
    assert {re.search(r"arch = (\w+)", image)[1] for image in images} == {"sm_75", "sm_80", "sm_86", "sm_90"}
    for stack, static_shared in re.findall(r"STACK:(\d+) SHARED:(\d+)", usage):
        # No register is spilled, and the emulated device allows for enough shared memory.
        assert int(stack) == 0 and int(static_shared) <= 3072
    assert "sm_90.ptx" in call(cuobjdump, "--list-ptx", program(name))


@needs_cuda
def test_what_nvcc_compiles_calls_nothing_in_the_cpp_runtime():
    (kernels,) = BIN.parent.glob("shared/**/kernels.cu.o")
    called = call("nm", "--undefined-only", "--just-symbols", kernels).split()
    assert "cudaGetLastError" in called and not [name for name in called if name.startswith("_Z")]


def test_an_old_toolkit_gives_a_build_without_cuda_and_says_why():
    status, said = configure_with("echo 'Cuda compilation tools, release 11.8, V11.8.89'")
    assert status == 0 and "toolkit/nvcc is of CUDA 11.8, and mdctrig needs 12.0 or later" in said
    assert not has_cuda("b")
    call("ninja", "-C", "b", f"{ROOT}/shared/trigger/chain/cuda/absent.cpp^")


@needs_cuda
def test_an_nvcc_that_refuses_our_compiler_gets_an_older_one():
    refuses_ours = """for word; do
      case $word in */[cg]++ | */g++-*)
        [ "$("${word#-ccbin=}" -dumpversion | cut -d. -f1)" -lt 16 ] || exit 1 ;;
      esac
    done"""
    status, said = configure_with(f'{refuses_ours}\nexec {shutil.which("nvcc")} "$@"')
    assert status == 0 and has_cuda("b"), said
    (host,) = re.findall(r"CMAKE_CUDA_HOST_COMPILER:\w+=(.+)", Path("b/CMakeCache.txt").read_text())
    assert int(call(host, "-dumpversion").split(".")[0]) < 16


def test_an_nvcc_that_takes_no_compiler_stops_the_build_and_says_what_to_set():
    status, said = configure_with("""[ "$1" = --version ] && echo 'release 13.0' && exit
    echo 'unsupported GNU version' >&2; exit 1""")
    assert status != 0
    for words in "Set CUDAHOSTCXX", "-DMDCTRIG_CUDA=OFF", "unsupported GNU version":
        assert words in said


def test_the_latest_nvcc_compiles_the_kernels_with_our_compiler():
    host = os.environ.get("CXX", "c++")
    flags = "-std=c++20", "--expt-relaxed-constexpr", "-arch=sm_90", "-Werror=all-warnings"
    source = ROOT / "shared/trigger/chain/cuda/kernels.cu"
    includes = [f"-I{folder}" for folder in (BIN.parent / "include").iterdir()]
    call(nvidia_program("nvcc"), "-ccbin", host, *flags, *includes, "-c", source)
    assert "launch_decide" in call("nm", "kernels.o")


@pytest.mark.parametrize(("tool", "says"), [("c++", "12.2.0"), ("cmake", "cmake version 3.25.1")])
def test_setup_says_in_one_line_how_to_get_tools_that_are_too_old(tool, says):
    Path(tool).write_text(f"#!/bin/sh\necho {says}\n")
    Path(tool).chmod(0o755)
    environment = os.environ | {"PATH": f"{os.getcwd()}:{os.environ['PATH']}", "CXX": ""}
    assert "gxx=16 cmake=4.4" in refusal(name=ROOT / "tools/setup", env=environment)


@needs_cuda
def test_an_old_driver_is_refused_with_both_versions_and_auto_takes_the_cpu():
    Path("driver.c").write_text("int cuDriverGetVersion(int* version) { *version = 11040; return 0; }\n")
    call("cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1")
    environment = os.environ | {"LD_LIBRARY_PATH": os.getcwd()}
    both = r"the driver is for CUDA 11\.4, but this build needs 1[2-9]\.\d"

    assert re.search(both, refusal("--check", "--backend", "cuda", name="mdctrigd", env=environment))
    assert re.search(rf"cpu .*{both}", call(program("mdctrigd"), "--check", env=environment))
    run("simulate", "--events", 1, "-o", "in.hits")
    assert re.search(
        both, refusal("match", "in.hits", "--backend", "cuda", "-o", "out.hits", env=environment)
    )


def test_xxhash_need_not_have_its_dispatcher():
    call("cmake", "-S", ROOT, "-B", "b", *BARE, "-DMDCTRIG_CUDA=OFF", "-DMDCTRIG_XXHASH_DISPATCHES=OFF")
    call("ninja", "-C", "b", f"{ROOT}/shared/base/io/bytes.cpp^")
    symbols = call("nm", "--undefined-only", *Path("b").rglob("bytes.cpp.o")).split()
    assert [name for name in symbols if name.startswith("XXH")] == ["XXH3_64bits"]


@pytest.mark.parametrize(
    ("folder", "may_include", "may_not"),
    [
        ("transport/link", "event/frame", "chain/backend"),
        ("data/event", "chamber/chamber", "library/library"),
        ("trigger/filter", "chain/backend", "link/sender"),
    ],
)
def test_a_library_can_include_only_what_it_links(folder, may_include, may_not):
    commands = json.loads((BIN.parent / "compile_commands.json").read_text())
    (command, *_) = [one["command"] for one in commands if f"/shared/{folder}/" in one["file"]]
    compiler = [os.environ.get("CXX", "c++"), "-std=c++23", "-E", *re.findall(r"-I\S+", command), "file.cpp"]

    Path("file.cpp").write_text(f'#include "mdctrig/{may_include}.hpp"\n')
    call(*compiler)
    Path("file.cpp").write_text(f'#include "mdctrig/{may_not}.hpp"\n')
    assert "No such file" in subprocess.run(compiler, capture_output=True, text=True).stderr
