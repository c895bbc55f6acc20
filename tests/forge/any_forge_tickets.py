"""Owners and tickets, on every forge."""

import re
import time

from harness import FLUSH, PARSE, Case, Forge
from loopback_server import HANG_UP, Answer, Fault, Server
from stand_in import HOUR, Issue

TICKETS = "tickets = true\nticket_after_hours = 0\n"
OPENING = "POST .*/issues$"
SEEK = "FAILED tests/test_io.py::test_seek - OSError: bad offset"


def outside_code(text: str) -> str:
    return re.sub(r"(?s)(`+).+?\1", "", text)


class Tickets(Case[Forge]):
    def owners_line(self, owner: str) -> str:
        return f"tests/.* {owner}\n" if self.forge.kind == "gitea" else f"/tests/ {owner}\n"

    def land_owners(self, texts: dict[str, str]) -> None:
        self.forge.build(self.forge.land_files(texts), {"test": "success"})

    def trunk_has(self, *failures: str, age: int = 0) -> str:
        sha = self.forge.land(f"Work {next(self.forge.ids)}", age=age)
        self.forge.build(sha, {"test": "\n".join(failures) or "success"})
        return sha

    def flake(self, age: int = 0) -> None:
        pipeline = self.forge.build(self.forge.land(f"Work {next(self.forge.ids)}", age=age), {"test": FLUSH}, age)
        self.once()  # Gitea replaces a job's log when it is run again.
        self.forge.rerun(pipeline, {"test": "success"})

    def ticket(self) -> Issue:
        issues = self.forge.own_issues()
        self.assertEqual(len(issues), 1, issues)
        return issues[0]

    def lose_state(self) -> None:
        for file in self.folder.glob("bot.db*"):
            file.unlink()

    def test_a_token_that_looks_like_a_hash_is_cut_short(self) -> None:
        token = "3f786850e387550fdab836ed7e6dc881de23001b"
        log = f"+ ./deploy.sh {token}\nFAILED tests/test_io.py::test_login[{token}] - OSError: Client('{token}')"
        self.trunk_has(log)
        self.trunk_has(log)
        pull = self.failing_pull(7, log)
        self.configure(TICKETS)
        self.once()
        for text in (self.ticket().title, self.ticket().body, self.comment(pull), self.explain(pull)):
            self.assertEqual([token[:12] in text, token[:13] in text], [True, False], text)

    def test_owners_come_from_trunk_and_are_named_in_windows_and_alerts(self) -> None:
        own_folder = f".{self.forge.kind}/CODEOWNERS"
        self.forge.open_pull(1, files={"CODEOWNERS": self.owners_line("@author1")})
        self.land_owners({own_folder: "\ufeff" + self.owners_line("@acme/io").replace("\n", "\r\n") + "!\r\n"})
        self.trunk_has(FLUSH)
        self.trunk_has(FLUSH)
        chat = Server(lambda _: Answer(200, b"ok"))
        self.addCleanup(chat.close)
        (self.folder / "chat").write_text(chat.url)
        self.configure('chat_webhook_file = "chat"')
        self.assertIn(f"{own_folder}:2: ", self.once())
        self.assertEqual([one["owners"] for one in self.ask("/v1/windows?owner=acme/io")["windows"]], [["@acme/io"]])
        self.assertIn("Owned by `@\u200bacme/io`.", chat.requests[0].json()["text"])

        self.land_owners({"docs/CODEOWNERS": self.owners_line("@acme/docs")})
        self.once()
        first_found = "@acme/io" if self.forge.kind == "github" else "@acme/docs"
        self.assertEqual(self.ask("/v1/owners?repo=acme/app")["owners"], [first_found])

    def test_a_breakage_has_one_ticket_that_is_edited_closed_and_reopened(self) -> None:
        self.land_owners({"CODEOWNERS": self.owners_line("@acme/io")})
        bad = self.trunk_has(FLUSH, PARSE, age=HOUR)
        self.trunk_has(FLUSH, PARSE)
        self.configure("tickets = true")
        self.once()
        self.configure("ticket_after_hours = 0")
        self.once()
        self.assertEqual(self.forge.own_issues(), [])

        self.configure(TICKETS)
        self.assertIn('would open the ticket "Broken on main: tests/test_', self.once("--dry-run"))
        self.assertEqual(self.forge.writes(), [])
        self.once()
        self.once()
        self.assertEqual(len(self.forge.writes()), 1)
        for part in (
            f"broken since `{bad[:7]}`",
            "Owned by @acme/io.",
            "> FAILED tests/",
            "test_empty",
            "```sh\npytest ",
        ):
            self.assertIn(part, self.ticket().body)

        self.trunk_has(FLUSH)
        self.once()
        self.assertNotIn("- `tests/test_parse.py", self.ticket().body)
        self.assertTrue(self.ticket().is_open)
        fix = self.trunk_has()
        self.once()
        self.assertIn(f"fixed since `{fix[:7]}`", self.ticket().body)
        self.assertFalse(self.ticket().is_open)

        self.lose_state()
        again = self.trunk_has(PARSE, SEEK)
        self.trunk_has(PARSE, SEEK)
        self.once()
        self.assertIn(f"broken since `{again[:7]}`", self.ticket().body)
        self.assertTrue(self.ticket().is_open)

    def test_a_costly_flake_has_one_ticket_until_it_is_fixed_and_when_it_is_back(self) -> None:
        self.land_owners({"CODEOWNERS": self.owners_line("@acme/io")})
        self.flake(age=HOUR)
        self.configure("tickets = true\nticket_after_runs = 3")
        self.flake(age=HOUR)
        self.assertEqual(self.forge.own_issues(), [])
        self.flake(age=HOUR)
        self.once()
        self.assertEqual(self.ticket().title, "Flaky: tests/test_io.py::test_flush")
        for part in ("cost 3 runs", "Owned by @acme/io.", "> " + FLUSH, "```sh\npytest tests/test_io.py::test_flush"):
            self.assertIn(part, self.ticket().body)

        marked = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - HOUR / 6))
        ruling = {"type": "annotation", "repo": "acme/app", "id": "mended", "kind": "fixed", "by": "maintainer"}
        self.ask("/v1/events", {**ruling, "test": "tests/test_io.py::test_flush", "why": "it waits", "time": marked})
        self.once()
        self.assertIn("is fixed", self.ticket().body)
        self.assertFalse(self.ticket().is_open)

        self.flake()
        self.once()
        self.assertIn("is flaky again", self.ticket().body)
        self.assertTrue(self.ticket().is_open)

    def test_no_crash_or_lost_answer_doubles_a_ticket(self) -> None:
        self.trunk_has(FLUSH)
        self.trunk_has(FLUSH)
        self.configure(TICKETS)

        def crash() -> Answer:
            self.programs[-1].kill()
            return HANG_UP

        self.forge.faults.append(Fault(OPENING, crash, after=True))
        self.once(status=-9)
        self.lose_state()
        self.once()
        self.ticket()

        self.trunk_has(FLUSH, PARSE)
        self.trunk_has(FLUSH, PARSE)
        self.forge.faults.append(Fault(OPENING, HANG_UP, after=True))
        self.once()
        self.assertEqual([len(self.forge.own_issues()), len(self.forge.server.seen(OPENING))], [2, 2])

    def test_a_running_bot_makes_up_for_a_lost_request_and_follows_the_fix(self) -> None:
        self.configure(TICKETS, timeout_seconds=2)
        self.forge.faults.append(Fault(OPENING, Answer(503, {})))
        self.start_bot()
        self.trunk_has(FLUSH)
        self.trunk_has(FLUSH)
        self.eventually(self.forge.own_issues)
        self.trunk_has()
        self.eventually(lambda: not self.ticket().is_open)

    def test_the_daily_cap_holds_when_the_state_is_lost(self) -> None:
        self.trunk_has(FLUSH, age=HOUR)
        self.trunk_has(FLUSH, PARSE)
        self.trunk_has(FLUSH, PARSE)
        self.configure(TICKETS + "tickets_per_day = 1")
        self.once()
        self.lose_state()
        self.once()
        self.assertIn("test_flush", self.ticket().title)
        self.configure(TICKETS + "tickets_per_day = 2")
        self.once()
        self.assertEqual(len(self.forge.own_issues()), 2)

    def test_people_have_the_last_word_and_a_copy_is_closed(self) -> None:
        self.trunk_has(FLUSH, PARSE)
        self.trunk_has(FLUSH, PARSE)
        self.configure(TICKETS)
        self.once()
        first = self.ticket()
        self.forge.add_issue("author1", "A quotation", first.body)
        self.forge.set_issue_open(first.number, False)
        self.trunk_has(FLUSH)
        self.once()
        self.assertEqual([self.ticket().is_open, self.ticket().body == first.body], [False, False])

        self.forge.add_issue(self.forge.login, first.title, first.body)
        self.once()
        copy = self.forge.own_issues()[1]
        self.assertEqual([copy.is_open, f"Duplicate of #{first.number}" in copy.body], [False, True])

        self.forge.delete_issue(first.number)
        self.trunk_has()
        self.once()
        self.once()
        self.assertEqual(self.ticket().number, copy.number)
        self.assertNotIn("warn", self.run_bot("doctor"))

    def test_log_text_mentions_nobody_and_shows_no_secret(self) -> None:
        token = "Zk3vQ9xLp2Rt7Wm1Hs8Yb4Nc6Jd0Fg5A"
        failure = f"FAILED tests/test_io.py::test_to[@author1 #1 {token}] - OSError: ``` @author1 {token}\n/close"
        self.trunk_has(failure)
        self.trunk_has(failure)
        self.configure(TICKETS)
        self.once()
        ticket = self.ticket()
        self.assertIn("@author1", ticket.body)
        self.assertNotRegex(ticket.title + outside_code(ticket.body), r"@author1|#1")
        self.assertNotRegex(ticket.title + ticket.body, f"(?m){token}|^/close")

    def test_the_doctor_names_a_missing_right_to_issues(self) -> None:
        self.configure(TICKETS)
        self.assertRegex(self.run_bot("doctor"), "(?i)ok +acme/app: .*issues")
        self.forge.faults.append(Fault("/issues$", Answer(403, {"message": "Forbidden"}), times=99))
        self.assertRegex(self.run_bot("doctor", status=1), "(?i)FAIL acme/app: [^\n]*issues[^\n]*403")
        self.assertEqual(self.forge.own_issues(), [])
