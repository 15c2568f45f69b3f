"""The sending end of a link."""

from dataclasses import dataclass, field, replace
from time import monotonic, time_ns
from typing import NamedTuple, Self

from ..chamber import STCF, Chamber
from ..frame import MAX_INPUT_BYTES, Frame, FrameError
from .connections import ONE, TWO, Connections, Kind, Peer, Role, random_id
from .sockets import Keys, LinkError


def stamp(frame: Frame, source: int, sequence: int, lowest_pending: int = 0) -> bytes:
    identity = replace(
        frame, source=source, sequence=sequence, lowest_pending=lowest_pending, created_ns=time_ns()
    )
    data = identity.to_bytes()
    if len(data) > MAX_INPUT_BYTES:
        raise FrameError(f"the frame has {len(data)} bytes, and the trigger takes {MAX_INPUT_BYTES}")
    return data


class _Sent(NamedTuple):
    at: float
    events: int
    size: int


@dataclass
class _Account:
    """What one receiver has not yet answered, oldest first, and its credit."""

    unanswered: dict[int, _Sent] = field(default_factory=dict)
    events: int = 0
    size: int = 0
    credit: tuple[int, int] = (0, 0)

    def has_room(self, events: int, size: int) -> bool:
        within = self.events + events <= self.credit[0] and self.size + size <= self.credit[1]
        return within or (not self.unanswered and min(self.credit) > 0)

    def charge(self, sequence: int, events: int, size: int) -> None:
        self.unanswered[sequence] = _Sent(monotonic(), events, size)
        self.events += events
        self.size += size

    def settle(self, sequence: int) -> None:
        if sent := self.unanswered.pop(sequence, None):
            self.events -= sent.events
            self.size -= sent.size

    def overdue(self, patience: float) -> list[int]:
        due = monotonic() - patience
        if not self.unanswered or next(iter(self.unanswered.values())).at > due:
            return []
        return [sequence for sequence, sent in self.unanswered.items() if sent.at <= due]


class Producer(Connections):
    """Sends frames over an acknowledged link, sharing them among the receivers at its endpoints.

    Leaving a `with` block, other than by an exception, waits until every frame is acknowledged.
    """

    _MOST_WAITING = 16

    def __init__(
        self, *endpoints: str, chamber: Chamber = STCF, keys: Keys | None = None, peer_timeout: float = 2.0
    ) -> None:
        self._source = random_id()
        self._sequence = 0
        self._pending: dict[int, tuple[bytes, int]] = {}  # Bytes and events, by rising sequence number.
        self._waiting: set[int] = set()  # Those that no receiver holds.
        self._accounts: dict[Peer, _Account] = {}
        self._rejections: list[str] = []
        super().__init__(Role.SENDER, endpoints, chamber.id, keys, peer_timeout)

    def send(self, frame: Frame, timeout: float | None = None) -> None:
        """Stamps a copy of `frame` and queues it. Blocks while the receivers have no room."""
        with self._changed:
            self._wait(lambda: len(self._waiting) < self._MOST_WAITING, timeout, "a receiver with room")
            lowest = next(iter(self._pending), self._sequence)
            self._pending[self._sequence] = stamp(frame, self._source, self._sequence, lowest), len(frame)
            self._waiting.add(self._sequence)
            self._sequence += 1
            self._wake()

    def flush(self, timeout: float | None = None) -> None:
        """Waits until every frame is answered. Raises LinkError if any was rejected since the last flush."""
        with self._changed:
            self._wait(lambda: not self._pending, timeout, "acknowledgements")
            rejections, self._rejections = self._rejections, []
        if rejections:
            raise LinkError(f"{len(rejections)} rejected, the first being {rejections[0]}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self.flush()
        finally:
            self.close()

    def _joined(self, peer: Peer) -> None:
        self._accounts[peer] = _Account()

    def _left(self, peer: Peer) -> None:
        self._waiting |= self._accounts.pop(peer).unanswered.keys() & self._pending.keys()

    def _handle(self, peer: Peer, kind: int, body: memoryview) -> None:
        account = self._accounts[peer]
        if kind == Kind.RECEIPT:
            account.credit = TWO.unpack_from(body)
            answered = [sequence for (sequence,) in ONE.iter_unpack(body[TWO.size :])]
        elif kind == Kind.REJECTION:
            answered = list(ONE.unpack_from(body))
            if answered[0] in self._pending:
                self._rejections.append(f"frame {answered[0]}: {str(body[ONE.size :], 'utf-8', 'replace')}")
        else:
            raise ValueError(f"a message of kind {kind} came to a sender")
        for sequence in answered:
            account.settle(sequence)
            self._pending.pop(sequence, None)
            self._waiting.discard(sequence)

    def _transmit(self) -> None:
        for sequence in sorted(self._waiting):
            if not self._offer(sequence, list(self._accounts)):
                break
            self._waiting.remove(sequence)
        overdue = {peer: account.overdue(self._timeout / 2) for peer, account in self._accounts.items()}
        prompt = [peer for peer, late in overdue.items() if not late]
        for sequence in sorted(set().union(*overdue.values()) & self._pending.keys()):
            if not any(sequence in self._accounts[peer].unanswered for peer in prompt):
                self._offer(sequence, prompt)

    def _offer(self, sequence: int, peers: list[Peer]) -> bool:
        data, events = self._pending[sequence]
        for peer in sorted(peers, key=lambda peer: self._accounts[peer].events):
            account = self._accounts[peer]
            if sequence in account.unanswered:
                return True
            if account.has_room(events, len(data)):
                account.charge(sequence, events, len(data))
                self._send(peer, Kind.FRAMES, TWO.pack(sequence, len(data)), data)
                return True
        return False
