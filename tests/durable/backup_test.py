"""Backups, and stores that other releases wrote."""

import json
import lzma
import sqlite3
import threading
import unittest
from pathlib import Path

from formats import FORMATS, contents
from running import SiteCase
from stories import APP


class Backup(SiteCase):
    def test_a_backup_beside_a_busy_daemon_restores_to_one_moment(self) -> None:
        daemon = self.start()
        daemon.post(APP.history(1, 20, lines=500))
        backed_up = threading.Event()

        def keep_posting() -> None:
            number = 20
            while not backed_up.is_set():
                daemon.post(APP.history(number := number + 1, number))

        poster = threading.Thread(target=keep_posting)
        poster.start()
        result = self.site.attempt("backup", "backup.db")
        backed_up.set()
        poster.join()
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual([path.stat().st_mode & 0o777 for path in self.site.folder.glob("backup*")], [0o600])
        self.assertIn("stop the daemon first", self.site.attempt("restore", "backup.db").stderr)

        # A crash leaves a write-ahead log, which belongs to the store that is replaced.
        daemon.post([APP.commit(9999)])
        last_event = self.site.sql("SELECT max(id) FROM stream")[0][0]
        daemon.process.kill()
        daemon.process.wait()
        aside = self.site.run("restore", "backup.db").split()[-1]
        self.assertEqual(
            sqlite3.connect(aside).execute("SELECT sha FROM commits WHERE sha = 'c9999'").fetchall(), [("c9999",)]
        )

        daemon = self.start()
        self.assertEqual(self.site.faults(), [])
        self.assertEqual(self.site.sql("PRAGMA auto_vacuum"), [(2,)])
        self.assertEqual(self.site.sql(f"SELECT type, id > {last_event} FROM stream"), [("reset", 1)])
        commits = self.site.count("commits")
        fresh = self.new_site()
        fresh.add(APP.history(1, 20, lines=500) + APP.history(21, commits))
        summary = ("run", "verdict", "reason")
        self.assertEqual(
            [[verdict[field] for field in summary] for verdict in daemon.verdicts().values()],
            [[json.loads(line)[field] for field in summary] for line in fresh.run("verdicts", "--json").splitlines()],
        )
        self.assertEqual(daemon.call("/v1/lines", id="app-t20")["total"], 502)
        daemon.post(APP.history(commits + 1, commits + 1))

    def test_neither_command_loses_a_file_to_a_mistake(self) -> None:
        self.site.add(APP.history(1, 10, lines=500))
        self.site.run("backup", "backup.db")
        good = (self.site.folder / "backup.db").read_bytes()
        (self.site.folder / "cut.db").write_bytes(good[: len(good) // 2])
        (self.site.folder / "holed.db").write_bytes(good[:-40960] + bytes(40960))
        (self.site.folder / "empty.db").touch()
        store = self.site.store.read_bytes()
        for arguments, cause in [
            ("backup backup.db", "exists already"),
            ("backup data/store.db --force", "a part of the store"),
            ("backup data/store.db-wal --force", "a part of the store"),
            ("backup data", "name a file"),
            ("backup nowhere/backup.db", "No such file"),
            ("backup other.db --db none.db", "there is no store"),
            ("backup backup.db --force --db holed.db", "malformed|damaged"),
            ("restore none.db", "there is no store"),
            ("restore events.jsonl", "not a database"),
            ("restore empty.db", "not a redcause store"),
            ("restore cut.db", "malformed|damaged"),
            ("restore holed.db", "malformed|damaged"),
        ]:
            with self.subTest(arguments):
                result = self.site.attempt(*arguments.split())
                self.assertIn(result.returncode, (2, 3))
                self.assertRegex(result.stderr, cause)
        self.assertEqual((self.site.store.read_bytes(), (self.site.folder / "backup.db").read_bytes()), (store, good))
        self.assertEqual(list(self.site.folder.rglob("*.unfinished*")), [])
        self.site.run("backup", "backup.db", "--force")


class Formats(SiteCase):
    def test_a_newer_store_is_refused_untouched(self) -> None:
        self.site.add(APP.history(1, 5))
        files = [self.site.store, Path(f"{self.site.store}-wal")]
        # As a newer daemon would leave it after a crash: its last write is only in the write-ahead log.
        newer = sqlite3.connect(self.site.store, isolation_level=None)
        newer.execute("PRAGMA user_version = 9999")
        before = [path.read_bytes() for path in files]
        newer.close()
        for path, data in zip(files, before):
            path.write_bytes(data)
        for command in (
            "serve",
            "import events.jsonl",
            "verdicts",
            "reclassify",
            "export out",
            "backup b.db",
            "restore data/store.db",
        ):
            with self.subTest(command):
                result = self.site.attempt(*command.split())
                self.assertEqual(result.returncode, 2)
                self.assertIn("written by a newer redcause", result.stderr)
                self.assertTrue([path.read_bytes() for path in files] == before)

    def test_the_store_of_every_format_opens_whole(self) -> None:
        self.site.add([APP.commit(1)])
        [(present,)] = self.site.sql("PRAGMA user_version")
        schema = (
            "SELECT m.name, c.name, c.type FROM sqlite_schema m LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, 2"
        )
        fresh = self.site.sql(schema)
        for number in range(1, present + 1):
            with self.subTest(format=number):
                self.site = self.new_site()
                self.site.store.write_bytes(lzma.decompress((FORMATS / f"{number}.db.xz").read_bytes()))
                self.assertEqual(self.site.sql("PRAGMA user_version"), [(number,)])
                daemon = self.start()
                advice = "a released migration must not change; before its release, run tests/durable/formats.py again"
                self.assertTrue(self.site.sql(schema) == fresh, advice)
                self.assertEqual(self.site.faults(), [])
                found, written = contents(daemon), json.loads((FORMATS / f"{number}.json").read_text())
                # A later judge may weigh a blame anew, but what history and rulings excused stays so.
                for run, verdict in written["verdicts"].items():
                    if verdict[0] in ("introduced", "unknown"):
                        verdict[0] = found["verdicts"][run][0]
                self.assertEqual(found, written)
                self.site.run("reclassify")
                daemon.post([APP.change(101), APP.pull_run(101, 5, APP.history(5, 5)[1]["log"])])
                self.assertEqual(daemon.verdict_of("app-p101")["reason"], "broken_at_base")


if __name__ == "__main__":
    unittest.main()
