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
