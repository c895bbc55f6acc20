"""Real NATS servers, daemons and links on loopback, with the users that the manual gives."""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness import BUILD, SOURCE, ProgramsCase, ask
from stand_in import Json

NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin") or "nats-server"
USERS = ["job", "forge", "hub"]
REPO = "acme/app"


def password(user: str) -> str:
    return f"must-stay-secret-{user}"


def at(minute: int) -> str:
    return datetime.fromtimestamp(1_780_000_000 + minute * 60, UTC).isoformat()


def commit(number: int, repo: str = REPO) -> Json:
    parent = f"c{number - 1}" if number > 1 else None
    return {"type": "commit", "repo": repo, "branch": "main", "sha": f"c{number}", "parent": parent, "time": at(number)}


def run(name: str, minute: int, failure: str, **fields: Any) -> Json:
    end = {"conclusion": "failure" if failure else "success", "log": f"collected 9 items\n{failure or '9 passed'}\n"}
    return {"type": "run", "repo": REPO, "id": name, "job": "test", "finished_at": at(minute), **end, **fields}


def trunk_run(number: int, failure: str = "", **fields: Any) -> Json:
    return run(f"t{number}", number + 10, failure, commit=f"c{number}", branch="main", **fields)


def pull_run(pr: int, base: int, failure: str, **fields: Any) -> Json:
    return run(f"p{pr}", base + 20, failure, commit=f"h{pr}", pr=pr, base=f"c{base}", **fields)


class Server:
    """Its ports stay reserved while it is down, so that it can come back on them."""

    def __init__(self, case: "FleetCase", name: str) -> None:
        self.case, self.name = case, name
        self.port, self.cluster_port = self.reserve_port(), self.reserve_port()

    def reserve_port(self) -> int:
        holder = socket.socket()
        self.case.addCleanup(holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return int(holder.getsockname()[1])

    def configure(self, *lines: str, users: str = "include users.conf") -> None:
        store = f'jetstream {{store_dir: "{self.name}", max_file_store: 1GB}}'
        own = [f"server_name: {self.name}", f"listen: 127.0.0.1:{self.port}", store, users]
        (self.case.folder / f"{self.name}.conf").write_text("\n".join([*own, *lines]))

    def start(self) -> None:
        self.program = self.case.start_in(self.case.folder, NATS_SERVER, "-c", f"{self.name}.conf")
        self.case.eventually(lambda: "Server is ready" in self.program.output())

    def request(self, user: str, subject: str, data: bytes = b"", header: str = "", reply: str = "_INBOX.test") -> str:
        """As any other client would. Gives the answer, or the server's objection."""
        login = json.dumps(
            {"user": user, "pass": password(user), "verbose": False, "headers": True, "no_responders": True}
        )
        head = f"NATS/1.0{header}\r\n\r\n".encode() if header else b""
        verb = f"HPUB {subject} {reply} {len(head)}" if head else f"PUB {subject} {reply}"
        with socket.create_connection(("127.0.0.1", self.port), 60) as client, client.makefile("rb") as lines:
            client.sendall(f"CONNECT {login}\r\nSUB _INBOX.test 1\r\n{verb} {len(head + data)}\r\n".encode())
            client.sendall(head + data + (b"\r\n" if reply == "_INBOX.test" else b"\r\nPING\r\n"))
            return next(line for line in lines if line.startswith((b"{", b"-ERR", b"NATS/1.0 503", b"PONG"))).decode()

    def stream(self, name: str = "FACTS") -> Any:
        return json.loads(self.request("hub", f"$JS.API.STREAM.INFO.REDCAUSE_{name}"))


class Member:
    """A daemon and its link, in a folder of their own."""

    def __init__(self, case: "FleetCase", name: str, user: str, daemon: str, link: str) -> None:
        self.case, self.name, self.user = case, name, user
        self.folder = case.folder / name
        (self.folder / "logs").mkdir(parents=True, exist_ok=True)
        role = "hub" if user == "hub" else "host"
        top = 'db = "store.db"\nsocket = "api.sock"\nwatch = ["logs"]\n'
        (self.folder / "redcause.toml").write_text(f'{top}{daemon}\nfleet.role = "{role}"\n')
        self.configure(link)

    def configure(self, extra: str) -> None:
        (self.folder / "password").write_text(password(self.user) + "\n")
        lines = [f'daemon = "api.sock"\nname = "{self.name}"', self.case.login(self), extra]
        if self.user == "forge":
            lines.append('right = "forge"')
        if self.user == "hub":
            lines.append("hub.facts_mib = 100\nhub.logs_mib = 100\nhub.lease_seconds = 4")
        (self.folder / "link.toml").write_text("\n".join(lines))

    def start_daemon(self) -> None:
        self.daemon = self.case.start_in(self.folder, "redcause", "serve", "--config", "redcause.toml")
        self.case.eventually(lambda: "listening" in self.daemon.output())

    def start_link(self) -> None:
        self.link = self.case.start_in(self.folder, "redcause-link", "--config", "link.toml")

    def start(self) -> None:
        self.start_daemon()
        self.start_link()

    def kill(self) -> None:
        self.link.kill()
        self.daemon.kill()

    def ask(self, target: str) -> Any:
        return ask(self.folder / "api.sock", target)

    def text(self, target: str) -> str:
        curl = ["curl", "-sS", "--unix-socket", str(self.folder / "api.sock"), "http://localhost" + target]
        return subprocess.check_output(curl, text=True)

    def post(self, *events: Json) -> None:
        self.case.assertEqual(ask(self.folder / "api.sock", "/v1/events", *events), {"stored": len(events)})

    def command(self, *words: str, status: int = 0) -> str:
        return self.case.command(*words, "--socket", str(self.folder / "api.sock"), status=status)

    def status(self) -> Any:
        return self.ask("/v1/fleet")

    def is_drained(self) -> bool:
        return not any(waiting["count"] for waiting in self.status()["outbox"].values())

    def verdict(self, run_id: str, repo: str = REPO) -> str | None:
        verdict: str | None = self.ask(f"/v1/run?repo={repo}&id={run_id}").get("verdict")
        return verdict

    def gate(self, pr: int, repo: str = REPO) -> Any:
        return self.ask(f"/v1/pr?repo={repo}&pr={pr}")["gate"]

    def findings(self) -> dict[str, str]:
        return {finding["code"]: finding["problem"] for finding in self.ask("/v1/doctor")["findings"]}


class FleetCase(ProgramsCase):
    def setUp(self) -> None:
        super().setUp()
        self.members: list[Member] = []
        self.servers: list[Server] = []
        shutil.copy(SOURCE / "integrations/nats/users.conf", self.folder)
        passwords = [f'{user.upper()}_PASSWORD: "{password(user)}"\n' for user in USERS]
        (self.folder / "passwords.conf").write_text("".join(passwords))

    def command(self, *words: str, status: int = 0) -> str:
        done = subprocess.run([BUILD / "redcause", *words], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout if status == 0 else done.stdout + done.stderr

    def start_server(self, *lines: str, users: str = "include users.conf") -> Server:
        self.servers = [Server(self, "nats")]
        self.servers[0].configure(*lines, users=users)
        self.servers[0].start()
        return self.servers[0]

    def login(self, member: Member) -> str:
        servers = json.dumps([f"nats://127.0.0.1:{server.port}" for server in self.servers])
        return f'servers = {servers}\nuser = "{member.user}"\npassword_file = "password"'

    def add(self, name: str, user: str, daemon: str = "", link: str = "") -> Member:
        member = Member(self, name, user, daemon, link)
        self.members.append(member)
        member.start()
        if user == "hub":
            self.eventually(lambda: len(set(re.findall(r": receiving (\w+)", member.link.output()))) == 2)
        return member

    def settle(self) -> None:
        """Waits until every hub has read all that every member had to send."""
        self.eventually(lambda: all(member.is_drained() for member in self.members))
        server = next(server for server in self.servers if server.program.process.poll() is None)
        for name in ["facts", "logs"]:
            last = server.stream(name.upper())["state"]["last_seq"]
            for hub in filter(lambda member: member.user == "hub", self.members):
                self.eventually(lambda: hub.status()["streams"][name]["place"]["sequence"] == last)

    def assert_as_imported(self, events: list[Json], *hubs: Member) -> None:
        path = Path(tempfile.mkstemp(dir=self.folder)[1])
        path.write_text("".join(json.dumps(event) + "\n" for event in events))
        self.command("import", "--db", f"{path}.db", str(path))
        for words in [["verdicts"], ["windows"], ["search", "--repo", REPO, "FAILED"]]:
            # A search ends with how many logs it read, and a hub lacks those of passing runs.
            expected = self.command(*words, "--json", "--db", f"{path}.db").partition('"logs":')[0]
            self.assertTrue(expected)
            for hub in hubs:
                self.assertEqual(hub.command(*words, "--json").partition('"logs":')[0], expected, hub.name)
