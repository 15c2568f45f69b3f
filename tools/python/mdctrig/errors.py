"""The package's exceptions, and how those of the C++ libraries become them."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import _core


class FrameError(ValueError):
    """Bytes, columns, a table or a file that cannot be taken as events."""


class LinkError(Exception):
    """A link that cannot work as it is set up, or a frame that its receiver rejected."""


@contextmanager
def raising(kind: type[Exception]) -> Iterator[None]:
    """Raises what the C++ libraries refuse in this block as `kind`."""
    try:
        yield
    except _core.Error as error:
        raise kind(str(error)) from None
