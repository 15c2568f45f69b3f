"""Builds for GPUs, as far as can be known without one, and toolkits, drivers and libraries unlike ours."""

import os
import re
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


@needs_cuda
@pytest.mark.parametrize("name", ["mdctrigd", "mdctrig"])
def test_programs_hold_kernels_for_the_gpus_of_farms_and_ptx_for_later_ones(name):
    (cuobjdump,) = (file.locate() for file in files("nvidia-cuda-cuobjdump") if file.name == "cuobjdump")
    usage = call(cuobjdump, "--dump-resource-usage", program(name))
    images = [image for image in usage.split("Fatbin ") if image.startswith("elf") and "decide" in image]
    assert {re.search(r"arch = (\w+)", image)[1] for image in images} == {"sm_75", "sm_80", "sm_86", "sm_90"}
    assert "sm_90.ptx" in call(cuobjdump, "--list-ptx", program(name))


def test_an_old_toolkit_gives_a_build_without_cuda_and_says_why():
    nvcc = Path("toolkit/nvcc").resolve()
    nvcc.parent.mkdir()
    nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
    nvcc.chmod(0o755)
    environment = os.environ | {"PATH": f"{nvcc.parent}:{os.environ['PATH']}", "CUDACXX": ""}

    said = call("cmake", "-S", ROOT, "-B", "b", *BARE, env=environment)
    assert f"Building without CUDA: {nvcc} is of CUDA 11.8, and mdctrig needs 12.0 or later" in said
    assert not has_cuda("b")
    call("ninja", "-C", "b", f"{ROOT}/shared/chain/cuda/absent.cpp^")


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
    call("ninja", "-C", "b", f"{ROOT}/shared/io/bytes.cpp^")
    symbols = call("nm", "--undefined-only", *Path("b").rglob("bytes.cpp.o")).split()
    assert [name for name in symbols if name.startswith("XXH")] == ["XXH3_64bits"]
