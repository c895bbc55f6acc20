"""Real Gitea, steered as the stand-in forges are. The bot reaches it through a proxy that records and can fail."""

import atexit
import functools
import http.client
import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from gitea_server import BOT, REPO, Clone, GiteaServer, Runner, Task, workflow
from loopback_server import Answer, Request
from stand_in import Comment, Issue, Job, Json, Pipeline, Pull, StandIn, ago


@functools.cache
def shared_server() -> GiteaServer:
    server = GiteaServer()
    atexit.register(server.close)
    return server


class Gitea(StandIn):
    """Every commit has the jobs in `jobs`, which run until a test ends them. Runs cannot be made old."""

    kind = "gitea"
    prefix = "/api/v1"
    jobs: tuple[str, ...] = ("test", "lint")

    def __init__(self) -> None:
        super().__init__()
        self.real = shared_server()
        self.real.make_repository()
        self.user = BOT
        self._scratch = tempfile.TemporaryDirectory()
        self.clone = Clone(self.real, Path(self._scratch.name) / "clone")
        self.runner = Runner(self.real)
        self._tasks: dict[tuple[str, str], Task] = {}
        self._fetched: list[Task] = []
        self._last_number = 0

    def close(self) -> None:
        super().close()
        self._scratch.cleanup()

    def name_of(self, job: str) -> str:
        return "CI / " + job

    def id_of(self, job: Job) -> str:
        return f"gitea-{job.id}-{job.attempt}"

    def address_of(self, pull: Pull) -> str:
        return f"{self.server.url}/acme/app/pulls/{pull.number}"

    def _fetch_until(self, is_enough: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 180
        while not is_enough():
            assert time.monotonic() < deadline, "Gitea did not start the jobs"
            if task := self.runner.fetch():
                self._tasks[task.sha, task.job] = task
                self._fetched.append(task)
            else:
                time.sleep(0.1)

    def _take(self, sha: str, jobs: tuple[str, ...] = ()) -> None:
        self._fetch_until(lambda: all((sha, job) in self._tasks for job in jobs or self.jobs))

    def take_all(self, job: str, count: int) -> list[Task]:
        """For jobs of one name in several runs, which come in the order of the runs."""
        self._fetch_until(lambda: sum(task.job == job for task in self._fetched) >= count)
        return sorted((task for task in self._fetched if task.job == job), key=lambda task: task.run)

    def land(self, message: str = "Work", age: int = 0, merges: str = "") -> str:
        files = {"docs/notes.md": message} if self.tip else workflow(test="make test", lint="make lint")
        self.tip = self.clone.push("main", self.tip, files, message, age)
        self._take(self.tip)
        return self.tip

    def land_files(self, texts: dict[str, str]) -> str:
        self.tip = self.clone.push("main", self.tip, texts, "Edit")
        self._take(self.tip)
        return self.tip

    def add_issue(self, author: str, title: str, body: str) -> int:
        self.real.add_user(author)
        return int(self.real.api("POST", REPO + "/issues", {"title": title, "body": body}, author)["number"])

    def set_issue_open(self, number: int, is_open: bool) -> None:
        self.real.api("PATCH", f"{REPO}/issues/{number}", {"state": "open" if is_open else "closed"})

    def delete_issue(self, number: int) -> None:
        self.real.api("DELETE", f"{REPO}/issues/{number}")

    def open_pull(self, number: int, on: str = "", age: int = 600, **fields: Any) -> Pull:
        # Issues and PRs share their numbers.
        for _ in range(self._last_number + 1, number):
            self.real.api("POST", REPO + "/issues", {"title": "An issue"})
        self._last_number = number
        files = {f"web/{number}.css": "rule\n"}
        given: Json = {"branch": f"topic-{number}", "author": f"author{number}", "files": files, **fields}
        pull = self.pulls[number] = Pull(number, "", created=ago(0), updated=ago(0), **given)
        pull.head = self.clone.push(pull.branch, on or self.tip, pull.files, "Change", age)
        self.real.add_collaborator(pull.author, "read")
        form = {"head": pull.branch, "base": pull.target, "title": pull.title, "body": pull.body}
        self.real.api("POST", REPO + "/pulls", form, pull.author)
        self._take(pull.head)
        return pull

    def push(self, pull: Pull, on: str = "") -> None:
        pull.head = self.clone.push(pull.branch, on or pull.head, pull.files, "More")
        self._take(pull.head)

    def make_branch(self, name: str, sha: str) -> None:
        self.real.api("POST", REPO + "/branches", {"new_branch_name": name, "old_ref_name": sha})

    def retarget(self, pull: Pull, target: str) -> None:
        self.real.api("PATCH", f"{REPO}/pulls/{pull.number}", {"base": target})

    def close_pull(self, pull: Pull) -> None:
        self.real.api("PATCH", f"{REPO}/pulls/{pull.number}", {"state": "closed"})

    def propose_again(self, pull: Pull, number: int) -> Pull:
        form = {"head": pull.branch, "base": pull.target, "title": pull.title}
        assert self.real.api("POST", REPO + "/pulls", form, pull.author)["number"] == number
        return super().propose_again(pull, number)

    def rewind(self, sha: str) -> None:
        self.tip = self.clone.push("main", sha, {"docs/notes.md": "Rewound"}, "Rewound")
        self._take(self.tip)

    def require(self, *names: str) -> None:
        contexts = [name if name == "redcause" else name + " (pull_request)" for name in names]
        rule = {"rule_name": "main", "enable_push": True, "enable_status_check": True}
        self.real.api("POST", REPO + "/branch_protections", {**rule, "status_check_contexts": contexts})

    def delete_comments(self, pull: Pull) -> None:
        for comment in self.real.comments(pull.number):
            self.real.api("DELETE", f"{REPO}/issues/comments/{comment['id']}")

    def reply(self, pull: Pull, author: str, body: str) -> Comment:
        self.real.add_collaborator(author, "write" if author in self.maintainers else "read")
        # Gitea's times are in seconds, and a reply must change the PR's.
        time.sleep(1)
        comment = self.real.api("POST", f"{REPO}/issues/{pull.number}/comments", {"body": body}, author)
        return Comment(comment["id"], author, body, ago(0))

    def _listed(self, run: int) -> dict[str, Any]:
        listed: dict[str, Any] = {}
        for page in itertools.count(1):
            answer = self.real.api("GET", f"{REPO}/actions/runs/{run}/jobs?page={page}")
            listed |= {job["name"]: job for job in answer["jobs"]}
            if len(listed) >= answer["total_count"]:
                break
        return listed

    def build(self, sha: str, jobs: dict[str, str | None], age: int = 0, branch: str = "main", **rest: Any) -> Pipeline:
        self._take(sha)
        pipeline = Pipeline(self._tasks[sha, "test"].run, sha, branch, rest.get("event", "push"), ago(0), ago(0))
        listed = self._listed(pipeline.id)
        for name in [*jobs, *(name for name in self.jobs if name not in jobs)]:
            pipeline.jobs.append(Job(listed[name]["id"], name, None, None, 0, 0))
            self.finish(pipeline, pipeline.jobs[-1], jobs.get(name, "success"))
        return pipeline

    def finish(self, pipeline: Pipeline, job: Job, outcome: str | None, age: int = 0) -> None:
        if outcome is not None:
            plain = outcome in ("success", "cancelled", "skipped")
            task = self._tasks.pop((pipeline.sha, job.name))
            self.runner.finish(task, outcome if plain else "failure", "collected 12 items" if plain else outcome)

    def press_rerun(self, pipeline: Pipeline, name: str) -> None:
        self.real.press_rerun(self._listed(pipeline.id)[name]["html_url"])

    def take_rerun(self, pipeline: Pipeline, name: str, outcome: str | None) -> None:
        self._take(pipeline.sha, (name,))
        listed = self._listed(pipeline.id)[name]
        pipeline.jobs.append(Job(listed["id"], name, None, None, 0, 0, listed["run_attempt"]))
        self.finish(pipeline, pipeline.jobs[-1], outcome)

    def rerun(self, pipeline: Pipeline, outcomes: dict[str, str | None]) -> None:
        for name, outcome in outcomes.items():
            self.press_rerun(pipeline, name)
            self.take_rerun(pipeline, name, outcome)

    def report_check(self, sha: str, name: str, state: str, text: str = "") -> None:
        status = {"context": name, "state": state, "target_url": "https://scanner.example/report"}
        self.real.api("POST", f"{REPO}/statuses/{sha}", status)

    def own_comments(self, pull: Pull) -> list[Comment]:
        return [Comment(one["id"], BOT, one["body"], 0) for one in self.real.comments(pull.number)]

    def own_issues(self) -> list[Issue]:
        listed = self.real.api("GET", f"{REPO}/issues?state=all&type=issues&page=1")
        own = [one for one in listed if one["user"]["login"] == BOT]
        return sorted(
            (Issue(one["number"], BOT, one["title"], one["body"], one["state"] == "open", 0) for one in own),
            key=lambda issue: issue.number,
        )

    def status_of(self, sha: str) -> str | None:
        return self.real.status_of(sha)

    def _route(self, request: Request) -> Answer:
        token = self.real.tokens[self.user] if self.may_enter(request) else "wrong"
        headers = {"Authorization": "Bearer " + token, "Content-Type": "application/json"}
        connection = http.client.HTTPConnection(self.real.url.removeprefix("http://"), timeout=120)
        try:
            target = f"{request.path}?{urlencode(request.query, doseq=True)}"
            connection.request(request.method, target, request.body, headers)
            answer = connection.getresponse()
            kept = {name: value for name, value in answer.getheaders() if name.lower().startswith("x-")}
            return Answer(answer.status, answer.read(), kept)
        finally:
            connection.close()
