"""How the bot bears faults, on every forge."""

import itertools
import time

from harness import FLUSH, LOG, PARSE, POSTING, Case, Forge
from loopback_server import HANG_UP, Answer, Fault, Server
from stand_in import HOUR, ago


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
        self.assertEqual(deliver(({"Content-Length": str(30 << 20)}, b"{")), 413)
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

    def test_a_list_that_fails_is_read_in_smaller_pages(self) -> None:
        self.forge.page_size = 100
        pull = self.forge.open_pull(7, files={f"web/{number}.css": "+rule" for number in range(45)})
        self.forge.build_pull(pull, {"test": PARSE, **{f"job {number}": "success" for number in range(44)}})
        self.forge.faults.append(Fault("/(jobs|files|diffs)$", Answer(502, b"<html>"), times=99, pages_over=30))
        self.assertNotIn("502", self.once())
        self.assertEqual(self.view(pull)["counts"]["jobs"], 45)
        self.assertIn("introduced", self.comment(pull))

    def test_files_that_cannot_be_listed_hold_up_nothing_and_the_doctor_names_them(self) -> None:
        self.break_trunk()
        refused, failing = self.failing_pull(7, FLUSH), self.failing_pull(8)
        self.forge.faults.append(Fault("/7/(files|diffs)$", Answer(422, {"message": "The diff is too large"}), 99))
        self.forge.faults.append(Fault("/8/(files|diffs)$", Answer(500, {}), times=99))
        self.once()
        self.assertEqual(["upstream" in self.comment(refused), "introduced" in self.comment(failing)], [True, True])
        report = self.run_bot("doctor", status=1)
        self.assertRegex(report, "warn acme/app: the files of PR 7.*The diff is too large")
        self.assertIn("FAIL acme/app: the newest PR's files and jobs", report)

    def test_a_status_does_not_stay_green_when_something_is_refused(self) -> None:
        self.configure('status = "redcause"')
        pulls = [self.forge.open_pull(number) for number in (7, 8, 9, 10)]
        pipelines = [self.forge.build_pull(pull, {"test": "success"}, age=200) for pull in pulls]
        self.once()
        self.assertEqual({self.forge.status_of(pull.head) for pull in pulls}, {"success"})
        for pipeline in pipelines:
            self.forge.rerun(pipeline, {"test \U0001f680": PARSE})
        self.forge.faults += [
            Fault("POST .*/statuses/", Answer(422, {"message": "Validation Failed"})),
            Fault("/8/(comments|notes)$", Answer(403, {}), times=99),
            Fault(f"/{pipelines[2].id}/jobs$", Answer(403, {}), times=99),
        ]
        self.once(status=3)
        unread = "pending" if self.forge.kind == "github" else "success"  # GitLab's own pipeline has failed.
        self.assertEqual([self.forge.status_of(pull.head) for pull in pulls], ["failure", "failure", unread, "failure"])

    def test_a_status_does_not_stay_green_when_the_pull_cannot_be_read(self) -> None:
        if self.forge.kind == "gitlab":
            self.skipTest("GitLab has no list of required jobs to refuse, and no pending status")
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"test": "success", "lint": "success"})
        self.configure('status = "redcause"')
        self.once()
        self.assertEqual(self.forge.status_of(pull.head), "success")
        self.forge.rerun(pipeline, {"test": PARSE})
        self.forge.faults.append(Fault("/branches/main$", Answer(403, {}), times=99))
        self.once(status=3)
        self.assertEqual(self.forge.status_of(pull.head), "pending")

    def test_the_comment_says_when_the_status_cannot_be_written(self) -> None:
        self.configure('status = "redcause"')
        pull = self.failing_pull()
        self.forge.faults.append(Fault("POST .*/statuses/", Answer(403, {}), times=99))
        self.once(status=3)
        self.assertIn("could not be updated", self.comment(pull))
        self.forge.faults.clear()
        self.once()
        self.assertEqual([self.forge.status_of(pull.head), "could not" in self.comment(pull)], ["failure", False])

    def test_a_first_sync_reads_the_base_before_it_comments_and_before_history(self) -> None:
        self.forge.page_size = 100
        self.break_trunk(age=4 * HOUR)
        for number in range(10, 210):
            self.forge.build_pull(self.forge.open_pull(number, age=3 * HOUR), {"test": "success"}, age=2 * HOUR)
        old = self.forge.open_pull(8, age=3 * HOUR)
        self.forge.build_pull(old, {"test": PARSE}, age=2 * HOUR)
        pull = self.failing_pull(7, FLUSH)
        self.configure(forge='token_file = "token"\nrequests_per_hour = 150', poll_seconds=HOUR)
        self.start_bot()
        self.eventually(lambda: self.view(old).get("counts", {}).get("failed"))
        [posting] = self.forge.server.seen(POSTING)
        self.assertIn("1/1 failed jobs: upstream", posting.json()["body"])
        self.assertEqual(self.forge.own_comments(pull)[0].id, pull.comments[0].id)
        self.assertLess(self.forge.server.requests.index(posting), 40)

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
