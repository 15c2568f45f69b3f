"""What both ends of an acknowledged link share: greetings, heartbeats and goodbyes."""

import logging
import os
import struct
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from secrets import randbelow
from time import monotonic

import zmq

from ..frame import MAX_INPUT_BYTES, MAX_OUTPUT_BYTES, VERSION
from .sockets import Endpoint, Keys, LinkError, Socket, Sockets

Kind = IntEnum("Kind", "GREETING FRAMES RECEIPT REJECTION HEARTBEAT GOODBYE")
Role = IntEnum("Role", "SENDER RECEIVER")
Cause = IntEnum("Cause", "LEAVING REFUSED RESET")

ONE = struct.Struct("<Q")
TWO = struct.Struct("<QQ")
_START = struct.Struct("<4sHHQ")
_GREETING = struct.Struct("<HHIQQ")
_MAGIC = b"MDCL"
_LINK_VERSION = 1
_GOODBYE_LINGER_MS = 1000

log = logging.getLogger("mdctrig")


def random_id() -> int:
    return 1 + randbelow(2**64 - 1)


@dataclass(eq=False)
class Peer:
    endpoint: Endpoint
    socket: Socket
    route: tuple[bytes, ...]  #: Its routing id, at a ROUTER.
    id: int
    timeout: float  #: The shorter of the two ends'.
    greeted: bool = False
    heard: float = field(default_factory=monotonic)
    spoke: float = field(default_factory=monotonic)


class Connections(ABC):
    """A thread of its own keeps the connections alive, however long the caller takes over a frame.

    It alone touches the sockets. It holds `_changed`, which guards all state, whenever it calls a subclass.
    """

    def __init__(
        self, role: Role, endpoints: tuple[str, ...], chamber: int, keys: Keys | None, timeout: float
    ):
        if not 0.01 <= timeout <= 3600:
            raise ValueError("peer_timeout must be from 0.01 to 3600 seconds")
        self._role, self._chamber, self._timeout = role, chamber, timeout
        self._sockets = Sockets(endpoints, keys)
        self._changed = threading.Condition()
        self._peers: dict[tuple[Socket, tuple[bytes, ...]], Peer] = {}
        self._routers: dict[Socket, Endpoint] = {}
        self._redial: dict[Endpoint, float] = {}
        self._refusals: dict[Endpoint, str] = {}
        self._warned: set[Endpoint] = set()
        self._failure: Exception | None = None
        self._closing = False
        for endpoint in self._sockets.endpoints:
            if endpoint.binds:
                self._routers[self._open(zmq.ROUTER, endpoint, {zmq.ROUTER_MANDATORY: 1})] = endpoint
            else:
                self._dial(endpoint)
        self._bell = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self._thread = threading.Thread(target=self._run, name="mdctrig link", daemon=True)
        self._thread.start()

    @abstractmethod
    def _joined(self, peer: Peer) -> None: ...

    @abstractmethod
    def _left(self, peer: Peer) -> None: ...

    @abstractmethod
    def _handle(self, peer: Peer, kind: int, body: memoryview) -> None:
        """Raises ValueError or struct.error if the message breaks the protocol."""

    @abstractmethod
    def _transmit(self) -> None: ...

    def close(self) -> None:
        """Says goodbye at once."""
        with self._changed:
            if self._closing:
                return
            self._closing = True
            self._wake()
        self._thread.join()
        os.close(self._bell)

    def _wake(self) -> None:
        os.eventfd_write(self._bell, 1)

    def _wait(self, done: Callable[[], object], timeout: float | None, what: str) -> None:
        """For the caller's thread, which holds `_changed`."""
        in_time = self._changed.wait_for(lambda: self._failure or self._closing or done(), timeout)
        if self._failure or self._closing:
            raise self._failure or LinkError("the link is closed")
        if not in_time:
            raise TimeoutError(f"waited {timeout:g} s for {what}")

    def _run(self) -> None:
        try:
            while self._step():
                pass
        except Exception as error:  # It belongs to the caller, who would otherwise wait for ever.
            with self._changed:
                self._failure = error
                self._changed.notify_all()
        finally:
            self._sockets.close()

    def _step(self) -> bool:
        sockets = {*self._routers, *(peer.socket for peer in self._peers.values())}
        poller = zmq.Poller()
        for source in (*sockets, self._bell):
            poller.register(source, zmq.POLLIN)
        tick = min([self._timeout, *(peer.timeout for peer in self._peers.values())]) / 16
        ready = dict(poller.poll(1 + int(1000 * tick)))
        with self._changed:
            if self._bell in ready:
                os.eventfd_read(self._bell)
            for socket in sockets:
                with suppress(zmq.Again):
                    while not socket.closed:
                        *route, message = socket.recv_multipart(zmq.DONTWAIT)
                        self._receive(socket, tuple(route), memoryview(message))
            self._transmit()
            self._keep_time()
            if self._closing:
                for peer in list(self._peers.values()):
                    self._drop(peer, Cause.LEAVING, "closing")
            self._changed.notify_all()
            return not self._closing

    def _open(self, kind: int, endpoint: Endpoint, options: dict[int, int]) -> Socket:
        # Credit bounds what is queued.
        limits: dict[int, int] = {zmq.SNDHWM: 0, zmq.MAXMSGSIZE: 2 * MAX_OUTPUT_BYTES}
        return self._sockets.open(kind, [endpoint], limits | options)

    def _dial(self, endpoint: Endpoint) -> None:
        peer = Peer(endpoint, self._open(zmq.DEALER, endpoint, {}), (), random_id(), self._timeout)
        self._peers[peer.socket, ()] = peer
        self._greet(peer)

    def _greet(self, peer: Peer) -> None:
        greeting = _GREETING.pack(
            self._role, VERSION, int(1000 * self._timeout), self._chamber, MAX_OUTPUT_BYTES
        )
        self._send(peer, Kind.GREETING, greeting)

    def _send(self, peer: Peer, kind: Kind, *body: bytes) -> None:
        message = b"".join([_START.pack(_MAGIC, _LINK_VERSION, kind, peer.id), *body])
        peer.spoke = monotonic()
        try:
            peer.socket.send_multipart([*peer.route, message], zmq.DONTWAIT, copy=False)
        except zmq.ZMQError:
            peer.heard = -self._timeout  # So `_keep_time` drops it, and no caller's loop is disturbed.

    def _receive(self, socket: Socket, route: tuple[bytes, ...], message: memoryview) -> None:
        if len(message) < _START.size or message[: len(_MAGIC)] != _MAGIC:
            return
        _, version, kind, connection = _START.unpack_from(message)
        body = message[_START.size :]
        peer = self._peers.get((socket, route))
        if peer is None or peer.id != connection:
            if socket not in self._routers or kind == Kind.GOODBYE:
                return
            stranger = Peer(self._routers[socket], socket, route, connection, self._timeout)
            if kind != Kind.GREETING:
                return self._send(stranger, Kind.GOODBYE, ONE.pack(Cause.RESET), b"unknown connection")
            if peer:
                self._drop(peer, None, "it began anew")
            peer = self._peers[socket, route] = stranger
        peer.heard = monotonic()
        try:
            if kind == Kind.GOODBYE:
                refused = ONE.unpack_from(body)[0] == Cause.REFUSED
                self._drop(peer, None, str(body[ONE.size :], "utf-8", "replace"), refused)
            elif not peer.greeted:
                self._meet(peer, version, kind, body)
            elif kind != Kind.HEARTBEAT:
                self._handle(peer, kind, body)
        except (ValueError, struct.error) as error:
            log.warning("%s: the peer broke the protocol: %s", peer.endpoint.address, error)
            self._drop(peer, Cause.RESET, str(error))

    def _meet(self, peer: Peer, version: int, kind: int, body: memoryview) -> None:
        if kind != Kind.GREETING:
            raise ValueError("it did not greet")
        if version != _LINK_VERSION:
            return self._drop(
                peer, Cause.REFUSED, f"link versions {version} and {_LINK_VERSION} differ", True
            )
        role, frame_version, timeout_ms, chamber, largest_frame = _GREETING.unpack(body)
        for clash, reason in (
            (frame_version != VERSION, f"frame versions {frame_version} and {VERSION} differ"),
            (role == self._role, f"both ends are {self._role.name.lower()}s"),
            (len({chamber, self._chamber} - {0}) > 1, "the two ends are for different chambers"),
            (role == Role.RECEIVER and largest_frame < MAX_INPUT_BYTES, "the receiver takes less than 4 MiB"),
        ):
            if clash:
                return self._drop(peer, Cause.REFUSED, reason, True)
        peer.greeted, peer.timeout = True, min(self._timeout, timeout_ms / 1000)
        self._refusals.pop(peer.endpoint, None)
        self._warned.discard(peer.endpoint)
        if peer.endpoint.binds:
            self._greet(peer)
        self._joined(peer)

    def _drop(self, peer: Peer, cause: Cause | None, reason: str, refused: bool = False) -> None:
        if cause:
            self._send(peer, Kind.GOODBYE, ONE.pack(cause), reason.encode())
        del self._peers[peer.socket, peer.route]
        if peer.greeted:
            self._left(peer)
        if cause == Cause.LEAVING and peer.greeted:
            peer.socket.set(zmq.LINGER, _GOODBYE_LINGER_MS)
        endpoint = peer.endpoint
        if not peer.greeted and not self._closing and endpoint not in self._warned:
            self._warned.add(endpoint)
            log.warning("%s: %s", endpoint.address, reason)
        if not endpoint.binds:
            peer.socket.close()
            self._redial[endpoint] = monotonic() + self._timeout * refused
            if refused:
                self._refusals[endpoint] = f"{endpoint.address}: refused: {reason}"
                if len(self._refusals) == len(self._sockets.endpoints):
                    raise LinkError("; ".join(self._refusals.values()))

    def _keep_time(self) -> None:
        now = monotonic()
        for peer in list(self._peers.values()):
            if now - peer.heard > self._timeout:
                hint = "no answer yet: is it running, with an acknowledged link and matching keys?"
                self._drop(peer, Cause.RESET, "silence" if peer.greeted else hint)
            elif peer.greeted and now - peer.spoke > peer.timeout / 4:
                self._send(peer, Kind.HEARTBEAT)
        for endpoint in [endpoint for endpoint, due in self._redial.items() if due <= monotonic()]:
            del self._redial[endpoint]
            self._dial(endpoint)
