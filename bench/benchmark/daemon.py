"""The rows that need `redcause serve`."""

import http.client
import json
import os
import random
import re
import resource
import select
import socket
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from .measure import Command, Failed, measure
from .rows import Row, Rows, Setting
from .store import REPO, import_into, least, remove_store, simulated_events, stored_history, write_part

LOGS = 2000
BYTES_A_SECOND = 50_000_000
APPENDS_A_SECOND = 10  # To each log.
PROBED_LOGS = 20  # These hold nothing but the failures whose announcements are timed.
SECONDS = 10
RUNS_PER_FAILURE = 10
SWITCHED_RUNS = 35_000
EVENTS_A_SECOND = 200


class Connection(http.client.HTTPConnection):
    def __init__(self, path: Path) -> None:
        super().__init__("localhost")
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(str(path))

    def call(self, target: str, body: bytes | None = None) -> bytes:
        self.request("GET" if body is None else "POST", target, body)
        response = self.getresponse()
        answer = response.read()
        if response.status != 200:
            raise Failed(f"{target} was answered with {answer.decode()}")
        return answer


class Daemon:
    def __init__(self, pid: int, folder: Path) -> None:
        self.proc = Path(f"/proc/{pid}")
        self.socket = folder / "api.sock"
        self.logs = folder / "logs"

    def cpu(self) -> float:
        return sum(int(path.read_text().split()[0]) for path in self.proc.glob("task/*/schedstat")) / 1e9

    def peak_mb(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", (self.proc / "status").read_text())[0]) * 1024 / 1e6


@contextmanager
def serve(setting: Setting, db: Path | None = None, config: Path | None = None) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(dir=setting.scratch) as name:
        folder = Path(name)
        (folder / "logs").mkdir()
        flags = ["--db", str(db or "store.db"), "--socket", "api.sock", "--watch", "logs"]
        flags += ["--config", str(config)] if config else []
        with subprocess.Popen([setting.redcause, "serve", *flags], cwd=folder, stderr=subprocess.PIPE) as process:
            try:
                assert process.stderr is not None
                if b"listening" not in (first := process.stderr.readline()):
                    raise Failed(f"the daemon did not start: {first.decode()}")
                yield Daemon(process.pid, folder)
            finally:
                process.terminate()


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


def idle(setting: Setting) -> Iterator[Row]:
    with serve(setting) as daemon:
        time.sleep(1)
        before = daemon.cpu()
        time.sleep(5)
        share, memory = (daemon.cpu() - before) / 5, daemon.peak_mb()
    measured = f"{share:.3%} of a core, {memory:.0f} MB"
    yield Row("The idle daemon", "No measurable CPU, under 30 MB", measured, share < 0.001 and memory < 30)


class Probes:
    """Times each failure from its line being written to its event on the stream."""

    def __init__(self, daemon: Daemon) -> None:
        self.stream = socket.socket(socket.AF_UNIX)
        self.stream.connect(str(daemon.socket))
        self.stream.sendall(b"GET /v1/stream?repo=bench/probes HTTP/1.1\r\nHost: localhost\r\n\r\n")
        self.written: list[float] = []
        self.delays: dict[int, float] = {}
        self.unread = b""

    def write(self, file: int) -> None:
        os.write(file, b"FAILED tests/test_probe.py::test_probe_%d - OSError: boom\n" % len(self.written))
        self.written.append(time.perf_counter())

    def listen(self, until: float) -> None:
        while select.select([self.stream], [], [], max(0, until - time.perf_counter()))[0]:
            received = self.stream.recv(1 << 16)
            if not received:
                raise Failed("the daemon ended the stream")
            whole, _, self.unread = (self.unread + received).rpartition(b"\n")
            for number in map(int, re.findall(rb'"subject":"[^"]*test_probe_(\d+)"', whole)):
                self.delays.setdefault(number, time.perf_counter() - self.written[number])

    def close(self) -> None:
        self.stream.close()


def write_run(daemon: Daemon, number: int, ended: bool) -> None:
    repo = "bench/probes" if number < PROBED_LOGS else REPO
    run = {"type": "run", "repo": repo, "id": number, "job": f"job {number}", "commit": f"h{number}"}
    run["pr"] = number + 1
    if ended:
        run["conclusion"] = "success" if number % RUNS_PER_FAILURE else "failure"
    (daemon.logs / f"{number}.json").write_text(json.dumps(run))


def grow_logs(setting: Setting, files: list[int], probes: Probes) -> float:
    """Each file gets the start of a large log, or several small ones. Returns the bytes written in a second."""
    size = BYTES_A_SECOND // APPENDS_A_SECOND // (LOGS - PROBED_LOGS)
    large = [path for path in setting.logs.files if path.stat().st_size > size * APPENDS_A_SECOND * SECONDS]
    sources = large or setting.logs.files
    turns = 1000 // APPENDS_A_SECOND
    with ExitStack() as stack:
        opened = [stack.enter_context(path.open("rb")).fileno() for path in sources]
        places = [(number % len(opened), 0) for number in range(LOGS)]
        start, written = time.perf_counter(), 0
        for millisecond in range(1000 * SECONDS):
            for number in range(PROBED_LOGS + millisecond % turns, LOGS, turns):
                source, offset = places[number]
                count = os.write(files[number], os.pread(opened[source], size, offset))
                places[number] = (source, offset + size) if count == size else ((source + 1) % len(opened), 0)
                written += count
            if millisecond % 10 == 0:
                probes.write(files[millisecond // 10 % PROBED_LOGS])
            probes.listen(start + (millisecond + 1) / 1000)
    return written / (time.perf_counter() - start)


def write_runs(daemon: Daemon, ended: bool) -> None:
    """Writes every run's file, and waits until the store has them all."""
    for number in range(LOGS):
        write_run(daemon, number, ended)
    start = time.perf_counter()
    with closing(sqlite3.connect(f"file:{daemon.socket.parent / 'store.db'}?mode=ro", uri=True)) as store:
        while store.execute("SELECT count(*) FROM runs WHERE scanned = ?", [ended]).fetchone()[0] < LOGS:
            if time.perf_counter() - start > 120:
                raise Failed(f"the daemon did not take {LOGS} runs in two minutes")
            time.sleep(0.2)


def follow(setting: Setting) -> Iterator[Row]:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    with serve(setting) as daemon, closing(Probes(daemon)) as probes, ExitStack() as stack:
        files = [stack.enter_context((daemon.logs / f"{number}.log").open("ab")).fileno() for number in range(LOGS)]
        write_runs(daemon, ended=False)
        before = daemon.cpu()
        rate = grow_logs(setting, files, probes)
        stopped, used, behind = time.perf_counter(), before, 0.0
        # A daemon that has fallen behind is still working on those bytes.
        while daemon.cpu() - used > 0.02:
            used, behind = daemon.cpu(), time.perf_counter() - stopped
            probes.listen(time.perf_counter() + 0.5)
        growing = (daemon.cpu() - before) / SECONDS
        # Some of the work on those bytes is left until their runs end, so that counts too.
        write_runs(daemon, ended=True)
        cores, memory = (daemon.cpu() - before) / SECONDS, daemon.peak_mb()
    yield Row(
        f"Following {LOGS:,} logs that grow by {BYTES_A_SECOND // 10**6} MB/s in all",
        "Keeps up on one core, under 100 MB",
        f"{growing:.2f} cores, or {cores:.2f} with ending them all; {memory:.0f} MB;"
        f" written at {rate / 1e6:.0f} MB/s, and read {behind:.1f} s after the end",
        rate >= 0.95 * BYTES_A_SECOND and cores <= 1 and behind <= 3 and memory < 100,
    )
    delays = [1000 * probes.delays.get(number, float("inf")) for number in range(len(probes.written))]
    p99 = percentile(delays, 0.99)
    measured = f"p99 {p99:.0f} ms, median {percentile(delays, 0.5):.0f} ms"
    yield Row("From a line to its `failure` event, under that load", "p99 100 ms", measured, p99 <= 100)


def post_events(daemon: Daemon, events: Path, stop: threading.Event) -> None:
    with closing(Connection(daemon.socket)) as connection, events.open("rb") as lines:
        for line in lines:
            connection.call("/v1/events", line)
            if stop.wait(1 / EVENTS_A_SECOND):
                return


def get_pull(setting: Setting) -> Iterator[Row]:
    work, target = f"`GET /v1/pr` with {setting.history.runs:,} runs stored, while events arrive", "p99 5 ms"
    history = stored_history(setting)
    times = []
    with serve(setting, history.db) as daemon, closing(Connection(daemon.socket)) as connection:
        # These are the PRs that a bot asks about: each has a failed run.
        pulls: set[tuple[str, int]] = set()
        for after in random.Random(1).choices(range(1, setting.history.runs), k=100):
            verdicts = json.loads(connection.call(f"/v1/verdicts?limit=20&after={after}"))["verdicts"]
            pulls.update((verdict["repo"], verdict["pr"]) for verdict in verdicts if verdict["pr"])
        stop = threading.Event()
        sender = threading.Thread(target=post_events, args=(daemon, history.later_events, stop))
        sender.start()
        try:
            for repo, number in random.Random(1).choices(sorted(pulls), k=3000):
                start = time.perf_counter()
                connection.call(f"/v1/pr?repo={repo}&pr={number}")
                times.append(1000 * (time.perf_counter() - start))
                time.sleep(0.001)
        finally:
            stop.set()
            sender.join()
    p99 = percentile(times, 0.99)
    yield Row(work, target, f"p99 {p99:.2f} ms, median {percentile(times, 0.5):.2f} ms", p99 <= 5)


def switch(setting: Setting) -> Iterator[Row]:
    """Turning off the pytest patterns changes the failures of a large share of the simulated runs."""
    work, target = "A live event, while `reclassify` changes thousands of verdicts", "p99 100 ms"
    events = simulated_events(setting, SWITCHED_RUNS)
    db, first, off = setting.scratch / "switch.db", setting.scratch / "first.jsonl", setting.scratch / "off.toml"
    off.write_text("disable = ['pytest.*']")
    with events.open("rb") as lines:
        write_part(lines, first, SWITCHED_RUNS)
        import_into(setting, db, first)
        with serve(setting, db) as daemon, closing(Connection(daemon.socket)) as connection:
            command: Command = [setting.redcause, "reclassify", "--socket", daemon.socket, "--patterns", off]
            times = []
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
                while process.poll() is None and (line := next(lines, None)):
                    start = time.perf_counter()
                    connection.call("/v1/events", line)
                    times.append(1000 * (time.perf_counter() - start))
                    time.sleep(4 / EVENTS_A_SECOND)
                messages = process.communicate()[1].decode()
            if process.returncode != 0 or not times:
                raise Failed(f"reclassify failed, or the history has too few runs: {messages}")
    remove_store(db)
    p99 = percentile(times, 0.99)
    measured = f"p99 {p99:.0f} ms, median {percentile(times, 0.5):.0f} ms, at most {max(times):.0f} ms"
    yield Row(work, target, measured, p99 <= 100)


def wrapper(setting: Setting) -> Iterator[Row]:
    """The command prints the logs, over and over."""
    passes = max(1, round(10**9 / setting.logs.size))
    command: Command = ["sh", "-c", f'for _ in $(seq {passes}); do cat -- "$@"; done', "sh", *setting.logs.files]
    copy = setting.scratch / "tee.log"
    ours, tee = [], []
    for _ in range(setting.repeats):
        with serve(setting) as daemon:
            run = ["--repo", REPO, "--job", "loud", "--id", "1", "--commit", "h1", "--pr", "1"]
            ours.append(measure([setting.redcause, "run", "--socket", daemon.socket, *run, "--", *command]))
        tee.append(measure(["sh", "-c", '"$@" | tee "$0"', copy, *command]))
        copy.unlink()
    wall = min(usage.wall for usage in ours) / min(usage.wall for usage in tee)
    yield Row(
        f"`redcause run` on a command that prints {passes * setting.logs.size / 1e9:.1f} GB, against `tee`",
        "No slower",
        f"{wall:.2f} times by the clock, {least(ours) / least(tee):.2f} times the CPU without the daemon's",
        wall <= 1,
    )


ROWS: Rows = {"run": wrapper, "follow": follow, "switch": switch, "get-pr": get_pull, "idle": idle}
