"""How the reporter reads the steps of real Buildbot builds."""

import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from buildbot_server import Buildbot
from harness import FLUSH, ProgramsCase, ask

STEPS = """
for builder in c["builders"]:
    builder.factory.addStep(steps.ShellCommand(name="unit", command=["sh", "job"], haltOnFailure=True, maxTime=15))
    builder.factory.addStep(steps.ShellCommand(name="package", command=["true"]))
"""


class Steps(ProgramsCase):
    patience = 240

    def setUp(self) -> None:
        super().setUp()
        shared = tempfile.TemporaryDirectory()
        self.addCleanup(shared.cleanup)
        self.source = Path(shared.name)
        self.source.chmod(0o755)
        self.git("init", "-q", "-b", "main")
        self.commit("true")
        daemon = self.start_in(self.folder, *"redcause serve --db store.db --socket api.sock".split())
        self.eventually(lambda: "listening" in daemon.output())
        socket = str(self.folder / "api.sock")
        self.buildbot = Buildbot(STEPS, GIT_URL=shared.name, SOCKET=socket, POLL_SECONDS=1, JOBS={"test": ["true"]})
        self.addCleanup(self.buildbot.close)
        self.eventually(self.buildbot.has_polled)

    def git(self, *words: str) -> None:
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
        subprocess.run(["git", *author, *words], cwd=self.source, check=True, umask=0o022)

    def commit(self, script: str) -> None:
        (self.source / "job").write_text(script + "\n")
        self.git("add", "job")
        self.git("commit", "-q", "-m", "Work")

    def build(self, number: int) -> Any:
        return ask(self.folder / "api.sock", f"/v1/run?repo=acme/app&id=buildbot/trunk-test/{number}")

    def ended(self, number: int) -> Any:
        self.eventually(lambda: self.build(number).get("conclusion") or self.build(number).get("lost"))
        return self.build(number)

    def test_a_failure_a_timeout_and_a_lost_worker_are_told_apart(self) -> None:
        self.commit(f"echo '{FLUSH}'; exit 1")
        failed = self.ended(1)
        self.assertEqual(
            [failed["job"], failed["branch"], failed["conclusion"]], ["buildbot / test", "main", "failure"]
        )
        self.assertEqual([(one["subject"], one["step"]) for one in failed["failures"]], [(FLUSH.split()[1], "unit")])
        self.assertNotIn("PATH=", str(failed))
        self.start_in(self.folder, *"redcause export --db store.db exported".split()).process.wait()
        self.assertIn('"cut_short":true', (self.folder / "exported/events.jsonl").read_text())

        self.commit("printf 'tests/test_io.py::test_waits '; sleep 60")
        hung = self.ended(2)
        self.assertEqual([hung["conclusion"], hung["failures"][0]["kind"]], ["timed_out", "timeout"])
        self.assertIn("test_waits", hung["failures"][0]["subject"])

        self.commit("touch started; sleep 14")
        self.eventually((self.buildbot.folder / "trunk/trunk-test/build/started").exists)
        self.buildbot.kill_trunk_worker()
        self.assertTrue(self.ended(3)["lost"])


if __name__ == "__main__":
    unittest.main()
