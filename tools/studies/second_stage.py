"""The network behind the templates, beside the paper's method on the same training sample."""

from dataclasses import replace

from .lab import TRAINING_SEED, AnyLibrary, Json, Lab, Library, Sample
from .momentum import draw, finish, pt_options, pt_rows
from .recipes import CHANNELS, collisions
from .report import Section, figures, panels, percents

SHIPPED_LIBRARIES = ("shipped-templates", "shipped", "shipped-timed")


def same_sample(lab: Lab) -> Section:
    training = Sample(lab.size.training_events * 4 // 3, "mix", seed=TRAINING_SEED, timed=True)
    goal = ("--retention", 0.99, "--best-effort")
    two_stages = (*goal, "--no-hard-cases")  # The other methods have none either.
    libraries = {
        "two stages": Library("two stages", 0, two_stages, sample=training),
        "two stages with tdc": Library("two stages", 0, (*two_stages, "--use", "tdc"), sample=training),
        "templates only": Library("default", 104, goal, sample=training),
        "paper's method": Library("paper", 104, sample=training),
    }
    events = replace(collisions(lab, "mix"), events=3 * lab.size.channel_events, timed=True)

    def judge(label: str) -> Json:
        page = lab.scratch / f"{label}.html"  # With --report, evaluate scans the thresholds.
        return lab.evaluate(libraries[label], events, *pt_options(), "--report", page)

    results = dict(zip(libraries, lab.map(judge, libraries), strict=True))
    plot, (curves, by_pt) = panels(2)
    for colour, (label, result) in enumerate(results.items()):
        for points, style in (([result], "o"), (result.get("by_threshold", []), "-")):
            rejection, retention = (
                percents(points, "background_rejection"),
                percents(points, "signal_retention"),
            )
            curves.plot(rejection, retention, f"C{colour}{style}")
        draw(by_pt, label, pt_rows(result))
    curves.set(xlabel="background rejection, %", ylabel="signal retention, %")
    finish(by_pt)
    by_pt.legend(loc="lower right")

    keys = ("signal_retention", "background_rejection", "segments_per_crossing", "bytes_out_per_byte_in")
    rows = [
        {"library": label, "templates": result["templates"], **figures(result, *keys)}
        for label, result in results.items()
    ]
    caption = (
        f"All are trained on the same {training.events} events of the five channels, ours for 99% of all "
        "signal hits and without hard cases. A dot is a library as trained, and a line what other thresholds "
        "of its network give. Against pT, a point is the mean over tracks. Bytes are for events with tdc."
    )
    return Section("second-stage", "The second stage", caption, rows, plot)


def shipped_libraries(lab: Lab) -> Section:
    def events(channel: str, *options: object, background: int = 1, efficiency: float = 0.95) -> Sample:
        return replace(collisions(lab, channel, background, efficiency), options=options, timed=True)

    everywhere = ("--dead-period", 1)
    samples = {
        "mix": events("mix"),
        **{channel: events(channel) for channel in lab.size.scan(CHANNELS)},
        "mix, 3 × background": events("mix", background=3),
        "mix, 90% efficiency": events("mix", efficiency=0.9),
        "mix, 2% of wires dead": events("mix", "--dead-wires", 0.02, *everywhere),
        "mix, a dead board": events("mix", "--dead-boards", 1, *everywhere),
        "mix, a dead layer": events("mix", "--dead-layers", 1, *everywhere),
        "cosmic": events("cosmic", "--pt-min", 150),
        "displaced": events("displaced", "--pt-min", 150),
    }

    def row(name: str, library: AnyLibrary) -> Json:
        result = lab.evaluate(library, samples[name])
        return {
            "events": name,
            "library": library,
            **figures(result, "signal_retention", "background_rejection"),
        }

    rows = lab.map(lambda case: row(*case), [(name, one) for name in samples for one in SHIPPED_LIBRARIES])
    caption = (
        "Retention is of all signal hits. The dead wires differ in every event, and no conditions name "
        "them. Cosmic rays and displaced particles are above 150 MeV/c and within 500 mm of the axis."
    )
    return Section("shipped", "The shipped libraries", caption, rows)
