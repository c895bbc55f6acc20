"""What a fleet does while a part of it is cut off, slow, full or dead."""

import contextlib
import random
import signal
import socket
import subprocess
import threading
import time
import unittest
import urllib.parse
from datetime import UTC, datetime

from delivery_test import noise
from harness import BUILD, FLUSH
from members import REPO, FleetCase, at, commit, pull_run, trunk_run
from stand_in import Json

TESTS_REQUIRED = f'repo = [{{name = "{REPO}", required_jobs = ["test *"]}}]'


def head(pr: int, pushed: str = at(1), repo: str = REPO) -> Json:
    return {"type": "change", "repo": repo, "pr": pr, "head": f"h{pr}", "time": pushed}


def result(pr: int, job: str, failure: str = "", **fields: object) -> Json:
    return {**pull_run(pr, 1, failure, job=f"test {job}", id=f"p{pr}{job}"), **fields}


class Outage(FleetCase):  # It has no tests of its own.
    def setUp(self) -> None:
        super().setUp()
        self.server = self.start_server()
        self.hub = self.add("hub", "hub", TESTS_REQUIRED)

    def runs_on_hub(self) -> int:
        return len(self.hub.command("verdicts", "--json").splitlines())


class Gates(Outage, FleetCase):
    def setUp(self) -> None:
        super().setUp()
        self.host = self.add("host", "forge")
        self.host.post(head(1), result(1, "a"))
        self.settle()
        self.eventually(lambda: self.hub.gate(1)["pass"])

    def assert_pending(self, why: str) -> None:
        gate = self.hub.gate(1)
        self.assertEqual((gate["pass"], gate["pending"]), (False, True))
        self.assertIn(why, gate["summary"])
        comment = self.hub.text(f"/v1/comment?repo={REPO}&pr=1")
        self.assertIn(why, comment)
        self.assertNotIn("No failures", comment)
        health = self.hub.ask("/healthz")
        self.assertEqual(health["status"], 503)
        self.assertIn(why, health["detail"])
        self.assertIn(why, self.command("check", "--db", "hub/store.db", "--repo", REPO, "--pr", "1", status=1))

    def test_a_hub_whose_link_has_died_answers_pending(self) -> None:
        self.hub.link.kill()
        self.host.post(result(1, "b", FLUSH))
        self.host.command("fleet", "drain")
        self.hub.command("reclassify")
        self.assert_pending("cut off")
        self.hub.start_link()
        self.eventually(lambda: self.hub.gate(1)["blocking"][0]["run"] == "p1b")
        self.eventually(lambda: self.hub.ask("/healthz") == {"status": "ok"})

    def test_a_hub_that_cannot_reach_nats_answers_pending_and_tells_readers_when_it_is_back(self) -> None:
        revision = self.hub.ask(f"/v1/pr?repo={REPO}&pr=1")["revision"]
        self.server.program.process.send_signal(signal.SIGSTOP)
        self.eventually(lambda: not self.hub.gate(1)["pass"])
        self.assert_pending("cut off")
        self.server.program.process.send_signal(signal.SIGCONT)
        self.eventually(lambda: self.hub.ask(f"/v1/pr?repo={REPO}&pr=1")["revision"] > revision)
        self.eventually(lambda: self.hub.gate(1)["pass"])

    def test_a_hubs_store_passes_nothing_without_its_daemon(self) -> None:
        self.hub.kill()
        self.assertIn("no daemon", self.command("check", "--db", "hub/store.db", "--repo", REPO, "--pr", "1", status=1))

    def test_a_hub_that_missed_facts_holds_older_heads_until_the_gap_is_accepted(self) -> None:
        self.hub.link.kill()
        self.host.post(result(1, "b", FLUSH))
        self.eventually(self.host.is_drained)
        self.server.request("hub", "$JS.API.STREAM.PURGE.REDCAUSE_FACTS")
        self.hub.start_link()
        self.eventually(lambda: "never saw" in self.hub.gate(1)["summary"])
        self.assert_pending("never saw")
        self.assertIn("missing: the stream dropped", self.hub.command("fleet", "status"))

        later = datetime.fromtimestamp(time.time() + 5, UTC).isoformat()
        self.host.post(head(2, later), result(2, "a", finished_at=later), head(3), result(3, "a"))
        self.settle()
        self.eventually(lambda: self.hub.gate(2)["pass"])
        self.assertFalse(self.hub.gate(3)["pass"])

        self.command("export", "--db", "host/store.db", "exported")
        self.hub.command("import", "exported")
        self.hub.command("fleet", "accept-gaps")
        self.eventually(lambda: self.hub.gate(3)["pass"] and self.hub.ask("/healthz") == {"status": "ok"})
        self.assertEqual(self.hub.gate(1)["blocking"][0]["run"], "p1b")

    def test_an_export_from_a_host_is_worth_no_more_than_its_link(self) -> None:
        host = self.add("pulls", "job")
        self.eventually(lambda: host.status()["problem"] is None)
        host.link.kill()
        host.post(head(2), result(2, "a"))
        self.command("export", "--db", "pulls/store.db", "exported")
        self.hub.command("import", "exported")
        self.assertEqual([one["why"] for one in self.hub.gate(2)["blocking"]], ["unconfirmed"])


class Outbox(Outage, FleetCase):
    def test_late_acknowledgements_delete_nothing_from_a_store_that_was_replaced(self) -> None:
        host = self.add("host", "forge")
        self.eventually(lambda: "sending facts" in host.link.output())
        self.server.program.process.send_signal(signal.SIGSTOP)
        host.post(*[trunk_run(number, FLUSH) for number in range(1, 6)])
        time.sleep(0.5)  # For the link to publish them.
        host.daemon.kill()
        for path in host.folder.glob("store.db*"):
            path.unlink()
        host.start_daemon()
        host.post(*[trunk_run(number, FLUSH) for number in range(6, 11)])
        self.server.program.process.send_signal(signal.SIGCONT)
        self.settle()
        self.assertEqual(self.runs_on_hub(), 10)

    def test_a_restore_keeps_what_was_not_yet_sent(self) -> None:
        host = self.add("host", "forge")
        host.link.kill()
        self.command("backup", "--db", "host/store.db", "old.db")
        host.post(*[trunk_run(number, FLUSH) for number in range(1, 6)])
        host.daemon.stop()
        self.command("restore", "--db", "host/store.db", "old.db")
        host.start()
        host.post(*[trunk_run(number, FLUSH) for number in range(6, 11)])
        self.settle()
        self.assertEqual(self.runs_on_hub(), 10)
        self.assertEqual(self.hub.status()["streams"]["logs"]["dropped"], 5)

    def test_a_host_that_is_cut_off_stays_within_its_limit_and_the_hub_counts_what_it_dropped(self) -> None:
        host = self.add("host", "forge", "retention.max_mb = 3")
        host.link.kill()
        dice = random.Random(1)
        runs = [
            result(pr, "a", "" if pr % 20 else FLUSH, url=f"https://ci/{dice.randbytes(700).hex()}")
            for pr in range(1, 3001)
        ]
        for first in range(0, len(runs), 500):
            host.post(*runs[first : first + 500])
        self.eventually(lambda: (host.folder / "store.db").stat().st_size < 6 << 20)
        self.eventually(lambda: host.status()["outbox"]["facts"]["count"] < len(runs) / 2)
        host.start_link()
        self.hub.post(head(1, repo="acme/other"), result(1, "a", repo="acme/other"))
        self.settle()

        arrived = sum("job" in self.hub.ask(f"/v1/run?repo={REPO}&id={run['id']}") for run in runs)
        streams = self.hub.status()["streams"]
        # One that is dropped while the link is sending it counts on both sides.
        self.assertGreaterEqual(arrived + streams["facts"]["dropped"], len(runs))
        self.assertLess(arrived, len(runs) / 2)
        failed = [run["id"] for run in runs if run["conclusion"] == "failure"]
        self.assertEqual(self.runs_on_hub(), len(failed))
        with_text = sum(self.hub.ask(f"/v1/lines?repo={REPO}&id={name}")["total"] > 0 for name in failed)
        self.assertGreaterEqual(with_text + streams["logs"]["dropped"], len(failed))
        self.assertIn("fleet_dropped", self.hub.findings())
        self.eventually(lambda: "dropped facts" in self.hub.gate(2999)["summary"])
        self.eventually(lambda: "dropped facts" in self.hub.ask("/healthz").get("warning", ""))
        self.eventually(lambda: self.hub.gate(1, "acme/other")["pass"])


class SlowUplink(Outage, FleetCase):
    RATE = 80_000

    def relay(self, source: socket.socket, sink: socket.socket, slowly: bool) -> None:
        with contextlib.suppress(OSError), source:
            while data := source.recv(4000):
                if slowly:
                    with self.uplink:
                        time.sleep(len(data) / self.RATE)
                    self.sent += len(data)
                sink.sendall(data)

    def accept(self, listener: socket.socket, port: int) -> None:
        with contextlib.suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", port))
                for ends in (client, server, True), (server, client, False):
                    threading.Thread(target=self.relay, args=ends, daemon=True).start()

    def test_a_large_log_crosses_a_slow_uplink_once(self) -> None:
        self.uplink, self.sent = threading.Lock(), 0
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        port, self.server.port = self.server.port, listener.getsockname()[1]
        threading.Thread(target=self.accept, args=(listener, port), daemon=True).start()
        host = self.add("host", "forge")
        self.server.port = port
        host.post(commit(1), trunk_run(1, FLUSH, log=noise(19_000) + FLUSH + "\n"), trunk_run(2, FLUSH))
        self.settle()
        for run in "t1", "t2":
            self.assertEqual(self.hub.ask(f"/v1/lines?repo={REPO}&id={run}")["missing"], 0)
        self.assertGreater(self.sent, 900_000)
        self.assertLess(self.sent, 1_200_000)
        self.assertNotIn("not sending", host.link.output())


class DeadHost(Outage, FleetCase):
    def test_a_run_is_lost_90_seconds_after_its_host_and_not_while_it_lives(self) -> None:
        doomed, living = self.add("doomed", "forge"), self.add("living", "forge")
        living.post(result(2, "a", conclusion=None, log=None, finished_at=None))
        identity = ["--repo", REPO, "--id", "p1a", "--job", "test a", "--commit", "h1", "--pr", "1"]
        command = [str(BUILD / "redcause"), "run", "--socket", "api.sock", *identity, "--", "cat"]
        self.enterContext(
            subprocess.Popen(command, cwd=doomed.folder, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )

        def is_lost(run: str) -> object:
            return self.hub.ask(f"/v1/run?repo={REPO}&id={run}").get("lost")

        doomed_run = urllib.parse.quote("p1a/test a")
        self.eventually(lambda: is_lost(doomed_run) is False)
        doomed.kill()
        time.sleep(70)
        self.assertFalse(is_lost(doomed_run))
        self.eventually(lambda: is_lost(doomed_run))
        self.assertEqual(self.hub.verdict(doomed_run), "unknown")
        self.assertIs(is_lost("p2a"), False)

        living.post(result(1, "a", id="p1a/test a"))
        self.eventually(lambda: self.hub.gate(1)["pass"])


if __name__ == "__main__":
    unittest.main()
