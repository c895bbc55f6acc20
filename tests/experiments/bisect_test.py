"""`redcause bisect` follows one failure, whatever else goes wrong."""

import json
import unittest
from collections.abc import Callable

from checkouts import CheckoutCase, Json

# Each file in tests/ is a shell condition. A flake fails on the runs that $ROLLS marks with an x.
CHECK = """#!/bin/sh
[ -e unbuildable ] && { echo "cart.c:1:1: error: expected expression"; exit 1; }
printf . >>$SCRATCH/runs.count
flakes() { [ "$(echo "$ROLLS" | cut -c"$(wc -c <$SCRATCH/runs.count)")" != x ]; }
for test in tests/*; do
  if . ./$test; then echo "ok 1 - ${test#*/}"; else echo "not ok 1 - ${test#*/}"; failed=1; fi
done
exit ${failed:-0}
"""


class Bisect(CheckoutCase):
    def history(self, total: Callable[[int], str], unbuildable: range = range(0), other: range = range(0)) -> list[str]:
        self.variables["ROLLS"] = ".x..xx...x.x..x.xx..x....xx.x.x..x" * 10
        commits = []
        for n in range(33):
            (self.root / "unbuildable").unlink(missing_ok=True)
            files = {"check": CHECK, "tests/total": total(n), "tests/rate": "false" if n in other else "true"}
            commits.append(self.commit(files | ({"unbuildable": ""} if n in unbuildable else {})))
        return commits

    def bisect(self, commits: list[str], *flags: str) -> Json:
        done = self.redcause("bisect", "--json", "--good", commits[0], "--bad", commits[-1], *flags, "--", "./check")
        answer: Json = json.loads(done.stdout)
        self.assertEqual(done.returncode, 0 if answer["culprit"] else 1)
        self.assertEqual((self.git("rev-parse", "HEAD"), self.git("status", "--short")), (commits[-1], ""))
        return answer

    def test_a_sure_failure_takes_few_runs(self) -> None:
        commits = self.history(lambda n: "false" if n >= 21 else "true")
        answer = self.bisect(commits)
        self.assertEqual((answer["culprit"], answer["runs"]), (commits[21], self.count("runs")))
        self.assertLessEqual(answer["runs"], 12)

    def test_other_failures_and_broken_builds_are_stepped_over(self) -> None:
        commits = self.history(lambda n: "false" if n >= 21 else "true", unbuildable=range(12, 19), other=range(33))
        self.assertEqual(self.bisect(commits)["culprit"], commits[21])
        self.assertEqual(self.bisect(commits, "--failure", "rate")["culprit"], None)

    def test_a_culprit_among_broken_builds_is_not_guessed(self) -> None:
        commits = self.history(lambda n: "false" if n >= 21 else "true", unbuildable=range(20, 22))
        answer = self.bisect(commits)
        self.assertEqual((answer["culprit"], [one["commit"] for one in answer["suspects"]]), (None, commits[20:23]))

    def test_it_finds_who_made_a_test_flaky(self) -> None:
        commits = self.history(lambda n: "flakes" if n >= 9 else "true")
        answer = self.bisect(commits)
        self.assertEqual((answer["culprit"], answer["flaky"]), (commits[9], True))

    def test_an_old_flake_has_no_culprit(self) -> None:
        answer = self.bisect(self.history(lambda n: "flakes"))
        self.assertEqual((answer["culprit"], answer["settled"], answer["suspects"]), (None, True, []))

    def test_a_command_that_never_starts_is_no_answer(self) -> None:
        first, second = self.commit({"check": CHECK}), self.commit({})
        done = self.redcause("bisect", "--good", first, "--bad", second, "--", "./chekc")
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot run ./chekc", done.stderr)

    def test_a_range_that_is_none_is_refused(self) -> None:
        first, second = self.commit({"check": CHECK}), self.commit({})
        for good, bad, words in (
            (second, first, "not an ancestor"),
            (first, first, "same"),
            ("v9", first, "no commit"),
        ):
            done = self.redcause("bisect", "--good", good, "--bad", bad, "--", "./check")
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
