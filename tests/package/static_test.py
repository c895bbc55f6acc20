"""The static client as a job's container has it: in a root with no library, no users and no shell."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from installed import BUILD, FLUSH, InstalledTest, history

ENTER = ["/usr/bin/unshare", *(["--map-root-user"] if os.geteuid() != 0 else [])]
CAN_ENTER = subprocess.run([*ENTER, "--root=/", "true"], capture_output=True).returncode == 0


@unittest.skipUnless(CAN_ENTER, "this user cannot change the root")
class EmptyRoot(InstalledTest):
    def setUp(self) -> None:
        super().setUp()
        self.root = self.folder / "root"
        for name in ("tmp", "work", "dev"):
            (self.root / name).mkdir(parents=True)
        (self.root / "dev/null").touch()
        shutil.copy(BUILD / "redcause-static", self.root / "redcause")

    def inside(self, *words: str, status: int = 0, given: str = "") -> str:
        command = [*ENTER, f"--root={self.root}", "--wd=/work", "/redcause", *words]
        variables = {"PATH": "/usr/bin", "REDCAUSE_SOCKET": "/api.sock"}
        done = subprocess.run(command, env=variables, input=given, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def start_daemon(self) -> None:
        (self.folder / "empty.toml").touch()
        flags: list[str | Path] = ["--config", "empty.toml", "--socket", self.root / "api.sock"]
        serve: list[str | Path] = [BUILD / "redcause", "serve", "--db", "store.db", *flags]
        daemon = self.enterContext(subprocess.Popen(serve, cwd=self.folder, stderr=subprocess.PIPE, text=True))
        self.addCleanup(daemon.kill)
        assert daemon.stderr
        self.assertTrue(any("listening" in line for line in daemon.stderr), "the daemon did not start")
        self.call(BUILD / "redcause", "import", "-", *flags, given=history())

    def add_program(self, path: str) -> None:
        """Copies one of this machine's programs into the root, with the libraries that it alone needs."""
        for name in [path, *(word for word in self.call("ldd", path).split() if word.startswith("/"))]:
            copy = self.root / name.lstrip("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(name, copy)

    def commit(self, message: str) -> None:
        git = ["git", "-C", "root/work", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        self.call(*git, "add", "--all")
        self.call(*git, "commit", "--message", message)

    def test_it_scans_reports_a_job_and_asks_the_gate(self) -> None:
        self.assertIn("test_flush", self.inside("scan", "-", given=FLUSH + "\n"))
        self.start_daemon()
        self.inside("check", "--repo", "acme/app", "--pr", "1")
        self.assertIn("because of this PR", self.inside("check", "--repo", "acme/app", "--pr", "2", status=1))

        # The only command that a job can run here is the client itself.
        job = ["run", "--repo", "acme/app", "--job", "test", "--base", "c1"]
        self.inside(*job, "--pr", "3", "--commit", "h3", "--", "/redcause", "--version")
        self.inside(*job, "--pr", "4", "--commit", "h4", "--", "/redcause", "scan", "missing.log", status=2)
        self.inside("check", "--repo", "acme/app", "--pr", "3")
        self.inside("check", "--repo", "acme/app", "--pr", "4", status=1)
        self.assertEqual(json.loads(self.inside("verdicts", "--json", "--pr", "4"))["commit"], "h4")

    def test_why_needs_only_git_and_the_command(self) -> None:
        self.assertIn("cannot run git", self.inside("why", "--", "/redcause", "--version", status=2))
        for program in ("/usr/bin/git", "/usr/bin/cat"):
            self.add_program(program)
        self.call("git", "init", "--initial-branch", "main", "root/work")
        (self.root / "work/results").write_text(FLUSH + "\n")
        self.commit("Break trunk")
        self.call("git", "-C", "root/work", "checkout", "-b", "change")
        (self.root / "work/notes").write_text("Unrelated\n")
        self.commit("Add notes")
        answer = self.inside("why", "--max-seconds", "400", "--", "cat", "results", "missing")
        self.assertRegex(answer, "(?s)Upstream.*test_flush")
