"""tools/wheel runs this in an environment that has nothing but the wheel and pandas."""

import re
import sys
from pathlib import Path

import pandas  # First, so that the host's C++ runtime is loaded before ours.

# isort: split
import mdctrig

package = Path(mdctrig.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert Path(sys.prefix, "bin/mdctrig-root").exists()

track = {"event": [1] * 48, "layer": range(48), "wire": [wires // 4 for wires in mdctrig.STCF.wires]}
[event] = mdctrig.match(pandas.DataFrame(track)).events()
assert {segment.superlayer for segment in event.segments} == set(range(8)), event.segments
try:
    mdctrig.Matcher("no such library")
    raise AssertionError("a missing library was accepted")
except ValueError as error:
    assert "no such library" in str(error)

loaded = re.findall(r"/\S*/lib(?:zmq|fmt|hwy|xxhash|tbb)\b\S*", Path("/proc/self/maps").read_text())
assert loaded and all(Path(path).is_relative_to(sys.prefix) for path in loaded), set(loaded)
print(f"mdctrig {mdctrig.__version__} matches events, with its own libraries")
