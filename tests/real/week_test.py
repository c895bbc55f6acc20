"""A week of one project, on real Gitea and real Buildbot, with real git and pytest."""

import re
import subprocess
import tempfile
import threading
import time
import unittest
from dataclasses import dataclass

from buildbot_server import Buildbot
from gitea_server import BOT, REPO, Clone, GiteaServer, Runner, Task, workflow
from harness import SOURCE, Program, ProgramsCase, ask

PYTEST = "/usr/bin/python3 -B -m pytest -v -p no:cacheprovider"
ADD = "def add(a, b):\n    return {}\n"
SHOUT = "def shout(text):\n    return text.{}()\n"
DRAIN = "import time\n\n\ndef drain(queue):\n    while queue:\n        {}\n"
PROJECT = {
    **workflow(unit=f"{PYTEST} tests", merge="git merge --no-commit --no-ff origin/main"),
    "calc.py": ADD.format("a + b"),
    "text.py": SHOUT.format("upper"),
    "queues.py": DRAIN.format("queue.pop()"),
    "tests/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 2) == 4\n",
    "tests/test_text.py": "from text import shout\n\n\ndef test_shout():\n    assert shout('Hi') == 'HI'\n",
    "tests/test_clock.py": "import os\n\n\ndef test_tick():\n    assert int(os.environ['DELAY']) < 100\n",
    "system/test_first.py": "from calc import add\n\n\ndef test_total():\n    assert add(1, 2) == 3\n",
    "system/test_queues.py": "from queues import drain\n\n\ndef test_drain():\n    drain([1])\n",
}
DAEMON = '[[repo]]\nname = "acme/app"\nrequired_jobs = ["CI / unit", "CI / merge", "buildbot / system"]\n'


@dataclass
class Pull:
    number: int
    branch: str
    head: str


class ActionsRunner(threading.Thread):
    """Runs each job's line in a fresh checkout. It is slow once for each ref in `slow_refs`, which fails a test."""

    def __init__(self, server: GiteaServer) -> None:
        super().__init__(daemon=True)
        self.slow_refs: set[str] = set()
        self.stopping = threading.Event()
        self._runner = Runner(server)
        self._url = server.url + "/acme/app.git"

    def run(self) -> None:
        while not self.stopping.wait(0.2):
            if task := self._runner.fetch():
                self._perform(task)

    def _perform(self, task: Task) -> None:
        slow = task.job == "unit" and task.ref in self.slow_refs
        if slow:
            self.slow_refs.remove(task.ref)
        script = (
            f"git clone -q {self._url} .; git fetch -q origin {task.ref}; git checkout -q {task.sha}; {task.script}"
        )
        env = {"PATH": "/usr/bin:/bin", "DELAY": "250" if slow else "3"}
        env |= {"GIT_COMMITTER_NAME": "CI", "GIT_COMMITTER_EMAIL": "ci@example.test"}
        with tempfile.TemporaryDirectory() as folder:
            command = ["bash", "-ec", "exec 2>&1; " + script]
            result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        self._runner.finish(task, "success" if result.returncode == 0 else "failure", result.stdout)


class Week(ProgramsCase):
    patience = 240

    def setUp(self) -> None:
        super().setUp()
        self.gitea = GiteaServer()
        self.addCleanup(self.gitea.close)
        self.gitea.make_repository()
        self.clone = Clone(self.gitea, self.folder / "clone")
        self.first = self.clone.push("main", "", {"README": "An app\n"}, "Start")
        (self.folder / "daemon.toml").write_text(DAEMON)
        self.daemon = self.start_daemon()
        buildbot = self.buildbot = Buildbot(
            GIT_URL=self.gitea.url + "/acme/app.git",
            SOCKET=str(self.folder / "api.sock"),
            POLL_SECONDS=2,
            SILENT_SECONDS=25,
            JOBS={"system": [*PYTEST.split(), "system"]},
        )
        self.addCleanup(buildbot.close)
        self.runner = ActionsRunner(self.gitea)
        self.runner.start()
        self.addCleanup(self.runner.join)
        self.addCleanup(self.runner.stopping.set)
        self.configure_as_the_guide_says()
        self.eventually(buildbot.has_polled)

    def configure_as_the_guide_says(self) -> None:
        guide = (SOURCE / "docs/ci/gitea.md").read_text()
        [text] = re.findall(r"(?s)bot\.toml <<'EOF'\n(.*?)\nEOF", guide)
        ours = 'daemon = "api.sock"\nstate = "bot.db"\npoll_seconds = 2\n'
        (self.folder / "bot.toml").write_text(ours + text.replace("https://gitea.example.com", self.gitea.url))
        (self.folder / "credentials").mkdir()
        (self.folder / "credentials/gitea-token").write_text(self.gitea.tokens[BOT])

    def start_daemon(self) -> Program:
        daemon = self.start_in(
            self.folder, *"redcause serve --config daemon.toml --db store.db --socket api.sock".split()
        )
        self.eventually(lambda: "listening" in daemon.output())
        return daemon

    def start_bot(self, *words: str) -> Program:
        return self.start_in(self.folder, "redcause-bot", *words, "--config", "bot.toml")

    def propose(self, branch: str, base: str, files: dict[str, str]) -> Pull:
        head = self.clone.push(branch, base, files, branch)
        self.gitea.add_collaborator(branch, "read")
        form = {"head": branch, "base": "main", "title": branch}
        return Pull(self.gitea.api("POST", REPO + "/pulls", form, branch)["number"], branch, head)

    def comment(self, pull: Pull) -> str:
        comments = self.gitea.comments(pull.number)
        self.assertLessEqual(len(comments), 1)
        return str(comments[0]["body"]) if comments else ""

    def expect(self, pull: Pull, status: str, *parts: str) -> None:
        """Waits for the PR's jobs to end, and for this status and a comment that matches each part."""

        def is_met() -> bool:
            time.sleep(0.3)
            counts = ask(self.folder / "api.sock", f"/v1/pr?repo=acme/app&pr={pull.number}").get("counts", {})
            text, shown = self.comment(pull), self.gitea.status_of(pull.head)
            self.last_seen = f"{pull.branch}: {shown}, {counts}\n{text}"
            ended = counts.get("jobs") == 3 and counts["pending"] == 0
            return ended and shown == status and bool(text) == bool(parts) and all(re.search(p, text) for p in parts)

        self.eventually(is_met)

    def merges(self, pull: Pull) -> bool:
        def attempt() -> tuple[int, str]:
            return self.gitea.attempt("POST", f"{REPO}/pulls/{pull.number}/merge", {"Do": "merge"}, "maintainer")

        # After each push to main, Gitea checks every PR for conflicts, and gives one with a conflict this answer too.
        deadline = time.monotonic() + (5 if pull.branch == "conflict" else self.patience)
        while "try again later" in str((answer := attempt())[1]) and time.monotonic() < deadline:
            time.sleep(0.3)
        self.assertIn(answer[0], (200, 405), answer)
        return answer[0] == 200

    def test_only_innocent_pulls_are_merged(self) -> None:
        green = self.clone.push("main", self.first, PROJECT, "Add the project")
        rule = {"rule_name": "main", "enable_push": True, "enable_status_check": True}
        self.gitea.api("POST", REPO + "/branch_protections", {**rule, "status_check_contexts": ["redcause"]})
        self.gitea.add_collaborator("maintainer", "write")
        doctor = self.start_bot("doctor")
        self.assertEqual(doctor.process.wait(), 0, doctor.output())
        bot = self.start_bot()

        # Monday: trunk is green.
        quiet = self.propose("quiet", green, {"docs/use.md": "Call add.\n"})
        guilty = self.propose("guilty", green, {"text.py": SHOUT.format("lower")})
        self.expect(quiet, "success")
        self.expect(guilty, "failure", "introduced by this PR", "test_shout")

        # Tuesday: trunk breaks.
        broken = self.clone.push("main", green, {"calc.py": ADD.format("a + b + 1")}, "Round up")
        innocent = self.propose("innocent", broken, {"notes.py": "TITLE = 'Notes'\n"})
        both = self.propose("both", broken, {"text.py": SHOUT.format("title")})
        self.expect(innocent, "success", "2/2 failed jobs: upstream", "test_add", "test_total", broken[:7])

        # Wednesday: the bot and the daemon are killed, and trunk is mended while they are down.
        bot.kill()
        self.daemon.kill()
        mended = self.clone.push("main", broken, {"calc.py": ADD.format("b + a")}, "Do not round up")
        self.runner.slow_refs.add(f"refs/pull/{both.number + 1}/head")
        flake = self.propose("flake", mended, {"names.py": "FIRST = 'a'\n"})
        rewritten = self.propose("rewritten", mended, {"text.py": SHOUT.format("swapcase")})
        self.eventually(lambda: "cannot report builds" in self.buildbot.log())
        self.start_daemon()
        self.start_bot()
        self.expect(both, "failure", "introduced by this PR", "test_shout", "test_add")
        self.expect(innocent, "success", "(?i)rebase", mended[:7])

        # Thursday: a flake blocks until it passes, and a force push mends a PR.
        self.expect(flake, "failure", "test_tick")
        [run] = self.gitea.api("GET", f"{REPO}/actions/runs?page=1&head_sha={flake.head}")["workflow_runs"]
        self.gitea.press_rerun(run["html_url"] + "/jobs/0")
        self.expect(rewritten, "failure", "introduced by this PR")
        rewritten.head = self.clone.push("rewritten", mended, {"text.py": "# Loud.\n" + SHOUT.format("upper")}, "Say")

        # Friday: a conflict, and a hang on Buildbot.
        conflict = self.propose("conflict", green, {"calc.py": ADD.format("sum((a, b))")})
        hang = self.propose("hang", mended, {"queues.py": DRAIN.format("time.sleep(1)")})
        self.expect(flake, "success", "All 3 jobs passed")
        self.expect(rewritten, "success", "All 3 jobs passed")
        self.expect(conflict, "failure", "(?i)conflict", "calc.py")
        self.expect(hang, "failure", "buildbot / system", "test_drain")
        self.assertNotRegex(self.comment(hang).partition("test_drain")[0], "test_total|test_first|flaky")

        pulls = [guilty, both, conflict, hang, quiet, innocent, flake, rewritten]
        merged = [pull.branch for pull in pulls if self.merges(pull)]
        self.assertEqual(merged, ["quiet", "innocent", "flake", "rewritten"])


if __name__ == "__main__":
    unittest.main()
