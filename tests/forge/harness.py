"""The real daemon and the real bot in a scratch folder, beside a stand-in forge."""

import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from stand_in import HOUR, SECRET, TOKEN, Json, Pipeline, Pull, StandIn

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("REDCAUSE_BUILD_DIR", SOURCE / "build"))
FLUSH = "FAILED tests/test_io.py::test_flush - OSError: short write"
PARSE = "FAILED tests/test_parse.py::test_empty - ValueError: no header"
POSTING = "POST .*/(comments|notes)$"
LOG = "/(logs|trace)$"
Forge = TypeVar("Forge", bound=StandIn)


class Program:
    def __init__(self, folder: Path, *command: str) -> None:
        self._output = Path(tempfile.mkstemp(dir=folder, suffix=".out")[1])
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [BUILD / command[0], *command[1:]], cwd=folder, stdout=output, stderr=output
            )

    def output(self) -> str:
        return self._output.read_text()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(60)


def ask(daemon: Path, target: str, *events: Json) -> Any:
    connection = http.client.HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    try:
        connection.sock.connect(str(daemon))
        connection.request("POST" if events else "GET", target, "\n".join(map(json.dumps, events)) or None)
        return json.load(connection.getresponse())
    finally:
        connection.close()


class ProgramsCase(unittest.TestCase):
    maxDiff = None
    patience = 90
    last_seen = ""  # For the message, if a wait fails.

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.programs: list[Program] = []

    def tearDown(self) -> None:
        for program in self.programs:
            self.assertNotIn("must-stay-secret", program.output())

    def start_in(self, folder: Path, *command: str) -> Program:
        self.programs.append(Program(folder, *command))
        self.addCleanup(self.programs[-1].kill)
        return self.programs[-1]

    def eventually(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + self.patience
        while not condition():
            if time.monotonic() > deadline:
                self.fail("\n".join(["It never happened.", self.last_seen, *(one.output() for one in self.programs)]))
            time.sleep(0.02)


class Case(ProgramsCase, Generic[Forge]):
    make_forge: Callable[[], Forge]

    def setUp(self) -> None:
        super().setUp()
        self.forge: Forge = type(self).make_forge()
        self.addCleanup(self.forge.close)
        (self.folder / "token").write_text(TOKEN + "\n")
        (self.folder / "secret").write_text(SECRET + "\n")
        self.configure()
        self.daemon = self.start_daemon()
        self.root = self.forge.land("Start", age=5 * HOUR)
        self.forge.build(self.root, {"test": "success", "lint": "success"}, age=5 * HOUR - 300)

    def configure(self, repo: str = "", forge: str = 'token_file = "token"', **top: Any) -> None:
        top = {"daemon": "api.sock", "state": "bot.db", "poll_seconds": 1, "fresh_minutes": 30, **top}
        lines = [f"{key} = {json.dumps(value)}" for key, value in top.items()]
        lines += [f"[{self.forge.kind}]", f'url = "{self.forge.url}"', 'webhook_secret_file = "secret"', forge]
        lines += [f"[[{self.forge.kind}.repo]]", 'name = "acme/app"', repo]
        (self.folder / "bot.toml").write_text("\n".join(lines))

    def start(self, *command: str) -> Program:
        return self.start_in(self.folder, *command)

    def start_daemon(self, *flags: str) -> Program:
        daemon = self.start("redcause", "serve", "--db", "store.db", "--socket", "api.sock", *flags)
        self.eventually(lambda: "listening" in daemon.output())
        return daemon

    def start_bot(self, *flags: str) -> Program:
        return self.start("redcause-bot", *flags, "--config", "bot.toml")

    def run_bot(self, *flags: str, status: int = 0) -> str:
        bot = self.start_bot(*flags)
        self.assertEqual(bot.process.wait(500), status, bot.output())
        return bot.output()

    def once(self, *flags: str, status: int = 0) -> str:
        return self.run_bot("--once", *flags, status=status)

    def explain(self, pull: Pull, *flags: str, status: int = 0) -> str:
        command = [str(BUILD / "redcause-bot"), "explain", *flags, self.forge.address_of(pull)]
        (self.folder / "tmp").mkdir(exist_ok=True)
        token = (self.folder / "token").read_text()
        env = {f"{self.forge.kind.upper()}_TOKEN": token, "TMPDIR": str(self.folder / "tmp")}
        result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=200)
        self.assertEqual([result.returncode, list((self.folder / "tmp").iterdir())], [status, []], result.stderr)
        return result.stdout + result.stderr

    def ask(self, target: str, *events: Json) -> Any:
        return ask(self.folder / "api.sock", target, *events)

    def view(self, pull: Pull) -> Any:
        return self.ask(f"/v1/pr?repo=acme/app&pr={pull.number}")

    def run_of(self, pipeline: Pipeline, index: int = 0) -> Any:
        return self.ask(f"/v1/run?repo=acme/app&id={self.forge.id_of(pipeline.jobs[index])}")

    def verdicts(self) -> Any:
        return self.ask("/v1/verdicts")["verdicts"]

    def comment(self, pull: Pull) -> str:
        comments = self.forge.own_comments(pull)
        self.assertLessEqual(len(comments), 1)
        return comments[0].body if comments else ""

    def await_comment(self, pull: Pull, part: str) -> None:
        self.eventually(lambda: part in self.comment(pull))

    def failing_pull(self, number: int = 7, failure: str = PARSE, **fields: Any) -> Pull:
        pull = self.forge.open_pull(number, **fields)
        self.forge.build_pull(pull, {"test": failure, "lint": "success"})
        return pull

    def break_trunk(self, age: int = 900, message: str = "Work") -> str:
        sha = self.forge.land(message, age=age + 200)
        self.forge.build(sha, {"test": FLUSH, "lint": "success"}, age=age)
        return sha

    def listening_bot(self) -> Callable[[tuple[dict[str, str], bytes]], int]:
        """Starts a bot that will not poll a second time, and gives a function that delivers a webhook to it."""
        self.configure(listen="127.0.0.1:0", poll_seconds=HOUR)
        bot = self.start_bot()
        self.eventually(lambda: "history is filled in" in bot.output())
        address = re.findall(r"webhooks on (\S+)", bot.output())[0]

        def deliver(delivery: tuple[dict[str, str], bytes]) -> int:
            connection = http.client.HTTPConnection(address)
            try:
                connection.request("POST", "/" + self.forge.kind, delivery[1], delivery[0])
                return connection.getresponse().status
            finally:
                connection.close()

        return deliver
