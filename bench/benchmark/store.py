"""The rows for `redcause import` and `redcause reclassify`."""

import functools
import itertools
import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from .measure import Command, Failed, Usage, measure
from .rows import Row, Rows, Setting
from .scan import scan

REPO = "bench/app"
LARGE_LOG = 200_000
PARTS = 10
# It matches in a few of the corpus's logs.
RARE_PATTERN = "[[pattern]]\nid = 'bench.rare'\nregex = 'Cannot allocate memory'\npriority = 9\n"
RARE_RULE = "[[rule]]\nname = 'rare'\npattern = 'Cannot allocate memory'\n"


def remove_store(db: Path) -> None:
    for path in db.parent.glob(db.name + "*"):
        path.unlink()


def least(usages: list[Usage]) -> float:
    return min(usage.cpu for usage in usages)


def write_events(setting: Setting, logs: list[Path]) -> Path:
    """Each log is the failed run of a PR of its own, a day after the last."""
    path = setting.scratch / "logs.jsonl"
    with path.open("w") as file:
        for number, log in enumerate(logs, 1):
            run = {"type": "run", "repo": REPO, "id": number, "job": log.parent.name, "commit": f"h{number}"}
            time = datetime.fromtimestamp(1_600_000_000 + number * 86_400, UTC).isoformat()
            end = {"pr": number, "finished_at": time, "conclusion": "failure", "log_file": str(log)}
            print(json.dumps(run | end), file=file)
    return path


def import_into(setting: Setting, db: Path, events: Path, *flags: str | Path) -> Usage:
    remove_store(db)
    return measure([setting.redcause, "import", "--db", db, *flags, events])


def import_logs(setting: Setting) -> Iterator[Row]:
    work, target = "`import` of the logs over 200 KB against `scan` plus `zstd -1`", "At most 2 times"
    logs = [path for path in setting.logs.files if path.stat().st_size > LARGE_LOG]
    if not logs or shutil.which("zstd") is None:
        yield Row(work, target, "It needs large logs and zstd", None)
        return
    db, events = setting.scratch / "logs.db", write_events(setting, logs)
    ours, scans, zstd = [], [], []
    for _ in range(setting.repeats):
        ours.append(import_into(setting, db, events))
        scans.append(measure(scan(setting, *logs)))
        zstd.append(measure(["zstd", "-1", "-q", "-c", "--single-thread", *logs]))
    ratio = least(ours) / (least(scans) + least(zstd))
    size = sum(path.stat().st_size for path in logs)
    speed = f"{size / least(ours) / 1e9:.2f} GB/s"
    yield Row(work, target, f"{ratio:.2f} times ({speed}); stored in {db.stat().st_size / size:.0%}", ratio <= 2)
    remove_store(db)


def reclassify(setting: Setting) -> Iterator[Row]:
    """The logs are stored several times over, since a history is far larger than a corpus."""
    copies = max(1, round(setting.history.log_mb * 1e6 / setting.logs.size))
    stored, db = setting.scratch / "stored.db", setting.scratch / "logs.db"
    import_into(setting, stored, write_events(setting, setting.logs.files * copies))
    rare, rare_rule = setting.scratch / "rare.toml", setting.scratch / "rare-rule.toml"
    rare.write_text(RARE_PATTERN)
    rare_rule.write_text(RARE_RULE)

    def timed(*flags: str | Path, outdated: bool = False) -> Usage:
        remove_store(db)
        shutil.copy(stored, db)
        if outdated:
            # With no record of the old patterns, every one counts as changed, and every log is scanned.
            with closing(sqlite3.connect(db)) as store:
                store.executescript("UPDATE pattern_sets SET hash = ~hash; UPDATE logs SET patterns = 1 << 62")
        return measure([setting.redcause, "reclassify", "--db", db, *flags])

    scans, one, dry, every, searches = [], [], [], [], []
    search: Command = [setting.redcause, "search", "--db", stored, "Cannot allocate memory"]
    for _ in range(setting.repeats):
        scans.append(measure(scan(setting, *[setting.logs.folder] * copies)))
        one.append(timed("--patterns", rare))
        dry.append(timed("--dry-run", "--patterns", rare_rule))
        every.append(timed(outdated=True))
        searches.append(measure(search))
    amount = f"{copies * setting.logs.size / 1e9:.1f} GB"
    for work, usages, limit in [
        ("`reclassify` after adding one rare pattern", one, 0.2),
        ("`reclassify --dry-run` with one new rare `[[rule]]`", dry, 0.2),
        ("`reclassify` of every log", every, 2.0),
        ("`search` for a rare line", searches, 0.2),
    ]:
        ratio = least(usages) / least(scans)
        measured = f"{ratio:.2f} times ({least(usages):.2f} s)"
        yield Row(f"{work} against `scan`, {amount}", f"At most {limit:g} times", measured, ratio <= limit)
    remove_store(db)
    remove_store(stored)


@dataclass(frozen=True)
class Imported:
    """A store of simulated runs, with the last events held back."""

    db: Path
    later_events: Path
    parts: list[tuple[int, Usage]]  # The runs in each part that was imported, and what it took.


def write_part(lines: Iterator[bytes], path: Path, runs: int) -> int:
    written = 0
    with path.open("wb") as file:
        while written < runs and (line := next(lines, None)):
            file.write(line)
            written += json.loads(line)["type"] == "run"
    return written


@functools.cache
def import_history(redcause: Path, events: Path, runs: int, scratch: Path) -> Imported:
    """In parts, to show whether the last is slower than the first."""
    db, part = scratch / "history.db", scratch / "part.jsonl"
    parts = []
    with events.open("rb") as lines:
        for _ in range(PARTS):
            count = write_part(lines, part, runs // PARTS)
            if count == 0:
                raise Failed(f"{events} has fewer than {runs:,} runs; lower --runs")
            parts.append((count, measure([redcause, "import", "--db", db, part])))
        part.write_bytes(b"".join(itertools.islice(lines, 20_000)))
    return Imported(db, part, parts)


def simulated_events(setting: Setting, runs: int) -> Path:
    """A history with some thousands more runs than that."""
    events = setting.history.events or setting.scratch / f"simulated-{runs}/events.jsonl"
    if setting.history.events is None and not events.exists():
        measure([setting.history.simulate, "--seed", "11", "--runs", str(runs + 5000), events.parent])
    return events


def stored_history(setting: Setting) -> Imported:
    events = simulated_events(setting, setting.history.runs)
    return import_history(setting.redcause, events, setting.history.runs, setting.scratch)


def import_runs(setting: Setting) -> Iterator[Row]:
    work = f"`import` of {setting.history.runs:,} simulated runs, by the clock"
    target = "10,000 a second, and no slower at the end"
    history = stored_history(setting)
    runs = sum(count for count, _ in history.parts)
    rate = runs / sum(usage.wall for _, usage in history.parts)
    cpu_rate = runs / sum(usage.cpu for _, usage in history.parts)
    # The first tenth has little history to judge by.
    second, last = (count / usage.wall for count, usage in (history.parts[1], history.parts[-1]))
    measured = (
        f"{rate:,.0f} a second ({cpu_rate:,.0f} by CPU time); the last tenth at {last / second:.0%} of the second"
    )
    yield Row(work, target, measured, rate >= 10_000 and last >= 0.9 * second)


ROWS: Rows = {"import-logs": import_logs, "import-runs": import_runs, "reclassify": reclassify}
