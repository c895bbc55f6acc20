"""The bot against a stand-in GitHub."""

import base64
import json
import subprocess
import unittest

import any_forge_actions
import any_forge_comments
import any_forge_explain
import any_forge_facts
import any_forge_faults
from github_stand_in import GitHub
from harness import FLUSH, PARSE, Case
from loopback_server import Answer, Fault, Request, Route
from stand_in import HOUR, Pull, ago, iso


class Facts(any_forge_facts.Facts[GitHub]):
    make_forge = GitHub


class Comments(any_forge_comments.Comments[GitHub]):
    make_forge = GitHub


class Actions(any_forge_actions.Actions[GitHub]):
    make_forge = GitHub


class Faults(any_forge_faults.Faults[GitHub]):
    make_forge = GitHub


class Explain(any_forge_explain.Explain[GitHub]):
    make_forge = GitHub


class Particulars(Case[GitHub]):
    make_forge = GitHub

    def test_jobs_of_one_name_in_two_workflows_are_two_jobs(self) -> None:
        pull = self.forge.open_pull(7)
        self.forge.build_pull(pull, {"test": PARSE}, age=200)
        self.forge.build_pull(pull, {"test": "success"}, workflow="Docs")
        self.forge.build_pull(pull, {}, workflow="Broken")
        self.once()
        verdicts = {job["job"]: job["verdict"] for job in self.view(pull)["jobs"]}
        self.assertEqual(verdicts, {"CI / test": "introduced", "Docs / test": None, "Broken": "unknown"})
        self.assertEqual({one.headers.get("authorization") for one in self.forge.storage.requests}, {None})

    def test_a_pass_in_a_workflow_of_the_same_name_or_from_the_target_is_no_retry(self) -> None:
        for number, other in enumerate(({"workflow": "CI#2"}, {"event": "pull_request_target"}), 7):
            pull = self.forge.open_pull(number)
            failed = self.forge.build_pull(pull, {"test": PARSE if number == 7 else FLUSH}, age=200)
            self.once()
            self.forge.build_pull(pull, {"test": "success"}, 0, **other)
            self.once()
            self.assertEqual([self.run_of(failed)["verdict"], self.view(pull)["gate"]["pass"]], ["introduced", False])

    def test_legs_that_share_a_name_do_not_hide_each_other(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"test": PARSE}, age=50)
        self.forge.add_job(pipeline, "test", "success")
        self.once()
        self.assertEqual([job["verdict"] == "flaky" for job in self.view(pull)["jobs"]], [False, False])
        self.assertFalse(self.view(pull)["gate"]["pass"])

    def test_a_token_that_cannot_read_checks_still_reports_jobs(self) -> None:
        self.forge.faults.append(Fault("/check-runs", Answer(403, {"message": "Resource not accessible"}), times=99))
        pipeline = self.forge.build_pull(self.forge.open_pull(7), {"gone": "lost", "slow": "timed_out"})
        self.once()
        self.assertEqual(
            [self.run_of(pipeline)["verdict"], self.run_of(pipeline, 1)["conclusion"]], ["unknown", "cancelled"]
        )

    def test_branch_protection_says_which_jobs_are_required(self) -> None:
        self.forge.required = ["lint", "build"]
        pull = self.failing_pull()
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual(
            [(one["job"], one["why"]) for one in self.view(pull)["gate"]["blocking"]], [("build", "not_started")]
        )
        self.assertEqual(self.forge.status_of(pull.head), "pending")

    def test_a_queue_s_commit_gets_a_status(self) -> None:
        self.break_trunk()
        outcomes = ["success", FLUSH, PARSE, None]
        queued = [self.forge.build_in_queue(self.forge.open_pull(n), {"test": o}) for n, o in enumerate(outcomes, 7)]
        self.configure('status = "redcause"\ncomment = false')
        self.once()
        self.assertEqual(
            [self.forge.status_of(run.sha) for run in queued], ["success", "success", "failure", "pending"]
        )

    def test_a_queue_s_status_is_as_strict_as_the_gate(self) -> None:
        self.forge.required = ["test"]
        self.break_trunk()
        cases: list[tuple[dict[str, str | None], str]] = [
            ({"lint": "success"}, "pending"),
            ({"lint": PARSE, "test": "skipped"}, "failure"),
            ({"lint": PARSE, "test": FLUSH}, "failure"),
            ({"lint": PARSE, "test": "success"}, "success"),
        ]
        queued = []
        for number, (jobs, _) in enumerate(cases, 7):
            pull = self.forge.open_pull(number)
            self.forge.build_pull(pull, {"test": "success", "lint": "success"}, age=100)
            queued.append(self.forge.build_in_queue(pull, jobs))
        self.configure('status = "redcause"\ncomment = false')
        self.once()
        self.assertEqual([self.forge.status_of(run.sha) for run in queued], [status for _, status in cases])

    def test_two_retries_beside_a_real_failure_are_rerun_in_turn(self) -> None:
        pipeline = self.forge.build_pull(self.forge.open_pull(7), {"a": "lost", "b": "lost", "test": PARSE})
        self.configure("reruns_per_head = 5\ncomment = false")
        self.once()
        self.forge.finish(pipeline, pipeline.jobs[-1], "success")
        self.once()
        self.assertEqual(self.forge.reruns, ["a", "b"])

    def test_more_runs_than_a_list_holds_are_all_found(self) -> None:
        self.forge.most_listed = 3
        for index in range(8):
            self.forge.build(self.root, {f"recent {index}": PARSE}, age=index * 30)
            self.forge.build(self.root, {f"old {index}": PARSE}, age=(index + 3) * HOUR)
        self.once()
        self.assertEqual(len(self.verdicts()), 16)

    def test_a_secondary_limit_pauses_and_another_403_does_not(self) -> None:
        self.forge.faults.append(Fault("/pulls$", Answer(403, {"message": "Resource not accessible"})))
        self.assertNotIn("rate limit", self.once())
        self.forge.faults.append(Fault("/pulls$", Answer(403, {"message": "You have exceeded a secondary rate limit"})))
        bot = self.start_bot()
        self.eventually(lambda: "rate limit at" in bot.output())
        self.assertEqual([bot.stop(), self.forge.server.requests[-1].path], [0, "/api/v3/repos/acme/app/pulls"])

    def test_explain_keeps_to_thirty_requests_over_many_workflows_and_an_old_base(self) -> None:
        self.forge.page_size = 100
        workflows = ["Unit", "System", "Lint", "Docs", "Arm", "Mac"]

        def jobs_of(workflow: str, failure: str) -> dict[str, str | None]:
            return {f"part {a}": failure if a == "a" and workflow in workflows[:3] else "success" for a in "abcdefghij"}

        for age in range(120, 0, -1):
            sha = self.forge.land(age=age * 100 + 200)
            if age == 110:
                pull = self.forge.open_pull(7, age=HOUR)
            for workflow in workflows:
                self.forge.build(sha, jobs_of(workflow, FLUSH if age > 20 else "success"), age * 100, workflow=workflow)
                if age == 110:
                    self.forge.build_pull(pull, jobs_of(workflow, FLUSH), workflow=workflow)
        self.explain(pull, "--post")
        self.assertIn("3/3 failed jobs: upstream", self.comment(pull))
        self.assertLessEqual(len(self.forge.server.requests), 30, [one.path for one in self.forge.server.requests])

    def test_an_idle_poll_costs_nothing(self) -> None:
        bot = self.start_bot()
        self.eventually(lambda: "history is filled in" in bot.output())
        costs: dict[int, int] = {}

        def two_polls_were_free() -> bool:
            polls = len(self.forge.server.seen("app/pulls$"))
            return costs.setdefault(polls, self.forge.charged) == costs.get(polls - 2)

        self.eventually(two_polls_were_free)

    def test_a_workflow_s_own_token_finds_its_comment(self) -> None:
        self.forge.login = "github-actions[bot]"
        self.forge.faults.append(Fault("/user$", Answer(403, {"message": "Resource not accessible"}), times=9))
        pull = self.failing_pull()
        self.forge.reply(pull, self.forge.login, "Another workflow's comment")
        own = self.forge.reply(pull, self.forge.login, "<!-- redcause -->\n\nOutdated")
        self.once()
        self.assertEqual([len(pull.comments), own.edits], [2, 1])

    def test_the_doctor_names_a_missing_right(self) -> None:
        self.configure('status = "redcause"\nreruns_per_head = 1')
        self.assertIn("ok   acme/app: Actions: write", self.run_bot("doctor"))
        needs = {"X-Accepted-GitHub-Permissions": "statuses=write"}
        self.forge.faults.append(Fault("/statuses/", Answer(403, {"message": "Resource not accessible"}, needs)))
        self.assertRegex(self.run_bot("doctor", status=1), "FAIL acme/app: Commit statuses: write.*statuses=write")
        self.assertEqual([self.forge.checks, self.forge.reruns], [[], []])
        self.forge.tokens.clear()
        self.assertRegex(self.run_bot("doctor", status=1), "FAIL acme/app.*401: Bad credentials")


class Oddities(Case[GitHub]):
    """What GitHub's own description, and its users' reports, say that it does."""

    make_forge = GitHub

    def blockers(self, pull: Pull) -> list[tuple[str, str]]:
        return [(one["job"], one["why"]) for one in self.view(pull)["gate"]["blocking"]]

    def test_one_branch_s_pass_for_one_target_does_not_replace_its_failure_for_another(self) -> None:
        first = self.forge.open_pull(7)
        second = self.forge.open_pull(8, branch=first.branch, target="release")
        second.head = first.head
        failed = self.forge.build_pull(second, {"test": PARSE}, age=200)
        self.forge.build_pull(first, {"test": "success"})
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual([self.blockers(first), self.blockers(second)], [[], [("CI / test", "introduced")]])
        self.assertEqual([self.run_of(failed)["pr"], self.forge.status_of(first.head)], [8, "failure"])
        second.state = "closed"
        self.forge.touch(second)
        self.once()
        self.assertEqual(self.forge.status_of(first.head), "success")

    def test_runs_whose_pull_no_log_names_replace_nothing(self) -> None:
        first = self.forge.open_pull(7)
        second = self.forge.open_pull(8, branch=first.branch, target="release")
        second.head = first.head
        self.forge.build_pull(second, {"test": PARSE}, age=200, base="")
        self.forge.build_pull(first, {"test": "success"}, base="")
        self.once()
        self.assertEqual([self.view(pull)["gate"]["pass"] for pull in (first, second)], [False, False])

    def test_a_status_with_an_emoji_is_written_at_once(self) -> None:
        pull = self.forge.open_pull(7)
        self.forge.build_pull(pull, {"\U0001f9ea test": PARSE})
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual([check.text[:13] for check in self.forge.checks], ["`CI / ? test`"])

    def test_a_run_that_awaits_approval_blocks_and_is_not_polled(self) -> None:
        pull = self.forge.open_pull(7, fork=True)
        self.forge.build_pull(pull, {"label": "success"}, workflow="Labels")
        waiting = self.forge.build_pull(pull, {}, conclusion="action_required")
        self.once()
        self.assertEqual(self.blockers(pull), [("CI", "running")])
        asked = len(self.forge.server.seen(f"/runs/{waiting.id}"))
        self.once()
        self.assertEqual(len(self.forge.server.seen(f"/runs/{waiting.id}")), asked)
        waiting.conclusion = None
        self.forge.add_job(waiting, "test", "success")
        self.once()
        self.assertEqual(self.blockers(pull), [])

    def test_jobs_that_never_started_block_only_until_a_later_run(self) -> None:
        for number, late in ((7, False), (8, True)):
            pull = self.forge.open_pull(number, age=900)
            if late:
                self.forge.build_pull(pull, {"test (linux)": "success"})
                self.once()
            cancelled = self.forge.build_pull(pull, {"test (${{ matrix.os }})": "cancelled"}, age=400)
            cancelled.jobs[0].has_runner = False
            self.forge.build_pull(pull, {}, age=600)
            self.once()
            if not late:
                self.assertIn(("CI", "cancelled"), self.blockers(pull))
                self.forge.build_pull(pull, {"test (linux)": "success"})
                self.once()
            self.assertEqual(self.blockers(pull), [])

    def test_a_completed_run_s_queued_job_is_not_waited_for(self) -> None:
        pulls = [self.forge.open_pull(7), self.forge.open_pull(8)]
        for pull, conclusion in zip(pulls, ("success", "cancelled")):
            pipeline = self.forge.build_pull(pull, {"test": "success", "extra": None}, conclusion=conclusion)
            pipeline.jobs[1].has_runner = False
        self.once()
        self.assertEqual(list(map(self.blockers, pulls)), [[], [("CI", "cancelled")]])

    def test_a_job_that_may_fail_blocks_only_if_it_is_required(self) -> None:
        for number, required in ((7, False), (8, True)):
            self.forge.required = ["nightly"] if required else []
            pull = self.forge.open_pull(number)
            self.forge.build_pull(pull, {"test": "success", "nightly": PARSE}, conclusion="success")
            self.once()
            self.assertEqual(self.view(pull)["gate"]["pass"], not required)

    def test_a_test_report_is_excused_with_its_job_unless_it_says_more(self) -> None:
        self.break_trunk()
        titles = ["11 passed, 1 failed and 0 skipped", "1 fail, 11 pass in 3s", "2 fail, 10 pass in 3s", "1 error"]
        pulls = [self.failing_pull(number, FLUSH) for number in range(7, 11)]
        for pull, title in zip(pulls, titles):
            self.forge.publish_report(pull.head, "Results", title)
        self.once()
        self.assertEqual([self.view(pull)["gate"]["pass"] for pull in pulls], [True, True, False, False])


class GitHubWithApp(GitHub):
    login = "red[bot]"
    folder = ""

    def may_enter(self, request: Request) -> bool:
        if "/app/inst" not in request.path and request.path != self.prefix + "/app":
            return super().may_enter(request)
        signed, _, signature = request.headers["authorization"].removeprefix("Bearer ").rpartition(".")
        with open(self.folder + "/signature", "wb") as file:
            file.write(base64.urlsafe_b64decode(signature + "=="))
        command = "openssl dgst -sha256 -prverify key -signature signature".split()
        valid = subprocess.run(command, input=signed.encode(), cwd=self.folder, capture_output=True).returncode == 0
        claims = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))
        return bool(valid and claims["iss"] == "42" and claims["iat"] <= ago(0) < claims["exp"] <= ago(-600))

    def _grant(self, _: Request) -> Answer:
        token = f"ghs_42_{next(self.ids)}-must-stay-secret" + "x" * 500
        self.tokens = {token}
        return Answer(201, {"token": token, "expires_at": iso(ago(-HOUR))})

    def routes(self) -> list[Route]:
        return super().routes() + [
            ("GET /app", lambda _: {"slug": "red"}),
            ("GET /repos/acme/app/installation", lambda _: {"id": 5}),
            ("POST /app/installations/5/access_tokens", self._grant),
        ]


class App(Case[GitHubWithApp]):
    make_forge = GitHubWithApp

    def test_an_app_signs_in_and_renews_its_token(self) -> None:
        self.forge.folder = str(self.folder)
        subprocess.run("openssl genrsa -traditional -out key 2048".split(), cwd=self.folder, check=True)
        self.configure(forge='app_id = 42\napp_key_file = "key"')
        pull = self.failing_pull()
        own = self.forge.reply(pull, self.forge.login, "<!-- redcause -->\n\nOutdated")
        self.forge.faults.append(Fault("/logs$", Answer(401, {"message": "Bad credentials"})))
        self.once()
        self.assertEqual(["test_empty" in self.comment(pull), own.edits], [True, 1])
        self.assertEqual(len(self.forge.server.seen("access_tokens")), 2)


if __name__ == "__main__":
    unittest.main()
