"""A service for a Buildbot master that reports each build to redcause. See docs/ci/buildbot.md.

It runs on the master, so a worker needs neither redcause nor a token, and a PR's code cannot speak for trunk.
"""

# mypy: disable-error-code="import, misc, no-untyped-call"
import http.client
import json
import re
import socket
from typing import Any

from buildbot.data.resultspec import Filter
from buildbot.process import results
from buildbot.reporters.utils import getURLForBuild
from buildbot.util import service
from buildbot.util.state import StateMixin
from twisted.internet import defer, task, threads
from twisted.python import log

Json = dict[str, Any]
PASSED = (results.SUCCESS, results.WARNINGS)
CONCLUSIONS = {
    results.SUCCESS: "success",
    results.WARNINGS: "success",
    results.FAILURE: "failure",
    results.EXCEPTION: "failure",
    results.SKIPPED: "skipped",
    results.CANCELLED: "cancelled",
}
BUILDS_OF_HISTORY = 1000
MAX_EVENT_BYTES = 200 << 20


def step_output(kind: str, content: str) -> tuple[list[str], bool]:
    """The lines of one of a step's logs, and whether Buildbot killed its command for taking too long."""
    lines = content.removesuffix("\n").split("\n")
    if kind != "s":
        return (lines if kind == "t" else []), False
    # Each line starts with its stream. Buildbot's own, "h", has the environment, which may hold secrets.
    timeouts = [line[1:].partition(" running ")[0] for line in lines if line.startswith("hcommand timed out: ")]
    return [line[1:] for line in lines if line[:1] in ("o", "e")] + timeouts, bool(timeouts)


class RedcauseReporter(service.BuildbotService, StateMixin):
    """Goes through the builds in order and remembers how far it got, so none is lost while either side is down."""

    name = "redcause"

    def checkConfig(self, repo: str, socket_path: str = "") -> None:
        super().checkConfig()

    def reconfigService(self, repo: str, socket_path: str = "/run/redcause/redcause.sock") -> None:
        self.repo = repo
        self.socket_path = socket_path

    def startService(self) -> Any:
        self.reported: dict[int, bool] = {}  # Whether each build had ended when it was last reported.
        self.last_error = ""
        self.loop = task.LoopingCall(lambda: defer.ensureDeferred(self.catch_up()))
        self.loop.start(2, now=False)
        return super().startService()

    def stopService(self) -> Any:
        self.loop.stop()
        return super().stopService()

    async def catch_up(self) -> None:
        try:
            await self.report_new_builds()
            self.last_error = ""
        except Exception as error:
            if str(error) != self.last_error:
                log.msg(f"redcause: cannot report builds for now: {error!r}")
            self.last_error = str(error)

    async def report_new_builds(self) -> None:
        done = await self.getState("done", None)
        if done is None:
            newest = await self.master.data.get(("builds",), order=["-buildid"], limit=1)
            done = max(newest[0]["buildid"] - BUILDS_OF_HISTORY, 0) if newest else 0
        all_ended = True
        for build in await self.master.data.get(
            ("builds",), filters=[Filter("buildid", "gt", [done])], order=["buildid"]
        ):
            if self.reported.get(build["buildid"]) != build["complete"] and await self.report(build):
                self.reported[build["buildid"]] = build["complete"]
            all_ended = all_ended and build["complete"]
            if all_ended:
                await self.setState("done", build["buildid"])
                self.reported.pop(build["buildid"], None)

    async def report(self, build: Json) -> bool:
        """False if it is not known which commit it builds."""
        run = await self.identify(build)
        if run is None:
            return False
        if build["complete"]:
            run |= await self.outcome(build)
        await threads.deferToThread(self.send, run)
        return True

    async def identify(self, build: Json) -> Json | None:
        properties = await self.master.data.get(("builds", build["buildid"], "properties"))

        def value(name: str, source: str) -> str:
            # A step can set any property from a command's output, and then the source is that step.
            found, origin = properties.get(name, ("", source))
            return str(found or "") if origin == source else ""

        request = await self.master.data.get(("buildrequests", build["buildrequestid"]))
        stamps = (await self.master.data.get(("buildsets", request["buildsetid"])))["sourcestamps"]
        commit, branch = value("revision", "Build") or value("got_revision", "Git"), value("branch", "Build")
        if not commit or not branch or any(stamp["patch"] for stamp in stamps):
            return None
        builder = (await self.master.data.get(("builders", build["builderid"])))["name"]
        pull = re.fullmatch(r"refs/(?:pull|merge-requests)/(\d+)/head", branch)
        return {
            "type": "run",
            "repo": self.repo,
            # Other CI systems may build the same commits, and have the same numbers and names.
            "id": f"buildbot/{builder}/{build['number']}",
            "job": "buildbot / " + (value("redcause_job", "Builder") or builder),
            "commit": commit,
            "pr": int(pull[1]) if pull else None,
            "branch": None if pull else branch,
            "started_at": build["started_at"].isoformat(),
            "url": getURLForBuild(self.master, build["builderid"], build["number"]),
            "runner": value("workername", "Worker") or None,
            "source": "forge",
        }

    async def outcome(self, build: Json) -> Json:
        run: Json = {"finished_at": build["complete_at"].isoformat(), "conclusion": CONCLUSIONS.get(build["results"])}
        run["lost"] = build["results"] == results.RETRY
        lines = []
        steps = await self.master.data.get(("builds", build["buildid"], "steps"))
        steps = [step for step in steps if step["name"] != "worker_preparation"]
        for step in steps:
            if step["results"] == results.SKIPPED:
                continue
            passed = step["results"] in PASSED
            lines.append("##[redcause] step: " + step["name"])
            for one in await self.master.data.get(("steps", step["stepid"], "logs")):
                content = await self.master.data.get(("logs", one["logid"], "contents"))
                output, timed_out = step_output(one["type"], content["content"] if content else "")
                lines += output
                if timed_out and not passed and run["conclusion"] == "failure":
                    run["conclusion"] = "timed_out"
            lines.append("##[redcause] step " + ("passed" if passed else "failed"))
            if not passed and build["results"] not in PASSED:
                run.setdefault("step", step["name"])
        # A step with haltOnFailure keeps the rest from running, and they leave no trace in the build.
        name = (await self.master.data.get(("builders", build["builderid"])))["name"]
        planned = [len(builder.factory.steps) for builder in self.master.config.builders if builder.name == name]
        run["cut_short"] = "step" in run and any(count > len(steps) for count in planned)
        return {**run, "log": "\n".join(lines) + "\n"}

    def send(self, run: Json) -> None:
        body = json.dumps(run).encode()
        if len(body) > MAX_EVENT_BYTES:
            # A part of a log could hide the author's own failure.
            body = json.dumps({**run, "log": None}).encode()
        connection = http.client.HTTPConnection("localhost")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(600)
        try:
            connection.sock.connect(self.socket_path)
            connection.request("POST", "/v1/events", body)
            answer = connection.getresponse()
            if answer.status == 400:
                log.msg(f"redcause: {run['id']} was refused: {answer.read().decode()}")
            elif answer.status != 200:
                raise OSError(answer.read().decode())
        finally:
            connection.close()
