"""Stand-ins for the daemon's surroundings: a cable to cut, a raw link peer and systemd's socket.

The peer is written from docs/links.md alone.
"""

import signal
import socket
import struct
import threading
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import zmq
from frame_header import HEADER_BYTES, Header
from harness import PATIENCE, Process

GREETING, FRAMES, RECEIPT, REJECTION, HEARTBEAT, GOODBYE = range(1, 7)
SENDER, RECEIVER, TAP, TAP_READER = range(1, 5)


class Cable(AbstractContextManager["Cable"]):
    """Forwards TCP connections from `self.endpoint` to another endpoint. The first time that one has carried
    100 kB one way, it loses the next bytes and breaks."""

    def __init__(self, to: str) -> None:
        self._to = "127.0.0.1", int(to.rsplit(":", 1)[1])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self.was_cut = False
        self._ends: list[socket.socket] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._ends.append(self._listener)
        self._break()

    def _break(self) -> None:
        ends, self._ends = self._ends, []
        for end in ends:
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(self._to)
                self._ends += near, far
                for pair in (near, far), (far, near):
                    threading.Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        carried = 0
        with suppress(OSError):
            while data := source.recv(1 << 16):
                carried += len(data)
                if carried > 100_000 and not self.was_cut:
                    self.was_cut = True
                    return self._break()
                sink.sendall(data)


class RawPeer(AbstractContextManager["RawPeer"]):
    """One connection of an acknowledged link, message by message. It sends no heartbeats."""

    def __init__(self, endpoint: str, version: int = 1) -> None:
        self._version = version
        self._context = zmq.Context()
        self.socket = self._context.socket(zmq.DEALER)
        self.socket.rcvtimeo = 1000 * PATIENCE
        self.socket.connect(endpoint)

    def __exit__(self, *_: object) -> None:
        self._context.destroy(linger=0)

    def vanish(self) -> None:
        """Closes the connection without a goodbye, once what was sent has left."""
        self._context.destroy(linger=1000 * PATIENCE)

    def send(self, kind: int, body: bytes = b"") -> None:
        self.socket.send(struct.pack("<4sHHQ", b"MDCL", self._version, kind, 42) + body)

    def greet(self, role: int, frame_version: int = 1, chamber: int = 0) -> None:
        self.send(GREETING, struct.pack("<HHIQQ", role, frame_version, 3_600_000, chamber, 1 << 28))

    def grant(self, events: int, size: int = 1 << 30) -> None:
        self.send(RECEIPT, struct.pack("<QQ", events, size))

    def send_frames(self, frames: dict[int, bytes]) -> None:
        entries = (
            struct.pack("<QQ", id, len(frame)) + frame + bytes(-len(frame) % 8)
            for id, frame in frames.items()
        )
        self.send(FRAMES, b"".join(entries))

    def expect(self, kind: int) -> bytes:
        """The body of the next message of this kind."""
        while True:
            message = self.socket.recv()
            if message[6] == kind:
                return message[16:]
            assert message[6] != GOODBYE, message[24:]

    def frame_headers(self, count: int) -> list[Header]:
        found: list[Header] = []
        while len(found) < count:
            body = self.expect(FRAMES)
            while body:
                found.append(Header.from_bytes(body[16 : 16 + HEADER_BYTES]))
                body = body[16 + found[-1].size :]
        return found

    def answers(self, count: int) -> dict[int, str]:
        """The answers by frame id: the reason for a rejection, or "" for an acknowledgement."""
        answers: dict[int, str] = {}
        while len(answers) < count:
            message = self.socket.recv()
            assert message[6] != GOODBYE, message[24:]
            if message[6] == RECEIPT:
                answers |= {id: "" for (id,) in struct.iter_unpack("<Q", message[32:])}
            elif message[6] == REJECTION:
                answers[struct.unpack_from("<Q", message, 16)[0]] = message[24:].decode()
        return answers


class Systemd(AbstractContextManager["Systemd"]):
    """The socket to which sd_notify writes. Give the daemon `self.env`."""

    def __init__(self, watchdog_seconds: float = 0) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind("")  # An abstract name of the kernel's choosing.
        self.env = {
            "NOTIFY_SOCKET": "@" + self._socket.getsockname()[1:].decode(),
            "RUNTIME_DIRECTORY": str(Path.cwd()),
        }
        if watchdog_seconds:
            self.env["WATCHDOG_USEC"] = str(int(watchdog_seconds * 1e6))

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def next(self, patience: float = PATIENCE) -> dict[str, str]:
        self._socket.settimeout(patience)
        return dict(line.split("=", 1) for line in self._socket.recv(4096).decode().splitlines())

    def expect(self, name: str, containing: str = "") -> dict[str, str]:
        """Skips to the next notification that has `name`, with `containing` in its value."""
        deadline = time.monotonic() + PATIENCE
        while name not in (notification := self.next()) or containing not in notification[name]:
            assert time.monotonic() < deadline, f"waited in vain for {name}"
        return notification

    def reload(self, daemon: Process) -> str:
        """Returns the status once the reload is over."""
        daemon.signal(signal.SIGHUP)
        self.expect("RELOADING")
        return self.expect("READY")["STATUS"]

    def fill(self) -> None:
        """Fills the socket's queue, so that any sender blocks."""
        with suppress(BlockingIOError):
            while True:
                with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                    sender.sendto(b"FILL=1", socket.MSG_DONTWAIT, self._socket.getsockname())

    def forget(self) -> None:
        with suppress(BlockingIOError):
            while True:
                self.next(0)
