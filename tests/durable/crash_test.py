"""Kills the daemon with SIGKILL in the middle of its work, and holds the result to that of an undisturbed run.

REDCAUSE_CRASH_POINTS=200 sets the number of kills, and REDCAUSE_CRASH_SEED chooses other points. A point is a share
of the processor time that the undisturbed daemon took, so it depends little on how busy the machine is.
"""

import json
import os
import random
import shutil
import signal
import sys
import threading
import time
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

from running import NO_ANSWER, Daemon, Json, Site, SiteCase, json_lines
from stories import APP, WIDGET_PATTERN, Repo, chatter, failed

POINTS = int(os.environ.get("REDCAUSE_CRASH_POINTS", 25))
SEED = os.environ.get("REDCAUSE_CRASH_SEED", "1")

# Steps are done in order. One that the kill interrupts is done again, as a client would; the others never are.
Step = Callable[[Daemon], object]


class Work:
    """What the daemon is killed in."""

    follows_start = True

    def prepare(self, site: Site) -> None:
        """Makes the store that every run starts from."""

    def steps(self) -> list[Step]:
        raise NotImplementedError


class Events(Work):
    def prepare(self, site: Site) -> None:
        site.add(APP.history(1, 10))

    def steps(self) -> list[Step]:
        events = APP.history(11, 50, lines=20)
        random.Random(1).shuffle(events)
        return [partial(Daemon.post, events=events[at : at + 6]) for at in range(0, len(events), 6)]


class Following(Work):
    """Logs grow by pieces that end in the middle of lines, and one is rotated."""

    def prepare(self, site: Site) -> None:
        site.add(APP.history(1, 10))

    def steps(self) -> list[Step]:
        def describe(daemon: Daemon, pr: int, conclusion: str | None) -> None:
            event = APP.pull_run(pr, 5, conclusion=conclusion) | {"log": None}
            (daemon.site.logs / f"{pr}.json").write_text(json_lines([event]))

        def append(daemon: Daemon, pr: int, text: str) -> None:
            with open(daemon.site.logs / f"{pr}.log", "a") as log:
                log.write(text)

        def rotate(daemon: Daemon, pr: int) -> None:
            (daemon.site.logs / f"{pr}.log").rename(daemon.site.logs / f"{pr}.log.1")

        def announced(daemon: Daemon, failures: int) -> None:
            daemon.wait_until(lambda: daemon.site.count("stream WHERE type = 'failure'") >= failures)

        pulls, rounds = (101, 102, 103), 4
        steps: list[Step] = [partial(describe, pr=pr, conclusion=None) for pr in pulls]
        for turn in range(rounds):
            for pr in pulls:
                test = "test_trunk_0" if turn == 0 else f"test_{pr}_{turn}"
                steps.append(partial(append, pr=pr, text=chatter(1200, (pr, turn)) + failed(test) + "half a "))
            steps.append(partial(announced, failures=len(pulls) * (turn + 1)))
            if turn == 1:
                steps += [partial(append, pr=101, text="line\n"), partial(rotate, pr=101)]
        steps += [partial(describe, pr=pr, conclusion="failure") for pr in pulls]
        return steps + [partial(Daemon.verdict_of, run=f"app-p{pr}") for pr in pulls]


class Uploading(Work):
    def prepare(self, site: Site) -> None:
        site.add(APP.history(1, 10))

    def steps(self) -> list[Step]:
        answers: dict[tuple[Site, int], Json] = {}

        def upload(daemon: Daemon, pr: int, log: str) -> None:
            answer = answers.setdefault((daemon.site, pr), {"offset": 0, "done": False})
            while not answer["done"]:
                start, end = answer["offset"], answer["offset"] + 30_000
                done = end >= len(log)
                event = json.dumps(APP.pull_run(pr, 5, conclusion="failure" if done else None) | {"log": None})
                answer |= daemon.call("/v1/log", log[start:end], event=event, part=pr, offset=start, done=int(done))

        return [
            partial(upload, pr=pr, log=chatter(1000, pr) + failed("test_trunk_0") + chatter(500))
            for pr in range(101, 109)
        ]


class Pruning(Work):
    """Whole runs of one repository go, and the logs of the next, while a third gets events."""

    follows_start = False

    def prepare(self, site: Site) -> None:
        site.add(Repo("old").history(1, 255))
        site.pass_days(380)
        site.add(Repo("old").history(256, 275) + Repo("mid").history(1, 10, lines=2000))
        site.pass_days(40)

    def steps(self) -> list[Step]:
        def pruned(daemon: Daemon) -> None:
            # Hash lists go last, and then the room is given back.
            unused = "hash_lists WHERE hash NOT IN (SELECT passed FROM logs UNION SELECT printed FROM logs"
            unused += " UNION SELECT skipped FROM logs UNION SELECT listing FROM logs)"
            daemon.wait_until(
                lambda: not daemon.site.count("runs WHERE id = 'old-p255'") and not daemon.site.count(unused)
            )
            daemon.wait_until(lambda: not daemon.site.count("pragma_freelist_count WHERE freelist_count > 20"))

        return [*(partial(Daemon.post, events=APP.history(number, number)) for number in range(1, 6)), pruned]


class Migrating(Work):
    """It makes its store, or else judges every run again as it opens one."""

    follows_start = False

    def __init__(self, commits: int) -> None:
        self.commits = commits

    def prepare(self, site: Site) -> None:
        if self.commits:
            site.add(APP.history(1, self.commits))
            site.configure("[judge]\nreach_commits = 7\n")

    def steps(self) -> list[Step]:
        return [partial(Daemon.post, events=Repo("new").history(4, 4))]


class Reclassifying(Work):
    def prepare(self, site: Site) -> None:
        site.add(APP.history(1, 60, lines=100))

    def steps(self) -> list[Step]:
        def reclassify(daemon: Daemon) -> None:
            body = json.dumps({"patterns": [{"name": "widget.toml", "text": WIDGET_PATTERN}], "builtin": True})
            after = ""
            while after is not None:
                after = daemon.call("/v1/reclassify", body, after=after, limit=100)["next"]

        return [reclassify]


class ReclassifyingBesideEvents(Reclassifying):
    """So many verdicts change that judging them takes many transactions, with events between them."""

    def prepare(self, site: Site) -> None:
        wobbly = [
            APP.pull_run(pr, 1, f"Widget no{pr // 2} came out wobbly\n", job=f"job{pr // 2}") for pr in range(100, 500)
        ]
        site.add(APP.history(1, 10) + wobbly)

    def steps(self) -> list[Step]:
        [reclassify] = super().steps()

        def beside_events(daemon: Daemon) -> None:
            with ThreadPoolExecutor() as threads:
                reclassified = threads.submit(reclassify, daemon)
                while not wait([reclassified], 0.01).done:
                    daemon.post([APP.commit(1)])
                reclassified.result()

        return [beside_events]


def processor_seconds(pid: int) -> float:
    return time.clock_gettime((~pid << 3) | 2)  # The id that clock_getcpuclockid(3) would give.


def kill_at(daemon: Daemon, seconds: float, finished: threading.Event) -> None:
    while processor_seconds(daemon.process.pid) < seconds and not finished.wait(0.001):
        pass
    daemon.process.send_signal(signal.SIGKILL)


def outcome(daemon: Daemon) -> Json:
    site = daemon.site
    return {
        "verdicts": daemon.verdicts(),
        "windows": daemon.call("/v1/windows", limit=1000),
        "commits": site.sql("SELECT repo, sha, reports FROM commits ORDER BY 1, 2"),
        "changes": site.sql("SELECT repo, head, reports FROM changes ORDER BY 1, 2"),
        "runs": site.sql(
            "SELECT id, conclusion, reports ->> '$[0].log.content',"
            " (SELECT sum(bytes) FROM frames WHERE log = reports ->> '$[0].log.id') FROM runs ORDER BY id"
        ),
        "tallies": site.sql("SELECT repo, label, sum(runs) FROM tallies WHERE runs GROUP BY 1, 2"),
        "logs": site.count("logs"),
        "unfinished": site.count("rescans") + site.count("stale_runs"),
        "announced": site.sql(
            "SELECT data ->> 'run', data ->> '$.failure.line' FROM stream WHERE type = 'failure' ORDER BY 1, 2"
        ),
    }


class Crash(SiteCase):
    def check(self, work: Work, share: float) -> None:
        work.prepare(self.site)
        steps = work.steps()
        with Daemon(self.copy_of_site()) as daemon:
            started = processor_seconds(daemon.ready().process.pid) if work.follows_start else 0
            for step in [Daemon.ready, *steps]:
                step(daemon)
            ended = processor_seconds(daemon.process.pid)
            expected = outcome(daemon)
        self.assertTrue(expected["verdicts"])

        points = round(POINTS * share)
        dice = random.Random(f"{SEED} {self.id()}")
        interrupted = 0
        for point in range(points):
            seconds = started + (ended - started) * (point + dice.random()) / points
            with self.subTest(point=point, seconds=seconds):
                site = self.copy_of_site()
                done = self.run_until_killed(site, steps, seconds)
                interrupted += done < len(steps)
                with Daemon(site) as daemon:
                    daemon.ready()
                    self.assertEqual(site.sql("PRAGMA integrity_check"), [("ok",)])
                    for step in steps[done:]:
                        step(daemon)
                    for name, found in outcome(daemon).items():
                        self.assertEqual(found, expected[name], name)
                    self.assertEqual(daemon.stop(), 0)
                self.assertEqual(site.faults(), [])
                shutil.rmtree(site.folder / "data")
        print(f"{interrupted} of {points} kills came before the work was done ... ", end="", file=sys.stderr)

    def copy_of_site(self) -> Site:
        site = self.new_site()
        shutil.copytree(self.site.folder, site.folder, dirs_exist_ok=True)
        return site

    def run_until_killed(self, site: Site, steps: list[Step], seconds: float) -> int:
        """Returns how many steps were done."""
        done = 0
        finished = threading.Event()
        with Daemon(site) as daemon:
            killer = threading.Thread(target=kill_at, args=(daemon, seconds, finished))
            killer.start()
            try:
                daemon.ready()
                for step in steps:
                    step(daemon)
                    done += 1
            except NO_ANSWER:
                pass
            finally:
                finished.set()
                killer.join()
            self.assertEqual(daemon.process.wait(), -signal.SIGKILL, daemon.journal())
        return done

    def test_while_it_takes_events(self) -> None:
        self.check(Events(), 0.2)

    def test_while_it_follows_logs(self) -> None:
        self.check(Following(), 0.2)

    def test_while_it_takes_uploads(self) -> None:
        self.check(Uploading(), 0.1)

    def test_while_it_prunes(self) -> None:
        self.check(Pruning(), 0.2)

    def test_while_it_makes_its_store(self) -> None:
        self.check(Migrating(0), 0.08)

    def test_while_it_judges_every_run_again(self) -> None:
        self.check(Migrating(150), 0.07)

    def test_while_it_reclassifies(self) -> None:
        self.check(Reclassifying(), 0.07)

    def test_while_it_reclassifies_beside_events(self) -> None:
        self.check(ReclassifyingBesideEvents(), 0.08)


if __name__ == "__main__":
    unittest.main()
