"""What quarantine excuses, and the guilty changes that it must not."""

import unittest
from unittest import TestCase

from story import KNOWN, REPO, TEST, FlakeTest, failing

OTHER = "tests/test_tax.py::test_rate"

OUTBOX = "tests/integration/test_outbox.py::test_send"
GO = """--- FAIL: TestDrain (0.00s)
    pool_test.go:6: timed out waiting for drain
FAIL
FAIL\texample.com/app/store\t0.015s
"""
GTEST = """[ RUN      ] Pool.Drains
unknown file: Failure
C++ exception with description "port busy" thrown in the test body.
[  FAILED  ] Pool.Drains (0 ms)
"""


def raised_in(file: str) -> str:
    return f"""=================================== FAILURES ===================================
__________________________________ test_send ___________________________________

    def get():
>       raise TimeoutError("no message arrived")
E       {KNOWN}

{file}:3: TimeoutError
=========================== short test summary info ============================
{failing(OUTBOX)}"""


class Cover(FlakeTest, TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.story.flake(3)
        self.story.rule("quarantine")

    def may_merge(self) -> bool:
        self.catch_up()
        done = self.site.attempt("check", "--repo", REPO, "--pr", str(self.story.pulls))
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return done.returncode == 0

    def assert_blocked(self, run: str, words: str = "") -> None:
        self.assertFalse(self.may_merge())
        self.assertIn(words, " ".join(one["explanation"] for one in self.rows("explain", run)[0]["failures"]))

    def test_a_known_failure_may_merge(self) -> None:
        self.story.fail()
        self.assertTrue(self.may_merge())
        self.assertIn("put in quarantine", self.site.run("comment", "--repo", REPO, "--pr", str(self.story.pulls)))

    def test_a_new_way_to_fail(self) -> None:
        for message in ("KeyError: 'receipt'", KNOWN + " for 7 of the orders"):
            self.assert_blocked(self.story.fail(failing(message=message)), "not known to come and go in this way")

    def test_a_failure_with_no_reason(self) -> None:
        self.story.flake(3, f"FAILED {TEST}\n")
        self.assert_blocked(self.story.fail(f"FAILED {TEST}\n"), "whole reason")

    def test_a_failure_on_every_attempt(self) -> None:
        self.story.fail()
        self.assert_blocked(self.story.retry(failing()), "failed more than once")

    def test_a_close_change(self) -> None:
        for changed in ("tests/test_queue.py", "app/queue.py"):
            self.assert_blocked(self.story.fail(changed=changed), "close to the test")
        self.assert_blocked(self.story.fail(changed="requirements.txt"), "its dependencies")
        self.assert_blocked(self.story.fail(changed=""), "files are not known")

    def check_changes(self, log: str, elsewhere: list[str], around: list[str]) -> None:
        self.story.flake(3, log)
        self.story.rule("quarantine", self.rows("explain", self.story.fail(log, True))[0]["failures"][0]["subject"])
        runs = {changed: self.story.fail(log, changed=changed) for changed in elsewhere + around}
        self.assertEqual([changed for changed, run in runs.items() if self.reason(run) == "quarantined"], elsewhere)

    def test_a_change_around_a_test_that_fails_in_a_library(self) -> None:
        self.check_changes(
            raised_in("lib/broker.py"),
            ["app/tax.py", "tests/e2e/test_tax.py", "tests/test_tax.py"],
            ["tests/integration/test_outbox.py", "app/outbox.py", "lib/broker.py", "tests/integration/test_tax.py"]
            + ["tests/integration/conftest.py", "conftest.py", "pytest.ini", "tests/helpers.py", "tests/test_utils.py"],
        )
        edited = self.story.fail(raised_in("lib/broker.py"), changed=OUTBOX.split("::")[0])
        self.assert_blocked(edited, "close to the test")

    def test_a_change_to_its_go_package(self) -> None:
        self.check_changes(GO, ["cache/lru.go", "app/main.go"], ["store/conn.go", "api/store/conn.go"])

    def test_a_change_around_a_test_with_no_file(self) -> None:
        self.check_changes(GTEST, ["src/tax.cpp", "tests/tax_test.cpp"], ["src/pool.cpp", "src/pool/drain.cpp"])

    def test_values_that_it_never_had(self) -> None:
        for value in (99, 98, 97):
            self.story.flake(1, failing(message=f"assert {value} == 100"))
        self.assert_blocked(self.story.fail(failing(message="assert 0 == 100")), "not known to come and go")

    def test_a_job_where_it_never_flaked(self) -> None:
        run = self.story.fail()
        self.story.events[-1]["job"] = "windows"
        self.assert_blocked(run, "in this job")

    def test_another_message_on_another_push(self) -> None:
        for retried in (False, True):
            self.story.fail(failing(message="assert 0 == 100"), retried)
            self.story.pulls -= 1
            run = self.story.fail(commit=f"again{retried}")
            self.assertEqual(self.reason(run) == "quarantined", retried)

    def test_another_message_in_another_job(self) -> None:
        run = self.story.fail()
        self.assertEqual(self.reason(run), "quarantined")
        self.story.run(failing(message="assert 0 == 100"), **self.story.place)
        self.story.events[-1]["job"] = "windows"
        self.assert_blocked(run, "failed more than once")

    def test_a_run_that_stopped_early(self) -> None:
        stopped = failing() + "!!!!!!!!!!!!!!!!!!!! stopping after 1 failures !!!!!!!!!!!!!!!!!!!!\n"
        self.assert_blocked(self.story.fail(stopped), "stopped early")

    def test_another_failure_beside_it(self) -> None:
        self.assert_blocked(self.story.fail(failing() + failing(OTHER, "assert 19 == 20")))
        self.assert_blocked(self.story.fail(failing() + "Segmentation fault (core dumped)\n"))

    def test_a_namesake_in_another_file(self) -> None:
        self.assert_blocked(self.story.fail(failing("tests/test_mail.py::test_redelivery")))

    def test_a_change_cannot_make_its_own_failure_known(self) -> None:
        own = failing(message="KeyError: 'receipt'")
        self.story.fail(own, retried=True)
        self.story.pulls -= 1
        self.assert_blocked(self.story.fail(own, commit="pushed again"))

    def test_what_only_jobs_report_makes_no_failure_known(self) -> None:
        own = failing(message="KeyError: 'receipt'")
        for _ in range(3):
            self.story.fail(own, retried=True, source="job")
        self.assert_blocked(self.story.fail(own), "not known to come and go in this way")

    def test_only_an_operator_may_quarantine(self) -> None:
        self.story.flake(3, failing(OTHER))
        self.story.rule("quarantine", OTHER, source="forge")
        self.assert_blocked(self.story.fail(failing(OTHER)))

    def test_a_broken_trunk_still_shows(self) -> None:
        for _ in range(4):
            self.story.land(log=failing(), conclusion="failure")
        self.assertEqual([window["fixed_by"] for window in self.rows("windows")], [None])
        self.assertNotIn("quarantined", [one["reason"] for one in self.rows("verdicts") if one["branch"]])


if __name__ == "__main__":
    unittest.main()
