"""Converts array-like values to the arrays that the C++ libraries read."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import FrameError


def contiguous(values: ArrayLike, dtype: np.dtype[Any] | str) -> NDArray[Any]:
    """Returns an aligned, contiguous array of this type, copying the values only if necessary."""
    return np.require(np.asarray(values), dtype, ["C", "A"])


def exact(name: str, values: ArrayLike, dtype: str) -> NDArray[Any]:
    """Converts a column, and refuses the values that NumPy would silently wrap or truncate."""
    given = np.asarray(values)
    if given.ndim != 1 or given.dtype.kind not in "biuf":
        raise FrameError(f"{name} is not a column of numbers")
    if given.dtype == dtype:
        return contiguous(given, dtype)
    with np.errstate(invalid="ignore", over="ignore"):
        column = contiguous(given, dtype)
    if column.dtype.kind != "f" and (changed := column != given).any():
        limits = np.iinfo(dtype)
        raise FrameError(
            f"{name} has {given[changed][0]}, not a whole number from {limits.min} to {limits.max}"
        )
    return column
