"""The bot's comments, on every forge."""

import re
import threading

from harness import FLUSH, PARSE, POSTING, Case, Forge
from loopback_server import HANG_UP, Answer, Fault
from stand_in import DAY, Comment, ago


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
        self.forge.delete_comments(pull)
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
        self.forge.build_pull(pull, {"test": "success", "lint": "success"})
        self.forge.report_check(pull.head, "ignored/bot", "failure")
        self.forge.report_check(pull.head, "scanner", "pending")
        self.configure('ignore_jobs = ["ignored/*"]')
        self.start_bot()
        self.eventually(lambda: self.view(pull).get("counts", {}).get("pending") == 1)
        self.forge.report_check(pull.head, "scanner", "failure")
        self.await_comment(pull, "https://scanner.example/report")
        self.assertEqual([one["why"] for one in self.view(pull)["gate"]["blocking"]], ["external"])
        self.forge.report_check(pull.head, "scanner", "success")
        self.await_comment(pull, "All 3 jobs passed")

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
