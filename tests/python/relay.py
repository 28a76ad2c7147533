"""A loopback relay that stands between a client and a real server, and loses replies."""

import contextlib
import socket
import threading

DATA_FRAME = 0


class Relay:
    def __init__(self, target):
        host, port = target.rsplit(":", 1)
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        # What becomes of the next replies: "pass", "cut" (the link goes with it) or "drop".
        self.plan = []
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        _hang_up(*self._sockets)
        for each in self._sockets:
            each.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(self._target)
                self._sockets += [client, server]
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for pump in (self._pass_requests, self._pass_replies):
                    threading.Thread(target=pump, args=(client, server), daemon=True).start()

    def _pass_requests(self, client, server):
        with contextlib.suppress(OSError):
            while data := client.recv(1 << 16):
                server.sendall(data)
        _hang_up(client, server)

    def _pass_replies(self, client, server):
        dropped_stream = None
        with contextlib.suppress(OSError), server.makefile("rb") as frames:
            # An HTTP/2 frame starts with its length (3 bytes), type, flags and stream (4 bytes).
            while header := frames.read(9):
                frame = header + frames.read(int.from_bytes(header[:3], "big"))
                fate = self.plan.pop(0) if header[3] == DATA_FRAME and self.plan else "pass"
                if fate == "cut":
                    break
                if fate == "drop":
                    dropped_stream = header[5:]
                if header[5:] != dropped_stream:
                    client.sendall(frame)
        _hang_up(client, server)


def _hang_up(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
