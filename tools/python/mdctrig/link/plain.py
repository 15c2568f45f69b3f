"""Both ends of a plain link, which loses what is in flight when a connection breaks."""

from collections.abc import Iterator
from itertools import count
from typing import Self

import zmq

from ..frame import MAX_OUTPUT_BYTES, Frame
from .connections import random_id
from .producer import stamp
from .sockets import Keys, Sockets

_QUEUED_FRAMES = 16


class _PlainEnd:
    def __init__(
        self, kind: int, endpoints: tuple[str, ...], keys: Keys | None, options: dict[int, int]
    ) -> None:
        self._sockets = Sockets(endpoints, keys)
        self._socket = self._sockets.open(kind, self._sockets.endpoints, options)

    def close(self) -> None:
        self._sockets.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error and not self._socket.closed:
            self._socket.set(zmq.LINGER, 0)
        self.close()

    def _wait(self, event: int, timeout: float | None, what: str) -> None:
        if not self._socket.poll(None if timeout is None else int(1000 * timeout), event):
            raise TimeoutError(f"waited {timeout:g} s for {what}")


class PlainProducer(_PlainEnd):
    """Closing it waits until its queued frames have left."""

    def __init__(self, *endpoints: str, keys: Keys | None = None) -> None:
        super().__init__(
            zmq.PUSH, endpoints, keys, {zmq.IMMEDIATE: 1, zmq.LINGER: -1, zmq.SNDHWM: _QUEUED_FRAMES}
        )
        self._source = random_id()
        self._sequence = count()

    def send(self, frame: Frame, timeout: float | None = None) -> None:
        """Stamps a copy of `frame` and queues it. Blocks while the receivers have no room."""
        self._wait(zmq.POLLOUT, timeout, "a receiver with room")
        self._socket.send(stamp(frame, self._source, next(self._sequence)), copy=False)


class PlainConsumer(_PlainEnd):
    def __init__(self, *endpoints: str, keys: Keys | None = None) -> None:
        super().__init__(
            zmq.PULL, endpoints, keys, {zmq.RCVHWM: _QUEUED_FRAMES, zmq.MAXMSGSIZE: MAX_OUTPUT_BYTES}
        )
        self._spans: dict[int, tuple[int, int]] = {}  # The lowest and highest sequence number, by source.
        self._received = 0

    @property
    def missing_frames(self) -> int:
        """The gaps in what has come so far. They are losses if this is the only consumer."""
        return max(0, sum(high - low + 1 for low, high in self._spans.values()) - self._received)

    def receive(self, timeout: float | None = None) -> Frame:
        """Raises FrameError for a message that is no whole frame; the next call goes on."""
        self._wait(zmq.POLLIN, timeout, "a frame")
        frame = Frame.from_bytes(self._socket.recv())
        if frame.source != 0:
            low, high = self._spans.get(frame.source, (frame.sequence, frame.sequence))
            self._spans[frame.source] = min(low, frame.sequence), max(high, frame.sequence)
            self._received += 1
        return frame

    def __iter__(self) -> Iterator[Frame]:
        while True:
            yield self.receive()
