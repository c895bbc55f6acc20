"""A store in which the first release kept secrets is redacted again when this one opens it.

`upgrade_test.py write` makes that store, and must be run with the first release's programs in REDCAUSE_BUILD_DIR.
"""

import contextlib
import json
import lzma
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from formats import FORMATS
from running import Daemon, Site, SiteCase
from stories import APP, at, failed

FIXTURE = FORMATS / "1-with-secrets.db.xz"
# Every secret starts with this, and nothing else holds it.
MARK = "Zq7xK9wJ"
KEY_LINE = MARK + "3vQz8LpXn2Rk5TbW7yHc4MfG9sJd6VgN1xKq0ZrB8tYw3PmC5hFj2DkX"
FLEET = '[fleet]\nrole = "host"\n'


def leaky_log(test: str) -> str:
    return (
        f"+ docker login -u bot -p {MARK}login example.org\n"
        f"SSH_PRIVATE_KEY=-----BEGIN RSA PRIVATE KEY-----\n{KEY_LINE}\n{KEY_LINE}\n-----END RSA PRIVATE KEY-----\n"
        f"FAILED tests/test_io.py::{test} - OSError: refused db_password={MARK}db\n"
        f"9.00s call     tests/test_io.py::test_slow[password={MARK}slow]\n"
    )


def write_fixture() -> None:
    with tempfile.TemporaryDirectory(prefix="redcause-") as folder:
        site = Site(Path(folder))
        site.add([APP.commit(1), APP.trunk_run(1), APP.pull_run(1, 1, leaky_log("test_pruned"))])
        site.pass_days(31)
        with Daemon(site) as daemon:
            daemon.says("pruned").stop()
        site.configure(FLEET)
        junit = f'<testsuite><testcase name="sync"><failure message="password={MARK}xml"/></testcase></testsuite>'
        job = f"deploy password={MARK}job"
        with Daemon(site) as daemon:
            daemon.ready().post(
                [
                    APP.commit(2),
                    APP.trunk_run(2, leaky_log("test_trunk")),
                    APP.pull_run(2, 2, leaky_log("test_trunk"), step=f"curl -u bot:{MARK}step example.org"),
                    APP.pull_run(3, 1, conclusion="failure", junit=junit),
                    APP.pull_run(4, 1, failed("test_unstable"), job=job),
                    APP.ruling("shaky", "unstable", job=job, expires_at=at(100), why=f"db_password={MARK}why"),
                ]
            )
            (site.logs / "live.log").write_text(leaky_log("test_live"))
            (site.logs / "live.json").write_text(json.dumps(APP.pull_run(5, 1) | {"conclusion": None, "log": None}))
            daemon.wait_until(lambda: site.count("frames WHERE log IN (SELECT log FROM live_logs)"))
            print({run: verdict["verdict"] for run, verdict in daemon.verdicts().items()})
            assert daemon.stop() == 0
        FIXTURE.write_bytes(lzma.compress(site.store.read_bytes()))


class Upgrade(SiteCase):
    def setUp(self) -> None:
        super().setUp()
        self.site.configure(FLEET)
        self.site.store.write_bytes(lzma.decompress(FIXTURE.read_bytes()))

    def execute(self, script: str) -> None:
        with contextlib.closing(sqlite3.connect(self.site.store)) as db:
            db.executescript(script)

    def places_with_secrets(self) -> list[str]:
        places = {"the files": b"".join(path.read_bytes() for path in self.site.store.parent.iterdir())}
        for table, column in (("frames", "data"), ("outbox", "parcel")):
            packed = b"".join(data for (data,) in self.site.sql(f"SELECT {column} FROM {table}"))
            places[table] = subprocess.run(["zstd", "-dc"], input=packed, capture_output=True, check=True).stdout
        return [place for place, text in places.items() if MARK.encode() in text]

    def test_the_daemon_redacts_everything_and_verdicts_and_rulings_hold(self) -> None:
        # As an SQLite without secure deletion leaves it.
        self.site.sql(f"CREATE TABLE dropped AS SELECT replace(hex(zeroblob(9999)), '00', '{MARK}')", "rw")
        self.execute("PRAGMA secure_delete = OFF; DROP TABLE dropped")
        self.assertEqual(self.places_with_secrets(), ["the files", "frames", "outbox"])
        queued = self.site.count("outbox")
        daemon = self.start()
        self.assertEqual(self.places_with_secrets(), [])
        self.assertEqual([self.site.faults(), self.site.count("outbox")], [[], queued])
        verdicts = daemon.verdicts()
        self.assertEqual([verdicts[f"app-p{pr}"]["verdict"] for pr in (1, 2, 4)], ["introduced", "upstream", "flaky"])
        self.assertIn("test_pruned", json.dumps(verdicts["app-p1"]))
        self.assertEqual(daemon.call("/v1/lines", id="app-p2")["missing"], 0)
        daemon.stop()
        self.assertNotIn("redact", self.start().journal())

    def test_a_command_that_only_reads_shows_no_secret(self) -> None:
        for command in ("comment --repo acme/app --pr 1", "verdicts --json", "search docker", "export out"):
            with self.subTest(command):
                self.setUp()
                self.assertNotIn(MARK, self.site.run(*command.split()))
                self.assertEqual(self.places_with_secrets(), [])

    def test_an_upgrade_that_stops_half_way_serves_nothing_and_goes_on_later(self) -> None:
        self.execute("CREATE TRIGGER fault BEFORE UPDATE ON timings BEGIN SELECT RAISE(ABORT, 'disk trouble'); END")
        for command in ("verdicts", "serve"):
            result = self.site.attempt(command)
            self.assertEqual([result.returncode != 0, result.stdout], [True, ""])
        self.assertEqual(self.places_with_secrets(), ["the files", "outbox"])
        self.execute("DROP TRIGGER fault")
        self.assertIn("0 logs changed", self.start().journal())
        self.assertEqual(self.places_with_secrets(), [])


if __name__ == "__main__":
    if sys.argv[1:] == ["write"]:
        write_fixture()
    else:
        unittest.main()
