"""The bot against a stand-in GitLab."""

import base64
import hmac
import unittest

import any_forge_actions
import any_forge_comments
import any_forge_explain
import any_forge_facts
import any_forge_faults
from gitlab_stand_in import GitLab
from harness import FLUSH, PARSE, Case


class Facts(any_forge_facts.Facts[GitLab]):
    make_forge = GitLab


class Comments(any_forge_comments.Comments[GitLab]):
    make_forge = GitLab


class Actions(any_forge_actions.Actions[GitLab]):
    make_forge = GitLab


class Faults(any_forge_faults.Faults[GitLab]):
    make_forge = GitLab


class Explain(any_forge_explain.Explain[GitLab]):
    make_forge = GitLab


class Particulars(Case[GitLab]):
    make_forge = GitLab

    def test_a_child_pipeline_s_jobs_count_and_allowed_failures_do_not_block(self) -> None:
        pull = self.forge.open_pull(7)
        parent = self.forge.build_pull(pull, {"optional": PARSE}, base="")
        self.forge.children[parent.id] = self.forge.build(pull.head, {"test": PARSE}, event="parent_pipeline")
        self.once()
        self.assertEqual([one["job"] for one in self.view(pull)["gate"]["blocking"]], ["deep / test"])

    def test_a_child_pipeline_that_never_ran_blocks(self) -> None:
        self.break_trunk()
        pull = self.forge.open_pull(7)
        self.forge.skipped_triggers.add(self.forge.build_pull(pull, {"test": FLUSH}).id)
        self.once()
        self.assertEqual(
            [(one["job"], one["why"]) for one in self.view(pull)["gate"]["blocking"]], [("deep", "skipped")]
        )

    def test_a_skipped_job_that_runs_after_all_is_pending_and_then_one_run(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"build": "lost", "test": "skipped"})
        self.once()
        self.forge.rerun(pipeline, {"build": "success"})
        self.forge.finish(pipeline, pipeline.jobs[1], None)
        self.once()
        self.assertEqual([one["why"] for one in self.view(pull)["gate"]["blocking"]], ["running"])
        self.forge.finish(pipeline, pipeline.jobs[1], "success")
        self.once()
        self.assertEqual(self.view(pull)["counts"]["passed"], 2)
        self.assertEqual(self.run_of(pipeline, 1)["conclusion"], "success")

    def test_a_signing_token_is_checked_against_the_body(self) -> None:
        key = b"a key of thirty-two bytes, or so"
        token = "whsec_" + base64.b64encode(key).decode()
        (self.folder / "secret").write_text(token)
        deliver = self.listening_bot()
        body = self.forge.webhook(self.forge.open_pull(7))[1]
        signature = base64.b64encode(hmac.digest(key, b"id.1700000000." + body, "sha256")).decode()
        headers = {"webhook-id": "id", "webhook-timestamp": "1700000000", "webhook-signature": f"v1,old v1,{signature}"}
        deliveries = [(headers, body), (headers, body + b" "), ({"X-Gitlab-Token": token}, body)]
        self.assertEqual(list(map(deliver, deliveries)), [202, 403, 403])

    def test_the_doctor_names_a_missing_scope(self) -> None:
        self.assertIn("comments come from redcause-bot", self.run_bot("doctor"))
        self.forge.scopes = ["read_api"]
        self.assertIn("FAIL acme/app: the scope api", self.run_bot("doctor", status=1))
        self.assertEqual(self.forge.writes(), [])


if __name__ == "__main__":
    unittest.main()
