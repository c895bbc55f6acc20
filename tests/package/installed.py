"""A scratch folder outside the checkout, and the main job for a redcause that is installed there."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("REDCAUSE_BUILD_DIR", SOURCE / "build"))
PROGRAMS = sorted(unit.name.removesuffix(".service.in") for unit in SOURCE.glob("systemd/*.service.in"))
CONFIGURATIONS = sorted(path.name for path in SOURCE.glob("systemd/*.toml"))
FLUSH = "FAILED tests/test_io.py::test_flush - OSError: short write"
PARSE = "FAILED tests/test_parse.py::test_empty - ValueError: no header"


def history() -> str:
    """Trunk breaks at its second commit. PR 1 meets that breakage, and PR 2 has a failure of its own."""
    events: list[dict[str, object]] = []

    def run(name: str, hour: int, log: str, **place: object) -> None:
        times = {"started_at": f"2026-03-02T0{hour}:10:00Z", "finished_at": f"2026-03-02T0{hour}:30:00Z"}
        result = {"conclusion": "failure" if log else "success", "log": (log or "all is well") + "\n"}
        events.append({"type": "run", "id": name, "job": "test", **times, **result, **place})

    for hour, log in enumerate(["", FLUSH, FLUSH], 1):
        commit = {"sha": f"c{hour}", "parent": f"c{hour - 1}" if hour > 1 else "", "time": f"2026-03-02T0{hour}:00:00Z"}
        events.append({"type": "commit", "branch": "main", **commit})
        run(f"trunk-{hour}", hour, log, branch="main", commit=f"c{hour}")
    for pr, base, log in [(1, "c3", FLUSH), (2, "c1", PARSE)]:
        change = {"pr": pr, "head": f"h{pr}", "time": "2026-03-02T04:00:00Z", "files": ["tests/test_parse.py"]}
        events.append({"type": "change", **change})
        run(f"pull-{pr}", 4, log, pr=pr, commit=f"h{pr}", base=base)
    return "".join(json.dumps({"repo": "acme/app", **event}) + "\n" for event in events)


class InstalledTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="redcause-")))

    def call(self, *command: str | Path, status: int = 0, given: str = "", **variables: str) -> str:
        """Runs a command in the scratch folder, and gives what it printed."""
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, input=given, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}\n{done.stderr}")
        return done.stdout

    def check_files(self, prefix: Path, final_prefix: str | Path, zsh_folder: str = "site-functions") -> None:
        self.assertGreaterEqual(len(PROGRAMS), 2)
        for program in PROGRAMS:
            self.assertRegex(self.call(prefix / "bin" / program, "--version"), r"^\d+\.\d+\.\d+\n$")
            self.assertNotIn(str(SOURCE), self.call("ldd", prefix / "bin" / program))
            unit = (prefix / f"lib/systemd/system/{program}.service").read_text()
            self.assertRegex(unit, f"(?m)^ExecStart={final_prefix}/bin/{program}( |$)")
            for pattern in [
                f"man/man1/{program}.1*",
                f"bash-completion/completions/{program}",
                f"zsh/{zsh_folder}/_{program}",
                f"fish/vendor_completions.d/{program}.fish",
            ]:
                self.assertEqual([path.stat().st_size > 0 for path in prefix.glob("share/" + pattern)], [True], pattern)
        for name in ["lib/systemd/system/redcause.socket", "lib/sysusers.d/redcause.conf", "share/redcause/shell-bot"]:
            self.assertTrue((prefix / name).is_file(), name)

    def check_configuration(self, folder: Path) -> None:
        modes = {path.name: path.stat().st_mode & 0o777 for path in [folder, *folder.iterdir()]}
        folders = {"redcause": 0o755, "credentials": 0o700, "link-credentials": 0o700}
        self.assertEqual(modes, folders | dict.fromkeys(CONFIGURATIONS, 0o644))

    def do_the_main_job(self, prefix: Path, configuration: Path, store: Path, events: str = history()) -> None:
        """Starts the daemon, tells it the events, and checks the verdicts that it then has."""
        redcause = prefix / "bin/redcause"
        flags: list[str | Path] = ["--config", configuration, "--socket", "api.sock"]
        serve: list[str | Path] = [redcause, "serve", "--db", store, *flags]
        with subprocess.Popen(serve, cwd=self.folder, stderr=subprocess.PIPE, text=True) as daemon:
            try:
                assert daemon.stderr
                self.assertTrue(any("api.sock" in line for line in daemon.stderr), "the daemon did not start")
                if events:
                    self.call(redcause, "import", "-", *flags, given=events)
                rows = map(json.loads, self.call(redcause, "verdicts", "--json", *flags).splitlines())
                self.assertEqual(
                    {row["pr"]: row["verdict"] for row in rows if row["pr"]}, {1: "upstream", 2: "introduced"}
                )
                self.assertIn("test_empty", self.call(redcause, "comment", "--repo", "acme/app", "--pr", "2", *flags))
                page = self.call("curl", "--silent", "--fail", "--unix-socket", "api.sock", "http://localhost/")
                self.assertIn("<title>", page)
            finally:
                daemon.terminate()
        self.assertEqual(daemon.returncode, 0)
