#!/usr/bin/env python3
"""Writes a small store of the present format to tests/formats, with what it holds. Run it for each release whose
format is new, and never again for a format that has been released."""

import hashlib
import json
import lzma
import tempfile
from pathlib import Path

from running import Daemon, Json, Site
from stories import APP, at, failed

FORMATS = Path(__file__).resolve().parents[1] / "formats"
JUNIT = '<testsuite><testcase name="sync" time="2"><failure message="late"/></testcase></testsuite>'


def only(row: Json, fields: str) -> Json:
    return {field: row[field] for field in fields.split()}


def contents(daemon: Daemon) -> Json:
    """All that a later release must still show. It may word verdicts anew, and add fields."""
    site = daemon.site
    site.run("export", "exported")
    facts = "type repo sha parent time pr head author files id job commit base attempt conclusion kind signature why"
    events = [json.loads(line) for line in (site.folder / "exported/events.jsonl").read_text().splitlines()]
    texts = {}
    for event in events:
        if event["type"] == "run" and "conclusion" in event:
            answer = daemon.call("/v1/lines", id=event["id"], limit=1000)
            digest = hashlib.sha256("\n".join(text for _, text in answer["lines"]).encode()).hexdigest()[:16]
            texts[event["id"]] = f"{answer['total']} lines, {answer['missing']} missing, {digest}"
    return {
        "events": sorted(json.dumps({key: event[key] for key in facts.split() if key in event}) for event in events),
        "logs": texts,
        "verdicts": {
            run: [verdict["verdict"], *(f"{one['line']}: {one['text']}" for one in verdict["failures"])]
            for run, verdict in daemon.verdicts().items()
        },
        "windows": [only(one, "subject first_bad last_bad fixed_by") for one in daemon.call("/v1/windows")["windows"]],
        "rulings": [only(one, "id kind by why") for one in daemon.call("/v1/rulings")["rulings"]],
        "found": daemon.call("/v1/search", regex="test_trunk_1")["runs"],
    }


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="redcause-") as folder:
        site = Site(Path(folder))
        site.add(APP.history(1, 2, lines=3))
        site.pass_days(31)
        with Daemon(site) as daemon:
            daemon.says("pruned").post(APP.history(3, 15, lines=3))
            daemon.post(
                [
                    APP.pull_run(20, 9, failed("test_gpu"), job="gpu"),
                    APP.pull_run(21, 9, conclusion="failure", junit=JUNIT),
                    APP.pull_run(22, 9, failed("test_overruled")),
                    APP.ruling("gpu", "unstable", job="gpu", expires_at=at(100)),
                    APP.ruling("mercy", "overrule", run="app-p22", verdict="flaky"),
                ]
            )
            expected = contents(daemon)
            assert daemon.stop() == 0
        [(number,)] = site.sql("PRAGMA user_version")
        FORMATS.mkdir(exist_ok=True)
        (FORMATS / f"{number}.db.xz").write_bytes(lzma.compress(site.store.read_bytes()))
        (FORMATS / f"{number}.json").write_text(json.dumps(expected, indent=1) + "\n")
        print(f"Wrote format {number} to {FORMATS}")


if __name__ == "__main__":
    main()
