"""One case of the trial: a runner, a mode and a seed. Five real runs are made, and redcause is asked about them."""

import json
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import compiled, javascript, scripting, suites
from .jobs import Machine, ToolError, packages_of
from .runner import Runner

Json = dict[str, Any]

RUNNERS = {runner.name: runner for runner in (*scripting.RUNNERS, *javascript.RUNNERS, *compiled.RUNNERS)}
CHECKS = {
    "read": "Failures equal the report's",
    "again": "The same run is proven upstream, and not masked",
    "more": "One more failure is not excused",
    "beside": "Trunk's failures keep their signatures beside it",
    "value": "A failure with another value is not proven",
}


@dataclass(frozen=True)
class Case:
    runner: Runner
    mode: str
    seed: int

    def __str__(self) -> str:
        return f"{self.runner.name}.{self.mode}.{self.seed}"


def names_in(titles: list[str], suite: suites.Suite) -> list[str]:
    """Runners decorate a test's name in their own ways. A title with no test's name in it stays as it is."""
    return sorted(next((test.name for test in suite if test.name in title), title) for title in titles)


def record(case: Case, machine: Machine, folder: Path) -> None:
    """Leaves the logs in the folder, and last of all reported.json."""
    dice = random.Random(str(case))
    trunk = suites.generate(dice, packages_of(case.mode), retries=bool(case.runner.fail_once))
    runs = {
        "green": suites.mended(trunk),
        "trunk": trunk,
        "again": trunk,
        "more": suites.with_one_more_failure(trunk, dice),
        "value": suites.with_another_value(trunk, dice),
    }
    for number, (name, suite) in enumerate(runs.items()):
        machine.run(case.runner, case.mode, suite, folder / f"agent-{number}" / "shop", folder / f"{name}.log")
    reported = names_in(machine.reported(case.runner, case.mode, folder / "agent-1" / "shop"), trunk)
    if reported != sorted(test.name for test in trunk if test.fails):
        raise ToolError(f"the report's failures are not those planted: {reported}")
    (folder / "reported.json").write_text(json.dumps(reported))


def events(folder: Path) -> Iterator[Json]:
    """Each PR has a repository of its own, so that none is evidence for another."""
    for pr in ("again", "more", "value"):
        for sha, parent, hour in (("c0", None, "07"), ("c1", "c0", "08"), ("c2", "c1", "09")):
            time = f"2026-03-02T{hour}:00:00Z"
            yield {"type": "commit", "repo": pr, "branch": "main", "sha": sha, "parent": parent, "time": time}
        yield {"type": "change", "repo": pr, "pr": 1, "head": "h1", "time": "2026-03-02T10:00:00Z", "files": ["lib/x"]}
        # A line counts as noise once two green runs have printed it.
        runs: list[tuple[str, Json]] = [
            ("green", {"id": "older", "commit": "c0", "branch": "main", "conclusion": "success"}),
            ("green", {"id": "green", "commit": "c1", "branch": "main", "conclusion": "success"}),
            ("trunk", {"id": "trunk", "commit": "c2", "branch": "main", "conclusion": "failure"}),
            (pr, {"id": pr, "commit": "h1", "pr": 1, "base": "c2", "conclusion": "failure"}),
        ]
        for log, run in runs:
            yield run | {"type": "run", "repo": pr, "job": "test", "log_file": str(folder / f"{log}.log")}


def ask(*command: str | Path, given: str = "") -> list[Json]:
    done = subprocess.run(command, input=given.encode(), capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace"))
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith(b"{")]


def faults(program: Path, options: list[str], folder: Path) -> dict[str, str]:
    """What redcause got wrong about a recorded case, by check."""
    found = {}
    reported = Counter(json.loads((folder / "reported.json").read_text()))
    (scan,) = ask(program, "scan", "--json", *options, folder / "trunk.log", "--baseline", folder / "green.log")
    read = Counter(
        next((name for name in reported if name in (failure["subject"] or "")), failure["text"])
        for failure in scan["failures"]
    )
    if read != reported:
        found["read"] = f"missed {list((reported - read).elements())}, added {list((read - reported).elements())}"

    (more,) = ask(program, "scan", "--json", *options, folder / "more.log", "--baseline", folder / "green.log")
    kept = {failure["signature"] for failure in more["failures"]}
    changed = [one["subject"] for one in scan["failures"] if one["kind"] == "test" and one["signature"] not in kept]
    if changed:
        found["beside"] = f"changed {changed}"

    for old in folder.glob("store.db*"):
        old.unlink()
    store = ("--db", folder / "store.db")
    ask(program, "import", *store, *options, "-", given="\n".join(map(json.dumps, events(folder))))
    verdicts = {verdict["run"]: verdict for verdict in ask(program, "verdicts", *store, "--json")}
    for pr in ("again", "more", "value"):
        verdict = verdicts[pr]
        excused = verdict["verdict"] in ("upstream", "flaky")
        proven = excused and verdict["proven"]
        if not {"again": proven and not verdict["masked"], "more": not excused, "value": not proven}[pr]:
            found[pr] = f"{verdict['verdict']}{', masked' * verdict['masked']}: {verdict['explanation']}"
    return found
