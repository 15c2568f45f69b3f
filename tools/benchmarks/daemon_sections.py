"""Benchmarks the daemon's overhead beyond the chain, with simulated events and the shipped libraries."""

import statistics
from dataclasses import replace

from . import daemon
from .rig import BARE_WIRES, TDC_AND_ADC, Rig, Rows

COLUMNS = {"bare wires": BARE_WIRES, "tdc and adc": TDC_AND_ADC, "all columns": ("--full-truth",)}


def _setup(rig: Rig, columns: str, library: str = "shipped") -> daemon.Setup:
    return daemon.Setup(rig.programs, rig.simulate(4096, *COLUMNS[columns]), library)


def _median(costs: list[daemon.Cost]) -> daemon.Cost:
    return daemon.Cost(*map(statistics.median, zip(*costs, strict=True)))


def stream(rig: Rig) -> Rows:
    bare = _setup(rig, "bare wires")
    rates = []
    for what, setup in ("bare wires", bare), ("tdc and adc", _setup(rig, "tdc and adc", "shipped-timed")):
        runs = [(daemon.cost(setup), daemon.relay_cost(setup)) for _ in range(rig.runs)]
        cost = _median([cost for cost, _ in runs])
        relay = statistics.median(relay for _, relay in runs)
        rates.append(cost.events_a_second)
        yield (
            f"{setup.library}, {what}, 64 a frame",
            f"{cost.events_a_second:,.0f} events/s",
            f"chain {1e6 * cost.chain:.2f} µs; {cost.bytes_out_for_a_byte_in:.2f} bytes out for one in",
        )
        yield (
            "  CPU time of all threads beyond the chain",
            f"{1e6 * cost.beyond_chain:.3f} µs an event",
            f"{cost.beyond_chain / relay:.2f} × a bare relay of the input ({1e6 * relay:.3f} µs)",
        )

    # With a core for each thread, the one that takes longest over an event sets the rate.
    farm = _median([daemon.cost(replace(bare, threads=8, peers=4)) for _ in range(rig.runs)])
    yield "8 threads, 4 producers and 4 consumers", f"{farm.events_a_second:,.0f} events/s", ""
    for what, seconds in ("the loop", farm.loop), ("the busiest network thread", farm.busiest_network_thread):
        yield (
            f"  {what}",
            f"{1e6 * seconds:.3f} µs an event",
            f"a core of its own would move {1e-6 / seconds:.1f} million",
        )

    for disturbed in False, True:
        latency = daemon.latency(bare, round(rates[0] / 2), disturbed, seconds=5)
        yield (
            "latency at half load"
            + (f", {latency.reloads} reloads, {latency.scrapes} scrapes" if disturbed else ""),
            f"median ≤ {1e3 * latency.median:g} ms, p99 ≤ {1e3 * latency.p99:g} ms",
            f"deadline {1e3 * latency.deadline:g} ms, {latency.events_a_second:,.0f} events/s",
        )


def memory(rig: Rig) -> Rows:
    full = _setup(rig, "all columns")
    for what, setup in (
        ("bare wires", _setup(rig, "bare wires")),
        ("all columns", full),
        ("all columns, 8 threads", replace(full, threads=8)),
    ):
        yield f"peak after a consumer stall, {what}", f"{daemon.peak_memory(setup, 5e5) / 1e6:.0f} MB", ""
