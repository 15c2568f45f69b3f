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
