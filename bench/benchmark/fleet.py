"""The rows for a fleet: a NATS server, a host and a hub, all on this machine."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .daemon import Connection, Daemon, Probes, percentile, serve
from .measure import Command, Failed, measure
from .rows import Row, Rows, Setting
from .store import simulated_events, write_events, write_part

NATS_SERVER = shutil.which("nats-server") or shutil.which("/usr/sbin/nats-server")
RUNS = 100_000
TIMED_JOBS = 500
JOBS_A_SECOND = 50
OTHER_RUNS_A_JOB = 4


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise Failed("the fleet has stopped")
        time.sleep(0.01)


def ask(daemon: Daemon, target: str = "/v1/fleet", body: bytes | None = None) -> Any:
    with closing(Connection(daemon.socket)) as connection:
        return json.loads(connection.call(target, body))


class Fleet:
    def __init__(self, setting: Setting, stack: ExitStack) -> None:
        self.setting, self.stack = setting, stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=setting.scratch)))
        self.start([str(NATS_SERVER), "-js", "-sd", ".", "-a", "127.0.0.1", "-p", "-1", "--ports_file_dir", "."])
        wait_until(lambda: any(path.stat().st_size for path in self.folder.glob("*.ports")))
        self.servers = json.loads(next(self.folder.glob("*.ports")).read_text())["nats"]
        self.host, self.hub = self.member("host"), self.member("hub")
        self.hub_link = self.link(self.hub)
        wait_until(lambda: all(stream["place"]["selection"] for stream in ask(self.hub)["streams"].values()))
        self.link(self.host)

    def start(self, command: Command) -> "subprocess.Popen[bytes]":
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        self.stack.callback(process.terminate)
        return process

    def member(self, role: str) -> Daemon:
        (self.folder / f"{role}.toml").write_text(f'fleet.role = "{role}"')
        return self.stack.enter_context(serve(self.setting, config=self.folder / f"{role}.toml"))

    def link(self, daemon: Daemon) -> "subprocess.Popen[bytes]":
        config = daemon.socket.with_name("link.toml")
        limits = "hub = {facts_mib = 1000, logs_mib = 1000}"
        config.write_text(f'daemon = "api.sock"\nright = "operator"\nservers = {json.dumps(self.servers)}\n{limits}')
        return self.start([self.setting.redcause.with_name("redcause-link"), "--config", config])

    def stream_bytes(self, name: str) -> int:
        return sum(path.stat().st_size for path in self.folder.glob(f"**/REDCAUSE_{name}/msgs/*.blk"))

    def catch_up(self, events: Path) -> float:
        """Publishes the events while the hub is away, and gives the seconds that it then needs for their facts."""
        self.hub_link.terminate()
        measure([self.setting.redcause, "import", "--socket", self.host.socket, events])
        last = {"type": "run", "repo": "bench/last", "id": 1, "job": "test", "commit": "h", "conclusion": "failure"}
        ask(self.host, "/v1/events", json.dumps(last).encode())
        measure([self.setting.redcause, "fleet", "drain", "--socket", self.host.socket])
        start = time.perf_counter()
        self.hub_link = self.link(self.hub)
        wait_until(lambda: ask(self.hub, "/v1/verdicts?repo=bench/last")["verdicts"])
        return time.perf_counter() - start


@contextmanager
def fleet_of(setting: Setting) -> Iterator[Fleet]:
    with ExitStack() as stack:
        yield Fleet(setting, stack)


def job_delays(fleet: Fleet, others: Iterator[bytes]) -> list[float]:
    """From the file that ends a job on the host, to its verdict on the hub's stream, while other runs arrive."""
    probes = Probes(fleet.hub)
    with closing(Connection(fleet.host.socket)) as connection:
        start = time.perf_counter()
        for number in range(TIMED_JOBS):
            connection.call("/v1/events", b"".join(next(others) for _ in range(OTHER_RUNS_A_JOB)))
            run = {"type": "run", "repo": "bench/probes", "id": number, "job": "test", "commit": f"h{number}"}
            end = {"pr": number + 1, "finished_at": datetime.now(UTC).isoformat(), "conclusion": "failure"}
            with (fleet.host.logs / f"{number}.log").open("wb") as log:
                probes.write(log.fileno())
            (fleet.host.logs / f"{number}.json").write_text(json.dumps(run | end))
            probes.listen(start + (number + 1) / JOBS_A_SECOND)
    probes.listen(time.perf_counter() + 2)
    if len(probes.delays) < TIMED_JOBS:
        raise Failed(f"only {len(probes.delays)} of {TIMED_JOBS} jobs got a verdict")
    return list(probes.delays.values())


def simulated(setting: Setting) -> Iterator[Row]:
    work, target = f"A hub reading {RUNS:,} simulated runs from the stream, by the clock", "5,000 a second"
    if NATS_SERVER is None:
        yield Row(work, target, "It needs nats-server", None)
        return
    events = simulated_events(setting, RUNS)
    with events.open("rb") as lines, fleet_of(setting) as fleet:
        part = fleet.folder / "part.jsonl"
        runs = write_part(lines, part, RUNS)
        rate = runs / fleet.catch_up(part)
        size = f"{fleet.stream_bytes('FACTS') / runs:,.0f} bytes of facts each"
        yield Row(work, target, f"{rate:,.0f} a second; {size}; the hub in {fleet.hub.peak_mb():.0f} MB", rate >= 5000)
        delays = job_delays(fleet, lines)
    p99, load = percentile(delays, 0.99) * 1000, JOBS_A_SECOND * (OTHER_RUNS_A_JOB + 1)
    measured = f"p99 {p99:.0f} ms; {percentile(delays, 0.5) * 1000:.0f} ms at the median"
    yield Row(f"From a job's end to a hub's verdict, at {load} events a second", "p99 250 ms", measured, p99 < 250)


def real_logs(setting: Setting) -> Iterator[Row]:
    work = "A hub reading every log as a failed run"
    if NATS_SERVER is None:
        yield Row(work, "", "It needs nats-server", None)
        return
    logs = setting.logs.files
    with fleet_of(setting) as fleet:
        rate = len(logs) / fleet.catch_up(write_events(setting, logs))
        wait_until(lambda: ask(fleet.hub)["streams"]["logs"]["place"]["sequence"] >= len(logs))
        facts, text = (fleet.stream_bytes(name) / len(logs) / 1000 for name in ["FACTS", "LOGS"])
        cpu = fleet.hub.cpu() / len(logs) * 1000
    measured = (
        f"{rate:,.0f} a second; each {facts:.1f} KB of facts, {text:.0f} KB of log and {cpu:.1f} ms of the hub's CPU"
    )
    yield Row(work, "", measured, True)


ROWS: Rows = {"fleet": simulated, "fleet-logs": real_logs}
