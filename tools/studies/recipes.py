"""The samples and libraries that several parts of the study share."""

from .lab import Lab, Library, Merged, Sample

CHANNELS = ("pipijpsi-ee", "pipijpsi-mumu", "kkjpsi", "lambda", "xi")
BACKGROUNDS = (1, 2, 3)
ALL_PT = (50, 1500)
PT_RANGES = ((800, 1500), (400, 800), (200, 400), (120, 200), (50, 120))

PAPER = Library("paper", 104)
GEOMETRIC = Library("geometric", 206)
# The budgets add up to the paper's 40, 72, 104 and 151.
SHAPE_GROUPS = {
    "1–2 columns": Library("paper", 40, ("--shape", "straight"), ALL_PT),
    "3–4 columns": Library("paper", 32, ("--shape", "inclined"), ALL_PT),
    "5–8 columns": Library("paper", 32, ("--shape", "steep"), ALL_PT),
    "along the layers": Library("paper", 47, ("--shape", "grazing"), ALL_PT),
    "geometric": Library("geometric", 55, pt=(50, 120)),
}


def first_groups(count: int) -> Merged:
    return Merged(tuple(SHAPE_GROUPS.values())[:count])


def trained_on(pt: tuple[int, int]) -> Library:
    return Library("paper", 104, pt=pt)


def ours(templates: int = 104, retention: float = 0.99) -> Library:
    return Library("default", templates, ("--retention", retention, "--best-effort"), efficiency=0.95)


def collisions(lab: Lab, channel: str = CHANNELS[0], background: int = 1, efficiency: float = 0.95) -> Sample:
    return Sample(lab.size.channel_events, channel, background, efficiency, seed=2001)


def single_muons(lab: Lab, efficiency: float = 0.95) -> Sample:
    return Sample(
        lab.size.muon_events, "muon", 0, efficiency, 2002, ("--pt-min", ALL_PT[0], "--pt-max", ALL_PT[1])
    )
