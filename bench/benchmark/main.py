"""Reads the arguments, finds the logs and prints the rows."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import daemon, dashboard, flakes, fleet, scan, store
from .measure import Failed
from .rows import HEADER, History, Logs, Rows, Setting
from .vectors import cap_at_avx2

ROWS: Rows = {**scan.ROWS, **store.ROWS, **daemon.ROWS, **dashboard.ROWS, **flakes.ROWS, **fleet.ROWS}

PROJECT = Path(__file__).resolve().parents[2]
SIMULATE = PROJECT / "bench/tools/simulate"
COLOUR_HEAVY = ["logchunks", "bugswarm"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Times redcause and its peers. Exits with 1 if a target is missed.")
    parser.add_argument("logs", type=Path, help="a folder of plain logs")
    parser.add_argument("--only", action="append", choices=ROWS, help="run only this row; repeatable")
    parser.add_argument("--repeats", type=int, default=5, help="take the best of this many runs (default: 5)")
    parser.add_argument("--redcause", type=Path, default=PROJECT / "build/redcause", help="the program to time")
    parser.add_argument("--ripgrep", default=shutil.which("rg"), help="ripgrep 15 (default: rg on the PATH)")
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from every program that is timed")
    parser.add_argument("--runs", type=int, default=1_000_000, help="how many runs to import (default: a million)")
    parser.add_argument("--events", type=Path, help="a history with more runs than that (default: a simulated one)")
    parser.add_argument("--history-mb", type=int, default=2000, help="how much to reclassify (default: 2000)")
    arguments = parser.parse_args()
    if arguments.runs < 100:
        parser.error("--runs must be at least 100")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not arguments.redcause.is_file():
        parser.error(f"{arguments.redcause} is not there; run scripts/build")
    return arguments


def find_logs(folder: Path) -> Logs:
    logs = Logs("all logs", folder.resolve())
    if logs.size == 0:
        raise Failed(f"{folder} is not a folder with logs in it")
    return logs


def describe(setting: Setting) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    facts = [
        f"{len(setting.logs.files):,} logs, {setting.logs.size / 1e6:,.0f} MB",
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}",
        f"load {os.getloadavg()[0]:.1f}",
    ]
    if setting.ripgrep is not None:
        facts.append(subprocess.check_output([setting.ripgrep, "--version"], text=True).splitlines()[0])
    return "; ".join(facts)


def print_table(setting: Setting, names: list[str]) -> bool:
    """Returns whether every target that was measured was met."""
    print(f"{describe(setting)}\n\n{HEADER}", flush=True)
    met = True
    for name in names:
        for row in ROWS[name](setting):
            print(row.markdown(), flush=True)
            met = met and row.met is not False
    return met


def main() -> int:
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="redcause-bench-") as scratch:
            logs = find_logs(arguments.logs)
            subsets = [Logs(name, logs.folder / name) for name in COLOUR_HEAVY if (logs.folder / name).is_dir()]
            if arguments.avx2:
                cap_at_avx2(Path(scratch))
            program = arguments.redcause.resolve()
            history = History(arguments.events, SIMULATE, arguments.runs, arguments.history_mb)
            setting = Setting(program, arguments.ripgrep, logs, subsets, Path(scratch), arguments.repeats, history)
            return 0 if print_table(setting, arguments.only or list(ROWS)) else 1
    except (Failed, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
