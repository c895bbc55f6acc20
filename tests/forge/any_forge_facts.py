"""The facts that the bot brings in, on every forge."""

from harness import FLUSH, LOG, PARSE, Case, Forge
from loopback_server import Answer, Fault
from stand_in import DAY, HOUR, ago, iso


class Facts(Case[Forge]):
    def test_the_base_is_the_one_that_was_built(self) -> None:
        pull = self.forge.open_pull(7)
        broken = self.break_trunk()
        merged = self.forge.build_pull(pull, {"test": FLUSH, "lint": "success"})
        alone = self.forge.build_pull(self.forge.open_pull(8, on=self.root), {"test": FLUSH}, base="")
        green = self.forge.build_pull(self.forge.open_pull(9), {"lint": "success"})
        self.forge.land()
        self.once()
        self.assertEqual([self.run_of(merged)[key] for key in ("base", "verdict", "pr")], [broken, "upstream", 7])
        self.assertEqual([self.run_of(merged, 1)["base"], self.run_of(green)["base"]], [broken, broken])
        self.assertEqual([self.run_of(alone)["base"], self.run_of(alone)["commit"]], [self.root, alone.sha])

    def test_a_fork_s_main_is_not_trunk(self) -> None:
        pull = self.failing_pull(fork=True, branch="main")
        self.forge.build(self.root, {"test": PARSE}, event="issue_comment")
        self.once()
        self.assertIn("introduced by this PR", self.comment(pull))
        self.assertEqual([(one["pr"], one["branch"]) for one in self.verdicts()], [(7, None)])
        self.assertEqual(self.ask("/v1/windows")["windows"], [])

    def test_a_branch_s_run_belongs_to_its_pull(self) -> None:
        broken = self.break_trunk()
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build(pull.head, {"test": FLUSH}, branch=pull.branch)
        self.once()
        self.assertEqual([self.run_of(pipeline)[key] for key in ("pr", "base")], [7, broken])
        self.assertIn("upstream", self.comment(pull))

    def test_a_branch_s_later_pass_does_not_hide_its_pull_s_failure(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"test": PARSE}, age=200)
        self.forge.build(pull.head, {"test": "success", "lint": "success"}, branch=pull.branch)
        self.once()
        self.assertEqual([one["run"] for one in self.view(pull)["gate"]["blocking"]], [str(pipeline.jobs[0].id)])
        self.assertEqual([self.run_of(pipeline)["verdict"], self.view(pull)["counts"]["passed"]], ["introduced", 1])

    def test_a_pull_s_job_replaces_its_branch_s_unless_it_is_skipped(self) -> None:
        for number, age in ((7, 0), (8, 400)):
            pull = self.forge.open_pull(number, age=900)
            self.forge.build(pull.head, {"test": "success", "lint": "success"}, age=200, branch=pull.branch)
            self.once()
            pipeline = self.forge.build_pull(pull, {"test": f"{PARSE} {'x' * number}", "lint": "skipped"}, age=age)
            self.once()
            self.assertEqual([one["run"] for one in self.view(pull)["gate"]["blocking"]], [str(pipeline.jobs[0].id)])
            self.assertEqual(self.view(pull)["counts"]["passed"], 1)

    def test_a_branch_s_job_counts_again_when_its_pull_s_is_skipped_after_waiting(self) -> None:
        for number, outcome, is_first in ((7, PARSE, False), (8, "success", False), (9, "success", True)):
            pull = self.forge.open_pull(number)
            if is_first:
                self.forge.build(pull.head, {"test": outcome}, age=200, branch=pull.branch)
                self.once()
            waiting = self.forge.build_pull(pull, {"test": None, "lint": "success"})
            self.once()
            if not is_first:
                self.forge.build(pull.head, {"test": outcome}, branch=pull.branch)
                self.once()
            self.forge.finish(waiting, waiting.jobs[0], "skipped")
            self.once()
            blocking = [one["why"] for one in self.view(pull)["gate"]["blocking"]]
            self.assertEqual(blocking, ["introduced"] if outcome == PARSE else [], number)

    def test_a_partial_rerun_repeats_only_what_ran(self) -> None:
        pull = self.forge.open_pull(7, age=DAY)
        pipeline = self.forge.build_pull(pull, {"test": FLUSH, "lint": "success", "docs": PARSE}, age=3 * HOUR)
        self.once()
        self.forge.rerun(pipeline, {"test": "success"})
        self.once()
        attempts = {job["job"]: job["attempt"] for job in self.view(pull)["jobs"]}
        self.assertEqual(attempts, {self.forge.name_of(job): 1 + (job == "test") for job in ("test", "lint", "docs")})
        self.assertEqual(len(self.verdicts()), 2)
        self.assertEqual(self.run_of(pipeline)["verdict"], "flaky")

    def test_the_rerun_of_an_old_pipeline_is_found(self) -> None:
        pull = self.forge.open_pull(7, age=6 * DAY)
        pipeline = self.forge.build_pull(pull, {"test": "success"}, age=5 * DAY)
        self.once()
        self.forge.rerun(pipeline, {"test": PARSE})
        self.once()
        self.assertEqual(self.view(pull)["counts"]["failed"], 1)

    def test_another_system_s_run_gets_its_base_and_a_comment(self) -> None:
        base = self.forge.land()
        self.forge.build(base, {"test": "success", "lint": "success"})
        pull = self.forge.open_pull(7)
        run = {"type": "run", "repo": "acme/app", "job": "other / test", "conclusion": "failure", "log": FLUSH}
        run["finished_at"] = str(iso(ago(0)))
        self.ask("/v1/events", {**run, "id": "1", "commit": base, "branch": "main"})
        self.ask("/v1/events", {**run, "id": "2", "commit": pull.head, "pr": 7})
        self.ask("/v1/events", {**run, "id": "3", "job": "claim", "commit": pull.head, "pr": 7, "source": "job"})
        self.once()
        runs = [self.ask(f"/v1/run?repo=acme/app&id={number}") for number in (2, 3)]
        self.assertEqual([runs[0]["base"], runs[0]["verdict"], runs[1]["source"]], [base, "upstream", "job"])
        self.assertIn("upstream", self.comment(pull))

    def test_a_later_pipeline_replaces_an_earlier_one_s_reruns(self) -> None:
        pull = self.forge.open_pull(7)
        first = self.forge.build_pull(pull, {"test": PARSE}, age=400)
        self.forge.add_job(first, "test", "success", age=300, attempt=2)
        self.once()
        self.forge.build_pull(pull, {"test": PARSE})
        self.once()
        self.assertEqual(self.view(pull)["counts"]["failed"], 1)

    def test_a_head_that_was_replaced_unseen_is_not_the_newest(self) -> None:
        pull = self.forge.open_pull(7)
        old = self.forge.build_pull(pull, {"test": PARSE})
        self.forge.push(pull)
        old.created = pull.updated + 2
        self.once()
        self.assertEqual(self.view(pull)["head"], pull.head)
        self.assertTrue(self.run_of(old)["superseded"])
        self.assertEqual(self.comment(pull), "")

    def test_timeouts_lost_runners_and_cancellations_are_told_apart(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"slow": "timed_out", "gone": "lost", "stopped": "cancelled"})
        self.once()
        slow, gone, stopped = (self.run_of(pipeline, index) for index in range(3))
        self.assertEqual([slow["conclusion"], stopped["conclusion"]], ["timed_out", "cancelled"])
        self.assertEqual([gone["lost"], gone["failures"][0]["kind"], slow["lost"]], [True, "infra", False])

    def test_an_expired_log_is_not_asked_for_again(self) -> None:
        self.break_trunk()
        expired = self.forge.build_pull(self.forge.open_pull(8, age=DAY), {"test": FLUSH}, age=2 * HOUR)
        self.forge.faults += [Fault(f"{expired.jobs[0].id}{LOG}", Answer(410, {"message": "Server Error"}))]
        self.once()
        self.once()
        self.assertEqual(self.run_of(expired)["verdict"], "unknown")

    def test_a_missing_log_excuses_nothing_until_it_comes(self) -> None:
        self.break_trunk()
        late = self.forge.build_pull(self.forge.open_pull(7), {"test": FLUSH})
        self.forge.faults.append(Fault(f"/{late.jobs[0].id}{LOG}", Answer(404, {}), times=99))
        self.once()
        self.assertEqual(self.run_of(late)["verdict"], "unknown")
        self.forge.faults.clear()
        self.once()
        self.assertEqual(self.run_of(late)["verdict"], "upstream")

    def test_a_pass_on_a_rerun_shows_a_flake(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"test": FLUSH, "lint": "success"}, age=200)
        self.once()
        self.forge.rerun(pipeline, {"test": "success"})
        self.once()
        self.assertEqual([self.run_of(pipeline)["verdict"], self.run_of(pipeline, 2)["attempt"]], ["flaky", 2])
        self.assertEqual([self.view(pull)["gate"]["pass"], self.view(pull)["counts"]["jobs"]], [True, 2])

    def test_a_job_whose_pipeline_is_deleted_ends(self) -> None:
        pipeline = self.forge.build_pull(self.forge.open_pull(7), {"test": None})
        self.once()
        self.assertIsNone(self.run_of(pipeline)["conclusion"])
        del self.forge.pipelines[pipeline.id]
        self.once()
        self.assertEqual(self.run_of(pipeline)["conclusion"], "cancelled")

    def test_a_stack_is_compared_with_trunk_and_names_its_parent(self) -> None:
        lower = self.failing_pull(7)
        upper = self.forge.open_pull(8, on=lower.head, target=lower.branch)
        pipeline = self.forge.build_pull(upper, {"test": PARSE}, base=lower.head)
        self.once()
        self.assertEqual([self.run_of(pipeline)[key] for key in ("base", "verdict")], [self.root, "introduced"])
        self.assertRegex(self.run_of(pipeline)["explanation"], r"\b7\b")

    def test_ghstack_s_list_names_the_parent(self) -> None:
        lower = self.failing_pull(7)
        listed = "Stack from [ghstack](https://example.com) (oldest at bottom):\r\n* #10\r\n* __->__ #9\r\n* #7\r\n"
        upper = self.forge.open_pull(9, on=lower.head, target="gh/author/2/base", body=listed)
        pipeline = self.forge.build_pull(upper, {"test": PARSE}, base=lower.head)
        self.once()
        self.assertEqual([self.run_of(pipeline)[key] for key in ("base", "verdict")], [self.root, "introduced"])
        self.assertRegex(self.run_of(pipeline)["explanation"], r"\b7\b")

    def test_a_reland_is_not_excused_by_what_its_original_broke(self) -> None:
        original = self.forge.open_pull(7, age=4 * HOUR, state="closed")
        bad = self.break_trunk(3 * HOUR, "Change\n\nPull Request resolved: https://github.example/acme/app/pull/7")
        revert = self.forge.land('Revert "Change"\n\nReverts acme/app#7', age=2 * HOUR)
        self.forge.build(revert, {"test": "success"}, age=HOUR)
        same = self.forge.open_pull(8, files={name: "@@ -9 +9 @@\n+ rule 7" for name in original.files})
        named = self.forge.open_pull(9, title='Reland "Change (#7)"')
        pipelines = [self.forge.build_pull(pull, {"test": FLUSH}) for pull in (same, named)]
        self.once()
        self.assertEqual(self.view(original)["state"], "merged")
        window = self.ask("/v1/windows")["windows"][0]
        self.assertEqual([window["culprit"], window["reverted_by"], window["suspects"][0]["pr"]], [bad, revert, 7])
        self.assertEqual([self.run_of(one)["reason"] for one in pipelines], ["reverted_landing"] * 2)

    def test_trunk_is_its_first_parents_however_long_the_gap(self) -> None:
        self.once()
        for number in range(10, 14):
            pull = self.forge.open_pull(number, on=self.root, state="merged")
            bad = self.forge.land("Merge a branch", age=500, merges=pull.head)
            self.forge.commits[bad].pull = number
        self.forge.build(bad, {"test": FLUSH})
        self.once()
        suspects = self.ask("/v1/windows")["windows"][0]["suspects"]
        self.assertEqual([(one["pr"], one["author"]) for one in suspects], [(n, f"author{n}") for n in range(10, 14)])

    def test_a_queue_s_run_is_trunk_s_only_once_it_lands(self) -> None:
        pull = self.forge.open_pull(7)
        self.forge.build_pull(pull, {"test": "success"}, age=300)
        queued = self.forge.build_in_queue(pull, {"test": FLUSH})
        self.once()
        self.assertEqual([self.view(pull)["head"], self.ask("/v1/windows")["windows"]], [pull.head, []])
        self.assertIn("failed in the merge queue", self.comment(pull))
        self.forge.tip = queued.sha
        self.once()
        self.assertEqual(self.ask("/v1/windows")["windows"][0]["first_bad"], queued.sha)
