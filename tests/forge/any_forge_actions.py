"""Statuses, reruns and alerts, on every forge."""

import time

from harness import FLUSH, PARSE, Case, Forge
from loopback_server import Answer, Fault, Server
from stand_in import HOUR


class Actions(Case[Forge]):
    def chat(self, *statuses: int) -> Server:
        answers = list(statuses)
        server = Server(lambda _: Answer(answers.pop(0) if answers else 200, b"ok"))
        self.addCleanup(server.close)
        (self.folder / "chat").write_text(server.url + "/hook-that-must-stay-secret")
        return server

    def test_nothing_but_the_comment_is_on_by_default(self) -> None:
        self.forge.open_pull(6, state="merged")
        self.forge.commits[self.break_trunk(message="Work (#6)")].files = {"src/io.py": "+flush()"}
        self.failing_pull(failure="lost")
        self.once()
        self.assertEqual(self.forge.writes(), self.forge.server.seen("POST .*/7/(comments|notes)$"))

    def test_the_status_is_the_gate_s_answer(self) -> None:
        self.break_trunk()
        excused, blamed = self.failing_pull(7, FLUSH), self.failing_pull(8)
        self.configure('status = "redcause"\ncomment = false')
        self.once()
        self.once()
        self.assertEqual([self.forge.status_of(pull.head) for pull in (excused, blamed)], ["success", "failure"])
        self.assertEqual(len(self.forge.writes()), 2)

    def test_only_a_maintainer_s_ruling_opens_the_gate(self) -> None:
        pull = self.forge.open_pull(7)
        self.forge.build_pull(pull, {"test": PARSE}, age=60)
        self.configure('status = "redcause"')
        for author, status in ((pull.author, "failure"), ("maintainer", "success")):
            self.forge.reply(pull, author, f"/redcause overrule flaky {self.forge.name_of('test')} the disk was full")
            self.once()
            self.assertEqual(self.forge.status_of(pull.head), status)

    def test_a_job_that_is_required_beside_the_status_leaves_no_other_out(self) -> None:
        self.forge.require("redcause", self.forge.name_of("lint"))
        pull = self.failing_pull()
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "failure")

    def test_a_green_status_that_someone_else_wrote_is_written_over(self) -> None:
        pull = self.failing_pull()
        self.configure('status = "redcause"\ncomment = false')
        self.once()
        self.forge.report_check(pull.head, "redcause", "success")
        self.once()
        self.once()
        self.assertEqual([self.forge.status_of(pull.head), len(self.forge.writes())], ["failure", 2])

    def test_a_breakage_excuses_only_where_the_target_has_it(self) -> None:
        self.forge.make_branch("stable", self.root)
        self.break_trunk()
        bringing, moved = self.forge.open_pull(7, target="stable"), self.forge.open_pull(8)
        for pull in (bringing, moved):
            self.forge.build_pull(pull, {"test": FLUSH, "lint": "success"}, base="")
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual([self.forge.status_of(pull.head) for pull in (bringing, moved)], ["failure", "success"])
        self.forge.retarget(moved, "stable")
        self.once()
        self.assertEqual(self.forge.status_of(moved.head), "failure")
        self.assertIn("lacks the base", self.comment(moved))
        self.forge.retarget(moved, "main")
        self.once()
        self.assertEqual(
            [self.forge.status_of(moved.head), "lacks the base" in self.comment(moved)], ["success", False]
        )

    def test_an_excuse_ends_when_trunk_drops_the_commit_that_broke_it(self) -> None:
        self.break_trunk()
        pull = self.failing_pull(7, FLUSH)
        self.configure('status = "redcause"')
        self.start_bot()
        self.eventually(lambda: self.forge.status_of(pull.head) == "success")
        self.forge.rewind(self.root)
        self.eventually(lambda: self.forge.status_of(pull.head) == "failure")
        self.await_comment(pull, "lacks the base")
        self.forge.push(pull)
        pipeline = self.forge.build_pull(pull, {"test": FLUSH, "lint": "success"})
        self.await_comment(pull, f"Jobs on `{pull.head[:7]}`: 1 failed")
        self.assertEqual([self.run_of(pipeline)["base"], self.view(pull)["gate"]["pass"]], [self.root, False])

    def test_jobs_that_passed_for_another_target_need_a_push_or_a_maintainer(self) -> None:
        self.forge.make_branch("dev", self.root)
        pulls = pushed, accepted = [self.forge.open_pull(number, target="dev") for number in (7, 8)]
        for pull in pulls:
            self.forge.build_pull(pull, {"test": "success", "lint": "success"})
            self.forge.retarget(pull, "main")
        self.configure('status = "redcause"')
        self.forge.reply(pushed, "maintainer", f"/redcause accept {accepted.head}")
        self.forge.reply(accepted, accepted.author, f"/redcause accept {accepted.head}")
        self.once()
        self.assertEqual([self.forge.status_of(pull.head) for pull in pulls], ["failure", "failure"])
        self.assertRegex(self.comment(pushed), f"(?s)another target.*accept {pushed.head[:7]}.*must name the PR's head")
        time.sleep(1)  # The forges' times are in seconds.
        self.forge.push(pushed)
        self.forge.build_pull(pushed, {"test": "success", "lint": "success"}, age=-120)
        self.forge.reply(accepted, "maintainer", f"/redcause accept {accepted.head[:7]}")
        self.once()
        self.assertEqual([self.forge.status_of(pull.head) for pull in pulls], ["success", "success"])
        self.assertNotIn("missing", self.comment(pushed) + self.comment(accepted))
        time.sleep(1)
        self.forge.retarget(accepted, "dev")
        self.once()
        self.assertEqual(self.forge.status_of(accepted.head), "failure")

    def test_a_new_pull_on_the_same_commit_must_run_the_job_that_failed(self) -> None:
        first = self.forge.open_pull(7)
        self.forge.build_pull(first, {"full": PARSE, "test": "success"}, age=300)
        self.configure('status = "redcause"')
        self.once()
        self.forge.close_pull(first)
        second = self.forge.propose_again(first, 8)
        self.forge.build_pull(second, {"test": "success"}, age=100)
        self.once()
        self.assertEqual(self.forge.status_of(second.head), "failure")
        self.assertIn("full` failed on this commit in PR 7", self.comment(second))
        self.forge.build_pull(second, {"full": "success", "test": "success"})
        self.once()
        self.assertEqual(self.forge.status_of(second.head), "success")

    def test_a_maintainer_excuses_their_own_pull_only_if_that_is_allowed(self) -> None:
        pull = self.forge.open_pull(7, author="maintainer")
        self.forge.build_pull(pull, {"test": PARSE}, age=60)
        for setting, status in (("", "failure"), ("authors_may_excuse = true", "success")):
            self.configure('status = "redcause"\n' + setting)
            self.forge.reply(pull, "maintainer", f"/redcause overrule flaky {self.forge.name_of('test')} not mine")
            self.once()
            self.assertEqual(self.forge.status_of(pull.head), status)
            self.assertEqual("other than the PR's author" in self.comment(pull), not setting)

    def test_an_idle_green_pull_is_still_watched(self) -> None:
        pull = self.forge.open_pull(7, age=4 * HOUR)
        self.forge.build_pull(pull, {"test": "success", "lint": "success"}, age=4 * HOUR - 300)
        self.configure('status = "redcause"')
        bot = self.start_bot()
        self.eventually(lambda: self.forge.status_of(pull.head) == "success" and "is filled in" in bot.output())
        self.forge.report_check(pull.head, "scanner", "failure")
        self.eventually(lambda: self.forge.status_of(pull.head) == "failure")

    def test_the_doctor_compares_the_status_with_the_branch_s_protection(self) -> None:
        if self.forge.kind == "gitlab":
            self.skipTest("GitLab has no list of required checks")
        self.forge.require("redcause", self.forge.name_of("lint"))
        for name, warning in (("redcause", "lint.* beside `redcause`"), ("red-cause", "but not `red-cause`")):
            self.configure(f'status = "{name}"')
            self.assertRegex(self.run_bot("doctor"), "warn acme/app: the protection of main: .*" + warning)

    def test_the_status_waits_for_jobs_to_come(self) -> None:
        early = self.forge.open_pull(9)
        pipeline = self.forge.build_pull(early, {"lint": "success"}, unfinished=True)
        self.configure('status = "redcause"\ncomment = false')
        self.once()
        self.assertIn(self.forge.status_of(early.head), ["pending", None])
        written = len(self.forge.writes())
        pipeline.unfinished = False
        self.forge.add_job(pipeline, "test", "success")
        self.once()
        self.assertEqual([self.forge.status_of(early.head), len(self.forge.writes())], ["success", written + 1])

    def test_reruns_keep_to_retries_and_to_their_budget(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"gone": "lost", "test": PARSE, "lint": None})
        self.configure("reruns_per_head = 2\ncomment = false")
        self.once()
        self.assertEqual(self.forge.reruns, [])
        for expected in (1, 2, 2):
            self.forge.finish(pipeline, pipeline.jobs[-1], "success" if expected == 1 else "lost")
            self.once()
            self.assertEqual(self.forge.reruns, ["gone"] * expected)

    def test_a_likely_flake_is_rerun_and_its_pass_opens_the_gate(self) -> None:
        for number in (1, 2, 3):
            pipeline = self.forge.build(self.forge.land(age=HOUR), {"test": FLUSH}, age=HOUR - number * 300)
            self.forge.add_job(pipeline, "test", "success", age=HOUR - number * 300 - 150, attempt=2)
        pull = self.forge.open_pull(7, files={"src/other.c": "+int x;"})
        pipeline = self.forge.build_pull(pull, {"test": FLUSH}, age=100)
        self.configure('status = "redcause"\nreruns_per_head = 2\ncomment = false')
        self.once()
        self.assertEqual([self.run_of(pipeline)[key] for key in ("verdict", "proven")], ["flaky", False])
        self.assertEqual([self.forge.reruns, self.forge.status_of(pull.head) == "success"], [["test"], False])
        self.forge.finish(pipeline, pipeline.jobs[-1], "success")
        self.once()
        self.assertEqual([self.run_of(pipeline)["proven"], self.forge.status_of(pull.head)], [True, "success"])

    def test_a_bot_that_may_not_rerun_goes_on(self) -> None:
        pull = self.failing_pull(failure="lost")
        self.forge.faults.append(Fault("/(rerun.*|retry)$", Answer(403, {"message": "Not allowed"}), times=99))
        self.configure("reruns_per_head = 2")
        self.assertIn("going on without reruns", self.once())
        self.assertIn("Lost", self.comment(pull))

    def test_the_day_s_budget_is_shared(self) -> None:
        for number in (7, 8):
            self.failing_pull(number, "lost")
        self.configure("reruns_per_head = 2\nreruns_per_day = 1\ncomment = false")
        self.once()
        self.assertEqual(self.forge.reruns, ["test"])

    def test_a_breakage_is_told_once_when_it_opens_and_once_when_it_closes(self) -> None:
        self.forge.build(self.forge.land(age=4 * HOUR), {"old": PARSE, "test": "success"}, age=3 * HOUR)
        suspect = self.forge.open_pull(7, state="merged")
        bad = self.forge.land("Work (#7)", age=900)
        self.forge.commits[bad].files = {"src/io.py": "+flush()"}
        self.forge.build(bad, {"test": FLUSH + "\nFAILED tests/test_io.py::test_<!channel>@all - OSError: no"}, age=600)
        chat = self.chat(500)
        self.configure('chat_webhook_file = "chat"\ntell_suspects = true')
        self.once()
        self.once()
        texts = [request.json()["text"] for request in chat.requests]
        self.assertEqual([len(texts), texts[0]], [2, texts[1]])
        self.assertRegex(texts[1], f"(?s)`main` is broken since `{bad[:7]}`.*PR 7.*test_flush")
        self.assertNotRegex(texts[1], "<!|@all|test_empty")
        self.assertIn("this PR is the likely cause", self.comment(suspect))

        fix = self.forge.land("Fix")
        self.forge.build(fix, {"test": "success"})
        self.once()
        self.once()
        self.assertEqual(len(chat.requests), 3)
        for text in (chat.requests[2].json()["text"], self.comment(suspect)):
            self.assertIn(f"fixed since `{fix[:7]}`", text)
        self.assertEqual([one.headers.get("authorization") for one in chat.requests], [None] * 3)

    def test_a_dry_run_prints_each_write_once_and_makes_none(self) -> None:
        self.forge.open_pull(6, state="merged")
        self.forge.commits[self.break_trunk(message="Work (#6)")].files = {"src/io.py": "+flush()"}
        pull = self.failing_pull(failure="lost")
        self.failing_pull(8)
        chat = self.chat()
        self.configure('status = "redcause"\nreruns_per_head = 1\nchat_webhook_file = "chat"\ntell_suspects = true')
        output = self.once("--dry-run")
        for write in ("comment on PR 7", "comment on PR 6", "set the status", "rerun on PR 7", "tell the chat"):
            self.assertIn("would " + write, output)
        self.assertNotIn("would", self.once("--dry-run"))
        self.assertEqual([self.forge.writes(), chat.requests], [[], []])
        self.once()
        self.assertIn("Lost", self.comment(pull))
