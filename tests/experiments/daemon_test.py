"""Experiments beside a real daemon: `why` asks it first, and `run --prove` and `bisect` report to it."""

import json
import subprocess
import unittest

from checkouts import UNITTEST, CheckoutCase, Json, counted, shop, unit_test

REPO = "acme/shop"
TOKEN = "a-token-that-may-only-read"
EDIT = {"notes.py": "UNUSED = 1\n"}


class WithDaemon(CheckoutCase):
    def setUp(self) -> None:
        super().setUp()
        self.git("remote", "add", "origin", f"https://git.example.org/{REPO}.git")
        (self.scratch / "token").write_text(TOKEN)
        with (self.scratch / "empty.toml").open("a") as configuration:
            configuration.write('[[token]]\nname = "developers"\nfile = "token"\nright = "read"\n')
        command = self.command_line("serve", "--db", str(self.scratch / "store.db"), "--listen", "127.0.0.1:0")
        daemon = self.enterContext(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        self.addCleanup(daemon.kill)
        assert daemon.stderr
        self.url = "http://" + next(line for line in daemon.stderr if "listening on" in line).split()[-1]

    def post(self, *events: Json) -> None:
        lines = "".join(json.dumps(event | {"repo": REPO}) + "\n" for event in events)
        socket = str(self.scratch / "api.sock")
        self.sh(
            "curl", "-sS", "--fail-with-body", "--unix-socket", socket, "--data-binary", lines, "http://x/v1/events"
        )

    def report_trunk(self, *commits: str) -> None:
        """Posts the commits up to the last of these, with a real run of each of them."""
        here = self.git("branch", "--show-current")
        parent = None
        for hour, sha in enumerate(self.git("rev-list", "--reverse", commits[-1]).split()):
            time = f"2026-03-02T{hour:02}:00:00Z"
            self.post({"type": "commit", "branch": "main", "sha": sha, "parent": parent, "time": time})
            parent = sha
            if sha in commits:
                self.git("checkout", "--quiet", sha)
                done = self.sh(*UNITTEST, check=False)
                run = {"type": "run", "id": sha, "job": "test", "commit": sha, "branch": "main", "finished_at": time}
                self.post(run | {"conclusion": "failure" if done.returncode else "success", "log": done.stderr})
        self.git("checkout", "--quiet", here)

    def rows(self, command: str) -> list[Json]:
        return [json.loads(line) for line in self.redcause(command, "--json").stdout.splitlines()]

    def prove(self, flag: str, pr: int) -> subprocess.CompletedProcess[str]:
        flags = ("--job", "test", "--pr", str(pr), "--base", "main", "--max-seconds", "400")
        return self.redcause("run", flag, *flags, "--", *UNITTEST)

    def test_a_known_breakage_costs_no_second_run(self) -> None:
        self.variables["PYTHONDONTWRITEBYTECODE"] = "1"
        good = self.commit(shop() | {"test_runs.py": unit_test("runs", counted("runs"))})
        self.report_trunk(good, self.branch({"tax.py": "RATE = 19\n"}, EDIT))
        self.assert_verdict(self.why(*UNITTEST), "upstream", "Trunk fails in the same way")
        self.assertEqual(self.count("runs"), 3)
        self.write({"cart.py": "TOTAL = 70\n"})
        self.assert_verdict(self.why(*UNITTEST), "introduced")

    def test_a_developer_s_token_needs_only_to_read(self) -> None:
        self.variables |= {"PYTHONDONTWRITEBYTECODE": "1", "REDCAUSE_SERVER": self.url, "REDCAUSE_TOKEN": TOKEN}
        good = self.commit(shop() | {"test_runs.py": unit_test("runs", counted("runs"))})
        self.report_trunk(good, self.branch({"tax.py": "RATE = 19\n"}, EDIT))
        self.assert_verdict(self.why(*UNITTEST), "upstream", "Trunk fails in the same way")
        self.assertEqual(self.count("runs"), 3)
        self.variables["REDCAUSE_TOKEN"] = "a-token-that-was-replaced"
        done = self.redcause("why", "--max-seconds", "400", "--", *UNITTEST)
        self.assertRegex(done.stderr, "going on without trunk's history: .*token")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_environment_names_the_daemon_for_every_command(self) -> None:
        self.report_trunk(self.commit(shop(rate=19)))
        socket, store = str(self.scratch / "api.sock"), str(self.scratch / "store.db")
        (self.scratch / "empty.toml").write_text('socket = "other.sock"\ndb = "other.db"\n')
        self.variables["REDCAUSE_SOCKET"] = socket
        self.assertEqual([len(self.rows(command)) for command in ("verdicts", "windows")], [1, 1])
        self.assertNotIn("cannot reach", self.redcause("doctor").stdout)
        self.variables["REDCAUSE_SERVER"] = self.url
        self.assertIn("token is needed", self.redcause("verdicts").stderr)
        for flags in (("--socket", socket), ("--db", store)):
            self.assertIn("test_rate", self.redcause("windows", *flags).stdout)

    def test_experiments_prove_their_own_run_and_no_other(self) -> None:
        base = self.branch(shop(rate=19), EDIT)
        self.assertEqual(self.prove("--prove", 1).returncode, 1)
        log = self.sh(*UNITTEST, check=False).stderr
        self.post(
            {
                "type": "run",
                "id": "2",
                "job": "test",
                "commit": "h2",
                "pr": 2,
                "base": base,
                "conclusion": "failure",
                "log": log,
            }
        )
        proven = {one["pr"]: (one["verdict"], one["proven"]) for one in self.rows("verdicts")}
        self.assertEqual((proven[1], proven[2][1]), (("upstream", True), False))
        self.assertEqual({one["base"] for one in self.rows("verdicts")}, {base})
        self.assertEqual(self.redcause("check", "--repo", REPO, "--pr", "1").returncode, 0)
        self.assertIn("python3 -m unittest -k test_rate", self.redcause("comment", "--repo", REPO, "--pr", "1").stdout)

    def test_experiments_that_only_a_job_reports_are_no_proof(self) -> None:
        self.branch(shop(rate=19), EDIT)
        self.prove("--prove", 1)
        self.redcause("export", "--db", str(self.scratch / "store.db"), str(self.scratch / "export"))
        reports = [json.loads(line) for line in (self.scratch / "export/events.jsonl").read_text().splitlines()]
        for report in (one for one in reports if one["type"] == "run"):
            self.post(report | {"id": "copy", "pr": 3, "source": "job" if "experiments" in report else "forge"})
        [verdict] = [one for one in self.rows("verdicts") if one["pr"] == 3]
        self.assertEqual((verdict["verdict"], verdict["proven"]), ("upstream", False))

    def test_only_a_proven_excuse_passes_the_job(self) -> None:
        self.branch(shop(rate=19), EDIT)
        done = self.prove("--pass-proven", 1)
        self.assertEqual((done.returncode, done.stdout), (0, ""), done.stderr)
        self.assertEqual(done.stderr.count("Ran 2 tests"), 1)
        self.commit({"cart.py": "TOTAL = 70\n"})
        self.assertEqual(self.prove("--pass-proven", 1).returncode, 1)

    def test_a_broken_trunk_stays_red(self) -> None:
        self.commit(shop(rate=19))
        self.commit(EDIT)
        self.write({"README.md": "Stamped by the job"})
        done = self.redcause("run", "--pass-proven", "--", *UNITTEST)
        self.assertEqual(done.returncode, 1)
        self.assertIn("Upstream", done.stderr)

    def test_a_culprit_is_recorded_on_its_window(self) -> None:
        self.variables["PYTHONDONTWRITEBYTECODE"] = "1"
        commits = [self.commit(shop(rate=20 if n < 3 else 19) | {"README.md": str(n)}) for n in range(6)]
        self.report_trunk(commits[0], commits[-1])
        self.assertEqual([window["culprit"] for window in self.rows("windows")], [None])
        done = self.redcause("bisect", "--window", "test_rate", "--record", "--", *UNITTEST)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([window["culprit"] for window in self.rows("windows")], [commits[3]])


if __name__ == "__main__":
    unittest.main()
