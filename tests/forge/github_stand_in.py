"""GitHub's REST API and webhooks, as far as the bot uses them, at an Enterprise Server's path."""

import base64
import hashlib
import hmac
import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from loopback_server import Answer, Request, Route, Server
from stand_in import SECRET, Commit, Job, Json, Pipeline, Pull, StandIn
from stand_in import ago, iso, seconds_of, sha_of

OWN = {"id": 1, "full_name": "acme/app", "owner": {"login": "acme"}}
CONCLUSIONS = {"timed_out": "cancelled", "lost": "failure"}
ANNOTATIONS = {
    "timed_out": "The job has exceeded the maximum execution time of 1m0s",
    "lost": "The self-hosted runner lost communication with the server.",
    "cancelled": "The operation was canceled.",
}


def repository_of(pull: Pull | None) -> Json:
    return {"id": 2, "full_name": "other/app", "owner": {"login": "other"}} if pull and pull.fork else OWN


def files_json(files: dict[str, str]) -> list[Json]:
    return [{"filename": name, "status": "modified", "patch": patch} for name, patch in files.items()]


def commit_json(commit: Commit) -> Json:
    details = {"message": commit.message, "author": {"name": "Some One"}, "committer": {"date": iso(commit.time)}}
    return {"sha": commit.sha, "commit": details, "author": None, "parents": [{"sha": sha} for sha in commit.parents]}


def pull_json(pull: Pull) -> Json:
    return {
        "number": pull.number,
        "state": "open" if pull.state == "open" else "closed",
        "title": pull.title,
        "body": pull.body or None,
        "user": {"login": pull.author},
        "created_at": iso(pull.created),
        "updated_at": iso(pull.updated),
        "closed_at": None if pull.state == "open" else iso(pull.updated),
        "merged_at": iso(pull.updated) if pull.state == "merged" else None,
        "head": {"sha": pull.head, "ref": pull.branch, "repo": repository_of(pull)},
        "base": {"sha": "0" * 40, "ref": pull.target, "repo": OWN},  # The real one can be stale, and must not be used.
    }


def workflow_id(name: str) -> int:
    """Workflows whose names differ only after a # show the same name."""
    return int.from_bytes(name.encode(), "big")


def run_json(run: Pipeline, pulls: Iterable[Pull] = ()) -> Json:
    pull = run.pull
    listed = [pull_json(one) for one in pulls if one.branch == run.branch and not one.fork and one.state == "open"]
    conclusion = run.conclusion or run.result()
    queued = pull and run.event == "queue"
    return {
        "id": run.id,
        "name": f"{run.workflow} for run {run.id}",
        "workflow_id": workflow_id(run.workflow),
        "head_sha": run.sha,
        "head_branch": f"gh-readonly-queue/main/pr-{pull.number}-{run.base}" if pull and queued else run.branch,
        "event": {"pull": "pull_request", "queue": "merge_group"}.get(run.event, run.event),
        "status": "completed" if conclusion else "in_progress",
        "conclusion": conclusion,
        "run_attempt": max((job.attempt for job in run.jobs), default=1),
        "created_at": iso(run.created),
        "updated_at": iso(run.updated),
        "html_url": f"https://github.example/acme/app/actions/runs/{run.id}",
        "pull_requests": listed,
        "repository": OWN,
        "head_repository": OWN if queued else repository_of(pull),
    }


def job_json(run: Pipeline, job: Job) -> Json:
    unstarted: Json = {"runner_name": None, "steps": [], **({} if job.result else {"status": "queued"})}
    return {
        "id": job.id,
        "run_id": run.id,
        "run_attempt": job.attempt,
        "name": job.name,
        "head_sha": run.sha,
        "status": "completed" if job.result else "in_progress",
        "conclusion": CONCLUSIONS.get(job.result or "", job.result),
        "started_at": iso(job.started),
        "completed_at": iso(job.finished) if job.result else None,
        "html_url": f"https://github.example/acme/app/actions/runs/{run.id}/job/{job.id}",
        "runner_name": "runner-1",
        "steps": [{"name": "Run tests", "conclusion": None if job.result == "lost" else job.result}],
        **({} if job.has_runner else unstarted),
    }


class GitHub(StandIn):
    kind = "github"
    prefix = "/api/v3"

    def __init__(self) -> None:
        super().__init__()
        self.most_listed = 1000
        self.reports: dict[str, list[Json]] = {}
        self._blobs: dict[str, str] = {}
        self.storage = Server(self._stored_log)

    def close(self) -> None:
        super().close()
        self.storage.close()

    def name_of(self, job: str) -> str:
        return "CI / " + job

    def address_of(self, pull: Pull) -> str:
        return f"{self.server.url}/acme/app/pull/{pull.number}"

    def publish_report(self, sha: str, name: str, title: str) -> None:
        """A failed check that a job's step adds with the workflow's own token."""
        check = {"id": next(self.ids), "name": name, "conclusion": "failure", "output": {"title": title}}
        link = f"https://github.example/acme/app/runs/{check['id']}"
        self.reports.setdefault(sha, []).append({**check, "details_url": link, "app": {"slug": "github-actions"}})

    def log_of(self, pipeline: Pipeline, text: str, failed: bool) -> bytes:
        checkout = "[command]/usr/bin/git checkout --progress --force"
        if pipeline.pull and pipeline.event == "pull" and pipeline.base:
            lines = [f"{checkout} refs/remotes/pull/{pipeline.pull.number}/merge"]
            lines += [f"HEAD is now at 1a2b3c4 Merge {pipeline.sha} into {pipeline.base}"]
        else:
            lines = [f"{checkout} -B topic refs/remotes/origin/topic", "Switched to a new branch 'topic'"]
            lines += ["[command]/usr/bin/git log -1 --format=%H", pipeline.sha]
        lines += text.split("\n") + (["##[error]Process completed with exit code 1."] if failed else [])
        stamped = "".join(f"2026-03-02T10:00:00.0000000Z {line}\r\n" for line in lines)
        return ("\ufeff" + stamped).encode(errors="surrogateescape")

    def webhook(self, about: Pipeline | Pull, secret: str = SECRET, body: bytes = b"") -> tuple[dict[str, str], bytes]:
        if isinstance(about, Pull):
            event, fields = "pull_request", {"number": about.number, "pull_request": pull_json(about)}
        elif about.result():
            event, fields = "workflow_run", {"workflow_run": run_json(about)}
        else:
            event, fields = "workflow_job", {"workflow_job": job_json(about, about.jobs[0])}
        body = body or json.dumps({**fields, "repository": OWN}).encode()
        digest = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return {"X-GitHub-Event": event, "X-Hub-Signature-256": "sha256=" + digest}, body

    def routes(self) -> list[Route]:
        of_repo: list[Route] = [
            ("GET ", lambda _: {**OWN, "default_branch": "main", "html_url": "https://github.example/acme/app"}),
            ("GET /commits", lambda r: [commit_json(one) for one in self.ancestors(r.get("sha", "main"))]),
            (r"GET /commits/(\w+)", lambda _, sha: {"sha": sha, "files": files_json(self.commits[sha].files)}),
            (r"GET /commits/(\w+)/pulls", self._pulls_of_commit),
            (r"GET /commits/(\w+)/check-runs", self._check_runs),
            (r"GET /commits/(\w+)/status", self._statuses),
            (r"GET /compare/(\w+)\.\.\.(\w+)", lambda _, a, b: {"merge_base_commit": {"sha": self.merge_base(a, b)}}),
            ("GET /branches/main", lambda _: {"protection": {"required_status_checks": {"contexts": self.required}}}),
            ("GET /pulls", self._pulls),
            (r"GET /pulls/(\d+)", lambda _, number: pull_json(self.pulls[int(number)])),
            (r"GET /pulls/(\d+)/files", lambda _, number: files_json(self.pulls[int(number)].files)),
            ("GET /actions/runs", self._runs),
            (r"GET /actions/runs/(\d+)", lambda _, run: run_json(self.pipelines[int(run)], self.pulls.values())),
            (r"GET /actions/runs/(\d+)/jobs", self._jobs),
            ("GET /actions/workflows", self._workflows),
            (r"GET /actions/workflows/(\d+)/runs", self._runs),
            (r"GET /actions/workflows/(\d+)", lambda _, n: {"name": int(n).to_bytes(8, "big").lstrip(b"\0").decode()}),
            (r"GET /actions/jobs/(\d+)/logs", self._log),
            (r"GET /check-runs/(\d+)/annotations", self._annotations),
            (r"GET /issues/(\d+)/comments", self._comments),
            (r"GET /issues/(\d+)/events", self._events),
            ("GET /contents/(.+)", self._contents),
            (r"GET /git/blobs/(\w+)", lambda _, blob: {"content": self._blobs[blob]}),
            ("GET /issues", self._issues),
            ("POST /issues", lambda r: self.post_issue(r.json().get("title", ""), r.json().get("body", ""), "number")),
            (r"PATCH /issues/(\d+)", lambda r, n: self.edit_issue(n, r.json()["body"], r.json().get("state"))),
            (r"GET /collaborators/(.+)/permission", self._permission),
            (r"POST /issues/(\d+)/comments", self.post_comment),
            (r"PATCH /issues/comments/(\d+)", self.edit_comment),
            (r"DELETE /issues/comments/(\d+)", self.delete_comment),
            (r"POST /statuses/(\w+)", self._set_status),
            (r"POST /actions/runs/(\d+)/rerun-failed-jobs", self._rerun_failed),
            (r"POST /actions/jobs/(\d+)/rerun", self._rerun_job),
        ]
        routes = [(pattern.replace(" ", " /repos/acme/app"), handler) for pattern, handler in of_repo]
        return routes + [("GET /user", lambda _: {"login": self.login})]

    def _pulls_of_commit(self, _: Request, sha: str) -> list[Json]:
        return [pull_json(pull) for pull in self.pulls.values() if pull.number == self.commits[sha].pull]

    def _pulls(self, request: Request) -> list[Json]:
        pulls = sorted(self.pulls.values(), key=lambda pull: pull.updated, reverse=True)
        head = request.get("head")
        return [pull_json(p) for p in pulls if head in ("", f"{repository_of(p)['owner']['login']}:{p.branch}")]

    def _workflows(self, request: Request) -> Answer:
        names = sorted({run.workflow for run in self.pipelines.values()})
        workflows = [{"id": workflow_id(name), "name": name.partition("#")[0]} for name in names]
        return self.page(request, workflows, lambda page: {"workflows": page})

    def _runs(self, request: Request, workflow: str = "") -> Answer:
        first, _, last = request.get("created", ">=2000-01-01T00:00:00Z").removeprefix(">=").partition("..")
        start, end = seconds_of(first), seconds_of(last) if last else ago(-60)
        runs = [
            run_json(run, self.pulls.values())
            for run in sorted(self.pipelines.values(), key=lambda run: run.created, reverse=True)
            if start <= run.created <= end
            and request.get("head_sha", run.sha) == run.sha
            and request.get("branch", run.branch) == run.branch
            and workflow in ("", str(workflow_id(run.workflow)))
            and not (request.get("status") and (run.conclusion or run.result()))
        ]
        total = len(runs) if len(runs) <= self.most_listed else 1001
        return self.page(request, runs[: self.most_listed], lambda page: {"total_count": total, "workflow_runs": page})

    def _attempts(self, run: Pipeline) -> list[list[Job]]:
        """A later attempt has a copy, with a new id, of each job that it left alone."""
        attempts: list[list[Job]] = [[]]
        for number in range(1, run_json(run)["run_attempt"] + 1):
            fresh = [job for job in run.jobs if job.attempt == number]
            kept = [job for job in attempts[-1] if job.name not in {one.name for one in fresh}]
            attempts.append(fresh + [replace(job, id=job.id + 10**12, attempt=number) for job in kept])
        return attempts

    def _jobs(self, request: Request, run_id: str) -> Answer:
        run = self.pipelines[int(run_id)]
        attempts = self._attempts(run)[0 if request.get("filter") == "all" else -1 :]
        jobs = [job_json(run, job) for attempt in reversed(attempts) for job in attempt]
        return self.page(request, jobs, lambda page: {"total_count": len(jobs), "jobs": page})

    def _log(self, _: Request, job_id: str) -> Answer:
        if self.job_by_id(job_id)[1].log is None:
            return Answer(404, {"message": "Not Found"})
        return Answer(302, b"", {"Location": f"{self.storage.url}/{job_id}?sig=signature-that-must-stay-secret"})

    def _stored_log(self, request: Request) -> Answer:
        with self.lock:
            return Answer(200, self.job_by_id(request.path[1:])[1].log)

    def _annotations(self, _: Request, job_id: str) -> list[Json]:
        return [{"message": ANNOTATIONS.get(self.job_by_id(job_id)[1].result or "", "Exit code 1")}]

    def _check_runs(self, request: Request, sha: str) -> Answer:
        jobs = [job_json(run, job) for run in self.pipelines.values() if run.sha == sha for job in run.latest()]
        checks = [{**job, "details_url": job["html_url"], "app": {"slug": "github-actions"}} for job in jobs]
        checks += self.reports.get(sha, [])
        return self.page(request, checks, lambda page: {"check_runs": page})

    def _statuses(self, request: Request, sha: str) -> Answer:
        latest = {check.name: check for check in self.checks if check.sha == sha}.values()
        link: dict[str, Any] = {"target_url": "https://scanner.example/report", "created_at": iso(ago(0))}
        statuses = [{"id": one.id, "context": one.name, "state": one.state, **link} for one in latest]
        return self.page(request, statuses, lambda page: {"statuses": page})

    def _events(self, _: Request, number: str) -> list[Json]:
        changes = [{"event": "base_ref_changed", "created_at": iso(time)} for time in self.pulls[int(number)].retargets]
        return [*changes, {"event": "labeled", "created_at": iso(ago(0))}]

    def _comments(self, _: Request, number: str) -> list[Json]:
        return [
            {"id": one.id, "user": {"login": one.author, "id": 7}, "body": one.body, "created_at": iso(one.time)}
            for one in self.pulls[int(number)].comments
        ]

    def _contents(self, request: Request, path: str) -> Json:
        data = self.text_at(request.get("ref", "main"), path)
        content = self._blobs[sha_of(path)] = base64.encodebytes(data).decode()
        return {
            "type": "file",
            "sha": sha_of(path),
            "size": len(data),
            "content": content if len(data) < 10**6 else "",
        }

    def _issues(self, request: Request) -> list[Json]:
        return [
            {"number": one.number, "user": {"login": one.author}, "body": one.body, "created_at": iso(one.created)}
            for one in reversed(self.issues.values())
            if request.get("creator", one.author) == one.author and (one.is_open or request.get("state") == "all")
        ]

    def _permission(self, _: Request, user: str) -> Json:
        return {"permission": "write" if user in self.maintainers else "read"}

    def _set_status(self, request: Request, sha: str) -> Answer:
        body = request.json()
        if "state" not in body or len(body["description"]) > 140 or max(body["description"]) > "\uffff":
            return Answer(422, {"message": "Validation Failed"})
        self.report_check(sha, body["context"], body["state"], body["description"])
        return Answer(201, {})

    def _rerun(self, run: Pipeline, names: list[str]) -> Answer:
        if not run.result():
            return Answer(403, {"message": "The workflow run containing this job is already running"})
        self.reruns += names
        self.rerun(run, dict.fromkeys(names))
        return Answer(201, b"")

    def _rerun_failed(self, _: Request, run_id: str) -> Answer:
        run = self.pipelines[int(run_id)]
        return self._rerun(run, [job.name for job in run.latest() if job.result not in ("success", "skipped")])

    def _rerun_job(self, _: Request, job_id: str) -> Answer:
        run, job = self.job_by_id(str(int(job_id) % 10**12))
        if all(one.id != int(job_id) for one in self._attempts(run)[-1]):
            return Answer(403, {"message": "Only jobs from the current attempt can be re-run"})
        return self._rerun(run, [job.name])
