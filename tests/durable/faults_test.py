"""The daemon on a host that lets it down."""

import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from running import json_lines
from stories import APP, chatter, failed
from watching import WatchCase

# Root may write anything, unless it gives that up.
HELD_TO_PERMISSIONS = (
    ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
)


class Store(WatchCase):
    def test_on_a_full_disk_it_refuses_events_answers_reads_and_recovers(self) -> None:
        self.site.add(APP.history(1, 10))
        daemon = self.start()
        self.begin(daemon, "a", 101)
        before = daemon.verdicts()
        unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, unlimited[1]))

        status, text = daemon.request("/v1/events", json_lines(APP.history(11, 12)))
        self.assertEqual(status, 503)
        self.assertRegex(text, "cannot write .*store.db.*File too large")
        self.append("a", chatter(2000) + failed("test_late"))
        self.describe("a", 101, "failure")
        daemon.says("cannot follow")
        self.assertEqual(daemon.verdicts(), before)
        self.assertEqual(daemon.request("/healthz")[0], 503)
        self.assertEqual(daemon.metrics()["store_writable"], 0)
        self.assertEqual(daemon.metrics()['refusals_total{status="503"}'], 2)

        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
        daemon.says("can be written again")
        self.assertEqual(daemon.request("/healthz")[0], 200)
        self.assertEqual(self.failures(daemon, 101), ["test_trunk_0", "test_late"])
        self.assertEqual(self.site.count("commits"), 10)
        daemon.post(APP.history(11, 12))
        self.assertEqual(self.site.faults(), [])

    def test_a_damaged_page_shows_in_health_metrics_and_doctor_until_a_restore(self) -> None:
        self.site.add(APP.history(1, 10))
        self.site.run("backup", "good.db")
        page = self.site.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'runs'")[0][0]
        daemon = self.start()
        self.assertEqual(daemon.request("/healthz")[0], 200)
        with self.site.store.open("r+b") as store:
            store.seek((page - 1) * 4096)
            store.write(bytes(4096))

        for _ in range(2):  # A restart does not hide it.
            doctor = self.site.attempt("doctor")
            self.assertEqual(doctor.returncode, 1)
            self.assertRegex(doctor.stdout, "damaged\n.*redcause restore")
            status, text = daemon.request("/healthz")
            self.assertEqual(status, 503)
            self.assertRegex(text, "damaged.*redcause restore")
            self.assertEqual((daemon.metrics()["store_writable"], daemon.metrics()["store_damaged"]), (0, 1))
            daemon.stop()
            daemon = self.start().says("is damaged")
        self.assertEqual(daemon.request("/v1/events", json_lines(APP.history(11, 12)))[0], 503)
        daemon.stop()
        self.assertIn("damaged", self.site.attempt("doctor", "--db", "data/store.db").stdout)
        self.site.run("restore", "good.db")
        daemon = self.start()
        self.assertNotIn("damaged", self.site.attempt("doctor").stdout)
        self.assertEqual(daemon.request("/healthz")[0], 200)

    def test_a_store_that_has_filled_its_disk_can_still_be_pruned(self) -> None:
        daemon = self.start(self.in_namespace("mount -t tmpfs -o size=12m tmpfs data"))
        number = 1
        while (answer := daemon.request("/v1/events", json_lines(APP.history(number, number, lines=3000))))[0] == 200:
            number += 1
        self.assertIn("disk is full", answer[1])
        before = daemon.verdicts()
        self.site.configure("[retention]\nmax_mb = 3\n")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.says("by size").wait_until(lambda: daemon.request("/healthz")[0] == 200)
        self.assertEqual(daemon.verdicts(), before)
        daemon.post(APP.history(number, number, lines=3000))

    def test_it_starts_on_a_read_only_store_and_writes_once_it_can(self) -> None:
        daemon = self.start()
        daemon.post(APP.history(1, 10))
        before = daemon.verdicts()
        daemon.stop()
        for read_only in ([self.site.store], [self.site.store.parent, *self.site.store.parent.iterdir()]):
            for path in read_only:
                path.chmod(0o500)
            daemon = self.start(HELD_TO_PERMISSIONS)
            self.assertEqual(daemon.verdicts(), before)
            status, text = daemon.request("/v1/events", json_lines([APP.commit(11)]))
            self.assertEqual(status, 503)
            self.assertRegex(text, "cannot write .*store.db: (it is read-only|Permission denied)")
            self.assertEqual(daemon.request("/healthz")[0], 503)

            subprocess.run(["chmod", "-R", "u+w", self.site.store.parent], check=True)
            daemon.says("can be written again")
            daemon.post([APP.commit(11)])
            self.assertEqual(daemon.request("/healthz")[0], 200)
            self.assertEqual(daemon.stop(), 0)

    def test_sigterm_stores_what_was_read(self) -> None:
        daemon = self.start()
        self.begin(daemon, "a", 101)
        self.assertEqual(daemon.stop(), 0)
        self.assertTrue(daemon.journal().endswith("redcause: stopped\n"))
        self.assertFalse((self.site.folder / "api.sock").exists())
        self.assertEqual(Path(f"{self.site.store}-wal").stat().st_size, 0)
        self.describe("a", 101, "failure")
        self.assertEqual(self.failures(self.start(), 101), ["test_trunk_0"])
        self.assertEqual(self.site.count("stream WHERE type = 'failure'"), 1)

    def test_metrics_count_its_work(self) -> None:
        daemon = self.start()
        events = [APP.commit(1), APP.trunk_run(1), APP.pull_run(1, 1, failed("test_own"))]
        daemon.post(events)
        daemon.request("/v1/events", "nonsense")
        metrics = daemon.metrics()
        self.assertEqual(metrics["events_total"], 3)
        self.assertEqual(metrics["log_bytes_total"], sum(len(event.get("log", "")) for event in events))
        self.assertEqual(metrics['verdicts_total{verdict="introduced"}'], 1)
        self.assertEqual(metrics['verdicts_total{verdict="flaky"}'], 0)
        self.assertEqual(metrics['refusals_total{status="400"}'], 1)
        self.assertEqual(metrics["store_bytes"], self.site.store.stat().st_size)


class Folders(WatchCase):
    def setUp(self) -> None:
        super().setUp()
        self.site.add(APP.history(1, 10))

    def test_a_run_whose_events_overflowed_inotify_is_found(self) -> None:
        queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
        if queue > 200_000:
            self.skipTest("inotify's queue is too long to fill")
        daemon = self.start()
        self.begin(daemon, "a", 101)
        daemon.process.send_signal(signal.SIGSTOP)
        os.waitpid(daemon.process.pid, os.WUNTRACED)
        # Events are merged only with the one before.
        with open(self.site.logs / "x", "wb", 0) as one, open(self.site.logs / "y", "wb", 0) as other:
            for _ in range(queue // 2 + 1):
                one.write(b".")
                other.write(b".")
        self.describe("new/b", 102, "failure")
        self.append("new/b", failed("test_b"))
        daemon.process.send_signal(signal.SIGCONT)
        self.assertEqual(self.failures(daemon, 102), ["test_b"])

    def test_without_inotify_folders_are_polled(self) -> None:
        for pr, limit in (101, "max_inotify_watches"), (102, "max_inotify_instances"):
            limited = self.in_namespace(f"echo 0 >/proc/sys/user/{limit}")
            daemon = self.start(limited).says("an inotify limit is reached")
            self.begin(daemon, f"deep/{pr}", pr)
            self.append(f"deep/{pr}", failed("test_b"))
            self.describe(f"deep/{pr}", pr, "failure")
            self.assertEqual(self.failures(daemon, pr), ["test_trunk_0", "test_b"])
            self.assertEqual(daemon.metrics()["polled_folders"], 1)
            daemon.stop()

    def test_more_logs_than_descriptors_are_all_followed(self) -> None:
        daemon = self.start(["prlimit", "--nofile=128"])
        pulls = range(101, 301)
        for pr in pulls:
            self.describe(str(pr), pr, None)
            self.append(str(pr), failed("test_a") + "half a ")
        daemon.wait_until(lambda: self.site.count("stream WHERE type = 'failure'") == len(pulls))
        self.assertEqual(daemon.metrics()["growing_logs"], len(pulls))
        for pr in pulls:
            self.append(str(pr), "line\n" + failed("test_b"))
            self.describe(str(pr), pr, "failure")
        for pr in pulls:
            self.assertEqual(self.failures(daemon, pr), ["test_a", "test_b"])

    @unittest.skipIf("UBSAN_OPTIONS" in os.environ, "that sanitizer needs a pipe to check an exception's type")
    def test_it_goes_on_after_it_had_no_descriptor_at_all(self) -> None:
        daemon = self.start()
        self.begin(daemon, "a", 101)
        usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
        self.describe("new/b", 102, "failure")
        self.append("new/b", failed("test_b"))
        self.append("a", failed("test_a"))
        self.describe("a", 101, "failure")
        daemon.says("new: Too many open files").says("a.log for now")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, usual)
        self.assertEqual(self.failures(daemon, 101), ["test_trunk_0", "test_a"])
        self.assertEqual(self.failures(daemon, 102), ["test_b"])

    def test_a_log_that_is_deleted_while_open_is_read_to_its_end(self) -> None:
        daemon = self.start()
        self.begin(daemon, "a", 101)
        with open(self.site.logs / "a.log", "a") as log:
            (self.site.logs / "a.log").unlink()
            log.write(failed("test_own"))
        self.describe("a", 101, "failure")
        self.assertEqual(self.failures(daemon, 101), ["test_trunk_0", "test_own"])

    def test_a_log_that_is_deleted_unread_excuses_nothing(self) -> None:
        daemon = self.start()
        self.begin(daemon, "a", 101)
        daemon.stop()
        self.append("a", failed("test_own"))
        (self.site.logs / "a.log").unlink()
        self.describe("a", 101, "failure")
        self.assertEqual(self.start().verdict_of("app-p101")["reason"], "log_cut")

    def test_a_log_that_nobody_ends_stops_growing_after_a_week(self) -> None:
        self.describe("a", 101, None)
        for name in "a", "b":
            self.append(name, failed("test_a"))
        for path in self.site.logs.iterdir():
            os.utime(path, (0, time.time() - 8 * 86400))
        daemon = self.start()
        self.assertTrue(daemon.verdict_of("app-p101")["lost"])
        daemon.wait_until(lambda: self.site.count("live_logs WHERE log = 0") == 2)
        self.describe("b", 102, "failure")
        self.assertEqual(self.failures(daemon, 102), ["test_a"])


if __name__ == "__main__":
    unittest.main()
