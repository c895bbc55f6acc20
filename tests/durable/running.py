"""A real daemon in a scratch folder, and ways to look at its store."""

import contextlib
import http.client
import json
import os
import socket
import sqlite3
import subprocess
import tempfile
import time
import unittest
import urllib.parse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROGRAM = str(Path(os.environ.get("REDCAUSE_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve() / "redcause")
# What a request raises if the daemon is not there, or dies before it has answered.
NO_ANSWER = (OSError, http.client.HTTPException)


def eventually(condition: Callable[[], object]) -> bool:
    """Polls until the condition holds, and gives up only after far longer than it should ever take."""
    deadline = time.monotonic() + 120
    pause = 0.002
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause := min(pause * 1.5, 0.1))
    return True


def json_lines(events: Iterable[Json]) -> str:
    return "".join(json.dumps(event) + "\n" for event in events)


class Site:
    """A folder with a configuration, the store `data/store.db` and the watched folder `logs`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = folder / "data/store.db"
        self.logs = folder / "logs"
        self.store.parent.mkdir(parents=True, exist_ok=True)
        self.logs.mkdir(exist_ok=True)
        self.configure("")

    def configure(self, settings: str) -> None:
        places = 'db = "data/store.db"\nsocket = "api.sock"\nwatch = ["logs"]\n'
        (self.folder / "redcause.toml").write_text(places + settings)

    def attempt(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [PROGRAM, *arguments, "--config", "redcause.toml"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)

    def run(self, *arguments: str) -> str:
        result = self.attempt(*arguments)
        assert result.returncode == 0, f"{arguments}: {result.stderr}"
        return result.stdout

    def add(self, events: Iterable[Json]) -> None:
        (self.folder / "events.jsonl").write_text(json_lines(events))
        self.run("import", "events.jsonl")

    def sql(self, statement: str, mode: str = "ro") -> list[Any]:
        with contextlib.closing(sqlite3.connect(f"file:{self.store}?mode={mode}", uri=True, timeout=60)) as db, db:
            return db.execute(statement).fetchall()

    def count(self, rows: str) -> int:
        return int(self.sql(f"SELECT count(*) FROM {rows}")[0][0])

    def pass_days(self, days: int) -> None:
        """Leaves the store as if a daemon had run, with nothing to do, on this many days after today."""
        tables = ("logs", "runs", "commits", "changes", "rulings", "stream")
        highest = ", ".join(f"(SELECT coalesce(max(rowid), 0) FROM {table})" for table in tables)
        self.sql(
            f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {days})"
            f" INSERT INTO days SELECT NULL, unixepoch() / 86400, {highest} FROM n",
            "rw",
        )

    def faults(self) -> list[str]:
        """What SQLite's check finds, and each row that refers to one that is not there."""
        found = [text for (text,) in self.sql("PRAGMA integrity_check") if text != "ok"]
        lists = "(SELECT hash FROM hash_lists UNION SELECT 0)"
        of_runs = ("judgements", "watches", "occurrences", "trunk_failures", "outcomes", "sealed_runs", "run_aliases")
        of_flakes = ("flake_failures", "ruled_tests")
        for rows in [
            *(f"{table} WHERE run NOT IN (SELECT key FROM runs)" for table in of_runs + of_flakes),
            *(
                f"{table} WHERE log != 0 AND log NOT IN (SELECT id FROM logs)"
                for table in ("frames", "timings", "live_logs")
            ),
            *(f"{table} WHERE printed NOT IN {lists} OR passed NOT IN {lists}" for table in ("logs", "runs")),
            "runs, json_each(reports) WHERE value ->> '$.log.id' NOT IN (SELECT id FROM logs)",
            "meta WHERE (SELECT total(runs) FROM tallies) != (SELECT count(*) FROM outcomes)",
        ]:
            if self.count(rows):
                found.append(rows)
        return found


class Daemon:
    """Runs until it is stopped, or its `with` ends. `through` is a command that runs it in its own place."""

    def __init__(self, site: Site, through: Sequence[str] = ()) -> None:
        self.site = site
        # A pipe's writes are not subject to a limit on files' size.
        self.process = subprocess.Popen(
            [*through, PROGRAM, "serve", "--config", "redcause.toml"], cwd=site.folder, stderr=subprocess.PIPE
        )
        self._said = b""

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        with self.process:
            pass

    def journal(self) -> str:
        assert self.process.stderr
        os.set_blocking(self.process.stderr.fileno(), False)
        self._said += self.process.stderr.read() or b""
        return self._said.decode()

    def wait_until(self, condition: Callable[[], object]) -> None:
        def is_over() -> object:
            self.journal()
            return self.process.poll() is not None or condition()

        assert eventually(is_over), f"it never came about:\n{self.journal()}"
        if self.process.poll() is not None:
            raise ChildProcessError(f"the daemon ended with {self.process.returncode}:\n{self.journal()}")

    def says(self, words: str) -> "Daemon":
        self.wait_until(lambda: words in self.journal())
        return self

    def ready(self) -> "Daemon":
        return self.says("listening on")

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(120)

    def request(self, path: str, body: str | None = None, **query: object) -> tuple[int, str]:
        with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(120)
            connection.sock.connect(str(self.site.folder / "api.sock"))
            connection.request("GET" if body is None else "POST", f"{path}?{urllib.parse.urlencode(query)}", body)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

    def call(self, path: str, body: str | None = None, **query: object) -> Json:
        status, text = self.request(path, body, **query)
        assert status == 200, f"{path}: {text}"
        answer: Json = json.loads(text)
        return answer

    def post(self, events: Iterable[Json]) -> None:
        self.call("/v1/events", json_lines(events))

    def verdicts(self) -> dict[str, Json]:
        found: dict[str, Json] = {}
        after = ""
        while after is not None:
            page = self.call("/v1/verdicts", limit=1000, after=after)
            found |= {verdict["run"]: verdict for verdict in page["verdicts"]}
            after = page["next"]
        return found

    def verdict_of(self, run: str) -> Json:
        """Waits for the run to have one."""
        self.wait_until(lambda: json.loads(self.request("/v1/run", id=run)[1]).get("verdict"))
        return self.call("/v1/run", id=run)

    def metrics(self) -> dict[str, float]:
        lines = self.request("/metrics")[1].splitlines()
        samples = (line.removeprefix("redcause_").split(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}


class SiteCase(unittest.TestCase):
    def setUp(self) -> None:
        self.site = self.new_site()

    def new_site(self) -> Site:
        return Site(Path(self.enterContext(tempfile.TemporaryDirectory(prefix="redcause-"))))

    def start(self, through: Sequence[str] = ()) -> Daemon:
        return self.enterContext(Daemon(self.site, through)).ready()

    def in_namespace(self, setup: str) -> list[str]:
        """A way to run the daemon after a command that would else need root, and would change the host."""
        through = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{setup} && exec "$@"', "sh"]
        if subprocess.run([*through, "true"], cwd=self.site.folder, capture_output=True).returncode != 0:
            self.skipTest("this host allows no user namespaces")
        return through
