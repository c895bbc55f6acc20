"""What the trial needs to know of a test runner: how to write a project for it, run it and read its report."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from .suites import FILES, Suite, Test

# Takes the text of a report, and gives the titles of the tests that failed.
Reader = Callable[[str], list[str]]


def junit(report: str) -> list[str]:
    cases = ElementTree.fromstring(report).iter("testcase")
    return [case.attrib["name"] for case in cases if any(child.tag in ("failure", "error") for child in case)]


def matching(pattern: str) -> Reader:
    return re.compile(pattern, re.MULTILINE).findall


@dataclass(frozen=True)
class Runner:
    """The templates take %(file)s, %(File)s, %(name)s, %(got)s, %(want)s and %(noise)s."""

    name: str
    command: str
    path: str
    source: str  # a file, around %(tests)s
    test: str  # a test, around %(body)s
    check: str
    say: str
    throw: str
    skipped: str  # a whole test
    read: Reader = junit
    report: str = "report.xml"
    report_command: str = ""  # a second run, for a runner that cannot write a log and a report at once
    parallel: str = ""  # the command that runs tests in parallel
    fail_once: str = ""  # for a runner that retries
    fixed_files: dict[str, str] = field(default_factory=dict)
    build_once: str = ""  # run among the fixed files; what it leaves in $TOOLS serves every project

    def render(self, test: Test) -> str:
        values = vars(test) | {"File": test.file.title(), "got": test.wrong if test.fails else test.want}
        body = {
            "noisy": self.say + self.check,
            "flaky": self.fail_once + self.check,
            "crash": self.throw,
        }.get(test.outcome, self.check)
        return (self.skipped if test.outcome == "skip" else self.test) % (values | {"body": body % values})

    def write(self, folder: Path, suite: Suite) -> None:
        files = dict(self.fixed_files)
        for file in FILES:
            tests = "".join(self.render(test) for test in suite if test.file == file)
            values = {"file": file, "File": file.title(), "tests": tests}
            files[self.path % values] = self.source % values
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
