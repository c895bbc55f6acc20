"""The rows for `redcause scan`."""

import json
import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .measure import Command, Usage, best_of, measure
from .rows import Row, Rows, Setting

RULES = Path(__file__).resolve().parent.parent / "rules.txt"
MAX_MB = 100
SMALL_LOG = 50_000


def scan(setting: Setting, *arguments: str | Path, jobs: int = 1) -> Command:
    return [setting.redcause, "scan", "--json", "--jobs", str(jobs), *arguments]


def against_wc(setting: Setting) -> Iterator[Row]:
    for logs in [setting.logs, *setting.subsets]:
        ours, wc = best_of(setting.repeats, scan(setting, logs.folder), ["wc", "-l", *logs.files])
        ratio = ours.cpu / wc.cpu
        yield Row(
            f"All built-in patterns against `wc -l`, {logs.name}",
            f"At most 8 times, under {MAX_MB} MB",
            f"{ratio:.1f} times ({logs.size / ours.cpu / 1e9:.2f} GB/s), {ours.peak_mb:.0f} MB",
            ratio <= 8 and ours.peak_mb < MAX_MB,
        )


def against_ripgrep(setting: Setting) -> Iterator[Row]:
    regexes = RULES.read_text().splitlines()
    work, target = f"{len(regexes)} rules against ripgrep", "3 times as fast"
    if setting.ripgrep is None:
        yield Row(work, target, "ripgrep was not found", None)
        return
    forms = {"rule": "[[rule]]\nname = 'r{}'\npattern = {}\n", "pattern": "[[pattern]]\nid = 'r{}'\nregex = {}\n"}
    for name, form in forms.items():
        text = "".join(form.format(number, json.dumps(regex)) for number, regex in enumerate(regexes))
        (setting.scratch / f"{name}.toml").write_text(text)
    ripgrep = [setting.ripgrep, "--no-config", "-uuu", "--text", "--no-unicode", "--threads=1", "--count", "--file"]
    for logs in [setting.logs, *setting.subsets]:
        ours = [scan(setting, "--no-builtin", "--patterns", setting.scratch / f"{n}.toml", logs.folder) for n in forms]
        # ripgrep's status is 1 if nothing matches.
        peer, *usages = best_of(setting.repeats, [*ripgrep, RULES, logs.folder], *ours, statuses=(0, 1))
        ratios = [peer.cpu / usage.cpu for usage in usages]
        measured = ", ".join(f"{ratio:.1f} times as `[[{name}]]`" for ratio, name in zip(ratios, forms))
        yield Row(f"{work}, {logs.name}", target, measured, min(ratios) >= 3)


def two_jobs(setting: Setting) -> Iterator[Row]:
    work, target = "`--jobs 2` against one job, by the clock", "1.8 times as fast"
    if len(os.sched_getaffinity(0)) < 2:
        yield Row(work, target, "There is one core", None)
        return
    one, two = best_of(setting.repeats, *(scan(setting, setting.logs.folder, jobs=jobs) for jobs in (1, 2)))
    ratio = one.wall / two.wall
    yield Row(work, target, f"{ratio:.2f} times, for {two.cpu / one.cpu:.2f} times the CPU", ratio >= 1.8)


def small_log(setting: Setting) -> Iterator[Row]:
    nearest = sorted(setting.logs.files, key=lambda path: abs(path.stat().st_size - SMALL_LOG))[:21]
    usages = best_of(setting.repeats, *(scan(setting, path) for path in nearest))
    times = [1000 * usage.wall for usage in usages]
    cpu = 1000 * statistics.median(usage.cpu for usage in usages)
    yield Row(
        f"One log, the whole process, for the {len(nearest)} nearest to 50 KB",
        "15 ms",
        f"{statistics.median(times):.1f} ms at the median ({cpu:.1f} ms of CPU), {max(times):.1f} ms at worst",
        max(times) <= 15,
    )


def scan_stream(setting: Setting, size: int) -> Usage:
    """Pipes in the logs, end to end and over and over."""
    script = f'while cat -- "$@"; do :; done 2>/dev/null | head -c {size}'
    with subprocess.Popen(["sh", "-c", script, "sh", *setting.logs.files], stdout=subprocess.PIPE) as source:
        return measure(scan(setting, "-"), stdin=source.stdout)


def huge_log(setting: Setting) -> Iterator[Row]:
    small, large = (scan_stream(setting, gigabytes * 10**9) for gigabytes in (1, 10))
    ratio = large.cpu / small.cpu
    yield Row(
        "One 10 GB log, from a pipe",
        f"Linear, under {MAX_MB} MB",
        f"{large.cpu:.1f} s, {ratio:.1f} times its first 1 GB, {large.peak_mb:.0f} MB",
        ratio <= 12 and large.peak_mb < MAX_MB,
    )


def huge_line(setting: Setting) -> Iterator[Row]:
    log = setting.scratch / "line.log"
    with log.open("w") as file:
        for _ in range(1000):
            file.write("main.c:1:2: error: a " * 4762)
    usage = measure(scan(setting, log))
    log.unlink()
    measured = f"{1000 * usage.cpu:.0f} ms, {usage.peak_mb:.0f} MB"
    yield Row("One 100 MB line", f"Under {MAX_MB} MB", measured, usage.peak_mb < MAX_MB)


ROWS: Rows = {
    "scan-ripgrep": against_ripgrep,
    "scan-wc": against_wc,
    "scan-jobs": two_jobs,
    "scan-small": small_log,
    "scan-huge-log": huge_log,
    "scan-huge-line": huge_line,
}
