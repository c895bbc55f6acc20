"""Events to tell a daemon. Every name starts with its repository's, so a run's id alone finds it."""

import random
import time

from running import Json

WIDGET_PATTERN = r"""[[pattern]]
id = "acme.widget"
regex = '^Widget (?P<name>\w+) came out wobbly'
kind = "test"
subject = "{name}"
"""


def failed(test: str) -> str:
    return f"FAILED tests/test_io.py::{test} - OSError: short write\n"


def chatter(lines: int, seed: object = 0) -> str:
    """Ordinary output, of which each line takes about 35 bytes of the store."""
    dice = random.Random(str(seed))
    return "".join(f"fetched blob {dice.randbytes(32).hex()}\n" for _ in range(lines))


def at(hours: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1772409600 + hours * 3600))


class Repo:
    """Commit N is made N hours into 2 March 2026. A run fails if its log has a failed test or a wobbly widget."""

    def __init__(self, name: str) -> None:
        self.name = name

    def commit(self, number: int, **fields: object) -> Json:
        parent = f"c{number - 1}" if number > 1 else ""
        return self._event("commit", branch="main", sha=f"c{number}", parent=parent, time=at(number)) | fields

    def change(self, pr: int, **fields: object) -> Json:
        return self._event("change", pr=pr, head=f"h{pr}", time=at(0), author=f"user{pr}", files=["README"]) | fields

    def trunk_run(self, number: int, log: str = "", **fields: object) -> Json:
        return self._run(f"t{number}", number, log) | {"commit": f"c{number}", "branch": "main"} | fields

    def pull_run(self, pr: int, base: int, log: str = "", **fields: object) -> Json:
        return self._run(f"p{pr}", base, log) | {"commit": f"h{pr}", "pr": pr, "base": f"c{base}"} | fields

    def ruling(self, name: str, kind: str, **fields: object) -> Json:
        return self._event("annotation", id=name, kind=kind, time=at(0), by="ops", why="known") | fields

    def history(self, first: int, last: int, lines: int = 0) -> list[Json]:
        """Trunk breaks on every tenth commit for three, and each commit has a PR that inherits, breaks or flakes."""
        events = []
        for number in range(first, last + 1):
            dice = random.Random(number)
            log = chatter(lines, number) + f"tests/test_io.py::test_new_{number} PASSED\n"
            shared = f"test_trunk_{number // 10}"
            log += failed(shared) if number % 10 in (4, 5, 6) else f"tests/test_io.py::{shared} PASSED\n"
            own = dice.choice(
                ["", "", failed(f"test_own_{number}"), failed("test_flaky"), "Widget gear came out wobbly\n"]
            )
            events += [self.commit(number), self.trunk_run(number, log), self.change(number)]
            events.append(self.pull_run(number, number, log + own))
            if "flaky" in own:
                events.append(self.pull_run(number, number, log, id=f"{self.name}-p{number}-again", attempt=2))
        return events

    def _event(self, type: str, **fields: object) -> Json:
        return {"type": type, "repo": f"acme/{self.name}"} | fields

    def _run(self, name: str, hours: int, log: str) -> Json:
        conclusion = "failure" if "FAILED" in log or "wobbly" in log else "success"
        times = {"started_at": at(hours + 0.2), "finished_at": at(hours + 0.5)}
        return self._event(
            "run", id=f"{self.name}-{name}", job="test", conclusion=conclusion, log=log or "ok\n", **times
        )


APP = Repo("app")
