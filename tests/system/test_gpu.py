"""The daemon on the CUDA backend: on the emulated device, and on a GPU if there is one."""

import signal
from pathlib import Path

import pytest
from conftest import program, run
from harness import EMULATED_DAEMON, PATIENT, has_gpu, headers, install


def results(path):
    return [(header.decision, header.body_checksum) for header in headers(path)]


def reference(events, *options):
    run("match", events, *options, "--backend", "reference", "-o", "expected.hits")
    return results("expected.hits")


@pytest.fixture(params=["emulated", "gpu"])
def binary(request):
    if request.param == "gpu" and not has_gpu():
        pytest.skip("needs a GPU")
    return EMULATED_DAEMON if request.param == "emulated" else program("mdctrigd")


def test_it_gives_the_references_bytes_across_reloads_that_allocate_nothing(rig, binary):
    run("simulate", "--channel", "mix", "--events", 100, "-o", "in.hits")
    Path("conditions.csv").write_text(
        "condition,layer,wire,value\ndead,7,10..40,\nnoisy,20,3,\ntdc_max,,,600\n"
    )
    names = "shipped", "shipped-timed", "shipped-templates"
    for name in names:
        run("library", "export", name, "-o", f"{name}.tpl")
    install(f"{names[0]}.tpl")
    files = "--library", "library.tpl", "--conditions", "conditions.csv"
    daemon = rig.daemon("--backend", "cuda", *files, *PATIENT, binary=binary, env={"EMULATED_GPU_LOG": "1"})
    rig.receive(daemon.output, "kept.hits", *PATIENT)

    expected = []
    for reloads, name in enumerate(names):
        if reloads:
            install(f"{name}.tpl")
            daemon.signal(signal.SIGHUP)
            daemon.await_metric('reloads_total{result="success"}', reloads)
        rig.tool("send", "in.hits", "--to", daemon.input, "--events-per-frame", 100, *PATIENT).succeed()
        expected += reference("in.hits", *files)
    assert results("kept.hits") == expected and len(set(expected)) == 3

    start, running = daemon.log().split("ready\n")
    assert ("emulated GPU: allocates" in start) == (binary == EMULATED_DAEMON)
    assert "emulated GPU:" not in running
