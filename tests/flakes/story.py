"""A small project's CI, told one step at a time."""

import json
import tempfile
import time
import unittest
from pathlib import Path

from running import Json, Site

REPO = "acme/app"
TEST = "tests/test_queue.py::test_redelivery"
KNOWN = "TimeoutError: no message arrived"
DAY = 86_400


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def failing(test: str = TEST, message: str = KNOWN) -> str:
    return f"FAILED {test} - {message}\n"


class Story:
    """It starts five days ago, and each event takes a minute."""

    def __init__(self) -> None:
        self.now = int(time.time()) - 5 * DAY
        self.events: list[Json] = []
        self.commits = self.pulls = 0
        self.place: Json = {}  # Of the latest PR's run.
        self.land()

    def tell(self, kind: str, /, **fields: object) -> None:
        self.now += 60
        when = {"started_at": stamp(self.now - 59), "finished_at": stamp(self.now)}
        self.events.append(
            {"type": kind, "repo": REPO, **(when if kind == "run" else {"time": stamp(self.now)}), **fields}
        )

    def run(self, log: str = "", conclusion: str = "", **place: object) -> str:
        name = f"r{len(self.events)}"
        self.tell(
            "run", id=name, job="unit", log=log, conclusion=conclusion or ("failure" if log else "success"), **place
        )
        return name

    def land(self, commits: int = 1, log: str = "", conclusion: str = "success") -> None:
        for _ in range(commits):
            self.commits += 1
            self.tell("commit", branch="main", sha=f"c{self.commits}", parent=f"c{self.commits - 1}", files=["a.py"])
            self.run(log, conclusion, branch="main", commit=f"c{self.commits}")

    def fail(
        self,
        log: str = failing(),
        retried: bool = False,
        base: int = 0,
        changed: str = "app/billing.py",
        **more: object,
    ) -> str:
        """A new PR fails, by default far from what it changes."""
        self.pulls += 1
        place = {"pr": self.pulls, "commit": f"h{self.pulls}", "base": f"c{base or self.commits}"}
        self.place = place | more
        self.tell("change", pr=self.pulls, head=self.place["commit"], files=[changed] if changed else None)
        name = self.run(log, "failure", **self.place)
        if retried:
            self.retry()
        return name

    def retry(self, log: str = "") -> str:
        return self.run(log, attempt=2, **self.place)

    def flake(self, times: int = 1, log: str = failing(), commits_between: int = 1) -> None:
        for _ in range(times):
            self.land(commits_between)
            self.fail(log, retried=True)

    def rule(self, kind: str, test: str = TEST, **fields: object) -> None:
        expiry = {"expires_at": stamp(self.now + 90 * DAY)} if kind == "quarantine" else {}
        self.tell(
            "annotation", id=f"{kind} {test}", kind=kind, test=test, by="duty", why="it races", **expiry, **fields
        )


class FlakeTest(unittest.TestCase):
    def setUp(self) -> None:
        self.site = self.new_site()
        self.story = Story()
        self.told = 0

    def new_site(self) -> Site:
        return Site(Path(self.enterContext(tempfile.TemporaryDirectory())))

    def catch_up(self) -> None:
        if self.told < len(self.story.events):
            self.site.add(self.story.events[self.told :])
        self.told = len(self.story.events)

    def rows(self, *arguments: str) -> list[Json]:
        self.catch_up()
        return [json.loads(line) for line in self.site.run(*arguments, "--json").splitlines()]

    def record(self, test: str = TEST) -> Json:
        return self.rows("flaky", "--repo", REPO, "--test", test)[0]

    def quarantined(self) -> list[str]:
        return [flake["test"] for flake in self.rows("quarantine", "--repo", REPO)]

    def reason(self, run: str) -> str:
        return str(self.rows("explain", run)[0]["reason"])

    def rule(self, *arguments: str) -> str:
        self.catch_up()
        return self.site.run("rulings", *arguments, "--repo", REPO, "--why", "it races", "--yes")

    def refusal(self, *arguments: str) -> str:
        self.catch_up()
        before = self.site.run("rulings", "list")
        result = self.site.attempt(*arguments, "--repo", REPO)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertEqual(self.site.run("rulings", "list"), before)
        return result.stderr
