"""What the background is like, before any matching."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from .lab import SHIPPED_TEMPLATES, Json, Lab, ProgramError, Sample
from .recipes import BACKGROUNDS, CHANNELS, collisions
from .report import Section, figures, panels, percents, series


@dataclass(frozen=True)
class Recording:
    name: str
    hits: str
    geometry: str
    field: str


def cluster_rows(chamber: str, source: str, result: Json) -> list[Json]:
    def size(low: int, high: int | None) -> str:
        return f"{low}+" if high is None else str(low) if low == high else f"{low}–{high}"

    common = {
        "chamber": chamber,
        "source": source,
        "hits_per_event": result["background_hits"] / result["events"],
    }
    return [
        {**common, "cluster_size": size(row["size_min"], row["size_max"]), **figures(row, "share_of_hits")}
        for row in result["background_clusters"]
    ]


def compare(lab: Lab, recording: Recording) -> list[Json]:
    # The library only names the chamber: clusters are those of the input.
    library = str(lab.scratch / "chamber.tpl")
    chamber = ("--geometry", recording.geometry, "--field", recording.field)
    lab.run("mdctrig-train", "--method", "geometric", "--allow-blind-layers", *chamber[:2], "-o", library)
    recorded = lab.evaluate(library, Path(recording.hits).absolute(), "--clusters")
    if recorded["background_hits"] == 0:
        raise ProgramError(f"{recording.hits} has no hit that is labelled as background (track 0)")

    def simulated(multiple: float) -> Json:
        return lab.evaluate(
            library, Sample(lab.size.channel_events, "none", multiple, options=chamber), "--clusters"
        )

    nominal = simulated(1)
    multiple = recorded["background_hits"] / recorded["events"] / (nominal["hits"] / nominal["events"])
    return cluster_rows(recording.name, "their events", recorded) + cluster_rows(
        recording.name, "our simulation", simulated(multiple)
    )


def clusters(lab: Lab, recordings: Sequence[Recording]) -> Section:
    rows = [row for recording in recordings for row in compare(lab, recording)]
    nominal = lab.evaluate(SHIPPED_TEMPLATES, Sample(lab.size.channel_events, "none"), "--clusters")
    rows += cluster_rows("STCF", "our simulation", nominal)

    chambers = series(rows, "chamber")
    plot, axes = panels(len(chambers))
    for axis, (chamber, its_rows) in zip(axes, chambers.items(), strict=True):
        for source, points in series(its_rows, "source").items():
            sizes, shares = [point["cluster_size"] for point in points], percents(points, "share_of_hits")
            if source == "our simulation":
                axis.bar(sizes, shares, label=source)
            else:
                axis.errorbar(sizes, shares, percents(points, "share_of_hits_error"), fmt="ko", label=source)
        axis.set(
            title=chamber,
            xlabel="hits in the cluster",
            ylim=(0, 5 + max(percents(rows, "share_of_hits")) * 1.15),
        )
    axes[0].set_ylabel("share of background hits, %")
    axes[0].legend()
    caption = (
        "A cluster is the background hits of a superlayer whose cells touch by a side or a corner. Beside "
        "another experiment's events, the simulation has their geometry, field and number of background "
        "hits."
    )
    return Section("clusters", "Clusters of background", caption, rows, plot)


def hit_ratios(lab: Lab) -> Section:
    def row(channel: str, background: int) -> Json:
        result = lab.evaluate(SHIPPED_TEMPLATES, collisions(lab, channel, background))
        per_event = {
            f"{kind}_per_event": result[kind] / result["events"]
            for kind in ("signal_hits", "background_hits")
        }
        return {
            "channel": channel,
            "background": background,
            **per_event,
            **figures(result, "background_to_signal"),
        }

    rows = lab.map(lambda case: row(*case), product(CHANNELS, lab.size.scan(BACKGROUNDS)))
    return Section(
        "table1", "Table 1: background hits for each signal hit", "At 95% detector efficiency.", rows
    )
