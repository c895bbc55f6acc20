"""The bot against real Gitea."""

import re
import unittest

from any_forge_actions import Actions
from any_forge_comments import Comments
from any_forge_explain import Explain
from any_forge_facts import Facts
from any_forge_faults import Faults
from gitea_server import REPO
from harness import FLUSH, PARSE, Case
from real_gitea import Gitea
from stand_in import HOUR, SECRET

# The others need runs that are old, or jobs that the fixed workflow lacks.
SHARED = {
    Comments: [
        "a_pull_goes_from_red_to_excused_to_green_in_one_comment",
        "a_post_that_gets_no_answer_is_not_made_again",
        "a_crash_while_posting_leaves_one_comment",
        "an_outside_check_is_listed_and_not_excused",
    ],
    Facts: [
        "a_missing_log_excuses_nothing_until_it_comes",
        "a_stack_is_compared_with_trunk_and_names_its_parent",
        "a_pass_on_a_rerun_shows_a_flake",
        "another_system_s_run_gets_its_base_and_a_comment",
    ],
    Actions: ["the_status_is_the_gate_s_answer", "only_a_maintainer_s_ruling_opens_the_gate"],
    Faults: [
        "server_errors_and_hang_ups_lose_nothing",
        "files_that_cannot_be_listed_hold_up_nothing_and_the_doctor_names_them",
        "the_comment_says_when_the_status_cannot_be_written",
    ],
    Explain: [
        "a_pull_is_explained_with_no_daemon",
        "one_comment_is_posted_and_kept_up_to_date",
        "a_base_that_was_not_built_is_judged_by_its_neighbours",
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
        files = {f"web/{number}.css": "rule" for number in range(45)}
        pull = self.forge.open_pull(1, files={**files, "z/parse.py": "pass"})
        broken = self.break_trunk()
        self.forge.clone.git("merge", "-q", "--no-edit", pull.head)
        self.forge.push(pull, on=self.forge.clone.git("rev-parse", "HEAD"))
        pipeline = self.forge.build_pull(pull, {"test": FLUSH})
        self.once()
        self.assertEqual([self.run_of(pipeline)[key] for key in ("base", "verdict")], [broken, "upstream"])
        pages = [request.get("page") for request in self.forge.server.seen("/1/files$")]
        self.assertEqual(pages, ["1", "2", "3"])

    def test_a_collaborator_is_told_what_it_lacks_and_passes_nothing(self) -> None:
        pull = self.failing_pull(1, PARSE)
        self.configure('status = "redcause"\nreruns_per_head = 1')
        self.assertIn("ok   acme/app: listing runs of Actions", self.run_bot("doctor"))
        self.forge.user = "collaborator"
        self.forge.real.add_collaborator("collaborator", "write")
        self.assertRegex(self.run_bot("doctor", status=1), "FAIL acme/app: listing runs.*administrator access")
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "failure")


if __name__ == "__main__":
    unittest.main(defaultTest=["Reading", "Writing", "Particulars"])
