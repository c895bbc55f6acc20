"""What `quarantine --for` prints, given to the real runners. Some tests' names extend a flaky one's."""

import os
import re
import subprocess
import time
import unittest
from unittest import TestCase

from story import REPO, FlakeTest

PYTEST = """import pytest

def test_pool(): assert False
def test_pool_size(): pass

@pytest.mark.parametrize("text", ["a b", "a"])
def test_parse(text): assert text == "a"
"""

TWO_CHECKS = """import os

def is_ready(stage): return os.environ["FAIL_AT"] != next(stage)

def test_start():
    stage = iter("12")
    if not is_ready(stage): raise TimeoutError("not ready")
    if not is_ready(stage): raise TimeoutError("not ready")
"""

GTEST = """#include <gtest/gtest.h>
TEST(Pool, Drains) { FAIL(); }
TEST(Pool, DrainsTwice) {}
class Parse : public testing::TestWithParam<int> {};
TEST_P(Parse, Reads) { EXPECT_NE(GetParam(), 7); }
INSTANTIATE_TEST_SUITE_P(Sizes, Parse, testing::Values(7, 8));
"""

CTEST = """cmake_minimum_required(VERSION 3.20)
project(sample NONE)
enable_testing()
add_test(NAME pool.drains COMMAND false)
add_test(NAME pool_drains COMMAND true)
add_test(NAME pool.drains.twice COMMAND true)
add_test(NAME "parse c++ (fast)" COMMAND false)
"""

GO = """package sample

import "testing"

func TestPool(t *testing.T) { t.Error("it did not drain") }
func TestPoolSize(t *testing.T) {}
func TestParse(t *testing.T) {
    t.Run("a+b", func(t *testing.T) { t.Error("it did not parse") })
    t.Run("a+b+c", func(t *testing.T) {})
}
"""


class RunnerTest(FlakeTest):
    def call(self, *command: str) -> str:
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "GTEST"))}
        environment |= {"PYTHONPATH": ".", "PYTHONDONTWRITEBYTECODE": "1", "GOFLAGS": "-count=1"}
        environment.setdefault("HOME", str(self.site.folder))
        done = subprocess.run(command, cwd=self.site.folder, env=environment, capture_output=True, text=True)
        return done.stdout + done.stderr

    def lines(self, runner: str, *flags: str) -> list[str]:
        self.catch_up()
        return self.site.run("quarantine", "--repo", REPO, "--for", runner, *flags).splitlines()

    def skipping(self, runner: str) -> list[str]:
        return self.lines(runner, "--skip")

    def check(self, runner: str, command: list[str], result: str, can_skip: bool = True) -> None:
        """`result` finds the name of each test that passed or failed. Two of the four fail, and are quarantined."""

        def ran(*arguments: str) -> set[str]:
            return set(re.findall(result, self.call(*command, *arguments), re.MULTILINE))

        everything = ran()
        self.assertEqual(len(everything), 4, self.call(*command))
        self.assertEqual(ran(*self.lines(runner)), set())
        if can_skip:
            self.assertEqual(ran(*self.skipping(runner)), everything)

        self.story.flake(1, self.call(*command))
        flaky = {flake["test"] for flake in self.rows("flaky")}
        self.assertEqual(len(flaky), 2, flaky)
        for test in flaky:
            self.rule("quarantine", test)
        flaky = {test.removeprefix("example.com/sample.") for test in flaky}
        self.assertEqual(ran(*self.lines(runner)), flaky)
        if can_skip:
            self.assertEqual(ran(*self.skipping(runner)), everything - flaky)

    def flake_and_quarantine(self, *command: str) -> None:
        """The command's one failure comes and goes, and quarantine then covers it."""
        self.story.flake(3, self.call(*command))
        self.rule("quarantine", self.rows("flaky")[0]["test"])
        self.story.now = int(time.time()) + 60
        self.assertTrue(self.covers(*command))

    def covers(self, *command: str) -> bool:
        return self.reason(self.story.fail(self.call(*command))) == "quarantined"


class Pytest(RunnerTest, TestCase):
    def skipping(self, runner: str) -> list[str]:
        (self.site.folder / "quarantined.py").write_text("\n".join(super().skipping(runner)))
        return ["-p", "quarantined"]

    def test_it_runs_or_skips_exactly_those_in_quarantine(self) -> None:
        (self.site.folder / "test_sample.py").write_text(PYTEST)
        self.check("pytest", ["pytest-3", "-v", "-p", "no:cacheprovider"], r"^(test_.*) (?:PASSED|FAILED) ")
        self.assertEqual(self.lines("go"), ["-run=^$"])

        self.story.land(300, self.call("pytest-3", "-q", "-p", "no:cacheprovider", *self.skipping("pytest")))
        self.assertEqual(len(self.quarantined()), 2)

        (self.site.folder / "names").write_text("\n".join(self.lines("pytest")))
        (self.site.folder / "test_sample.py").write_text(PYTEST.replace("test_pool()", "test_renamed()"))
        self.assertIn("1 failed", self.call("xargs", "-a", "names", "-d", "\n", "-n1", "pytest-3"))

    def test_a_failure_that_outlasts_the_runners_reruns_is_not_covered(self) -> None:
        (self.site.folder / "test_sample.py").write_text(PYTEST)
        self.flake_and_quarantine("pytest-3", "test_sample.py::test_pool")
        self.assertFalse(self.covers("pytest-3", "test_sample.py::test_pool", "--reruns", "2"))

    def test_another_assertion_with_the_same_words_is_not_covered(self) -> None:
        (self.site.folder / "test_sample.py").write_text(TWO_CHECKS)
        self.flake_and_quarantine("env", "FAIL_AT=1", "pytest-3")
        self.assertFalse(self.covers("env", "FAIL_AT=2", "pytest-3"))

    def test_a_namesake_is_not_covered_when_the_log_names_no_file(self) -> None:
        (self.site.folder / "broker.py").write_text("def get():\n    raise TimeoutError('no message arrived')\n")
        for file in ("test_inbox.py", "test_outbox.py"):
            (self.site.folder / file).write_text("import broker\ndef test_send():\n    broker.get()\n")
        self.flake_and_quarantine("pytest-3", "-rs", "test_inbox.py")
        self.assertFalse(self.covers("pytest-3", "-rs", "test_outbox.py"))


class GoogleTest(RunnerTest, TestCase):
    def test_it_runs_or_skips_exactly_those_in_quarantine(self) -> None:
        (self.site.folder / "sample.cpp").write_text(GTEST)
        self.assertEqual(self.call("g++", "sample.cpp", "-lgtest_main", "-lgtest", "-pthread", "-o", "sample"), "")
        self.check("gtest", ["./sample"], r"^\[ RUN +\] (.*)")


class CTest(RunnerTest, TestCase):
    def test_it_runs_or_skips_exactly_those_in_quarantine(self) -> None:
        (self.site.folder / "CMakeLists.txt").write_text(CTEST)
        self.call("cmake", "-G", "Ninja", ".")
        self.check("ctest", ["ctest"], r"Start +\d+: (.*)")

    def test_a_failure_that_outlasts_the_runners_reruns_is_not_covered(self) -> None:
        failing = 'add_test(NAME busy COMMAND sh -c "echo error: port is busy; false")\n'
        (self.site.folder / "CMakeLists.txt").write_text(CTEST + failing)
        self.call("cmake", "-G", "Ninja", ".")
        ctest = ["ctest", "--output-on-failure", "-R", "busy"]
        self.flake_and_quarantine(*ctest)
        self.assertFalse(self.covers(*ctest, "--repeat", "until-pass:3"))


class Go(RunnerTest, TestCase):
    def test_it_runs_or_skips_exactly_those_in_quarantine(self) -> None:
        (self.site.folder / "go.mod").write_text("module example.com/sample\n\ngo 1.19\n")
        (self.site.folder / "sample_test.go").write_text(GO)
        can_skip = "-skip" in self.call("go", "help", "testflag")  # Since Go 1.20.
        self.check("go", ["go", "test", "-v", "-vet=off"], r"^=== RUN +(TestPool\w*|TestParse/.*)$", can_skip)

    def test_a_failure_on_each_repeat_is_not_covered(self) -> None:
        (self.site.folder / "go.mod").write_text("module example.com/sample\n\ngo 1.19\n")
        (self.site.folder / "sample_test.go").write_text(GO)
        go_test = ["go", "test", "-vet=off", "-run", "TestPool"]
        self.flake_and_quarantine(*go_test)
        self.assertFalse(self.covers(*go_test, "-count=3"))


if __name__ == "__main__":
    unittest.main()
