"""One repository's state, served on loopback. Subclasses speak as GitHub and as GitLab."""

import hashlib
import itertools
import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from typing import Any
from urllib.parse import unquote, urlencode

from loopback_server import NOT_FOUND, Answer, Fault, Request, Route, Server

Json = dict[str, Any]
TOKEN = "token-that-must-stay-secret"
SECRET = "It's a Secret to Everybody"
HOUR = 3600
DAY = 24 * HOUR


def iso(seconds: int | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def seconds_of(text: str) -> int:
    return int(datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp())


def ago(seconds: int) -> int:
    return int(time.time()) - seconds


def sha_of(name: str) -> str:
    return hashlib.sha1(name.encode()).hexdigest()


@dataclass
class Commit:
    sha: str
    parents: list[str]
    time: int
    message: str
    files: dict[str, str]
    pull: int = 0


@dataclass
class Comment:
    id: int
    author: str
    body: str
    time: int
    edits: int = 0


@dataclass
class Pull:
    number: int
    head: str
    branch: str
    author: str
    created: int
    updated: int
    files: dict[str, str]
    target: str = "main"
    fork: bool = False
    title: str = "A change"
    body: str = ""
    state: str = "open"
    comments: list[Comment] = field(default_factory=list)
    retargets: list[int] = field(default_factory=list)  # Their times.


@dataclass
class Issue:
    number: int
    author: str
    title: str
    body: str
    is_open: bool = True
    created: int = field(default_factory=lambda: ago(0))


@dataclass
class Job:
    id: int
    name: str
    result: str | None  # success, failure, cancelled, skipped, timed_out or lost; None while it runs
    log: bytes | None
    started: int
    finished: int
    attempt: int = 1
    has_runner: bool = True


@dataclass
class Pipeline:
    id: int
    sha: str
    branch: str
    event: str  # push, pull, queue, or one of the forge's own
    created: int
    updated: int
    pull: Pull | None = None
    base: str = ""
    workflow: str = "CI"
    unfinished: bool = False  # It will make more jobs.
    conclusion: str | None = None  # Where the forge says another than its jobs suggest.
    jobs: list[Job] = field(default_factory=list)

    def latest(self) -> list[Job]:
        return list({job.name: job for job in self.jobs}.values())

    def result(self) -> str | None:
        results = {job.result for job in self.latest()}
        if self.unfinished or None in results:
            return None
        return "success" if results and results <= {"success", "skipped"} else "failure"


@dataclass
class Check:
    id: int
    sha: str
    name: str
    state: str  # pending, success or failure
    text: str = ""


class StandIn:
    kind = ""
    prefix = ""
    login = "redcause-bot"

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.ids: Iterator[int] = itertools.count(5_000_000_000)
        self.commits: dict[str, Commit] = {}
        self.tip = ""
        self.branches: dict[str, str] = {}  # Other than main.
        self.required: list[str] = []
        self.pulls: dict[int, Pull] = {}
        self.pipelines: dict[int, Pipeline] = {}
        self.checks: list[Check] = []
        self.issues: dict[int, Issue] = {}
        self.texts: dict[tuple[str, str], str] = {}  # By commit and path.
        self.maintainers = {"maintainer"}
        self.faults: list[Fault] = []
        self.tokens = {TOKEN}
        self.page_size = 2
        self.charged = 0
        self.reruns: list[str] = []
        self.server = Server(self._answer)
        self.url = self.server.url + self.prefix

    def close(self) -> None:
        self.server.close()

    # What people and runners do.

    def _add_commit(self, parents: list[str], age: int, message: str, files: dict[str, str]) -> str:
        sha = sha_of(str(next(self.ids)))
        self.commits[sha] = Commit(sha, parents, ago(age), message, files)
        return sha

    def land(self, message: str = "Work", age: int = 0, merges: str = "") -> str:
        parents = [sha for sha in (self.tip, merges) if sha]
        self.tip = self._add_commit(parents, age, message, {"docs/notes.md": "+" + message})
        return self.tip

    def land_files(self, texts: dict[str, str]) -> str:
        with self.lock:
            self.tip = self._add_commit([self.tip], 0, "Edit", dict.fromkeys(texts, "+"))
            self.texts |= {(self.tip, path): text for path, text in texts.items()}
        return self.tip

    def add_issue(self, author: str, title: str, body: str) -> int:
        with self.lock:
            number = next(self.ids)
            self.issues[number] = Issue(number, author, title, body)
            return number

    def set_issue_open(self, number: int, is_open: bool) -> None:
        self.issues[number].is_open = is_open

    def delete_issue(self, number: int) -> None:
        del self.issues[number]

    def open_pull(self, number: int, on: str = "", age: int = 600, **fields: Any) -> Pull:
        files = {f"web/page{number}.css": f"@@ -1 +1 @@\n+rule {number}"}
        head = self._add_commit([on or self.tip], age, "Change", files)
        given: Json = {"branch": f"topic-{number}", "author": f"author{number}", "files": files, **fields}
        self.pulls[number] = Pull(number, head, created=ago(age), updated=ago(age), **given)
        return self.pulls[number]

    def touch(self, thing: Pull | Pipeline) -> None:
        thing.updated = max(ago(0), thing.updated + 1)

    def push(self, pull: Pull, on: str = "") -> None:
        with self.lock:
            pull.head = self._add_commit([on or pull.head], 0, "More", pull.files)
            self.touch(pull)

    def make_branch(self, name: str, sha: str) -> None:
        self.branches[name] = sha

    def retarget(self, pull: Pull, target: str) -> None:
        with self.lock:
            pull.target = target
            pull.retargets.append(ago(0))
            self.touch(pull)

    def close_pull(self, pull: Pull) -> None:
        pull.state = "closed"
        self.touch(pull)

    def propose_again(self, pull: Pull, number: int) -> Pull:
        """Opens another PR for the same branch and head."""
        self.pulls[number] = replace(pull, number=number, state="open", created=ago(300), updated=ago(0), comments=[])
        return self.pulls[number]

    def rewind(self, sha: str) -> None:
        """Force-pushes main."""
        self.tip = sha

    def require(self, *names: str) -> None:
        """Protects main with these statuses."""
        self.required = list(names)

    def delete_comments(self, pull: Pull) -> None:
        pull.comments.clear()

    def reply(self, pull: Pull, author: str, body: str) -> Comment:
        with self.lock:
            pull.comments.append(Comment(next(self.ids), author, body, ago(0)))
            self.touch(pull)
            return pull.comments[-1]

    def _start(self, pipeline: Pipeline, jobs: dict[str, str | None], age: int) -> Pipeline:
        with self.lock:
            for name, outcome in jobs.items():
                self.add_job(pipeline, name, outcome, age)
            pipeline.updated = ago(age)
            self.pipelines[pipeline.id] = pipeline
        return pipeline

    def build(self, sha: str, jobs: dict[str, str | None], age: int = 0, branch: str = "main", **rest: Any) -> Pipeline:
        """Each job's outcome is a result, or else the text of its failure."""
        given: Json = {"event": "push", **rest}
        return self._start(Pipeline(next(self.ids), sha, branch, created=ago(age + 120), updated=0, **given), jobs, age)

    def build_pull(self, pull: Pull, jobs: dict[str, str | None], age: int = 0, **rest: Any) -> Pipeline:
        return self.build(pull.head, jobs, age, pull.branch, **{"event": "pull", "base": self.tip, **rest}, pull=pull)

    def build_in_queue(self, pull: Pull, jobs: dict[str, str | None]) -> Pipeline:
        sha = self._add_commit([self.tip, pull.head], 0, f"Change (#{pull.number})", pull.files)
        return self.build(sha, jobs, event="queue", pull=pull, base=self.tip)

    def add_job(self, pipeline: Pipeline, name: str, outcome: str | None, age: int = 0, attempt: int = 1) -> Job:
        with self.lock:
            job = Job(next(self.ids), name, None, None, ago(age + 100 // attempt), 0, attempt)
            pipeline.jobs.append(job)
            self.finish(pipeline, job, outcome, age)
            return job

    def finish(self, pipeline: Pipeline, job: Job, outcome: str | None, age: int = 0) -> None:
        with self.lock:
            plain = outcome in (None, "success", "cancelled", "skipped", "timed_out", "lost")
            text = "collected 12 items" if plain else str(outcome)
            job.log = None if outcome in (None, "lost", "skipped") else self.log_of(pipeline, text, not plain)
            job.finished = ago(age)
            job.result = outcome if plain else "failure"
            self.touch(pipeline)

    def rerun(self, pipeline: Pipeline, outcomes: dict[str, str | None]) -> None:
        with self.lock:
            attempt = max(job.attempt for job in pipeline.jobs) + 1
            for name, outcome in outcomes.items():
                self.add_job(pipeline, name, outcome, attempt=attempt)

    def report_check(self, sha: str, name: str, state: str, text: str = "") -> None:
        self.checks.append(Check(next(self.ids), sha, name, state, text))

    # What tests look at.

    def own_comments(self, pull: Pull) -> list[Comment]:
        return [comment for comment in pull.comments if comment.author == self.login]

    def own_issues(self) -> list[Issue]:
        return [replace(issue) for issue in list(self.issues.values()) if issue.author == self.login]

    def status_of(self, sha: str) -> str | None:
        return {check.name: check.state for check in self.checks if check.sha == sha}.get("redcause")

    def writes(self) -> list[Request]:
        return self.server.seen("^(POST|PUT|PATCH|DELETE)")

    # For subclasses.

    def name_of(self, job: str) -> str:
        """What the daemon calls a job."""
        return job

    def id_of(self, job: Job) -> str:
        """What the daemon calls one of its attempts."""
        return str(job.id)

    def address_of(self, pull: Pull) -> str:
        raise NotImplementedError

    def log_of(self, pipeline: Pipeline, text: str, failed: bool) -> bytes:
        raise NotImplementedError

    def routes(self) -> list[Route]:
        raise NotImplementedError

    def webhook(self, about: Pipeline | Pull, secret: str = SECRET, body: bytes = b"") -> tuple[dict[str, str], bytes]:
        raise NotImplementedError

    def job_by_id(self, job_id: str) -> tuple[Pipeline, Job]:
        return {str(job.id): (one, job) for one in self.pipelines.values() for job in one.jobs}[job_id]

    def comment_by_id(self, comment_id: str) -> tuple[Pull, Comment]:
        return {str(one.id): (pull, one) for pull in self.pulls.values() for one in pull.comments}[comment_id]

    def edit_comment(self, request: Request, comment_id: str) -> Json:
        comment = self.comment_by_id(comment_id)[1]
        comment.body = request.json()["body"]
        comment.edits += 1
        return {"id": comment.id}

    def delete_comment(self, _: Request, comment_id: str) -> Answer:
        pull, comment = self.comment_by_id(comment_id)
        pull.comments.remove(comment)
        return Answer(204)

    def post_comment(self, request: Request, number: str) -> Answer:
        pull = self.pulls[int(number)]
        if not 0 < len(request.json().get("body", "").encode()) <= 65536:
            return Answer(422, {"message": "Validation Failed"})
        return Answer(201, {"id": self.reply(pull, self.login, request.json()["body"]).id})

    def text_at(self, ref: str, path: str) -> bytes:
        for commit in self.ancestors(ref, first_parent=True):
            if (commit.sha, path) in self.texts:
                return self.texts[commit.sha, path].encode()
        raise KeyError(path)

    def post_issue(self, title: str, body: str, number_field: str) -> Answer:
        if not 0 < len(title) <= 255 or len(body) > 65536:
            return Answer(422, {"message": "Validation Failed"})
        return Answer(201, {number_field: self.add_issue(self.login, title, body)})

    def edit_issue(self, number: str, body: str, state: str | None) -> Json:
        issue = self.issues[int(number)]
        issue.body = body
        issue.is_open = {None: issue.is_open, "open": True, "reopen": True, "closed": False, "close": False}[state]
        return {}

    def ancestors(self, ref: str, first_parent: bool = False) -> list[Commit]:
        wanted = {self.commits[self.tip if ref == "main" else self.branches.get(ref, ref)].sha}
        found = []
        for commit in reversed(self.commits.values()):
            if commit.sha in wanted:
                found.append(commit)
                wanted.update(commit.parents[:1] if first_parent else commit.parents)
        return found

    def merge_base(self, one: str, other: str) -> str:
        shared = {commit.sha for commit in self.ancestors(one)}
        return next(commit.sha for commit in self.ancestors(other) if commit.sha in shared)

    def page(
        self, request: Request, items: list[Any], wrap: Callable[[list[Any]], Any] = lambda items: items
    ) -> Answer:
        size = min(int(request.get("per_page", "20")), self.page_size)
        number = int(request.get("page", "1"))
        answer = Answer(200, wrap(items[(number - 1) * size : number * size]))
        if number * size < len(items):
            url = f"{self.server.url}{request.path}?"
            pages = {"first": 1, "next": number + 1}
            answer.headers["Link"] = ", ".join(
                f'<{url}{urlencode({**request.query, "page": [page]}, doseq=True)}>; rel="{rel}"'
                for rel, page in pages.items()
            )
        return answer

    def may_enter(self, request: Request) -> bool:
        return request.headers.get("authorization", "").removeprefix("Bearer ") in self.tokens

    def _route(self, request: Request) -> Answer:
        if not self.may_enter(request):
            return Answer(401, {"message": "Bad credentials"})
        for pattern, handler in self.routes():
            if match := re.fullmatch(pattern, f"{request.method} {request.path.removeprefix(self.prefix)}"):
                try:
                    result = handler(request, *map(unquote, match.groups()))
                except KeyError:
                    return NOT_FOUND
                if isinstance(result, list):
                    return self.page(request, result)
                return result if isinstance(result, Answer) else Answer(200, result)
        return NOT_FOUND

    def _answer(self, request: Request) -> Answer:
        with self.lock:
            line = f"{request.method} {request.path}"
            size = int(request.get("per_page") or request.get("limit", "0"))
            matches = (one for one in self.faults if re.search(one.pattern, line) and size > one.pages_over)
            fault = next((one for one in matches if one.times > 0), None)
            if fault:
                fault.times -= 1
            answer = self._route(request) if not fault or fault.after else NOT_FOUND
            if not fault and request.method == "GET" and answer.status == 200 and not isinstance(answer.body, bytes):
                etag = f'W/"{sha_of(json.dumps([answer.body, answer.headers]))}"'
                if request.headers.get("if-none-match") == etag:
                    return Answer(304)
                answer.headers["ETag"] = etag
            self.charged += 1
        if fault:
            return fault.answer() if callable(fault.answer) else fault.answer
        return answer
