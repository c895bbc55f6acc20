"""The bot against real Gitea."""

import re
import unittest

from any_forge_actions import Actions
from any_forge_comments import Comments
from any_forge_explain import Explain
from any_forge_facts import Facts
from any_forge_faults import Faults
from gitea_server import REPO, workflow
from harness import FLUSH, PARSE, Case
from real_gitea import Gitea
from stand_in import HOUR, SECRET

MORE = ".gitea/workflows/more.yml"
MORE_TEXT = "name: More\non:{}\njobs:\n  more:\n    runs-on: host\n    steps: [run: make]\n"
# The others need runs that are old, or jobs that the fixed workflow lacks.
SHARED = {
    Comments: [
        "a_pull_goes_from_red_to_excused_to_green_in_one_comment",
        "a_post_that_gets_no_answer_is_not_made_again",
        "a_crash_while_posting_leaves_one_comment",
        "an_outside_check_is_listed_and_not_excused",
        "a_post_that_was_lost_is_made_after_a_wait",
        "a_deleted_comment_returns_only_for_a_new_head",
    ],
    Facts: [
        "a_missing_log_excuses_nothing_until_it_comes",
        "a_stack_is_compared_with_trunk_and_names_its_parent",
        "a_pass_on_a_rerun_shows_a_flake",
        "another_system_s_run_gets_its_base_and_a_comment",
    ],
    Actions: [
        "the_status_is_the_gate_s_answer",
        "only_a_maintainer_s_ruling_opens_the_gate",
        "a_job_that_is_required_beside_the_status_leaves_no_other_out",
        "a_green_status_that_someone_else_wrote_is_written_over",
        "a_breakage_excuses_only_where_the_target_has_it",
        "an_excuse_ends_when_trunk_drops_the_commit_that_broke_it",
        "jobs_that_passed_for_another_target_need_a_push_or_a_maintainer",
        "a_maintainer_excuses_their_own_pull_only_if_that_is_allowed",
        "the_doctor_compares_the_status_with_the_branch_s_protection",
    ],
    Faults: [
        "server_errors_and_hang_ups_lose_nothing",
        "files_that_cannot_be_listed_hold_up_nothing_and_the_doctor_names_them",
        "the_comment_says_when_the_status_cannot_be_written",
        "a_status_does_not_stay_green_when_the_pull_cannot_be_read",
        "rate_limits_are_waited_out",
        "a_long_limit_is_remembered",
        "the_bot_waits_for_the_daemon_and_follows_its_verdicts",
    ],
    Explain: [
        "a_pull_is_explained_with_no_daemon",
        "one_comment_is_posted_and_kept_up_to_date",
        "an_outside_check_that_alone_has_failed_gets_a_comment",
        "a_red_status_with_no_failure_in_sight_is_told_and_its_comment_is_kept",
        "a_base_that_was_not_built_is_judged_by_its_neighbours",
        "other_pulls_that_fail_alike_are_read",
        "a_part_that_is_refused_is_left_out_and_a_wrong_address_is_named",
    ],
}


class Reading(Case[Gitea]):
    """Tests that the stand-in forges pass, unchanged."""

    make_forge = Gitea


class Writing(Case[Gitea]):
    """More of those."""

    make_forge = Gitea


for suite, names in SHARED.items():
    for name in names:
        setattr(Reading if suite in (Facts, Faults) else Writing, "test_" + name, getattr(suite, "test_" + name))


class Particulars(Case[Gitea]):
    make_forge = Gitea

    def test_webhooks_bring_the_comment_and_its_edit(self) -> None:
        self.configure(listen="127.0.0.1:0", poll_seconds=HOUR)
        bot = self.start_bot()
        self.eventually(lambda: "history is filled in" in bot.output())
        url = "http://" + re.findall(r"webhooks on (\S+)", bot.output())[0] + "/gitea"
        events = ["push", "pull_request", "issue_comment", "status", "workflow_run", "workflow_job"]
        hook = {"type": "gitea", "active": True, "events": events}
        self.forge.real.api(
            "POST", REPO + "/hooks", {**hook, "config": {"url": url, "content_type": "json", "secret": SECRET}}
        )
        self.break_trunk()
        pull = self.failing_pull(1, FLUSH)
        self.await_comment(pull, "1/1 failed jobs: upstream")
        self.forge.reply(pull, pull.author, "/redcause off")
        self.await_comment(pull, "turned off")
        self.assertNotIn("refused", bot.output())

    def test_a_rerun_is_pending_while_it_waits_for_a_runner(self) -> None:
        pull = self.forge.open_pull(1)
        pipeline = self.forge.build_pull(pull, {"test": "success"})
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "success")
        self.forge.press_rerun(pipeline, "test")
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "pending")
        self.forge.take_rerun(pipeline, "test", "success")
        self.once()
        self.assertEqual([self.forge.status_of(pull.head), self.view(pull)["counts"]["jobs"]], ["success", 2])

    def test_a_head_that_merged_trunk_has_the_newer_base_and_all_its_files(self) -> None:
        files = {f"web/{number}.css": "rule" for number in range(105)}
        pull = self.forge.open_pull(1, files={**files, "z/parse.py": "pass"})
        broken = self.break_trunk()
        self.forge.clone.git("merge", "-q", "--no-edit", pull.head)
        self.forge.push(pull, on=self.forge.clone.git("rev-parse", "HEAD"))
        pipeline = self.forge.build_pull(pull, {"test": FLUSH})
        self.once()
        self.assertEqual([self.run_of(pipeline)[key] for key in ("base", "verdict")], [broken, "upstream"])
        pages = {request.get("page") for request in self.forge.server.seen("/1/files$")}
        self.assertEqual(pages, {"1", "2", "3"})

    def test_a_collaborator_is_told_what_it_lacks_and_passes_nothing(self) -> None:
        pull = self.failing_pull(1, PARSE)
        self.configure('status = "redcause"\nreruns_per_head = 1')
        self.assertIn("ok   acme/app: listing runs of Actions", self.run_bot("doctor"))
        self.forge.user = "collaborator"
        self.forge.real.add_collaborator("collaborator", "write")
        self.assertRegex(self.run_bot("doctor", status=1), "FAIL acme/app: listing runs.*administrator access")
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "failure")
        self.assertIn("warn acme/app: knowing who is a maintainer", self.run_bot("doctor", status=1))
        self.assertRegex(self.explain(pull, "--post", status=2), "not enough for listing runs.*administrator access")

    def test_a_job_that_deserves_a_rerun_is_left_to_the_button(self) -> None:
        pull = self.failing_pull(
            1, "fatal: unable to access 'https://git.example/': Could not resolve host: git.example"
        )
        self.configure("reruns_per_head = 1")
        self.assertRegex(self.once(), "going on without reruns: the API of Gitea 1.25.* use the button")
        self.assertRegex(self.run_bot("doctor"), "warn acme/app: rerunning jobs: .* use the button")
        self.assertEqual([self.forge.server.seen("/rerun"), "retry" in self.comment(pull).lower()], [[], True])

    def test_a_pull_that_breaks_a_workflow_s_file_does_not_pass(self) -> None:
        self.configure('status = "redcause"')
        text = "name: More\non:\n  pull_request:\n{}jobs:\n  more:\n    runs-on: host\n    steps:{}\n"
        broken, filtered = text.format("", " [run"), text.format("    paths: [src/*]\n", " [run: make]")
        pulls = [self.forge.open_pull(n, files={MORE: one}) for n, one in enumerate((broken, filtered), 1)]
        for pull in pulls:
            self.forge.build_pull(pull, {"test": "success"})
        self.once()
        self.assertEqual([self.forge.status_of(pull.head) for pull in pulls], ["failure", "success"])
        self.assertIn(MORE, self.comment(pulls[0]))

    def land_more(self, trigger: str) -> None:
        self.forge.build(self.forge.land_files({MORE: MORE_TEXT.format(trigger)}), {})
        self.configure('status = "redcause"')

    def test_a_slip_in_a_trigger_holds_the_pull_until_a_maintainer_accepts_it(self) -> None:
        self.land_more("\n  pull_request:\n    branches: [ma*]\n  push:\n    paths: [src/*]")
        pull = self.failing_pull(1, "success", files={MORE: MORE_TEXT.format("\n  pull_requests:")})
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "failure")
        self.assertIn(f"`{MORE}` did not start", self.comment(pull))
        self.assertNotRegex(self.comment(pull), "(?i)outside|retry")
        self.forge.reply(pull, "maintainer", f"/redcause accept {pull.head}")
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "success")

    def test_a_workflow_that_is_not_meant_for_the_pull_holds_nothing(self) -> None:
        trigger = "\n  pull_request:\n    branches:\n    - release"
        self.land_more(trigger)
        edits = [
            {MORE: MORE_TEXT.format(trigger + "\n    - stable")},
            {".gitea/workflows/new.yml": MORE_TEXT.format("\n  pull_request:\n    branches-ignore: [main]")},
            {".github/workflows/mirror.yml": MORE_TEXT.format(" [pull_request]")},
        ]
        pulls = [self.failing_pull(number, "success", files=files) for number, files in enumerate(edits, 1)]
        self.once()
        self.assertEqual([self.forge.status_of(pull.head) for pull in pulls], ["success"] * 3)

    def test_a_pull_that_hides_the_other_folder_s_workflows_is_held(self) -> None:
        self.forge.clone.git("mv", ".gitea", ".github")
        self.forge.build(self.forge.land_files({}), {})
        self.forge.jobs = ("more",)
        pull = self.forge.open_pull(1, files={MORE: MORE_TEXT.format(" [pull_request]")})
        self.forge.runner.finish(self.forge.take_all("more", 1)[0], "success", "collected 12 items")
        self.configure('status = "redcause"')
        self.once()
        self.assertIn("`.github/workflows/ci.yml` did not start", self.comment(pull))

    def test_a_stacked_pull_that_gitea_moves_is_held_however_long_its_timeline(self) -> None:
        lower = self.failing_pull(1, "success")
        upper = self.failing_pull(2, "success", on=lower.head, target=lower.branch)
        for _ in range(55):
            self.forge.real.api("POST", REPO + "/issues/2/comments", {"body": "A remark"})
        merge = {"Do": "merge", "delete_branch_after_merge": True}
        self.eventually(lambda: self.forge.real.attempt("POST", REPO + "/pulls/1/merge", merge)[0] == 200)
        self.eventually(lambda: self.forge.real.api("GET", REPO + "/pulls/2")["base"]["ref"] == "main")
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual(self.forge.status_of(upper.head), "failure")
        self.assertIn("another target branch. Push a new commit", self.comment(upper))

    def test_a_failed_run_that_is_deleted_before_it_is_read_still_blocks(self) -> None:
        self.land_more(" [pull_request]")
        pull = self.failing_pull(1, "success")
        task = self.forge.take_all("more", 1)[0]
        self.forge.runner.finish(task, "failure", PARSE)
        self.forge.real.api("DELETE", f"{REPO}/actions/runs/{task.run}")
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "failure")
        self.assertIn("`More / more` failed in a run that was deleted", self.comment(pull))

    def test_a_new_pull_on_the_same_commit_keeps_the_failure_of_a_job_that_it_does_not_run(self) -> None:
        self.land_more("\n  pull_request:\n    types: [synchronize]")
        first = self.failing_pull(1, "success")
        self.forge.push(first)
        self.forge.build_pull(first, {})
        self.forge.runner.finish(self.forge.take_all("more", 1)[0], "failure", PARSE)
        self.forge.close_pull(first)
        second = self.forge.propose_again(first, 2)
        self.forge.build_pull(second, {})
        self.once()
        self.assertEqual(self.forge.status_of(second.head), "failure")
        self.assertIn("`More / more` failed on this commit in PR 1", self.comment(second))

    def test_a_pass_in_a_workflow_of_the_same_name_or_from_the_target_is_no_retry(self) -> None:
        text = "name: More\non: [pull_request, pull_request_target]\n"
        text += "jobs:\n  more:\n    runs-on: host\n    steps: [run: make]\n"
        namesake = text.replace(", pull_request_target", "")
        self.forge.tip = self.forge.clone.push(
            "main", self.root, {MORE: text, MORE.replace("more", "same"): namesake}, "More"
        )
        self.forge.build(self.forge.tip, {})
        pull = self.forge.open_pull(1)
        self.forge.build_pull(pull, {})
        # Gitea makes the runs of the PR's own files first, in the order of their names.
        for task, result in zip(self.forge.take_all("more", 3), ("failure", "success", "success"), strict=True):
            self.forge.runner.finish(task, result, PARSE if result == "failure" else "collected 12 items")
        self.configure('status = "redcause"')
        self.once()
        jobs = [(job["job"], job["verdict"]) for job in self.view(pull)["jobs"] if "More" in job["job"]]
        self.assertEqual([len({name for name, _ in jobs}), len(jobs), "flaky" in str(jobs)], [2, 2, False])
        self.assertEqual(self.forge.status_of(pull.head), "failure")

    def test_three_failed_jobs_among_sixty_take_at_most_thirty_requests(self) -> None:
        names = self.forge.jobs = ("test", *(f"check-{a}{b}" for a in "abcdef" for b in "abcdefghij"))[:60]
        self.forge.tip = self.forge.clone.push("main", self.root, workflow(**dict.fromkeys(names, "make")), "Sixty")
        self.forge.build(self.forge.tip, {})
        broken: dict[str, str | None] = {"check-aa": FLUSH, "check-ab": FLUSH}
        self.forge.build(self.forge.land(), broken)
        pull = self.forge.open_pull(1)
        self.forge.build_pull(pull, {**broken, "test": PARSE})
        self.explain(pull, "--post")
        print("gitea", len(self.forge.server.requests), "requests")
        self.assertLessEqual(len(self.forge.server.requests), 30)
        self.assertRegex(self.comment(pull), "(?s)1/3.*introduced.*2/3.*upstream")


if __name__ == "__main__":
    unittest.main(defaultTest=["Reading", "Writing", "Particulars"])
