"""A real Gitea on loopback, and the calls by which a test acts as its Actions runner."""

import base64
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from datetime import datetime, timezone
from http.cookiejar import CookieJar
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from harness import BUILD

BOT = "redcause-bot"
REPO = "/repos/acme/app"
PASSWORD = "a-password-for-tests"
SETTINGS = """
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
"""
DIRECT = urllib.request.ProxyHandler({})


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def call(method: str, url: str, body: Any = None, headers: dict[str, str] | None = None) -> tuple[int, Any]:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json", **(headers or {})}, method=method)
    try:
        with urllib.request.build_opener(DIRECT).open(request, timeout=120) as answer:
            return answer.status, json.loads(answer.read() or "null")
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


class GiteaServer:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="gitea-"))
        self.url = f"http://127.0.0.1:{free_port()}"
        self.tokens: dict[str, str] = {}
        program = shutil.which("gitea", path=f"{BUILD}/gitea/bin:{os.environ['PATH']}")
        assert program, "Gitea is missing: run scripts/install-dependencies real"
        # Gitea refuses to run as root, and another user may not be able to reach the build folder.
        is_root = os.geteuid() == 0
        user = "nobody" if is_root else os.environ.get("USER", "")
        shutil.copy(program, self.folder / "gitea")
        (self.folder / "app.ini").write_text(SETTINGS.format(user=user, port=self.url.rpartition(":")[2]))
        if is_root:
            subprocess.run(["chown", "-R", user, self.folder], check=True)
        self._command = [f"{self.folder}/gitea", "-w", str(self.folder), "-c", f"{self.folder}/app.ini"]
        self._options: dict[str, Any] = {
            "cwd": self.folder,
            "env": {"PATH": "/usr/bin:/bin", "HOME": str(self.folder), "USER": user},
            **({"user": user, "group": "nogroup", "extra_groups": []} if is_root else {}),
        }
        self._admin("migrate")
        self._admin(
            *f"admin user create --username admin1 --password {PASSWORD} --email a@example.test".split(),
            "--admin",
            "--must-change-password=false",
        )
        with (self.folder / "output").open("w") as output:
            self._process = subprocess.Popen([*self._command, "web"], stdout=output, stderr=output, **self._options)
        while not self._answers():
            assert self._process.poll() is None, (self.folder / "output").read_text()
            time.sleep(0.1)
        self._make_token("admin1", ["all"])

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _admin(self, *words: str) -> None:
        result = subprocess.run([*self._command, *words], capture_output=True, text=True, **self._options)
        assert result.returncode == 0, result.stdout + result.stderr

    def _answers(self) -> bool:
        try:
            return call("GET", self.url + "/api/healthz")[0] == 200
        except OSError:
            return False

    def _make_token(self, user: str, scopes: list[str]) -> None:
        login = {"Authorization": "Basic " + base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()}
        answer = call("POST", f"{self.url}/api/v1/users/{user}/tokens", {"name": "test", "scopes": scopes}, login)
        self.tokens[user] = answer[1]["sha1"]

    def add_user(self, user: str, scopes: str = "all") -> None:
        if user not in self.tokens:
            fields = {"username": user, "password": PASSWORD, "email": f"{user}@example.test"}
            self.api("POST", "/admin/users", {**fields, "must_change_password": False})
            self._make_token(user, scopes.split(","))

    def make_repository(self) -> None:
        """An empty acme/app, with the bot in a team that administers it, as docs/ci/gitea.md asks."""
        if BOT not in self.tokens:
            self.api("POST", "/orgs", {"username": "acme"})
            self.add_user(BOT, "write:repository,write:issue,read:user")
            team = {"name": "bots", "permission": "admin", "includes_all_repositories": True, "units": ["repo.code"]}
            self.api("PUT", f"/teams/{self.api('POST', '/orgs/acme/teams', team)['id']}/members/{BOT}")
        self.attempt("DELETE", REPO)
        self.api("POST", "/orgs/acme/repos", {"name": "app", "default_branch": "main"})

    def add_collaborator(self, user: str, permission: str) -> None:
        self.add_user(user)
        self.api("PUT", f"{REPO}/collaborators/{user}", {"permission": permission})

    def comments(self, number: int, author: str = BOT) -> list[Any]:
        return [one for one in self.api("GET", f"{REPO}/issues/{number}/comments") if one["user"]["login"] == author]

    def status_of(self, sha: str) -> str | None:
        statuses = self.api("GET", f"{REPO}/commits/{sha}/status?page=1")["statuses"] or []
        return next((str(one["status"]) for one in statuses if one["context"] == "redcause"), None)

    def attempt(self, method: str, path: str, body: Any = None, user: str = "admin1") -> tuple[int, Any]:
        return call(method, f"{self.url}/api/v1{path}", body, {"Authorization": "token " + self.tokens[user]})

    def api(self, method: str, path: str, body: Any = None, user: str = "admin1") -> Any:
        status, answer = self.attempt(method, path, body, user)
        assert status < 300, f"{method} {path}: {status} {answer}"
        return answer

    def press_rerun(self, job_url: str) -> None:
        """Gitea 1.25 has no route for this, so it does what a browser does."""
        cookies = CookieJar()
        browser = urllib.request.build_opener(DIRECT, urllib.request.HTTPCookieProcessor(cookies))

        def csrf() -> str:
            return next((cookie.value or "" for cookie in cookies if cookie.name == "_csrf"), "")

        browser.open(self.url + "/user/login").close()
        form = {"_csrf": csrf(), "user_name": "admin1", "password": PASSWORD}
        browser.open(self.url + "/user/login", urlencode(form).encode()).close()
        browser.open(job_url).close()
        browser.open(urllib.request.Request(job_url + "/rerun", b"", {"X-Csrf-Token": csrf()})).close()


class Clone:
    """A developer's clone of acme/app."""

    def __init__(self, server: GiteaServer, folder: Path) -> None:
        self.folder = folder
        self._remote = server.url.replace("//", f"//admin1:{server.tokens['admin1']}@") + "/acme/app.git"
        folder.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *words: str, age: int = 0) -> str:
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder)}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.test"}
            env[f"GIT_{role}_DATE"] = f"{int(time.time()) - age} +0000"
        result = subprocess.run(["git", *words], cwd=self.folder, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def push(self, branch: str, parent: str, files: dict[str, str], message: str, age: int = 0) -> str:
        """Makes the branch one new commit on `parent`, by force if need be."""
        if parent:
            self.git("checkout", "-q", "--detach", parent)
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "-q", "--allow-empty", "-m", message, age=age)
        self.git("push", "-q", "--force", self._remote, f"HEAD:refs/heads/{branch}")
        return self.git("rev-parse", "HEAD")


def workflow(**jobs: str) -> dict[str, str]:
    """The file of a workflow whose jobs each run one line."""
    text = "name: CI\non:\n  push:\n    branches: [main]\n  pull_request:\njobs:\n"
    for name, script in jobs.items():
        text += f"  {name}:\n    runs-on: host\n    steps:\n      - run: {script}\n"
    return {".gitea/workflows/ci.yml": text}


@dataclass
class Task:
    """One attempt of one job, as a runner gets it."""

    id: str
    run: int
    job: str
    sha: str
    ref: str
    script: str


class Runner:
    def __init__(self, server: GiteaServer) -> None:
        self._url = server.url + "/api/actions/runner.v1.RunnerService/"
        self._headers: dict[str, str] = {}
        token = server.api("POST", f"{REPO}/actions/runners/registration-token")["token"]
        runner = self._call("Register", {"name": "runner-1", "token": token, "labels": ["host"]})["runner"]
        self._headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}

    def _call(self, method: str, body: Any) -> Any:
        status, answer = call("POST", self._url + method, body, self._headers)
        assert status == 200, f"{method}: {status} {answer}"
        return answer

    def fetch(self) -> Task | None:
        task = self._call("FetchTask", {}).get("task")
        if not task:
            return None
        script = "\n".join(re.findall(r"run: (.*)", base64.b64decode(task["workflowPayload"]).decode()))
        context = task["context"]
        return Task(task["id"], int(context["run_id"]), context["job"], context["sha"], context["ref"], script)

    def finish(self, task: Task, result: str, log: str) -> None:
        """The result is success, failure, cancelled or skipped."""
        now = datetime.now(timezone.utc).isoformat()
        rows = [{"time": now, "content": line} for line in log.splitlines()]
        self._call("UpdateLog", {"taskId": task.id, "index": 0, "rows": rows, "noMore": True})
        self._call("UpdateTask", {"state": {"id": task.id, "result": "RESULT_" + result.upper(), "stoppedAt": now}})
