"""Real git checkouts in a scratch folder, with little projects for real test runners."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Files = dict[str, str]

PROGRAM = str(Path(os.environ.get("REDCAUSE_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve() / "redcause")
PYTHON = "/usr/bin/python3"
UNITTEST = (PYTHON, "-m", "unittest")
PYTEST = (PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider")


def unit_test(name: str, *lines: str) -> str:
    """A file with one test, for unittest and pytest alike."""
    body = "".join(f"        {line}\n" for line in lines)
    return f"import os, unittest\n\nclass Checks(unittest.TestCase):\n    def test_{name}(self):\n{body}"


def shop(total: int = 90, rate: int = 20) -> Files:
    """Its two tests pass with the default values."""
    return {
        ".gitignore": "__pycache__/\nbuild/\n",
        "README.md": "A shop\n",
        "cart.py": f"TOTAL = {total}\n",
        "tax.py": f"RATE = {rate}\n",
        "test_cart.py": unit_test("total", "import cart", "self.assertEqual(cart.TOTAL, 90)"),
        "test_tax.py": unit_test("rate", "import tax", "self.assertEqual(tax.RATE, 20)"),
    }


def counted(name: str) -> str:
    """A Python expression for how many times it has been evaluated, in all runs. CheckoutCase.count reads it."""
    return f"[f := open(os.environ['SCRATCH'] + '/{name}.count', 'a'), f.write('.'), f.tell(), f.close()][2]"


class CheckoutCase(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="redcause-"))).resolve()
        self.root, self.temporary = self.scratch / "shop", self.scratch / "tmp"
        self.root.mkdir()
        self.temporary.mkdir()
        (self.scratch / "empty.toml").write_text('socket = "api.sock"\n')
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.scratch),
            "TMPDIR": str(self.temporary),
            "SCRATCH": str(self.scratch),
            "GOCACHE": os.environ.get("GOCACHE", str(Path.home() / ".cache/go-build")),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        self.git("init", "--quiet", "--initial-branch", "main")

    def sh(self, *command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(command, cwd=self.root, env=self.variables, capture_output=True, text=True, timeout=500)
        assert done.returncode == 0 or not check, f"{command}: {done.stdout}{done.stderr}"
        return done

    def git(self, *words: str) -> str:
        settings = ("user.name=test", "user.email=test@example.org", "protocol.file.allow=always")
        self.delete_bytecode()
        return self.sh("git", *(word for setting in settings for word in ("-c", setting)), *words).stdout.strip()

    def delete_bytecode(self) -> None:
        """Python would not notice a source that changes within a second and keeps its size."""
        for path in self.root.rglob("*.pyc"):
            path.unlink()

    def write(self, files: Files) -> None:
        self.delete_bytecode()
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            if text.startswith("#!"):
                path.chmod(0o755)

    def commit(self, files: Files) -> str:
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change the shop")
        return self.git("rev-parse", "HEAD")

    def branch(self, base: Files, change: Files) -> str:
        """Commits the base to main, and the change to a branch. Returns the base."""
        commit = self.commit(base)
        self.git("checkout", "--quiet", "-b", "change")
        self.commit(change)
        return commit

    def count(self, name: str) -> int:
        path = self.scratch / f"{name}.count"
        return path.stat().st_size if path.exists() else 0

    def command_line(self, command: str, *words: str) -> list[str]:
        return [PROGRAM, command, "--config", str(self.scratch / "empty.toml"), *words]

    def redcause(self, command: str, *words: str) -> subprocess.CompletedProcess[str]:
        return self.sh(*self.command_line(command, *words), check=False)

    def why(self, *command: str, flags: tuple[str, ...] = ()) -> Json:
        """The time is given, so that a slow machine makes the same runs."""
        done = self.redcause("why", "--json", "--max-seconds", "400", *flags, "--", *command)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        answer: Json = json.loads(done.stdout)
        passes = answer["verdict"] is None or (answer["proven"] and not answer["masked"])
        self.assertEqual(done.returncode, 0 if passes else 1, answer)
        self.assertEqual(list(self.temporary.glob("redcause-*")), [])
        return answer

    def assert_verdict(self, answer: Json, verdict: str, words: str = "") -> None:
        told = [f"{one['verdict']} {one['text']}: {one['explanation']}" for one in answer["failures"]]
        self.assertEqual(answer["verdict"], verdict, [answer["explanation"], *told])
        self.assertEqual(answer["proven"], verdict in ("upstream", "flaky"))
        self.assertIn(words, answer["explanation"])
