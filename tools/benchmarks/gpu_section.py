"""The CUDA backend: what bounds it, and what it delivers through the daemon."""

import statistics

from . import daemon
from .rig import BARE_WIRES, Case, Rig, Rows, beside, speed

THREADS = (1, 2, 4, 8)


def _in_memory(rig: Rig, cuda: str, case: Case) -> Rows:
    runs = [rig.in_memory(case, "^copies|^kernels|^chain/cuda|^filter/cuda.*/1024/") for _ in range(rig.runs)]

    def median(name: str, counter: str = "items_per_second") -> float:
        return statistics.median(run[name][counter] for run in runs)

    copies = "copies/real_time"
    sizes = f"{median(copies, 'bytes_up'):.0f} B up, {median(copies, 'bytes_down'):.0f} B down an event"
    yield f"{case.library} on {cuda}, copies alone", speed(median(copies)), sizes
    yield beside("  kernels alone", median("kernels/real_time"), median(copies), "the copy limit")
    for threads in THREADS:
        rate = median(f"chain/{cuda}/real_time/threads:{threads}")
        yield beside(f"  pinned to pinned, {threads} stream(s)", rate, median(copies), "the copy limit")
    for threads in THREADS:
        name = f"filter/{cuda}/1024/real_time/threads:{threads}"
        shares = f"{median(name, 'packing'):.0%} packing, {median(name, 'unpacking'):.0%} unpacking"
        yield f"  frames to frames, {threads} thread(s)", speed(median(name)), shares


def gpu(rig: Rig) -> Rows:
    if not (cuda := next((name for name in rig.backends if name.startswith("cuda/")), None)):
        yield "no GPU", "not measured", ""
        return
    events = rig.simulate(4096, *BARE_WIRES)
    for library in "shipped-templates", "shipped":
        yield from _in_memory(rig, cuda, Case(events, library))
    for threads, peers in (2, 1), (8, 4):
        on_gpu, on_cpu = (
            daemon.throughput(
                daemon.Setup(rig.programs, events, "shipped", backend, threads, peers), 256, 4e6, rig.runs
            )
            for backend in ("cuda", "cpu")
        )
        yield beside(
            f"send → daemon → receive, {threads} threads, {peers} peer(s)", on_gpu, on_cpu, "the CPU backend"
        )
