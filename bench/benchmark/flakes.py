"""The rows for the lists of flakes: how long each takes on a large store with many flaky tests."""

import json
import random
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from .dashboard import Call, row_for, serving
from .measure import measure
from .rows import Row, Rows, Setting

REPO = "bench/flaky"
JOBS = 50
RUNS_PER_TEST = 200
FLAKES_PER_TEST = 5
QUARANTINED = 20
DAY = 86_400
# The lists look back this far, so every run and every flake counts for them.
SPAN = 30 * DAY

Event = dict[str, object]


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat()


def job_name(number: int) -> str:
    return f"suite-{chr(97 + number % JOBS // 26)}{chr(97 + number % JOBS % 26)}"


def test_name(number: int) -> str:
    return f"tests/part{number % JOBS}/test_unit{number}.py::test_case{number}"


def add(setting: Setting, db: Path, events: Iterable[Event]) -> None:
    path = setting.scratch / "flaky.jsonl"
    path.write_text("".join(json.dumps({"repo": REPO, **event}) + "\n" for event in events))
    measure([setting.redcause, "import", "--db", db, path])


def first_passes(start: int) -> Iterator[Event]:
    for job in range(JOBS):
        run: Event = {"type": "run", "id": f"g{job}", "job": job_name(job), "commit": "first", "pr": 1}
        yield run | {"finished_at": stamp(start), "conclusion": "success"}


def copy_passes(db: Path, copies: int) -> None:
    """Green runs need no judging, so they are copied inside the store, which is far quicker than importing them."""
    later = f"time + n * {SPAN} / {copies}"
    changed = {"key": "NULL", "id": "id || '-' || n", "head": "n", "pull": "n", "started": later, "time": later}
    with closing(sqlite3.connect(db)) as store, store:
        store.execute("PRAGMA cache_size = -500000")
        columns = [changed.get(name, name) for (name,) in store.execute("SELECT name FROM pragma_table_info('runs')")]
        store.execute(
            f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})"
            f" INSERT INTO runs SELECT {', '.join(columns)} FROM copies CROSS JOIN runs"
        )


def flakes(start: int, tests: int) -> Iterator[Event]:
    """Each test flakes within a few days of its own, and passes on a retry. Some are fixed by the end, and some not."""
    dice = random.Random(5)
    failures: list[tuple[float, int]] = []
    for test in range(tests):
        last = dice.uniform(4 * DAY, SPAN - 600)
        failures += [(start + last - dice.uniform(0, 3 * DAY) * (n > 0), test) for n in range(FLAKES_PER_TEST)]
    failures.sort()
    for pr, (when, test) in enumerate(failures, 2):
        run: Event = {"type": "run", "job": job_name(test), "commit": f"h{pr}", "pr": pr}
        failed = {"conclusion": "failure", "log": f"FAILED {test_name(test)} - TimeoutError: no reply\n"}
        yield run | failed | {"id": f"f{pr}", "started_at": stamp(when - 300), "finished_at": stamp(when)}
        yield run | {"id": f"r{pr}", "attempt": 2, "finished_at": stamp(when + 300), "conclusion": "success"}
    for when, test in failures[-QUARANTINED:]:
        ruling: Event = {"type": "annotation", "id": f"q{test}", "kind": "quarantine", "test": test_name(test)}
        yield ruling | {"by": "bench", "why": "it flakes", "time": stamp(when), "expires_at": stamp(when + SPAN)}


def lists(setting: Setting) -> Iterator[Row]:
    db, runs = setting.scratch / "flaky.db", setting.history.runs
    tests = max(runs // RUNS_PER_TEST, 1)
    start = int(time.time()) - SPAN
    add(setting, db, first_passes(start))
    copy_passes(db, max((runs - 2 * tests * FLAKES_PER_TEST) // JOBS, 1))
    add(setting, db, flakes(start, tests))
    calls: dict[str, Call] = {
        "the costliest 100": ("flaky", {"limit": 100}),
        "100 that are still flaky": ("flaky", {"limit": 100, "state": "flaky"}),
        "a state that none has": ("flaky", {"state": "back"}),
        "an owner that none has": ("flaky", {"owner": "@bench/nobody"}),
        "a page of 1,000": ("flaky", {"limit": 1000}),
        "the quarantine": ("quarantine", {}),
    }
    with serving(setting, db) as api:
        for name, call in calls.items():
            yield row_for(setting, api, f"{tests:,} flaky tests in {runs:,} runs: {name}", [call])


ROWS: Rows = {"flakes": lists}
