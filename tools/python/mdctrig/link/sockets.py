"""Endpoints, keys, and the ZeroMQ sockets that they make."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import zmq
from zmq.auth.thread import ThreadAuthenticator

Socket = zmq.Socket[bytes]


class LinkError(Exception):
    """A link that cannot work as it is set up, or a frame that its receiver rejected."""


@dataclass(frozen=True)
class Keys:
    """The files that `mdctrig keygen` writes, under the names of the programs' options."""

    key: str | Path
    server_key: str | Path | None = None
    allowed_keys: str | Path | None = None


@dataclass(frozen=True)
class Endpoint:
    address: str
    binds: bool
    server_key: str

    @classmethod
    def parse(cls, text: str) -> Self:
        address, _, server_key = text.removeprefix("bind:").removeprefix("connect:").partition("?server-key=")
        return cls(address, text.startswith("bind:"), server_key)


class Sockets:
    """Makes the sockets of one end of a link, and admits only the allowed keys to those that bind."""

    def __init__(self, endpoints: tuple[str, ...], keys: Keys | None) -> None:
        self.endpoints = [Endpoint.parse(text) for text in endpoints]
        if not self.endpoints:
            raise LinkError("a link needs an endpoint")
        self._secret = _read_keys(keys.key, "secret")[0] if keys else None
        self._peer_keys = {endpoint: _peer_keys(endpoint, keys) for endpoint in self.endpoints}
        self._context = zmq.Context()
        self._authenticator = None
        if keys and any(endpoint.binds for endpoint in self.endpoints):
            self._authenticator = ThreadAuthenticator(self._context)
            self._authenticator.start()
            self._authenticator.configure_curve_callback(credentials_provider=self)

    def callback(self, _domain: str, key: bytes) -> bool:
        """The authenticator's question: whether a peer with this key may connect."""
        return any(key in keys for endpoint, keys in self._peer_keys.items() if endpoint.binds)

    def open(self, kind: int, endpoints: list[Endpoint], options: dict[int, int]) -> Socket:
        socket = self._context.socket(kind)
        for option, value in {zmq.LINGER: 0, **options}.items():
            socket.set(option, value)
        for endpoint in endpoints:
            # ZeroMQ copies a socket's options into each endpoint as that is attached.
            socket.set(zmq.IPV6, "[" in endpoint.address)
            if self._secret:
                socket.set(zmq.CURVE_SECRETKEY, self._secret)
                socket.set(zmq.CURVE_PUBLICKEY, zmq.curve_public(self._secret))
                if endpoint.binds:
                    socket.set(zmq.CURVE_SERVER, 1)
                else:
                    socket.set(zmq.CURVE_SERVERKEY, self._peer_keys[endpoint][0])
            try:
                (socket.bind if endpoint.binds else socket.connect)(endpoint.address)
            except zmq.ZMQError as error:
                self.close()
                raise LinkError(f"{endpoint.address}: {zmq.strerror(error.errno or 0)}") from None
        return socket

    def close(self) -> None:
        if self._authenticator:
            self._authenticator.stop()
        self._context.destroy()


def _peer_keys(endpoint: Endpoint, keys: Keys | None) -> list[bytes]:
    if not keys:
        if endpoint.server_key:
            raise LinkError(f"{endpoint.address}: a server key needs a key of one's own")
        return []
    path = keys.allowed_keys if endpoint.binds else endpoint.server_key or keys.server_key
    if not path:
        raise LinkError(f"{endpoint.address}: needs {'allowed_keys' if endpoint.binds else 'server_key'}")
    return _read_keys(path, "public")


def _read_keys(path: str | Path, kind: str) -> list[bytes]:
    keys = []
    for number, line in enumerate(Path(path).read_text("utf-8-sig").splitlines(), 1):
        match line.split():
            case [word, key, *_] if word == kind and len(key) == 40:
                keys.append(key.encode())
            case [word, *_] if not word.startswith("#"):
                raise LinkError(f"{path}, line {number}: not a {kind} key")
    if not keys:
        raise LinkError(f"{path}: holds no {kind} key")
    return keys
