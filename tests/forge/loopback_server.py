"""An HTTP server on loopback that records its requests, and the answers and faults that a test gives it."""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import time as now
from typing import Any
from urllib.parse import parse_qs, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, list[str]]
    headers: dict[str, str]
    body: bytes
    time: float = field(default_factory=now)

    def get(self, name: str, fallback: str = "") -> str:
        return self.query.get(name, [fallback])[0]

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Answer:
    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)


HANG_UP = Answer(0)
NOT_FOUND = Answer(404, {"message": "Not Found"})
Route = tuple[str, Callable[..., Any]]


@dataclass
class Fault:
    """The next `times` requests that match get `answer`. With `after`, they take effect first."""

    pattern: str
    answer: Answer | Callable[[], Answer]
    times: int = 1
    after: bool = False
    pages_over: int = -1  # Only requests for more items than this match.


class Server:
    def __init__(self, answer: Callable[[Request], Answer]) -> None:
        requests: list[Request] = []
        self.requests = requests

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self) -> None:
                url = urlsplit(self.path)
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                request = Request(self.command, url.path, parse_qs(url.query), headers, body)
                requests.append(request)
                reply = answer(request)
                if reply is HANG_UP:
                    self.close_connection = True
                    return
                data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                data = b"" if reply.status in (204, 304) else data
                self.send_response(reply.status)
                for name, value in {**reply.headers, "Content-Length": str(len(data))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

            def handle(self) -> None:
                try:
                    super().handle()
                except ConnectionError:
                    pass  # The bot was killed, or had read enough.

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self._http.shutdown()
        self._http.server_close()

    def seen(self, pattern: str) -> list[Request]:
        return [one for one in self.requests if re.search(pattern, f"{one.method} {one.path}")]
