"""The package's exceptions, and the conversion of C++ errors to these exceptions."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import _core


class FrameError(ValueError):
    """Bytes, columns, a table or a file that cannot be taken as events."""


class LinkError(Exception):
    """A link that cannot work as it is set up, or a frame that its receiver rejected."""


@contextmanager
def raising(kind: type[Exception]) -> Iterator[None]:
    """Re-raises any error from the C++ libraries in this block as the exception `kind`."""
    try:
        yield
    except _core.Error as error:
        raise kind(str(error)) from None
