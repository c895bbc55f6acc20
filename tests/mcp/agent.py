"""Talks to `redcause mcp` as an agent's host does."""

import json
import os
import subprocess
from dataclasses import dataclass

from running import PROGRAM, Json, SiteCase

REPO = "acme/shop"
REVISION = "io.modelcontextprotocol/protocolVersion"
META = {REVISION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
TOOLS = ["pr_failures", "failure_history", "read_log", "trunk_state", "scan_log"]


def pytest_log(**failures: str) -> str:
    lines = [f"FAILED tests/test_shop.py::{name} - AssertionError: {why}" for name, why in failures.items()]
    return "\n".join(["=== short test summary info ===", *lines, f"=== {len(lines)} failed, 9 passed in 1.20s ===\n"])


def run(name: str, commit: str, log: str, **fields: object) -> Json:
    conclusion = "failure" if "FAILED" in log else "success"
    event = {"type": "run", "repo": REPO, "id": name, "job": "unit", "commit": commit, "conclusion": conclusion}
    return event | {"log": log, "finished_at": "2026-03-02T12:00:00Z"} | fields


def story() -> list[Json]:
    """Trunk's c2 breaks test_tax. PR 7 starts from there, and breaks test_cart."""
    commit = {"type": "commit", "repo": REPO, "branch": "main"}
    tax = {"test_tax": "wrong rate"}
    return [
        commit | {"sha": "c1", "time": "2026-03-02T08:00:00Z"},
        commit | {"sha": "c2", "parent": "c1", "time": "2026-03-02T09:00:00Z"},
        run("t1", "c1", "=== 11 passed in 1.20s ===\n", branch="main", finished_at="2026-03-02T08:10:00Z"),
        run("t2", "c2", pytest_log(**tax), branch="main", finished_at="2026-03-02T09:10:00Z"),
        run("p7", "h7", pytest_log(**tax, test_cart="wrong total"), pr=7, base="c2"),
    ]


@dataclass
class Answer:
    text: str
    records: list[Json]
    notes: str

    def of(self, kind: str | None) -> list[Json]:
        return [record for record in self.records if record.get("type") == kind]


class Agent:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process

    def send(self, line: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def exchange(self, line: bytes) -> Json:
        assert self.process.stdout
        self.send(line)
        reply: Json = json.loads(self.process.stdout.readline())
        return reply

    def request(self, method: str, **params: object) -> Json:
        reply = self.exchange(json.dumps({"jsonrpc": "2.0", "id": "a", "method": method, "params": params}).encode())
        assert reply["id"] == "a", reply
        return reply

    def call(self, tool: str, arguments: Json, fails: bool) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments, _meta=META)["result"]
        assert result["isError"] == fails, result
        text: str = result["content"][0]["text"]
        assert len(text.encode()) <= (8000 if fails else arguments.get("max_bytes", 8000)), len(text.encode())
        return text

    def refusal(self, tool: str, **arguments: object) -> str:
        return self.call(tool, arguments, True)

    def ask(self, tool: str, **arguments: object) -> Answer:
        text = self.call(tool, arguments, False)
        data, notes = text.split("\n<ci-data>\n")[1].split("</ci-data>")
        return Answer(text, [json.loads(line) for line in data.splitlines()], notes.strip())


class AgentCase(SiteCase):
    def agent(self, *flags: str, **variables: str) -> Agent:
        command = [PROGRAM, "mcp", "--config", "redcause.toml", *flags]
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, cwd=self.site.folder, stdin=pipe, stdout=pipe, env=os.environ | variables)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return Agent(process)
