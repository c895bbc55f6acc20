"""One address for a daemon whose own port changes when it restarts."""

import contextlib
import select
import socket
import socketserver
import threading

from driving import Daemon


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, daemon: Daemon) -> None:
        class Connection(socketserver.BaseRequestHandler):
            def handle(self) -> None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", daemon.port)) as far:
                    other = {self.request: far, far: self.request}
                    while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                        other[ready].sendall(data)

        super().__init__(("127.0.0.1", 0), Connection)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
