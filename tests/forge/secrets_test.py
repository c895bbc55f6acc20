"""Logs with every form of secret in secrets/forms.txt go through the real programs.

A form is one line, in which ⏎ is a line break. `<secret N>` stands for N letters and digits, `<hex N>` for N hex
digits, `<login>` for USER:PASSWORD in base64, and `<begin>` and `<end>` for the marks around a private key.
"""

import base64
import contextlib
import json
import random
import re
import sqlite3
import string
import unittest
from pathlib import Path

from github_stand_in import GitHub
from harness import FLUSH, PARSE, Case
from loopback_server import Answer, Server

SAMPLES = Path(__file__).parent / "secrets"


class Planter:
    """Fills in the forms, and remembers what it put there."""

    def __init__(self) -> None:
        self.dice = random.Random(1)
        self.secrets: list[str] = []

    def draw(self, length: int) -> str:
        kinds = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
        drawn = [self.dice.choice(kind) for kind in kinds] + self.dice.choices("".join(kinds), k=length - len(kinds))
        return "".join(self.dice.sample(drawn, length))

    def value(self, placeholder: re.Match[str]) -> str:
        kind, length = placeholder[1], int(placeholder[2] or 24)
        if kind in ("begin", "end"):
            return f"-----{kind.upper()} RSA PRIVATE KEY-----"
        if kind == "hex":
            self.secrets.append(self.dice.randbytes(length // 2).hex())
        elif kind == "login":
            self.secrets.append(base64.b64encode(f"bot:{self.draw(20)}".encode()).decode())
        else:
            self.secrets.append(self.draw(length))
        return self.secrets[-1]

    def fill(self, forms: str) -> str:
        return re.sub(r"<(secret|hex|login|begin|end)(?: (\d+))?>", self.value, forms).replace("⏎", "\n")

    def found_in(self, text: str) -> list[str]:
        """Each line that has the start or the end of a secret."""
        parts = {part for secret in self.secrets for part in (secret[:8], secret[-8:])}
        return [line[:200] for line in text.splitlines() if any(part in line for part in parts)]


class Secrets(Case[GitHub]):
    make_forge = GitHub

    def test_no_form_is_stored_from_a_watched_folder_a_wrapped_job_or_the_bot(self) -> None:
        planter = Planter()
        harmless = (SAMPLES / "harmless.txt").read_text()
        log = harmless + planter.fill((SAMPLES / "forms.txt").read_text()) + PARSE
        self.daemon.stop()
        (self.folder / "logs").mkdir()
        self.daemon = self.start_daemon("--watch", "logs")

        run = {"type": "run", "repo": "acme/app", "id": "watched", "job": "test", "commit": "h1", "pr": 1}
        (self.folder / "logs/a.log").write_text(log + "\n")
        (self.folder / "logs/a.json").write_text(json.dumps(run | {"conclusion": "failure"}))
        flags = "--socket api.sock --repo acme/app --id wrapped --job test --commit h2 --pr 2".split()
        self.start("redcause", "run", *flags, "--", "sh", "-c", "cat logs/a.log; exit 1").process.wait(120)
        pull = self.failing_pull(7, log)
        self.once()
        self.eventually(lambda: len(self.verdicts()) == 3)

        for verdict in self.verdicts():
            with self.subTest(verdict["run"]):
                lines = self.ask(f"/v1/lines?repo=acme/app&id={verdict['run']}&limit=1000")["lines"]
                stored = "\n".join(text for _, text in lines)
                self.assertEqual(planter.found_in(stored), [])
                self.assertEqual([line for line in (*harmless.splitlines(), PARSE) if line not in stored], [])
        self.assertIn("test_empty", self.comment(pull))
        self.assertEqual(planter.found_in(self.comment(pull)), [])
        for name in ("store.db", "bot.db"):
            with contextlib.closing(sqlite3.connect(self.folder / name)) as db:
                text = "\n".join(line for line in db.iterdump() if "X'" not in line)
            self.assertEqual(planter.found_in(re.sub(r"-?\d{12,}", "", text)), [])

    def test_a_token_that_no_pattern_knows_reaches_no_comment_status_or_alert(self) -> None:
        planter = Planter()
        chat = Server(lambda _: Answer(200, b"ok"))
        self.addCleanup(chat.close)
        (self.folder / "chat").write_text(chat.url + "/hook")
        job = planter.fill("deploy <secret 32>")
        self.forge.build(self.forge.land(age=1200), {job: "success"}, age=1100)
        bad = self.forge.land(age=900)
        self.forge.commits[bad].files = {"src/io.py": "+flush()"}
        self.forge.build(bad, {job: FLUSH}, age=600)
        pull = self.forge.open_pull(7)
        self.forge.build_pull(pull, {job: planter.fill(f"{PARSE} <secret 40> at {pull.head}")})
        self.configure('status = "redcause"\nchat_webhook_file = "chat"')
        self.once()

        self.assertEqual([self.forge.status_of(pull.head), len(chat.requests)], ["failure", 1])
        self.assertRegex(self.comment(pull), f"(?s)tests/test_parse.py::test_empty.* at {pull.head}")
        sent = [json.dumps(request.json()) for request in (*self.forge.writes(), *chat.requests)]
        self.assertEqual(planter.found_in("\n".join(sent)), [])


if __name__ == "__main__":
    unittest.main()
