"""What the daemon's tests put around it: a cable to cut, a peer that keeps no rules, and systemd's socket."""

import socket
import struct
import threading
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import zmq
from harness import PATIENCE, eventually

GREETING, FRAMES, RECEIPT, REJECTION, HEARTBEAT, GOODBYE = range(1, 7)
SENDER, RECEIVER = 1, 2


class Cable(AbstractContextManager["Cable"]):
    """Forwards TCP connections from `self.endpoint` to another endpoint."""

    def __init__(self, to: str) -> None:
        self._to = "127.0.0.1", int(to.rsplit(":", 1)[1])
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self.carried = 0
        self._swallowed: int | None = None
        self._ends: list[socket.socket] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        """Lets traffic flow, loses some of it, and breaks every connection."""
        goal = self.carried + 20_000
        eventually(lambda: self.carried > goal, "traffic on the cable")
        self._swallowed = 0
        eventually(lambda: (self._swallowed or 0) > 10_000, "traffic to lose")
        self._break()
        self._swallowed = None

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
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if self._swallowed is None:
                    self.carried += len(data)
                    sink.sendall(data)
                else:
                    self._swallowed += len(data)


class RawPeer(AbstractContextManager["RawPeer"]):
    """One connection of an acknowledged link, message by message. It sends no heartbeats."""

    def __init__(self, endpoint: str, version: int = 1) -> None:
        self._version = version
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.rcvtimeo = 1000 * PATIENCE
        self.socket.connect(endpoint)

    def __exit__(self, *_: object) -> None:
        self.socket.close(linger=0)

    def send(self, kind: int, body: bytes = b"") -> None:
        self.socket.send(struct.pack("<4sHHQ", b"MDCL", self._version, kind, 42) + body)

    def greet(self, role: int, frame_version: int = 1, chamber: int = 0) -> None:
        self.send(GREETING, struct.pack("<HHIQQ", role, frame_version, 3_600_000, chamber, 1 << 28))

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

    def answers(self, count: int) -> dict[int, str]:
        """By id: the reason for a rejection, or "" for an acknowledgement."""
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

    def expect(self, name: str) -> dict[str, str]:
        """Skips to the next notification that has `name`."""
        return eventually(lambda: notification if name in (notification := self.next()) else {}, name)

    def forget(self) -> None:
        with suppress(BlockingIOError):
            while True:
                self.next(0)
