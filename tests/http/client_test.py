"""The HTTP client, as a command uses it, against real TLS, a real proxy's tunnel and awkward answers."""

import gzip
import os
import select
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BUILD = Path(os.environ.get("REDCAUSE_BUILD_DIR", Path(__file__).resolve().parents[2] / "build"))
TEXT = b"".join(b"line %d of a comment\n" % number for number in range(20_000))
PACKED = gzip.compress(TEXT)
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/markdown\r\n"


def sized(body: bytes, head: bytes = OK) -> bytes:
    return head + b"Content-Length: %d\r\n\r\n" % len(body) + body


def chunked(body: bytes, head: bytes = OK) -> bytes:
    pieces = [body[at : at + 70_001] for at in range(0, len(body), 70_001)] + [b""]
    return head + b"Transfer-Encoding: chunked\r\n\r\n" + b"".join(b"%x\r\n%s\r\n" % (len(p), p) for p in pieces)


class Server(ThreadingHTTPServer):
    """Gives one answer to any GET, and tunnels any CONNECT to the port `tunnel_to` of this machine."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = sized(TEXT)
        self.tunnel_to = 0
        self.heard: list[str] = []


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        self.server.heard.append(f"{self.requestline}\n{self.headers}")
        self.wfile.write(self.server.answer)

    def do_CONNECT(self) -> None:
        self.server.heard.append(f"{self.requestline}\n{self.headers}")
        with socket.create_connection(("127.0.0.1", self.server.tunnel_to)) as far:
            self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Client(unittest.TestCase):
    program = [str(BUILD / "redcause")]

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="redcause-")))
        self.certificate = str(self.folder / "certificate.pem")

    def serve(self, certified_as: str = "") -> Server:
        server = Server()
        if certified_as:
            key = str(self.folder / "key.pem")
            request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
            names = f"subjectAltName={certified_as}"
            files = ["-keyout", key, "-out", self.certificate]
            subprocess.run([*request.split(), names, *files], check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server

    def fetch(self, url: str, **variables: str) -> bytes:
        """What the command prints, or else its complaint."""
        command = [*self.program, "comment", "--repo", "acme/app", "--pr", "1", "--socket", url]
        done = subprocess.run(command, env={"REDCAUSE_TOKEN": "open-sesame"} | variables, capture_output=True)
        return done.stdout if done.returncode == 0 else done.stderr

    def test_every_form_of_an_answer_gives_the_same_text(self) -> None:
        server = self.serve()
        zipped = OK + b"Content-Encoding: gzip\r\n"
        early = b"HTTP/1.1 103 Early Hints\r\n\r\n" + sized(TEXT)
        two_members = sized(gzip.compress(TEXT[:999]) + gzip.compress(TEXT[999:]), zipped)
        forms = [sized(TEXT), chunked(TEXT), OK + b"\r\n" + TEXT, chunked(PACKED, zipped), two_members, early]
        for number, server.answer in enumerate(forms):
            self.assertTrue(self.fetch(f"http://127.0.0.1:{server.server_port}/ci/") == TEXT, number)
        self.assertIn("GET /ci/v1/comment?", server.heard[0])

    def test_a_broken_answer_is_an_error(self) -> None:
        server = self.serve()
        for server.answer, complaint in [
            (b"", b"hung up"),
            (sized(TEXT)[:-1], b"hung up"),
            (chunked(TEXT)[:-5], b"hung up"),
            (b"SSH-2.0-server\r\n\r\n", b"not HTTP"),
            (sized(PACKED[:-20], OK + b"Content-Encoding: gzip\r\n"), b"gzip ends early"),
        ]:
            self.assertIn(complaint, self.fetch(f"http://127.0.0.1:{server.server_port}")[:200])

    def test_a_certificate_must_be_trusted_and_name_the_host(self) -> None:
        server = self.serve("DNS:localhost")
        by_name, by_address = (f"https://{host}:{server.server_port}" for host in ["localhost", "127.0.0.1"])
        self.assertIn(b"not trusted", self.fetch(by_name))
        self.assertIn(b"mismatch", self.fetch(by_address, SSL_CERT_FILE=self.certificate))
        self.assertEqual(server.heard, [])
        self.assertTrue(self.fetch(by_name, SSL_CERT_FILE=self.certificate) == TEXT)

    def test_a_proxy_carries_tls_and_sees_no_token(self) -> None:
        server, proxy = self.serve("DNS:ci.example,IP:127.0.0.1"), self.serve()
        proxy.tunnel_to = server.server_port
        variables = {
            "SSL_CERT_FILE": self.certificate,
            "https_proxy": f"http://ann:p%40ss@127.0.0.1:{proxy.server_port}",
        }
        self.assertTrue(self.fetch("https://ci.example", no_proxy="i.example", **variables) == TEXT)
        self.assertIn(b"mismatch", self.fetch("https://other.example", **variables))
        self.assertTrue(self.fetch(f"https://127.0.0.1:{server.server_port}", **variables) == TEXT)
        self.assertEqual([heard.split()[1] for heard in proxy.heard], ["ci.example:443", "other.example:443"])
        self.assertIn("Proxy-Authorization: Basic YW5uOnBAc3M=", proxy.heard[0])
        self.assertNotIn("sesame", proxy.heard[0])
        self.assertIn("Bearer open-sesame", server.heard[0])
        self.assertNotIn("Proxy-Authorization", server.heard[0])

    def test_the_static_program_scans_and_speaks_tls_in_an_empty_root(self) -> None:
        enter = ["/usr/bin/unshare", "--map-root-user"] if os.geteuid() != 0 else ["/usr/bin/unshare"]
        enter.append(f"--root={self.folder}")
        if not (BUILD / "redcause-static").exists() or subprocess.run([*enter[:-1], "--root=/", "true"]).returncode:
            self.skipTest("this build links nothing statically, or this user cannot change the root")
        shutil.copy(BUILD / "redcause-static", self.folder / "redcause")
        self.program = [*enter, "/redcause"]
        log = b"FAILED tests/test_io.py::test_flush - OSError: short write\n"
        self.assertIn(
            b"test_flush", subprocess.run([*self.program, "scan", "-"], input=log, capture_output=True).stdout
        )

        server = self.serve("DNS:localhost")
        (self.folder / "etc/ssl").mkdir(parents=True)
        (self.folder / "etc/hosts").write_text("127.0.0.1 localhost\n")
        self.assertIn(b"not trusted", self.fetch(f"https://localhost:{server.server_port}"))
        shutil.copy(self.certificate, self.folder / "etc/ssl/cert.pem")
        self.assertTrue(self.fetch(f"https://localhost:{server.server_port}") == TEXT)


if __name__ == "__main__":
    unittest.main()
