"""A consumer that is alive and stores nothing. Usage: useless_consumer.py ENDPOINT rejects|ignores"""

import struct
import sys

import zmq

GREETING, FRAMES, RECEIPT, REJECTION, HEARTBEAT = range(1, 6)
RECEIVER = 2


def serve(endpoint, rejects):
    socket = zmq.Context().socket(zmq.ROUTER)
    socket.bind(endpoint)
    while True:
        peer, message = socket.recv_multipart()
        kind, connection = struct.unpack_from("<HQ", message, 6)
        replies = [(HEARTBEAT, b"")]
        if kind == GREETING:
            greeting = struct.pack("<HHIQQ", RECEIVER, 1, 3_600_000, 0, 1 << 28)
            replies = [(GREETING, greeting), (RECEIPT, struct.pack("<QQ", 1024, 1 << 30))]
        elif kind == FRAMES and rejects:
            start = 16
            while start < len(message):
                id, size = struct.unpack_from("<QQ", message, start)
                replies.append((REJECTION, struct.pack("<Q", id) + b"not today"))
                start += 16 + size
        for kind, body in replies:
            socket.send_multipart([peer, struct.pack("<4sHHQ", b"MDCL", 1, kind, connection) + body])


serve(sys.argv[1], sys.argv[2] == "rejects")
