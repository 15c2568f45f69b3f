"""Producers and consumers for both kinds of link.

The protocol is in C++. This module adds Python's way of waiting, with timeouts and Ctrl-C.
"""

import logging
import math
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any, Generic, Self, TypeVar

from . import _core
from .chamber import STCF, Chamber
from .errors import LinkError, raising
from .frame import Frame, view_of

log = logging.getLogger("mdctrig")

_SLICE_S = 0.05  # The longest single wait in C++, during which Python cannot see Ctrl-C.
_MOST_UNSENT = 16  # Frames that a producer holds before `send` blocks.
_CLOSE_TIMEOUT_S = 10.0

_Link = TypeVar("_Link", _core.Sender, _core.Receiver)
_may_receive = ContextVar("may_receive", default=True)
_received_at: weakref.WeakKeyDictionary[Frame, float] = weakref.WeakKeyDictionary()
_NOT_KEPT = "a consumer would acknowledge frames whose file is not yet kept; use `mdctrig receive`"


@contextmanager
def no_receiving() -> Iterator[Callable[[Frame], None]]:
    """Forbids taking frames from a consumer within a block that would lose them if it were interrupted.

    Consumers used on this thread raise TypeError at once. The block also gets a function that raises for a
    frame that another thread received after the block began.
    """
    start = monotonic()

    def check(frame: Frame) -> None:
        if _received_at.get(frame, start) > start:
            raise TypeError(_NOT_KEPT)

    token = _may_receive.set(False)
    try:
        yield check
    finally:
        _may_receive.reset(token)


@dataclass(frozen=True)
class Keys:
    """The paths of key files from `mdctrig keygen`. The fields are named after the programs' options."""

    key: str | Path
    server_key: str | Path | None = None
    allowed_keys: str | Path | None = None


def _options(
    kind: _core.LinkKind,
    endpoints: tuple[str, ...],
    chamber: Chamber | None,
    keys: Keys | None,
    peer_timeout: float = 2.0,
) -> _core.LinkOptions:
    if not 0.05 <= peer_timeout <= 3600:
        raise ValueError(f"peer_timeout is from 0.05 to 3600 seconds, not {peer_timeout}")
    options = _core.LinkOptions()
    options.kind, options.endpoints, options.timeout = kind, list(endpoints), float(peer_timeout)
    options.chamber = chamber.id if chamber else 0
    if keys:
        options.key, options.server_key, options.allowed_keys = (
            os.fspath(path or "") for path in (keys.key, keys.server_key, keys.allowed_keys)
        )
    return options


class _End(Generic[_Link]):
    def __init__(self, make: Callable[[_core.LinkOptions], _Link], options: _core.LinkOptions) -> None:
        with raising(LinkError):
            self._link: _Link = make(options)
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def _is_open(self) -> bool:
        return not self._closed and os.getpid() == self._process

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Locks the link for this thread, and passes its log lines on to `logging` afterwards."""
        if os.getpid() != self._process:
            raise LinkError("the link belongs to the process that opened it; open another after a fork")
        if self._closed:
            raise LinkError("the link is closed")
        with self._lock, raising(LinkError):
            try:
                yield
            finally:
                for is_warning, line in self._link.take_log():
                    log.log(logging.WARNING if is_warning else logging.INFO, "%s", line)

    def _wait(self, attempt: Callable[[float], bool], timeout: float | None, what: str) -> None:
        """Repeats `attempt` until it returns True. Its argument is how many seconds it may wait."""
        deadline = math.inf if timeout is None else monotonic() + timeout
        while True:
            with self._turn():
                if attempt(min(_SLICE_S, max(0.0, deadline - monotonic()))):
                    return
            if monotonic() >= deadline:
                raise TimeoutError(f"waited {timeout:g} s for {what}")

    def _drop(self) -> None:
        """Closes at once."""
        if self._is_open():
            self._closed = True  # Set before taking the lock, so that a waiting thread releases it.
            with self._lock:
                self._link.close()


def _finish_abandoned(sender: _core.Sender, process: int) -> None:
    """Runs when a producer that was never closed is collected, or Python exits."""
    if os.getpid() != process:
        return
    try:
        while sender.pending_events():
            pending = sender.pending_events()
            if not sender.await_answers(2.0) and sender.pending_events() == pending:
                log.error("a producer was never closed, and %d of its events were not delivered", pending)
                return
        sender.finish(_CLOSE_TIMEOUT_S)
    except _core.Error as error:
        log.error("a producer was never closed: %s", error)
    finally:
        sender.close()


class _Producer(_End[_core.Sender]):
    def __init__(self, options: _core.LinkOptions) -> None:
        super().__init__(_core.Sender, options)
        self._reported_rejections = 0
        self._finalizer = weakref.finalize(self, _finish_abandoned, self._link, self._process)

    def send(self, frame: Frame, timeout: float | None = None, *, as_raw: bool = False) -> None:
        """Stamps a copy of `frame` and queues it. Blocks while the receivers have no room.

        A daemon rejects the trigger's own output, unless it is sent `as_raw`.
        """
        view = view_of(frame)

        def attempt(patience: float) -> bool:
            if has_room := self._link.await_sent(_MOST_UNSENT - 1, patience):
                self._link.post(view, as_raw)
            return has_room

        self._wait(attempt, timeout, "a receiver with room")

    def flush(self, timeout: float | None = None) -> None:
        """Waits until every frame is answered. Raises LinkError if any was rejected since the last flush."""

        def attempt(patience: float) -> bool:
            if not self._link.await_answers(patience):
                return False
            earlier, self._reported_rejections = self._reported_rejections, self._link.rejected_frames()
            try:
                self._link.flush()
            except _core.Error as error:
                raise LinkError(f"{self._reported_rejections - earlier} rejected; {error}") from None
            return True

        self._wait(attempt, timeout, "the frames to be delivered")

    def close(self, timeout: float | None = _CLOSE_TIMEOUT_S) -> None:
        """Delivers every frame and closes. Raises TimeoutError after `timeout` seconds without progress."""
        if self._closed:
            return
        try:
            while not self._flush_some(timeout):
                pass
            self._finish(timeout)
        finally:
            self._drop()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self.close(None)
        else:
            self._drop()

    def _flush_some(self, timeout: float | None) -> bool:
        """Returns whether all frames were delivered. Raises TimeoutError if none was delivered in time."""
        with self._turn():
            pending = self._link.pending_events()
        try:
            self.flush(timeout)
        except TimeoutError as error:
            with self._turn():
                if self._link.pending_events() == pending:
                    raise TimeoutError(f"{pending} events were not delivered: {error}") from None
            return False
        return True

    def _finish(self, timeout: float | None) -> None:
        """Closes the link on a separate thread, since Ctrl-C cannot interrupt ZeroMQ's final wait."""
        finished: Future[None] = Future()

        def finish() -> None:
            try:
                with raising(LinkError):
                    self._link.finish(None if timeout is None else float(timeout))
                finished.set_result(None)
            except Exception as error:
                finished.set_exception(error)

        with self._turn():
            self._closed = True
            self._finalizer.detach()
        threading.Thread(target=finish, daemon=True).start()
        finished.result()

    def _drop(self) -> None:
        self._finalizer.detach()
        super()._drop()


class Producer(_Producer):
    """Sends frames over an acknowledged link, sharing them among the receivers at its endpoints.

    Leaving a `with` block, other than by an exception, waits until every frame is acknowledged.
    """

    def __init__(
        self, *endpoints: str, chamber: Chamber = STCF, keys: Keys | None = None, peer_timeout: float = 2.0
    ) -> None:
        super().__init__(_options(_core.LinkKind.acknowledged, endpoints, chamber, keys, peer_timeout))


class PlainProducer(_Producer):
    """Sends frames over a plain link, which loses what is in flight when a connection breaks."""

    def __init__(self, *endpoints: str, keys: Keys | None = None) -> None:
        super().__init__(_options(_core.LinkKind.plain, endpoints, None, keys))


class _Consumer(_End[_core.Receiver]):
    def __init__(self, options: _core.LinkOptions) -> None:
        super().__init__(_core.Receiver, options)
        self._arrived: deque[dict[str, Any]] = deque()  # Not yet acknowledged.
        self._has_frame_in_hand = False
        self._receiving = threading.Lock()
        with self._turn():
            self._fetch(0.0)  # The first fetch starts the link.

    def receive(self, timeout: float | None = None) -> Frame:
        """Acknowledges the last frame and returns the next."""
        if not _may_receive.get():
            raise TypeError(_NOT_KEPT)
        if not self._receiving.acquire(blocking=False):
            raise LinkError("another thread is in receive; give each thread a consumer of its own")
        try:
            self.acknowledge()
            self._wait(lambda patience: bool(self._arrived) or self._fetch(patience), timeout, "a frame")
            frame = Frame(**self._arrived[0])
            _received_at[frame] = monotonic()
            # Set last, so that a frame is not acknowledged if Ctrl-C comes before the caller has it.
            self._has_frame_in_hand = True
            return frame
        finally:
            self._receiving.release()

    def acknowledge(self) -> None:
        """Tells the sender that the last frame is safe, without waiting for the next `receive` to do so."""
        with self._turn():
            if self._has_frame_in_hand:
                self._has_frame_in_hand = False
                self._arrived.popleft()
                self._link.acknowledge_one()

    def close(self) -> None:
        """Closes the link. Unacknowledged frames are resent to another consumer, or to the next one."""
        self._drop()

    def __iter__(self) -> Iterator[Frame]:
        while True:
            yield self.receive()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None and self._is_open():
                self.acknowledge()
        finally:
            self.close()

    def _fetch(self, patience: float) -> bool:
        self._link.receive(patience, self._arrived.append)
        return bool(self._arrived)


class Consumer(_Consumer):
    """Receives frames over an acknowledged link, without repeats. By default it takes any chamber.

    A frame is acknowledged when the next is requested, or when a `with` block ends without an exception. So a
    frame that the caller did not finish is resent to another consumer, or to the next one that connects.
    """

    def __init__(
        self,
        *endpoints: str,
        chamber: Chamber | None = None,
        keys: Keys | None = None,
        peer_timeout: float = 2.0,
    ) -> None:
        super().__init__(_options(_core.LinkKind.acknowledged, endpoints, chamber, keys, peer_timeout))


class PlainConsumer(_Consumer):
    """Receives frames over a plain link."""

    #: Frames skipped in the sequence so far. They were lost, unless another consumer got them.
    missing_frames = 0

    def __init__(self, *endpoints: str, keys: Keys | None = None) -> None:
        super().__init__(_options(_core.LinkKind.plain, endpoints, None, keys))

    def _fetch(self, patience: float) -> bool:
        has_frames = super()._fetch(patience)
        self.missing_frames = self._link.missing_frames()
        return has_frames
