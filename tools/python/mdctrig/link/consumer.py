"""The receiving end of a link."""

from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple, Self

from ..chamber import Chamber
from ..frame import Frame, FrameError
from .connections import ONE, TWO, Connections, Kind, Peer, Role, log
from .sockets import Keys

_BUDGET = 32 * 1024, 64 << 20  # Events and bytes, for all senders together.
_IDS_PER_RECEIPT = 8192
_SOURCE_LIFETIME_S = 600


@dataclass
class _Source:
    floor: int = 0  #: The producer has had an answer to all below.
    done: set[int] = field(default_factory=set)
    pruned_to: int = 0
    heard: float = 0


class _Repeats:
    def __init__(self) -> None:
        self._sources: OrderedDict[int, _Source] = OrderedDict()  # The longest idle comes first.

    def is_new(self, frame: Frame) -> bool:
        """True only the first time that it sees a frame."""
        if frame.source == 0:
            return True
        source = self._sources.setdefault(frame.source, _Source())
        source.floor, source.heard = max(source.floor, frame.lowest_pending), monotonic()
        self._sources.move_to_end(frame.source)
        while next(iter(self._sources.values())).heard < source.heard - _SOURCE_LIFETIME_S:
            self._sources.popitem(last=False)
        if frame.sequence < source.floor or frame.sequence in source.done:
            return False
        source.done.add(frame.sequence)
        if len(source.done) > 2 * source.pruned_to:  # Doubling keeps the cost of a frame constant.
            source.done = {sequence for sequence in source.done if sequence >= source.floor}
            source.pruned_to = len(source.done)
        return True


class _Arrival(NamedTuple):
    peer: Peer
    id: int
    frame: Frame


class Consumer(Connections):
    """Receives frames over an acknowledged link, without repeats. By default it takes any chamber.

    A frame is acknowledged when the next is asked for, or when a `with` block ends without an exception.
    So one that the caller did not finish goes to another consumer, or to this one's successor.
    """

    def __init__(
        self,
        *endpoints: str,
        chamber: Chamber | None = None,
        keys: Keys | None = None,
        peer_timeout: float = 2.0,
    ) -> None:
        self._arrivals: deque[_Arrival] = deque()
        self._in_hand: _Arrival | None = None
        self._repeats = _Repeats()
        self._answers: dict[Peer, list[int]] = {}
        self._credit_changed = False
        super().__init__(Role.RECEIVER, endpoints, chamber.id if chamber else 0, keys, peer_timeout)

    def receive(self, timeout: float | None = None) -> Frame:
        """Acknowledges the last frame and returns the next."""
        with self._changed:
            while True:
                self.acknowledge()
                self._wait(lambda: self._arrivals, timeout, "a frame")
                self._in_hand = self._arrivals.popleft()
                if self._repeats.is_new(self._in_hand.frame):
                    return self._in_hand.frame

    def acknowledge(self) -> None:
        """Tells the sender, ahead of the next `receive`, that the last frame is safe."""
        with self._changed:
            if self._in_hand and self._in_hand.peer in self._answers and not self._closing:
                self._answers[self._in_hand.peer].append(self._in_hand.id)
                self._wake()
            self._in_hand = None

    def __iter__(self) -> Iterator[Frame]:
        while True:
            yield self.receive()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self.acknowledge()
        self.close()

    def _joined(self, peer: Peer) -> None:
        self._answers[peer] = []
        self._credit_changed = True

    def _left(self, peer: Peer) -> None:
        # Its frames will be sent again.
        self._arrivals = deque(arrival for arrival in self._arrivals if arrival.peer is not peer)
        del self._answers[peer]
        self._credit_changed = True

    def _handle(self, peer: Peer, kind: int, body: memoryview) -> None:
        if kind != Kind.FRAMES:
            raise ValueError(f"a message of kind {kind} came to a receiver")
        while body:
            number, size = TWO.unpack_from(body)
            data, body = body[TWO.size : TWO.size + size], body[TWO.size + size + -size % 8 :]
            try:
                frame = Frame.from_bytes(data)
                if self._chamber not in (0, frame.chamber):
                    raise FrameError("the frame is of another chamber")
                self._arrivals.append(_Arrival(peer, number, frame))
            except FrameError as error:
                log.warning("%s: rejected: %s", peer.endpoint.address, error)
                self._send(peer, Kind.REJECTION, ONE.pack(number), str(error).encode())

    def _transmit(self) -> None:
        for peer, answers in self._answers.items():
            credit = TWO.pack(*(max(1, total // len(self._answers)) for total in _BUDGET))
            for start in range(0, len(answers) or self._credit_changed, _IDS_PER_RECEIPT):
                self._send(
                    peer, Kind.RECEIPT, credit, *map(ONE.pack, answers[start : start + _IDS_PER_RECEIPT])
                )
            answers.clear()
        self._credit_changed = False
