"""A real Buildbot master with the example configuration, and its two workers."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from gitea_server import free_port
from harness import SOURCE


class Buildbot:
    def __init__(self, more: str = "", **settings: Any) -> None:
        """Each setting replaces the one of its name in integrations/buildbot/master.cfg, and `more` is added to it."""
        self.folder = Path(tempfile.mkdtemp(prefix="buildbot-"))
        self.folder.chmod(0o755)
        self._processes: list[subprocess.Popen[bytes]] = []
        port = free_port()
        master = self.folder / "master"
        shutil.copytree(SOURCE / "integrations/buildbot", master)
        master.chmod(0o700)
        text = (master / "master.cfg").read_text()
        for name, value in {**settings, "WORKER_PORT": f"tcp:{port}:interface=127.0.0.1"}.items():
            text, count = re.subn(f"(?m)^{name} = .*", f"{name} = {value!r}", text)
            assert count == 1, name
        (master / "master.cfg").write_text(text + more)
        for name in ("trunk", "pulls"):
            (master / f"{name}.password").write_text(name + "-password\n")
        (self.folder / ".gitconfig").write_text("[safe]\ndirectory = *\n")
        self._run("buildbot", "create-master", "--quiet", "master")
        self._start({}, "buildbot", "start", "--nodaemon", "master")
        # Where we can, the workers are another user than the master, as the recipe asks.
        user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
        for name in ("trunk", "pulls"):
            login = [f"127.0.0.1:{port}", name, name + "-password"]
            self._run("buildbot-worker", "create-worker", "--quiet", "--maxdelay=2", name, *login)
            if user:
                subprocess.run(["chown", "-R", "nobody", self.folder / name], check=True)
            self._start(user, "buildbot-worker", "start", "--nodaemon", name)

    def _options(self) -> dict[str, Any]:
        return {"cwd": self.folder, "env": {"PATH": "/usr/bin:/bin", "HOME": str(self.folder), "LANG": "C.UTF-8"}}

    def _run(self, *command: str) -> None:
        result = subprocess.run(command, capture_output=True, text=True, **self._options())
        assert result.returncode == 0, result.stdout + result.stderr

    def _start(self, user: dict[str, Any], *command: str) -> None:
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._processes.append(subprocess.Popen(command, **self._options(), **quiet, **user))

    def has_polled(self) -> bool:
        """It builds only what is pushed after its first look."""
        return any((self.folder / "master/gitpoller-work").glob("refs/buildbot/*/*"))

    def kill_trunk_worker(self) -> None:
        self._processes[1].kill()

    def log(self) -> str:
        path = self.folder / "master/twistd.log"
        return path.read_text() if path.exists() else ""

    def close(self) -> None:
        # A worker that is asked to stop ends the commands that it runs.
        for process in reversed(self._processes):
            process.terminate()
        for process in self._processes:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
