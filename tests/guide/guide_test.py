"""Types the commands of a page into one shell, and checks the output that the page shows."""

import os
import re
import signal
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("REDCAUSE_BUILD_DIR", SOURCE / "build")).resolve()
PATIENCE_SECONDS = 60

# These only read. On a busy machine the daemon may not have the last run yet, so they are asked again.
QUESTION = re.compile(r"redcause (comment|check|explain|windows|viable) ")

# What the page shows, and what may stand in its place.
VARYING = {
    r"^\.\.\.\n": r"(?:.*\n)*?",
    r"\.\.\.": r".*",
    r"\b[0-9a-f]{7,40}\b": r"[0-9a-f]{7,40}",
    r" all \d+ times": r"(?: all \d+ times| both times| once)?",
}


@dataclass
class Step:
    command: str
    shown: str

    def shows(self, output: str) -> bool:
        pieces = re.split("(?m)" + "|".join(f"({one})" for one in VARYING), self.shown)
        # Splitting gives plain text and then one group for each alternative, over and over.
        stand_ins = [None, *VARYING.values()]
        regex = "".join(stand_ins[n % len(stand_ins)] or re.escape(piece) for n, piece in enumerate(pieces) if piece)
        return re.fullmatch(regex, output) is not None


def steps_of(page: str) -> list[Step]:
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```$", page)
    step = re.compile(r"(?m)^\$ (.*<<'EOF'\n(?s:.*?)\nEOF|.*)\n((?:(?!\$ ).*\n)*)")
    return [Step(command, shown) for block in blocks for command, shown in step.findall(block)]


class Guide(unittest.TestCase):
    def setUp(self) -> None:
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="redcause-")))
        (scratch / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.org\n")
        (scratch / "guide").mkdir()
        self.terminal, self.prompt = scratch / "terminal.txt", scratch / "prompt"
        self.read_so_far = 0
        self.shell = self.enterContext(
            subprocess.Popen(
                ["bash"],
                cwd=scratch / "guide",
                env={"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(scratch), "TMPDIR": str(scratch)},
                stdin=subprocess.PIPE,
                stdout=self.enterContext(self.terminal.open("a")),
                stderr=subprocess.STDOUT,
                text=True,
                start_new_session=True,
            )
        )
        self.addCleanup(os.killpg, self.shell.pid, signal.SIGKILL)

    def unread(self) -> str:
        return self.terminal.read_text()[self.read_so_far :]

    def enter(self, command: str) -> None:
        assert self.shell.stdin
        self.read_so_far += len(self.unread())
        self.prompt.unlink(missing_ok=True)
        print(f"{{ {command}\n}} </dev/null; : >'{self.prompt}'", file=self.shell.stdin, flush=True)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.prompt.exists():
            self.assertLess(time.monotonic(), deadline, f"$ {command}\ndid not end:\n{self.unread()}")
            time.sleep(0.01)

    def test_the_guide(self) -> None:
        self.follow("guide.md", at_least=20)

    def test_the_first_pattern(self) -> None:
        self.follow("patterns.md", at_least=5)

    def follow(self, name: str, at_least: int) -> None:
        page = (SOURCE / "docs" / name).read_text()
        steps = steps_of(page)
        self.assertGreaterEqual(len(steps), at_least)
        self.assertEqual(len(steps), page.count("\n$ "))
        start = int(time.time()) - len(steps)
        for number, step in enumerate(steps):
            # A PR's heads are ordered by their commits' times, and no reader makes two commits in one second.
            self.enter(f"export GIT_COMMITTER_DATE='{start + number} +0000'")
            self.enter(step.command)
            deadline = time.monotonic() + PATIENCE_SECONDS
            # The daemon runs in the background, so its lines come after the prompt.
            while not step.shows(output := self.unread()):
                self.assertLess(time.monotonic(), deadline, f"$ {step.command}\n{output}\nis not:\n{step.shown}")
                time.sleep(0.2)
                if QUESTION.search(step.command):
                    self.enter(step.command)


if __name__ == "__main__":
    unittest.main()
