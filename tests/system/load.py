"""A steady load for the daemon, from the Python package's producer."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from harness import PATIENCE, sample
from mdctrig import Producer


class Load(AbstractContextManager["Load"]):
    """Sends the sample over and over until its block ends, and then waits until all is acknowledged."""

    def __init__(self, endpoint: str) -> None:
        self.repeats = 0
        self._stopped = threading.Event()
        self._thread = ThreadPoolExecutor(1)
        self._sending = self._thread.submit(self._send, endpoint)

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.shutdown()
        self._sending.result()

    def _send(self, endpoint: str) -> None:
        with Producer(endpoint, peer_timeout=3600) as producer:
            while not self._stopped.wait(0.01):
                for frame in sample().frames:
                    producer.send(frame, PATIENCE)
                self.repeats += 1
            producer.flush(PATIENCE)
