"""Runs commands and takes their CPU time, wall time and memory from the kernel."""

import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]


class Failed(Exception):
    """The benchmark cannot go on, for the reason given."""


@dataclass(frozen=True)
class Usage:
    cpu: float
    wall: float
    # Linux starts a child's peak at its parent's, so this script must stay small.
    peak_mb: float


def measure(command: Command, stdin: IO[bytes] | None = None, statuses: Sequence[int] = (0,)) -> Usage:
    """Runs the command once, with its output thrown away."""
    start = time.perf_counter()
    null = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=stdin or null, stdout=null, stderr=subprocess.PIPE) as process:
        assert process.stderr is not None
        messages = process.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise Failed(f"{shlex.join(map(str, command[:6]))} ended with status {process.returncode}\n{messages}")
    return Usage(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024 / 1e6)


def best_of(repeats: int, *commands: Command, statuses: Sequence[int] = (0,)) -> list[Usage]:
    """Each command's least times and greatest memory. They take turns, so that a busy machine slows all alike."""
    rounds = [[measure(command, statuses=statuses) for command in commands] for _ in range(repeats)]
    return [
        Usage(min(run.cpu for run in runs), min(run.wall for run in runs), max(run.peak_mb for run in runs))
        for runs in zip(*rounds)
    ]
