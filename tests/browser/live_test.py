"""Pages as their store changes, and with text that looks like markup."""

import json
from urllib.parse import quote
from urllib.request import urlopen

from driving import BrowserTest, commit, run
from selenium.webdriver import Keys

FAILED = "FAILED tests/test_io.py::{} - OSError: short write\n"
TOKEN = "open_repos = ['*']\n[[token]]\nname = 'duty'\nfile = 'operator.token'\nright = 'operator'\n"


class LiveTest(BrowserTest):
    def test_an_empty_store_explains_itself_and_then_fills(self) -> None:
        self.serve()
        self.open("", "redcause import")
        self.daemon.tell(commit(1), run("t1", 1, "", conclusion="success"))
        self.see("main has no open breakage", "h1")
        self.daemon.tell(commit(2), run("t2", 2, FAILED.format("test_a")))
        self.see("main has 1 open breakage", "h1")

    def test_a_revised_verdict_appears_and_keeps_the_readers_place(self) -> None:
        self.serve()
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.open("pr?pr=1", "cause is unknown", "h1")
        self.element("summary").send_keys(Keys.ENTER)
        self.daemon.tell(run("t1", 1, FAILED.format("test_a")))
        self.see("caused none of its failures", "h1")
        self.see("Log excerpt", "details[open] summary:focus")

    def test_a_long_log_opens_at_its_failure_and_holds_few_lines(self) -> None:
        self.serve()
        filler = "".join(f"compiling unit {number}\n" for number in range(100_000))
        log = filler + FAILED.format("test_a") + filler + FAILED.format("test_b") + "the end\n"
        self.daemon.tell(run("big", 1, log))
        self.open("log?id=big", "test_a", ".selected.failed")
        self.press("n")
        self.see("test_b", ".selected.failed")
        self.assertTrue(self.browser.current_url.endswith("#L200002"))
        self.press("f", "UNIT 777", Keys.ENTER)
        self.see("778compiling unit 777", ".selected")
        self.assertEqual(self.texts("mark"), ["unit 777"])
        self.press(Keys.ESCAPE, "n")
        self.see("test_a", ".selected.failed")
        self.open("log?id=big#L5000", "compiling unit 4999", ".selected")

        def scrolled_to(line: int, by: int) -> bool:
            self.script("document.querySelector('.log').scrollTop += arguments[0]", by)
            return str(line) in self.texts(".log .number")

        self.until(lambda: scrolled_to(7000, 5000), "later lines")
        self.until(lambda: scrolled_to(4000, -5000), "earlier lines")
        numbers = [int(number) for number in self.texts(".log .number")]
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        self.assertLessEqual(len(numbers), 1500)

    def test_a_growing_log_is_followed_to_its_verdict(self) -> None:
        self.serve()
        event = run("live", 1, "", conclusion=None, repo="acme/app")
        del event["log"]
        report, log = self.daemon.folder / "logs/live.json", self.daemon.folder / "logs/live.log"
        log.write_text("starting\n")
        report.write_text(json.dumps(event))
        self.until(lambda: b"acme/app" in urlopen(self.daemon.url + "v1/repos").read(), "the run")
        self.open("log?repo=acme/app&id=live", "starting", ".log")
        with log.open("a") as file:
            file.write("working\n" * 500 + FAILED.format("test_a"))
        self.see("test_a", ".log .failed")
        self.see("running", "h1")
        report.write_text(json.dumps({**event, "conclusion": "failure"}))
        self.see("unknown", "h1")
        self.daemon.tell(commit(1), run("again", 1, "", conclusion="success", attempt=2))
        self.see("flaky", "h1")

    def test_a_failure_in_a_growing_log_is_listed(self) -> None:
        self.serve()
        event = run("live", 1, None, conclusion=None, repo="acme/app", pr=1)
        (self.daemon.folder / "logs/live.json").write_text(json.dumps(event))
        (self.daemon.folder / "logs/live.log").write_text(FAILED.format("test_a") + "working\n" * 100)
        self.open("pr?repo=acme/app&pr=1", "is failing in 1 running job", "h1")
        self.see("test_a", ".failures")
        self.open("run?id=live", "test_a", ".failures")

    def test_updates_keep_what_is_selected_and_typed(self) -> None:
        self.serve()
        self.daemon.tell(commit(1, author="someone"), run("t1", 1, "", conclusion="success"))
        self.open("trunk", "no open breakage", "h1")
        self.script("getSelection().selectAllChildren(document.querySelector('.author'))")
        self.daemon.tell(commit(2), run("t2", 2, FAILED.format("test_a")))
        self.see("1 open breakage", "h1")
        self.assertEqual(self.script("return getSelection().toString()"), "someone")
        self.element("[name=job]").send_keys("te")
        self.daemon.tell(commit(3), run("t3", 3, "", conclusion="success"))
        self.see("no open breakage", "h1")
        self.press("st")
        self.assertEqual(self.script("return document.activeElement.value"), "test")

    def test_an_operator_rules_and_withdraws(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.open("sign-in", "Token")
        self.element("[name=token]").send_keys("a-wrong-token-of-some-length", Keys.ENTER)
        self.see("not one of the daemon's", ".error")
        self.element("[name=token]").clear()
        self.element("[name=token]").send_keys("an-operators-long-secret", Keys.ENTER)
        self.see("Sign out", "header")
        self.open("search?q=SHORT+write", "short write", ".sightings .list")
        self.open("run?id=p1", "unknown", "h1")
        self.click("history")
        self.click("Mark as a flake")
        self.element("[name=by]").send_keys("on duty")
        self.element("[name=why]").send_keys("a full disk", Keys.ENTER)
        self.see("would newly excuse 1")
        self.click("Record it", "button")
        self.see("active", ".list")
        self.assertEqual(json.loads(self.daemon.run("verdicts", "--json"))["reason"], "ruled_flake")
        self.click("Withdraw", "summary")
        self.element(".list [name=why]").send_keys("mended", Keys.ENTER)
        self.see("withdrawn", ".list")

    def test_a_closed_repository_and_a_stale_token_lead_to_signing_in(self) -> None:
        self.serve(TOKEN.replace("*", "acme/app"))
        self.daemon.tell(commit(1), run("o1", 1, FAILED.format("test_a"), pr=7, repo="acme/closed"))
        self.open("pr?repo=acme/closed&pr=7", "Sign in first", "h1")
        self.script("localStorage.setItem('token', 'a-token-that-was-replaced')")
        self.open("trunk", "Sign in first", "h1")
        self.click("Sign in with a token")
        self.see("Sign out", "main button")
        self.element("[name=token]").send_keys("an-operators-long-secret", Keys.ENTER)
        self.until(lambda: "sign-in" not in self.browser.current_url, "the home page")
        self.open("pr?repo=acme/closed&pr=7", "test_a")

    def test_markup_stays_text_and_only_web_addresses_are_links(self) -> None:
        self.serve()
        markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
        log = FAILED.format(f"test_a[{markup}]") + f"9.00s call     tests/test_io.py::test_b[{markup}]\n{markup}\n"
        named = {"job": markup, "runner": markup, "url": "javascript:alert(3)"}
        self.daemon.tell(
            commit(1),
            commit(2, author=markup),
            run("t1", 1, log.split("\n", 1)[1], conclusion="success", **named),
            run("t2", 2, log, **named),
            run(markup, 2, log, pr=1, **named),
            run("p2", 1, log, pr=2, **named),
            run("p2b", 1, "", pr=2, attempt=2, conclusion="success", job=markup, url="https://ci.example.com/2"),
        )
        signature = json.loads(self.daemon.run("flaky", "--json"))["signature"]
        pages = ["trunk", "recent", "pr?pr=1", "flaky", "slow", f"failure?signature={signature}"]
        for target in [*pages, *(name + quote(markup) for name in ("run?id=", "log?id=", "search?q=", "run?id=no"))]:
            with self.subTest(target):
                self.open(target, markup)
                self.assertEqual(self.texts("main img, main script, [href^=javascript]"), [])
        self.open("run?id=p2b", "CI page", 'a[href="https://ci.example.com/2"]')
