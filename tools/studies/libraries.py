"""Whole events with background: what each way of making a library keeps and rejects."""

from dataclasses import replace
from itertools import product

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from .lab import SHIPPED_TEMPLATES, AnyLibrary, Json, Lab, Library
from .recipes import BACKGROUNDS, CHANNELS, GEOMETRIC, PAPER, collisions, first_groups, ours
from .report import Section, figures, panels, percents, series

HEADLINE = ("signal_retention", "background_rejection", "output_fraction")
REFERENCE = "π⁺π⁻J/ψ with J/ψ → e⁺e⁻. Signal retention is of all tracks, also those below 120 MeV/c."
MISSING_HITS = replace(GEOMETRIC, options=("--missing-hits",))
ROWS, COLUMNS = 6, 8


def retention_above(pt: int, result: Json) -> Json:
    """The retention above `pt`, from an evaluation that has `pt` as its only edge."""
    values = figures(result["by_pt"][1], "hit_on_track_efficiency").values()
    return dict(zip((f"retention_above_{pt}_mev", f"retention_above_{pt}_mev_error"), values, strict=True))


def judge(lab: Lab, label: str, library: AnyLibrary, background: int = 1, efficiency: float = 0.95) -> Json:
    result = lab.evaluate(
        library, collisions(lab, background=background, efficiency=efficiency), "--pt-edges", 120
    )
    setting = {"background": background, "detector_efficiency": efficiency}
    return {
        "library": label,
        "templates": result["templates"],
        **setting,
        **retention_above(120, result),
        **figures(result, *HEADLINE),
    }


def output_fractions(lab: Lab) -> Section:
    budgets = lab.size.scan((40, 72, 104, 151))
    libraries: dict[str, AnyLibrary] = {
        f"shape groups, {budget}": first_groups(i + 1) for i, budget in enumerate(budgets)
    }
    libraries |= {"geometric, 206": GEOMETRIC} | {f"ours, {budget}": ours(budget) for budget in budgets}

    def rows(label: str) -> list[Json]:
        return [judge(lab, label, libraries[label], background) for background in lab.size.scan(BACKGROUNDS)]

    caption = (
        f"{REFERENCE} The shape groups are those of figure 5; ours is --templates-only, asked for 99% "
        "retention from 120 MeV/c. A library is named by its budget, of which it may use less."
    )
    all_rows = [row for some in lab.map(rows, libraries) for row in some]
    return Section("table2", "Table 2: output fraction and the number of templates", caption, all_rows)


def methods(lab: Lab) -> Section:
    def libraries(efficiency: float) -> dict[str, AnyLibrary]:
        return {
            "TOP1000": Library("frequent", 1000, efficiency=efficiency),
            "geometric": GEOMETRIC,
            "geometric with missing hits": MISSING_HITS,
            "paper's method": PAPER,
            "ours": ours(),
            "shipped-templates": SHIPPED_TEMPLATES,
        }

    cases = [
        (*library, 1, efficiency) for efficiency in (1.0, 0.95) for library in libraries(efficiency).items()
    ]
    caption = f"{REFERENCE} TOP1000 is counted at the efficiency that it is judged at, as in the paper."
    return Section(
        "table3", "Table 3: ways to make a library", caption, lab.map(lambda case: judge(lab, *case), cases)
    )


def curves(lab: Lab) -> Section:
    scan = lab.size.scan
    counts = scan((206, 25, 50, 100))
    families: dict[str, list[AnyLibrary]] = {
        "ours": [ours(retention=retention) for retention in scan((0.99, 0.96, 0.98, 0.995, 0.998))],
        "paper's method": [
            PAPER,
            *(replace(PAPER, options=("--hit-drop", drop)) for drop in scan((0.05, 0.1, 0.3, 0.4))),
        ],
        "TOP-N": [
            Library("frequent", count, efficiency=0.95) for count in scan((1000, 250, 500, 2000, 4000))
        ],
        "geometric": [replace(GEOMETRIC, templates=count) for count in counts],
        "geometric with missing hits": [replace(MISSING_HITS, templates=count) for count in counts],
        "shipped-templates": [SHIPPED_TEMPLATES],
    }

    def row(label: str, library: AnyLibrary) -> Json:
        options = ("--templates", library.templates, *library.options) if isinstance(library, Library) else ()
        return {**judge(lab, label, library), "options": " ".join(map(str, options))}

    rows = lab.map(
        lambda case: row(*case), [(label, one) for label, family in families.items() for one in family]
    )
    plot, axes = panels(2)
    for axis, (label, points) in product(axes, series(rows, "library").items()):
        points.sort(key=lambda point: point["background_rejection"])
        style = "k*" if label == "shipped-templates" else "o-"
        axis.plot(
            percents(points, "background_rejection"),
            percents(points, "signal_retention"),
            style,
            ms=9 if label == "shipped-templates" else 4,
            label=label,
        )
        axis.set(xlabel="background rejection, %", ylabel="signal retention, %")
    plot.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(families))
    axes[0].set_title("all libraries")
    axes[1].set(ylim=(95, 100), title="above 95% retention")
    caption = (
        f"{REFERENCE} Nominal background, 95% detector efficiency. Along a curve, ours changes its retention "
        "goal, the paper's method its hit drop, and the others their number of templates."
    )
    return Section("curves", "Retention against rejection", caption, rows, plot)


def channels(lab: Lab) -> Section:
    libraries: dict[str, AnyLibrary] = {"shipped-templates": SHIPPED_TEMPLATES, "paper's method": PAPER}

    def row(label: str, channel: str, background: int) -> Json:
        result = lab.evaluate(libraries[label], collisions(lab, channel, background), "--pt-edges", 150)
        return {
            "library": label,
            "channel": channel,
            "background": background,
            **retention_above(150, result),
            **figures(result, *HEADLINE),
        }

    rows = lab.map(lambda case: row(*case), product(libraries, CHANNELS, lab.size.scan(BACKGROUNDS)))
    caption = "At 95% detector efficiency. Signal retention includes curlers below the libraries' pT range."
    return Section("table4", "Table 4: five channels at three levels of background", caption, rows)


def gallery(lab: Lab) -> Section:
    templates = lab.templates(SHIPPED_TEMPLATES)
    use = lab.evaluate(SHIPPED_TEMPLATES, collisions(lab), "--by-template")["by_template"]
    across = 13
    down = -(-len(templates) // across)
    plot = Figure(figsize=(10, 0.85 * down), layout="constrained")
    axis = plot.add_subplot()
    colours = ListedColormap(["#e9ecf0", "#8fbce6", "#0b3c6f"])
    rows = []
    for number, template in enumerate(templates):
        trigger, recovery = (
            np.array([template[key] >> bit & 1 for bit in range(ROWS * COLUMNS)]).reshape(ROWS, COLUMNS)
            for key in ("trigger", "recovery")
        )
        x, y = 10 * (number % across), -10 * (number // across)
        # Odd layers are turned by half a cell, and are drawn so.
        for layer, cells in enumerate(np.maximum(2 * trigger, recovery)):
            left = x + layer % 2 / 2
            axis.pcolormesh(
                left + np.arange(COLUMNS + 1),
                [y + layer, y + layer + 1],
                [cells],
                cmap=colours,
                vmin=0,
                vmax=2,
                edgecolors="w",
                linewidth=0.2,
            )
        superlayers = "".join(str(s) for s in range(8) if template.get("superlayers", 0xFF) >> s & 1)
        axis.text(
            x, y + ROWS + 0.5, str(number) if len(superlayers) == 8 else f"{number}: {superlayers}", size=7
        )
        masks = {key: f"{template[key]:#014x}" for key in ("trigger", "recovery")}
        rows.append(
            {
                "template": number,
                **masks,
                "superlayers": superlayers,
                **figures(
                    use[number], "firings_per_event", "sole_signal_per_event", "sole_background_per_event"
                ),
            }
        )
    axis.set(aspect="equal", ylim=(-10 * down + 9, 9))
    axis.set_axis_off()
    caption = (
        "Dark cells are the trigger, light blue ones the rest of the recovery mask; the innermost layer is "
        "at the bottom. A template that applies to only some superlayers lists them after its number."
    )
    return Section("gallery", "The templates of shipped-templates", caption, rows, plot)
