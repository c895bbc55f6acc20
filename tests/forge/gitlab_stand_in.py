"""GitLab's REST API and webhooks, as far as the bot uses them. The project is number 1, and its fork number 2."""

import base64
import json

from loopback_server import Answer, Request, Route
from stand_in import SECRET, Commit, Job, Json, Pipeline, Pull, StandIn
from stand_in import ago, iso, seconds_of, sha_of

PROJECT = {"id": 1, "path_with_namespace": "acme/app", "default_branch": "main", "web_url": "https://gitlab.example"}
STATUSES = {None: "running", "success": "success", "cancelled": "canceled", "skipped": "skipped", "pending": "pending"}
REASONS = {"timed_out": "job_execution_timeout", "lost": "runner_system_failure"}


def project_of(pull: Pull | None) -> int:
    return 2 if pull and pull.fork else 1


def diffs_json(files: dict[str, str]) -> list[Json]:
    return [{"old_path": name, "new_path": name, "renamed_file": False, "diff": diff} for name, diff in files.items()]


def commit_json(commit: Commit) -> Json:
    when = str(iso(commit.time)).replace("Z", ".000+00:00")
    return {"id": commit.sha, "parent_ids": commit.parents, "message": commit.message, "committed_date": when}


def pipeline_json(pipeline: Pipeline) -> Json:
    pull = pipeline.pull
    merged = pipeline.event == "pull" and pipeline.base
    end = "train" if pipeline.event == "queue" else "merge" if merged else "head"
    return {
        "id": pipeline.id,
        "project_id": project_of(pull),
        "sha": sha_of(f"merge {pipeline.id}") if merged else pipeline.sha,
        "ref": f"refs/merge-requests/{pull.number}/{end}" if pull else pipeline.branch,
        "source": "merge_request_event" if pull else pipeline.event,
        "status": STATUSES.get(pipeline.result(), "failed"),
        "created_at": iso(pipeline.created),
        "updated_at": iso(pipeline.updated),
    }


def job_json(job: Job) -> Json:
    return {
        "id": job.id,
        "name": job.name,
        "status": STATUSES.get(job.result, "failed"),
        "failure_reason": REASONS.get(job.result or "", "script_failure"),
        "allow_failure": job.name.startswith("optional"),
        "started_at": iso(job.started),
        "finished_at": iso(job.finished) if job.result else None,
        "web_url": f"https://gitlab.example/acme/app/-/jobs/{job.id}",
        "runner": {"description": "runner-1"},
    }


class GitLab(StandIn):
    kind = "gitlab"
    prefix = "/api/v4"

    def __init__(self) -> None:
        super().__init__()
        self.scopes = ["api"]
        self.children: dict[int, Pipeline] = {}
        self.skipped_triggers: set[int] = set()

    def address_of(self, pull: Pull) -> str:
        return f"{self.server.url}/acme/app/-/merge_requests/{pull.number}"

    def log_of(self, pipeline: Pipeline, text: str, failed: bool) -> bytes:
        end = "\x1b[31;1mERROR: Job failed: exit code 1" if failed else "\x1b[32;1mJob succeeded"
        return f"\x1b[32;1m$ make test\x1b[0;m\n{text}\n{end}\x1b[0;m\n".encode(errors="surrogateescape")

    def webhook(self, about: Pipeline | Pull, secret: str = SECRET, body: bytes = b"") -> tuple[dict[str, str], bytes]:
        fields: Json
        if isinstance(about, Pull):
            fields = {"object_kind": "merge_request", "object_attributes": {"id": 99, "iid": about.number}}
        elif about.result():
            fields = {"object_kind": "pipeline", "object_attributes": pipeline_json(about)}
        else:
            status = job_json(about.jobs[0])["status"]
            fields = {"object_kind": "build", "pipeline_id": about.id, "project_id": 1, "build_status": status}
        return {"X-Gitlab-Token": secret}, body or json.dumps({**fields, "project": PROJECT}).encode()

    def routes(self) -> list[Route]:
        request = r"/projects/1/merge_requests/(\d+)"
        commit = r"/projects/\d/repository/commits/(\w+)"
        pipeline = r"/projects/(\d)/pipelines/(\d+)"
        return [
            ("GET /user", lambda _: {"id": 1, "username": self.login}),
            ("GET /personal_access_tokens/self", lambda _: {"scopes": self.scopes}),
            ("GET /projects/acme%2Fapp", lambda _: PROJECT),
            (r"GET /projects/1/members/all/(\d+)", lambda _, user: {"access_level": 40 if user == "40" else 30}),
            ("GET /projects/1/repository/commits", self._history),
            (f"GET {commit}", self._merge_commit),
            (f"GET {commit}/diff", lambda _, sha: diffs_json(self.commits[sha].files)),
            (f"GET {commit}/merge_requests", self._requests_of_commit),
            (f"GET {commit}/statuses", self._statuses),
            ("GET /projects/1/repository/merge_base", lambda r: {"id": self.merge_base(*r.query["refs[]"])}),
            ("GET /projects/1/merge_requests", self._requests),
            (f"GET {request}", lambda _, number: self._request_json(self.pulls[int(number)])),
            (f"GET {request}/diffs", lambda _, number: diffs_json(self.pulls[int(number)].files)),
            (f"GET {request}/pipelines", lambda _, number: self._pipelines_of(self.pulls[int(number)])),
            (f"GET {request}/notes", self._notes),
            (f"POST {request}/notes", self.post_comment),
            (r"PUT /projects/1/merge_requests/\d+/notes/(\d+)", self.edit_comment),
            (r"DELETE /projects/1/merge_requests/\d+/notes/(\d+)", self.delete_comment),
            ("GET /projects/1/repository/files/([^/]+)", self._file),
            ("GET /projects/1/issues", self._issues),
            ("POST /projects/1/issues", lambda r: self.post_issue(r.json()["title"], r.json()["description"], "iid")),
            (r"PUT /projects/1/issues/(\d+)", self._edit_issue),
            ("GET /projects/1/pipelines", self._pipelines),
            (f"GET {pipeline}", lambda _, project, number: pipeline_json(self._pipeline(project, number))),
            (f"GET {pipeline}/jobs", self._jobs),
            (f"GET {pipeline}/bridges", self._bridges),
            (r"GET /projects/\d/jobs/(\d+)/trace", lambda _, job: Answer(200, self.job_by_id(job)[1].log or b"")),
            (r"POST /projects/\d/jobs/(\d+)/retry", self._retry),
            (r"POST /projects/\d/statuses/(\w+)", self._set_status),
        ]

    def _history(self, request: Request) -> list[Json]:
        commits = self.ancestors(request.get("ref_name", "main"), request.get("first_parent") == "true")
        return [commit_json(commit) for commit in commits]

    def _file(self, request: Request, path: str) -> Json:
        return {"encoding": "base64", "content": base64.b64encode(self.text_at(request.query["ref"][0], path)).decode()}

    def _issues(self, request: Request) -> list[Json]:
        issues = [one for one in self.issues.values() if request.get("author_username", one.author) == one.author]
        return [
            {
                "iid": one.number,
                "author": {"username": one.author},
                "description": one.body.strip(),
                "created_at": iso(one.created),
            }
            for one in reversed(issues)
        ]

    def _edit_issue(self, request: Request, number: str) -> Json:
        return self.edit_issue(number, request.json()["description"], request.json().get("state_event"))

    def _merge_commit(self, _: Request, sha: str) -> Json:
        for pipeline in self.pipelines.values():
            if pipeline_json(pipeline)["sha"] == sha:
                return {"id": sha, "parent_ids": [pipeline.base, pipeline.sha]}
        raise KeyError(sha)

    def _pipelines_of(self, pull: Pull) -> list[Json]:
        return [pipeline_json(one) for one in reversed(self.pipelines.values()) if one.pull is pull]

    def _request_json(self, pull: Pull) -> Json:
        return {
            "iid": pull.number,
            "state": "opened" if pull.state == "open" else pull.state,
            "title": pull.title,
            "description": pull.body,
            "author": {"username": pull.author},
            "sha": pull.head,
            "source_branch": pull.branch,
            "target_branch": pull.target,
            "source_project_id": project_of(pull),
            "target_project_id": 1,
            "updated_at": iso(pull.updated),
            "head_pipeline": next(iter(self._pipelines_of(pull)), None),
        }

    def _requests(self, request: Request) -> list[Json]:
        start = seconds_of(request.get("updated_after", "2000-01-01T00:00:00Z"))
        pulls = [pull for pull in reversed(self.pulls.values()) if pull.updated >= start]
        return [self._request_json(pull) for pull in pulls if request.get("source_branch", pull.branch) == pull.branch]

    def _requests_of_commit(self, _: Request, sha: str) -> list[Json]:
        return [self._request_json(pull) for pull in self.pulls.values() if pull.number == self.commits[sha].pull]

    def _pipeline(self, project: str, number: str) -> Pipeline:
        return {(str(project_of(one.pull)), str(one.id)): one for one in self.pipelines.values()}[project, number]

    def _pipelines(self, request: Request) -> list[Json]:
        start = seconds_of(request.get("updated_after", "2000-01-01T00:00:00Z"))
        end = seconds_of(request.get("updated_before", "2100-01-01T00:00:00Z"))
        own = [one for one in self.pipelines.values() if project_of(one.pull) == 1 and one.event != "parent_pipeline"]
        found = [pipeline_json(one) for one in reversed(own) if start <= one.updated <= end]
        return [one for one in found if all(request.get(key, one[key]) == one[key] for key in ("ref", "sha"))]

    def _jobs(self, request: Request, project: str, number: str) -> list[Json]:
        pipeline = self._pipeline(project, number)
        jobs = pipeline.jobs if request.get("include_retried") == "true" else pipeline.latest()
        return [job_json(job) for job in reversed(jobs)]

    def _bridges(self, _: Request, project: str, number: str) -> list[Json]:
        if int(number) in self.skipped_triggers:
            return [{"id": 9, "name": "deep", "status": "skipped", "downstream_pipeline": None}]
        child = self.children.get(int(number))
        return (
            [{"id": 9, "name": "deep", "status": "success", "downstream_pipeline": pipeline_json(child)}]
            if child
            else []
        )

    def _statuses(self, _: Request, sha: str) -> list[Json]:
        jobs = [
            {**job_json(job), "target_url": None} for p in self.pipelines.values() if p.sha == sha for job in p.jobs
        ]
        link = {"target_url": "https://scanner.example/report", "created_at": iso(ago(0))}
        latest = {check.name: check for check in self.checks if check.sha == sha}.values()
        return jobs + [{"id": c.id, "name": c.name, "status": STATUSES.get(c.state, "failed"), **link} for c in latest]

    def _notes(self, request: Request, number: str) -> list[Json]:
        notes: list[Json] = [{"id": 1, "system": True, "body": "added 1 commit", "author": {"username": self.login}}]
        for time in self.pulls[int(number)].retargets:
            notes.append({**notes[0], "body": "changed target branch from `a` to `b`", "created_at": iso(time)})
        for one in self.pulls[int(number)].comments:
            author = {"username": one.author, "id": 40 if one.author in self.maintainers else 30}
            notes.append({"id": one.id, "author": author, "body": one.body.strip(), "created_at": iso(one.time)})
        return notes if request.get("sort") == "asc" else notes[::-1]

    def _retry(self, _: Request, job_id: str) -> Answer:
        pipeline, job = self.job_by_id(job_id)
        self.reruns.append(job.name)
        self.rerun(pipeline, {job.name: None})
        return Answer(201, job_json(pipeline.jobs[-1]))

    def _set_status(self, request: Request, sha: str) -> Answer:
        body = request.json()
        pipeline = self.pipelines[body["pipeline_id"]]
        if pipeline_json(pipeline)["sha"] != sha:
            raise KeyError(sha)
        self.report_check(pipeline.sha, body["name"], body["state"].replace("failed", "failure"), body["description"])
        self.touch(pipeline)
        return Answer(201, {})
