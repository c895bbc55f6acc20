"""`redcause-bot explain`, on every forge."""

from harness import FLUSH, PARSE, Case, Forge
from loopback_server import Answer, Fault
from stand_in import HOUR


class Explain(Case[Forge]):
    def test_a_pull_is_explained_with_no_daemon(self) -> None:
        self.daemon.stop()
        self.break_trunk()
        innocent, guilty = self.failing_pull(7, FLUSH), self.failing_pull(8)
        self.assertIn("1/1 failed jobs: upstream", self.explain(innocent))
        self.assertIn("introduced by this PR", self.explain(guilty))
        fix = self.forge.land("Fix")
        self.forge.build(fix, {"test": "success", "lint": "success"})
        self.assertIn(fix[:7], self.explain(innocent))
        self.assertEqual(self.forge.writes(), [])

    def test_one_comment_is_posted_and_kept_up_to_date(self) -> None:
        pull, green = self.forge.open_pull(7), self.forge.open_pull(8)
        self.forge.build_pull(green, {"test": "success", "lint": "success"})
        self.assertIn("nothing has failed", self.explain(green, "--post"))
        pipeline = self.forge.build_pull(pull, {"test": PARSE, "lint": None})
        self.assertIn("still running", self.explain(pull, "--post", "--when-done"))
        self.assertEqual(self.forge.writes(), [])
        self.forge.finish(pipeline, pipeline.jobs[1], "success")
        for _ in range(2):
            self.explain(pull, "--post", "--when-done")
        self.assertEqual(["introduced" in self.comment(pull), len(self.forge.writes())], [True, 1])
        self.forge.push(pull)
        self.forge.build_pull(pull, {"test": "success", "lint": "success"})
        self.explain(pull, "--post")
        self.assertIn("All 2 jobs passed", self.comment(pull))

    def test_an_outside_check_that_alone_has_failed_gets_a_comment(self) -> None:
        pull = self.failing_pull(7, "success")
        self.forge.report_check(pull.head, "jenkins", "failure")
        self.explain(pull, "--post")
        self.assertIn("jenkins", self.comment(pull))

    def test_a_red_status_with_no_failure_in_sight_is_told_and_its_comment_is_kept(self) -> None:
        pull = self.failing_pull(7, "success")
        self.forge.report_check(pull.head, "redcause", "failure")
        for flags in ((), ("--post",)):
            self.assertIn("status is red", self.explain(pull, *flags))
        self.assertEqual(self.forge.writes(), [])

    def test_three_failed_jobs_among_sixty_take_at_most_thirty_requests(self) -> None:
        self.forge.page_size = 100
        green: dict[str, str | None] = {f"check {a}{b}": "success" for a in "abcdef" for b in "abcdefghij"}
        broken: dict[str, str | None] = {**green, "check aa": FLUSH, "check ab": FLUSH, "check ff": FLUSH}
        for age in range(40, 0, -1):
            self.forge.build(self.forge.land(age=age * 300 + 200), broken if age < 20 else green, age=age * 300)
            if age == 10:
                pull = self.forge.open_pull(7, age=HOUR)
                self.forge.build_pull(pull, {**broken, "check ff": "success", "check ac": PARSE})
        self.explain(pull, "--post")
        print(self.forge.kind, len(self.forge.server.requests), "requests")
        self.assertLessEqual(len(self.forge.server.requests), 30, [one.path for one in self.forge.server.requests])
        self.assertRegex(self.comment(pull), "(?s)1/3.*introduced.*2/3.*upstream")

    def test_a_base_that_was_not_built_is_judged_by_its_neighbours(self) -> None:
        self.break_trunk(3 * HOUR)
        self.forge.land(age=2 * HOUR)
        pull = self.failing_pull(7, FLUSH)
        self.break_trunk(HOUR)
        self.assertIn("1/1 failed jobs: upstream", self.explain(pull))

    def test_other_pulls_that_fail_alike_are_read(self) -> None:
        self.forge.page_size = 100
        pull = self.failing_pull(7, FLUSH)
        self.forge.report_check(pull.head, "redcause", "failure")
        self.assertIn("1/1 failed jobs: introduced", self.explain(pull))
        for number in range(8, 12):
            self.failing_pull(number, FLUSH)
        self.forge.build_pull(self.forge.open_pull(12), {"test": "success", "lint": PARSE})
        self.forge.server.requests.clear()
        self.explain(pull, "--post")
        self.assertRegex(self.comment(pull), "other changes? failed in the same way")
        self.assertNotIn("introduced", self.comment(pull))
        self.assertLessEqual(len(self.forge.server.requests), 30)
        self.assertEqual(self.forge.server.seen("/(pulls|merge_requests)/12"), [])

    def test_a_part_that_is_refused_is_left_out_and_a_wrong_address_is_named(self) -> None:
        pull = self.failing_pull()
        self.forge.faults.append(Fault("/(files|diffs)$", Answer(500, {}), times=99))
        self.assertRegex(self.explain(pull), "(?s)introduced.*going on without the files of PR 7")
        pull.number = 99
        self.assertIn("check the address", self.explain(pull, status=2))
