"""The rows for the dashboard: how long the daemon takes to serve each page's data."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .daemon import Connection, serve
from .measure import Failed
from .rows import Row, Rows, Setting
from .store import import_into, stored_history

LIMIT_MS = 200
Call = tuple[str, dict[str, object]]


class Api:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.repo = json.loads(connection.call("/v1/repos"))["repos"][0]["repo"]

    def fetch(self, route: str, parameters: dict[str, object]) -> bytes:
        return self.connection.call(f"/v1/{route}?{urlencode({'repo': self.repo, **parameters})}")

    def get(self, route: str, parameters: dict[str, object]) -> Any:
        return json.loads(self.fetch(route, parameters))

    def milliseconds(self, calls: list[Call]) -> float:
        """One after another, though a page makes them side by side."""
        start = time.perf_counter()
        self.fetch("repos", {})
        for call in calls:
            self.fetch(*call)
        return 1000 * (time.perf_counter() - start)


@contextmanager
def serving(setting: Setting, db: Path) -> Iterator[Api]:
    with serve(setting, db) as daemon, closing(Connection(daemon.socket)) as connection:
        yield Api(connection)


def row_for(setting: Setting, api: Api, work: str, calls: list[Call]) -> Row:
    first, *later = (api.milliseconds(calls) for _ in range(setting.repeats + 1))
    measured = f"{min(later):.0f} ms, and {first:.0f} ms the first time"
    return Row(work, f"{LIMIT_MS} ms", measured, min(later) < LIMIT_MS)


def calls_by_page(api: Api) -> dict[str, list[Call]]:
    """With the recent PR that has most failed jobs, and the commonest flake."""
    pulls = [api.get("pr", {"pr": pr}) for pr in {run["pr"] for run in api.get("recent", {})["runs"]} - {None}]
    flakes = api.get("flaky", {})["flaky"]
    if not pulls or not flakes:
        raise Failed("the dashboard's rows need a store with failed PRs and flakes")
    pull = max(pulls, key=lambda one: int(one["counts"]["failed"]))
    failed: list[dict[str, object]] = [{"id": job["run"]} for job in pull["jobs"] if job["verdict"]][:12]
    details = [(route, run) for run in failed for route in ("run", "strip")]
    return {
        "Trunk": [("trunk", {}), ("viable", {})],
        "Recent failures": [("recent", {"limit": 50})],
        "PR": [*((route, {"pr": pull["pr"]}) for route in ("pr", "slowed", "verdicts")), *details],
        "Run": [(route, failed[0]) for route in ("run", "strip", "timing")],
        "A failure's history": [("failure", {"signature": flakes[0]["signature"], "run": flakes[0]["last_run"]})],
        "Flaky": [("flaky", {"limit": 50})],
        "Slow": [("slow", {"limit": 100})],
        "Accuracy": [("quality", {})],
        "Search, in failures": [("recent", {"text": "what no failure says"}), ("recent", {"limit": 1})],
        "Rulings": [("rulings", {})],
    }


def pages(setting: Setting) -> Iterator[Row]:
    history = stored_history(setting)
    with serving(setting, history.db) as api:
        for page, calls in calls_by_page(api).items():
            yield row_for(setting, api, f"Dashboard, {setting.history.runs:,} runs: {page}", calls)


def log_viewer(setting: Setting) -> Iterator[Row]:
    lines = 1_250_000
    with (setting.scratch / "long.log").open("w") as file:
        for n in range(lines):
            file.write(f"2026-03-02T09:00:00.0000000Z [{n:7}] Compiling src/units/unit_{n:011x}.cpp\n")
    event = {"type": "run", "repo": "a/b", "id": "1", "job": "build", "commit": "c", "conclusion": "failure"}
    events = setting.scratch / "long.jsonl"
    events.write_text(json.dumps({**event, "log_file": "long.log"}))
    import_into(setting, setting.scratch / "long.db", events)
    with serving(setting, setting.scratch / "long.db") as api:
        calls: list[Call] = [("run", {"id": 1}), ("lines", {"id": 1, "from": lines // 2, "limit": 300})]
        yield row_for(setting, api, "Dashboard: the middle of a 100 MB log", calls)


ROWS: Rows = {"dashboard": pages, "dashboard-log": log_viewer}
