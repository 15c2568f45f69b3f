"""Single muons without background: what a library keeps by itself, against pT."""

from collections.abc import Sequence
from statistics import mean

from matplotlib.axes import Axes

from .lab import SHIPPED_TEMPLATES, AnyLibrary, Json, Lab
from .recipes import PAPER, PT_RANGES, SHAPE_GROUPS, first_groups, single_muons, trained_on
from .report import Section, figures, panels, percents, series

EDGES = (50, 60, 70, 80, 90, 100, 110, 120, 130, 150, 200, 300, 400, 600, 800, 1000, 1500)
MUONS = "Single muons without background; a point is the mean over the tracks of its interval."


def pt_options() -> tuple[str, str]:
    return "--pt-edges", ",".join(map(str, EDGES))


def pt_rows(result: Json) -> list[Json]:
    """A row for each pT interval of an evaluation that was run with `pt_options`."""
    return [
        {
            **{key: interval[key] for key in ("pt_min_mev", "pt_max_mev", "tracks")},
            **figures(interval, "hit_on_track_efficiency", "mean_track_efficiency"),
        }
        for interval in result["by_pt"][1:-1]
    ]


def measure(lab: Lab, cases: Sequence[tuple[str, AnyLibrary, float]]) -> list[Json]:
    """Each case is a label, a library and a detector efficiency."""

    def rows(label: str, library: AnyLibrary, efficiency: float) -> list[Json]:
        result = lab.evaluate(library, single_muons(lab, efficiency), *pt_options())
        case = {"library": label, "templates": result["templates"], "detector_efficiency": efficiency}
        return [case | row for row in pt_rows(result)]

    return [row for case in lab.map(lambda case: rows(*case), cases) for row in case]


def draw(axis: Axes, label: str, rows: Sequence[Json]) -> None:
    centres = [(row["pt_min_mev"] * row["pt_max_mev"]) ** 0.5 for row in rows]
    key = "mean_track_efficiency"
    axis.errorbar(centres, percents(rows, key), percents(rows, f"{key}_error"), fmt="o-", ms=3, label=label)


def finish(axis: Axes) -> None:
    axis.axvspan(110, 130, color="0.92", zorder=0)
    axis.set(xscale="log", xlabel="pT, MeV/c (110 to 130 shaded)", ylabel="hit-on-track efficiency, %")
    ticks = (50, 100, 200, 400, 800, 1500)
    axis.set_xticks(ticks, list(map(str, ticks)))
    axis.minorticks_off()


def by_library(name: str, title: str, caption: str, legend: str, rows: list[Json]) -> Section:
    plot, (axis,) = panels()
    for label, points in series(rows, "library").items():
        draw(axis, f"{label} ({points[0]['templates']})", points)
    finish(axis)
    plot.legend(title=f"{legend} (templates)", loc="outside right upper")
    return Section(name, title, f"{caption} {MUONS} Detector efficiency is 95%.", rows, plot)


def training_ranges(lab: Lab) -> Section:
    rows = measure(lab, [(f"{pt[0]}–{pt[1]} MeV/c", trained_on(pt), 0.95) for pt in lab.size.scan(PT_RANGES)])
    caption = "The paper's method, with a budget of 104 for each range."
    return by_library(
        "figure4", "Figure 4: libraries trained on different pT ranges", caption, "trained on", rows
    )


def shape_groups(lab: Lab) -> Section:
    cases = [(f"+ {name}" if i else name, first_groups(i + 1), 0.95) for i, name in enumerate(SHAPE_GROUPS)]
    caption = (
        "Four groups learned by the paper's method with budgets of 40, 32, 32 and 47, then the 55 commonest "
        "ideal segments of 50 to 120 MeV/c. Merging drops templates that another makes redundant."
    )
    return by_library("figure5", "Figure 5: adding shape groups", caption, "groups", measure(lab, cases))


def detector_efficiencies(lab: Lab) -> Section:
    libraries: dict[str, AnyLibrary] = {"paper's method": PAPER, "shipped-templates": SHIPPED_TEMPLATES}
    efficiencies = lab.size.scan((1.0, 0.98, 0.95, 0.9, 0.85))
    rows = measure(
        lab, [(*library, efficiency) for efficiency in efficiencies for library in libraries.items()]
    )
    plot, axes = panels(2)
    for axis, (label, its_rows) in zip(axes, series(rows, "library").items(), strict=True):
        for efficiency, points in series(its_rows, "detector_efficiency").items():
            draw(axis, f"{efficiency:.0%}", points)
        finish(axis)
        axis.legend(title="detector efficiency", loc="lower right")
        axis.set_title(f"{label}, {its_rows[0]['templates']} templates")
    axes[1].sharey(axes[0])
    axes[0].set_ylim(min(percents(rows, "mean_track_efficiency")) - 1, 100.5)
    caption = f"Both libraries are for 120 to 1500 MeV/c. {MUONS}"
    return Section("figure6", "Figure 6: detector efficiency", caption, rows, plot)


def trigger_sizes(lab: Lab) -> Section:
    def row(label: str, library: AnyLibrary) -> Json:
        templates = lab.templates(library)
        triggers = [template["trigger"] for template in templates]
        return {
            "library": label,
            "templates": len(templates),
            "trigger_cells": float(mean(trigger.bit_count() for trigger in triggers)),
            "trigger_rows": float(mean(sum(map(bool, trigger.to_bytes(8))) for trigger in triggers)),
            "recovery_cells": float(mean(template["recovery"].bit_count() for template in templates)),
        }

    rows = [row(f"{pt[0]}–{pt[1]} MeV/c", trained_on(pt)) for pt in lab.size.scan(PT_RANGES)]
    rows += [row(*group) for group in SHAPE_GROUPS.items()] + [row("shipped-templates", SHIPPED_TEMPLATES)]
    return Section(
        "triggers", "How sparse the triggers are", "Means over the libraries of figures 4 and 5.", rows
    )
