"""What quarantine excuses, and the guilty changes that it must not."""

import unittest
from unittest import TestCase

from story import KNOWN, REPO, TEST, FlakeTest, failing

OTHER = "tests/test_tax.py::test_rate"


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
