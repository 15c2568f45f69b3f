import csv

import mdctrig
import numpy as np


def random_hits(events, seed=1):
    """A table with every optional column, in which each event has a radial track among its noise."""
    random = np.random.default_rng(seed)
    layer = np.concatenate([np.tile(np.arange(48), (events, 1)), random.integers(48, size=(events, 60))], 1)
    azimuth = np.concatenate([random.random((events, 1)).repeat(48, 1), random.random((events, 60))], 1)
    return {
        "run": np.full(layer.size, -3),
        "event": np.repeat(2**63 + np.arange(events, dtype=np.uint64), layer.shape[1]),
        "layer": layer.ravel(),
        "wire": (azimuth * np.array(mdctrig.STCF.wires)[layer]).astype(int).ravel(),
        "tdc": random.integers(-1000, 1000, layer.size),
        "adc": random.integers(4096, size=layer.size),
        "track": np.tile(np.arange(layer.shape[1]) < 48, events).astype(int),
        "pt_mev": random.integers(4000, size=layer.size) / 4,
    }


def lists(table, like=None):
    return {name: np.asarray(table[name]).tolist() for name in like or table}


def read_csv(path):
    with open(path) as file:
        rows = list(csv.DictReader(file))
    return {name: [float(r[name]) if name == "pt_mev" else int(r[name], 0) for r in rows] for name in rows[0]}


def rows(table, *names):
    return list(zip(*lists(table, names).values(), strict=True))


#: A superlayer's layers differ in their wires, as in BESIII, or start cells apart, as in Belle II.
IRREGULAR = mdctrig.Chamber(
    "irregular",
    [
        mdctrig.Layer(superlayer, wires, radius, phi0, stereo, -400, 900)
        for superlayer, wires, radius, phi0, stereo in [
            (0, 40, 76, -0.196, 0.05),
            (0, 44, 88, -0.25, 0.05),
            (0, 48, 100, -0.164, 0.05),
            (0, 56, 113, -0.196, 0.05),
            (1, 160, 253, 0.177, -0.07),
            (1, 160, 271, 0.314, -0.07),
            (1, 160, 289, 6.2, -0.07),
            (1, 160, 307, -0.196, -0.07),
        ]
    ],
)


def write_geometry(path, chamber, first=0):
    with open(path, "w") as file:
        layers = [(first + index, *layer) for index, layer in enumerate(chamber.layers)]
        csv.writer(file).writerows([("layer", *mdctrig.Layer._fields), *layers])
