"""What must hold on every forge. github_test.py and gitlab_test.py run these against their stand-ins."""

import itertools
import re
import threading
import time

from harness import FLUSH, PARSE, Case, Forge
from stand_in import DAY, HANG_UP, HOUR, Answer, Comment, Fault, Server, ago

POSTING = "POST .*/(comments|notes)$"
LOG = "/(logs|trace)$"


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

    def test_a_missing_log_excuses_nothing_and_is_asked_for_again(self) -> None:
        self.break_trunk()
        late = self.forge.build_pull(self.forge.open_pull(7), {"test": FLUSH})
        expired = self.forge.build_pull(self.forge.open_pull(8, age=DAY), {"test": FLUSH}, age=2 * HOUR)
        self.forge.faults += [Fault(f"{late.jobs[0].id}{LOG}", Answer(404, {}), times=99)]
        self.forge.faults += [Fault(f"{expired.jobs[0].id}{LOG}", Answer(410, {"message": "Server Error"}), times=99)]
        self.once()
        self.assertEqual([self.run_of(late)["verdict"], self.run_of(expired)["verdict"]], ["unknown", "unknown"])
        self.forge.faults.clear()
        self.once()
        self.assertEqual([self.run_of(late)["verdict"], self.run_of(expired)["verdict"]], ["upstream", "unknown"])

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
        listed = "Stack from [ghstack](https://example.com) (oldest at bottom):\r\n* #10\r\n* __->__ #9\r\n* #7\r\n"
        ghstack = self.forge.open_pull(9, on=lower.head, target="gh/author/2/base", body=listed)
        pipelines = [self.forge.build_pull(pull, {"test": PARSE}, base=lower.head) for pull in (upper, ghstack)]
        self.once()
        for run in map(self.run_of, pipelines):
            self.assertEqual([run["base"], run["verdict"]], [self.root, "introduced"])
            self.assertRegex(run["explanation"], r"\b7\b")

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


class Comments(Case[Forge]):
    def test_a_pull_goes_from_red_to_excused_to_green_in_one_comment(self) -> None:
        broken = self.forge.land(age=900)
        trunk = self.forge.build(broken, {"test": None})
        pull = self.forge.open_pull(7)
        quiet = self.forge.open_pull(8)
        self.forge.build_pull(quiet, {"test": "success"})
        pipeline = self.forge.build_pull(pull, {"test": FLUSH, "lint": None})
        bot = self.start_bot()
        self.await_comment(pull, "1 failed, 1 pending")
        self.assertNotIn("upstream", self.comment(pull))

        self.forge.finish(trunk, trunk.jobs[0], FLUSH)
        self.forge.finish(pipeline, pipeline.jobs[1], "success")
        self.await_comment(pull, "1/1 failed jobs: upstream")

        self.forge.push(pull, on=self.forge.land("Fix"))
        self.forge.build_pull(pull, {"test": "success", "lint": "success"})
        self.await_comment(pull, "All 2 jobs passed")
        self.assertEqual([len(self.forge.server.seen(POSTING)), self.comment(quiet)], [1, ""])
        self.assertEqual(bot.stop(), 0)

    def test_history_is_judged_but_gets_no_comment(self) -> None:
        old = self.forge.open_pull(7, age=3 * DAY)
        self.forge.build_pull(old, {"test": PARSE}, age=2 * DAY)
        self.forge.build_pull(self.forge.open_pull(8, age=20 * DAY), {"test": PARSE}, age=19 * DAY)
        self.failing_pull(9, state="closed")
        self.assertRegex(self.once(), "(?s)filling in history: .* to read.*history is filled in")
        self.assertEqual([one["pr"] for one in self.verdicts()], [7, 9])
        self.assertEqual(self.forge.writes(), [])

    def test_its_comment_is_found_again_and_an_imitation_is_not(self) -> None:
        pull = self.failing_pull()
        imitations = [self.forge.reply(pull, "stranger", "<!-- redcause -->\n\nAll is well.") for _ in range(3)]
        self.once()
        for path in self.folder.glob("bot.db*"):
            path.unlink()
        self.once()
        self.assertEqual(len(self.forge.writes()), 1)

        pull.comments.append(Comment(next(self.forge.ids), self.forge.login, self.comment(pull), ago(0)))
        for path in self.folder.glob("bot.db*"):
            path.unlink()
        self.forge.push(pull)
        self.forge.build_pull(pull, {"test": "success"})
        self.once()
        self.assertIn("No failures", self.comment(pull))
        self.assertEqual([one.edits for one in imitations], [0] * 3)

    def test_a_post_that_gets_no_answer_is_not_made_again(self) -> None:
        pulls = [self.failing_pull(7), self.failing_pull(8), self.failing_pull(9)]
        released = threading.Event()
        self.addCleanup(released.set)

        def stall() -> Answer:
            released.wait()
            return HANG_UP

        self.forge.faults += [Fault(POSTING, how, after=True) for how in (HANG_UP, Answer(502, b"<html>"))]
        self.forge.faults += [Fault(POSTING, stall, after=True)]
        self.configure(timeout_seconds=2)
        self.once()
        self.assertEqual([len(self.forge.own_comments(pull)) for pull in pulls], [1, 1, 1])
        self.assertEqual(len(self.forge.server.seen(POSTING)), 3)

    def test_a_post_that_was_lost_is_made_after_a_wait(self) -> None:
        pull = self.failing_pull()
        self.forge.faults.append(Fault(POSTING, Answer(503, {})))
        self.configure(timeout_seconds=1)
        self.start_bot()
        self.await_comment(pull, "introduced")

    def test_a_crash_while_posting_leaves_one_comment(self) -> None:
        pull = self.failing_pull()

        def crash() -> Answer:
            self.programs[-1].kill()
            return HANG_UP

        self.forge.faults.append(Fault(POSTING, crash, after=True))
        self.once(status=-9)
        self.forge.push(pull)
        self.forge.build_pull(pull, {"test": "success"})
        self.once()
        self.assertIn("No failures", self.comment(pull))

    def test_a_deleted_comment_returns_only_for_a_new_head(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"test": PARSE, "lint": None})
        self.once()
        pull.comments.clear()
        self.forge.finish(pipeline, pipeline.jobs[1], FLUSH)
        self.once()
        self.once()
        self.assertEqual(self.comment(pull), "")
        self.forge.push(pull)
        self.forge.build_pull(pull, {"test": PARSE})
        self.once()
        self.assertIn("introduced", self.comment(pull))

    def test_a_log_cannot_speak_in_the_comment(self) -> None:
        lines = [f"FAILED tests/test_{n}.py::test_x - @all ``` \udcff</details>{'x' * 300}\r/close" for n in range(400)]
        pull = self.forge.open_pull(7)
        self.forge.build_pull(pull, {"@team `\n/merge": "\n/close\n```\n@all\n".join(lines)})
        self.once()
        text = self.comment(pull)
        self.assertIn("more failures", text)
        self.assertNotRegex(text, r"(?m)^\s*/|\r")
        self.assertNotIn("@", re.sub(r"(?s)(`+).*?(?<!`)\1(?!`)", "", text))

    def test_an_outside_check_is_listed_and_not_excused(self) -> None:
        pull = self.forge.open_pull(7, age=0)
        self.forge.build_pull(pull, {"test": "success"})
        self.forge.report_check(pull.head, "ignored/bot", "failure")
        self.forge.report_check(pull.head, "scanner", "pending")
        self.configure('ignore_jobs = ["ignored/*"]')
        self.start_bot()
        self.eventually(lambda: self.view(pull).get("counts", {}).get("pending") == 1)
        self.forge.report_check(pull.head, "scanner", "failure")
        self.await_comment(pull, "https://scanner.example/report")
        self.assertEqual([one["why"] for one in self.view(pull)["gate"]["blocking"]], ["external"])
        self.forge.report_check(pull.head, "scanner", "success")
        self.await_comment(pull, "All 2 jobs passed")

    def test_an_author_can_opt_out_and_a_stranger_cannot(self) -> None:
        replied, heckled = self.failing_pull(7, FLUSH), self.failing_pull(8)
        others = [self.failing_pull(9, body="Text\r\n/redcause off\r\n"), self.failing_pull(10, author="Updater[bot]")]
        self.forge.reply(replied, replied.author, "/redcause OFF")
        self.forge.reply(heckled, "stranger", "/redcause off")
        self.forge.reply(heckled, heckled.author, "> /redcause off\n```\n/redcause off\n```")
        self.configure('quiet_authors = ["updater*"]')
        self.once()
        self.assertEqual([self.comment(pull) for pull in (replied, *others)], [""] * 3)
        self.assertIn("`stranger` did nothing", self.comment(heckled))
        self.forge.reply(replied, replied.author, "/redcause on")
        self.forge.reply(heckled, heckled.author, "/redcause off")
        self.once()
        self.assertIn("introduced", self.comment(replied))
        self.assertIn("turned off", self.comment(heckled))

    def test_only_a_maintainer_can_overrule(self) -> None:
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"test (a: 1)": PARSE, "test": FLUSH}, age=60)
        command = f"/redcause overrule flaky `{self.forge.name_of('test (a: 1)')}`: the disk was full"
        for author, text, objection in [
            (pull.author, command, "only a maintainer"),
            ("maintainer", "/redcause overrule fine test because", "must be one of"),
            ("maintainer", "/redcause overrule flaky tests because", "names no job"),
        ]:
            self.forge.reply(pull, author, text)
            self.once()
            self.assertIn(objection, self.comment(pull))
        self.assertEqual(self.ask("/v1/rulings")["rulings"], [])
        self.forge.reply(pull, "maintainer", command)
        self.once()
        self.assertEqual([self.run_of(pipeline, index)["reason"] == "overruled" for index in (0, 1)], [True, False])
        self.assertIn("`maintainer` ruled it flaky: `the disk was full`", self.comment(pull))
        self.assertNotIn("did nothing", self.comment(pull))


class Actions(Case[Forge]):
    def chat(self, *statuses: int) -> Server:
        answers = list(statuses)
        server = Server(lambda _: Answer(answers.pop(0) if answers else 200, b"ok"))
        self.addCleanup(server.close)
        (self.folder / "chat").write_text(server.url + "/hook-that-must-stay-secret")
        return server

    def test_nothing_but_the_comment_is_on_by_default(self) -> None:
        self.forge.open_pull(6, state="merged")
        self.break_trunk(message="Work (#6)")
        self.failing_pull(failure="lost")
        self.once()
        self.assertEqual(self.forge.writes(), self.forge.server.seen("POST .*/7/(comments|notes)$"))

    def test_the_status_follows_the_gate_and_waits_for_jobs_to_come(self) -> None:
        self.break_trunk()
        excused, blamed, early = self.failing_pull(7, FLUSH), self.failing_pull(8), self.forge.open_pull(9)
        pipeline = self.forge.build_pull(early, {"lint": "success"}, unfinished=True)
        self.configure('status = "redcause"\ncomment = false')
        self.once()
        self.assertEqual([self.forge.status_of(pull.head) for pull in (excused, blamed)], ["success", "failure"])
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
        self.break_trunk(message="Work (#6)")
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


class Faults(Case[Forge]):
    def test_webhooks_may_be_late_repeated_and_out_of_order(self) -> None:
        deliver = self.listening_bot()
        pull = self.forge.open_pull(7)
        opened = self.forge.webhook(pull)
        pipeline = self.forge.build_pull(pull, {"test": PARSE, "lint": None})
        failed = self.forge.webhook(pipeline)
        self.assertEqual(deliver(failed), 202)
        self.await_comment(pull, "1 failed, 1 pending")

        self.forge.finish(pipeline, pipeline.jobs[1], "success")
        ended = self.forge.webhook(pipeline)
        self.forge.push(pull)
        second = self.forge.build_pull(pull, {"test": "success", "lint": "success"})
        deliveries = [self.forge.webhook(second), ended, failed, opened, ended, failed]
        self.assertEqual(list(map(deliver, deliveries)), [202] * 6)
        self.await_comment(pull, "All 2 jobs passed")
        self.eventually(lambda: self.run_of(pipeline, 1)["conclusion"] == "success")
        self.assertEqual([len(self.verdicts()), len(self.forge.server.seen(f"{pipeline.jobs[0].id}{LOG}"))], [1, 1])

    def test_a_bad_signature_or_payload_is_refused_and_stores_nothing(self) -> None:
        deliver = self.listening_bot()
        refused = self.forge.build_pull(self.forge.open_pull(7), {"test": PARSE})
        body = self.forge.webhook(refused)[1]
        self.assertEqual(deliver(self.forge.webhook(refused, secret="wrong")), 403)
        self.assertEqual(deliver(self.forge.webhook(refused, secret="")), 403)
        self.assertEqual(deliver(({}, body)), 403)
        mistyped = body.replace(str(refused.id).encode(), b'"../../user"', 1)
        for payload in (body[:-9], b"[]", b"[" * 100_000, b"payload=%7B%7D", b"{}", mistyped):
            self.assertEqual(deliver(self.forge.webhook(refused, body=payload)), 400, payload[:40])
        self.assertEqual(deliver(({"Content-Length": str(30 << 20)}, b"{")), 400)
        self.assertEqual(deliver(self.forge.webhook(refused, body=body.replace(b"acme/app", b"acme/else"))), 202)

        pull = self.forge.open_pull(8)
        deliver(self.forge.webhook(self.forge.build_pull(pull, {"test": PARSE})))
        self.await_comment(pull, "introduced")
        self.assertEqual([one["pr"] for one in self.verdicts()], [8])
        self.assertEqual(self.forge.server.seen(str(refused.id)), [])

    def test_server_errors_and_hang_ups_lose_nothing(self) -> None:
        self.break_trunk()
        pull = self.failing_pull(failure=FLUSH)
        self.forge.faults += [
            Fault("/commits$", Answer(500, b"oops")),
            Fault("/jobs$", Answer(200, b'{"jobs": [')),
            Fault("/jobs$", HANG_UP),
            Fault(LOG, Answer(502, b"<html>")),
            Fault("/(files|diffs)$", Answer(200, {"message": "not a list"})),
        ]
        self.once()
        self.assertEqual([fault.times for fault in self.forge.faults], [0] * 5)
        self.assertIn("1/1 failed jobs: upstream", self.comment(pull))

    def test_rate_limits_are_waited_out(self) -> None:
        pull = self.failing_pull()
        refusals: list[tuple[int, float]] = []

        def refuse(status: int, headers: dict[str, str]) -> Answer:
            refusals.append((len(self.forge.server.requests), int(time.time()) + 2))
            return Answer(status, {"message": "Slow down"}, headers)

        def spent() -> Answer:
            reset = str(ago(-2))
            return refuse(403, {"X-RateLimit-Limit": "50", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset})

        self.forge.faults += [Fault(LOG, lambda: refuse(429, {"Retry-After": "2"})), Fault(POSTING, spent)]
        self.once()
        self.assertIn("introduced", self.comment(pull))
        self.assertEqual([self.forge.server.requests[next].time >= until for next, until in refusals], [True, True])

    def test_a_long_limit_is_remembered(self) -> None:
        self.forge.faults.append(Fault("", Answer(429, {}, {"Retry-After": "900"})))
        self.assertIn("rate limit", self.once(status=3))
        self.once(status=3)
        self.assertEqual(len(self.forge.server.requests), 1)

    def test_few_requests_go_to_failures_first(self) -> None:
        self.forge.page_size = 100
        for _ in range(12):
            self.forge.build(self.forge.land(age=2 * HOUR), {f"job {n}": "success" for n in range(5)}, age=2 * HOUR)
        pull = self.failing_pull()
        self.configure(forge='token_file = "token"\nrequests_per_hour = 40')
        self.assertIn("of history left for later", self.once())
        self.assertIn("test_empty", self.comment(pull))
        self.assertLessEqual(len(self.forge.server.requests), 40)
        self.configure()
        self.assertNotIn("left for later", self.once())

    def test_an_hour_of_50_000_jobs_a_day_fits_the_limit(self) -> None:
        self.forge.page_size = 100
        outcomes = itertools.cycle(["success"] * 18 + [PARSE])
        for number in range(1, 211):
            jobs: dict[str, str | None] = {f"job {name}": next(outcomes) for name in "abcdefghij"}
            if number % 6 == 0:
                self.forge.build(self.forge.land(age=300), jobs)
            else:
                self.forge.build_pull(self.forge.open_pull(number), jobs)
        self.configure("comment = false")
        self.once()
        self.assertEqual([len(one["failures"]) for one in self.verdicts() if one["failures"][0]["line"]], [1] * 110)
        print(self.forge.kind, self.forge.charged, "requests")
        self.assertLess(self.forge.charged, 1700)

    def test_passing_logs_are_sampled(self) -> None:
        for _ in range(24):
            self.forge.build(self.forge.land(age=900), {"many": "success"})
        self.once()
        self.assertEqual(len(self.forge.server.seen(LOG)), 2 + 3 + 2)

    def test_the_token_stays_with_its_host(self) -> None:
        pipeline = self.forge.build_pull(self.forge.open_pull(7), {"test": PARSE})
        elsewhere = Server(lambda _: Answer(200, pipeline.jobs[0].log))
        self.addCleanup(elsewhere.close)
        away = f"{elsewhere.url}/?sig=must-stay-secret"
        self.forge.faults += [
            Fault(
                "/jobs$",
                Answer(200, {"jobs": []} if self.forge.kind == "github" else [], {"Link": f'<{away}>; rel="next"'}),
            ),
            Fault(LOG, Answer(302, b"", {"Location": away})),
            Fault(POSTING, Answer(307, b"", {"Location": away})),
            Fault("/commits$", Answer(400, {"message": "Bad header: Bearer token-that-must-stay-secret"})),
        ]
        self.assertIn("next page is on another host", self.once())
        self.assertEqual(self.run_of(pipeline)["verdict"], "introduced")
        self.assertEqual(
            [(one.method, one.headers.get("authorization")) for one in elsewhere.requests], [("GET", None)]
        )

    def test_the_bot_waits_for_the_daemon_and_follows_its_verdicts(self) -> None:
        self.daemon.stop()
        pull = self.failing_pull()
        self.assertIn("the daemon does not answer", self.once(status=3))
        self.configure(poll_seconds=HOUR)
        bot = self.start_bot()
        self.eventually(lambda: "waiting for it" in bot.output())
        self.assertEqual(self.forge.server.requests, [])
        self.start_daemon()
        self.await_comment(pull, "introduced")
        self.assertIn("another redcause-bot", self.once(status=3))
        ruling = {
            "type": "annotation",
            "kind": "overrule",
            "id": "r",
            "by": "operator",
            "why": "it is",
            "repo": "acme/app",
        }
        self.ask(
            "/v1/rulings",
            {**ruling, "run": self.verdicts()[0]["run"], "verdict": "flaky", "time": "2026-03-02T10:00:00Z"},
        )
        self.await_comment(pull, "1/1 failed jobs: flaky")
